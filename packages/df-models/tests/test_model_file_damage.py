import json
import pickle
import random
import subprocess
import sys
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest

from df_models import ModelFileError, load, save
from df_models.model_file import limits
from df_models.model_file.registry import PACKAGES

GOOD = Path(__file__).with_name("saved_models") / "forest.dforest"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.dforest"


def write(path, text, arrays=b"", compression=ZIP_DEFLATED):
    with ZipFile(path, "w", compression) as archive:
        archive.writestr("model.json", text)
        archive.writestr("arrays.bin", arrays)
    return path


def document(model, version=2):
    packages = {state.package: state.version for state in PACKAGES}
    return json.dumps(
        {"format": "dforest", "version": version, "packages": packages, "model": model}
    )


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps([1])])
def test_another_kind_of_file_is_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(ModelFileError, match=r"model\.dforest: it is not a model file"):
        load(path)


def test_a_missing_file_is_an_ordinary_os_error(path):
    with pytest.raises(FileNotFoundError):
        load(path)


def test_a_truncated_file_is_refused(path):
    content = GOOD.read_bytes()
    for length in range(1, len(content), 97):
        path.write_bytes(content[:length])
        with pytest.raises(ModelFileError, match="truncated"):
            load(path)


def test_a_flipped_bit_is_refused_or_changes_nothing(path):
    save(load(GOOD), path)
    content, rng = path.read_bytes(), random.Random(0)
    for _ in range(300):
        flipped = bytearray(content)
        flipped[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        path.write_bytes(flipped)
        try:
            model = load(path)
        except ModelFileError:
            continue
        save(model, path)
        assert path.read_bytes() == content


def test_a_newer_format_asks_for_an_upgrade(path):
    with pytest.raises(ModelFileError, match=r"newer format 3.*Upgrade"):
        load(write(path, document({"unheard of": []}, version=3)))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"estimator": ["pathlib.Path", {}]}, "unknown type 'pathlib.Path'"),
        ({"import": ["this"]}, "unknown type 'import'"),
        ({"estimator": ["GCForestClassifier", {}]}, "does not hold a fitted model"),
        ({"estimator": ["GCForestClassifier", {}, {"predict": 1}]}, "unknown attributes"),
        ({"estimator": ["GCForestClassifier", {}, {"cascade_": 1}]}, "cascade_ has the wrong type"),
        ({"record": ["Column", {"name": "a"}]}, "missing or unknown fields.*'kind'"),
        ({"record": ["Bags", {"seeds": [], "folds": []}]}, "Bags.seeds has the wrong type"),
        ({"array": ["|O", [1]]}, "dtype is not allowed"),
        ({"array": ["<f8", [2**31, 2**31]]}, "larger than the file"),
        ({"array": ["<f8", [-1]]}, "shape is not valid"),
        ({"array": ["|b1", [4]]}, "values that its dtype does not have"),
        ({"array": ["<U1", [1]]}, "values that its dtype does not have"),
        ({"objects": ["O", [1], [[]]]}, "text and numbers only"),
        ({"random_state": [[0] * 624, 10**6, 0, 0.0]}, "random state is not valid"),
        ({"dict": [[key, 0] for key in range(10_001)]}, "more items than the limit"),
        (json.loads("[" * 40 + "]" * 40), "nested deeper than the limit"),
    ],
)
def test_a_bad_description_is_refused(path, model, message):
    with pytest.raises(ModelFileError, match=message):
        load(write(path, document(model), b"\xff" * 4))


def test_bytes_after_the_last_array_are_refused(path):
    with ZipFile(GOOD) as archive:
        write(path, archive.read("model.json"), archive.read("arrays.bin") + b"more")
    with pytest.raises(ModelFileError, match="arrays that the model does not use"):
        load(path)


def test_nesting_too_deep_to_parse_is_refused(path):
    with pytest.raises(ModelFileError, match="damaged"):
        load(write(path, "[" * 100_000))


def test_a_zip_bomb_is_refused_before_it_is_unpacked(path):
    with pytest.raises(ModelFileError, match="100 times its size"):
        load(write(path, document(None), bytes(20 << 20)))
    with pytest.raises(ModelFileError, match="other than deflate"):
        load(write(path, document(None), compression=ZIP_BZIP2))


@pytest.mark.parametrize("limit", ["MAX_DOCUMENT_BYTES", "MAX_ARRAY_BYTES"])
def test_a_model_over_a_size_limit_is_neither_loaded_nor_saved(path, monkeypatch, limit):
    model = load(GOOD)
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(ModelFileError, match="over the limit of 100"):
        load(GOOD)
    with pytest.raises(ModelFileError, match="over the limit of 100"):
        save(model, path)


@pytest.mark.skipif(sys.platform != "linux", reason="The caps on time and memory need Linux.")
def test_a_mutated_file_is_refused_or_works():
    fuzzer = Path(__file__).with_name("fuzz_model_files.py")
    report = subprocess.check_output([sys.executable, fuzzer, "50"], text=True, timeout=300)
    *failures, outcomes = report.splitlines()
    assert failures == []
    assert json.loads(outcomes).keys() == {"refused", "worked"}
