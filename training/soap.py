"""The SOAP optimiser (Vyas et al. 2024): Adam, in the eigenbases of each matrix's gradients.

Our networks' features are strongly correlated, which slows plain Adam, and their matrices are small
enough for the rotations to cost little.
"""

from collections.abc import Iterable

import torch

_MOMENTUM, _MEMORY = 0.92, 0.99
_STEPS_A_BASIS = 40


class Soap(torch.optim.Optimizer):
    """Parameters of one shape form a group, and are stepped as one stack of matrices."""

    def __init__(self, parameters: Iterable[torch.Tensor], rate: float, decay: float) -> None:
        by_shape: dict[torch.Size, list[torch.Tensor]] = {}
        for parameter in parameters:
            by_shape.setdefault(parameter.shape, []).append(parameter)
        groups = [{"params": alike} for alike in by_shape.values()]
        super().__init__(groups, {"lr": rate, "decay": decay})

    def descend(self, loss: torch.Tensor, rate: float) -> None:
        """Take one step at this rate, down the loss's clipped gradient."""
        self.zero_grad()
        loss.backward()
        parameters = [each for group in self.param_groups for each in group["params"]]
        torch.nn.utils.clip_grad_norm_(parameters, 1, error_if_nonfinite=True)
        for group in self.param_groups:
            group["lr"] = rate
        self.step()

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            first = group["params"][0]
            # A bias is a matrix of one column, and a convolution has a row for each filter.
            slopes = torch.stack([each.grad.reshape(len(each), -1) for each in group["params"]])
            directions = _directions(slopes, self.state[first]).view(-1, *first.shape)
            for parameter, direction in zip(group["params"], directions, strict=True):
                if parameter.ndim > 1:
                    parameter.mul_(1 - group["lr"] * group["decay"])
                parameter.sub_(direction, alpha=group["lr"])


def _directions(slopes: torch.Tensor, state: dict) -> torch.Tensor:
    if not state:
        state.update(
            steps=0,
            mean=torch.zeros_like(slopes),
            squares=torch.zeros_like(slopes),
            moments=[torch.zeros(len(slopes), size, size) for size in slopes.shape[1:]],
        )
    for moment, side in zip(state["moments"], (slopes, slopes.mT), strict=True):
        moment.baddbmm_(side, side.mT, beta=_MEMORY, alpha=1 - _MEMORY)
    steps = state["steps"]
    # The first bases rest on few gradients, so they are turned again at each power of two.
    if steps % _STEPS_A_BASIS == 0 or (steps < _STEPS_A_BASIS and steps.bit_count() == 1):
        _turn_bases(state)
    state["steps"] += 1
    left, right = state["bases"]
    state["mean"].lerp_(slopes, 1 - _MOMENTUM)
    state["squares"].lerp_((left.mT @ slopes @ right).square_(), 1 - _MEMORY)
    unbiased = (1 - _MEMORY ** state["steps"]) ** 0.5 / (1 - _MOMENTUM ** state["steps"])
    scaled = (left.mT @ state["mean"] @ right).div_(state["squares"].sqrt().add_(1e-8))
    return (left @ scaled @ right.mT).mul_(unbiased)


def _turn_bases(state: dict) -> None:
    """Take the moments' eigenvectors as bases, and carry the mean squares over to them."""
    bases = [torch.linalg.eigh(moment.double())[1].float() for moment in state["moments"]]
    if "bases" in state:
        left, right = ((new.mT @ old) ** 2 for new, old in zip(bases, state["bases"], strict=True))
        state["squares"] = left @ state["squares"] @ right.mT
    state["bases"] = bases
