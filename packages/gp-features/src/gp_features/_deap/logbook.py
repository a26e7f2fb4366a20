"""The history of a search as DEAP keeps it."""

from collections.abc import Sequence
from typing import Any


def to_logbook(records: Sequence[dict[str, Any]]) -> Any:
    """Give a `deap.tools.Logbook` of the records."""
    from deap.tools import Logbook

    logbook = Logbook()
    logbook.header = list(records[0]) if records else None
    for record in records:
        logbook.record(**record)
    return logbook
