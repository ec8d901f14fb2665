// Keyboard shortcuts. The list that the user sees is made from the same table.

import { setMode, setSize, toolsOf } from "./controls.js";
import { $, element } from "./dom.js";
import { chooseClass } from "./lists.js";
import { cancelGesture, held } from "./pointer.js";
import { state, update } from "./state.js";
import { fit, zoom } from "./viewport.js";

const click = (id) => () => $(id).click();
const after = (values, value) => values[(values.indexOf(value) + 1) % values.length];
const TOOL_KEYS = { 4: "paint", 5: "unpaint", 6: "erase", 7: "move" };

function chooseTool(key) {
  const tools = toolsOf(state.mode);
  const tool = TOOL_KEYS[key] ?? tools[key - 1];
  if (tools.includes(tool)) update({ tool });
}

// Each row: the keys as shown, what they do, the keys as events name them, and the action.
const SHORTCUTS = [
  ["1 … 7", "Choose a tool", [..."1234567"], chooseTool],
  ["Right button or Alt", "The opposite tool: background, paint out, remove"],
  ["[  ]", "Smaller or larger brush", ["[", "]"], (key) => setSize(key === "[" ? state.size / 1.25 - 0.4 : state.size * 1.25 + 0.4)],
  ["N", "New object", ["n"], click("new-object")],
  ["C", "Next class", ["c"], () => chooseClass(after(state.classes.map((kind) => kind.key), state.kind))],
  ["Delete", "Delete the object", ["delete", "backspace"], () => state.work?.remove(state.work.activeId)],
  ["Ctrl+Z", "Undo", ["ctrl+z"], click("undo")],
  ["Ctrl+Shift+Z", "Redo", ["ctrl+shift+z", "ctrl+y"], click("redo")],
  ["Esc", "Drop the stroke in progress", ["escape"], cancelGesture],
  ["V", "Overlay, outline or cut-out", ["v"], () => update({ view: after(["overlay", "outline", "cutout"], state.view) })],
  ["M", "Next mode", ["m"], () => setMode(after(["cut", "regions", "colours"], state.mode))],
  ["Wheel, pinch, + or −", "Zoom", ["+", "=", "-"], (key) => zoom(key === "-" ? 1 / 1.5 : 1.5)],
  ["Space and drag", "Pan; also the middle button or two fingers", [" "], () => (held.space = true)],
  ["F", "Fit the image", ["f"], fit],
  ["←  →", "Previous or next image", ["arrowleft", "arrowright"], (key) => $(key === "arrowleft" ? "previous" : "next").click()],
  ["D", "Mark the image as done", ["d"], click("done")],
  ["?", "This list", ["?"], click("help")],
];

/** Whether the focused control has its own use for the key. */
function isTaken({ target, key }) {
  const typing = target.matches("select, input[type=text]:read-write");
  const sliding = target.matches("input[type=range]") && key.startsWith("Arrow");
  return typing || sliding || $("shortcuts").open || (key === " " && target.matches(":is(button, summary, input):focus-visible"));
}

addEventListener("keydown", (event) => {
  if (isTaken(event)) return;
  // AltGr, which some layouts need for brackets, can arrive as Ctrl with Alt.
  const command = (event.ctrlKey && !event.altKey) || event.metaKey;
  const name = `${command ? `ctrl+${event.shiftKey ? "shift+" : ""}` : ""}${event.key.toLowerCase()}`;
  const row = SHORTCUTS.find(([, , keys]) => keys?.includes(name));
  if (!row) return;
  event.preventDefault();
  row[3](name);
});
addEventListener("keyup", (event) => (held.space &&= event.key !== " "));
addEventListener("blur", () => (held.space = false));

$("help").onclick = () => $("shortcuts").showModal();
$("shortcuts").lastElementChild.append(
  ...SHORTCUTS.flatMap(([keys, what]) => [element("dt", {}, element("kbd", {}, keys)), element("dd", {}, what)]),
);
