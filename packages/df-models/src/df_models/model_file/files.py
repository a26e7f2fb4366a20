"""The file itself: a ZIP archive of one JSON document and the bytes of its arrays."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from cascade_core.toolkit import require
from df_models._support.atomic import replacing
from df_models.model_file.arrays import ArrayReader, pack
from df_models.model_file.limits import MAX_EXPANSION, ModelFileError, check_sizes, expands_safely
from df_models.model_file.reader import Reader
from df_models.model_file.registry import MODELS, PACKAGES, upgrades_from
from df_models.model_file.writer import Writer

FORMAT = "dforest"
VERSION = 2
"""Of the file's own layout. Each package has a version for the state that it puts inside."""
DOCUMENT, ARRAYS = "model.json", "arrays.bin"


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to one file, which holds data only.

    If anything fails, an earlier file at `path` stays whole.

    Parameters
    ----------
    model : estimator
        One of the deep forests, a cascade, a binned forest, a `GPFeatureConstructor` or a
        `MultiGrainedScanner`.
    path : str or path-like
        By convention it ends in ``.dforest``.

    Raises
    ------
    ModelFileError
        If the model holds code: another library's estimator, or a function such as a scorer.
        Such a model can be pickled instead.

    Examples
    --------
    >>> from cascade_core import BinnedForestClassifier
    >>> save(BinnedForestClassifier().fit([[0], [1], [8], [9]], list("aabb")), "model.dforest")
    >>> load("model.dforest").predict([[10]]).tolist()
    ['b']
    """
    try:
        document, arrays = _describe(model)
    except ModelFileError as error:
        raise ModelFileError(f"Cannot save this model: {error}.") from None
    unpacked_bytes = len(document) + sum(array.nbytes for array in arrays)
    with replacing(path) as draft:
        _write(draft, document, arrays, ZIP_DEFLATED)
        if not expands_safely(unpacked_bytes, draft.stat().st_size):
            _write(draft, document, arrays, ZIP_STORED)  # Or `load` would take it for a ZIP bomb.


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote. It predicts bit for bit as the saved one did.

    No code from the file is run, and its arrays are checked before anything uses them.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    estimator

    Raises
    ------
    ModelFileError
        If the file is not a model, is damaged, exceeds a limit or has a newer format.
    """
    with Path(path).open("rb") as file:
        try:
            return _read(file)
        except MemoryError:
            raise
        except ModelFileError as error:
            raise ModelFileError(f"Cannot load {path}: {error}.") from None
        except Exception as error:  # zipfile, json and numpy fail on bad data in many ways.
            cause = str(error)[:200].rstrip(".")
            raise ModelFileError(f"Cannot load {path}: it is damaged. {cause}.") from error


def _describe(model: Any) -> tuple[bytes, list[NDArray[Any]]]:
    if type(model) not in MODELS.values():
        raise ModelFileError(
            f"it is a {type(model).__name__}, and a model file holds one of {', '.join(MODELS)}. "
            "Use pickle or joblib for anything else"
        )
    check_is_fitted(model)
    writer = Writer()
    described = writer.describe(model, (type(model).__name__,))
    for estimator in writer.fitted:  # What could not be loaded must not replace a good file.
        _check_state(estimator)
    versions = {state.package: state.version for state in PACKAGES}
    content = {"format": FORMAT, "version": VERSION, "packages": versions, "model": described}
    document = json.dumps(content, separators=(",", ":")).encode()
    check_sizes(len(document), sum(array.nbytes for array in writer.arrays))
    return document, writer.arrays


def _write(path: Path, document: bytes, arrays: Sequence[NDArray[Any]], compression: int) -> None:
    with ZipFile(path, "w", compression, compresslevel=1) as archive:
        with archive.open(DOCUMENT, "w") as member:
            member.write(document)
        with archive.open(ARRAYS, "w", force_zip64=True) as member:
            for array in arrays:
                member.write(pack(array))


def _read(file: IO[bytes]) -> Any:
    with _open_archive(file) as archive:
        described, versions = _read_document(archive)
        with archive.open(ARRAYS) as member:
            arrays = ArrayReader(member, archive.getinfo(ARRAYS).file_size)
            reader = Reader(arrays, upgrades_from(versions))
            model = reader.build(described)
    if type(model) not in MODELS.values() or model not in reader.fitted:
        raise ModelFileError("it does not hold a fitted model")
    if arrays.bytes_left:  # The checksum is only compared at the last byte.
        raise ModelFileError("it has arrays that the model does not use")
    for estimator in reader.fitted:
        _check_state(estimator)
    return model


def _open_archive(file: IO[bytes]) -> ZipFile:
    try:
        archive = ZipFile(file)
    except BadZipFile:
        raise ModelFileError("it is not a model file, or it is truncated") from None
    members = archive.infolist()
    if not {DOCUMENT, ARRAYS} <= set(archive.namelist()):
        raise ModelFileError("it is not a model file")
    # zipfile can bound what one read unpacks for these two methods only.
    if any(member.compress_type not in (ZIP_DEFLATED, ZIP_STORED) for member in members):
        raise ModelFileError("it is compressed by a method other than deflate")
    sizes = [archive.getinfo(name).file_size for name in (DOCUMENT, ARRAYS)]
    check_sizes(*sizes)
    if not expands_safely(sum(sizes), file.seek(0, os.SEEK_END)):
        raise ModelFileError(f"it would unpack to over the limit of {MAX_EXPANSION} times its size")
    return archive


def _read_document(archive: ZipFile) -> tuple[Any, Mapping[str, int]]:
    with archive.open(DOCUMENT) as member:
        content = json.loads(member.read(archive.getinfo(DOCUMENT).file_size))
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ModelFileError("it is not a model file")
    if content["version"] > VERSION:
        raise ModelFileError(
            f"it has the newer format {content['version']}, and this release reads up to format "
            f"{VERSION}. Upgrade df-models"
        )
    if content["version"] == 1:  # It predates the packages' own versions.
        return content["model"], {state.package: 1 for state in PACKAGES}
    require(content["version"] == VERSION, "the format version is unknown")
    return content["model"], content["packages"]


def _check_state(estimator: Any) -> None:
    with np.errstate(all="ignore"):
        estimator.check_state()
