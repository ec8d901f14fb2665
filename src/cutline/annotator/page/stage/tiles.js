// The image as tiles at several levels of detail. Only those in view are fetched.

import { picture } from "../model/api.js";
import { announce } from "../model/state.js";
import { warn } from "../panels/messages.js";
import { areaOf, shared } from "./geometry.js";
import { inView, viewport } from "./viewport.js";

// A browser makes six requests at a time, and saving must never wait for tiles.
const MOST_LOADING = 3;
const MOST_KEPT = 160;
// How many times a level is fetched while it is being made.
const REDRAWS = 12;
// A level is sharp enough while one of its pixels covers at most this many of the screen's.
const SHARP_ENOUGH = 1.25;

export class Picture {
  // Goes up whenever there is something new to draw.
  revision = 0;
  // By name, the least lately wanted first: each tile's `bitmap`, and the `look` that it has.
  #kept = new Map();
  #loading = new Set();
  #waiting = [];
  #closed = false;

  /** `made` is how far the server has come with the levels that are `awaited`, from 0 to 1. */
  constructor(work, { tile, levels, made, display }) {
    Object.assign(this, { work, side: tile, levels, made, display });
  }

  /** Fetch what the view lacks. Resolves when no more is on its way. */
  load() {
    const loaded = new Promise((resolve) => this.#waiting.push(resolve));
    this.#fetchMore();
    return loaded;
  }

  /** The server makes the levels that the file lacks only for as long as this asks for them. */
  async makeLevels() {
    while (this.made < 1 && !this.#closed) {
      this.made = await (await this.work.ask("levels", { method: "POST" })).json();
      if (this.#closed) return;
      this.load();
      announce(this.made < 1 ? "making" : "made");
    }
  }

  close() {
    this.#closed = true;
    for (const { bitmap } of this.#kept.values()) bitmap?.close();
    this.#kept.clear();
  }

  /** Whether the level that the view needs is still being made. */
  get isAwaited() {
    return this.made < 1 && this.levels[this.#level()].awaited;
  }

  /** The whole image in one tile, and the [x, y, width, height] that it covers. */
  get overview() {
    const [tile] = this.#tilesOf(this.levels.length - 1, [0, 0, 1, 1]);
    const { bitmap } = this.#kept.get(tile.name) ?? {};
    return bitmap && { bitmap, box: [0, 0, bitmap.width * tile.shrink[0], bitmap.height * tile.shrink[1]] };
  }

  /** Where a tile is still missing, the coarser ones that are here show through. */
  draw(pen) {
    const [view, finest] = [this.#view(), this.#level()];
    const isWhole = this.#tilesOf(finest, view).every(({ name }) => this.#kept.get(name)?.bitmap);
    const { a: across, d: down, e: left, f: top } = pen.getTransform();
    pen.save();
    pen.resetTransform();
    pen.imageSmoothingQuality = "low";
    for (let level = isWhole ? finest : this.levels.length - 1; level >= finest; level--) {
      pen.imageSmoothingEnabled = level > 0 || viewport.scale < 3;
      for (const { name, box, shrink } of this.#tilesOf(level, view)) {
        const { bitmap } = this.#kept.get(name) ?? {};
        if (!bitmap) continue;
        // Neighbours meet on whole pixels of the screen, so that no seam shows between them.
        const part = shared(box, view);
        const [x0, y0, x1, y1] = part.map((value, place) => Math.round(place % 2 ? top + value * down : left + value * across));
        const [u0, v0, u1, v1] = part.map((value, place) => (value - box[place % 2]) / shrink[place % 2]);
        pen.drawImage(bitmap, u0, v0, u1 - u0, v1 - v0, x0, y0, x1 - x0, y1 - y0);
      }
    }
    pen.restore();
  }

  #level() {
    const isSharp = ({ shrink }) => shrink[0] * viewport.scale * devicePixelRatio <= SHARP_ENOUGH;
    return Math.max(this.levels.findLastIndex(isSharp), 0);
  }

  #view() {
    const { width, height } = this.work.image;
    return shared(inView().map((side, place) => side + (place < 2 ? -1 : 1)), [0, 0, width, height]);
  }

  /** Row by row, which is the order that a file in strips reads quickest in. */
  #tilesOf(level, view) {
    const { size, shrink } = this.levels[level];
    const [columns, rows] = [0, 1].map((axis) => {
      const span = this.side * shrink[axis];
      const [first, stop] = [Math.floor(view[axis] / span), Math.min(Math.ceil(view[axis + 2] / span), Math.ceil(size[axis] / this.side))];
      return Array.from({ length: areaOf(view) && stop - first }, (_, step) => first + step);
    });
    return rows.flatMap((row) => columns.map((column) => {
      const box = [column, row, column + 1, row + 1].map((value, place) => value * this.side * shrink[place % 2]);
      return { name: `${level}/${column}/${row}`, level, box, shrink };
    }));
  }

  /** A tile is out of date when this changes. The stretch may, once all levels are made. */
  #lookOf(level) {
    return JSON.stringify([this.display, this.levels[level].awaited ? Math.floor(this.made * REDRAWS) : this.made === 1]);
  }

  #fetchMore() {
    const wanted = this.#closed ? [] : [...this.#tilesOf(this.levels.length - 1, [0, 0, 1, 1]), ...this.#tilesOf(this.#level(), this.#view())];
    for (const { name, level } of wanted) {
      const [kept, look] = [this.#kept.get(name), this.#lookOf(level)];
      if (this.#kept.delete(name)) this.#kept.set(name, kept);
      if (kept?.look !== look && !this.#loading.has(name) && this.#loading.size < MOST_LOADING) this.#fetch(name, look);
    }
    for (const [name, { bitmap }] of [...this.#kept].slice(0, -MOST_KEPT - wanted.length)) {
      bitmap?.close();
      this.#kept.delete(name);
    }
    if (!this.#loading.size) this.#waiting.splice(0).forEach((resolve) => resolve());
  }

  async #fetch(name, look) {
    this.#loading.add(name);
    const bitmap = await this.work.ask(`tiles/${name}`, { query: this.display }).then(picture).catch((failure) => {
      if (!this.#closed) warn("tiles", failure.message, { "Try again": () => this.#tryAgain() });
    });
    this.#loading.delete(name);
    this.#kept.get(name)?.bitmap?.close();
    if (this.#closed) bitmap?.close();
    else this.#kept.set(name, { bitmap, look });
    this.revision++;
    announce("tiles");
    this.#fetchMore();
  }

  #tryAgain() {
    warn("tiles", "");
    for (const [name, { bitmap }] of this.#kept) if (!bitmap) this.#kept.delete(name);
    this.load();
  }
}
