"""Do constructed features help simple models? Ours beside gplearn's, at an equal budget.

The constructed features are added to the original columns. The tree reuses those that were built
for the logistic regression, so its times leave their construction out.
"""

from pathlib import Path
from typing import Any

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks.models import SymbolicPerClass
from benchmarks.options import parser_for
from benchmarks.scoring import print_summary, score_models
from gp_features import GPFeatureConstructor

LEARNERS = {
    "logistic regression": LogisticRegression(max_iter=2000),
    "tree of depth 4": DecisionTreeClassifier(max_depth=4),
}
CONSTRUCTORS = {"our features": GPFeatureConstructor(), "gplearn's": SymbolicPerClass()}


def with_and_without(name: str, learner: Any, memory: Path) -> dict[str, Any]:
    """Return `learner` alone and after each constructor, whose fits are shared through `memory`."""
    models = {name: make_pipeline(StandardScaler(), learner)}
    for label, constructor in CONSTRUCTORS.items():
        columns = make_union("passthrough", constructor)
        steps = (StandardScaler(), columns, StandardScaler(), learner)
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
