"""The progress bar of a fit."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from cascade_core import Monitor


class ProgressBar(Monitor):
    """Shows the stage in hand as a bar on stderr, under a line for each finished layer."""

    def __init__(self) -> None:
        super().__init__(verbose=1)
        self._bar = tqdm(disable=True)
        self._prefix = ""

    def begin_layer(self, number: int) -> None:
        """Name the layer in the bars that follow."""
        self._prefix = f"Layer {number}, "

    def stage(self, name: str, total: int) -> None:
        """Replace the bar with a new stage's."""
        self._bar.close()
        self._bar = tqdm(
            desc=self._prefix + name,
            total=total,
            leave=False,
            bar_format="{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}]",
        )

    def advance(self, n: int = 1) -> None:
        """Move the bar."""
        self._bar.update(n)

    def say(self, message: str) -> None:
        """Print a line above the bar."""
        tqdm.write(message, file=sys.stderr)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Surround one fit, and clear the bar however it ends."""
        try:
            with super().watching():
                yield
        finally:
            self._bar.close()
