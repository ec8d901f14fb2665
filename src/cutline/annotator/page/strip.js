// The strip of the folder's images, with each one's status.

import { json, request } from "./api.js";
import { $, VirtualList, element } from "./dom.js";
import { on, state } from "./state.js";

// One at a time, so that thumbnails never hold up a cut or a save.
let loading = Promise.resolve();

function showStatus(card, { objects, done, failed }) {
  const badge = card.querySelector(".badge");
  badge.textContent = failed ? "!" : `${done ? "✓ " : ""}${objects || ""}`.trim();
  badge.className = `badge ${failed ? "failed" : done ? "done" : ""}`;
  badge.hidden = !badge.textContent;
}

function markCurrent(card, index) {
  const { work } = state;
  card.ariaCurrent = index === state.index;
  if (work?.index === index) showStatus(card, { objects: work.objects.size, done: work.done });
}

async function fill(card, index) {
  if (!card.isConnected) return;
  try {
    showStatus(card, await json(`images/${index}/status`));
    markCurrent(card, index);
    const image = card.firstChild;
    image.src = URL.createObjectURL(await (await request(`images/${index}/thumbnail`)).blob());
    image.onload = () => URL.revokeObjectURL(image.src);
  } catch (failure) {
    card.title = failure.message;
    showStatus(card, { failed: true });
  }
}

export function startStrip(open) {
  const { images } = state.folder;
  $("strip").hidden = images.length < 2;
  const list = new VirtualList($("strip"), 112, true, (index) => {
    const card = element(
      "button", { className: "card", title: images[index], onclick: () => open(index) },
      element("img", { alt: "" }),
      element("span", { className: "name" }, images[index]),
      element("span", { className: "badge", hidden: true }),
    );
    markCurrent(card, index);
    loading = loading.then(() => fill(card, index));
    return card;
  });
  list.reset(images.length);
  $("strip").addEventListener("wheel", (event) => ($("strip").scrollLeft += event.deltaY), { passive: true });
  on(["index"], () => list.reveal(state.index));
  on(["index", "work", "saving"], () => list.rows.forEach(markCurrent));
}
