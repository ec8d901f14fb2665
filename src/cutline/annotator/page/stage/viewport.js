// Where the image lies on the stage: zoom, pan, and the way between screen and image.

import { $ } from "../panels/dom.js";
import { announce, on, state } from "../model/state.js";

const MARGIN = 16;
const MOST_ZOOM = 64;
const STILL_MILLISECONDS = 200;

/** An image point p shows at p * scale + (x, y), in CSS pixels from the stage's corner. */
export const viewport = { scale: 1, x: 0, y: 0, fitted: true, image: { width: 0, height: 0 } };

function fittingScale() {
  const { width, height } = viewport.image;
  const { clientWidth, clientHeight } = $("stage");
  return Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height, MOST_ZOOM);
}

export function fit() {
  if (!viewport.image.width) return;
  const scale = Math.max(fittingScale(), 1e-6);
  const x = ($("stage").clientWidth - viewport.image.width * scale) / 2;
  const y = ($("stage").clientHeight - viewport.image.height * scale) / 2;
  Object.assign(viewport, { scale, x, y, fitted: true });
  announce("viewport");
}

export function pan(dx, dy) {
  Object.assign(viewport, { x: viewport.x + dx, y: viewport.y + dy, fitted: false });
  announce("viewport");
}

export function zoom(factor, [x, y] = [$("stage").clientWidth / 2, $("stage").clientHeight / 2]) {
  if (!state.picture) return;
  const scale = Math.min(Math.max(viewport.scale * factor, Math.min(fittingScale() / 4, 1)), MOST_ZOOM);
  const shift = 1 - scale / viewport.scale;
  viewport.scale = scale;
  pan((x - viewport.x) * shift, (y - viewport.y) * shift);
}

export const zoomToFullSize = () => zoom(1 / viewport.scale);

export function centreOn([x, y]) {
  pan($("stage").clientWidth / 2 - x * viewport.scale - viewport.x, $("stage").clientHeight / 2 - y * viewport.scale - viewport.y);
}

/** Do something each time that the view has moved and come to rest. */
export function whenStill(act) {
  let timer;
  on(["viewport"], () => {
    clearTimeout(timer);
    timer = setTimeout(act, STILL_MILLISECONDS);
  });
}

export function onStage(event) {
  const { left, top } = $("stage").getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

const exactly = ([x, y]) => [x - viewport.x, y - viewport.y].map((value) => value / viewport.scale);

/** The centre of the image pixel under a point of the stage. */
export const inImage = (place) => exactly(place).map((value) => Math.floor(value) + 0.5);

/** The nearest corner between pixels, on the image or its edge. */
export function cornerAt(place, round = Math.round) {
  const { width, height } = viewport.image;
  return exactly(place).map((value, axis) => Math.min(Math.max(round(value), 0), axis ? height : width));
}

/** [left, top, right, bottom] of the part of the image that is in view. */
export const inView = () => [...cornerAt([0, 0], Math.floor), ...cornerAt([$("stage").clientWidth, $("stage").clientHeight], Math.ceil)];

/** Clear a canvas of the stage's size, and return a pen that draws in image coordinates. */
export function freshPen(canvas) {
  const { clientWidth, clientHeight } = $("stage");
  const [width, height] = [clientWidth, clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d");
  // Each use starts from the settings that were saved before the last.
  pen.restore();
  pen.save();
  pen.clearRect(0, 0, width, height);
  pen.scale(width / clientWidth, height / clientHeight);
  pen.transform(viewport.scale, 0, 0, viewport.scale, viewport.x, viewport.y);
  return pen;
}

new ResizeObserver(() => (viewport.fitted ? fit() : announce("viewport"))).observe($("stage"));
let placed = null;

/** An image that is only read again, or another plane of it, stays where the user had it. */
export function placeImage({ id }, { width, height }) {
  viewport.image = { width, height };
  if (placed !== (placed = `${id} ${width} ${height}`)) fit();
}

on(["viewport"], () => {
  const percent = 100 * viewport.scale;
  $("fit").textContent = `${percent < 10 ? Number(percent.toPrecision(2)) : Math.round(percent)}%`;
});
$("full-size").onclick = zoomToFullSize;
$("fit").onclick = fit;
$("zoom-in").onclick = () => zoom(1.5);
$("zoom-out").onclick = () => zoom(1 / 1.5);
