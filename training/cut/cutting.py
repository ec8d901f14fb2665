"""Fit the default cut's network on program-drawn prompts, people's strokes and corrections."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from cutline.kernels.arrays import Array
from cutline.methods.auto.cut.marks import Prompt
from training import common
from training.cut.batches import batch_logits
from training.cut.examples import Example, Supply
from training.cut.layers import CutLayers
from training.sizes import Size
from training.soap import Soap

STEPS = 36_000
BATCH = 12
RATE, DECAY = 2e-3, 0.06
# Shares of the run, and the share of the rate at each.
RATES = (0, 0.01, 0.15, 1), (0.05, 1, 1, 0)
# For this share of the run, examples have half the pixels and superpixels, and so cost less.
EARLY_SHARE, EARLY_DETAIL = 0.45, 0.5
# The result is the mean of the weights at these shares of the run, which validates better than the
# last weights do.
AVERAGED = 0.55, 0.8, 1, 1
# The weight of the first pass's own loss.
DRAFT_LOSS = 0.3
# The chances of a first, a second and each further correcting click.
AFTER_A_CLICK, AFTER_A_BOX, AFTER_STROKES = (0.85, 0.85, 0.5), (0.22, 0.4), (0.13, 0.4)
# Corrections wait their turn, so that a batch does not hold one object twice.
WAITING = 60


class Attempt(NamedTuple):
    """`chances` are those that this prompt gets a correcting click, and each further one."""

    case: Example
    prompt: Prompt
    chances: tuple[float, ...]


def losses_of(logits: torch.Tensor, cases: Sequence[Example]) -> torch.Tensor:
    """(passes, cases), from the logits of `batch_logits`."""
    share = torch.from_numpy(np.concatenate([case.share for case in cases]))
    areas = torch.block_diag(*(torch.from_numpy(case.areas) for case in cases)).T
    entropy = (functional.softplus(logits) - logits * share) @ areas
    chance = logits.sigmoid()
    both = (chance * share) @ areas
    soft_iou = both / (chance @ areas + 1 - both)
    return 1 - soft_iou + torch.log1p(entropy)


def descent(
    layers: CutLayers, supply: Supply, rng: np.random.Generator, progress: Iterable[float]
) -> Iterator[float]:
    """Take a step for each share of the run that `progress` gives, and yield its mean loss."""
    optimiser = Soap(layers.weights.values(), RATE, DECAY)
    waiting: deque[Attempt] = deque()
    for done in progress:
        supply.detail = EARLY_DETAIL if done < EARLY_SHARE else 1
        batch = [
            waiting.popleft() if len(waiting) > WAITING else _fresh(supply) for _ in range(BATCH)
        ]
        cases, prompts, _ = zip(*batch, strict=True)
        logits = batch_logits(layers, [case.network for case in cases], prompts)
        draft_loss, loss = losses_of(logits, cases).mean(dim=1)
        optimiser.descend(loss + DRAFT_LOSS * draft_loss, RATE * np.interp(done, *RATES))

        results = logits[1].detach().split([len(case.share) for case in cases])
        for (case, prompt, chances), result in zip(batch, results, strict=True):
            if rng.random() < chances[0]:
                corrected = case.target.corrected(prompt, result.numpy(), rng)
                waiting.append(Attempt(case, corrected, chances[1:] or chances))
        yield loss.item()


def _fresh(supply: Supply) -> Attempt:
    case, prompt = supply.draw()
    if prompt.box is not None:
        return Attempt(case, prompt, AFTER_A_BOX)
    return Attempt(case, prompt, AFTER_A_CLICK if prompt.own.sum() <= 4 else AFTER_STROKES)


def untrained(supply: Supply, size: Size) -> CutLayers:
    drawn = (supply.draw() for _ in range(size.steps(200)))
    return CutLayers([(case.network, prompt) for case, prompt in drawn])


def train(size: Size) -> dict[str, Array]:
    rng, steps, losses = common.seeded(3), size.steps(STEPS), []
    supply = Supply(size, rng, EARLY_DETAIL)
    layers = untrained(supply, size)
    kept_at = [round(share * steps) for share in AVERAGED]
    means = {name: torch.zeros_like(values) for name, values in layers.weights.items()}
    for loss in descent(layers, supply, rng, np.arange(steps) / steps):
        losses.append(loss)
        if times := kept_at.count(len(losses)):
            for name, values in layers.weights.items():
                means[name] += times / len(kept_at) * values.detach()
        if len(losses) % 1000 == 0:
            print(f"cutting {len(losses)}/{steps}: loss {np.mean(losses[-1000:]):.4f}", flush=True)
    layers.weights = means
    return layers.arrays()
