"""Rectangular parts of an image."""

# Rows and columns, with their starts and stops given.
Window = tuple[slice, slice]


def whole(shape: tuple[int, ...]) -> Window:
    return slice(0, shape[0]), slice(0, shape[1])


def widened(window: Window, margin: int, shape: tuple[int, ...]) -> tuple[Window, Window]:
    """The window with a margin that stops at the edge of `shape`, and its place within that."""
    rows, columns = (
        slice(max(s.start - margin, 0), min(s.stop + margin, n))
        for s, n in zip(window, shape, strict=False)
    )
    down, across = (
        slice(s.start - w.start, s.stop - w.start)
        for s, w in zip(window, (rows, columns), strict=True)
    )
    return (rows, columns), (down, across)


def window_of(box: tuple[int, int, int, int]) -> Window:
    left, top, right, bottom = box
    return slice(top, bottom), slice(left, right)


def overlap(first: Window, second: Window) -> Window:
    rows, columns = (
        slice(max(a.start, b.start), min(a.stop, b.stop))
        for a, b in zip(first, second, strict=True)
    )
    return rows, columns


def within(part: Window, window: Window) -> Window:
    """Where a part lies in a window."""
    rows, columns = (
        slice(p.start - w.start, p.stop - w.start) for p, w in zip(part, window, strict=True)
    )
    return rows, columns
