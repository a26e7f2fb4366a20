"""Gets the public data sets into the data folder, and checks each by its checksum.

A set that is there already is checked, and never overwritten.
"""

import argparse
import gzip
import hashlib
import tempfile
from pathlib import Path
from zipfile import BadZipFile

import pandas as pd

from benchmarks.datasets import LABEL, file_of, read_table
from benchmarks.downloads import Downloads
from benchmarks.options import add_data_folder, add_selection
from benchmarks.sources import SOURCES
from df_models._support.atomic import replacing


def as_csv(table: pd.DataFrame) -> bytes:
    """Write a table in one spelling, so that equal cells in equal order give equal bytes."""
    header = [*table.columns[:-1], LABEL]
    return table.to_csv(
        header=header, index=False, float_format="%.10g", lineterminator="\n"
    ).encode()


def checksum(content: bytes) -> str:
    """Return the first 64 bits of the SHA-256 digest."""
    return hashlib.sha256(content).hexdigest()[:16]


def fetch(name: str, folder: Path, downloads: Downloads) -> str:
    """Make sure that `folder` has the right data under this name, and say what was done."""
    source = SOURCES[name]
    if present := file_of(folder, name):
        if checksum(as_csv(read_table(present))) != source.checksum:
            raise ValueError(f"{present} has the wrong checksum: delete it to fetch the set again")
        return "already there, and checked"
    content = as_csv(source.read(downloads))
    if checksum(content) != source.checksum:
        raise ValueError("the download has the wrong checksum, so it was not kept")
    with replacing(folder / f"{name}.csv.gz") as draft:
        draft.write_bytes(gzip.compress(content, compresslevel=6, mtime=0))
    return "fetched and checked"


def main() -> None:
    """Fetch the sets. One that fails does not stop the others."""
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_folder(parser)
    add_selection(parser, "--sets", SOURCES)
    options = parser.parse_args()
    options.data.mkdir(parents=True, exist_ok=True)
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        downloads = Downloads(Path(scratch))
        for name in options.sets:
            try:
                outcome = fetch(name, options.data, downloads)
            except (OSError, EOFError, KeyError, ValueError, BadZipFile) as error:
                outcome = f"FAILED: {error}"
                failed.append(name)
            print(f"{name}: {outcome}", flush=True)
    if failed:
        raise SystemExit(f"Missing or wrong in {options.data}: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
