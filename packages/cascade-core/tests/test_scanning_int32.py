"""Scanning where numpy's default integer has 32 bits, as on Windows before numpy 2."""

import numpy as np

from cascade_core import MultiGrainedScanner


def test_the_default_integer_does_not_change_the_columns(monkeypatch):
    X = np.random.default_rng(0).random((300, 201))
    y = X[:, 0] > 0.5
    # 60,000 patches times 50,000 draws is more than 2**31.
    scanner = MultiGrainedScanner(
        windows=[2], max_patches=50_000, n_estimators=1, learners=["extra"], random_state=0
    )
    expected = scanner.fit(X, y).transform(X[:5])
    arange = np.arange

    def arange_32(*limits, dtype=None):
        numbers = arange(*limits, dtype=dtype)
        return numbers.astype(np.int32) if dtype is None and numbers.dtype == np.int64 else numbers

    for module in ("grain", "learning", "patches", "window"):
        narrow = type(np)("numpy")
        vars(narrow).update(vars(np), arange=arange_32)
        monkeypatch.setattr(f"cascade_core._constructors.scanning.{module}.np", narrow)
    np.testing.assert_array_equal(scanner.fit(X, y).transform(X[:5]), expected)
