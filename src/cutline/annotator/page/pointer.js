// Mouse, pen and touch on the stage: one pointer draws, and two pinch and pan.

import { $, note } from "./dom.js";
import { addRegion } from "./regions.js";
import { drawBox, drawStroke } from "./render.js";
import { contains } from "./shapes.js";
import { on, state } from "./state.js";
import { freshPen, inImage, onStage, pan, viewport, zoom } from "./viewport.js";

const BRUSHES = ["object", "background", "paint", "unpaint", "erase", "sample"];
const OPPOSITES = { object: "background", background: "object", paint: "unpaint", unpaint: "paint", add: "remove", remove: "add" };
const [MIDDLE_BUTTON, RIGHT_BUTTON, PEN_ERASER] = [1, 2, 5];
const CLICK_SLOP = 4;

const canvas = $("live");
const pointers = new Map();
let gesture = null;
let hover = null;
let hasPen = false;

export const held = { space: false };

export function cancelGesture() {
  gesture = null;
  drawLive();
}

function toolFor(event) {
  // Once a pen is in use, a touch is the hand resting or moving the picture.
  const resting = event.pointerType === "touch" && hasPen;
  if (held.space || resting || event.button === MIDDLE_BUTTON) return "pan";
  if (event.button === PEN_ERASER) return "erase";
  const reversed = event.button === RIGHT_BUTTON || event.altKey;
  return (reversed && OPPOSITES[state.tool]) || state.tool;
}

function boxOf({ points }) {
  const [[x0, y0], [x1, y1]] = [points[0], points.at(-1)];
  return [Math.min(x0, x1) - 0.5, Math.min(y0, y1) - 0.5, Math.max(x0, x1) + 0.5, Math.max(y0, y1) + 0.5];
}

function drawLive() {
  const pen = freshPen(canvas);
  pen.globalAlpha = 0.8;
  if (gesture?.tool === "box") drawBox(pen, boxOf(gesture));
  if (BRUSHES.includes(gesture?.tool)) drawStroke(pen, gesture);
  if (!hover || !BRUSHES.includes(state.tool)) return;
  pen.beginPath();
  pen.arc(...inImage(hover), state.size / 2, 0, 2 * Math.PI);
  for (const [strokeStyle, width] of [["#000", 3], ["#fff", 1]]) {
    Object.assign(pen, { strokeStyle, lineWidth: width / viewport.scale }).stroke();
  }
}

function finish({ tool, radius, points, travelled }) {
  const { work } = state;
  const [x, y] = points[0].map(Math.floor);
  const { width, height } = work.image;
  const touches = ([px, py]) => px > -radius && py > -radius && px < width + radius && py < height + radius;
  if (tool === "move" && travelled < CLICK_SLOP) {
    work.select([...work.objects.values()].findLast(({ mask }) => contains(mask, x, y))?.id ?? null);
  } else if (tool === "move" || tool === "pan") {
    return;
  } else if (work.saver.failure) {
    note("Nothing more can be drawn until the last change is saved.");
  } else if (tool === "box") {
    const box = travelled < CLICK_SLOP ? null : boxOf({ points });
    if (box || work.active?.box) work.guide({ box });
  } else if (tool === "add" || tool === "remove") {
    addRegion(tool, x, y);
  } else if (tool === "sample") {
    work.setSample([...work.sample, { tool: "object", radius, points }]);
  } else if ((points.length > 1 || touches(points[0])) && (work.active || !["erase", "unpaint"].includes(tool))) {
    work.prompt({ tool, radius, points });
  }
}

function pinch(id, place) {
  const other = [...pointers].find(([key]) => key !== id)[1];
  const before = pointers.get(id);
  const gap = ([x, y]) => Math.max(Math.hypot(x - other[0], y - other[1]), 1);
  zoom(gap(place) / gap(before), [(before[0] + other[0]) / 2, (before[1] + other[1]) / 2]);
  pan((place[0] - before[0]) / 2, (place[1] - before[1]) / 2);
}

canvas.onpointerdown = (event) => {
  if (!state.work || (gesture?.byPen && event.pointerType === "touch")) return;
  const [place, byPen] = [onStage(event), event.pointerType === "pen"];
  hasPen ||= byPen;
  if (byPen) pointers.clear();
  document.activeElement.blur();
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, place);
  const points = [inImage(place)];
  gesture = pointers.size > 1 ? null : { tool: toolFor(event), radius: state.size / 2, points, travelled: 0, byPen };
  drawLive();
};

canvas.onpointermove = (event) => {
  const [place, before] = [onStage(event), pointers.get(event.pointerId)];
  hover = event.pointerType === "touch" ? null : place;
  if (before && pointers.size > 1) {
    pinch(event.pointerId, place);
  } else if (before && gesture) {
    gesture.travelled += Math.hypot(place[0] - before[0], place[1] - before[1]);
    if (gesture.tool === "move" || gesture.tool === "pan") pan(place[0] - before[0], place[1] - before[1]);
    for (const step of [...(event.getCoalescedEvents?.() ?? []), event]) {
      const point = inImage(onStage(step));
      if (`${point}` !== `${gesture.points.at(-1)}`) gesture.points.push(point);
    }
  }
  if (before) pointers.set(event.pointerId, place);
  drawLive();
};

canvas.onpointerup = canvas.onpointercancel = (event) => {
  if (!pointers.delete(event.pointerId)) return;
  if (gesture && event.type === "pointerup") finish(gesture);
  cancelGesture();
};

canvas.onpointerleave = () => {
  hover = null;
  drawLive();
};

canvas.oncontextmenu = (event) => event.preventDefault();

canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  // A trackpad's pinch arrives as small turns of the wheel with Ctrl held.
  zoom(Math.exp(-pixels * (event.ctrlKey ? 0.008 : 0.002)), onStage(event));
}, { passive: false });

on(["viewport", "size", "tool"], drawLive);
on(["work"], cancelGesture);
