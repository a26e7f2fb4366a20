"""Refusing early what cannot fit in memory."""

import numpy as np


def require_memory(n_bytes: float, what: str, advice: str) -> None:
    """Raise MemoryError, with the advice, if the system would not grant so much at once."""
    try:
        np.empty(int(n_bytes), np.uint8)  # Pages that are never written cost nothing.
    except MemoryError:
        raise MemoryError(
            f"{what} would need at least {n_bytes / 1e9:,.1f} GB, which is more memory than this "
            f"process can have. {advice}"
        ) from None
