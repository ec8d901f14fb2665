import itertools

import numpy as np
import pytest
from scipy import linalg, sparse

import cutline
from cutline.solvers.spectral import eigenvectors


def clusters(sizes, seed, between=0.02):
    group = np.repeat(np.arange(len(sizes)), sizes)
    weights = np.random.default_rng(seed).uniform(0.5, 1, (len(group),) * 2)
    weights = np.triu(weights * np.where(group[:, None] == group, 1, between), 1)
    return weights + weights.T, group


def ncut(weights, side):
    return weights[side][:, ~side].sum() * (1 / weights[side].sum() + 1 / weights[~side].sum())


@pytest.mark.parametrize("seed", range(10))
def test_matches_brute_force_on_tiny_graphs(seed):
    weights, _ = clusters([3 + seed % 3, 5], seed, 0.2)
    sides = (
        np.array([False, *s]) for s in itertools.product([False, True], repeat=len(weights) - 1)
    )
    least = min(ncut(weights, side) for side in sides if side.any())
    found = cutline.normalized_cut(sparse.csr_matrix(weights), 2)
    assert found.ncut == pytest.approx(least) == ncut(weights, found.labels == 1)
    assert found.nassoc == pytest.approx(2 - least)


def test_lanczos_agrees_with_a_dense_solver():
    places = np.random.default_rng(0).random((400, 2))
    gaps = np.linalg.norm(places[:, None] - places, axis=2)
    weights = np.exp(-gaps * 8) * (gaps < 0.15)
    degrees = np.diag(weights.sum(axis=1))
    values, vectors = linalg.eigh(degrees - weights, degrees, subset_by_index=(1, 4))
    found = eigenvectors(sparse.csr_array(weights), 4)
    assert np.allclose(found[0], values, atol=1e-7)
    assert np.allclose(np.abs(found[1]), np.abs(vectors), atol=1e-4)


@pytest.mark.parametrize("kway", [False, True])
@pytest.mark.parametrize("between", [0, 0.001])
def test_finds_clusters_linked_or_not(kway, between):
    weights, group = clusters([12, 7, 20], 0, between)
    labels = cutline.normalized_cut(weights, 3, kway=kway).labels
    assert len(set(zip(labels, group, strict=True))) == 3 == labels.max()


def test_stops_by_itself_and_takes_two_nodes():
    assert cutline.normalized_cut(clusters([12, 7, 20], 0, 0.001)[0]).labels.max() == 3
    assert sorted(cutline.normalized_cut([[0, 1], [1, 0]], 2).labels) == [1, 2]


@pytest.mark.parametrize("matrix", [[[0, 1], [0, 0]], [[0, -1], [-1, 0]], [[0, 1, 1]], [[np.nan]]])
def test_refuses_what_is_no_affinity(matrix):
    with pytest.raises(cutline.CutlineError, match="affinity matrix must"):
        cutline.normalized_cut(matrix)
