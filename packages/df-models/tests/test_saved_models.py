"""Every file in `saved_models` must open, whole, for good."""

import json
import pickle
import re
from pathlib import Path
from zipfile import ZipFile

import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone, is_classifier

from df_models import ModelFileError, load, save
from df_models._cli import main
from df_models.model_file.registry import MODELS

SAVED = Path(__file__).with_name("saved_models")
each_file = pytest.mark.parametrize(
    "path", sorted(SAVED.rglob("*.dforest")), ids=lambda path: str(path.relative_to(SAVED))
)


def recorded(path, name):
    return json.loads(path.with_name(f"{name}.json").read_text())[path.stem]


@each_file
def test_it_gives_its_answers_also_once_saved_again(path, tmp_path):
    save(load(path), tmp_path / "again")
    for model in (load(path), load(tmp_path / "again")):
        for method, expected in recorded(path, "expected").items():
            answers = getattr(model, method)(pl.read_csv(path.with_name("rows.csv")))
            if answers.dtype.kind == "f":
                assert_allclose(answers, expected, rtol=1e-9, atol=1e-12)  # Processors round apart.
            else:
                assert answers.tolist() == expected


@each_file
def test_it_has_its_importances_and_formulas(path):
    model, expected = load(path), recorded(path, "explained")
    assert_allclose(getattr(model, "feature_importances_", []), expected.get("importances", []))
    formulas = getattr(model, "formulas_", [])
    if isinstance(formulas, dict):
        formulas = [formula for layer in formulas.values() for formula in layer]
    assert list(map(str, formulas)) == expected.get("formulas", [])


@each_file
def test_the_command_predicts_with_it_or_says_why_not(path, capsys):
    expected = recorded(path, "expected")
    code = main(
        [
            "predict",
            str(path),
            str(path.with_name("rows.csv")),
            *["--proba"] * is_classifier(load(path)),
        ]
    )
    printed = capsys.readouterr()
    if "predict" not in expected:
        assert (code, "predicts nothing" in printed.err) == (1, True)
        return
    predictions = pl.read_csv(printed.out.encode())["prediction"].to_list()
    assert predictions == pytest.approx(expected["predict"])


@each_file
def test_the_command_reports_on_it_or_says_why_not(path, tmp_path, capsys):
    expected = recorded(path, "explained").get("headlines")
    code = main(["report", str(path), "--output", str(tmp_path / "report.html")])
    if expected is None:
        assert (code, type(load(path)).__name__ in capsys.readouterr().err) == (1, True)
        return
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert dict(re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", page)).items() >= expected.items()


@each_file
def test_it_can_be_saved_pickled_and_cloned(path, tmp_path):
    model = load(path)
    save(model, tmp_path / "first")
    save(pickle.loads(pickle.dumps(load(tmp_path / "first"))), tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert repr(clone(model)) == repr(model)


@pytest.mark.parametrize("folder", sorted({path.parent for path in SAVED.rglob("*.dforest")}))
def test_every_format_has_a_file_of_every_kind_of_model(folder):
    assert {type(load(path)) for path in folder.glob("*.dforest")} == set(MODELS.values())


def test_a_package_newer_than_this_release_asks_for_an_upgrade(tmp_path):
    save(load(SAVED / "forest.dforest"), tmp_path / "now")
    with ZipFile(tmp_path / "now") as now, ZipFile(tmp_path / "later", "w") as later:
        document = json.loads(now.read("model.json"))
        document["packages"]["gp_features"] = 99
        later.writestr("model.json", json.dumps(document))
        later.writestr("arrays.bin", now.read("arrays.bin"))
    with pytest.raises(ModelFileError, match=r"newer version 99 of gp_features.*Upgrade"):
        load(tmp_path / "later")
