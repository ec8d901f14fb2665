// The regions mode. The server sends every border once; the slider only chooses how many to draw.
// On a large image, the regions are those of the part in view.

import { picture } from "../model/api.js";
import { edit } from "../model/editing.js";
import { oneAtATime } from "../model/queue.js";
import { on, state, update } from "../model/state.js";
import { $ } from "../panels/dom.js";
import { note, warn } from "../panels/messages.js";
import { inView, whenStill } from "../stage/viewport.js";

const slider = $("level");
let levels = null;

const isCurrent = (asked) => state.mode === "regions" && state.work === asked.work && asked.work.sample === asked.sample;

function show() {
  if (!levels || !isCurrent(levels)) return;
  const { borders, count, map, box } = levels;
  const lines = new Path2D();
  for (let at = 0; borders[at] <= count; at += 5) {
    lines.moveTo(borders[at + 1], borders[at + 2]);
    lines.lineTo(borders[at + 3], borders[at + 4]);
  }
  $("level-value").value = count;
  update({ lines, tint: map && $("show-map").checked ? [{ picture: map, box }] : null });
}

const load = oneAtATime(async () => {
  const { work } = state;
  if (state.mode !== "regions" || !work) return;
  $("sampled").hidden = !work.sample.length;
  const asked = { work, sample: work.sample, view: work.isLarge ? inView() : [] };
  if (levels && isCurrent(levels) && `${levels.view}` === `${asked.view}`) return show();
  const about = { body: asked.sample, query: { view: asked.view } };
  warn("regions", "");
  note("Finding regions…", 0);
  try {
    const numbers = new Int32Array(await (await work.ask("borders", about)).arrayBuffer());
    const drawn = await work.ask("map", about);
    const map = drawn.status === 200 ? await picture(drawn) : null;
    if (!isCurrent(asked)) return;
    const [fewest, count, most, ...box] = numbers.subarray(0, 7);
    levels = { ...asked, fewest, count, most, map, box, borders: numbers.subarray(7) };
    slider.value = (slider.max * Math.log(count / fewest)) / (Math.log(most / fewest) || 1);
    note(`${asked.view.length && asked.sample.length && !map ? "No sample is in view. " : ""}Slide to the regions that you want, then click them.`);
    show();
  } catch (failure) {
    note("");
    if (isCurrent(asked)) warn("regions", failure.message);
  }
});

/** Add or remove the region that shows at a pixel. What the user does next waits for it. */
export function pickRegion(tool, x, y) {
  if (!levels || !isCurrent(levels)) return note("The regions are not there yet.");
  const { sample, count, view } = levels;
  edit(async (work) => {
    if (!work.active && tool === "remove") return note("Select the object to take this region from.");
    const area = await (await work.ask("region", { body: sample, query: { count, x, y, view } })).json();
    if (area.runs.length > 1) work.prompt({ tool, area });
  });
}

slider.oninput = () => {
  if (!levels) return;
  levels.count = Math.round(levels.fewest * (levels.most / levels.fewest) ** (slider.value / slider.max));
  show();
};
$("show-map").onchange = show;
$("clear-sample").onclick = () => edit((work) => work.set("sample", []));
on(["mode", "work", "sample"], load);
whenStill(() => state.work?.isLarge && load());
