"""Soft clusters of superpixels, by a few rounds of k-means from evenly spaced starts.

`solvers.clustering.k_means` starts at random and assigns each point to one centre. The cut's
network was fitted on the clusters made here, which must also be quick to find for every image.
"""

import numpy as np

from cutline.kernels.arrays import Array

_NEAREST = 3
_ROUNDS = 3
# Added to each squared distance, so that a row which lies on a centre has a finite share.
_SOFTNESS = 0.01


def codebook(values: Array, size: int) -> tuple[Array, Array]:
    """Cluster the rows; give each its three nearest clusters, and shares in them that sum to 1."""
    rows = np.arange(len(values))
    centres = values[np.arange(size) * len(values) // size].T.copy()
    for _ in range(_ROUNDS):
        nearest = _gaps(values, centres).argmin(axis=0)
        counts = np.bincount(nearest, minlength=size)
        sums = np.array([np.bincount(nearest, column, size) for column in values.T])
        np.divide(sums, counts, out=centres, where=counts > 0)
    gaps, codes, shares = _gaps(values, centres), [], []
    for _ in range(_NEAREST):
        nearest = gaps.argmin(axis=0)
        codes.append(nearest)
        shares.append((gaps[nearest, rows] + _SOFTNESS) ** -2)
        gaps[nearest, rows] = np.inf
    return np.column_stack(codes), np.column_stack(shares) / np.sum(shares, axis=0)[:, None]


def _gaps(values: Array, centres: Array) -> Array:
    """(centres, rows) squared distances. `centres` is (features, centres)."""
    gaps = np.zeros((centres.shape[1], len(values)), np.float32)
    for ours, theirs in zip(values.T.copy(), centres, strict=True):
        gaps += np.square(ours - theirs[:, None])
    return gaps
