// The colours mode: a live preview of the model that the folder's saved strokes teach.

import { request, saveAs } from "./api.js";
import { $, element, note, swatch } from "./dom.js";
import { on, state, update } from "./state.js";

let latest = 0;

const query = () => ({ ignore: $("ignore").value });

function showShares(shares) {
  const row = ({ name, share }) => element(
    "li", { className: "item" },
    swatch(state.classes.find((kind) => kind.name === name)?.colour ?? "#666"),
    element("span", { className: "name" }, name),
    element("span", { className: "detail" }, share === null ? "left out" : `${(100 * share).toFixed(1)}%`),
  );
  $("shares").replaceChildren(...shares.map(row));
  const options = shares.map(({ name, share }) => new Option(name, name, false, share === null));
  $("ignore").replaceChildren(new Option("nothing", ""), ...options);
  $("save-model").disabled = !shares.length;
}

async function preview() {
  const { work } = state;
  const turn = ++latest;
  if (state.mode !== "colours" || !work || work.saver.running || work.cutting) return;
  try {
    const { shares, picture } = await (await work.ask("colours", { query: query() })).json();
    const tint = element("img", { src: picture });
    await tint.decode();
    if (turn !== latest) return;
    showShares(shares);
    update({ tint });
  } catch (failure) {
    if (turn !== latest) return;
    showShares([]);
    update({ tint: null });
    note(failure.message);
  }
}

$("ignore").onchange = preview;
$("save-model").onclick = async () => {
  await state.work.settled();
  await saveAs(await request("model", { query: query() }), "model.json");
};
on(["mode", "work", "saving", "classes"], preview);
