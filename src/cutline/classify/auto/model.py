"""The method `auto`: a small network on a pixel's colour, or on its neighbourhood too."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cutline.classify.auto import planes, smoothing, voting
from cutline.classify.auto.components import MOST_COMPONENTS, component_planes, project
from cutline.classify.auto.features import Inputs
from cutline.classify.auto.gamut import Gamut
from cutline.classify.auto.measuring import measure_window
from cutline.classify.class_map import UNLIKE, ClassMap, encode
from cutline.classify.encoding import Conversion
from cutline.classify.lookup import ColourLookup
from cutline.classify.model import Basics, Model
from cutline.core.errors import CutlineError
from cutline.core.image import Image
from cutline.core.windows import Window, widened, within
from cutline.io.documents.models import AutoRecord, GamutRecord
from cutline.kernels.arrays import Array
from cutline.kernels.workspace import Workspace
from cutline.solvers.perceptron import Perceptron, softmax

# A larger tile wastes less on its margin, and a smaller one needs less memory.
_TILE = 512
# The lead in logits of a colour that its neighbours cannot outvote.
_CLEAR_LEAD = 8.0


@dataclass(frozen=True, eq=False)
class AutoModel(Model):
    """basis: (bands, components), which gives the brightness and the chroma.
    smooths: whether a pixel's neighbours have a say in its class.
    """

    basis: Array
    inputs: Inputs
    network: Perceptron
    gamut: Gamut
    smooths: bool

    method = "auto"

    def __post_init__(self) -> None:
        inputs, network = self.inputs, self.network
        fits = (
            self.basis.shape == (self.encoding.bands, inputs.components)
            and self.gamut.known.ndim <= min(inputs.components, len(inputs.features))
            and not inputs.first(self.gamut.known.ndim).use_context
            and len(network.hidden) == len(inputs.features) + 1
            and network.output.shape[1] == len(self.ids)
        )
        if not fits:
            raise CutlineError("The model's bands, features, network and classes do not agree.")

    @property
    def margin(self) -> int:
        if self.inputs.use_context:
            return planes.MARGIN + self._smoothing_margin
        return voting.MARGIN if self.smooths else 0

    @property
    def uses_texture(self) -> bool:
        return self.inputs.use_context

    @property
    def _smoothing_margin(self) -> int:
        return smoothing.MARGIN if self.smooths and self.inputs.use_context else 0

    def classify(self, image: Image, conversion: Conversion, window: Window) -> ClassMap:
        if not self.inputs.use_context:
            return self._by_colour(image, conversion, window)
        codes = np.empty(image.shape, np.uint8)
        for tile, logits, colours in self._tiles(image, conversion, window):
            verdicts = self._codes(
                logits.reshape(len(logits), -1), colours.reshape(len(colours), -1)
            )
            codes[tile] = verdicts.reshape(colours.shape[1:]) * image.has_data[tile]
        return ClassMap(self.classes, codes)[window]

    def _by_colour(self, image: Image, conversion: Conversion, window: Window) -> ClassMap:
        wider, inner = widened(window, self.margin, image.shape)
        codes = self._lookup(image, conversion, wider)
        if self.smooths:
            places, elected = voting.outvoted(codes)
            colours = conversion(image.pixels[wider][np.unravel_index(places, codes.shape)])
            logits = self.inputs.logits(project(colours, self.basis), self.network)
            runner_up, best = np.partition(logits, -2, axis=0)[-2:]
            # A speck of a clear colour is a small thing, and no mistake.
            doubtful = (best - runner_up < _CLEAR_LEAD) & (elected < UNLIKE)
            codes.ravel()[places[doubtful]] = elected[doubtful]
        return ClassMap(self.classes, codes)[inner]

    def probabilities(self, image: Image, conversion: Conversion, window: Window) -> Array:
        out = np.empty((*image.has_data[window].shape, len(self.ids)), np.float32)
        for tile, logits, _ in self._tiles(image, conversion, window):
            out[within(tile, window)] = softmax(np.moveaxis(logits, 0, 2))
        return out

    @cached_property
    def _lookup(self) -> ColourLookup:
        def codes(colours: Array) -> Array:
            components = project(colours, self.basis)
            return self._codes(self.inputs.logits(components, self.network), components)

        return ColourLookup(codes)

    def _codes(self, logits: Array, components: Array) -> Array:
        """From (classes, count) logits and (components, count) colours."""
        axes = self.gamut.known.ndim
        known = self.gamut.holds(self.inputs.first(axes).of(components[:axes].T))
        return encode(self.classes, _likeliest(logits), ~known, False)

    def _tiles(
        self, image: Image, conversion: Conversion, window: Window
    ) -> Iterator[tuple[Window, Array, Array]]:
        """Each tile of the window, with its (classes, H, W) logits and its components."""
        with self._workspace() as workspace:
            for tile in tiles_of(window):
                yield tile, *self._tile(image, conversion, tile, workspace)

    @contextlib.contextmanager
    def _workspace(self) -> Iterator[Workspace]:
        """One for each caller at a time. They are kept for the next image."""
        try:
            workspace = self._idle_workspaces.pop()
        except IndexError:
            workspace = Workspace()
        yield workspace
        self._idle_workspaces.append(workspace)

    @cached_property
    def _idle_workspaces(self) -> list[Workspace]:
        return []

    def _tile(
        self, image: Image, conversion: Conversion, tile: Window, workspace: Workspace
    ) -> tuple[Array, Array]:
        smoothed, tile_in_smoothed = widened(tile, self._smoothing_margin, image.shape)
        if self.inputs.use_context:
            stack = measure_window(image, smoothed, conversion, self.basis, workspace)
        else:
            stack = component_planes(image, smoothed, conversion, self.basis)
        logits = self.inputs.logits(stack.reshape(len(stack), -1), self.network)
        logits = logits.reshape(-1, *stack.shape[1:])
        if self._smoothing_margin:
            smoothing.smooth(logits, image.has_data[smoothed])
        inside = (slice(None), *tile_in_smoothed)
        return logits[inside], stack[: self.inputs.components][inside]

    def classifier_record(self) -> AutoRecord:
        gamut = self.gamut
        return AutoRecord(
            basis=_listed(self.basis),
            features=[feature.name for feature in self.inputs.features],
            gains=_listed(self.inputs.gains),
            floors=_listed(self.inputs.floors),
            hidden=_listed(self.network.hidden),
            output=_listed(self.network.output),
            smooths=self.smooths,
            gamut=GamutRecord(low=_listed(gamut.low), high=_listed(gamut.high), cells=gamut.packed),
        )

    @classmethod
    def from_record(cls, basics: Basics, record: AutoRecord) -> "AutoModel":
        basis, gamut = _array(record.basis), record.gamut
        if basis.shape[1] > MOST_COMPONENTS:
            raise CutlineError(f"It has more than {MOST_COMPONENTS} components; restore it.")
        return cls(
            *basics,
            basis,
            Inputs.named(
                basis.shape[1], record.features, _array(record.gains), _array(record.floors)
            ),
            Perceptron(_array(record.hidden), _array(record.output)),
            Gamut.unpack(_array(gamut.low), _array(gamut.high), gamut.cells),
            record.smooths,
        )


def tiles_of(window: Window) -> list[Window]:
    """The fewest equal tiles that cover the window."""

    def spans(whole: slice) -> list[slice]:
        count = -(-(whole.stop - whole.start) // _TILE)
        bounds = np.linspace(whole.start, whole.stop, count + 1).astype(int).tolist()
        return [slice(start, stop) for start, stop in itertools.pairwise(bounds)]

    return [(rows, columns) for rows in spans(window[0]) for columns in spans(window[1])]


def _likeliest(logits: Array) -> Array:
    """`argmax` along the first axis, which NumPy's own is slow at."""
    best, places = logits[0].copy(), np.zeros(logits.shape[1], np.uint8)
    for place in range(1, len(logits)):
        np.maximum(places, (logits[place] > best) * np.uint8(place), out=places)
        np.maximum(best, logits[place], out=best)
    return places


def _listed(values: Array) -> list:
    """float32 values as the shortest decimals that stand for them."""
    return values.astype(str).astype(float).tolist()


def _array(values: list) -> Array:
    return np.array(values, np.float32)
