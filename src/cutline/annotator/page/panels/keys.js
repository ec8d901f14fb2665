// Keyboard shortcuts, and who has the keyboard. The list that the user sees is made from the same table.

import { edit } from "../model/editing.js";
import { kindOf, state, update } from "../model/state.js";
import { cancelGesture, held } from "../stage/pointer.js";
import { closePolygon, dropCorner, polygon } from "../stage/polygon.js";
import { fit, zoom, zoomToFullSize } from "../stage/viewport.js";
import { setMode, setSize, toolsOf } from "./controls.js";
import { $, element } from "./dom.js";
import { note } from "./messages.js";
import { deleteObject, newObject } from "./objects.js";
import { stepPlane } from "./planes.js";
import { redoStep, toggleDone, undoStep } from "./status.js";
import { goToUnfinished, step } from "./strip.js";

const after = (values, value) => values[(values.indexOf(value) + 1) % values.length];

function chooseTool(key) {
  const tool = toolsOf(state.mode).find(({ dataset }) => dataset.key === key);
  if (tool) update({ tool: tool.value });
}

const nextClass = () => edit((work) => {
  const active = state.mode === "colours" ? null : work.active;
  const kind = after(state.list.classes.map(({ key }) => key), active ? kindOf(active.kind).key : state.kind);
  update({ kind });
  if (active) work.setKind(kind);
});

// While a polygon is being drawn, taking something back means its last corner.
const orCorner = (act) => () => (polygon.points.length ? dropCorner() : act());

// Each row: the keys as shown, what they do, the keys as events name them, and the action.
const SHORTCUTS = [
  ["1 … 8", "Choose a tool", [..."12345678"], chooseTool],
  ["Right button or Alt", "The opposite tool: background, paint out, remove"],
  ["[  ]", "Smaller or larger brush", ["[", "]"], (key) => setSize(key === "[" ? state.size / 1.25 - 0.4 : state.size * 1.25 + 0.4)],
  ["N", "New object", ["n"], newObject],
  ["C", "Next class, also for the selected object", ["c"], nextClass],
  ["Delete", "Delete the selected object, or a polygon's last corner", ["delete", "backspace"], orCorner(() => state.mode === "colours" || deleteObject())],
  ["Enter", "Close the polygon", ["enter"], closePolygon],
  ["Ctrl+Z", "Undo", ["ctrl+z"], orCorner(undoStep)],
  ["Ctrl+Shift+Z", "Redo", ["ctrl+shift+z", "ctrl+y"], redoStep],
  ["Esc", "Drop the stroke or polygon in progress", ["escape"], cancelGesture],
  ["V", "Overlay, outline or cut-out", ["v"], () => update({ view: after(["overlay", "outline", "cutout"], state.view) })],
  ["M", "Next mode", ["m"], () => setMode(after(["cut", "regions", "colours"], state.mode))],
  ["Wheel, pinch, + or −", "Zoom", ["+", "=", "-"], (key) => zoom(key === "-" ? 1 / 1.5 : 1.5)],
  ["Space and drag", "Pan; also the middle button or two fingers", [" "], () => {}],
  ["F", "Fit the image", ["f"], fit],
  ["0", "Zoom to full size", ["0"], zoomToFullSize],
  [",  .", "Previous or next plane of a stack; with Shift, along its other axis", [...",.<>"], (key) => stepPlane(",<".includes(key) ? -1 : 1, "<>".includes(key))],
  ["←  →", "Previous or next image", ["arrowleft", "arrowright"], (key) => step(key === "arrowleft" ? -1 : 1)],
  ["D", "Mark the image as done", ["d"], toggleDone],
  ["U", "Next unfinished image", ["u"], goToUnfinished],
  ["/", "Search the images", ["/"], () => $("search").focus()],
  ["?", "This list", ["?"], () => $("shortcuts").showModal()],
];
// Holding any other key down does its work once.
const REPEATING = ["[", "]", "+", "=", "-", ...",.<>", "arrowleft", "arrowright", "ctrl+z", "ctrl+shift+z", "ctrl+y"];

// Whether the focus was moved with the Tab key, and so belongs to a user of the keyboard.
let tabbed = false;

/** Whether the focused control has its own use for the key. */
function isTaken({ target, key }) {
  if (document.querySelector("dialog[open]") || target.matches("input[type=text], input[type=search]")) return true;
  if (!tabbed) return false;
  if (target.matches("select")) return true;
  return target.matches("input[type=range]") ? key.startsWith("Arrow") : [" ", "Enter"].includes(key) && target.matches("button, summary, input");
}

addEventListener("keydown", (event) => {
  tabbed ||= event.key === "Tab";
  if (isTaken(event)) return;
  held.space ||= event.key === " ";
  // AltGr, which some layouts need for brackets, can arrive as Ctrl with Alt.
  const command = (event.ctrlKey && !event.altKey) || event.metaKey;
  const name = `${command ? `ctrl+${event.shiftKey ? "shift+" : ""}` : ""}${event.key.toLowerCase()}`;
  if (event.target.matches("#classes .name") && /^(\p{L}|backspace|delete)$/u.test(name)) {
    return note("To rename a class, double-click it or press its ✎.");
  }
  // A control that was only clicked gives the keyboard back, so that Space cannot press it again.
  if (!tabbed && event.key !== "Tab" && (name === "escape" || !event.target.matches("#classes .name"))) event.target.blur?.();
  const row = SHORTCUTS.find(([, , keys]) => keys?.includes(name));
  if (row || event.target.matches("select")) event.preventDefault();
  if (row && (!event.repeat || REPEATING.includes(name))) row[3](name);
});
addEventListener("keyup", (event) => {
  if (event.key !== " " || !held.space) return;
  held.space = false;
  event.preventDefault();
});
addEventListener("blur", () => (held.space = false));
addEventListener("pointerdown", () => (tabbed = false), true);

// The second click of a double click must not answer a dialog that the first has opened.
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("click", (event) => event.detail > 1 && event.target.matches("button") && event.preventDefault());
}

$("help").onclick = () => $("shortcuts").showModal();
$("shortcuts").lastElementChild.append(
  ...SHORTCUTS.flatMap(([keys, what]) => [element("dt", {}, element("kbd", {}, keys)), element("dd", {}, what)]),
);
