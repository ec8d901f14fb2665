// The folder's images: how far each has come, and which of them the user has asked to see.

import { json } from "./api.js";
import { announce, kindOf, on, state } from "./state.js";
import { allWorks } from "./works.js";

const STATES = {
  all: () => true,
  unfinished: ({ done }) => !done,
  empty: (status) => !status.done && !objectCount(status),
  started: (status) => !status.done && objectCount(status) > 0,
  done: ({ done }) => done,
  problem: ({ problem }) => Boolean(problem),
};

export const filter = { text: "", state: "all", kind: "" };
// `images` has, by id and then by page, the status of each file of saved work.
export const progress = { images: {}, notes: [], known: null };
// Why an image could not be opened, by its id.
const unreadable = new Map();

/** Choose the page that an image opens at. With null, the server chooses. */
export const atPage = (entry, page) => Object.assign(entry, { page });

/** A stack is done when a plane of it is, and so is every plane that has objects. */
export function statusOf({ id }) {
  const pages = Object.values(progress.images[id] ?? {});
  return {
    done: pages.some(({ done }) => done) && pages.every(({ done, objects }) => done || !Object.keys(objects).length),
    objects: pages.flatMap(({ objects }) => Object.entries(objects)),
    problem: unreadable.get(id) ?? pages.find(({ problem }) => problem)?.problem ?? "",
  };
}

export function markedPages({ id }) {
  const isMarked = ([, { done, strokes, objects }]) => done || strokes || Object.keys(objects).length;
  return Object.entries(progress.images[id] ?? {}).filter(isMarked).map(([page]) => Number(page)).filter(Boolean);
}

export function markUnreadable({ id }, sentence) {
  if ((unreadable.get(id) ?? "") === sentence) return;
  if (sentence) unreadable.set(id, sentence);
  else unreadable.delete(id);
  announce("progress");
}

/** How many objects there are, of the class with this key or of any. */
export function objectCount({ objects }, wanted = "") {
  const counts = objects.filter(([key]) => kindOf(key) && (!wanted || kindOf(key).key === wanted));
  return counts.reduce((sum, [, count]) => sum + count, 0);
}

function passes(entry) {
  const [status, name] = [statusOf(entry), entry.name.toLowerCase()];
  const named = filter.text.toLowerCase().split(" ").every((word) => name.includes(word));
  return named && STATES[filter.state](status) && (!filter.kind || objectCount(status, filter.kind) > 0);
}

export const listed = () => state.folder.images.filter(passes);

/** The nearest listed image after (1) or before (-1) this one. */
export function neighbour(entry, direction) {
  const { images } = state.folder;
  for (let place = entry.place + direction; place in images; place += direction) {
    if (passes(images[place])) return images[place];
  }
  return null;
}

/** The next listed image that is not done, going on from the first after the last. */
export function nextUnfinished(entry) {
  const others = listed().filter((other) => other !== entry && !statusOf(other).done);
  return others.find((other) => other.place > entry.place) ?? others[0] ?? null;
}

export function refreshProgress() {
  const revisions = new Map(allWorks().map((work) => [work, work.idle && work.saver.revision]));
  return (progress.known = json("progress").then((found) => {
    const newer = allWorks().filter((work) => revisions.get(work) !== work.saver.revision || !work.idle);
    Object.assign(progress, found);
    newer.forEach(noteStatus);
    announce("progress");
  }));
}

function noteStatus({ locked, entry, image, done, counts, teaching }) {
  if (locked) return;
  const strokes = teaching.filter(({ tool }) => tool === "teach").length;
  (progress.images[entry.id] ??= {})[image.page ?? ""] = { done, objects: counts, strokes, problem: "" };
}

on(["work", "objects", "done", "teaching"], () => {
  if (!state.work) return;
  const noted = () => JSON.stringify(progress.images[state.work.entry.id]);
  const before = noted();
  noteStatus(state.work);
  if (noted() !== before) announce("progress");
});
