"""Fit the network that finds a mask's doubtful band, on program-drawn composites.

python -m training.matting   # about half an hour on one core; replaces the package's weights
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

import cutline
from benchmarks import composites, data
from benchmarks.user import tight_box
from cutline.kernels.arrays import Array
from cutline.methods.matting.evidence import FEATURE_NAMES, Evidence
from cutline.methods.matting.network import LAYERS, WEIGHT_FILE
from training.common import held_back, seeded
from training.soap import Soap

SCENES, STEPS = 1500, 9000
RATE, DECAY = 3e-3, 0.05
# Shares of the run, and the share of the rate at each.
RATES = (0, 0.03, 1), (0.05, 1, 0)

_EDGES = ("crisp", "blur", "fur", "hair", "crisp", "fur", "hair", "hair", "leaves")
_BATCH, _CROP = 5, 80
# A pixel whose alpha is this near to 0 or 1 is pure.
_PURE = 0.03
# A cut with a lower IoU has missed the object, which is not the matte's to mend.
_LEAST_IOU = 0.75


class Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(
            torch.nn.Conv2d(layer.inputs, layer.outputs, 3, layer.stride, 1) for layer in LAYERS
        )
        self.head = torch.nn.Conv2d(LAYERS[-1].outputs + len(FEATURE_NAMES), 2, 1)
        for convolution in self.layers:
            torch.nn.init.kaiming_normal_(convolution.weight, a=0.5)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """The logits of `cutline.methods.matting.network.predict`."""
        values, outputs = features, []
        for layer, convolution in zip(LAYERS, self.layers, strict=True):
            if layer.skip is not None:
                values = outputs[layer.skip] + functional.interpolate(values, scale_factor=2)
            values = convolution(values).relu_()
            outputs.append(values)
        return self.head(torch.cat([values, features], 1))

    def arrays(self) -> dict[str, Array]:
        named = {f"layer{index}": layer for index, layer in enumerate(self.layers)}
        arrays = {}
        for name, layer in (named | {"head": self.head}).items():
            filters = layer.weight.detach().permute(2, 3, 1, 0).numpy()
            arrays[name] = np.ascontiguousarray(filters[0, 0] if name == "head" else filters)
            arrays[f"{name}_bias"] = layer.bias.detach().numpy()
        return arrays


def examples(photos: Sequence[Array], scenes: int, rng: np.random.Generator) -> list[Array]:
    """float16 (rows, columns, features + 2): each cell's features, its alpha, and if it is mixed.

    A scene is seen with two masks, one of them on cells that may be larger, as in a large photo.
    """
    found = []
    for index in range(scenes):
        edge = _EDGES[index % len(_EDGES)]
        if edge == "leaves":
            scene = composites.plant(photos, rng)
        else:
            scene = composites.composite(photos, edge, rng)
        masks = [composites.rough_mask(scene, rng) for _ in range(2)]
        # The default cut errs in its own way: it fills the gaps between tufts and crops them.
        if edge in ("fur", "hair", "leaves"):
            truth = scene.alpha > 0.5
            cut = cutline.cut(scene.image, box=tight_box(truth)).mask
            if (cut & truth).sum() > _LEAST_IOU * (cut | truth).sum():
                masks[rng.integers(2)] = cut
        for mask, step in zip(masks, (2, int(rng.choice([2, 3, 4]))), strict=True):
            if not mask.any():
                continue
            features = Evidence.of(cutline.Image(scene.image).scaled, mask, ~mask, step).features()
            side = composites.SIZE // step
            cells = scene.alpha.reshape(side, step, side, step).transpose(1, 3, 0, 2)
            cells = cells.reshape(step * step, side, side)
            is_mixed = (cells.max(axis=0) > _PURE) & (cells.min(axis=0) < 1 - _PURE)
            found.append(np.dstack([features, cells.mean(axis=0), is_mixed]).astype(np.float16))
    return found


def fit(model: Network, cases: Sequence[Array], steps: int, rng: np.random.Generator) -> None:
    model.to(memory_format=torch.channels_last)
    optimiser = Soap(model.parameters(), RATE, DECAY)
    mixed = [np.argwhere(case[..., -1]) for case in cases]
    for done in np.arange(steps) / steps:
        crops = [_crop(cases[i], mixed[i], rng) for i in rng.integers(len(cases), size=_BATCH)]
        batch = torch.from_numpy(np.stack(crops)).float().permute(0, 3, 1, 2)
        features, truth = batch[:, :-2].contiguous(memory_format=torch.channels_last), batch[:, -2:]
        logits = model(features)
        loss = functional.binary_cross_entropy_with_logits(logits, truth)
        # The absolute error draws alpha to its median, which leaves no haze where hair is unlikely.
        loss += 2 * functional.l1_loss(logits[:, 0].sigmoid(), truth[:, 0])
        optimiser.descend(loss, RATE * np.interp(done, *RATES))


def _crop(case: Array, mixed: Array, rng: np.random.Generator) -> Array:
    """A square near a mixed cell, turned and mirrored at random."""
    corner = mixed[rng.integers(len(mixed))] - rng.integers(_CROP, size=2)
    top, left = corner.clip(0, len(case) - _CROP)
    crop = np.rot90(case[top : top + _CROP, left : left + _CROP], rng.integers(4))
    return crop[::-1] if rng.random() < 0.5 else crop


def save(model: Network, path: Path) -> None:
    halves = {name: values.astype(np.float16) for name, values in model.arrays().items()}
    np.savez_compressed(path, **halves)


def training_photos() -> list[Array]:
    """Every fifth photo is left for choosing the settings."""
    names, scored = data.names("bsds500/images/train"), held_back()
    chosen = [name for index, name in enumerate(names) if index % 5 and name not in scored]
    return [data.berkeley_image("train", name) for name in chosen]


def main() -> None:
    rng = seeded(0)
    model, cases = Network(), examples(training_photos(), SCENES, rng)
    fit(model, cases, STEPS, np.random.default_rng(1))
    save(model, WEIGHT_FILE)


if __name__ == "__main__":
    main()
