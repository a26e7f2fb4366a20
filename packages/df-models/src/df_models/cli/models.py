"""From a name and options on the command line to an estimator."""

from argparse import Namespace
from typing import Any

import df_models
from df_models.cli.arguments import CLASSIFIERS, REGRESSORS

PEER_TREES = 200


def deep_forest(name: str, args: Namespace, *, verbose: bool = False) -> Any:
    """Build one of our models, with the parameters that the user set."""
    model_class = getattr(df_models, (CLASSIFIERS | REGRESSORS)[name])
    model = model_class.as_published() if args.published else model_class()
    settings = {"random_state": args.seed, "n_jobs": args.jobs, "verbose": int(verbose)}
    if args.max_time is not None:
        settings["max_time"] = args.max_time
    known = model.get_params()
    for parameter, value in args.set:
        if parameter not in known:
            raise ValueError(
                f"{name} has no parameter {parameter!r}. Its parameters are {', '.join(known)}."
            )
        settings[parameter] = value
    return model.set_params(**settings)


def peer(name: str, args: Namespace) -> Any:
    """Build one of scikit-learn's classifiers."""
    from sklearn import ensemble  # slow to import, and `fit` does not need it

    forest = {"n_estimators": PEER_TREES, "random_state": args.seed, "n_jobs": args.jobs}
    return {
        "random-forest": ensemble.RandomForestClassifier(**forest),
        "balanced-forest": ensemble.RandomForestClassifier(**forest, class_weight="balanced"),
        "extra-trees": ensemble.ExtraTreesClassifier(**forest),
        "boosting": ensemble.HistGradientBoostingClassifier(
            early_stopping=False,  # its validation split refuses a class of one row
            random_state=args.seed,
        ),
    }[name]


def load_model(args: Namespace) -> Any:
    """Load the saved model, to run quietly on this machine's cores."""
    return df_models.load(args.model).set_params(n_jobs=args.jobs, verbose=0)
