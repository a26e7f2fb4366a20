"""Write a file so that a reader finds the earlier version or the new one, never a part."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from df_models._support.drafts import clear_abandoned, drafting


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path whose file takes the place of `path` when the block succeeds.

    An exception, a full disk or a kill leaves an earlier file at `path` whole. What a kill
    leaves of the new one is removed by the next write to that folder.

    Parameters
    ----------
    path : str or path-like
        The file to write. A symbolic link is followed, and an earlier file's mode stays.

    Yields
    ------
    pathlib.Path
        Where to write. It does not exist yet and has the suffix of `path`.
    """
    target = Path(path).resolve()
    check_replaceable(target)
    clear_abandoned(target.parent)
    # A folder beside the target: renaming is atomic only within one file system.
    with drafting(target.parent, Path(path).name) as draft:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if os.name != "nt" and target.exists():  # There, a read-only draft could not be removed.
            shutil.copymode(target, draft)
        draft.replace(target)


def check_replaceable(path: Path) -> None:
    """Raise OSError unless `replacing` can put a file at `path`; call it before long work."""
    if path.exists() and not path.is_file():
        raise OSError(f"Cannot write {path}: it is not a regular file.")
    folder = path.resolve().parent
    if not folder.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {folder}.")
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"Cannot write {path}: the folder {folder} is read-only.")
