"""Progress bars with the time left, shown only on a terminal."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any


@contextlib.contextmanager
def progress_bars() -> Iterator[Callable[..., Iterable[Any]]]:
    """Yield `bar(items, label, total)`, which shows a bar while its items are taken."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as display:

        def bar(items: Iterable[Any], label: str, total: int) -> Iterator[Any]:
            task = display.add_task(label, total=total)
            for item in items:
                yield item
                display.advance(task)
            display.remove_task(task)

        yield bar
