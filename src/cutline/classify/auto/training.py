"""Fit one network to a few strokes, so that it holds on other images too."""

from dataclasses import dataclass, replace

import numpy as np

from cutline.classify.auto.augmentation import (
    Change,
    Lighting,
    blended,
    deep_inside,
    flattened,
    near_borders,
)
from cutline.classify.auto.features import Inputs
from cutline.kernels.arrays import Array
from cutline.kernels.layers import dense
from cutline.solvers.perceptron import Perceptron, softmax

_UNITS = 32
_TRAINING_ROWS = 10_000
# The shares of the rows that lie deep inside a class, and of those, in a flat field.
_DEEP_INSIDE, _FLAT = 0.12, 0.2
_FEW_IMAGES, _LEAST_MADE_UP = 2, 0.6
# Noise flattens a network's probabilities, and this factor on the logits sharpens them again.
_SHARPENING = 2.0
# A stroke crosses few wide windows, so they are trusted less: by this factor a scale.
_DISTRUST_OF_WIDTH = 1.13
_EMPHASIS = {"contrast": 1.7, "chroma": 1.3}
# Partial whitening. What many features share would otherwise drown out how they differ.
_WHITENING_POWER, _WHITENING_FLOOR = 0.25, 0.3


@dataclass(frozen=True)
class Regime:
    """How hard a network is kept from trusting its few strokes.

    noise: what is added to each feature, in standard deviations within a class.
    relit: the share of training rows that undergo the `change` of light.
    decay: the penalty on squared weights.
    from_strokes: whether there are only strokes to go by, so that borders and other stains
        have to be made up.
    blended: the share of training rows that are mixed with a little of another class.
    holds_out: whether it is tested on held-out strokes. The others follow a regime that was.
    """

    noise: float
    relit: float
    change: Change
    decay: float
    from_strokes: bool = False
    blended: float = 0.0
    holds_out: bool = True

    def for_images(self, count: int) -> "Regime":
        """Strokes on more images show more of the real variety, so less has to be made up."""
        share = float(np.clip((_FEW_IMAGES / count) ** 0.4, _LEAST_MADE_UP, 1))
        return replace(
            self, noise=self.noise * share, relit=self.relit * share, decay=self.decay * share**2
        )


ON_COLOUR = Regime(noise=0.4, relit=0.65, change=Change(stops=1.2, ground=0.3), decay=0.0003)
# Where colours never overlap, all that is left to learn is where a blurred border lies.
ON_EXACT_COLOUR = replace(ON_COLOUR, relit=0.3, blended=0.5, holds_out=False)
ON_CONTEXT = Regime(
    noise=1.8, relit=0.45, change=Change(stops=1.5, ground=1.0), decay=0.01, from_strokes=True
)
ON_FULL_LABELS = replace(ON_CONTEXT, noise=0.7, relit=0.3, decay=0.002, from_strokes=False)
# Where colour labels the whole scene, borders are among the examples and need not be made up.
ON_WHOLE_SCENE = Regime(
    noise=0.4, relit=0.5, change=Change(2.5, 1.0), decay=0.0003, holds_out=False
)


