"""How often the search finds a known formula among columns of noise.

A table has 2,000 rows, a law's inputs and 20 idle columns. Its three classes are ranges of the
law's value, and 3% of the labels are drawn anew. A search finds the law if one of its three most
important formulas reads only the law's inputs, and has a rank correlation of 0.99 with it on new
rows. With --cascade, the study gives MDGP-Forest's error on the new rows instead.
"""

import argparse
import time
from collections.abc import Callable
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import spearmanr

from benchmarks.tables import figure, percent, print_row, start_table
from df_models import MDGPForestClassifier
from gp_features import GPFeatureConstructor

N_ROWS, N_IDLE, LABEL_NOISE = 2000, 20, 0.03

# Each input is uniform over the range that is its default.
LAWS: dict[str, Callable[..., Any]] = {
    "kinetic energy": lambda m=(1, 50), v=(1, 30): m * v**2 / 2,
    "gravity": lambda a=(1, 9), b=(10, 90), r=(1, 5): a * b / r**2,
    "pendulum": lambda s=(0.1, 3), g=(1, 25): np.sqrt(s / g),
    "standard score": lambda x=(0, 100), m=(30, 70), s=(2, 20): (x - m) / s,
    "Cobb-Douglas": lambda a=(1, 2), k=(1, 100), w=(1, 100): a * k**0.3 * w**0.7,
    "compound interest": lambda p=(100, 1000), r=(0.01, 0.15), t=(1, 30): p * (1 + r) ** t,
    "Michaelis-Menten": lambda v=(1, 5), s=(0.1, 10), k=(0.5, 8): v * s / (k + s),
    "discriminant": lambda a=(0, 3), b=(-6, 6), c=(0, 3): b**2 - 4 * a * c,
    "weighted sum": lambda a=(0, 10), b=(0, 900), c=(0, 1): 2 * a + 0.03 * b - 15 * c,
    "isothermal work": lambda n=(1, 5), v=(1, 50), u=(1, 50): n * np.log(v / u),
    "Arrhenius": lambda a=(1, 20), e=(2000, 9000), t=(250, 500): a * np.exp(-e / (8.3 * t)),
    "Poiseuille": lambda p=(1, 9), r=(1, 2), e=(1, 4), s=(1, 6): p * r**4 / (e * s),
    "weighted mean": lambda a=(1, 9), b=(1, 9), x=(0, 99), y=(0, 99): (a * x + b * y) / (a + b),
    "ellipse": lambda x=(0, 8), y=(0, 100): (x - 3) ** 2 + (y - 60) ** 2 / 100,
    "drag": lambda rho=(0.5, 1.5), v=(5, 40), a=(1, 4): rho * v**2 * a,
    "body surface": lambda w=(20, 130), h=(90, 210): w**0.425 * h**0.725,
    "creatinine": lambda age=(18, 90), w=(45, 120), c=(0.5, 3): (140 - age) * w / c,
    "anion gap": lambda na=(130, 150), cl=(95, 112), b=(15, 30): na - cl - b,
    "braking": lambda v=(5, 40), t=(0.5, 3), f=(0.3, 0.9): v * t + v**2 / (19.6 * f),
    "resonance": lambda s=(1e-6, 1e-4), c=(1e-9, 1e-7): 1 / np.sqrt(s * c),
    "divider": lambda v=(3, 24), a=(100, 5000), b=(100, 5000): v * b / (a + b),
    "radiation": lambda e=(0.1, 1), t=(400, 900), u=(250, 400): e * (t**4 - u**4),
    "torque": lambda r=(0.1, 2), f=(10, 90), angle=(0, 3.1): r * f * np.sin(angle),
    "bottleneck": lambda a=(1, 9), b=(1, 9), n=(1, 5): np.minimum(a, b) / n,
}


class Problem(NamedTuple):
    """A law's training rows, and as many new ones with the law's value."""

    X: pd.DataFrame
    y: NDArray[np.intp]
    new_X: pd.DataFrame
    new_y: NDArray[np.intp]
    new_values: NDArray[np.float64]


def draw(law: Callable[..., Any], seed: int) -> Problem:
    """Make a law's table."""
    rng, size = np.random.default_rng(seed), 2 * N_ROWS
    spans = {name: each.default for name, each in signature(law).parameters.items()}
    inputs = {name: rng.uniform(*span, size) for name, span in spans.items()}
    idle = {f"idle{i}": rng.lognormal(rng.normal(0, 2), 0.5, size) for i in range(N_IDLE)}
    X, values = pd.DataFrame(inputs | idle).sample(frac=1, axis=1, random_state=seed), law(**inputs)
    y = np.quantile(values, [0.45, 0.8]).searchsorted(values)
    y = np.where(rng.random(size) < LABEL_NOISE, rng.choice(y, size), y)
    return Problem(X[:N_ROWS], y[:N_ROWS], X[N_ROWS:], y[N_ROWS:], values[N_ROWS:])


def search(problem: Problem, seed: int) -> tuple[bool, float, str]:
    """Return whether the law was found, the CPU seconds, and the most important formula."""
    started = time.process_time()
    gp = GPFeatureConstructor(random_state=seed).fit(problem.X, problem.y)
    seconds = time.process_time() - started
    ranked = sorted(
        zip(gp.formulas_, gp.transform(problem.new_X).T, strict=True),
        key=lambda pair: -pair[0].importance,
    )
    is_found = any(
        "idle" not in formula.text and abs(spearmanr(column, problem.new_values)[0]) >= 0.99
        for formula, column in ranked[:3]
    )
    return is_found, seconds, ranked[0][0].text


def errors(problem: Problem, seed: int) -> list[float]:
    """Return MDGP-Forest's error on the new rows, with its search and without."""
    models = (
        MDGPForestClassifier(random_state=seed),
        MDGPForestClassifier(random_state=seed, n_features_per_class=0),
    )
    return [1 - m.fit(problem.X, problem.y).score(problem.new_X, problem.new_y) for m in models]


def study_search(seeds: list[int]) -> None:
    """Print how often each law is found."""
    search(draw(LAWS["gravity"], 0), 0)  # Loads the kernels.
    start_table("Laws found", "Law", "Found, %", "CPU, s", "The first seed's best formula")
    means = []
    for name, law in LAWS.items():
        found, seconds, texts = zip(*(search(draw(law, s), s) for s in seeds), strict=True)
        means.append((np.mean(found), np.mean(seconds)))
        print_row(name, percent(means[-1][0], 0), figure(means[-1][1]), f"`{texts[0]}`")
    found, seconds = np.mean(means, axis=0)
    print_row("mean", percent(found, 0), figure(seconds), "")


def study_cascade(seeds: list[int]) -> None:
    """Print what the search is worth to MDGP-Forest."""
    start_table("MDGP-Forest's error, %", "Law", "With GP", "Without")
    means = []
    for name, law in LAWS.items():
        means.append(np.mean([errors(draw(law, seed), seed) for seed in seeds], axis=0))
        print_row(name, *map(percent, means[-1]))
    print_row("mean", *map(percent, np.mean(means, axis=0)))


def main() -> None:
    """Run the study."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--cascade", action="store_true", help="fit MDGP-Forest instead")
    options = parser.parse_args()
    (study_cascade if options.cascade else study_search)(options.seeds)


if __name__ == "__main__":
    main()
