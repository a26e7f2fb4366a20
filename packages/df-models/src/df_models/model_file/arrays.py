"""Arrays as bytes that compress well, and back."""

import math
import re
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from df_models.model_file.limits import MAX_DIMENSIONS, ModelFileError

# Little-endian numbers, text and times. Nothing that holds a pointer or depends on the platform.
_DTYPE = re.compile(r"[<|](b1|[iu][1248]|f[248]|[SU][1-9]\d{0,5}|[Mm]8\[\w{1,8}\])")
_MAX_LENGTH = 2**31
_MAX_CODE_POINT = 0x10FFFF


def stored_dtype(array: NDArray[Any]) -> str | None:
    """Name the dtype in which an array is stored, or return None if it cannot be."""
    name = array.dtype.newbyteorder("<").str
    return name if _DTYPE.fullmatch(name) else None


def pack(array: NDArray[Any]) -> bytes:
    """Return an array's bytes in the order of the file."""
    items = np.ascontiguousarray(array, stored_dtype(array)).reshape(-1)
    return items.view(np.uint8).reshape(-1, _n_planes(array)).T.tobytes()


def check_shape(shape: Any) -> None:
    """Refuse what is not a short list of lengths."""
    is_short = isinstance(shape, list) and len(shape) <= MAX_DIMENSIONS
    if not (is_short and all(type(n) is int and 0 <= n <= _MAX_LENGTH for n in shape)):
        raise ModelFileError("an array's shape is not valid")


class ArrayReader:
    """Reads arrays one after the other from a stream of known length."""

    def __init__(self, stream: IO[bytes], n_bytes: int) -> None:
        self._stream = stream
        self.bytes_left = n_bytes

    def read(self, dtype: str, shape: list[int]) -> NDArray[Any]:
        """Return the next array. Nothing is allocated for bytes that the file does not have."""
        check_shape(shape)
        if not _DTYPE.fullmatch(dtype):
            raise ModelFileError("an array's dtype is not allowed")
        n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
        if n_bytes > self.bytes_left:
            raise ModelFileError("an array is larger than the file")
        self.bytes_left -= n_bytes
        array = np.empty(shape, dtype)
        if n_bytes:
            self._fill(array)
        return array.astype(array.dtype.newbyteorder("="), copy=False)

    def _fill(self, array: NDArray[Any]) -> None:
        raw = array.reshape(-1).view(np.uint8)
        for plane in raw.reshape(-1, _n_planes(array)).T:
            found = self._stream.read(len(plane))
            if len(found) < len(plane):
                raise ModelFileError("an array is cut short")
            plane[:] = np.frombuffer(found, np.uint8)
        is_bad_truth = array.dtype.kind == "b" and raw.max() > 1
        if is_bad_truth or (array.dtype.kind == "U" and raw.view("<u4").max() > _MAX_CODE_POINT):
            raise ModelFileError("an array holds values that its dtype does not have")


def _n_planes(array: NDArray[Any]) -> int:
    """Say into how many planes the bytes are dealt: all first bytes, then all second bytes...

    The high bytes of integers are much alike, and those of each half of a pair, such as a tree
    node. Floats compress better whole, as the same ones recur.
    """
    if array.dtype.kind not in "iu":
        return 1
    return array.itemsize * (2 if array.shape[1:] == (2,) else 1)
