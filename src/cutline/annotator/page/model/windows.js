// The part of a large image that an object is cut in: what was in view when it was marked.

import { around, boxOfMask, boxRound, shared } from "../stage/geometry.js";
import { inView } from "../stage/viewport.js";

// However far the user has zoomed in, the method sees this much.
const LEAST_SIDE = 512;

/** The object with a window that holds its marks. A window only grows, and only when it must. */
export function framed(thing, { width, height }) {
  const strokes = thing.prompts.filter(({ tool }) => tool === "object" || tool === "background");
  const boxes = [...strokes.map(({ points }) => boxRound(points, 0.5)), ...(thing.box ? [thing.box] : [])];
  if (!boxes.length) return thing;
  const [whole, mask] = [[0, 0, width, height], boxOfMask(thing.mask)];
  const [marks, old, hasMask] = [shared(around(boxes), whole), thing.window, !thing.imported && thing.mask.runs.length > 1];
  const isCutOff = (side, place) => hasMask && side !== whole[place] && (place < 2 ? mask[place] <= side : mask[place] >= side);
  if (old && `${around([old, marks])}` === `${old}` && !old.some(isCutOff)) return thing;
  const view = inView();
  const middle = [(view[0] + view[2]) / 2, (view[1] + view[3]) / 2];
  // An object that was cut without a window keeps room for its mask.
  const before = old ?? (hasMask && boxes.length > 1 ? mask : view);
  const wanted = shared(around([view, boxRound([middle], LEAST_SIDE / 2), marks, before]), whole);
  return { ...thing, window: wanted.map((side, place) => (place < 2 ? Math.floor : Math.ceil)(side)) };
}
