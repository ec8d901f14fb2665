// The strip of the folder's images, with its search and filters, and the ways to another image.

import { request } from "../model/api.js";
import { filter, listed, markUnreadable, neighbour, nextUnfinished, objectCount, progress, statusOf } from "../model/folder.js";
import { go } from "../model/opening.js";
import { announce, on, state } from "../model/state.js";
import { $, VirtualList, counted, element, fileName, offer } from "./dom.js";
import { note, warn } from "./messages.js";

const MOST_THUMBNAILS = 500;
const thumbnails = new Map();
// One at a time, so that thumbnails never hold up a cut or a save.
let loading = Promise.resolve();
let shown = [];

export const step = (direction) => go((entry) => neighbour(entry, direction));

export const goToUnfinished = () => go(async (entry) => {
  await progress.known;
  const next = nextUnfinished(entry);
  if (!next) note(statusOf(entry).done ? "Every listed image is done." : "Every other listed image is done.");
  return next;
});

function dropThumbnails(count) {
  for (const id of [...thumbnails.keys()].slice(0, Math.max(count, 0))) {
    URL.revokeObjectURL(thumbnails.get(id));
    thumbnails.delete(id);
  }
}

async function loadThumbnail(image, entry) {
  if (!image.isConnected) return;
  try {
    if (!thumbnails.has(entry.id)) {
      thumbnails.set(entry.id, URL.createObjectURL(await (await request(`images/${entry.id}/thumbnail`)).blob()));
    }
    image.src = thumbnails.get(entry.id);
    dropThumbnails(thumbnails.size - MOST_THUMBNAILS);
  } catch (failure) {
    markUnreadable(entry, failure.message);
  }
}

function showStatus(card, place) {
  const [entry, badge] = [shown[place], card.lastChild];
  const { done, problem, ...status } = statusOf(entry);
  card.setAttribute("aria-current", entry === state.image);
  card.title = problem || entry.name;
  badge.textContent = problem ? "!" : `${done ? "✓ " : ""}${objectCount(status) || ""}`.trim();
  badge.className = `badge ${problem ? "failed" : done ? "done" : ""}`;
  badge.hidden = !badge.textContent;
}

function makeCard(place) {
  const [entry, image] = [shown[place], element("img", { alt: "" })];
  const onclick = () => go((current) => (current === entry ? null : entry));
  const card = element("button", { className: "card", onclick }, image, fileName(entry.name), element("span"));
  showStatus(card, place);
  if (thumbnails.has(entry.id)) image.src = thumbnails.get(entry.id);
  else loading = loading.then(() => loadThumbnail(image, entry));
  return card;
}

const cards = new VirtualList($("strip"), true, makeCard);

function show() {
  if (!state.image) return;
  const [before, { images }] = [shown, state.folder];
  offer($("filter-class"), [["", "Any class"], ...state.list.classes.map(({ key, name }) => [key, name])], filter.kind);
  filter.kind = $("filter-class").value;
  shown = listed();
  if (shown.length !== before.length || shown.some((entry, place) => entry !== before[place])) cards.reset(shown.length);
  cards.rows.forEach(showStatus);
  const done = images.filter((entry) => statusOf(entry).done).length;
  const part = shown.length < images.length ? `${shown.length.toLocaleString("en")} listed · ` : "";
  $("done-count").textContent = `${part}${done.toLocaleString("en")} of ${images.length.toLocaleString("en")} done`;
  $("strip").classList.toggle("empty", !shown.length);
  $("previous").disabled = !neighbour(state.image, -1);
  $("next").disabled = !neighbour(state.image, 1);
  Object.assign($("folder-notes"), { hidden: !progress.notes.length, textContent: counted(progress.notes.length, "notice") });
}

on(["image", "progress", "list"], show);
on(["image"], () => {
  const { image, folder } = state;
  document.title = `${image.name} · cutline`;
  $("title").replaceChildren(fileName(image.name, 16));
  $("position").textContent = `${image.place + 1} / ${folder.images.length}`;
  if (shown.includes(image)) cards.reveal(shown.indexOf(image));
});
on(["display"], () => {
  dropThumbnails(thumbnails.size);
  cards.reset(shown.length);
});
on(["made"], () => {
  URL.revokeObjectURL(thumbnails.get(state.image.id));
  thumbnails.delete(state.image.id);
  cards.reset(shown.length);
});
on(["folder"], () => document.body.classList.toggle("lone", state.folder.images.length < 2));

$("filters").oninput = () => {
  Object.assign(filter, { text: $("search").value, state: $("filter-state").value, kind: $("filter-class").value });
  announce("progress");
};
$("search").onkeydown = ({ key }) => {
  if (key === "Enter") go(() => shown[0]);
  if (key === "Enter" || key === "Escape") $("search").blur();
};
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("unfinished").onclick = goToUnfinished;
$("folder-notes").onclick = () => warn("folder", progress.notes.join("\n"), {}, "news");
$("show-images").onclick = () => {
  $("show-images").setAttribute("aria-pressed", document.body.classList.toggle("browsing"));
  if (shown.includes(state.image)) cards.reveal(shown.indexOf(state.image));
};
$("strip").addEventListener("wheel", (event) => ($("strip").scrollLeft += event.deltaY), { passive: true });
