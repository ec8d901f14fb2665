// What the parts of the page share. Each part listens for the changes that concern it.

export const state = {
  folder: null,
  // The folder's entry for the image that is open or opening, and then its work and picture.
  image: null,
  work: null,
  picture: null,
  // True from the moment that the user asks for another image until it is there.
  moving: false,
  offline: false,
  // The server's list of classes, and the key of the one that new objects and strokes get.
  list: { classes: [], retired: [], choices: {} },
  kind: null,
  mode: "cut",
  tool: "object",
  view: "overlay",
  method: "auto",
  size: 5,
  opacity: 0.4,
  // Set by the regions and colours modes: pictures over boxes of the image, and lines over them.
  tint: null,
  lines: null,
  // The colours mode's picture of what the image's objects teach.
  taught: null,
};

const listeners = new Set();

export function update(changes) {
  Object.assign(state, changes);
  announce(...Object.keys(changes));
}

/**
 * Topics are the keys of `state`, the fields of a Work, and "active", "saving", "history",
 * "progress", "viewport", "polygon", "display", "tiles", and "making" and "made" of coarse levels.
 */
export function announce(...topics) {
  for (const { wanted, act } of listeners) {
    if (topics.some((topic) => wanted.includes(topic))) act();
  }
}

export function on(wanted, act) {
  listeners.add({ wanted, act });
}

const kindsByList = new WeakMap();

/** The class that a key stands for now, after any merges; undefined if it was removed. */
export function kindOf(key) {
  const { list } = state;
  if (!kindsByList.has(list)) {
    const kinds = new Map(list.classes.map((kind) => [kind.key, kind]));
    for (const { kind, into } of [...list.retired].reverse()) kinds.set(kind.key, kinds.get(into));
    kindsByList.set(list, kinds);
  }
  return kindsByList.get(list).get(key);
}
