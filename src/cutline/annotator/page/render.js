// Draws the image, the objects and the active object's prompts.

import { $ } from "./dom.js";
import { shapeOf } from "./shapes.js";
import { kindOf, on, state } from "./state.js";
import { freshPen, inImage, viewport } from "./viewport.js";

const INKS = {
  object: "#00ff6a",
  background: "#ff3b3b",
  sample: "#ff5ad6",
  paint: "#ffffff",
  unpaint: "#000000",
  erase: "#bbbbbb",
};

const promptLayer = document.createElement("canvas");
const backdrop = document.createElement("canvas");
let backdropKey = [];
let requested = false;

export function drawStroke(pen, { tool, radius, points }, ink = INKS[tool]) {
  Object.assign(pen, { strokeStyle: ink, fillStyle: ink, lineCap: "round", lineJoin: "round" });
  pen.lineWidth = Math.max(2 * radius, 2 / viewport.scale);
  pen.beginPath();
  pen.arc(...points[0], pen.lineWidth / 2, 0, 2 * Math.PI);
  pen.fill();
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  pen.stroke();
}

export function drawBox(pen, [x0, y0, x1, y1]) {
  pen.lineWidth = 1.5 / viewport.scale;
  for (const [ink, dashes] of [["#000", []], ["#fff", [6, 4]]]) {
    pen.strokeStyle = ink;
    pen.setLineDash(dashes.map((length) => length / viewport.scale));
    pen.strokeRect(x0, y0, x1 - x0, y1 - y0);
  }
  pen.setLineDash([]);
}

function visibleObjects() {
  const [left, top] = inImage([0, 0]);
  const [right, bottom] = inImage([$("stage").clientWidth, $("stage").clientHeight]);
  return [...state.work.objects.values()].filter(({ mask: { box: [x, y, width, height] } }) =>
    x <= right && y <= bottom && x + width >= left && y + height >= top);
}

function drawWhole(pen, picture, alpha = 1) {
  const { width, height } = state.work.image;
  pen.imageSmoothingEnabled = (viewport.scale * width) / picture.width < 3;
  pen.imageSmoothingQuality = "medium";
  pen.globalAlpha = alpha;
  pen.drawImage(picture, 0, 0, width, height);
  pen.globalAlpha = 1;
}

function drawCutOut(pen, objects) {
  const board = new OffscreenCanvas(2, 2).getContext("2d");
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
  drawWhole(pen, state.picture);
  pen.restore();
}

function drawObjects(pen, objects) {
  pen.lineJoin = "bevel";
  for (const thing of objects) {
    const [{ path }, { colour }] = [shapeOf(thing.mask), kindOf(thing)];
    const isActive = thing === state.work.active && state.view === "overlay";
    if (state.view === "overlay") {
      Object.assign(pen, { fillStyle: colour, globalAlpha: state.opacity });
      pen.fill(path);
    }
    Object.assign(pen, { strokeStyle: isActive ? "#fff" : colour, globalAlpha: 1 });
    // Lines of one device pixel draw many times faster, which thousands of objects need.
    pen.lineWidth = (objects.length > 200 ? 1 / devicePixelRatio : 1.5) / viewport.scale;
    pen.stroke(path);
  }
}

/** All but the active object is kept as a picture, so that a stroke redraws only its own. */
function drawBackdrop(pen, others) {
  const { picture, tint, lines, view, opacity, classes } = state;
  const frame = [viewport.scale, viewport.x, viewport.y, pen.canvas.width, pen.canvas.height];
  const key = [...frame, picture, tint, lines, view, opacity, classes, ...others.flatMap(({ mask, kind }) => [mask, kind])];
  if (key.length !== backdropKey.length || key.some((part, index) => part !== backdropKey[index])) {
    const layer = freshPen(backdrop);
    drawWhole(layer, picture);
    if (tint) drawWhole(layer, tint, Math.min(1.6 * opacity, 1));
    if (lines) Object.assign(layer, { strokeStyle: "#ffeb3c", lineWidth: 1 / viewport.scale, lineCap: "square" }).stroke(lines);
    drawObjects(layer, others);
    backdropKey = key;
  }
  drawLayer(pen, backdrop, 1);
}

function drawLayer(pen, layer, globalAlpha) {
  pen.save();
  Object.assign(pen, { globalAlpha }).resetTransform();
  pen.drawImage(layer, 0, 0);
  pen.restore();
}

function drawPrompts(pen) {
  const { work, mode } = state;
  const layer = freshPen(promptLayer);
  const objects = mode === "colours" ? [...work.objects.values()] : [work.active].filter(Boolean);
  for (const thing of objects) {
    for (const prompt of thing.prompts.filter(({ points }) => points)) {
      // Exact paint shows in the mask itself, and covers the strokes beneath it.
      const guides = prompt.tool === "object" || prompt.tool === "background";
      layer.globalCompositeOperation = guides ? "source-over" : "destination-out";
      const taught = mode === "colours" && prompt.tool === "object";
      if (taught) drawStroke(layer, { ...prompt, radius: prompt.radius + 1 / viewport.scale }, "#fff");
      drawStroke(layer, prompt, taught ? kindOf(thing).colour : undefined);
    }
  }
  layer.globalCompositeOperation = "source-over";
  if (mode === "regions") for (const stroke of work.sample) drawStroke(layer, stroke, INKS.sample);
  if (mode === "cut" && work.active?.box) drawBox(layer, work.active.box);
  drawLayer(pen, promptLayer, 0.85);
}

function render() {
  requested = false;
  const pen = freshPen($("scene"));
  if (!state.work || !state.picture) return;
  const objects = state.mode === "colours" ? [] : visibleObjects();
  if (state.view === "cutout" && state.mode !== "colours") {
    drawCutOut(pen, objects);
  } else {
    drawBackdrop(pen, objects.filter((thing) => thing !== state.work.active));
    drawObjects(pen, objects.filter((thing) => thing === state.work.active));
    drawPrompts(pen);
  }
  $("scene").dispatchEvent(new Event("drawn"));
}

const SHOWN = ["work", "objects", "active", "sample", "classes", "viewport", "picture"];
on([...SHOWN, "mode", "view", "opacity", "tint", "lines"], () => {
  if (!requested) requestAnimationFrame(render);
  requested = true;
});
