"""A progress bar with the time left, shown only on a terminal."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def progress(
    items: Sequence[Item] | Iterable[Item], label: str, total: int | None = None
) -> Iterable[Item]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(
        items, label, total, console=console, transient=True, disable=not console.is_terminal
    )
