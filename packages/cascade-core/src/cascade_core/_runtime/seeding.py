"""Seeds: one for a fit, and one for each estimator that the fit borrows."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state


def draw_seed(random_state: Any) -> int:
    """Draw a fit's one seed. For None it comes from the system, not from numpy's global state."""
    try:
        source = np.random.RandomState() if random_state is None else random_state
        return int(check_random_state(source).randint(2**31 - 1))
    except ValueError as error:
        raise ValueError(f"random_state is not valid: {error}") from None


def seeded_clone(estimator: Any, seed: int | np.random.Generator) -> Any:
    """Clone an estimator, and seed every part of it that the user left unseeded.

    A generator gives each part a seed of its own.
    """
    copy = clone(estimator)
    for name, value in copy.get_params().items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            own = seed.integers(2**31 - 1) if isinstance(seed, np.random.Generator) else seed
            copy.set_params(**{name: int(own)})
    return copy
