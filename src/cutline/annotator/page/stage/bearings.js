// Where the view lies and how large things are: the overview map, the scale bar, and the progress
// of the coarse levels.

import { on, state } from "../model/state.js";
import { $ } from "../panels/dom.js";
import { areaOf } from "./geometry.js";
import { centreOn, inView, viewport } from "./viewport.js";

// In pixels of the screen. An image that is no longer than the least is easily kept in mind.
const [MAP_SIDE, LEAST_MAPPED_SIDE, LONGEST_BAR] = [160, 1000, 140];
const MICRONS_IN = [["km", 1e9], ["m", 1e6], ["mm", 1e3], ["µm", 1], ["nm", 1e-3]];

const map = $("overview");

function drawMap() {
  const [overview, view] = [state.picture?.overview, inView()];
  const { width, height } = viewport.image;
  map.hidden = !overview || Math.max(width, height) <= LEAST_MAPPED_SIDE || areaOf(view) === width * height;
  if (map.hidden) return;
  const sides = [width, height].map((side) => Math.max(Math.round((MAP_SIDE * side) / Math.max(width, height)), 12));
  [map.style.width, map.style.height] = sides.map((side) => `${side}px`);
  [map.width, map.height] = sides.map((side) => side * devicePixelRatio);
  const [pen, factors] = [map.getContext("2d"), [map.width / width, map.height / height]];
  const onMap = (values) => values.map((value, place) => value * factors[place % 2]);
  Object.assign(pen, { imageSmoothingQuality: "medium" }).drawImage(overview.bitmap, ...onMap(overview.box));
  const [left, top, right, bottom] = onMap(view);
  // However small the part in view, its frame can be seen.
  const [wide, tall] = [right - left, bottom - top].map((side) => Math.max(side, 5 * devicePixelRatio));
  for (const [strokeStyle, thickness] of [["#000", 3], ["#ffeb3c", 1.5]]) {
    Object.assign(pen, { strokeStyle, lineWidth: thickness * devicePixelRatio });
    pen.strokeRect((left + right - wide) / 2, (top + bottom - tall) / 2, wide, tall);
  }
}

map.onpointerdown = map.onpointermove = (event) => {
  if (!event.buttons) return;
  map.setPointerCapture(event.pointerId);
  const { left, top, width, height } = map.getBoundingClientRect();
  const [across, down] = [(event.clientX - left) / width, (event.clientY - top) / height].map((share) => Math.min(Math.max(share, 0), 1));
  centreOn([across * viewport.image.width, down * viewport.image.height]);
};

function showScale() {
  $("scale").hidden = !state.picture;
  if (!state.picture) return;
  const { microns } = state.picture.work;
  const longest = (LONGEST_BAR / viewport.scale) * (microns ?? 1);
  const decade = 10 ** Math.floor(Math.log10(longest));
  const length = decade * ([5, 2].find((factor) => factor * decade <= longest) ?? 1);
  const [unit, size] = microns ? MICRONS_IN.find(([, each]) => 0.999 * each <= length) ?? MICRONS_IN.at(-1) : ["px", 1];
  $("scale").textContent = `${(length / size).toLocaleString("en", { maximumSignificantDigits: 1 })} ${unit}`;
  $("scale").style.width = `${(LONGEST_BAR * length) / longest}px`;
}

on(["picture", "viewport", "tiles"], drawMap);
on(["picture", "viewport"], showScale);
on(["picture", "making", "made"], () => {
  const made = state.picture?.made ?? 1;
  $("making").hidden = made === 1;
  $("making").querySelector("progress").value = made;
});
