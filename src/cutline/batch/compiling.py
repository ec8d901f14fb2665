"""Compile the kernels of a job side by side, ahead of their use.

`kernels.txt` lists every call of a kernel with the jobs that make it, in the order of first use.
`python -m tests.rehearsals` writes it, from runs of the jobs themselves.
"""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from cutline.core.errors import CutlineError
from cutline.kernels.compilers import Compilers
from cutline.kernels.threads import thread_count

LIST = Path(__file__).with_name("kernels.txt")

# These stand for the further calls that the default methods make for a large photo, and for other
# inputs and options.
LARGE, OTHER = "large", "other"
DEFAULTS = ("cut", "matte", "segment", "superpixels", "learn", "apply", "objects", LARGE, OTHER)


def listed_calls(jobs: Iterable[str] | None = None) -> list[str]:
    """The calls of these jobs in turn, or of all. A paper's job is named as in "cut:rw"."""
    rows = [line.split("\t") for line in LIST.read_text(encoding="utf-8").splitlines()[1:]]
    if jobs is None:
        return [call for call, _ in rows]
    return list(dict.fromkeys(call for job in jobs for call, by in rows if job in by.split()))


def side_by_side(*jobs: str) -> Compilers:
    """For a `with` block that runs these jobs: once it has to compile, the other cores join in."""
    return Compilers(lambda: listed_calls(jobs), thread_count() - 1)


@contextlib.contextmanager
def in_background(*jobs: str) -> Iterator[None]:
    """Compile these jobs in turn, in other processes, until they are done or the block ends."""

    def calls() -> list[str]:
        # The last call is compiled first. This process may be working on the first job too.
        first = listed_calls(jobs[:1])
        return listed_calls(jobs)[len(first) :][::-1] + first

    with Compilers(calls, max(1, thread_count() - 1)) as compilers:
        compilers.start()
        yield


def compile_all(calls: list[str]) -> Iterator[None]:
    """Yield as each call's kernel is found in the cache, or stored there."""
    with Compilers(lambda: calls[::-1], thread_count()) as compilers:
        for failure in compilers.finish():
            if failure:
                raise CutlineError(f"Cannot compile {failure}.")
            yield None
