"""Downloads packages and archives for the files in them. Nothing is installed or run."""

import io
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen
from zipfile import ZipFile


class Downloads:
    """Keeps packages in `folder`, so that each is got once. A failure raises OSError."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def wheel(self, requirement: str) -> ZipFile:
        """Open the wheel of a Python package."""
        options = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python"]
        command = [sys.executable, "-m", "pip", "download", *options, requirement]
        return ZipFile(self._download(requirement, command, "*.whl"))

    def debian(self, package: str) -> Path:
        """Return a folder with the files of a Debian package."""
        file = self._download(package, ["apt-get", "download", package], "*.deb")
        _run(["dpkg-deb", "--extract", file.name, "files"], file.parent)
        return file.parent / "files"

    def archive(self, url: str) -> ZipFile:
        """Open the ZIP file at `url`."""
        try:
            with urlopen(url, timeout=30) as response:
                return ZipFile(io.BytesIO(response.read()))
        except OSError as error:
            raise OSError(f"cannot download {url}: {error}") from error

    def _download(self, name: str, command: list[str], pattern: str) -> Path:
        folder = self._folder / name
        folder.mkdir(exist_ok=True)
        if not any(folder.glob(pattern)):
            _run(command, folder)
        return next(folder.glob(pattern))


def _run(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2]
        raise OSError(f"`{' '.join(command)}` failed: {reason}")
