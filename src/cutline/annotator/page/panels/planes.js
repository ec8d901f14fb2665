// A slider for each axis of a stack. Each plane has its own objects, strokes and steps to undo.

import { atPage, markedPages } from "../model/folder.js";
import { go } from "../model/opening.js";
import { on, state } from "../model/state.js";
import { $, counted, element, offer } from "./dom.js";

// Slices and frames count from 0, as in the tables, and pages from 1.
const AXES = { z: ["Slice", (place) => `z ${place}`], t: ["Frame", (place) => `t ${place}`], page: ["Page", (place) => `${place + 1}`] };

// Each axis's name and size, the slowest first, and its slider.
let axes = [];
let sliders = [];

const placesOf = (page) => axes.map(([, size], axis) => Math.floor((page - 1) / strideOf(axis)) % size);
const strideOf = (axis) => axes.slice(axis + 1).reduce((product, [, size]) => product * size, 1);
const nameOf = (page) => placesOf(page).map((place, axis) => AXES[axes[axis][0]][1](place)).join(", ");

function label() {
  sliders.forEach((slider, axis) => (slider.nextSibling.value = AXES[axes[axis][0]][1](Number(slider.value))));
}

function slide() {
  const [{ image }, page] = [state, sliders.reduce((sum, { value }, axis) => sum + value * strideOf(axis), 1)];
  label();
  go((entry) => (entry === image && entry.page !== page ? atPage(entry, page) : null));
}

/** Move by so many planes along the last axis, or along the first. */
export function stepPlane(planes, alongFirst) {
  const slider = sliders.at(alongFirst ? 0 : -1);
  if (!slider) return;
  slider.value = Number(slider.value) + planes;
  slide();
}

on(["picture", "moving"], () => {
  const wanted = state.picture?.work.axes ?? [];
  if (JSON.stringify(wanted) !== JSON.stringify(axes)) {
    axes = wanted;
    sliders = axes.map(([name, size]) => element("input", { id: `axis-${name}`, type: "range", min: 0, max: size - 1, oninput: slide }));
    $("axes").replaceChildren(...sliders.map((slider, axis) => element("label", { className: "row" }, AXES[axes[axis][0]][0], slider, element("output"))));
  }
  $("planes").hidden = !axes.length;
  // While planes are loading, the sliders are ahead of the picture.
  if (state.moving || !axes.length) return;
  placesOf(state.image.page).forEach((place, axis) => (sliders[axis].value = place));
  label();
});

on(["picture", "progress"], () => {
  const pages = axes.length ? markedPages(state.image) : [];
  $("marked-planes").parentElement.hidden = !pages.length;
  offer($("marked-planes"), [["", counted(pages.length, "plane")], ...pages.map((page) => [`${page}`, nameOf(page)])], "");
});

$("marked-planes").onchange = () => {
  const page = Number($("marked-planes").value);
  if (page) go((entry) => atPage(entry, page));
};
