// Which bands are shown, and how their contrast is stretched. The folder keeps the choice.

import { announce, state } from "../model/state.js";
import { $, counted, offer } from "./dom.js";

const channels = [...$("bands").querySelectorAll("select")];
const chosen = () => ({ bands: channels.map(({ value }) => Number(value)), stretch: Number($("stretch").value) });

const label = () => ($("stretch-value").value = `${$("stretch").value}%`);

export function offerDisplay({ bands, dtype, display }) {
  const depth = `${counted(bands.length, "band")}, ${dtype}`;
  if ($("depth").textContent !== depth) $("display").open = dtype !== "uint8" || ![1, 3].includes(bands.length);
  $("depth").textContent = depth;
  $("stretch").value = display.stretch;
  label();
  $("bands").hidden = bands.length === 1;
  const names = bands.map((name, band) => [`${band}`, name]);
  channels.forEach((select, channel) => offer(select, names, display.bands[channel]));
}

let saved = Promise.resolve();

$("display").onchange = async () => {
  const [{ work, picture }, body] = [state, chosen()];
  if (!work) return;
  const save = () => work.ask("display", { body });
  saved = saved.then(save, save).then(() => announce("display"));
  Object.assign(picture, { display: body }).load();
  await saved;
};
$("stretch").oninput = label;
