"""Merge superpixels into a hierarchy, at a merge cost that a small network gives each border."""

import numpy as np

from cutline.core.hierarchy import Hierarchy
from cutline.core.regions import Regions
from cutline.kernels.arrays import Array
from cutline.kernels.layers import Perceptron, perceptron
from cutline.methods.auto.border_features import FEATURE_NAMES, RegionTable, border_features
from cutline.methods.auto.edge_network import EDGE_WEIGHTS
from cutline.methods.auto.weight_files import WeightFile, Weights
from cutline.solvers.local_linkage import local_linkage
from cutline.solvers.rounds import Clusters

MERGE_WEIGHTS = WeightFile("merging", FEATURE_NAMES, fitted_on=(EDGE_WEIGHTS,))

_SHARE_A_ROUND = 0.03


def merge_costs(sums: Clusters, weights: Weights | None = None) -> Array:
    """For each border, the share of people who would draw it, from 0 to 1."""
    logits = perceptron(border_features(sums), weights or MERGE_WEIGHTS.load(), "cost")
    return _logistic(logits[:, 0])


def merge_hierarchy(
    superpixels: Regions, sums: Clusters, share_a_round: float = _SHARE_A_ROUND
) -> Hierarchy:
    """A larger share of merges in each round is quicker, and strays more from the greedy order."""
    regions, network = RegionTable(sums), Perceptron(MERGE_WEIGHTS.load(), "cost")

    def new_logits(borders: Clusters, merged: Array) -> Array:
        regions.update(borders, merged)
        return network(regions.border_features(borders))[:, 0]

    merges = local_linkage(sums, new_logits, share_a_round)
    return Hierarchy.from_borders(superpixels, merges.with_weights(_logistic(merges.weights)))


def _logistic(logits: Array) -> Array:
    """In a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)
