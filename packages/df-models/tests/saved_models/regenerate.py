"""Write a small model of each kind in the present format, with what it answers for `rows.csv`.

Later releases must still open these files. Format 1's lie beside this script, and each later
format has a folder: once that is released, name a new `FOLDER`.
"""

import json
import re
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedKFold

import cascade_core as core
import df_models
from confidence_screening import BinnedScreener
from gp_features import GPFeatureConstructor

FOLDER = Path(__file__).with_name("format_2")
N_ROWS = 150


def training_table():
    rng = np.random.default_rng(0)
    a, b, c, noise = rng.normal(size=(4, N_ROWS)).round(2)
    colour = rng.choice(["red", "green", "blue"], N_ROWS)
    day = np.datetime64("2020-01-01") + rng.integers(400, size=N_ROWS)
    gappy = pl.Series(np.where(c > 1, np.nan, c), nan_to_null=True)
    X = pl.DataFrame({"a": a, "b": b, "c": gappy, "ok": a > c, "colour": colour, "day": day})
    shop = rng.integers(12, size=N_ROWS)
    amount = a * b + (colour == "red") + shop % 2 + 0.2 * noise - 0.5
    words = rng.choice([f"word{i}" for i in range(30)], (N_ROWS, 6))
    notes = [
        " ".join([*own, "went " + ("well" if high else "badly")])
        for own, high in zip(words, amount > 1, strict=True)
    ]
    X = X.with_columns(shop=pl.Series([f"shop {i}" for i in shop]), note=pl.Series(notes))
    rows = [*range(N_ROWS), *range(60)]  # Repeated rows give a cascade a memory to save.
    return X[rows], amount[rows]


def models():
    forest = {"n_estimators": 4, "max_depth": 4, "random_state": 0}
    # A score that always improves keeps every layer, so that the files hold all kinds of state.
    scores = iter(range(10**6))
    deep = {**forest, "max_layers": 2, "scoring": lambda *_, **__: next(scores)}
    deep["learners"] = ("random", "boosted", "network")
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
        "cascade": core.CascadeClassifier(
            **deep, constructor=GPFeatureConstructor(**gp), screen=BinnedScreener(bin_size=10)
        ),
        "cascade_regressor": core.CascadeRegressor(**deep, final_estimator="extra"),
        "forest": core.BinnedForestClassifier(**forest, class_weight={"low": 2}, oob_score=True),
        "forest_regressor": core.BinnedForestRegressor(**forest),
        "gp": GPFeatureConstructor(**gp, random_state=0),
        "scanning": scanner,
    }


def main():
    X, amount = training_table()
    labels = np.array(["low", "mid", "high"])[np.digitize(amount, [0, 1])]
    FOLDER.mkdir(exist_ok=True)
    X[:8].write_csv(FOLDER / "rows.csv")
    expected, explained = {}, {}
    for name, model in models().items():
        table = X.select("a", "b", "c", "ok") if "scanning" in name else X
        y = pl.Series("amount", amount if "regressor" in name else labels)
        is_validated = name in ("gcforestcs", "gcforest_regressor")
        model.fit(table, y, **({"X_val": table[:40], "y_val": y[:40]} if is_validated else {}))
        if "scoring" in model.get_params():
            model.set_params(scoring=type(model)().scoring)
        df_models.save(model, FOLDER / f"{name}.dforest")
        methods = [m for m in ("predict", "predict_proba", "transform") if hasattr(model, m)]
        expected[name] = {method: getattr(model, method)(X[:8]).tolist() for method in methods}
        explained[name] = explain(model)
    for kind, by_name in (("expected", expected), ("explained", explained)):
        lines = [f"{json.dumps(name)}: {json.dumps(found)}" for name, found in by_name.items()]
        (FOLDER / f"{kind}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def explain(model):
    found = {"importances": list(getattr(model, "feature_importances_", []))}
    formulas = getattr(model, "formulas_", [])
    if isinstance(formulas, dict):
        formulas = [formula for layer in formulas.values() for formula in layer]
    found["formulas"] = list(map(str, formulas))
    if hasattr(model, "history_"):
        with tempfile.TemporaryDirectory() as folder:
            df_models.write_report(model, page := Path(folder, "report.html"))
            found["headlines"] = dict(
                re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", page.read_text("utf-8"))
            )
    return found


if __name__ == "__main__":
    main()
