"""The inputs of the cut's network: features of each superpixel, given what the user marked.

The network decides one class at a time. "Own" means that class, and "other" all the rest.
"""

from dataclasses import dataclass

import numpy as np

from cutline.core.graph import Graph
from cutline.core.hierarchy import Hierarchy
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.threads import together
from cutline.methods.auto.border_features import RegionFeature, region_features
from cutline.methods.auto.cut.inputs.similarity import (
    COLOUR,
    POSITION,
    TEXTURE,
    TINT,
    Similarity,
    appearances,
    dot_products,
    similarities,
)
from cutline.methods.auto.cut.inputs.spreading import Links
from cutline.methods.auto.cut.marks import Prompt
from cutline.methods.auto.feature_names import names_of, prefixed
from cutline.methods.auto.superpixel_sums import AREA, BORDER_LENGTH, BORDER_STRENGTH
from cutline.solvers.rounds import Clusters

# Geodesic distances and random walks are named for what a border costs them, which
# `_geodesic_costs` and `_walk_conductances` state. There are eight of each, one SIMD vector.
GEODESICS = (
    "merge_cost",
    "merge_cost_squared",
    "edge_strength",
    "colour",
    "colour_squared",
    "texture",
    "highest_level",
    "highest_edge_strength",
)
_WALKS = (
    "merge_cost",
    "steep_merge_cost",
    "level",
    "colour",
    "edge_strength",
    "uniform",
    "leaky_merge_cost",
    "leaky_level",
)
_FRAME_GEODESICS = ("merge_cost", "colour", "highest_level")
_POSITIONLESS = [
    Similarity.NARROW_COLOUR,
    Similarity.WIDE_COLOUR,
    Similarity.TEXTURE,
    Similarity.COLOUR_AND_TEXTURE,
]
_CONTRASTED = [
    Similarity.NARROW_COLOUR,
    Similarity.COLOUR_AND_TEXTURE,
    Similarity.NEARBY_COLOUR,
    Similarity.CLOSENESS,
    Similarity.NEARBY_TINT,
]

# The network's inputs in order: each group's name, and the names of its columns.
_GROUPS = {
    # The frame is usually background. Log distances to it, and similarities to what lies on it.
    "distance_to_frame": _FRAME_GEODESICS,
    "similarity_to_frame": names_of(_POSITIONLESS),
    # High for what is common in the image.
    "similarity_to_all": names_of(_POSITIONLESS),
    # Depth is 1 at the box's centre, 0 on its outline and down to -0.5 outside. No box: all 0.
    "box": ("depth_in_x", "depth_in_y", "given"),
    # 1 if such a mark touches the superpixel, else 0.
    "marked": ("own", "other"),
    # Products of the directions towards the marks. A square is near 0 where those marks surround
    # the superpixel. The mixed product is negative between the two kinds, positive beyond both.
    "direction": ("own_squared", "other_squared", "own_dot_other"),
    # The log squared distance from the centre of the own marks: negative within their extent.
    "offset": ("from_own_centre",),
    # Log geodesic distances to the nearest mark.
    "distance_to_own": GEODESICS,
    "distance_to_other": GEODESICS,
    # The two distances compared: from -1 on the other marks to 1 on the own marks.
    "nearer_to_own": GEODESICS,
    # The chance that a random walk ends on an own mark, less that for another: from -1 to 1.
    "walk": _WALKS,
    # Higher for more alike.
    "similarity_to_own": names_of(Similarity),
    "similarity_to_other": names_of(Similarity),
    # From -1 to 1: positive if more like the own marks than the others.
    "more_like_own": names_of(_CONTRASTED),
    # The same for every superpixel: whether any are marked (1 or 0), and log(1 + how many).
    "marks": ("any_own", "any_other", "own_count", "other_count"),
}
FEATURE_NAMES = tuple(name for group in _GROUPS for name in prefixed(group, _GROUPS[group]))

# Added to distances, so that their logs and ratios are finite on the marks.
_NEAR_ZERO = np.float32(0.03)


@dataclass(frozen=True, eq=False)
class Borders:
    """One value for each pair of superpixels that touch."""

    length: Array
    spacing: Array  # between the two centroids
    colour_gap: Array
    texture_gap: Array
    strength: Array  # the mean edge strength
    merge_cost: Array
    level: Array  # at which the hierarchy joins the two


