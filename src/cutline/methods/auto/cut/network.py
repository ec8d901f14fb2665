"""The cut's graph network, which passes evidence between superpixels, parts and regions.

It makes two passes, each from the superpixels down to the regions and back. The first drafts a
mask. The second sees that draft as a whole, and corrects it.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from cutline.core.hierarchy import Hierarchy
from cutline.kernels.arrays import Array
from cutline.kernels.layers import Perceptron, Sparse
from cutline.methods.auto.cut.inputs import draft, scales
from cutline.methods.auto.cut.inputs.codebook import codebook
from cutline.methods.auto.cut.inputs.features import FEATURE_NAMES, SuperpixelFeatures
from cutline.methods.auto.cut.inputs.scales import Scale
from cutline.methods.auto.cut.inputs.similarity import COLOUR
from cutline.methods.auto.cut.marks import Prompt
from cutline.methods.auto.cut.messages import with_messages
from cutline.methods.auto.edge_network import EDGE_WEIGHTS
from cutline.methods.auto.feature_names import prefixed
from cutline.methods.auto.hierarchy import MERGE_WEIGHTS
from cutline.methods.auto.oversegmentation import Oversegmentation
from cutline.methods.auto.weight_files import WeightFile

# Each node has a state, which a block updates from its neighbours' messages. These are the numbers
# of blocks at each scale: on the way to the coarser scales, and on the way back.
BLOCKS = {
    "draft": {"superpixels": (0, 1), "parts": (1, 2), "regions": (3, 0)},
    "review": {"superpixels": (1, 2), "parts": (1, 1), "regions": (2, 0)},
}
_COLOUR_CLUSTERS = 48

CUT_WEIGHTS = WeightFile(
    "cutting",
    (
        *FEATURE_NAMES,
        *scales.NODE_FEATURES,
        *prefixed("link", scales.LINK_FEATURES),
        *draft.FEATURE_NAMES,
    ),
    fitted_on=(EDGE_WEIGHTS, MERGE_WEIGHTS),
)

# A row for each node: an array here, and a tensor while the network is being fitted.
Rows = Any


class Layers(Protocol):
    """What the network is made of. `training/cut/layers.py` has the same with gradients."""

    def perceptron(self, name: str, *inputs: Rows) -> Rows:
        """Run the named perceptron on the inputs, side by side."""

    def with_messages(self, name: str, scale: Scale, state: Rows) -> Rows:
        """Each node's state, and the messages that the named block's gates let through to it."""

    def product(self, matrix: Sparse, rows: Rows) -> Rows: ...


class _FittedLayers:
    def __init__(self) -> None:
        self._weights = CUT_WEIGHTS.load()
        self._perceptron = functools.cache(functools.partial(Perceptron, self._weights))

    def perceptron(self, name: str, *inputs: Array) -> Array:
        rows = np.concatenate(inputs, axis=1) if len(inputs) > 1 else inputs[0]
        return self._perceptron(name)(rows)

    def with_messages(self, name: str, scale: Scale, state: Array) -> Array:
        by_link, by_gap = self._weights[f"{name}.by_link"], self._weights[f"{name}.by_gap"]
        by_node = self.perceptron(f"{name}.by_node", state)
        return with_messages(scale, state, by_node, by_link, by_gap)[0]

    def product(self, matrix: Sparse, rows: Array) -> Array:
        return matrix @ rows


@dataclass(frozen=True, eq=False)
class Wiring:
    """Which nodes hear from which. `by_colour` takes means over colour clusters, and back."""

    scales: tuple[Scale, ...]
    by_colour: tuple[Sparse, Sparse]

    def descriptors(self, layers: Layers) -> list[Rows]:
        """Each scale's first state: what the network makes of its nodes before any mark."""
        return [
            layers.perceptron(f"descriptor.{name}", scale.nodes)
            for name, scale in zip(scales.NAMES, self.scales, strict=True)
        ]

    def passes(
        self,
        layers: Layers,
        descriptors: list[Rows],
        prompt: Prompt,
        features: Array,
        draft_features: Callable[[Rows], Array],
    ) -> tuple[Rows, Rows]:
        """The logits of the first pass, and of the second."""
        marks = [_marked_nodes(scale, prompt) for scale in self.scales]
        states = self._pass(layers, "draft", descriptors, [features], marks)
        drafted = layers.perceptron("draft.logit", states[0])[:, 0]

        to_clusters, from_clusters = self.by_colour
        of_like_colour = layers.product(from_clusters, layers.product(to_clusters, states[0]))
        inputs = [draft_features(drafted), of_like_colour]
        states = self._pass(layers, "review", states, inputs, marks)
        return drafted, drafted + layers.perceptron("review.logit", states[0])[:, 0]

    def _pass(
        self,
        layers: Layers,
        kind: str,
        states: list[Rows],
        inputs: list[Rows],
        marks: list[Array],
        depth: int = 0,
    ) -> list[Rows]:
        """New states for the scale at `depth`, which takes in `inputs`, and for coarser ones."""
        scale, state = self.scales[depth], states[depth]
        name = f"{kind}.{scales.NAMES[depth]}"
        going, returning = BLOCKS[kind][scales.NAMES[depth]]
        state = state + layers.perceptron(f"{name}.enter", *inputs, state)
        state = _through_blocks(layers, name, range(going), scale, state)
        coarser_states = []
        if depth + 1 < len(self.scales):
            coarser = self.scales[depth + 1]
            inputs = [marks[depth + 1], layers.product(coarser.pooling, state)]
            coarser_states = self._pass(layers, kind, states, inputs, marks, depth + 1)
            answers = layers.perceptron(f"{name}.resume", coarser_states[0])
            state = state + layers.product(coarser.spreading, answers)
        state = _through_blocks(layers, name, range(going, going + returning), scale, state)
        return [state, *coarser_states]


