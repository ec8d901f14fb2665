"""The networks' weights, and the checks that they still fit the code and one another.

A file is an .npz of float16 arrays, with one more entry, `fitted_with`. That is JSON, and holds the
names of the network's input features and the digests of the weights that it was fitted on top of.
`python -m training` rebuilds the files.
"""

import contextlib
import functools
import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from cutline.core.errors import CutlineError
from cutline.kernels.arrays import Array
from cutline.kernels.layers import aligned

FOLDER = Path(__file__).parent / "weights"

Weights = Mapping[str, Array]

_RECORD = "fitted_with"
_WAY_OUT = "Reinstall cutline or, if you changed a network, run `python -m training`."

# The last is the one in use.
_folders = [FOLDER]


@contextlib.contextmanager
def weights_in(folder: Path) -> Iterator[None]:
    """Make the whole process load weights from this folder for a while, as training must."""
    _folders.append(folder)
    try:
        yield
    finally:
        _folders.pop()


@dataclass(frozen=True, eq=False)
class WeightFile:
    """What the code expects of one network's weights.

    features: the names of the network's inputs, in order.
    fitted_on: the networks whose outputs those inputs depend on.
    """

    name: str
    features: tuple[str, ...]
    fitted_on: tuple["WeightFile", ...] = ()

    def path(self, folder: Path) -> Path:
        return folder / f"{self.name}.npz"

    def load(self) -> Weights:
        """The float32 arrays by layer name. A file is read and checked once."""
        return self.contents().weights

    def contents(self) -> "Contents":
        """The same object for as long as the weights are, so it can key a cache."""
        return _read(self, _folders[-1])

    def save(self, weights: Weights, folder: Path) -> None:
        """Write the weights, as fitted on top of the others that this folder holds."""
        with np.errstate(over="ignore"):
            halves = {layer: np.asarray(values, np.float16) for layer, values in weights.items()}
        if not all(np.isfinite(values).all() for values in halves.values()):
            raise CutlineError(f"The {self.name} weights are not finite in float16; fit them anew.")
        record = {
            "features": self.features,
            "fitted_on": {base.name: _read(base, folder).digest for base in self.fitted_on},
        }
        entries = {**halves, _RECORD: np.array(json.dumps(record))}
        np.savez_compressed(self.path(folder), **entries)  # type: ignore[arg-type]
        _read.cache_clear()


@dataclass(frozen=True, eq=False)
class Contents:
    weights: Weights
    digest: str


@functools.cache
def _read(file: WeightFile, folder: Path) -> Contents:
    path = file.path(folder)
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as entries:
            record = json.loads(entries[_RECORD].item())
            features, bases = record["features"], record["fitted_on"]
            halves = {layer: entries[layer] for layer in entries.files if layer != _RECORD}
    except (OSError, EOFError, KeyError, ValueError, BadZipFile) as error:
        raise CutlineError(f"The weight file {path} is missing or damaged. {_WAY_OUT}") from error
    for fitted, given in zip_longest(features, file.features, fillvalue="nothing"):
        if fitted != given:
            raise CutlineError(
                f"The weights in {path} were fitted on other features: "
                f"they expect {fitted} where the code gives {given}. {_WAY_OUT}"
            )
    for base in file.fitted_on:
        if bases.get(base.name) != _read(base, folder).digest:
            raise CutlineError(
                f"The weights in {path} were fitted on top of another "
                f"{base.path(folder).name} than the one beside them. {_WAY_OUT}"
            )
    return Contents({layer: _aligned(values) for layer, values in halves.items()}, _digest(halves))


def _digest(halves: Weights) -> str:
    """A hash of the values, not of the file, whose bytes depend on the compressor."""
    digest = hashlib.sha256()
    for layer in sorted(halves):
        digest.update(f"{layer}{halves[layer].shape}".encode())
        digest.update(halves[layer].astype("<f2").tobytes())
    return digest.hexdigest()


def _aligned(values: Array) -> Array:
    copy = aligned(values.shape)
    copy[...] = values
    return copy
