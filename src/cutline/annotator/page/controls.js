// Tools, modes, views and sliders; the state of saving; downloads and uploads.

import { picture, request, saveAs } from "./api.js";
import { $, alertWith, note, onChoice, press } from "./dom.js";
import { on, state, update } from "./state.js";

const LARGEST_BRUSH = 400;
const CONFLICT = 409;

export const toolsOf = (mode) => [...$("tools").children].filter((tool) => tool.dataset.modes.includes(mode)).map((tool) => tool.value);

export function setMode(mode) {
  note("");
  update({ mode, tool: toolsOf(mode)[0], tint: null, lines: null });
}

export function setSize(size) {
  update({ size: Math.min(Math.max(Math.round(size), 1), LARGEST_BRUSH) });
}

onChoice("modes", setMode);
onChoice("tools", (tool) => update({ tool }));
onChoice("views", (view) => update({ view }));
$("size").oninput = () => setSize(LARGEST_BRUSH ** ($("size").value / 100));
$("opacity").oninput = () => update({ opacity: $("opacity").value / 100 });
$("undo").onclick = () => state.work?.undo();
$("redo").onclick = () => state.work?.redo();
$("done").onchange = () => state.work?.setDone($("done").checked);
$("method").onchange = () => {
  update({ method: $("method").value });
  if (state.work?.active) state.work.guide({ method: state.method });
  $("method").blur();
};

on(["mode", "tool", "view", "size", "opacity", "method", "folder"], () => {
  Object.assign(document.body.dataset, { mode: state.mode, tool: state.tool });
  for (const key of ["mode", "tool", "view"]) press(`${key}s`, state[key]);
  if (document.activeElement !== $("size")) $("size").value = (100 * Math.log(state.size)) / Math.log(LARGEST_BRUSH);
  $("size-value").value = `${state.size} px`;
  $("opacity-value").value = `${Math.round(100 * state.opacity)}%`;
  $("method").value = state.method;
});

let leaving = false;

export function reload() {
  leaving = true;
  location.reload();
}

on(["work", "saving", "objects"], () => {
  const { work } = state;
  const failure = work?.saver.failure;
  const busy = work?.saver.running ? "Saving…" : work?.cutting ? "Cutting…" : "Saved";
  if (failure) alertWith(`Not saved. ${failure.message}`, failure.status === CONFLICT ? { Reload: reload } : {});
  else if ($("saving").className === "failed") alertWith("");
  Object.assign($("saving"), { textContent: failure ? "Not saved" : work ? busy : "", className: failure ? "failed" : "" });
  $("undo").disabled = !work?.past.length;
  $("redo").disabled = !work?.future.length;
  $("done").checked = work?.done;
});

addEventListener("beforeunload", (event) => {
  if (state.work?.saver.running && !leaving) event.preventDefault();
});

export async function loadPicture(work) {
  const bands = [...$("bands").querySelectorAll("select")].map((choice) => choice.value);
  $("stretch-value").value = `${$("stretch").value}%`;
  return picture(await work.ask("picture", { query: { bands, stretch: $("stretch").value } }));
}

/** Offer this image's bands; the choices stand while images are of one kind. */
export function offerDisplay({ bands, dtype, display }) {
  const depth = `${bands} band${bands > 1 ? "s" : ""}, ${dtype}`;
  if ($("depth").textContent === depth) return;
  $("depth").textContent = depth;
  $("stretch").value = display.stretch;
  $("display").open = dtype !== "uint8" || ![1, 3].includes(bands);
  $("bands").hidden = bands === 1;
  $("bands").querySelectorAll("select").forEach((choice, channel) => {
    choice.replaceChildren(...Array.from({ length: bands }, (_, band) => new Option(band + 1, band)));
    choice.value = display.bands[channel];
  });
}

let displayTurn = 0;

$("display").onchange = async () => {
  const [{ work }, turn] = [state, ++displayTurn];
  const loaded = await loadPicture(work);
  if (turn === displayTurn && work === state.work) update({ picture: loaded });
};

for (const what of ["mask", "cutout"]) {
  $(`get-${what}`).onclick = async () => {
    await state.work.settled();
    const response = await state.work.ask(`download/${what}`);
    const ending = response.headers.get("Content-Type") === "image/png" ? "png" : "tif";
    await saveAs(response, `${state.folder.images[state.index].replace(/\.[^.]*$/, "")}-${what}.${ending}`);
  };
}

$("export").onclick = async () => {
  const [format, polygons] = $("format").value.split(" ");
  note("Exporting…", 0);
  await state.work?.settled();
  const response = await request("export", { query: { format, polygons: Boolean(polygons) } });
  await saveAs(response, `${state.folder.name}-${format}.zip`);
  note(response.headers.get("X-Notes"), 15);
};

$("import").onclick = () => $("import-file").click();
$("import-file").onchange = async () => {
  const [{ work }, [file]] = [state, $("import-file").files];
  const ending = file.name.slice(file.name.lastIndexOf("."));
  const response = await work.ask("import", { body: file, query: { ending } }).finally(() => ($("import-file").value = ""));
  const masks = await response.json();
  if (masks.length && work === state.work) work.import(masks);
  note(masks.length ? "Imported. Strokes now correct the selected object near where you draw." : "That mask is empty.");
};
