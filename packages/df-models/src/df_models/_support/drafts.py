"""Hidden folders in which files are written, and the clearing of those whose writers were killed.

Each holds a draft and a claim, which names the draft and is locked for as long as its writer lives.
"""

import json
import platform
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_PREFIX = ".writing-"
_DAY = 24 * 60 * 60


@contextmanager
def drafting(parent: Path, name: str) -> Iterator[Path]:
    """Yield a path of this `name` in a new folder under `parent`; remove both afterwards."""
    folder = parent / f"{_PREFIX}{uuid.uuid4().hex[:16]}"
    # On Windows, 0o700 would make the file its owner's alone, even after it is moved out.
    folder.mkdir(0o777 if sys.platform == "win32" else 0o700)
    try:
        with _claim_of(folder).open("xb") as claim:
            # Locked first, so a claim that can be read and locked is one whose writer is gone.
            if _try_lock(claim):
                claim.write(json.dumps({"machine": platform.node(), "draft": name}).encode())
                claim.flush()
            yield folder / name
    finally:
        _remove(folder, name)


def clear_abandoned(parent: Path) -> None:
    """Remove the drafts that killed writers left under `parent`. When in doubt, keep."""
    for folder in parent.glob(_PREFIX + "*"):
        with suppress(OSError, ValueError, KeyError, TypeError):  # Not ours, or not ours to touch.
            if name := _abandoned_draft(folder):
                _remove(folder, name)


def _abandoned_draft(folder: Path) -> str | None:
    path = _claim_of(folder)
    if folder.is_symlink() or not path.is_file():
        return None
    with path.open("rb+") as claim:
        writer = json.load(claim)
        # Some shared file systems do not show one machine's locks to another.
        can_tell = writer["machine"] == platform.node() or time.time() - path.stat().st_mtime > _DAY
        return Path(writer["draft"]).name if can_tell and _try_lock(claim) else None


def _claim_of(folder: Path) -> Path:
    return folder / f"{folder.name}.claim"


def _try_lock(file: BinaryIO) -> bool:
    """Lock `file` until it is closed or the process ends, and tell whether that worked."""
    file.seek(0)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def _remove(folder: Path, name: str) -> None:
    """Remove our two files, and the folder unless someone has put another in it."""
    with suppress(OSError):
        (folder / name).unlink(missing_ok=True)
        _claim_of(folder).unlink(missing_ok=True)
        folder.rmdir()
