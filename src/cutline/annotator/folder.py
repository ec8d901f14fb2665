"""The images that the annotator works on: those of a folder and of its sub-folders."""

import contextlib
import functools
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cutline.annotator.sidecars import is_work, owner_of, work_path, works_in
from cutline.batch.inputs import Input
from cutline.core.errors import CutlineError
from cutline.io.folders import IMAGE_ENDINGS, find_files
from cutline.io.ledger import RECORDS, short_digest


@dataclass(frozen=True, eq=False)
class Folder:
    """`inputs` lie under `root`, in natural order. `notes` say what was left out.

    `whole` is false if the user named single images and not their folder.
    """

    root: Path
    inputs: list[Input]
    notes: tuple[str, ...] = ()
    whole: bool = True

    def name_of(self, given: Input | Path) -> str:
        """The path within the folder, such as "day1/a.png", as text that can be shown."""
        path = given.path if isinstance(given, Input) else given
        return self._within(path).encode(errors="replace").decode()

    @functools.cached_property
    def by_id(self) -> dict[str, Input]:
        """An image's id comes from its name, so it holds when others are added or removed."""
        return {short_digest(ascii(self._within(given.path)), 16): given for given in self.inputs}

    def worked(self) -> list[Input]:
        """An input for each file of saved work, with the page by which the store finds that."""
        pages: dict[Path, list[int | None]] = {}
        for folder in self._sub_folders:
            pages.update(works_in(folder))
        return [replace(g, page=page) for g in self.inputs for page in pages.get(g.path, ())]

    @functools.cached_property
    def _sub_folders(self) -> set[Path]:
        return {given.path.parent for given in self.inputs}

    def orphans(self) -> list[Path]:
        """The files of saved work whose image is gone, or has another name now."""
        if not self.whole:
            return []
        return [
            folder / name
            for folder, names in _walk(self.root, [])
            for name in sorted(names, key=natural_key)
            if is_work(name) and not owner_of(folder / name)[0].exists()
        ]

    def without(self, other: Path) -> "Folder":
        """Leave out a file or sub-folder that holds something else, such as masks."""
        kept = [given for given in self.inputs if not given.path.is_relative_to(other.resolve())]
        return replace(self, inputs=kept or self.inputs)

    def _within(self, path: Path) -> str:
        return str(path).removeprefix(str(self.root)).lstrip(os.sep).replace(os.sep, "/")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts "a2" before "a10", whatever the case."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


def open_folder(given: Path | list[Path], reading: Mapping[str, Any] | None = None) -> Folder:
    """The images of folders and all below them, or those that file names and globs name."""
    named = [given] if isinstance(given, Path) else given
    notes, paths, homes = list[str](), list[Path](), set[Path]()
    for each in named:
        if each.is_dir():
            found = _images_under(each.resolve(), notes)
            if not found:
                raise CutlineError(" ".join([f"{each} holds no image; check the name.", *notes]))
            homes.add(each.resolve())
        else:
            found = [path.parent.resolve() / path.name for path in find_files([each])]
            found.sort(key=lambda path: natural_key(str(path)))
            homes.update(path.parent for path in found)
        paths += found
    inputs = [Input(path, **(reading or {})) for path in dict.fromkeys(paths)]
    is_whole = len(named) == 1 and named[0].is_dir()
    return Folder(Path(os.path.commonpath(homes)), inputs, tuple(notes), is_whole)


def _images_under(root: Path, notes: list[str]) -> list[Path]:
    paths, outputs = [], set[Path]()
    links = written = 0
    for folder, names in _walk(root, notes):
        if folder != root:
            outputs.update(_outputs_in(folder))
        images = (name for name in names if name.lower().endswith(IMAGE_ENDINGS))
        for path in (folder / name for name in sorted(images, key=natural_key)):
            # The server shows nothing from outside the folder, so neither may a link in it.
            if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(root):
                links += 1
            elif path in outputs and not work_path(path).exists():
                written += 1
            elif path.is_file():
                paths.append(path)
    if links:
        notes.append(f"Left out links to other folders: {links}.")
    if written:
        notes.append(f"Left out pictures that cutline wrote into sub-folders: {written}.")
    return paths


def _walk(root: Path, notes: list[str]) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with the names of its files, before its sub-folders. Nothing hidden is listed."""

    def unreadable(error: OSError) -> None:
        notes.append(f"Left out {Path(error.filename).name}, which cannot be read.")

    for folder, inner, names in os.walk(root, onerror=unreadable):
        inner[:] = sorted((name for name in inner if not name.startswith(".")), key=natural_key)
        linked = (name for name in inner if Path(folder, name).is_symlink())
        notes.extend(f"Left out {name}, which is a link to another folder." for name in linked)
        yield Path(folder), [name for name in names if not name.startswith(".")]


def _outputs_in(folder: Path) -> Iterator[Path]:
    """The files that exports and other commands have recorded as theirs."""
    for record in (folder / RECORDS).glob("*.record"):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            yield from (folder / name for name in json.loads(record.read_bytes())["files"])
