"""The kinds of prompt that the cut is fitted on, and how often each is drawn."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from benchmarks import instances, user
from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.marks import Prompt
from training.cut.strokes import INSIDE, OUTSIDE, Canvas, drawn_points

STYLES = {
    "sparse": 0.22,
    "dense": 0.06,
    "loose": 0.09,
    "clicks": 0.05,
    "click": 0.2,
    "object only": 0.04,
    "box": 0.31,
    "box and marks": 0.03,
}
# The shares of prompts that are people's strokes, or a box round the whole photo, where they fit.
PEOPLE, WHOLE_PHOTO = 0.5, 0.06

# Each stroke is the superpixels that it touches.
Strokes = list[Array]


@dataclass(frozen=True, eq=False)
class Target:
    """An object to be prompted for.

    people: their strokes on the object, and off it.
    things: for a group of separate things, the centre of each, which a user clicks.
    other_part: for one part of an object, points in the rest of it, one of which a user clicks.
    whole_box: for such a part, the box round the whole object, which a user may draw first.
    is_main: whether a box round the whole photo asks for it.
    frame: in a close-up, the superpixels on the frame, which count as marked unless there is a box.
    """

    canvas: Canvas
    people: tuple[Strokes, Strokes] | None = None
    things: tuple[Array, ...] = ()
    other_part: tuple[Array, ...] = ()
    whole_box: Array | None = None
    is_main: bool = False
    frame: tuple[Array, ...] = ()

    def prompt(self, rng: np.random.Generator) -> Prompt:
        if self.is_main and rng.random() < WHOLE_PHOTO:
            box = self.canvas.corner * [[-1], [1]] * rng.choice([1, 1, rng.uniform(0.94, 1)])
            return Prompt(self._touched([]), self._touched([]), box)
        if self.people and rng.random() < PEOPLE:
            keep = 1 if rng.random() < 0.5 else rng.uniform(0.3, 0.9)
            own, other = (
                _some(strokes, int(np.ceil(keep * len(strokes))), rng) for strokes in self.people
            )
            return Prompt(self._touched(own), self._touched([*other, *self.frame]))
        style = rng.choice(list(STYLES), p=list(STYLES.values()))
        if style.startswith("box") and self.things and not self.is_main:
            # A box round some of many like things would not say which.
            style = "clicks"
        if self.other_part:
            style = rng.choice(["click", "object only", "box"], p=[0.45, 0.15, 0.4])
        own, other = _strokes(self.canvas, style, rng)
        if self.other_part:
            other = [self.canvas.click(self.other_part[rng.integers(len(self.other_part))])]
        if style.startswith("box"):
            return Prompt(self._touched(own), self._touched(other), self._box(rng))
        own = own + [self.canvas.click(centre) for centre in self.things]
        return Prompt(self._touched(own), self._touched([*other, *self.frame]))

    def corrected(self, prompt: Prompt, logits: Array, rng: np.random.Generator) -> Prompt:
        """The prompt with a click in the largest error that these logits leave."""
        chosen = np.where(prompt.own == prompt.other, logits > 0, prompt.own)
        if (correction := self.canvas.correction(chosen, rng)) is None:
            return prompt
        click = self._touched([correction[0]])
        if correction[1] == INSIDE:
            return Prompt(prompt.own | click, prompt.other, prompt.box)
        return Prompt(prompt.own, prompt.other | click, prompt.box)

    def _box(self, rng: np.random.Generator) -> Array:
        box = self.canvas.box if self.whole_box is None else self.whole_box
        corner = self.canvas.corner
        slack = rng.choice([0.015, 0.05, 0.2, 0.8], p=[0.48, 0.32, 0.15, 0.05])
        margins = rng.uniform(-0.01, slack, (2, 2)) * [[-1], [1]]
        return (box + margins * (box[1] - box[0])).clip(-corner, corner)

    def _touched(self, strokes: Strokes) -> Array:
        touched = np.zeros(self.canvas.superpixel_count, bool)
        for stroke in strokes:
            touched[stroke] = True
        return touched


def peoples_strokes(labels: Array, marks: Array) -> tuple[Strokes, Strokes]:
    """A target's `people`, from their stroke array."""
    return _separate(marks == 1, labels), _separate(marks == 2, labels)


