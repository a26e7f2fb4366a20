"""The graph must read words and categories as the encoder does, however they are spelt."""

import unicodedata

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_array_equal
from onnx import helper

from cascade_core import Column, TableEncoder
from df_models._onnx.graph import OPSETS, Graph
from df_models._onnx.inputs import read_matrix

pytestmark = pytest.mark.filterwarnings("ignore::cascade_core.DriftWarning")


def assert_read_alike(columns, cells):
    graph = Graph.avoiding(["cells"])
    graph.output(read_matrix(graph, columns, {0: "cells"}), [None, None], "matrix")
    opsets = [helper.make_opsetid(*each) for each in OPSETS.items()]
    exported = helper.make_model_gen_version(graph.proto, opset_imports=opsets)
    session = onnxruntime.InferenceSession(exported.SerializeToString())
    (found,) = session.run(None, {"cells": np.array(cells, object)[:, None]})

    encoder = TableEncoder().fit([["a"], ["b"]])
    encoder.columns_ = tuple(columns)
    vars(encoder).pop("_layout", None)
    expected = encoder.transform([[cell] for cell in cells])
    differs = ~np.isclose(found, expected, equal_nan=True).all(axis=1)
    assert [cell for cell, is_wrong in zip(cells, differs, strict=True) if is_wrong] == []
    return np.nan_to_num(expected, nan=-1)


def in_other_forms(texts):
    forms = [str, str.upper, str.title, str.swapcase, lambda x: unicodedata.normalize("NFD", x)]
    return [form(text) for text in texts for form in forms]


def test_words_and_pairs_are_found_as_the_encoder_finds_them():
    single = ["no", "damage", "café", "cafe", "a_1", "42", "ali", "σώμα", "повреждён", "鳥", "か"]
    pairs = ["no damage", "no no", "鳥 か", "no 鳥", "鳥 no", "ali no", "42 café"]
    pieces = in_other_forms(single) + ["no"] * 9 + ["AL\u0130", "\u0130", "が", "か\u3099"]
    pieces += [*[" "] * 40, *"a7_-.,'\n\t\xa0\u200b²é😀。"] * 2
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(pieces, rng.integers(7))) for _ in range(20_000)]
    columns = [Column("cells", "text", 0, word=word) for word in single + pairs]
    assert assert_read_alike(columns, texts).any(axis=0).all()


def test_a_capital_sigma_ends_a_word():
    assert assert_read_alike([Column("cells", "text", 0, word="λόγος")], ["ΛΌΓΟΣ, no"]).all()


def test_categories_are_found_as_the_encoder_finds_them():
    names = [
        "Gold",
        "New  York",
        "São Paulo",
        "Straße",
        "a",
        "A",
        "x.y (z)*",
        "[a-z]",
        "\\",
        "東京",
    ]
    names += [
        "007",
        "1.50",
        "-2",
        "0",
        "True",
        "12E3",
        "inf",
        "nan",
        "Ωμέγας",
        " padded ",
        "\uff31",
    ]
    names += ["\u0130zmir"]
    cells = in_other_forms([*names, "7", "7.0", "+7", "70", "1.5", "-02.", "2", "-0.0", ".0", "1"])
    cells += ["false", "new\tyork", "newyork", "xay (z)", "12000", "Infinity", "q", "\uff27old", ""]
    paddings = ["{}", " {}\t", "\ufeff{}", "{}\xa0", "{} \0\0", "{}x"]
    cells = [padding.format(cell) for cell in cells for padding in paddings]
    codes = assert_read_alike([Column("cells", "category", 0, tuple(names))], cells)
    assert set(codes.ravel()) == set(range(-1, len(names)))


def test_thousands_of_categories_are_found_in_another_case():
    names = [f"Item {number:x}" for number in range(2000)]
    cells = [name.upper() for name in names]
    codes = assert_read_alike([Column("cells", "category", 0, tuple(names))], cells)
    assert_array_equal(codes.ravel(), range(len(names)))


@pytest.mark.parametrize("names", [(), ("",), ("", "a")])
def test_a_blank_cell_is_no_category(names):
    assert assert_read_alike([Column("cells", "category", 0, names)], ["", " ", "A"])[0] == -1


def test_a_category_too_long_for_a_pattern_is_found_by_its_spelling():
    names = ("long " * 20_000 + "name", "short")
    codes = assert_read_alike([Column("cells", "category", 0, names)], [names[0], "SHORT"])
    assert_array_equal(codes.ravel(), [0, 1])
