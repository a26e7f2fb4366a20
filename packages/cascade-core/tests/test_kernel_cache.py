"""A cached kernel is used again exactly when it is whole and nothing in it has changed."""

import importlib
import os
import subprocess
import sys

import numba
import pytest

SOURCES = {
    "toy_constants": "SCALE = 2\nOFFSET = 100\nUNUSED = 0\n",
    "toy_records": """
from collections import namedtuple
Pair = namedtuple("Pair", "first second")
Nest = namedtuple("Nest", "pair")
Span = namedtuple("Span", "low high")
""",
    "toy_steps": """
from cascade_core.toolkit import subkernel
from toy_constants import SCALE
from toy_records import Span
@subkernel
def step(x, extra=0):
    return x * SCALE + Span(0, 10).low + extra
""",
    "toy_kernel": """
import toy_constants
from cascade_core.toolkit import kernel
from toy_records import Nest, Pair
@kernel
def total(nest):
    return step(nest.pair.first) + toy_constants.OFFSET
from toy_steps import step  # Unknown when the kernel is defined.
def run():
    return total(Nest(Pair(3, 4))), "cached" if total.stats.cache_hits else "compiled"
""",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Return a function that imports the toy modules afresh."""
    for name, source in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))

    def forget():
        for name in SOURCES:
            sys.modules.pop(name, None)

    def import_afresh():
        forget()
        return importlib.import_module("toy_kernel")

    yield import_afresh
    forget()


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("module", "old", "new", "expected"),
    [
        ("toy_steps", "x * SCALE", "x + SCALE", 105),
        ("toy_steps", "extra=0", "extra=1", 107),
        ("toy_constants", "SCALE = 2", "SCALE = 3", 109),
        ("toy_constants", "OFFSET = 100", "OFFSET = 200", 206),
        ("toy_records", "first second", "second first", 108),
        ("toy_records", "low high", "high low", 116),
    ],
)
def test_a_change_in_another_module_recompiles(load, tmp_path, module, old, new, expected):
    assert load().run() == (106, "compiled")
    edit(tmp_path / f"{module}.py", old, new)
    assert load().run() == (expected, "compiled")
    assert load().run() == (expected, "cached")
    assert len(list(tmp_path.rglob("*.nbc"))) == 1


def test_an_unrelated_edit_keeps_the_cache_for_another_process(load, tmp_path):
    load().run()
    edit(tmp_path / "toy_constants.py", "UNUSED = 0", "UNUSED = 1")
    edit(tmp_path / "toy_kernel.py", "@kernel", "# A comment.\n@kernel")
    command = [sys.executable, "-c", "import toy_steps, toy_kernel; print(*toy_kernel.run())"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert subprocess.check_output(command, cwd=tmp_path, env=environment).split() == [
        b"106",
        b"cached",
    ]


def test_a_process_that_outlives_an_upgrade_does_not_pass_its_code_on(load, tmp_path):
    running = load()
    edit(tmp_path / "toy_constants.py", "SCALE = 2", "SCALE = 3")
    assert running.run() == (106, "compiled")
    assert load().run() == (109, "compiled")


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda whole: whole[:-50], lambda whole: whole[:900] + b"??" + whole[902:]],
    ids=["emptied", "cut short", "overwritten"],
)
def test_a_damaged_file_is_rebuilt(load, tmp_path, damage):
    load().run()
    (file,) = (tmp_path / "cache").glob("*/*")
    file.write_bytes(damage(file.read_bytes()))
    assert load().run() == (106, "compiled")
    assert load().run() == (106, "cached")


def test_a_file_that_cannot_be_written_costs_only_the_compiling(load, tmp_path):
    load().run()
    (file,) = (tmp_path / "cache").glob("*/*")
    file.unlink()
    file.mkdir()
    assert load().run() == (106, "compiled")
    assert list(file.parent.iterdir()) == [file]
