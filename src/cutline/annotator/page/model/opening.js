// Moves between the folder's images, and notices when the open one is changed from outside.

import { offerDisplay } from "../panels/display.js";
import { note, warn } from "../panels/messages.js";
import { Picture } from "../stage/tiles.js";
import { placeImage } from "../stage/viewport.js";
import { json, request } from "./api.js";
import { refreshList, showList } from "./classes.js";
import { atPage, markUnreadable, neighbour, refreshProgress } from "./folder.js";
import { inOrder, queue } from "./queue.js";
import { on, state, update } from "./state.js";
import { knownOf, workFor } from "./works.js";

const WATCH_MILLISECONDS = 5000;
const moves = new WeakSet();

/** Open the image that `choose(current)` gives when its turn comes; null stays on this one. */
export function go(choose) {
  const move = async () => {
    try {
      const entry = await choose(state.image);
      if (entry) {
        showAddress(entry);
        // A stack's last plane stays in sight until the next is there.
        if (entry !== state.image) show(null);
        update({ image: entry, work: null, tint: null, lines: null, taught: null });
      }
      // An image that the user only passes is not loaded.
      if (!state.work && !moves.has(queue[1])) await open(state.image);
    } finally {
      update({ moving: queue.slice(1).some((act) => moves.has(act)) });
    }
  };
  moves.add(move);
  update({ moving: true });
  inOrder(move);
}

export const reopen = () => go((entry) => entry);

export const returnTo = ({ entry, page }) => atPage(entry, page);

function showAddress({ name, page }) {
  history.replaceState(null, "", `#${encodeURIComponent(name)}${page ? `/${page}` : ""}`);
}

function show(picture, changes = {}) {
  state.picture?.close();
  update({ picture, ...changes });
}

async function open(entry) {
  for (const topic of ["image", "tiles"]) warn(topic, "");
  if (!state.picture) note("Opening…", 0);
  try {
    const known = knownOf(entry);
    const found = await json(`images/${entry.id}`, { query: { page: entry.page } });
    showAddress(atPage(entry, found.picture.axes.length ? found.image.page : null));
    showList(found.classes);
    offerDisplay(found.picture);
    const work = workFor(entry, found, known);
    const picture = new Picture(work, found.picture);
    placeImage(entry, work.image);
    await picture.load();
    note("");
    markUnreadable(entry, "");
    // Nothing is selected, so that the first stroke cannot change a finished object.
    work.activeId = null;
    show(picture, { work });
    // The view may have moved meanwhile.
    picture.load();
    picture.makeLevels();
    work.resume();
    askAbout(work, found);
  } catch (failure) {
    show(null);
    note("");
    markUnreadable(entry, failure.message);
    warn("image", failure.message, { "Try again": reopen });
  }
}

function askAbout(work, { image, annotation: { image: old }, damaged, orphan }) {
  const { name } = work.entry;
  const resolve = (how) => () => go(async () => {
    const query = { how, revision: work.saver.revision };
    const answer = await (await work.ask("resolve", { method: "POST", query })).json();
    warn("resolved", answer.note, {}, "news");
    refreshProgress();
    return returnTo(work);
  });
  const aside = { "Set the work aside and start again": resolve("aside") };
  if (damaged) {
    warn("image", damaged, { "Try again": reopen, ...aside }, "question");
  } else if (work.locked) {
    const sameSize = old.width === image.width && old.height === image.height;
    const part = old.level === image.level ? `--page ${old.page ?? "left out"}` : `--pyramid-level ${old.level}`;
    const cause = old.sha256 === image.sha256 ? `was annotated with ${part}; start cutline that way to go on with it` : "has changed since it was annotated";
    const sizes = sameSize ? "" : ` It was ${old.width} × ${old.height} pixels, so the objects cannot be kept.`;
    const keep = sameSize && { "Keep the objects": resolve("keep") };
    warn("image", `${name} ${cause}. Its old objects are shown on it.${sizes}`, { ...keep, ...aside }, "question");
  } else if (orphan) {
    warn("image", `${name} was annotated under another name, in ${orphan}.`, { "Use that work": resolve("take") }, "news");
  }
}

on(["viewport"], () => state.picture?.load());

// The server prepares this image and the next while the user works, and remembers the place.
on(["work", "method"], () => {
  if (!state.work) return;
  const body = [state.image, neighbour(state.image, 1)].filter(Boolean).map(({ id }) => id);
  request("visit", { body, query: { method: state.method, page: state.work.page } });
});

async function watch() {
  const { work } = state;
  if (document.hidden || state.offline || !work?.idle || queue.length) return;
  const { revision } = work.saver;
  const [stamp] = await Promise.all([json(`images/${work.entry.id}/stamp`, { query: { page: work.page } }), refreshList()]);
  const untouched = state.work === work && work.idle && work.saver.revision === revision && !queue.length;
  if (untouched && (stamp.revision !== revision || stamp.sha256 !== work.image.sha256)) reopen();
}

// A file that has gone is reported when the user next needs it.
const watchQuietly = () => watch().catch(() => {});
setInterval(watchQuietly, WATCH_MILLISECONDS);
addEventListener("focus", () => state.folder && Promise.all([watchQuietly(), refreshProgress()]));
