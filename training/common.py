"""What the training stages share."""

from pathlib import Path

import numpy as np
import torch

import cutline
from benchmarks import data
from cutline.core.arrays import Array

WEIGHTS = Path(cutline.__file__).with_name("weights")


def held_back() -> set[str]:
    """Photos that are scored, which appear in the other sets under the same names."""
    return {*data.names("grabcut/images"), *data.names("bsds500/images/val")}


def berkeley_cases() -> list[data.RegionCase]:
    scored = held_back()
    return [case for case in data.region_cases("train") if case.name not in scored]


def seeded(seed: int) -> np.random.Generator:
    torch.manual_seed(seed)
    # One thread gives the same sums on every run, and these networks are too small to share.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    return np.random.default_rng(seed)


def optimiser_for(
    model: torch.nn.Module, rate: float, steps: int, decay: float
) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
    optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=steps, pct_start=0.05, anneal_strategy="linear", cycle_momentum=False
    )
    return optimiser, schedule


def descend(loss: torch.Tensor, optimiser: torch.optim.Optimizer, schedule: torch.optim.lr_scheduler.LRScheduler) -> None:
    optimiser.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1.0)
    optimiser.step()
    schedule.step()


def save_weights(name: str, arrays: dict[str, Array]) -> None:
    halves = {key: np.asarray(value, np.float16) for key, value in arrays.items()}
    np.savez_compressed(WEIGHTS / f"{name}.npz", **halves)
