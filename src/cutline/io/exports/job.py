"""What every export writer is given."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from cutline.io.annotation_files import KindRecord, MaskRecord
from cutline.io.atomic import check_outputs
from cutline.io.tiles import Source


@dataclass(frozen=True)
class Thing:
    """`kind` is a place in `Export.classes`. The mask is not empty."""

    kind: int
    mask: MaskRecord


@dataclass(frozen=True)
class Labelled:
    """`name` is the stem for its outputs, shared with no other image. `shape` is upright."""

    path: Path
    name: str
    shape: tuple[int, int]
    things: list[Thing]
    open: Callable[[], Source]


@dataclass(frozen=True)
class Export:
    """`polygons` asks for polygons where a format also has exact masks. `portable` output will be
    moved, so it names no path outside itself. No output may replace one of `inputs`."""

    images: list[Labelled]
    classes: list[KindRecord]
    output: Path
    polygons: bool
    portable: bool
    inputs: list[Path]

    def paths(self, names: Iterable[str]) -> list[Path]:
        """The places for these outputs, once they are known to be safe."""
        paths = [self.output / name for name in names]
        check_outputs(paths, self.inputs)
        return paths
