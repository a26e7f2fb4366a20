"""A file is replaced whole or not at all."""

import errno
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from df_models._support.atomic import replacing


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("earlier")
    return path


def test_the_new_file_appears_only_when_the_block_ends(earlier):
    with replacing(earlier) as draft:
        draft.write_text("new")
        assert earlier.read_text() == "earlier"
    assert earlier.read_text() == "new"
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_full_disk_leaves_the_earlier_file_and_no_litter(earlier):
    def fill_the_disk():
        with replacing(earlier) as draft:
            draft.write_text("ne")
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        fill_the_disk()
    assert earlier.read_text() == "earlier"
    assert list(earlier.parent.iterdir()) == [earlier]


def kill_a_writer(path):
    """Return the folder that it leaves."""
    script = (
        "import os, sys; from df_models._support.atomic import replacing\n"
        "with replacing(sys.argv[1]) as draft: draft.write_text('ne'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, path], check=False).returncode == 9
    (folder,) = path.parent.glob(".writing-*")
    return folder


def write(path, text="new"):
    with replacing(path) as draft:
        draft.write_text(text)


def test_a_kill_leaves_the_earlier_file_and_the_next_write_clears_up(earlier):
    kill_a_writer(earlier)
    assert earlier.read_text() == "earlier"
    write(earlier.with_name("other.txt"))
    assert {path.name for path in earlier.parent.iterdir()} == {"other.txt", "result.txt"}


def test_clearing_up_spares_the_files_of_users(earlier):
    abandoned, lookalike = kill_a_writer(earlier), earlier.with_name(".writing-0123456789abcdef")
    lookalike.mkdir()
    theirs = {
        abandoned / "notes.txt",
        lookalike / earlier.name,
        lookalike / f"{lookalike.name}.claim",
        earlier.with_name(".writing-tips"),
    }
    for path in theirs:
        path.write_text("mine")
    write(earlier)
    assert {path for path in earlier.parent.rglob("*") if path.is_file()} == {earlier, *theirs}


def test_another_machines_draft_is_given_a_day(earlier, monkeypatch):
    folder = kill_a_writer(earlier)
    monkeypatch.setattr(platform, "node", lambda: "elsewhere")
    write(earlier)
    assert (folder / earlier.name).exists()
    os.utime(folder / f"{folder.name}.claim", (0, 0))
    write(earlier)
    assert not folder.exists()


def test_writers_leave_each_others_drafts_alone(earlier):
    texts = [str(number) * 100 for number in range(40)]
    with replacing(earlier) as draft, ThreadPoolExecutor(4) as pool:
        draft.write_text("slow")
        list(pool.map(write, [earlier] * len(texts), texts))
        assert earlier.read_text() in texts
    assert earlier.read_text() == "slow"
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.skipif(os.name == "nt", reason="reads POSIX modes")
def test_the_drafts_folder_is_private_except_on_windows(earlier, monkeypatch):
    ordinary = earlier.with_name("ordinary")
    ordinary.mkdir()
    with replacing(earlier) as draft:
        draft.touch()
        assert draft.parent.stat().st_mode & 0o077 == 0
    monkeypatch.setitem(sys.modules, "msvcrt", Mock())
    monkeypatch.setattr(sys, "platform", "win32")
    with replacing(earlier) as draft:
        draft.touch()
        assert draft.parent.stat().st_mode == ordinary.stat().st_mode


def test_links_and_permissions_stay(earlier):
    earlier.chmod(0o640)
    link = earlier.with_name("link.txt")
    link.symlink_to(earlier)
    with replacing(link) as draft:
        draft.write_text("new")
    assert link.is_symlink()
    assert earlier.read_text() == "new"
    assert earlier.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(("name", "cause"), [("no/file", "no folder"), (".", "not a regular")])
def test_an_impossible_path_is_refused_before_any_writing(tmp_path, name, cause):
    with pytest.raises(OSError, match=cause), replacing(tmp_path / name):
        pytest.fail("the block ran")
