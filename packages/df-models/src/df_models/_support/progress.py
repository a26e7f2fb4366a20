"""The progress of long work: a bar on a terminal, and a few plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

_FIRST_LINE_SECONDS = 5


def can_draw_bars() -> bool:
    """Tell whether stderr is a terminal, where a line can be drawn over."""
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def counting(
    work: str, unit: str, total: int | None = None, *, shown: bool = True
) -> Iterator[Callable[[int], object]]:
    """Yield a function to call with each number of `unit` that are done."""
    if shown and not can_draw_bars():
        yield _Lines(work, unit, total).advance
        return
    delay = 0 if total else 2
    with tqdm(None, work, total, False, unit=f" {unit}", delay=delay, disable=not shown) as bar:
        yield bar.update


class _Lines:
    """Prints a line each time that the work has taken twice as long."""

    def __init__(self, work: str, unit: str, total: int | None) -> None:
        self._work, self._unit = work, f"of {total:,} {unit}" if total else unit
        self._started, self._next_line, self._done = time.monotonic(), _FIRST_LINE_SECONDS, 0
        if total:
            print(f"{work}: {total:,} {unit}.", file=sys.stderr)

    def advance(self, n: int) -> None:
        self._done += n
        if (seconds := int(time.monotonic() - self._started)) >= self._next_line:
            print(f"{self._work}: {self._done:,} {self._unit} in {seconds} s.", file=sys.stderr)
            self._next_line = 2 * seconds
