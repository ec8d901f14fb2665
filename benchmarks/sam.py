"""The methods `auto` and `sam` beside SAM 2.1 tiny alone.

python -m benchmarks.sam scores            mean IoU on grabcut, by prompt
python -m benchmarks.sam times             times on the demo photo, and the download
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np
import torch

import cutline
from benchmarks import prompts, user
from benchmarks.report import Table, timed
from cutline import sample
from cutline.core.strokes import BACKGROUND, OBJECT, Strokes
from cutline.kernels.arrays import Array
from cutline.methods.sam.clues import Clues
from cutline.methods.sam.loading import load_network, model_folder
from cutline.methods.sam.masks import FULL_SIDE, NO_POINTS, Masks, Question
from cutline.methods.sam.points import farthest_points
from cutline.methods.sam.recipe import View
from cutline.metrics import mask_scores

PROMPTS = ("sparse strokes", "dense strokes", "a tight box", "three clicks")
# Places on the demo photo's cup and saucer, as (x, y).
CLICKS = [(290, 140), (160, 280), (400, 330), (290, 40), (260, 360), (440, 180), (120, 200)]
# How many points SAM alone is given from the object's strokes, and from the background's.
SAMPLES, SAMPLES_WITH_ENDS = ((3, 0), (8, 0), (3, 3)), ((3, 0), (5, 3))
READINGS: dict[str, Callable[[Masks], int]] = {
    "single mask": lambda answer: 0,
    "surest of three": lambda answer: 1 + int(answer.quality[1:].argmax()),
}


def our_masks(cut: Callable[[Strokes], Array], case: prompts.Case) -> list[Array]:
    """A mask for each of `PROMPTS`, from a function that gives labels."""

    def mask(marks: Array, box: tuple | None = None) -> Array:
        return cut(Strokes(marks, box)) == OBJECT

    boxed = mask(np.zeros_like(case.sparse), user.tight_box(case.truth))
    *_, clicked = islice(user.clicked_masks(mask, case.truth), 3)
    return [mask(case.sparse), mask(case.dense), boxed, clicked]


def masks_of_sam_alone(view: View, case: prompts.Case) -> dict[tuple[str, str], Array]:
    """A mask for each prompt and each way to put it to SAM."""
    ask, shape = view.sam.decode, case.truth.shape
    sparse, dense, boxed, clicked = PROMPTS
    none, size = NO_POINTS, shape[::-1]
    blank, answers = np.zeros(shape, np.float32), {}
    for prompt, marks in ((sparse, case.sparse), (dense, case.dense)):
        clues = Clues.of(Strokes(marks), OBJECT, blank)
        for inside, outside in SAMPLES:
            central = clues.points(clues.inside, inside), clues.points(clues.outside, outside)
            answers[prompt, f"{inside} + {outside} points"] = ask(Question(*central))
        for counts in SAMPLES_WITH_ENDS:
            points = (
                farthest_points(pixels, count, clues.spacing) / size
                for pixels, count in zip((clues.inside, clues.outside), counts, strict=True)
            )
            answers[prompt, "{} + {} points, ends too".format(*counts)] = ask(Question(*points))
    box = np.reshape(user.tight_box(case.truth), (2, 2)) / size
    answers[boxed, "the box"] = ask(Question(none, none, box))
    masks = {
        (prompt, f"{way}, {reading}"): answer.resampled(shape, choose(answer)) > 0
        for (prompt, way), answer in answers.items()
        for reading, choose in READINGS.items()
    }

    # As its authors advise: the surest mask for one click, which each further click corrects.
    points, logits, mask = {OBJECT: none, BACKGROUND: none}, None, blank > 0
    for _ in range(3):
        if error := user.largest_error(mask, case.truth):
            depth, class_id = error
            deepest = np.unravel_index(depth.argmax(), shape)[::-1]
            points[class_id] = np.vstack([points[class_id], np.add(deepest, 0.5) / size])
            answer = ask(Question(points[OBJECT], points[BACKGROUND]), logits)
            index = READINGS["surest of three" if logits is None else "single mask"](answer)
            logits, mask = answer.logits[index], answer.resampled(shape, index) > 0
    return masks | {(clicked, "each click corrects the mask before"): mask}


def scores(cases: Iterable[prompts.Case]) -> None:
    """SAM alone shares the encoding of `sam`, and gets whichever way scores best on these cases."""
    network, ious = load_network("tiny", "auto"), defaultdict(list)
    for case in cases:
        view = View(cutline.Image(case.image), network, FULL_SIDE)
        masks = masks_of_sam_alone(view, case)
        for method, cut in (("auto", view.default.cut), ("sam", view.cut)):
            masks |= {(p, method): m for p, m in zip(PROMPTS, our_masks(cut, case), strict=True)}
        for key, mask in masks.items():
            ious[key].append(mask_scores(mask, case.truth)["jaccard"])
    table = Table("mean IoU", "prompt", "auto", "sam", "SAM alone", "at its best with")
    for prompt in PROMPTS:
        means = {way: float(np.mean(found)) for (p, way), found in ious.items() if p == prompt}
        ours = means.pop("auto"), means.pop("sam")
        table.add(prompt, *ours, max(means.values()), max(means, key=means.__getitem__))


def with_further_strokes(strokes: Strokes | Array) -> Iterator[Array]:
    """The marks with one more short stroke on the object each time, so that none is a repeat."""
    marks = np.array(strokes)
    for x, y in CLICKS:
        marks[y - 1 : y + 2, x - 20 : x + 20] = OBJECT
        yield marks.copy()


def times() -> None:
    """SAM alone is Transformers' own model, without its resizing of picture and mask."""
    photo, strokes = cutline.read_image(sample.PHOTO), sample.strokes()
    network = load_network("tiny", "cpu")
    download = sum(file.stat().st_size for file in model_folder("tiny").glob("*.safetensors")) / 1e6
    columns = "prepare ms", "further stroke ms", "further click ms", "small object ms", "MB"
    table = Table("the demo photo, on the CPU", "method", *columns)

    def median_time(work: Callable[..., object], *args: object, **options: object) -> float:
        return float(np.median([timed(work, *args, **options)[1] for _ in range(7)]))

    for method, options in (("auto", {}), ("sam", {"device": "cpu"})):
        cutline.cut(photo.pixels[::8, ::8], method=method, object_points=[(35, 20)], **options)
        scene, preparing = timed(cutline.prepare, photo, method, **options)
        further = np.median([timed(scene.cut, marks)[1] for marks in with_further_strokes(strokes)])
        clicks = [timed(scene.cut, object_points=CLICKS[:n])[1] for n in range(1, len(CLICKS) + 1)]
        small = timed(scene.cut, box=(355, 275, 371, 291))[1]
        cells = preparing, float(further), float(np.median(clicks[1:])), small
        table.add(method, *cells, download if method == "sam" else 0)

    with torch.inference_mode():
        pixels = torch.rand(1, 3, FULL_SIDE, FULL_SIDE)
        embeddings, encoding = timed(network.model.get_image_embeddings, pixels)
        points = FULL_SIDE * torch.rand(1, 1, 3, 2)
        further = median_time(network.model, image_embeddings=embeddings, input_points=points)
    table.add("SAM alone", encoding, further, further, further, download)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("part", choices=["scores", "times"])
    parser.add_argument("--objects", choices=prompts.CASES, default="grabcut")
    parser.add_argument("--every", type=int, default=1, help="use every n-th photo")
    args = parser.parse_args()
    if args.part == "times":
        times()
    else:
        scores(prompts.CASES[args.objects](args.every))


if __name__ == "__main__":
    main()
