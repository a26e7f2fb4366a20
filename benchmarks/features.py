"""Do constructed features help other models? Both our searches beside gplearn's.

The constructed features are added to the original columns. Later learners reuse those that were
built for the logistic regression, so their times leave the construction out.
"""

from pathlib import Path
from typing import Any

from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks.models import SymbolicPerClass
from benchmarks.options import parser_for
from benchmarks.scoring import print_summary, score_models
from gp_features import GPFeatureConstructor
from gp_features.toolkit import PUBLISHED_OPERATORS

LEARNERS = {
    "logistic regression": LogisticRegression(max_iter=2000),
    "tree of depth 4": DecisionTreeClassifier(max_depth=4),
    "LightGBM": LGBMClassifier(n_jobs=1, verbose=-1),
}
CONSTRUCTORS = {
    "our features": GPFeatureConstructor(),
    "the published search's": GPFeatureConstructor(
        search="published", operators=PUBLISHED_OPERATORS, scaling="minmax", max_rows=None
    ),
    "gplearn's": make_pipeline(StandardScaler(), SymbolicPerClass()),
}


def with_and_without(name: str, learner: Any, memory: Path) -> dict[str, Any]:
    """Return `learner` alone and after each constructor, whose fits are shared through `memory`."""
    models = {name: make_pipeline(StandardScaler(), learner)}
    for label, constructor in CONSTRUCTORS.items():
        columns = make_union("passthrough", constructor)
        steps = (columns, StandardScaler(), learner)
        models[f"with {label}"] = make_pipeline(*steps, memory=str(memory))
    return models


def main() -> None:
    """Run the study."""
    sets = ["balance", "glass", "cleveland", "contraceptive", "car", "wine-red", "thyroid"]
    options = parser_for(__doc__, sets).parse_args()
    for name, learner in LEARNERS.items():
        models = with_and_without(name, learner, options.output / "cache" / "Pipeline")
        print_summary(options, name, score_models(options, name, models))


if __name__ == "__main__":
    main()
