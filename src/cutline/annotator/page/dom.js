// Small helpers for the page. Text only ever enters it as text nodes.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function swatch(colour) {
  const made = element("span", { className: "swatch" });
  made.style.background = colour;
  return made;
}

export function press(group, value) {
  for (const button of $(group).children) button.ariaPressed = button.value === value;
}

export function onChoice(group, choose) {
  for (const button of $(group).children) button.onclick = () => choose(button.value);
}

let noteTimer;

/** A passing hint at the foot of the picture; with no time, it stays until the next. */
export function note(text, seconds = 6) {
  clearTimeout(noteTimer);
  Object.assign($("note"), { textContent: text, hidden: !text });
  if (text && seconds) noteTimer = setTimeout(() => note(""), 1000 * seconds);
}

/** A problem that stays on show. `actions` maps each button's label to what it does. */
export function alertWith(text, actions = {}) {
  const [message, buttons] = $("alert").children;
  $("alert").hidden = !text;
  message.textContent = text;
  buttons.replaceChildren(
    ...Object.entries(actions).map(([label, onclick]) => element("button", { onclick }, label)),
  );
}

/** Keeps only the rows in view in the page, so that thousands cost no more than ten. */
export class VirtualList {
  count = 0;
  rows = new Map();

  constructor(box, step, sideways, makeRow) {
    Object.assign(this, { box, step, sideways, makeRow, inner: element("div") });
    box.classList.add("virtual");
    box.append(this.inner);
    box.onscroll = () => this.fill();
    new ResizeObserver(() => this.fill()).observe(box);
  }

  reset(count) {
    this.count = count;
    this.rows.clear();
    this.inner.replaceChildren();
    this.inner.style[this.sideways ? "width" : "height"] = `${count * this.step}px`;
    this.fill();
  }

  span() {
    const { box } = this;
    return this.sideways ? [box.scrollLeft, box.clientWidth] : [box.scrollTop, box.clientHeight];
  }

  reveal(index) {
    const [start, length] = this.span();
    const wanted = Math.min(Math.max(start, (index + 1) * this.step - length), index * this.step);
    this.box[this.sideways ? "scrollLeft" : "scrollTop"] = wanted;
    this.fill();
  }

  fill() {
    const [start, length] = this.span();
    const first = Math.floor(start / this.step);
    const stop = Math.min(Math.ceil((start + length) / this.step), this.count);
    for (const [index, row] of this.rows) {
      if (index < first || index >= stop) {
        row.remove();
        this.rows.delete(index);
      }
    }
    for (let index = first; index < stop; index++) {
      if (this.rows.has(index)) continue;
      const row = this.makeRow(index);
      row.style[this.sideways ? "left" : "top"] = `${index * this.step}px`;
      this.rows.set(index, row);
      this.inner.append(row);
    }
  }
}