@dataclass(frozen=True, eq=False)
class GraphNetwork:
    """The fitted network, wired to one image."""

    features: SuperpixelFeatures
    wiring: Wiring

    @classmethod
    def of(
        cls, start: Oversegmentation, merge_costs: Array, hierarchy: Hierarchy
    ) -> "GraphNetwork":
        features = SuperpixelFeatures.of(start.sums, merge_costs, hierarchy)
        clusters = codebook(features.appearance[:, COLOUR], _COLOUR_CLUSTERS)
        by_colour = _soft_pooling(*clusters, features.areas)
        return cls(features, Wiring(scales.scales_of(start, features, hierarchy), by_colour))

    def logits(self, prompt: Prompt) -> Array:
        """For each superpixel, the logit that it belongs with the prompt's own marks."""
        (layers, descriptors), given = self._fitted, self.features.given(prompt)
        of_draft = functools.partial(draft.draft_features, self.features, prompt)
        return self.wiring.passes(layers, descriptors, prompt, given, of_draft)[1]

    @functools.cached_property
    def _fitted(self) -> tuple[Layers, list[Array]]:
        """Found on first use, since training wires networks that have no weights yet."""
        layers = _FittedLayers()
        return layers, self.wiring.descriptors(layers)


def _through_blocks(layers: Layers, name: str, numbers: range, scale: Scale, state: Rows) -> Rows:
    for number in numbers:
        heard = layers.with_messages(f"{name}.block{number}", scale, state)
        state = state + layers.perceptron(f"{name}.block{number}.update", heard)
    return state


def _marked_nodes(scale: Scale, prompt: Prompt) -> Array:
    """float32 (nodes, 2): 1 where a node holds an own mark, and where it holds another."""
    marked = np.zeros((scale.count, 2), np.float32)
    marked[scale.holders[prompt.own], 0] = marked[scale.holders[prompt.other], 1] = 1
    return marked


def _soft_pooling(groups: Array, shares: Array, areas: Array) -> tuple[Sparse, Sparse]:
    """Down to each group's mean by area, and back up. `groups` and `shares` have a row a node."""
    shape = int(groups.max()) + 1, len(groups)
    nodes, flat = np.arange(groups.size) // groups.shape[1], groups.ravel()
    masses = (shares * areas[:, None]).ravel() + 1e-20
    down = Sparse.of(shape, flat, nodes, masses / np.bincount(flat, masses)[flat])
    return down, Sparse.of(shape, flat, nodes, shares.ravel()).transposed()
