"""A classifier of points with one hidden layer, fitted by Adam on noisy inputs."""

from dataclasses import dataclass

import numpy as np

from cutline.core.errors import CutlineError
from cutline.kernels.arrays import Array, kernel_array
from cutline.kernels.jit import jit
from cutline.kernels.layers import dense, multiply
from cutline.kernels.simd import WIDE

_BATCH = 96
_LEARNING_RATE = 0.015
_WARM_UP_STEPS = 20
_NOISE_ROWS = 1024
_DRAWING_CELLS = 1 << 14
_NO_FLOOR = -3e38
# A unit is idle below this share of the strongest one's effect.
_IDLE = 0.02
# `multiply` writes up to this many rows past its result.
_SPARE_ROWS = 5


@dataclass(frozen=True, eq=False)
class Perceptron:
    """float32 `hidden` (inputs + 1, units) and `output` (units + 1, classes); biases come last."""

    hidden: Array
    output: Array

    def __post_init__(self) -> None:
        hidden, output = self.hidden, self.output
        if not (hidden.ndim == output.ndim == 2 and len(output) == hidden.shape[1] + 1):
            raise CutlineError("The layers of the perceptron do not fit together.")

    @classmethod
    def fit(
        cls,
        points: Array,
        labels: Array,
        chances: Array,
        classes: int,
        *,
        units: int,
        steps: int,
        noise: Array,
        decay: float,
        seed: int = 0,
    ) -> "Perceptron":
        """Minimise the cross-entropy on (count, inputs) points of about unit spread.

        chances: how often each point is drawn, relative to the others.
        units: the hidden layer's width, a multiple of 16.
        noise: the standard deviation of the noise that is added to each input.
        decay: the weight of the penalty on squared weights.
        """
        inputs, rng = points.shape[1], np.random.default_rng(seed)
        if units % WIDE or not 0 <= labels.min() <= labels.max() < classes:
            raise CutlineError("Expected a multiple of 16 units, and labels below `classes`.")
        if len(chances) != len(points) or not 0 < chances.sum() < np.inf or chances.min() < 0:
            raise CutlineError("Expected a chance for each point, and some of them above 0.")
        running = np.cumsum(chances / chances.sum())
        draws = np.empty((steps, _BATCH), np.int64)
        _draw(running / running[-1], rng.random(draws.size), draws.reshape(-1))
        noises = rng.standard_normal((_NOISE_ROWS + _BATCH, inputs), np.float32) * noise
        hidden = rng.normal(0, inputs**-0.5, (inputs + 1, units)).astype(np.float32)
        output = rng.normal(0, 0.1, (units + 1, classes + -classes % WIDE)).astype(np.float32)
        hidden[-1] = output[-1] = output[:, classes:] = 0
        _descend(
            kernel_array(points, np.float32),
            kernel_array(labels, np.int64),
            draws,
            kernel_array(noises, np.float32),
            rng.integers(_NOISE_ROWS, size=steps),
            classes,
            decay,
            hidden,
            output,
        )
        return cls(hidden, output[:, :classes].copy())

    def pruned(self, points: Array) -> "Perceptron":
        """Without the units that hardly move the logits of these points; decay leaves several."""
        activations = dense(points, self.hidden[:-1], self.hidden[-1], rectify=True)
        effects = activations.std(axis=0) * np.ptp(self.output[:-1], axis=1)
        kept = effects >= _IDLE * effects.max()
        biases = self.output[-1] + (
            activations.mean(axis=0)[~kept, None] * self.output[:-1][~kept]
        ).sum(axis=0)
        return Perceptron(self.hidden[:, kept], np.vstack([self.output[:-1][kept], biases]))

    def logits(self, points: Array) -> Array:
        """float32 (count, classes)."""
        activations = dense(points, self.hidden[:-1], self.hidden[-1], rectify=True)
        return dense(activations, self.output[:-1], self.output[-1])


def softmax(logits: Array) -> Array:
    """Probabilities along the last axis."""
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


@jit
def _draw(running: Array, uniforms: Array, out: Array) -> None:
    """For each number in [0, 1), the first place at which `running`, which ends at 1, exceeds it.

    A table says where to start looking. `Generator.choice` bisects, at a third of a fit's cost.
    """
    starts, place = np.empty(_DRAWING_CELLS, np.int64), 0
    for cell in range(_DRAWING_CELLS):
        while running[place] <= cell / _DRAWING_CELLS:
            place += 1
        starts[cell] = place
    for index in range(len(out)):
        place = starts[int(uniforms[index] * _DRAWING_CELLS)]
        while running[place] <= uniforms[index]:
            place += 1
        out[index] = place


