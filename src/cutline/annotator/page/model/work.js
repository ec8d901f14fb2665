// One image's objects and strokes. It goes on cutting and saving after the user has moved on.
//
// Every edit makes a new version of an object. Its prompts are saved at once, and its mask when
// the server has cut it. An answer fills only the version that asked, so a late one cannot replace
// a newer one, and undo brings back the very mask that was there.

import { note } from "../panels/messages.js";
import { pause, request } from "./api.js";
import { forget, record } from "./history.js";
import { Saver } from "./saver.js";
import { announce, kindOf, state } from "./state.js";
import { framed } from "./windows.js";

export const EXACT_TOOLS = ["paint", "unpaint", "add", "remove", "polygon", "unpolygon"];
const SAVED_FIELDS = ["done", "sample", "teaching"];
const FIELD_LABELS = { done: "the tick at Done", sample: "the change of sample", teaching: "the teaching stroke", waiting: "the mark" };
const NO_MASK = { box: [0, 0, 0, 0], runs: [] };
const CUT_ATTEMPTS = 3;

export class Work {
  activeId = null;
  // Background strokes that were drawn first, and join the next new object.
  waiting = [];
  // Why a mask could not be cut, until one is tried again.
  cutFailure = null;
  #all;
  #cuts = Promise.resolve();
  #onlyPainted = new WeakSet();
  #firstSteps = new WeakMap();

  /** `entry` is the image's place in the folder, and `found` what the server says of it. */
  constructor(entry, { image, annotation, revision, damaged, picture: { isLarge, microns, axes } }) {
    const { done, sample, teaching, objects } = annotation;
    Object.assign(this, { entry, page: entry.page, image, isLarge, microns, axes, done, sample, teaching });
    // Work that does not match its image is only shown, until the user has chosen what to do.
    this.locked = Boolean(damaged) || JSON.stringify(annotation.image) !== JSON.stringify(image);
    this.#all = new Map(objects.map((thing) => [thing.id, thing]));
    this.lastId = objects.reduce((most, thing) => Math.max(most, thing.id), 0);
    this.saver = new Saver(async (body) => (await this.ask("save", { body })).json(), revision);
  }

  /** With this in its query, the server refuses a request if the file has changed since. */
  get about() {
    return { sha256: this.image.sha256, page: this.page };
  }

  ask(what, { query, ...rest } = {}) {
    return request(`images/${this.entry.id}/${what}`, { ...rest, query: { ...query, ...this.about } });
  }

