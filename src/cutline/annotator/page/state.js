// What the parts of the page share. Each part listens for the changes that concern it.

export const state = {
  folder: null,
  index: 0,
  work: null,
  classes: [],
  kind: null,
  mode: "cut",
  tool: "object",
  view: "overlay",
  method: "auto",
  size: 5,
  opacity: 0.4,
  picture: null,
  // Set by the regions and colours modes: a picture over the image, and lines over that.
  tint: null,
  lines: null,
};

const listeners = new Set();

export function update(changes) {
  Object.assign(state, changes);
  announce(...Object.keys(changes));
}

/** Topics are the keys of `state`, and "objects", "active", "sample", "saving" and "viewport". */
export function announce(...topics) {
  for (const { wanted, act } of listeners) {
    if (topics.some((topic) => wanted.includes(topic))) act();
  }
}

export function on(wanted, act) {
  listeners.add({ wanted, act });
}

export function kindOf(thing) {
  return state.classes.find((kind) => kind.key === thing.kind) ?? state.classes[0];
}
