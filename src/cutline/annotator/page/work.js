// One image's objects and their history.
//
// Every edit makes a new version of an object. Its prompts are saved at once, and its mask when
// the server has cut it. An answer fills only the version that asked, so a late one cannot replace
// a newer one, and undo brings back the very mask that was there.

import { json, request } from "./api.js";
import { note } from "./dom.js";
import { Saver } from "./saver.js";
import { announce, state } from "./state.js";

const EXACT_TOOLS = ["paint", "unpaint", "add", "remove"];
const NO_MASK = { box: [0, 0, 0, 0], runs: [] };

export class Work {
  past = [];
  future = [];
  activeId = null;
  #cuts = Promise.resolve();
  #onlyPainted = new WeakSet();

  constructor(index, { image, annotation, revision }) {
    Object.assign(this, { index, image, done: annotation.done, sample: annotation.sample });
    this.objects = new Map(annotation.objects.map((thing) => [thing.id, thing]));
    this.lastId = annotation.objects.reduce((most, thing) => Math.max(most, thing.id), 0);
    this.activeId = this.lastId || null;
    this.saver = new Saver(async (body) => (await this.ask("save", { body })).json(), revision);
  }

  /** A request about this image, which the server refuses if the file has changed since. */
  ask(what, { query, ...rest } = {}) {
    const about = { ...query, sha256: this.image.sha256 };
    return request(`images/${this.index}/${what}`, { ...rest, query: about });
  }

  get active() {
    return this.objects.get(this.activeId) ?? null;
  }

  get cutting() {
    return [...this.objects.values()].some((thing) => thing.pending);
  }

  /** Resolves once all is cut and on disk. */
  async settled() {
    await this.#cuts;
    await this.saver.running;
  }

  /** Cut what was saved as prompts only, when the page or the server last stopped. */
  resume() {
    for (const thing of this.objects.values()) this.#cut(thing);
  }

  select(id) {
    this.activeId = id;
    announce("active");
  }

  prompt(prompt) {
    const before = this.active;
    const after = this.#next({ prompts: [...(before?.prompts ?? []), prompt] });
    const settled = !before?.pending || this.#onlyPainted.has(before);
    if (EXACT_TOOLS.includes(prompt.tool) && settled) this.#onlyPainted.add(after);
    this.#record([[before, after]]);
  }

  /** Change the active object's box or method, and cut it again. */
  guide(changes) {
    this.#record([[this.active, this.#next(changes)]]);
  }

  setKind(kind) {
    if (this.active && this.active.kind !== kind) this.#record([[this.active, { ...this.active, kind }]]);
  }

  remove(id) {
    if (this.objects.has(id)) this.#record([[this.objects.get(id), null]]);
  }

  import(masks) {
    this.#record(masks.map((mask) => [null, { ...this.#fresh(), imported: mask, mask }]));
  }

  setDone(done) {
    this.done = done;
    this.saver.fields({ done });
  }

  setSample(sample) {
    this.#record({ samples: [this.sample, sample] });
  }

  undo() {
    if (this.past.length) this.future.push(this.#apply(this.past.pop(), 0));
  }

  redo() {
    if (this.future.length) this.past.push(this.#apply(this.future.pop(), 1));
    announce("saving");
  }

  #fresh() {
    const { kind, method } = state;
    return { id: ++this.lastId, kind, method, box: null, prompts: [], imported: null, mask: NO_MASK, pending: false };
  }

  #next(changes) {
    return { ...(this.active ?? this.#fresh()), ...changes, pending: true };
  }

  /** A step is a list of [before, after] versions, or holds two `samples`. */
  #record(step) {
    this.future = [];
    this.past.push(step);
    this.#apply(step, 1);
  }

  #apply(step, side) {
    if (step.samples) {
      this.sample = step.samples[side];
      this.saver.fields({ sample: this.sample });
      announce("sample");
      return step;
    }
    for (const pair of step) {
      const [thing, { id }] = [pair[side], pair[0] ?? pair[1]];
      if (thing) this.objects.set(id, thing);
      else this.objects.delete(id);
      this.activeId = thing?.id ?? null;
      this.saver.object(id, thing);
      if (thing) this.#cut(thing);
    }
    announce("objects", "active");
    return step;
  }

  #cut(thing) {
    const isCurrent = () => this.objects.get(thing.id) === thing;
    if (!thing.pending) return;
    this.#cuts = this.#cuts.then(async () => {
      if (!thing.pending || !isCurrent()) return;
      try {
        const query = { exact: this.#onlyPainted.has(thing), sha256: this.image.sha256 };
        const answer = await json(`images/${this.index}/cut`, { body: thing, query });
        Object.assign(thing, { mask: answer.mask, pending: false });
        if (!isCurrent()) return;
        this.saver.object(thing.id, thing);
        note(answer.note);
        announce("objects");
      } catch (failure) {
        note(failure.message);
      }
    });
  }
}
