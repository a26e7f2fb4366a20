"""What one population's fitness sees: its target, rows, weights and context columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cascade_core.toolkit import Floats, Indices, Targets


def one_output(targets: Targets, output: int) -> Targets:
    """Keep one class against the rest, or one numeric output."""
    if targets.is_regression:
        return Targets.of_numbers(targets.numbers[[output]].T, targets.weights)
    return Targets.of_classes((targets.labels == output).astype(np.int32), 2, targets.weights)


def varies(targets: Targets) -> bool:
    """Tell whether the rows differ in their target, so that there is something to learn."""
    values = targets.numbers if targets.is_regression else targets.labels[None]
    return bool((values != values[:, :1]).any())


def sample_rows(
    targets: Targets, max_rows: int, rng: np.random.Generator
) -> tuple[Indices, Targets]:
    """Draw `max_rows` rows, or one for each class if that is more, and give their targets.

    Rare classes stay whole. The rows of a thinned class weigh more, so that it keeps its share.
    """
    counts = np.bincount(targets.labels)
    present = np.flatnonzero(counts)
    drawn: list[Indices] = []
    room = max_rows
    for label in present[np.argsort(counts[present], kind="stable")]:
        quota = min(counts[label], max(1, room // (len(present) - len(drawn))))
        drawn.append(rng.choice(np.flatnonzero(targets.labels == label), quota, replace=False))
        room -= quota
    rows = np.sort(np.concatenate(drawn))
    sample = targets.take(rows)
    thinning = counts[sample.labels] / np.bincount(sample.labels)[sample.labels]
    return rows, sample._replace(weights=sample.weights * thinning)


def balance(targets: Targets) -> Targets:
    """Give every class the same total weight."""
    totals = np.bincount(targets.labels, targets.weights)
    return targets._replace(weights=targets.weights * (totals.max() / totals[targets.labels]))


def standardised(context: NDArray[Any]) -> Floats:
    """Give each of (columns, rows) mean 0 and variance 1, or 0 if it is constant. Gaps become 0."""
    is_known = ~np.isnan(context)
    values = np.where(is_known, context, 0).astype(np.float64)
    values /= np.maximum(np.abs(values).max(axis=1, keepdims=True), 1e-300)
    values -= values.sum(axis=1, keepdims=True) / is_known.sum(axis=1, keepdims=True).clip(1)
    values *= is_known
    return np.asarray(values / np.maximum(values.std(axis=1, keepdims=True), 1e-9))


def most_related(context: NDArray[Any], targets: Targets, n_kept: int) -> NDArray[Any]:
    """Keep the columns that correlate most with a two-class or one-output target."""
    target = targets.numbers[0] if targets.is_regression else targets.labels
    # einsum casts as it goes, so the codes are never copied as floats.
    covariance = np.einsum("cr,r->c", context, target - target.mean())
    mean_square = np.einsum("cr,cr->c", context, context, dtype=np.float64) / len(target)
    spread = np.sqrt(np.maximum(mean_square - context.mean(axis=1) ** 2, 0))
    strength = np.abs(covariance) / np.where(spread > 0, spread, np.inf)
    return context[np.sort(np.argsort(-strength, kind="stable")[:n_kept])]
