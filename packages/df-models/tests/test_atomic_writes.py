"""A file is replaced whole or not at all."""

import errno
import subprocess
import sys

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


def test_a_kill_leaves_the_earlier_file(earlier):
    script = (
        "import os, sys; from df_models._support.atomic import replacing\n"
        "with replacing(sys.argv[1]) as draft: draft.write_text('ne'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, earlier], check=False).returncode == 9
    assert earlier.read_text() == "earlier"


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