def centres_of_things(mask: Array) -> tuple[Array, ...]:
    """A target's `things`: none if the mask is one thing."""
    things = instances.separate_things(mask[::2, ::2], gap=2)
    if len(things) < 2:
        return ()
    inside = user.depth(mask[::2, ::2])
    return tuple(np.array(ndimage.maximum_position(inside * thing)) for thing in things)


def spots_in(mask: Array, rng: np.random.Generator) -> tuple[Array, ...]:
    """A target's `other_part`: points that are mostly well inside the mask."""
    return tuple(drawn_points(user.depth(mask[::2, ::2]) ** 3, rng)) if mask[::2, ::2].any() else ()


def _strokes(canvas: Canvas, style: str, rng: np.random.Generator) -> tuple[Strokes, Strokes]:
    """The strokes on the object, and those off it."""

    def clicks(side: int) -> Strokes:
        return [canvas.click(canvas.spot(side, rng)) for _ in range(rng.integers(1, 4))]

    def curves(side: int, count: int) -> Strokes:
        spots = [canvas.spot(side, rng) for _ in range(count)]
        if side == OUTSIDE:
            anywhere = rng.integers(0, canvas.depth.shape, (count, 2))
            spots = [
                a if canvas.depth[*a] < -4 else b for a, b in zip(anywhere, spots, strict=True)
            ]
        most = 1.5 * canvas.size if side == INSIDE else max(canvas.depth.shape)
        return [
            canvas.curve(spot, rng.uniform(0, np.pi), most * rng.uniform(0.1, 1), rng)
            for spot in spots
        ]

    def limbs(count: int, least: float) -> Strokes:
        return [canvas.limb(index, rng.uniform(least, 0.98), rng) for index in range(count)]

    def spine() -> Strokes:
        return limbs(2, rng.choice([0.25, 0.7])) if rng.random() < 0.75 else curves(INSIDE, 1)

    def all_round(side: int, count: int, widest: float, longest: float) -> Strokes:
        turns = rng.random() + (np.arange(count) + rng.normal(0, 0.25, count)) / max(count, 1)
        gaps = rng.uniform(0.25, 1) * widest * canvas.size * rng.uniform(0.4, 1.3, count)
        lengths = rng.uniform(0.4, 1) * longest * canvas.size * rng.uniform(0.5, 1.3, count)
        return [
            canvas.beside_outline(side, *plan, rng)
            for plan in zip(2 * np.pi * turns, gaps, lengths, strict=True)
        ]

    match style:
        case "sparse":
            far = rng.choice([0, 0, 1, 2])
            near = all_round(OUTSIDE, rng.integers(2, 5) - far, 0.7, 1.7)
            return spine(), near + curves(OUTSIDE, far)
        case "dense":
            own = limbs(rng.integers(2, 7), 0.8) + all_round(INSIDE, rng.integers(5), 0.15, 1.2)
            around = all_round(OUTSIDE, rng.integers(3, 8), 0.25, 2.2)
            return own, around + curves(OUTSIDE, rng.integers(3))
        case "loose":
            own = curves(INSIDE, rng.integers(1, 4)) + limbs(rng.choice([0, 0, 2, 4]), 0.4)
            return own, curves(OUTSIDE, rng.integers(1, 4))
        case "clicks":
            return clicks(INSIDE), clicks(OUTSIDE)
        case "click":
            deepest = canvas.limbs[0][0].astype(int)
            return [canvas.click(deepest if rng.random() < 0.7 else canvas.spot(INSIDE, rng))], []
        case "object only":
            return spine() + curves(INSIDE, rng.integers(3)), []
        case "box and marks":
            own = spine() if rng.random() < 0.5 else clicks(INSIDE)
            return own, clicks(OUTSIDE) if rng.random() < 0.5 else []
    return [], []


def _separate(marked: Array, labels: Array) -> Strokes:
    strokes, count = ndimage.label(marked, np.ones((3, 3)))
    which, superpixels = strokes[marked], labels[marked] - 1
    return [np.unique(superpixels[which == stroke]) for stroke in range(1, count + 1)]


def _some(strokes: Strokes, count: int, rng: np.random.Generator) -> Strokes:
    return [strokes[index] for index in rng.permutation(len(strokes))[:count]]