class Trainer:
    """Draws and augments the training rows once, for several fits on parts of them.

    `marks` and `scene` are (count, planes) values, and `labels` count the classes from 0.
    """

    def __init__(
        self,
        regime: Regime,
        inputs: Inputs,
        lighting: Lighting,
        marks: Array,
        labels: Array,
        weights: Array,
        scene: Array,
    ) -> None:
        self._regime = regime
        self._labels, self._classes = labels, int(labels.max()) + 1
        self.marks, self.scene = inputs.of(marks), inputs.of(scene)
        spread = np.sqrt((self.marks.var(axis=0) + self.scene.var(axis=0)) / 2) + 1e-3
        within = np.mean(
            [self.marks[labels == c].var(axis=0) for c in range(self._classes)], axis=0
        )
        self._noise = regime.noise * (np.sqrt(within) / spread + 0.05)
        self._centre, self._matrix = self.marks.mean(axis=0), self._whitening(inputs, spread)

        rng = np.random.default_rng(0)
        self._drawn = rng.choice(len(marks), _TRAINING_ROWS, p=weights / weights.sum())
        rows = marks[self._drawn]
        if regime.from_strokes:
            rows = near_borders(rows, scene, inputs.components, rng)
        if regime.blended:
            mixed = slice(int((1 - regime.blended) * len(rows)), None)
            rows[mixed] = blended(rows[mixed], labels[self._drawn[mixed]], rng)
        relit = slice(int(regime.relit * len(rows)))
        rows[relit] = lighting.relit(rows[relit], regime.change, rng)
        if regime.from_strokes:
            rows[relit] = lighting.restained(rows[relit], rng)
        if inputs.use_context:
            noisy = slice(0, relit.stop, 2)
            rows[noisy] = lighting.noisier(rows[noisy], rng)
            deep = slice(int((1 - _DEEP_INSIDE) * len(rows)), None)
            rows[deep] = deep_inside(marks[self._drawn[deep]], inputs.components)
            flat = slice(int((1 - _DEEP_INSIDE * _FLAT) * len(rows)), None)
            rows[flat] = flattened(rows[flat], inputs.components)
        self._points = _product(inputs.of(rows) - self._centre, self._matrix)

    def _whitening(self, inputs: Inputs, spread: Array) -> Array:
        """The matrix from centred features to what the network is trained on."""
        planes = [feature.plane for feature in inputs.features]
        emphasis = [_EMPHASIS.get(p.kind, 1) * _DISTRUST_OF_WIDTH ** (2 - p.scale) for p in planes]
        gains = np.array(emphasis) / spread
        points = np.concatenate([self.marks, self.scene])
        points = ((points - points.mean(axis=0)) * gains).astype(np.float32)
        variances, axes = np.linalg.eigh(_product(points.T, points).astype(float) / len(points))
        shrinking = ((variances + _WHITENING_FLOOR) / (1 + _WHITENING_FLOOR)) ** -_WHITENING_POWER
        return gains[:, None] * _product(axes * shrinking, axes.T)

    def fit(self, emphasis: Array, steps: int) -> Perceptron:
        """A network on the features as they are. A mark whose `emphasis` is 0 is left out."""
        labels, used = self._labels[self._drawn], emphasis[self._drawn]
        chances = used / np.maximum(np.bincount(labels, used), 1)[labels]
        fitted = Perceptron.fit(
            self._points,
            labels,
            chances,
            self._classes,
            units=_UNITS,
            steps=steps,
            noise=self._noise,
            decay=self._regime.decay,
        ).pruned(self._points[::4])
        weights = _product(self._matrix, fitted.hidden[:-1])
        biases = fitted.hidden[-1] - _product(self._centre[None], weights)
        return Perceptron(np.vstack([weights, biases]), fitted.output * np.float32(_SHARPENING))

    def prior_bias(self, network: Perceptron) -> Array:
        """What to add to the logits, as classes are equally common in training but not in life."""
        # NumPy is slow to sum along a short last axis, unless the columns are whole in memory.
        logits, of_marks = (
            np.asfortranarray(network.logits(rows), float) for rows in (self.scene, self.marks)
        )
        priors = self._priors(logits, of_marks)
        # Bayes's rule adds the log priors. That suits calibrated logits, and ours are not quite,
        # so it is averaged with the bias under which the scene has exactly those shares.
        return (np.log(priors) + _matching_bias(logits, priors)) / 2

    def _priors(self, scene_logits: Array, mark_logits: Array) -> Array:
        """The classes' shares of the teaching images: the geometric mean of two estimates."""
        # A few rounds of expectation-maximisation (Saerens et al. 2002).
        expected = np.ones(self._classes)
        for _ in range(3):
            expected = softmax(scene_logits + np.log(expected)).mean(axis=0) + 1e-4
        # How much of the scene scores as highly as three quarters of a class's own marks do.
        scene, marks = softmax(scene_logits), softmax(mark_logits)
        quartiles = [np.quantile(marks[self._labels == c, c], 0.25) for c in range(self._classes)]
        priors = np.sqrt(expected * ((scene >= quartiles).mean(axis=0) + 1e-3))
        return priors / priors.sum()


def _matching_bias(logits: Array, shares: Array) -> Array:
    """What to add to (count, classes) logits so that the classes win these shares of the rows."""
    bias = np.zeros(len(shares))
    for _ in range(20):
        nearly_hard = softmax(3 * (logits + bias))
        bias += 0.5 * np.log(shares / (nearly_hard.mean(axis=0) + 1e-5))
    return bias


def _product(left: Array, right: Array) -> Array:
    """float32 `left @ right`. A library's product may depend on its number of threads."""
    right = np.ascontiguousarray(right, np.float32)
    return dense(left, right, np.zeros(right.shape[1], np.float32))
