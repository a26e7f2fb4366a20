"""What cannot fit is refused early, with the setting that would help."""

from types import SimpleNamespace

import numpy as np
import pytest

from cascade_core import BinnedForestClassifier, CascadeClassifier, MultiGrainedScanner
from cascade_core._runtime import memory


@pytest.fixture
def one_megabyte(monkeypatch):
    def empty(n_bytes, _):
        if n_bytes > 1e6:
            raise MemoryError

    monkeypatch.setattr(memory, "np", SimpleNamespace(empty=empty, uint8=np.uint8))


def noise(n_rows, n_columns, n_classes):
    rng = np.random.default_rng(0)
    return rng.random((n_rows, n_columns)), np.arange(n_rows) % n_classes


def test_the_system_is_asked():
    memory.require_memory(1e6, "A little", "")
    with pytest.raises(MemoryError, match=r"A lot would need at least 1,000,000,000.0 GB.*Do less"):
        memory.require_memory(1e18, "A lot", "Do less.")


def test_too_many_classes_are_refused_before_any_tree(one_megabyte, monkeypatch):
    monkeypatch.setattr("cascade_core._cascade.layer.grow_forests", None)
    with pytest.raises(MemoryError, match=r"1,000 rows and 50 classes.*large_table"):
        CascadeClassifier().fit(*noise(1000, 3, 50))


def test_too_many_trees_are_refused_after_the_first(one_megabyte):
    BinnedForestClassifier(n_estimators=5).fit(*noise(2000, 3, 2))
    with pytest.raises(MemoryError, match="Lower n_estimators"):
        BinnedForestClassifier(n_estimators=10**6).fit(*noise(2000, 3, 2))


def test_too_fine_a_scan_is_refused(one_megabyte):
    with pytest.raises(MemoryError, match="pooling"):
        MultiGrainedScanner(shape=(20, 20), pooling=1).fit(*noise(300, 400, 10))