@dataclass(frozen=True, eq=False)
class SuperpixelFeatures:
    """What can be worked out for an image before any mark is made."""

    graph: Graph  # the superpixels that touch, weighted by the length of their border
    borders: Borders
    areas: Array
    appearance: Array
    on_frame: Array
    unprompted: dict[str, Array]  # the groups of features that marks do not change
    links: Links
    steps: Array
    floors: Array
    conductances: Array
    leaks: Array

    @classmethod
    def of(cls, sums: Clusters, merge_costs: Array, hierarchy: Hierarchy) -> "SuperpixelFeatures":
        graph = Graph(sums.count, sums.tails, sums.heads, sums.edge_sums[:, BORDER_LENGTH])
        areas = sums.node_sums[:, AREA].copy()
        regions, means = region_features(sums)
        appearance = appearances(regions, means)
        on_frame = regions[:, RegionFeature.FRAME_SHARE] > 0

        squares = (appearance[graph.tails] - appearance[graph.heads]) ** 2
        starts = [POSITION.start, TINT.start, COLOUR.start, TEXTURE.start]
        spacing, _, colour_gap, texture_gap = np.sqrt(np.add.reduceat(squares, starts, axis=1)).T
        borders = Borders(
            length=graph.weights,
            spacing=spacing,
            colour_gap=colour_gap,
            texture_gap=texture_gap,
            strength=sums.edge_sums[:, BORDER_STRENGTH] / graph.weights,
            merge_cost=merge_costs,
            level=hierarchy.altitudes[hierarchy.joining_nodes(graph)],
        )
        links = Links.of(graph)
        steps, floors = _geodesic_costs(borders)
        conductances, leaks = _walk_conductances(borders, areas)

        chosen = [GEODESICS.index(name) for name in _FRAME_GEODESICS]
        to_frame = links.path_costs(steps, floors, on_frame)[:, chosen]
        everywhere = np.ones_like(on_frame)
        unprompted = {
            "distance_to_frame": np.log(to_frame + _NEAR_ZERO),
            "similarity_to_frame": similarities(appearance, on_frame)[0][:, _POSITIONLESS],
            "similarity_to_all": similarities(appearance, everywhere)[0][:, _POSITIONLESS],
        }
        spreading = links, steps, floors, conductances, leaks
        return cls(graph, borders, areas, appearance, on_frame, unprompted, *spreading)

    def given(self, prompt: Prompt) -> Array:
        """float32 (superpixels, features), in the order of `FEATURE_NAMES`."""
        positions = self.appearance[:, POSITION]
        in_box, other = self._with_box(prompt)
        own = prompt.own
        spread, compared = together(
            [lambda: self._spread(own, other), lambda: self._compared(own, other)]
        )
        amounts = [own.any(), other.any(), np.log1p(own.sum()), np.log1p(other.sum())]
        groups = {
            **self.unprompted,
            **spread,
            **compared,
            "box": in_box,
            "marked": np.column_stack([own, other]),
            "offset": _offset_from_centre(positions, own)[:, None],
            "marks": np.broadcast_to(amounts, (len(positions), len(amounts))),
        }
        for group, values in groups.items():
            assert values.shape[1] == len(_GROUPS[group]), f"Name each column of {group}."
        return np.concatenate([groups[group] for group in _GROUPS], axis=1, dtype=np.float32)

    def _spread(self, own: Array, other: Array) -> dict[str, Array]:
        """The groups of features that travel from the marks along the graph."""
        to_own = self.links.path_costs(self.steps, self.floors, own) + _NEAR_ZERO
        to_other = self.links.path_costs(self.steps, self.floors, other) + _NEAR_ZERO
        nearer_to_own = (to_other - to_own) / (to_other + to_own)

        marked = own | other
        guess = nearer_to_own[:, GEODESICS.index("merge_cost")]
        start = np.where(marked, own.astype(np.float32) - other, guess)
        return {
            "distance_to_own": np.log(to_own),
            "distance_to_other": np.log(to_other),
            "nearer_to_own": nearer_to_own,
            "walk": self.links.heat(self.conductances, self.leaks, start, marked),
        }

    def _compared(self, own: Array, other: Array) -> dict[str, Array]:
        """The groups of features that compare each superpixel with the marked ones."""
        like_own, towards_own = similarities(self.appearance, own)
        like_other, towards_other = similarities(self.appearance, other)
        directions = [
            dot_products(towards_own, towards_own),
            dot_products(towards_other, towards_other),
            dot_products(towards_own, towards_other),
        ]
        return {
            "direction": np.column_stack(directions),
            "similarity_to_own": like_own,
            "similarity_to_other": like_other,
            "more_like_own": np.tanh((like_own - like_other)[:, _CONTRASTED] / 4),
        }

    def _with_box(self, prompt: Prompt) -> tuple[Array, Array]:
        """The "box" features, and the other marks with all that is outside the box added."""
        positions, box = self.appearance[:, POSITION], prompt.box
        if box is None:
            return np.zeros((len(positions), len(_GROUPS["box"])), np.float32), prompt.other
        # 0 at the box's centre and 1 on its outline.
        offsets = np.abs(positions - box.mean(axis=0)) / (box[1] - box[0]) * 2
        outside = (offsets > 1).any(axis=1)
        if not (outside.any() or prompt.other.any()):
            # A box round the whole image shows no background, so the frame stands in for it.
            outside = self.on_frame
        in_box = np.column_stack([1 - offsets.clip(0, 1.5), np.ones(len(positions))])
        return in_box, prompt.other | (outside & ~prompt.own)


