// The lists of classes and of objects.

import { request } from "./api.js";
import { $, VirtualList, element, note, swatch } from "./dom.js";
import { shapeOf } from "./shapes.js";
import { kindOf, on, state, update } from "./state.js";

const COLOURS = ["#22c55e", "#38bdf8", "#f59e0b", "#a78bfa", "#f472b6", "#2dd4bf", "#facc15", "#fb7185", "#a3e635"];

let shown = [];

/** A class is shown as changed only once it is on disk. */
async function saveClass(kind, remove = false) {
  try {
    await request("classes", { method: "PUT", body: kind, query: { remove } });
    const byKey = new Map([...state.classes, kind].map((each) => [each.key, each]));
    if (remove) byKey.delete(kind.key);
    update({ classes: [...byKey.values()], kind: byKey.has(state.kind) ? state.kind : [...byKey.keys()][0] });
    return true;
  } catch (failure) {
    note(`The class was not saved. ${failure.message}`, 0);
    update({ classes: state.classes });
    return false;
  }
}

/** While cutting, a class is given to the active object; while teaching colours, it starts one. */
export function chooseClass(key) {
  const { work } = state;
  update({ kind: key });
  if (state.mode === "colours") work?.select([...work.objects.values()].findLast(({ kind }) => kind === key)?.id ?? null);
  else work?.setKind(key);
}

function crossButton(title, act) {
  const onclick = (event) => {
    event.stopPropagation();
    act();
  };
  return element("button", { title, ariaLabel: title, onclick }, "×");
}

function classRow(kind) {
  const colour = element("input", { type: "color", value: kind.colour, ariaLabel: "Colour" });
  const name = element("input", { type: "text", value: kind.name, maxLength: 200, ariaLabel: "Name", readOnly: true });
  colour.onchange = () => saveClass({ ...kind, colour: colour.value });
  colour.onclick = (event) => event.stopPropagation();
  name.ondblclick = () => Object.assign(name, { readOnly: false }).select();
  name.onchange = () => saveClass({ ...kind, name: name.value.trim() || kind.name });
  name.onblur = () => (name.readOnly = true);
  name.onkeydown = ({ key }) => {
    if (key === "Enter") name.blur();
  };
  const remove = crossButton("Remove the class from the list", () => {
    const used = [...(state.work?.objects.values() ?? [])].some((thing) => thing.kind === kind.key);
    if (used || state.classes.length === 1) note("This class is in use.");
    else saveClass(kind, true);
  });
  const properties = { className: "item", title: "Double-click to rename", onclick: () => chooseClass(kind.key) };
  return element("li", properties, colour, name, remove);
}

function markClass() {
  state.classes.forEach(({ key }, index) => ($("classes").children[index].ariaCurrent = key === state.kind));
}

function objectRow(index) {
  const { work } = state;
  const thing = shown[index];
  const kind = kindOf(thing);
  return element(
    "div", { className: "item", ariaCurrent: thing === work.active, onclick: () => work.select(thing.id) },
    swatch(kind.colour),
    element("span", { className: "name" }, `${kind.name} ${thing.id}`),
    element("span", { className: "detail" }, thing.pending ? "…" : `${shapeOf(thing.mask).area.toLocaleString("en")} px`),
    crossButton("Delete the object", () => work.remove(thing.id)),
  );
}

const objects = new VirtualList($("objects"), 30, false, objectRow);

on(["classes"], () => $("classes").replaceChildren(...state.classes.map(classRow)));
on(["classes", "kind"], markClass);
on(["work", "objects", "active", "classes"], () => {
  shown = [...(state.work?.objects.values() ?? [])].sort((a, b) => a.id - b.id);
  $("object-count").textContent = shown.length || "";
  objects.reset(shown.length);
  if (state.work?.active) objects.reveal(shown.indexOf(state.work.active));
});
on(["work", "active"], () => {
  const active = state.work?.active;
  if (active) update({ kind: active.kind, method: active.method });
});

$("new-object").onclick = () => {
  state.work?.select(null);
  note("The next stroke starts a new object.");
};
$("new-class").onclick = async () => {
  const count = state.classes.length;
  const kind = { key: crypto.randomUUID(), name: `class ${count + 1}`, colour: COLOURS[count % COLOURS.length] };
  if (!(await saveClass(kind))) return;
  state.work?.select(null);
  update({ kind: kind.key });
  const name = $("classes").lastChild.children[1];
  Object.assign(name, { readOnly: false }).select();
  name.focus();
};
