import numpy as np
import pytest

from cutline.solvers.perceptron import Perceptron, _draw

pytestmark = pytest.mark.kernels
POINTS = np.random.default_rng(0).normal(size=(2000, 3)).astype(np.float32)


def test_it_learns_what_no_line_can_part():
    labels = (POINTS[:, 0] * POINTS[:, 1] > 0).astype(int)
    settings = {"units": 16, "steps": 500, "noise": np.zeros(3), "decay": 1e-4}
    network = Perceptron.fit(POINTS[:1000], labels[:1000], np.ones(1000), 2, **settings)
    logits = network.logits(POINTS[1000:])
    assert np.mean(logits.argmax(axis=1) == labels[1000:]) > 0.95
    activations = np.maximum(POINTS[1000:] @ network.hidden[:-1] + network.hidden[-1], 0)
    assert np.allclose(logits, activations @ network.output[:-1] + network.output[-1], atol=1e-4)


def test_pruning_drops_only_units_that_never_change():
    rng = np.random.default_rng(1)
    hidden, output = (rng.normal(size=shape).astype(np.float32) for shape in ((4, 6), (7, 3)))
    hidden[:, 1], hidden[:, 4] = (0, 0, 0, 2), (0, 0, 0, -1)
    network = Perceptron(hidden, output)
    pruned = network.pruned(POINTS)
    assert pruned.hidden.shape == (4, 4)
    assert np.allclose(pruned.logits(POINTS), network.logits(POINTS), atol=1e-4)


@pytest.mark.parametrize("count", [1, 7, 40_000])
def test_points_are_drawn_as_numpy_draws_them(count):
    chances = np.random.default_rng(count).random(count) ** 8 * (np.arange(count) % 3 != 1)
    running, drawn = np.cumsum(chances / chances.sum()), np.empty(5000, np.int64)
    _draw(running / running[-1], np.random.default_rng(0).random(5000), drawn)
    assert (drawn == np.random.default_rng(0).choice(count, 5000, p=chances / chances.sum())).all()
