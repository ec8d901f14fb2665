// The colours mode: a live preview of the model that the folder's saved strokes teach.

import { request } from "../model/api.js";
import { chooseRoles } from "../model/classes.js";
import { inOrder, oneAtATime } from "../model/queue.js";
import { kindOf, on, state, update } from "../model/state.js";
import { allSettled } from "../model/works.js";
import { $, counted, element, offer, onChoice, press, swatch } from "../panels/dom.js";
import { inView, whenStill } from "../stage/viewport.js";
import "./results.js";

// In the drop-downs; "" is the key of the Background tool's class.
const NOTHING = " ";
const HEADS = { image: "Share", view: "In view", sample: "Estimate" };

let shows = "classes";
// The latest previews of the part in view and of the whole image, and whether the model has changed.
let [near, far, outdated] = [null, null, true];
// Gives up waiting for the rest of a preview, of which counting may take seconds.
let interrupt = () => {};

const percent = (share, digits) => `${(100 * share).toFixed(digits)}%`;

async function decoded(src) {
  const image = src && element("img", { src });
  await image?.decode();
  return image;
}

function shareText({ share, leftOut }, { covered, scope }) {
  if (leftOut) return "left out";
  if (share === null) return covered ? "–" : "…";
  return scope === "sample" ? `≈ ${percent(share, 0)}` : percent(share, 1);
}

function countText({ counting, count, scope }) {
  if (!counting) return "";
  if (count === null) return scope === "sample" ? "Zoom in to count" : "Counting…";
  return `${counted(count, "object")}${scope === "view" ? " in view" : state.work.axes.length ? " on this plane" : ""}`;
}

function scopeText({ scope, sketched }) {
  if (scope !== "sample") return "";
  const tint = sketched ? "The tint is only a sketch, from the reduced picture." : "Only they are tinted.";
  return `So much is in view that the shares come from small squares all over it. ${tint} Zoom in to see every pixel's class.`;
}

function showFigures(found) {
  const { classes = [], scope, images, warnings = [], notes = [], problem = "" } = found;
  const row = ({ name, key, heldOut, ...figures }) => element(
    "tr", {},
    element("td", {}, swatch(kindOf(key)?.colour ?? "#000"), name),
    element("td", {}, shareText(figures, found)),
    element("td", { title: heldOut === null ? "A class needs two strokes for one to be held out" : "" }, heldOut === null ? "–" : percent(heldOut, 0)),
  );
  $("shares").replaceChildren(...classes.map(row));
  $("shares").parentElement.hidden = !classes.length;
  $("shares-of").textContent = HEADS[scope] ?? "";
  $("count").textContent = countText(found);
  $("scope").textContent = scopeText(found);
  $("lesson").textContent = problem || [`Learnt from ${counted(images, "image")}.`, ...warnings].join(" ");
  $("not-teaching").textContent = notes.join("\n");
  const { left_out: leftOut, background, counted: countedKey } = state.list.choices;
  const current = (key) => kindOf(key)?.key ?? key ?? NOTHING;
  const pairs = (wanted) => wanted.filter(({ key }) => key !== null).map(({ key, name }) => [key, name]);
  offer($("left-out"), [[NOTHING, "nothing"], ...pairs(classes)], current(leftOut));
  offer($("background"), [["", "background"], ...pairs(classes.filter(({ key }) => key))], current(background));
  offer($("counted"), [[NOTHING, "nothing"], ...pairs(classes.filter(({ countable }) => countable))], current(countedKey));
  $("save-model").disabled = $("measure").disabled = !classes.length;
}

/** The part in view comes first, and then the whole image if that is worth the wait. */
async function preview(work, isStale) {
  const isCurrent = () => state.work === work && state.mode === "colours";
  let isNew = outdated;
  outdated = false;
  // Each answer holds what the server has so far.
  const follow = async (view) => {
    for (let found; !found?.done && !(found && isStale()); ) {
      const focus = work.teaching.at(-1)?.points.at(-1);
      const asked = work.ask("preview", { query: { view, focus, doubt: shows === "doubt" } });
      const isRest = found || !view.length;
      const answer = await (isRest ? Promise.race([asked, new Promise((resolve) => (interrupt = resolve))]) : asked);
      if (!answer) return;
      found = await answer.json();
      [found.picture, found.edges] = await Promise.all([found.picture, found.edges].map(decoded));
      if (!isCurrent()) return;
      if (isNew) [near, far, isNew] = [null, null, false];
      if (found.scope !== "image") near = found;
      else [near, far] = [view.length ? null : near, found];
      showFigures(far?.covered ? far : near ?? far);
      update({ tint: [far, near].filter(Boolean) });
    }
  };
  try {
    if (isNew || !(far?.done && far.sharp)) await follow(inView());
    if (isCurrent() && !isStale() && near?.affordable && !far?.done) await follow([]);
  } catch (failure) {
    if (!isCurrent()) return;
    [near, far] = [null, null];
    showFigures({ problem: failure.message });
    update({ tint: null });
  }
}

const refresh = oneAtATime(async (isStale) => {
  $("learning").hidden = state.mode !== "colours";
  await allSettled();
  if (isStale()) return;
  // Tints of a picture that is still being made would only hold that up.
  if (state.mode === "colours" && state.work && !state.work.locked && !state.picture.isAwaited) await preview(state.work, isStale);
  $("learning").hidden = !isStale();
});

function lookAgain() {
  refresh();
  interrupt();
}

function learnAgain() {
  outdated = true;
  lookAgain();
}

const showTaught = oneAtATime(async (isStale) => {
  const { work } = state;
  if (state.mode !== "colours" || !work) return;
  await work.settled();
  const taught = await (await work.ask("taught", { query: { view: inView() } })).json();
  if (taught) taught.picture = await decoded(taught.picture);
  if (!isStale()) update({ taught });
});

for (const [id, role] of [["left-out", "left_out"], ["background", "background"], ["counted", "counted"]]) {
  $(id).onchange = () => {
    const { value } = $(id);
    inOrder(() => chooseRoles({ [role]: value === NOTHING ? null : value }));
  };
}
$("objects-teach").onchange = ({ target: { checked } }) => inOrder(() => chooseRoles({ objects_teach: checked }));
$("save-model").onclick = () => inOrder(async () => {
  await allSettled();
  const href = URL.createObjectURL(await (await request("model")).blob());
  element("a", { href, download: "model.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});
onChoice("previews", (choice) => {
  press("previews", (shows = choice));
  learnAgain();
});
press("previews", shows);

// The figures of one image must not stand beside another.
on(["image"], () => {
  $("shares").replaceChildren();
  $("count").textContent = "";
});
on(["list"], () => ($("objects-teach").checked = state.list.choices.objects_teach));
on(["mode", "work", "objects", "teaching", "list", "made"], learnAgain);
on(["mode", "work", "objects", "list"], showTaught);
whenStill(() => {
  lookAgain();
  if (state.taught?.follows) showTaught();
});
