// Draws the image and its objects.

import { on, state } from "../model/state.js";
import { $ } from "../panels/dom.js";
import { areaOf, boxOfMask, shared } from "./geometry.js";
import { drawLayer, drawMarks } from "./marks.js";
import { colourOf, shapeOf } from "./shapes.js";
import { freshPen, inView, viewport } from "./viewport.js";

// With more objects than this in view, they get thin lines and no numbers, which is far quicker.
const MANY_OBJECTS = 200;

const backdrop = document.createElement("canvas");
let backdropKey = [];
let requested = false;

function visibleObjects() {
  const view = inView().map((side, place) => side + (place < 2 ? -1 : 1));
  return state.work.objects.filter(({ mask }) => areaOf(shared(boxOfMask(mask), view)));
}

/** `box` is [x, y, width, height]. */
function drawPicture(pen, picture, box, alpha) {
  pen.imageSmoothingEnabled = (viewport.scale * box[2]) / picture.width < 3;
  pen.imageSmoothingQuality = "medium";
  pen.globalAlpha = alpha;
  pen.drawImage(picture, ...box);
  pen.globalAlpha = 1;
}

/** Each tint shows where no later one lies. */
function drawTints(pen, tints, opacity) {
  const { width, height } = state.work.image;
  pen.save();
  for (const { picture, edges, box } of [...tints].reverse()) {
    drawPicture(pen, picture, box, Math.min(1.6 * opacity, 1));
    if (edges) drawPicture(pen, edges, box, Math.min(4 * opacity, 1));
    pen.beginPath();
    for (const each of [[0, 0, width, height], box]) pen.rect(...each);
    pen.clip("evenodd");
  }
  pen.restore();
}

function drawCutOut(pen, objects) {
  const board = Object.assign(document.createElement("canvas"), { width: 2, height: 2 }).getContext("2d");
  board.fillStyle = "#d9d9d9";
  board.fillRect(0, 0, 2, 2);
  board.fillStyle = "#fff";
  for (const corner of [0, 1]) board.fillRect(corner, corner, 1, 1);
  const pattern = pen.createPattern(board.canvas, "repeat");
  pattern.setTransform(new DOMMatrix().scale(10 / viewport.scale));
  Object.assign(pen, { fillStyle: pattern, imageSmoothingEnabled: false });
  pen.fillRect(0, 0, state.work.image.width, state.work.image.height);
  const all = new Path2D();
  for (const { mask } of objects) all.addPath(shapeOf(mask).path);
  pen.save();
  pen.clip(all);
  state.picture.draw(pen);
  pen.restore();
}

function drawObjects(pen, objects) {
  const many = objects.length > MANY_OBJECTS;
  pen.lineJoin = "bevel";
  for (const thing of objects) {
    const [{ path }, colour] = [shapeOf(thing.mask), colourOf(thing)];
    if (state.view === "overlay") Object.assign(pen, { fillStyle: colour, globalAlpha: state.opacity }).fill(path);
    pen.globalAlpha = 1;
    if (!many) Object.assign(pen, { strokeStyle: "#0009", lineWidth: 3 / viewport.scale }).stroke(path);
    const strokeStyle = thing === state.work.active ? "#fff" : colour;
    Object.assign(pen, { strokeStyle, lineWidth: (many ? 1 / devicePixelRatio : 1.5) / viewport.scale }).stroke(path);
  }
  if (!many) objects.filter((thing) => thing !== state.work.active).forEach((thing) => drawNumber(pen, thing));
}

function drawNumber(pen, { id, mask }) {
  const { middle, area } = shapeOf(mask);
  if (Math.sqrt(area) * viewport.scale < 20) return;
  pen.save();
  pen.translate(...middle);
  pen.scale(1 / viewport.scale, 1 / viewport.scale);
  Object.assign(pen, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  Object.assign(pen, { strokeStyle: "#000", lineWidth: 3, lineJoin: "round", fillStyle: "#fff" }).strokeText(id, 0, 0);
  pen.fillText(id, 0, 0);
  pen.restore();
}

/** All but the active object is kept as a picture, so that a stroke redraws only its own. */
function drawBackdrop(pen, others) {
  const { picture, tint, lines, view, opacity, list } = state;
  const frame = [viewport.scale, viewport.x, viewport.y, pen.canvas.width, pen.canvas.height];
  const key = [...frame, picture, picture.revision, tint, lines, view, opacity, list, ...others.flatMap(({ mask, kind }) => [mask, kind])];
  if (key.length !== backdropKey.length || key.some((part, index) => part !== backdropKey[index])) {
    const layer = freshPen(backdrop);
    picture.draw(layer);
    if (tint) drawTints(layer, tint, opacity);
    if (lines) Object.assign(layer, { strokeStyle: "#ffeb3c", lineWidth: 1 / viewport.scale, lineCap: "square" }).stroke(lines);
    drawObjects(layer, others);
    backdropKey = key;
  }
  drawLayer(pen, backdrop);
}

function render() {
  requested = false;
  const pen = freshPen($("scene"));
  if (!state.work) return state.picture?.draw(pen);
  const objects = state.mode === "colours" ? [] : visibleObjects();
  if (state.view === "cutout" && state.mode !== "colours") {
    drawCutOut(pen, objects);
  } else {
    drawBackdrop(pen, objects.filter((thing) => thing !== state.work.active));
    drawObjects(pen, objects.filter((thing) => thing === state.work.active));
    drawMarks(pen);
  }
  $("scene").dispatchEvent(new Event("drawn"));
}

const OF_WORK = ["work", "objects", "active", "sample", "teaching", "waiting", "picture", "tiles"];
on([...OF_WORK, "list", "viewport", "mode", "tool", "view", "opacity", "tint", "lines", "taught"], () => {
  if (!requested) requestAnimationFrame(render);
  requested = true;
});
