"""What any kind of teaching file comes to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cutline.batch.inputs import Input
from cutline.classify.classes import Names
from cutline.classify.teaching import Example
from cutline.core.errors import CutlineError
from cutline.io.images.stacks import read_stack


@dataclass(frozen=True, eq=False)
class Lesson:
    """Examples that are read one at a time, and what their files say of the classes.

    outlines: whether the marks number whole objects, rather than classes.
    notes: sentences on how the files were read. They are complete once all examples are taken.
    """

    examples: Iterator[Example]
    names: dict[int, str] = field(default_factory=dict)
    ignore: int | str | None = None
    background: str | None = None
    outlines: bool = False
    notes: list[str] = field(default_factory=list)

    def renamed(self, names: Sequence[str]) -> Names:
        """The user's names, if any. They may be for all the files' classes, or those learnt."""
        if len(names) == len(self.names):
            return dict(zip(sorted(self.names), names, strict=True))
        return names or self.names


def paired_planes(given: Input, marks: Path) -> list[tuple[Input, int | None]]:
    """Each plane of an image, with the page of its marks."""
    planes, pages = given.planes(), read_stack(marks)
    if pages is None and len(planes) == 1:
        return [(given, None)]
    stack = read_stack(given.path)
    if pages is None or stack is None or len(pages) != len(stack) or given.page == "all":
        raise CutlineError(
            f"{given.path} has {len(planes)} plane{'s' * (len(planes) > 1)} and {marks} has "
            f"{len(pages) if pages else 1}; mark a stack of the same size, leaving planes blank, "
            "or choose the marked plane with --page."
        )
    return [(plane, int(plane.page or 1)) for plane in planes]
