"""The columns of a Parquet file, in the Arrow types that every later step can take."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


@contextmanager
def open_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    """Open a Parquet file. What Arrow cannot read of it, then or later, becomes a ValueError."""
    try:
        with path.open("rb") as file:
            yield pq.ParquetFile(file)
    except (pa.ArrowException, OverflowError) as error:
        raise ValueError(f"Cannot read {path} as a Parquet table: {error}") from error


def column_batches(
    file: pq.ParquetFile, positions: Sequence[int], n_rows: int
) -> Iterator[dict[int, pa.ChunkedArray]]:
    """Yield `n_rows` at a time of the columns at these positions. The others are never decoded."""
    stored = file.schema_arrow.names
    for batch in file.iter_batches(n_rows, columns=[stored[at] for at in positions]):
        yield {at: pa.chunked_array([_plain(batch.column(stored[at]))]) for at in positions}


def _plain(column: pa.Array) -> pa.Array:
    if isinstance(column.type, pa.BaseExtensionType) and column.type.extension_name != "arrow.uuid":
        column = column.storage  # A period of pandas becomes its number.
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.timestamp(column.type.unit))  # In UTC, whatever zone it names.
    return column.cast(pa.float32()) if pa.types.is_float16(column.type) else column
