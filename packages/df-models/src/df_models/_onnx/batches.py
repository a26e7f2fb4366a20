"""Rows go through the model a batch at a time, so that memory does not grow with their number."""

from collections.abc import Callable

import numpy as np

from df_models._onnx.graph import Value, join

FEWEST_ROWS = 2
"""Runtimes fail on no rows, and take short cuts for one that round otherwise."""

_MOST_ROWS = 256
_CELLS_AT_ONCE = 1 << 21


def in_batches(
    matrix: Value, width: int, cells_per_row: int, answer: Callable[[Value], list[Value]]
) -> list[Value]:
    """Apply `answer` to equal batches of rows, and join each of the matrices that it gives.

    `cells_per_row` is the size of the largest tensor that it makes for one row.
    """
    graph, n_rows = matrix.graph, matrix.n_rows()
    most_rows = max(FEWEST_ROWS, min(_MOST_ROWS, _CELLS_AT_ONCE // cells_per_row))
    n_batches = ((n_rows + (most_rows - 1)) / most_rows).apply("Max", 1)
    size = ((n_rows + n_batches - 1) / n_batches).apply("Max", FEWEST_ROWS)
    n_added, zero = n_batches * size - n_rows, n_rows.like([0])
    padded = matrix.apply("Pad", join([zero, zero, n_added, zero], axis=0))
    batches = padded.reshape(join([n_batches, size, n_rows.like([width])], axis=0))

    body = graph.inner()
    results = answer(body.input(np.float64, [None, width]))
    for result in results:
        body.output(result, [None, None])
    dtypes = [result.dtype for result in results]
    stacks = graph.node("Scan", [batches], dtypes, body=body.proto, num_scan_inputs=1)
    return [stack.apply("Flatten", axis=2).part(0, n_rows, 0) for stack in stacks]
