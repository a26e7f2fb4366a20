"""`dforest demo`: two deep forests and a random forest on data that needs no download."""

import logging
from argparse import Namespace
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split

from df_models import DBCForestClassifier, MDGPForestClassifier
from df_models._cli.models import peer
from df_models._cli.summary import percent
from df_models._evaluation.metrics import METRICS, Confusion
from df_models._support.wording import aligned

log = logging.getLogger(__name__)

FORMULAS_SHOWN = 3
INTRODUCTION = """\
The balance-scale problem: given a weight and its distance on each side, does the scale tip left,
tip right or, rarely, balance? The answer lies in products of columns, which trees find hard.
Each model, with its default settings, learns {train} cases and is tested on the other {test}."""


def run(args: Namespace) -> None:
    """Carry out the command."""
    X, y = balance_scale()
    train, test = train_test_split(
        np.arange(len(y)), test_size=1 / 3, stratify=y, random_state=args.seed
    )
    X_train, X_test, y_train, y_test = X.take(train), X.take(test), y[train], y[test]
    print(INTRODUCTION.format(train=len(y_train), test=len(y_test)), end="\n\n", flush=True)
    settings: dict[str, Any] = {
        "random_state": args.seed,
        "n_jobs": args.jobs,
        "verbose": int(not args.quiet),
    }
    models = {
        "MDGP-Forest": MDGPForestClassifier(**settings),
        "DBC-Forest": DBCForestClassifier(**settings),
        "random forest": peer("random-forest", args),
    }
    results = {}
    for name, model in models.items():
        log.info(f"Training {name}.")
        results[name] = Confusion.of(y_test, model.fit(X_train, y_train).predict(X_test))
    print(_side_by_side(results), _formulas(models["MDGP-Forest"]), sep="\n\n")


def balance_scale() -> tuple[pa.Table, NDArray[np.str_]]:
    """Return all 625 ways to hang a weight of 1 to 5 at a distance of 1 to 5 on each side."""
    names = ["left_weight", "left_distance", "right_weight", "right_distance"]
    columns = np.array(list(product(range(1, 6), repeat=4))).T
    moment = columns[2] * columns[3] - columns[0] * columns[1]
    X = pa.table(list(columns), names=names)
    return X, np.array(["left", "balanced", "right"])[np.sign(moment) + 1]


def _side_by_side(results: dict[str, Confusion]) -> str:
    confusions = list(results.values())
    rows = [["test results, %", *results]]
    for i, label in enumerate(confusions[0].classes):
        name = f"{label} ({confusions[0].support[i]} rows)"
        rows.append([f"recall of {name}", *(percent(each.recall[i]) for each in confusions)])
        rows.append([f"F1 of {name}", *(percent(each.f1[i]) for each in confusions)])
    for key in ("f1_macro", "accuracy"):
        rows.append([METRICS[key], *(percent(each.scores()[key]) for each in confusions)])
    return aligned(rows)


def _formulas(model: MDGPForestClassifier) -> str:
    formulas = model.formulas_[min(model.formulas_)] if model.formulas_ else []
    if not formulas:
        return "MDGP-Forest found no formula that was worth keeping."
    formulas.sort(key=lambda formula: -formula.importance)
    lines = [f"  {formula.label}: {formula}" for formula in formulas[:FORMULAS_SHOWN]]
    return "\n".join(["What MDGP-Forest found, and the class that it was looking for:", *lines])
