"""From a name and options on the command line to an estimator."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from sklearn import ensemble

import df_models
from df_models._cli.arguments import CLASSIFIERS, REGRESSORS
from df_models._models.base import Predictor

PEER_TREES = 200


def deep_forests(names: Sequence[str], args: Namespace, *, verbose: bool = False) -> dict[str, Any]:
    """Build our models. A parameter that the user set goes to each one that has it."""
    classes = {name: getattr(df_models, (CLASSIFIERS | REGRESSORS)[name]) for name in names}
    models = {
        name: cls.as_published() if args.published else cls() for name, cls in classes.items()
    }
    known = {parameter for model in models.values() for parameter in model.get_params()}
    for parameter, _ in args.set:
        if parameter not in known:
            choices = ", ".join(sorted(known)) or "nothing without a deep forest"
            raise ValueError(f"There is no parameter {parameter!r}. --set takes {choices}.")
    settings = {
        "random_state": args.seed,
        "n_jobs": args.jobs,
        "max_time": args.max_time,
        "verbose": int(verbose),
        **dict(args.set),
    }
    for model in models.values():
        model.set_params(**{key: settings[key] for key in settings.keys() & model.get_params()})
    return models


def peer(name: str, args: Namespace, *, regression: bool = False) -> Any:
    """Build one of scikit-learn's classifiers or regressors."""
    if regression and name == "balanced-forest":
        raise ValueError("balanced-forest weighs classes, so it cannot predict a quantity.")
    forest = {"n_estimators": PEER_TREES, "random_state": args.seed, "n_jobs": args.jobs}
    family, settings = {
        "random-forest": ("RandomForest", forest),
        "balanced-forest": ("RandomForest", forest | {"class_weight": "balanced"}),
        "extra-trees": ("ExtraTrees", forest),
        # The validation split of early stopping refuses a class of one row.
        "boosting": ("HistGradientBoosting", {"early_stopping": False, "random_state": args.seed}),
    }[name]
    return getattr(ensemble, family + ("Regressor" if regression else "Classifier"))(**settings)


def load_model(args: Namespace) -> Predictor:
    """Load the saved model, to run quietly on this machine's cores."""
    model = df_models.load(args.model)
    if not isinstance(model, Predictor):
        raise ValueError(
            f"{args.model} holds a {type(model).__name__}, which makes columns and predicts "
            "nothing. Load it in Python, and call its transform."
        )
    model.set_params(n_jobs=args.jobs, verbose=0)
    return model
