"""The layers of the cut's network, with gradients. `Wiring` says how they are wired."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch

from cutline.kernels.arrays import Array
from cutline.kernels.jit import jit
from cutline.kernels.layers import Sparse
from cutline.kernels.simd import larger, load, splat, store
from cutline.methods.auto.cut.inputs import draft, features, scales
from cutline.methods.auto.cut.inputs.scales import DIRECTIONS, Scale
from cutline.methods.auto.cut.marks import Prompt
from cutline.methods.auto.cut.messages import GATES, opening, with_messages
from cutline.methods.auto.cut.network import BLOCKS, GraphNetwork
from training import common

# The channels of a node's state, and of the hidden layers that update it.
WIDTHS = {"superpixels": (32, 32), "parts": (48, 64), "regions": (64, 128)}
# Of the hidden layers that describe a node, take in the prompt's features, and give the logits.
DESCRIPTOR_HIDDEN, FIRST_HIDDEN, LAST_HIDDEN = 96, 48, 16


class CutLayers:
    """The `Layers` of `cutline.methods.auto.cut.network`, from a random start.

    `sample` sets how the inputs are standardised.
    """

    def __init__(self, sample: list[tuple[GraphNetwork, Prompt]]) -> None:
        self.weights: dict[str, torch.Tensor] = {}
        self._add_all()
        for values in self.weights.values():
            values.requires_grad_()
        inputs = {"draft.superpixels.enter": [g.features.given(prompt) for g, prompt in sample]}
        for depth, name in enumerate(scales.NAMES):
            inputs[f"descriptor.{name}"] = [g.wiring.scales[depth].nodes for g, _ in sample]
        self.standards = {name: _standard(np.vstack(rows)) for name, rows in inputs.items()}

    def perceptron(self, name: str, *inputs: Any) -> torch.Tensor:
        first, *rest = map(torch.as_tensor, inputs)
        if name in self.standards:
            mean, spread = self.standards[name]
            first = (first - mean).div_(spread)
        rows, index = torch.cat([first, *rest], dim=1) if rest else first, 0
        while (layer := f"{name}{index}") in self.weights:
            rows = rows.relu_() if index else rows
            rows = torch.addmm(self.weights[f"{layer}_bias"], rows, self.weights[layer])
            index += 1
        return rows

    def with_messages(self, name: str, scale: Scale, state: torch.Tensor) -> torch.Tensor:
        by_link, by_gap = self.weights[f"{name}.by_link"], self.weights[f"{name}.by_gap"]
        by_node = self.perceptron(f"{name}.by_node", state)
        return Messages.apply(scale, state, by_node, by_link, by_gap)

    def product(self, matrix: Sparse, rows: torch.Tensor) -> torch.Tensor:
        return _Product.apply(matrix, rows)

    def arrays(self) -> dict[str, Array]:
        arrays = {name: values.detach().numpy().copy() for name, values in self.weights.items()}
        for name, (mean, spread) in self.standards.items():
            # Inputs beyond the standardised ones come from other layers.
            rest = (0, len(arrays[f"{name}0"]) - len(mean))
            mean, spread = np.pad(mean, rest), np.pad(spread, rest, constant_values=1)
            arrays = common.on_raw_inputs(arrays, f"{name}0", mean, spread)
        return arrays

    def _add_all(self) -> None:
        states = [WIDTHS[name][0] for name in scales.NAMES]
        # What each pass takes in at the superpixels.
        given = {
            "draft": len(features.FEATURE_NAMES),
            "review": len(draft.FEATURE_NAMES) + states[0],
        }
        for depth, scale in enumerate(scales.NAMES):
            state, hidden = WIDTHS[scale]
            self._add(f"descriptor.{scale}", len(scales.NODE_FEATURES), DESCRIPTOR_HIDDEN, state)
            for kind, counts in BLOCKS.items():
                name = f"{kind}.{scale}"
                if depth:
                    # Two kinds of mark, and the finer scale's state.
                    self._add(f"{name}.enter", 2 + states[depth - 1] + state, hidden, state)
                else:
                    first = FIRST_HIDDEN if kind == "draft" else hidden
                    self._add(f"{name}.enter", given[kind] + state, first, state)
                    self._add(f"{kind}.logit", state, LAST_HIDDEN, 1)
                if depth + 1 < len(states):
                    self._add(f"{name}.resume", states[depth + 1], state)
                for block in (f"{name}.block{number}" for number in range(sum(counts[scale]))):
                    self._add(f"{block}.by_node", state, 2 * GATES)
                    self._add(f"{block}.update", 2 * state, hidden, state)
                    by_link = 0.4 * torch.randn(len(scales.LINK_FEATURES), GATES)
                    by_link[:DIRECTIONS] *= 3
                    self.weights[f"{block}.by_link"] = by_link
                    self.weights[f"{block}.by_gap"] = torch.full((state,), -0.1)

    def _add(self, name: str, *widths: int) -> None:
        for index, (inputs, outputs) in enumerate(pairwise(widths)):
            self.weights[f"{name}{index}"] = 0.7 * torch.randn(inputs, outputs) / inputs**0.5
            self.weights[f"{name}{index}_bias"] = torch.zeros(outputs)


def _standard(rows: Array) -> tuple[torch.Tensor, torch.Tensor]:
    mean, spread = common.mean_and_spread(rows)
    # A channel that is all but dead in the sample must not be blown up where it does fire.
    return torch.tensor(mean).float(), torch.tensor(np.maximum(spread, 0.05)).float()


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: Sparse, rows: torch.Tensor) -> torch.Tensor:
        context.matrix = matrix
        return torch.from_numpy(matrix @ rows.detach().numpy())

    @staticmethod
    def backward(context: Any, slope: torch.Tensor) -> tuple[None, torch.Tensor]:
        return None, torch.from_numpy(context.matrix.transposed() @ slope.numpy())


class Messages(torch.autograd.Function):
    """`with_messages`. PyTorch's own gathers and scatters would take most of the fit's time."""

    @staticmethod
    def forward(context: Any, scale: Scale, *tensors: torch.Tensor) -> torch.Tensor:
        state, by_node, by_link, by_gap = (tensor.detach().numpy() for tensor in tensors)
        out, logits = with_messages(scale, state, by_node, by_link, by_gap)
        context.kept = scale, state, by_gap, logits
        return torch.from_numpy(out)

    @staticmethod
    def backward(context: Any, slope: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        scale, state, by_gap, logits = context.kept
        slopes = (
            slope[:, : len(by_gap)].clone(memory_format=torch.contiguous_format),
            torch.zeros(len(state), 2 * GATES),
            torch.zeros(len(scales.LINK_FEATURES), GATES),
            torch.zeros(len(by_gap)),
        )
        graph = scale.tails, scale.heads, scale.links, scale.shares
        outputs = (each.numpy() for each in slopes)
        _add_slopes(*graph, state, by_gap, logits, slope.contiguous().numpy(), *outputs)
        return None, *slopes


@jit(inline=True)
def _add(array: Array, offset: int, vector: Any) -> None:
    store(array, offset, load(array, offset) + vector)


@jit(inline=True)
def _steepness(logit: Any) -> Any:
    """The derivative of `opening`."""
    inverse = splat(1.0) / (splat(1.0) + larger(logit, splat(0.0) - logit))
    return splat(2.0) * (splat(1.0) + logit * inverse) * inverse * inverse


@jit
def _add_slopes(
    tails: Array,
    heads: Array,
    links: Array,
    shares: Array,
    state: Array,
    by_gap: Array,
    logits: Array,
    of_out: Array,
    of_state: Array,
    of_by_node: Array,
    of_by_link: Array,
    of_by_gap: Array,
) -> None:
    """Each `of_x` is the slope of the loss with respect to x."""
    channels, zero = state.shape[1], splat(0.0)
    for link in range(len(tails)):
        tail, head = tails[link] * channels, heads[link] * channels
        of_at_tail = of_at_head = zero
        for at in range(0, channels, GATES):
            gap = load(state, head + at) - load(state, tail + at)
            of_at_tail += load(of_out, 2 * tail + channels + at) * gap
            of_at_head -= load(of_out, 2 * head + channels + at) * gap
        at_tail, at_head = load(logits, 2 * GATES * link), load(logits, 2 * GATES * link + GATES)
        tail_share, head_share = splat(shares[link, 0]), splat(shares[link, 1])
        of_at_tail *= tail_share * _steepness(at_tail)
        of_at_head *= head_share * _steepness(at_head)

        _add(of_by_node, 2 * GATES * tails[link], of_at_tail)
        _add(of_by_node, 2 * GATES * heads[link] + GATES, of_at_tail)
        _add(of_by_node, 2 * GATES * heads[link], of_at_head)
        _add(of_by_node, 2 * GATES * tails[link] + GATES, of_at_head)
        of_towards, of_common = of_at_tail - of_at_head, of_at_tail + of_at_head
        for feature in range(DIRECTIONS):
            _add(of_by_link, GATES * feature, splat(links[link, feature]) * of_towards)
        for feature in range(DIRECTIONS, links.shape[1]):
            _add(of_by_link, GATES * feature, splat(links[link, feature]) * of_common)

        tail_gate, head_gate = tail_share * opening(at_tail), head_share * opening(at_head)
        for at in range(0, channels, GATES):
            gap = load(state, head + at) - load(state, tail + at)
            _add(of_by_gap, at, of_common * gap * gap)
            of_gap = splat(2.0) * load(by_gap, at) * gap * of_common
            of_gap += tail_gate * load(of_out, 2 * tail + channels + at)
            of_gap -= head_gate * load(of_out, 2 * head + channels + at)
            _add(of_state, head + at, of_gap)
            _add(of_state, tail + at, zero - of_gap)
