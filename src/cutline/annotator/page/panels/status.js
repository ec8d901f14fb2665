// The header's word on saving, what to do when that fails, and Undo, Redo and Done.

import { CONFLICT } from "../model/api.js";
import { edit } from "../model/editing.js";
import { nextRedo, nextUndo, redo, undo } from "../model/history.js";
import { go, returnTo } from "../model/opening.js";
import { queue } from "../model/queue.js";
import { on, state, update } from "../model/state.js";
import { allWorks } from "../model/works.js";
import { $ } from "./dom.js";
import { note, warn } from "./messages.js";

/** A change to the classes, or one from another mode, may be out of sight, so it is named. */
const travel = (take, verb) => () => edit(async () => {
  const step = await take();
  if (step && (!step.work || step.mode !== state.mode)) note(`${verb} ${step.label}.`);
});

export const [undoStep, redoStep] = [travel(undo, "Undid"), travel(redo, "Redid")];
export const toggleDone = () => edit((work) => work.set("done", !work.done));

$("undo").onclick = undoStep;
$("redo").onclick = redoStep;
$("done").onchange = toggleDone;

on(["work", "done"], () => ($("done").checked = Boolean(state.work?.done)));
on(["work", "history"], () => {
  for (const [id, step, title] of [["undo", nextUndo(), "Undo"], ["redo", nextRedo(), "Redo"]]) {
    Object.assign($(id), { disabled: !step, title: step ? `${title} ${step.label}` : title });
  }
});

function warnOfSaving(work) {
  const failure = work?.saver.failure;
  const reload = () => {
    work.abandon();
    go(() => returnTo(work));
  };
  const label = failure?.status === CONFLICT ? "Drop my last change and show what is saved" : "Drop my last change";
  warn("saving", failure ? `Not saved. ${failure.message}` : "", { [label]: reload }, "question");
}

function warnOfCutting(work) {
  const failure = work?.uncut.length && work.cutFailure;
  const byDefault = () => edit(() => {
    update({ method: "auto" });
    work.cutFailure = null;
    work.guide(work.uncut, { method: "auto" });
  });
  const other = failure && work.uncut.some(({ method }) => method !== "auto") && { "Use the default method": byDefault };
  const text = failure ? `An object of ${work.entry.name} could not be cut; its marks are kept. ${failure.message}` : "";
  warn("cutting", text, { "Try again": () => work.resume(), ...other }, "question");
}

function word(works) {
  const { work } = state;
  if (works.some(({ saver }) => saver.failure || (state.offline && saver.running))) return ["Not saved", "failed"];
  if (work?.uncut.length && work.cutFailure) return ["Not cut", "failed"];
  const slow = work?.uncut.find(({ method }) => state.folder.methods.some((each) => each.name === method && each.slow));
  if (work?.uncut.length) return [slow ? `Waiting for ${slow.method}…` : "Cutting…", ""];
  if (works.some(({ saver }) => saver.running)) return ["Saving…", ""];
  return [queue.length ? "Working…" : work ? "Saved" : "", ""];
}

on(["work", "saving", "objects", "offline", "list"], () => {
  const works = allWorks();
  const away = "cutline has stopped. Start it again on this folder and leave this tab open: it will then save what is waiting.";
  warn("offline", state.offline ? away : "", {}, "question");
  warnOfSaving(works.find(({ saver }) => saver.failure));
  warnOfCutting(state.work);
  [$("saving").textContent, $("saving").className] = word(works);
});

addEventListener("beforeunload", (event) => {
  if (allWorks().some(({ saver }) => saver.running)) event.preventDefault();
});
