// Tools, modes, views and sliders.

import { edit } from "../model/editing.js";
import { inOrder } from "../model/queue.js";
import { on, state, update } from "../model/state.js";
import { viewport } from "../stage/viewport.js";
import { $, offer, onChoice, press } from "./dom.js";
import { note } from "./messages.js";

const largestBrush = () => (state.picture?.work.isLarge ? 4000 : 400);
// On a large image the brush keeps this width on the screen, whatever the zoom.
let widthOnScreen = 8;

export const toolsOf = (mode) => [...$("tools").children].filter((tool) => tool.dataset.modes.includes(mode));

export function setMode(mode) {
  note("");
  update({ mode, tool: toolsOf(mode)[0].value, tint: null, lines: null });
}

const resize = (size) => update({ size: Math.min(Math.max(Math.round(size), 1), largestBrush()) });

export function setSize(size) {
  resize(size);
  if (state.work?.isLarge) widthOnScreen = state.size * viewport.scale;
}

onChoice("modes", setMode);
onChoice("tools", (tool) => update({ tool }));
onChoice("views", (view) => update({ view }));
$("size").oninput = () => setSize(largestBrush() ** ($("size").value / 100));
$("opacity").oninput = () => update({ opacity: $("opacity").value / 100 });
$("method").onchange = () => {
  const method = $("method").value;
  inOrder(() => update({ method }));
  if (state.work?.active) edit((work) => work.active && work.guide([work.active], { method }));
};

on(["mode", "tool", "view", "size", "opacity", "folder"], () => {
  Object.assign(document.body.dataset, { mode: state.mode, tool: state.tool });
  for (const key of ["mode", "tool", "view"]) press(`${key}s`, state[key]);
  if (document.activeElement !== $("size")) $("size").value = (100 * Math.log(state.size)) / Math.log(largestBrush());
  $("size-value").value = `${state.size} px`;
  $("opacity-value").value = `${Math.round(100 * state.opacity)}%`;
});

on(["folder", "method", "work", "active"], () => {
  const methods = state.folder.methods.map(({ name, summary }) => [name, `${name}: ${summary}`]);
  offer($("method"), methods, state.work?.active?.method ?? state.method);
});

let lastSide = 0;

// The brush suits the image, and stays as the user set it while images are of a size.
on(["work", "viewport"], () => {
  if (!state.work) return;
  const side = Math.max(state.work.image.width, state.work.image.height);
  if (state.work.isLarge) {
    lastSide = 0;
    resize(widthOnScreen / viewport.scale);
  } else if (side > 2 * lastSide || 2 * side < lastSide) {
    resize((lastSide = side) / 120);
  }
});