  /** Oldest first. Those of a removed class are kept out of sight, in case it comes back. */
  get objects() {
    return [...this.#all.values()].filter((thing) => kindOf(thing.kind)).sort((a, b) => a.id - b.id);
  }

  /** The number of objects under each class's key. */
  get counts() {
    const counts = {};
    for (const { kind } of this.#all.values()) counts[kind] = (counts[kind] ?? 0) + 1;
    return counts;
  }

  get active() {
    const thing = this.#all.get(this.activeId);
    return thing && kindOf(thing.kind) ? thing : null;
  }

  get uncut() {
    return this.locked ? [] : [...this.#all.values()].filter((thing) => thing.pending && kindOf(thing.kind));
  }

  get idle() {
    return !this.saver.running && !this.uncut.length;
  }

  /** Resolves once all is on disk, and every cut has been tried. */
  async settled() {
    await this.#cuts;
    await this.saver.running;
  }

  /** Cut what is saved as prompts only. */
  resume() {
    this.cutFailure = null;
    for (const thing of this.uncut) this.#cut(thing);
    announce("saving");
  }

  /** Drop what is not yet saved, and the history with it. */
  abandon() {
    this.locked = true;
    this.saver.abandon();
    forget((step) => step.work === this);
  }

  select(id) {
    this.activeId = id;
    announce("active");
  }

  /** Start an object from a box or from prompts. */
  create({ box = null, prompts = [] }) {
    const thing = this.#framed({ ...this.#blank(), box, prompts: [...this.waiting, ...prompts], pending: true });
    const fields = { waiting: [this.waiting, []] };
    this.#firstSteps.set(thing, this.#record("the new object", [[null, thing]], fields));
  }

  /** Add a prompt to the active object, or else start one with it. */
  prompt(prompt) {
    const before = this.active;
    if (!before) return this.create({ prompts: [prompt] });
    const marked = { ...before, prompts: [...before.prompts, prompt], pending: true };
    const after = ["object", "background"].includes(prompt.tool) ? this.#framed(marked) : marked;
    const settled = !before.pending || this.#onlyPainted.has(before);
    if (EXACT_TOOLS.includes(prompt.tool) && settled) this.#onlyPainted.add(after);
    this.#record("the mark on an object", [[before, after]]);
  }

  /** Change the box, method or prompts of these objects, and cut them again. */
  guide(things, changes) {
    const changed = (thing) => ({ ...thing, ...changes, pending: true });
    this.#record("the change", things.map((thing) => [thing, changes.box ? this.#framed(changed(thing)) : changed(thing)]));
  }

  setKind(kind) {
    const before = this.active;
    if (!before || kindOf(before.kind).key === kind) return;
    const after = { ...before, kind };
    if (this.#onlyPainted.has(before)) this.#onlyPainted.add(after);
    this.#record("the change of class", [[before, after]]);
  }

  remove(id) {
    if (this.#all.has(id)) this.#record("the deletion", [[this.#all.get(id), null]]);
  }

  import(objects) {
    this.#record("the import", objects.map((thing) => [null, { ...thing, id: ++this.lastId }]));
    this.select(null);
  }

  /** Change `done`, `sample`, `teaching` or `waiting`. */
  set(field, value) {
    this.#record(FIELD_LABELS[field], [], { [field]: [this[field], value] });
  }

  #framed(thing) {
    return this.isLarge ? framed(thing, this.image) : thing;
  }

  #blank() {
    return { id: ++this.lastId, kind: state.kind, method: state.method, window: null, imported: null, mask: NO_MASK };
  }

  /** `pairs` are [before, after] versions of objects, and `fields` has such a pair by name. */
  #record(label, pairs, fields = {}) {
    const apply = (side) => () => this.#apply(pairs, fields, side);
    const step = { label, work: this, undo: apply(0), redo: apply(1) };
    record(step);
    step.redo();
    return step;
  }

  #apply(pairs, fields, side) {
    for (const [field, values] of Object.entries(fields)) {
      this[field] = values[side];
      if (SAVED_FIELDS.includes(field)) this.saver.fields({ [field]: this[field] });
    }
    for (const pair of pairs) {
      const [thing, { id }] = [pair[side], pair[0] ?? pair[1]];
      if (thing) this.#all.set(id, thing);
      else this.#all.delete(id);
      if (thing || this.activeId === id) this.activeId = thing?.id ?? null;
      this.saver.object(id, thing);
      if (thing?.pending) this.#cut(thing);
    }
    announce(...Object.keys(fields), ...(pairs.length ? ["objects", "active"] : []));
  }

  #cut(thing) {
    const isWanted = () => thing.pending && !this.locked && this.#all.get(thing.id) === thing;
    this.#cuts = this.#cuts.then(async () => {
      for (let attempt = 1; isWanted(); attempt++) {
        try {
          // The server reads the earlier objects, which count as background, from the file.
          if (this.saver.lagsBefore(thing.id)) await this.saver.running;
          const query = { exact: this.#onlyPainted.has(thing) };
          const answer = await (await this.ask("cut", { body: thing, query })).json();
          const wanted = isWanted();
          Object.assign(thing, { mask: answer.mask, pending: false });
          this.cutFailure = null;
          if (wanted) this.#accept(thing, answer.note);
        } catch (failure) {
          if (attempt < CUT_ATTEMPTS) {
            await pause();
            continue;
          }
          this.cutFailure = failure;
          return announce("saving");
        }
      }
    });
  }

  #accept(thing, sentence) {
    const first = this.#firstSteps.get(thing);
    if (first && thing.mask.runs.length < 2) {
      first.undo();
      forget((step) => step === first);
      return note(sentence || "Nothing was found there.");
    }
    this.saver.object(thing.id, thing);
    if (this === state.work) note(sentence, 0);
    announce("objects");
  }
}
