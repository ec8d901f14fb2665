"""Timing, and tables in Markdown."""

import time
from collections.abc import Callable, Sequence
from typing import Any


def timed(work: Callable[..., Any], *args: Any, **options: Any) -> tuple[Any, float]:
    """The result, and the milliseconds that it took."""
    start = time.perf_counter()
    result = work(*args, **options)
    return result, 1000 * (time.perf_counter() - start)


class Table:
    """Prints each row as it comes, since some runs are long."""

    def __init__(self, title: str, *columns: str) -> None:
        print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)

    def add(self, *cells: object) -> None:
        print(f"| {' | '.join(map(_cell, cells))} |", flush=True)


def _cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.3f}"


def mean_of(rows: Sequence[dict[str, float]], *names: str) -> list[float]:
    return [float(sum(row[name] for row in rows) / len(rows)) for name in names]
