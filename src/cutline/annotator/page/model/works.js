// The images and planes that this tab has worked on, which it keeps for as long as they have steps to undo.

import { hasSteps } from "./history.js";
import { Work } from "./work.js";

const works = new Map();

const keyOf = ({ id, page }) => `${id} ${page}`;

export const allWorks = () => [...works.values()];
export const allSettled = () => Promise.all(allWorks().map((work) => work.settled()));

/** Note what the tab holds of an image before asking the server, whose answer may be older. */
export function knownOf(entry) {
  const work = works.get(keyOf(entry));
  return work && { revision: work.saver.revision, idle: !work.saver.running };
}

/** The tab's own work if that is as new as what the server `found`, and otherwise the server's. */
export function workFor(entry, found, known) {
  for (const [id, other] of works) {
    if (id !== keyOf(entry) && other.idle && !hasSteps(other)) works.delete(id);
  }
  const own = works.get(keyOf(entry));
  if (own && !own.locked) {
    const saving = !known?.idle || own.saver.running || own.saver.revision !== known.revision;
    if (saving || (known.revision === found.revision && own.image.sha256 === found.image.sha256)) return own;
  }
  own?.abandon();
  works.set(keyOf(entry), new Work(entry, found));
  return works.get(keyOf(entry));
}
