"""Progress reports of a long fit."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event


class Monitor:
    """Is told of a fit's progress.

    With `verbose`, it prints messages on stderr. A subclass can draw a bar as well.
    """

    def __init__(self, verbose: int = 0) -> None:
        self.verbose = verbose

    def begin_layer(self, number: int) -> None:
        """Note that the stages that follow belong to this layer of a cascade."""

    def stage(self, name: str, total: int) -> None:
        """Begin a stage of `total` steps."""

    def advance(self, n: int = 1) -> None:
        """Count `n` finished steps of the current stage."""

    def say(self, message: str) -> None:
        """Report one line."""
        if self.verbose:
            print(message, file=sys.stderr)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Surround one fit, and say so if it has to compile."""
        with event.install_listener("numba:compile", _CompileNotice(self)):
            yield


class _CompileNotice(event.Listener):
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._told = False

    def on_start(self, event: event.Event) -> None:
        if not self._told:
            self._told = True
            self._monitor.say("Compiling for the first time; later runs will start at once.")

    def on_end(self, event: event.Event) -> None:
        """Nothing to add."""
