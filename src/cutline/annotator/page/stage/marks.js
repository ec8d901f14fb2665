// Draws the marks that the mode is about: an object's prompts, the sample, or what teaches.

import { kindOf, state } from "../model/state.js";
import { EXACT_TOOLS } from "../model/work.js";
import { handles, isPolygon } from "./handles.js";
import { cornersOf, drawDashes, drawHandle, drawSample, drawStroke, trace } from "./pens.js";
import { shapeOf } from "./shapes.js";
import { freshPen } from "./viewport.js";

const [marks, paint, rubbed] = [0, 1, 2].map(() => document.createElement("canvas"));
const [OVER, OUT] = ["source-over", "destination-out"];

const using = (pen, globalCompositeOperation) => Object.assign(pen, { globalCompositeOperation });

/** Lay one canvas of the stage's size on another. */
export function drawLayer(pen, layer, globalAlpha = 1) {
  pen.save();
  Object.assign(pen, { globalAlpha }).resetTransform();
  pen.drawImage(layer, 0, 0);
  pen.restore();
}

function cover(pen, prompt) {
  if (prompt.area) return pen.fill(shapeOf(prompt.area).path);
  if (!isPolygon(prompt)) return drawStroke(pen, prompt);
  trace(pen, prompt.points);
  pen.fill("evenodd");
}

/** Exact paint shows in the mask itself. It hides the strokes beneath it, and shields them from the eraser. */
function drawPrompts(pen, prompts) {
  let paintPen = null;
  for (const prompt of prompts) {
    if (EXACT_TOOLS.includes(prompt.tool)) {
      cover(using((paintPen ??= freshPen(paint)), OVER), prompt);
    } else if (prompt.tool === "erase" && paintPen) {
      const eraser = freshPen(rubbed);
      drawStroke(eraser, prompt);
      drawLayer(using(eraser, OUT), paint);
      drawLayer(using(pen, OUT), rubbed);
      drawStroke(using(paintPen, OUT), prompt);
    } else {
      drawStroke(using(pen, prompt.tool === "erase" ? OUT : OVER), prompt);
    }
  }
  if (paintPen) drawLayer(using(pen, OUT), paint);
}

function drawTeaching(pen, { teaching }) {
  if (state.taught) Object.assign(pen, { imageSmoothingEnabled: false }).drawImage(state.taught.picture, ...state.taught.box);
  for (const { tool, kind, ...line } of teaching) {
    if (kind && !kindOf(kind)) continue;
    if (tool === "erase") drawStroke(using(pen, OUT), { ...line, tool });
    else drawStroke(using(pen, OVER), { ...line, tool: "background" }, kind ? kindOf(kind).colour : undefined);
  }
}

export function drawMarks(scene) {
  const { work, mode } = state;
  const pen = freshPen(marks);
  if (mode === "colours") {
    drawTeaching(pen, work);
    // A shadow sets a stroke off from the tint of its own class.
    Object.assign(scene, { shadowColor: "#000", shadowBlur: 3 * devicePixelRatio });
  } else {
    drawPrompts(pen, work.active?.prompts ?? work.waiting);
  }
  drawLayer(scene, marks, mode === "colours" ? 1 : 0.85);
  if (mode === "colours") return;
  if (mode === "regions" && work.sample.length) {
    const samplePen = freshPen(marks);
    for (const stroke of work.sample) drawSample(using(samplePen, stroke.tool === "erase" ? OUT : OVER), stroke);
    drawLayer(scene, marks, 0.85);
  }
  if (work.active?.box) drawDashes(scene, cornersOf(work.active.box));
  for (const { point, isNew } of handles()) drawHandle(scene, point, isNew ? 2.5 : 4);
}
