// Masks as paths, which stay sharp at any zoom and cost nothing for their size.

const known = new WeakMap();

/** A mask's `path` and its `area`. */
export function shapeOf(mask) {
  if (!known.has(mask)) known.set(mask, trace(mask));
  return known.get(mask);
}

export function contains({ box: [left, top, width, height], runs }, x, y) {
  if (x < left || y < top || x >= left + width || y >= top + height) return false;
  let remaining = (y - top) * width + x - left;
  return runs.findIndex((run) => (remaining -= run) < 0) % 2 === 1;
}

/** For each row of the box, the columns at which the mask starts and stops. */
function rowEnds({ box: [left, , width, height], runs }) {
  const rows = Array.from({ length: height + 1 }, () => []);
  let place = 0;
  runs.forEach((run, index) => {
    const stop = place + run;
    while (index % 2 && place < stop) {
      const row = Math.floor(place / width);
      const end = Math.min(stop, (row + 1) * width);
      rows[row].push(left + place - row * width, left + end - row * width);
      place = end;
    }
    place = stop;
  });
  return rows;
}

/** Links the sides of the mask into rings, with the inside on the right of each. */
function trace(mask) {
  const stride = mask.box[0] + mask.box[2] + 1;
  const exits = new Map();
  const link = (x0, y0, x1, y1) => {
    const from = y0 * stride + x0;
    exits.set(from, [...(exits.get(from) ?? []), y1 * stride + x1]);
  };
  let [above, area] = [[], 0];
  rowEnds(mask).forEach((ends, row) => {
    const y = mask.box[1] + row;
    for (let i = 0; i < ends.length; i += 2) {
      link(ends[i], y + 1, ends[i], y);
      link(ends[i + 1], y, ends[i + 1], y + 1);
      area += ends[i + 1] - ends[i];
    }
    for (let [i, j, x] = [0, 0, 0]; i < above.length || j < ends.length; ) {
      const next = Math.min(above[i] ?? Infinity, ends[j] ?? Infinity);
      if (j % 2 > i % 2) link(x, y, next, y);
      if (j % 2 < i % 2) link(next, y, x, y);
      [i, j, x] = [i + (above[i] === next), j + (ends[j] === next), next];
    }
    above = ends;
  });
  const path = new Path2D();
  for (const [start, left] of exits) {
    while (left.length) {
      path.moveTo(start % stride, Math.floor(start / stride));
      for (let [last, corner] = [start, left.pop()]; corner !== start; ) {
        const next = exits.get(corner).pop();
        if (next - corner !== corner - last) path.lineTo(corner % stride, Math.floor(corner / stride));
        [last, corner] = [corner, next];
      }
      path.closePath();
    }
  }
  return { path, area };
}
