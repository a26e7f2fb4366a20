"""Write a small model of each kind into this folder, with what it answers for `rows.csv`.

Later releases must still open these files, so run this only for a format that is not yet released.
"""

import json
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedKFold

import cascade_core as core
import df_models
from confidence_screening import BinnedScreener
from gp_features import GPFeatureConstructor

FOLDER = Path(__file__).parent
N_ROWS = 150


def training_table():
    rng = np.random.default_rng(0)
    a, b, c, noise = rng.normal(size=(4, N_ROWS)).round(2)
    colour = rng.choice(["red", "green", "blue"], N_ROWS)
    day = np.datetime64("2020-01-01") + rng.integers(400, size=N_ROWS)
    gappy = pl.Series(np.where(c > 1, np.nan, c), nan_to_null=True)
    X = pl.DataFrame({"a": a, "b": b, "c": gappy, "ok": a > c, "colour": colour, "day": day})
    amount = a * b + (colour == "red") + 0.2 * noise
    rows = [*range(N_ROWS), *range(10)]  # Repeated rows give a cascade a memory to save.
    return X[rows], amount[rows]


def models():
    forest = {"n_estimators": 4, "max_depth": 4, "random_state": 0}
    # A score that always improves keeps every layer, so that the files hold all kinds of state.
    scores = iter(range(10**6))
    deep = {**forest, "max_layers": 2, "scoring": lambda *_, **__: next(scores)}
    deep["learners"] = ("random", "extra")
    gp = {"population_size": 12, "n_generations": 3, "n_features_per_class": 2}
    scanner = core.MultiGrainedScanner(shape=(2, 2), windows=[(1, 2)], **forest)
    folds = StratifiedKFold(2, shuffle=True, random_state=0)
    return {
        "mdgp": df_models.MDGPForestClassifier(**deep, **gp),
        "dbc": df_models.DBCForestClassifier(**deep, bin_size=10),
        "dbc_scanning": df_models.DBCForestClassifier(**deep, scanner=scanner),
        "gcforestcs": df_models.GCForestCSClassifier(**deep, cv=folds),
        "gcforest": df_models.GCForestClassifier(**deep, decision=1 - np.eye(3)),
        "gcforest_regressor": df_models.GCForestRegressor(**deep),
        "cascade": core.CascadeClassifier(**deep, screen=BinnedScreener(bin_size=10)),
        "cascade_regressor": core.CascadeRegressor(**deep, final_estimator="extra"),
        "forest": core.BinnedForestClassifier(**forest, class_weight={"low": 2}, oob_score=True),
        "forest_regressor": core.BinnedForestRegressor(**forest),
        "gp": GPFeatureConstructor(**gp, random_state=0),
        "scanning": scanner,
    }


def main():
    X, amount = training_table()
    labels = np.array(["low", "mid", "high"])[np.digitize(amount, [0, 1])]
    X[:8].write_csv(FOLDER / "rows.csv")
    expected = {}
    for name, model in models().items():
        table = X.select("a", "b", "c", "ok") if "scanning" in name else X
        model.fit(table, amount if "regressor" in name else labels)
        if "scoring" in model.get_params():
            model.set_params(scoring=type(model)().scoring)
        df_models.save(model, FOLDER / f"{name}.dforest")
        methods = [m for m in ("predict", "predict_proba", "transform") if hasattr(model, m)]
        expected[name] = {method: getattr(model, method)(X[:8]).tolist() for method in methods}
    lines = [f"{json.dumps(name)}: {json.dumps(answers)}" for name, answers in expected.items()]
    (FOLDER / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
