// Starts the page, and moves between the folder's images.

import { json } from "./api.js";
import "./colours.js";
import { loadPicture, offerDisplay, setSize } from "./controls.js";
import { $, alertWith, note } from "./dom.js";
import "./keys.js";
import { state, update } from "./state.js";
import { startStrip } from "./strip.js";
import { Work } from "./work.js";

let latest = 0;
let lastSide = 0;

function askAboutChange(work, old) {
  const follow = (keep) => async () => {
    await work.ask("follow", { method: "POST", query: { keep, revision: work.saver.revision } });
    await open(work.index);
  };
  const sameSize = old.width === work.image.width && old.height === work.image.height;
  alertWith("This image has changed on disk since it was annotated.", {
    ...(sameSize ? { "Keep the objects": follow(true) } : {}),
    "Set them aside and start again": follow(false),
  });
}

async function open(index) {
  const { images } = state.folder;
  if (!(index in images)) return;
  const turn = ++latest;
  await state.work?.settled();
  if (turn !== latest) return;
  alertWith("");
  note("Opening…", 0);
  history.replaceState(null, "", `#${index + 1}`);
  document.title = `${images[index]} · cutline`;
  $("title").textContent = images[index];
  $("position").textContent = `${index + 1} / ${images.length}`;
  [$("previous").disabled, $("next").disabled] = [index === 0, index === images.length - 1];
  update({ index, work: null, tint: null, lines: null });
  try {
    const found = await json(`images/${index}`);
    if (turn !== latest) return;
    offerDisplay(found);
    const work = new Work(index, found);
    const picture = await loadPicture(work);
    if (turn !== latest) return;
    note("");
    if (JSON.stringify(found.annotation.image) !== JSON.stringify(found.image)) {
      return askAboutChange(work, found.annotation.image);
    }
    if (!work.objects.size) note("Stroke or click the object. Draw with the right button on what is not.", 10);
    const side = Math.max(found.image.width, found.image.height);
    if (side > 2 * lastSide || 2 * side < lastSide) setSize((lastSide = side) / 120);
    const kind = found.classes.some(({ key }) => key === state.kind) ? state.kind : found.classes[0].key;
    update({ classes: found.classes, kind, picture, work });
    work.resume();
  } catch (failure) {
    if (turn !== latest) return;
    note("");
    alertWith(failure.message);
  }
}

addEventListener("unhandledrejection", ({ reason }) => note(reason.message));
$("previous").onclick = () => open(state.index - 1);
$("next").onclick = () => open(state.index + 1);

const folder = await json("folder");
$("method").append(...folder.methods.map(({ name, summary }) => new Option(`${name}: ${summary}`, name)));
update({ folder });
startStrip(open);
const wanted = Number(location.hash.slice(1)) - 1;
await open(wanted in folder.images ? wanted : 0);
