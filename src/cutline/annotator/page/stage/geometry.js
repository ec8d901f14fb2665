// Boxes are [left, top, right, bottom].

export const areaOf = ([left, top, right, bottom]) => Math.max(right - left, 0) * Math.max(bottom - top, 0);
export const shared = (a, b) => a.map((side, place) => (place < 2 ? Math.max : Math.min)(side, b[place]));
export const around = (boxes) => boxes.reduce((a, b) => a.map((side, place) => (place < 2 ? Math.min : Math.max)(side, b[place])));
export const boxOfMask = ({ box: [x, y, width, height] }) => [x, y, x + width, y + height];
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export function boxRound(points, margin = 0) {
  const ends = (pick, axis) => points.reduce((best, point) => pick(best, point[axis]), points[0][axis]);
  return [ends(Math.min, 0) - margin, ends(Math.min, 1) - margin, ends(Math.max, 0) + margin, ends(Math.max, 1) + margin];
}

/** Whether a stroke covers the centre of any pixel of a box. */
export function touches({ points, radius }, [left, top, right, bottom]) {
  const gap = (value, low, high) => Math.max(low + 0.5 - value, value - (high - 0.5), 0);
  return points.some(([x1, y1], place) => {
    const [x0, y0] = points[Math.max(place - 1, 0)];
    const steps = Math.ceil(distance([x0, y0], [x1, y1])) || 1;
    for (let step = 0; step <= steps; step++) {
      const [x, y] = [x0 + ((x1 - x0) * step) / steps, y0 + ((y1 - y0) * step) / steps];
      if (Math.hypot(gap(x, left, right), gap(y, top, bottom)) <= radius) return true;
    }
    return false;
  });
}