def _geodesic_costs(borders: Borders) -> tuple[Array, Array]:
    """The `steps` and `floors` of `Links.path_costs`."""
    zero = np.zeros_like(borders.spacing)
    # (the cost of crossing a border, the cost of a unit of distance, the floor)
    geodesics = {
        "merge_cost": (borders.merge_cost, 0.3, zero),
        "merge_cost_squared": (borders.merge_cost**2, 0.05, zero),
        "edge_strength": (borders.strength, 0.3, zero),
        "colour": (borders.colour_gap / 2, 0.2, zero),
        "colour_squared": (borders.colour_gap**2 / 2, 0.02, zero),
        "texture": (borders.texture_gap, 0.2, zero),
        "highest_level": (zero, 0.02, borders.level),
        "highest_edge_strength": (zero, 0.02, borders.strength),
    }
    crossing, per_distance, floors = zip(*(geodesics[name] for name in GEODESICS), strict=True)
    steps = np.array(crossing) + np.outer(per_distance, borders.spacing)
    return kernel_array(steps.T, np.float32), kernel_array(np.transpose(floors), np.float32)


def _walk_conductances(borders: Borders, areas: Array) -> tuple[Array, Array]:
    """The `conductances` and `leaks` of `Links.heat`. A leaky walk fades to 0 far from marks."""
    no_leak = 1e-6
    # (the log of a border's resistance, the leak of a unit of area)
    walks = {
        "merge_cost": (4 * borders.merge_cost, no_leak),
        "steep_merge_cost": (10 * borders.merge_cost, no_leak),
        "level": (8 * borders.level, no_leak),
        "colour": (3 * borders.colour_gap, no_leak),
        "edge_strength": (12 * borders.strength, no_leak),
        "uniform": (np.zeros_like(borders.length), no_leak),
        "leaky_merge_cost": (6 * borders.merge_cost, 0.3),
        "leaky_level": (8 * borders.level, 0.05),
    }
    log_resistances, leak_rates = zip(*(walks[name] for name in _WALKS), strict=True)
    conductances = borders.length * (np.exp(-np.array(log_resistances)) + 1e-5)
    leaks = np.outer(areas, leak_rates)
    return kernel_array(conductances.T, np.float32), kernel_array(leaks, np.float32)


def _offset_from_centre(positions: Array, marked: Array) -> Array:
    """The log squared distance from the marks' centre, in units of their own extent."""
    if not marked.any():
        return np.zeros(len(positions))
    squares = ((positions - positions[marked].mean(axis=0)) ** 2).sum(axis=1)
    return np.log(0.1 + squares / (squares[marked].mean() + 1e-3))
