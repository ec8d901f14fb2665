// Sends changes to disk at once and in order, and keeps trying while that fails.

import { announce } from "./state.js";

const RETRY_MILLISECONDS = 2000;

export class Saver {
  failure = null;
  running = null;
  #objects = new Map();
  #fields = {};

  constructor(send, revision) {
    Object.assign(this, { send, revision });
  }

  /** Note an object's latest version, or null if it is gone. */
  object(id, thing) {
    this.#objects.set(id, thing);
    this.#start();
  }

  fields(changes) {
    Object.assign(this.#fields, changes);
    this.#start();
  }

  #start() {
    this.running ??= Promise.resolve().then(() => this.#run());
    announce("saving");
  }

  async #run() {
    while (this.#objects.size || Object.keys(this.#fields).length) {
      const [objects, fields] = [this.#objects, this.#fields];
      [this.#objects, this.#fields] = [new Map(), {}];
      try {
        const answer = await this.send({
          ...fields,
          revision: this.revision,
          objects: [...objects.values()].filter(Boolean),
          removed: [...objects.keys()].filter((id) => !objects.get(id)),
        });
        [this.revision, this.failure] = [answer.revision, null];
      } catch (failure) {
        this.#objects = new Map([...objects, ...this.#objects]);
        this.#fields = { ...fields, ...this.#fields };
        this.failure = failure;
        announce("saving");
        await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
      }
    }
    this.running = null;
    announce("saving");
  }
}