@jit
def _descend(
    points: Array,
    labels: Array,
    draws: Array,
    noises: Array,
    noise_starts: Array,
    classes: int,
    decay: float,
    hidden: Array,
    output: Array,
) -> None:
    """A last input and a last activation that are always 1 carry the biases."""
    inputs, units, padded = points.shape[1], hidden.shape[1], output.shape[1]
    batch, batch_t = np.ones((_BATCH, inputs + 1), np.float32), _room(inputs + 1, _BATCH)
    activations, activations_t = _room(_BATCH, units), _room(units + 1, _BATCH)
    errors, output_t, blame = _room(_BATCH, padded), _room(padded, units), _room(_BATCH, units)
    hidden_slope, output_slope = _room(inputs + 1, units), _room(units + 1, padded)
    hidden_moments = np.zeros((2, hidden.size), np.float32)
    output_moments = np.zeros((2, output.size), np.float32)
    zeros = np.zeros(max(units, padded), np.float32)
    activations_t[units].fill(1)
    for step in range(len(draws)):
        for row in range(_BATCH):
            point, noise = points[draws[step, row]], noises[noise_starts[step] + row]
            for column in range(inputs):
                batch[row, column] = point[column] + noise[column]
        multiply(batch, hidden, zeros[:units], 0.0, activations)
        multiply(activations[:_BATCH], output[:units], output[units], _NO_FLOOR, errors)
        for row in range(_BATCH):
            _to_error(errors[row], classes, labels[draws[step, row]])
        _transpose(output[:units], output_t)
        multiply(errors[:_BATCH], output_t[:padded], zeros[:units], _NO_FLOOR, blame)
        for row in range(_BATCH):
            for unit in range(units):
                blame[row, unit] *= activations[row, unit] > 0
        _transpose(batch, batch_t)
        _transpose(activations[:_BATCH], activations_t)
        multiply(batch_t[: inputs + 1], blame[:_BATCH], zeros[:units], _NO_FLOOR, hidden_slope)
        multiply(
            activations_t[: units + 1], errors[:_BATCH], zeros[:padded], _NO_FLOOR, output_slope
        )
        rate = _LEARNING_RATE * min(1, (step + 1) / _WARM_UP_STEPS) * (1 - step / len(draws))
        rate *= np.sqrt(1 - 0.99 ** (step + 1))
        _adam(hidden, hidden_slope, hidden_moments, np.float32(rate), np.float32(decay))
        _adam(output, output_slope, output_moments, np.float32(rate), np.float32(decay))


@jit
def _room(rows: int, columns: int) -> Array:
    return np.zeros((rows + _SPARE_ROWS, columns), np.float32)


@jit(inline=True)
def _transpose(matrix: Array, out: Array) -> None:
    for column in range(matrix.shape[1]):
        for row in range(matrix.shape[0]):
            out[column, row] = matrix[row, column]


@jit(inline=True)
def _to_error(logits: Array, classes: int, label: int) -> None:
    """Replace the logits by the batch loss's slope in each."""
    highest, total = logits[0], np.float32(0)
    for index in range(classes):
        highest = max(highest, logits[index])
    for index in range(classes):
        # The bound keeps clear of denormal numbers, which are very slow.
        logits[index] = np.exp(max(logits[index] - highest, np.float32(-20)))
        total += logits[index]
    for index in range(classes):
        logits[index] = (logits[index] / total - (index == label)) / _BATCH


@jit
def _adam(
    weights: Array, slopes: Array, moments: Array, rate: np.float32, decay: np.float32
) -> None:
    values, slope, mean, square = weights.reshape(-1), slopes.reshape(-1), moments[0], moments[1]
    # The last row holds the biases, which do not decay.
    for index in range(len(values) - weights.shape[1]):
        slope[index] += decay * values[index]
    for index in range(len(values)):
        # Adding and taking away a small number turns what would become denormal into zero.
        change = (slope[index] + np.float32(1e-8)) - np.float32(1e-8)
        mean[index] += np.float32(0.1) * (change - mean[index]) + np.float32(1e-25)
        square[index] += np.float32(0.01) * (change * change - square[index]) + np.float32(1e-25)
        values[index] -= rate * mean[index] / (np.sqrt(square[index]) + np.float32(1e-8))
