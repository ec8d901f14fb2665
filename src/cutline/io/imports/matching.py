"""Find the image that each entry of a data set is about, by its name and its folders."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cutline.io.atomic import folded
from cutline.io.exports import layout
from cutline.io.images.raster import Page
from cutline.io.imports.entries import Entry

# Our exports name the page and pyramid level that were annotated, as in "stack-page3-level1".
_PART = re.compile(r"(.+?)(?:-page(\d+|all))?(?:-level(\d+))?")
# Label Studio puts eight hex digits before a name, and QuPath a series after it.
_DECORATIONS = re.compile(r"^[0-9a-f]{8}-| - .*$")


@dataclass(frozen=True)
class Match:
    """`part` is the page and the pyramid level, if the entry's name gives them."""

    entry: Entry
    part: tuple[Page, int] | None = None


@dataclass
class Matches:
    """The entries of each image; those of no image; and sentences on those that are unclear.

    by_position: whether one map was given to every image, of which it may cover only some.
    """

    found: dict[Path, list[Match]] = field(default_factory=dict)
    unmatched: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    by_position: bool = False


class ImageNames:
    """Looks images up by name or stem, whatever the case."""

    def __init__(self, images: Sequence[Path]) -> None:
        self._tables: tuple[dict[str, list[Path]], ...] = defaultdict(list), defaultdict(list)
        for path in images:
            self._tables[0][folded(path.name)].append(path)
            for stem in {folded(path.stem), folded(path.stem).removesuffix(".ome")}:
                self._tables[1][stem].append(path)

    def called(self, name: str) -> list[Path]:
        by_name, by_stem = self._tables
        return by_name.get(folded(name)) or by_stem.get(folded(name), [])


def match_entries(entries: Sequence[Entry], root: Path, images: Sequence[Path]) -> Matches:
    matches, names = Matches(), ImageNames(images)
    places = _Places(entries, root, images)
    claims = defaultdict(list)
    for entry in entries:
        name, part, candidates = _candidates(entry, names, places)
        scores = [
            (*places.score(entry, path), name in (path.name, path.stem)) for path in candidates
        ]
        best = [
            path for path, score in zip(candidates, scores, strict=True) if score == max(scores)
        ]
        if len(best) == 1:
            claims[best[0]].append((max(scores), Match(entry, part)))
        elif best:
            matches.problems.append(
                f"{entry.path} could be about {best[0]} or {best[1]}, so it was skipped; "
                "give it the image's whole name and folder."
            )
        else:
            matches.unmatched.append(entry)
    for path in (path for path in images if path in claims):
        top = max(score for score, _ in claims[path])
        chosen = [match for score, match in claims[path] if score == top]
        matches.unmatched += (match.entry for score, match in claims[path] if score != top)
        first = chosen[0]
        rivals = [match for match in chosen if not _go_together(match, first)]
        if rivals:
            matches.problems.append(
                f"{path} was skipped, since both {_told(first.entry)} and {_told(rivals[0].entry)} "
                "could be about it; import only the right one."
            )
        else:
            matches.found[path] = chosen
    return matches


def _go_together(one: Match, other: Match) -> bool:
    """Whether both can be about one file: about the same part of it, or about two of its pages."""
    if one.entry.folders != other.entry.folders:
        return False
    pages = [m.part[0] for m in (one, other) if m.part and isinstance(m.part[0], int)]
    return one.part == other.part or len(set(pages)) == 2


def _told(entry: Entry) -> str:
    inner = "/".join([*entry.folders, entry.names[0]])
    return str(entry.path) if entry.own_file else f"{inner} in {entry.path}"


def _candidates(
    entry: Entry, names: ImageNames, places: "_Places"
) -> tuple[str, tuple[Page, int] | None, list[Path]]:
    for name, part in _readings(entry):
        if paths := [path for path in names.called(name) if not places.conflict(entry, path)]:
            return name, part, paths
    return "", None, []


def _readings(entry: Entry) -> Iterator[tuple[str, tuple[Page, int] | None]]:
    """The names to look for, each with the page and level that it would stand for."""
    for name in filter(None, entry.names):
        yield name, None
        if (match := _PART.fullmatch(name)) and match[1] != name:
            page: Page = "all" if match[2] == "all" else int(match[2]) if match[2] else None
            yield match[1], (page, int(match[3] or 0))
    yield from ((_DECORATIONS.sub("", name), None) for name in entry.names)


class _Places:
    """Compares folders, so that labels/val/1.txt goes to images/val/1.jpg and to no other 1.jpg."""

    def __init__(self, entries: Sequence[Entry], root: Path, images: Sequence[Path]) -> None:
        self._own = layout.telling([root.parent.name if layout.is_role(root.name) else root.name])
        self._inner = {
            folder: layout.telling(folder.relative_to(root).parts)
            for folder in {path.parent for path in images}
        }
        self._stated = {
            folders: layout.telling(folders) for folders in {e.folders for e in entries}
        }
        self._all_inner = set[str]().union(*self._inner.values())
        self._all_stated = set[str]().union(*self._stated.values())

    def conflict(self, entry: Entry, image: Path) -> bool:
        """Whether one of the two lies in a folder that the other's side has too, but is not in."""
        stated, inner = set(self._stated[entry.folders]), set(self._inner[image.parent])
        actual = inner | set(self._own)
        if (actual & self._all_stated) - stated:
            return True
        return bool(inner and not inner & stated and (stated & self._all_inner) - actual)

    def score(self, entry: Entry, image: Path) -> tuple[int, int, bool, bool]:
        stated, inner = self._stated[entry.folders], self._inner[image.parent]
        actual = *self._own, *inner
        shared_end = len(os.path.commonprefix([stated[::-1], actual[::-1]]))  # noqa: RUF071
        # A COCO file may be named as the folder that it is about.
        told = {*stated, *([] if entry.own_file else [folded(entry.path.stem)])}
        return shared_end, len(told & set(actual)), set(inner) <= told, set(stated) <= set(actual)
