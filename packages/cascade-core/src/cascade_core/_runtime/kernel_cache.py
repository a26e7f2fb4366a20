"""Machine code on disk, used only if it is whole and was compiled from today's code.

numba's own cache watches the kernel's file alone, and runs whatever bytes it finds.
"""

import hashlib
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from cascade_core._runtime.fingerprint import fingerprint

_SEAL_BYTES = hashlib.sha256().digest_size


class KernelCache(FunctionCache):
    """One file for each signature and processor. There is no index for processes to race over."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function)
        self._options = options

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the compiled kernel, or None to have it compiled."""
        context.refresh()
        try:
            content = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        seal, payload = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        if seal != self._seal(signature, payload):
            return None
        return self._impl.rebuild(context, pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep the compiled kernel, if the disk allows."""
        if not self._impl.check_cachable(compiled):
            return
        payload = dumps(self._impl.reduce(compiled))
        path = self._path(signature, compiled.codegen)
        draft = path.with_suffix(f".{uuid.uuid4().hex[:8]}")
        with suppress(OSError):  # A full disk must not fail a fit.
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(self._seal(signature, payload) + payload)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _path(self, signature: Any, codegen: Any) -> Path:
        # The code is no part of the name, so a new version overwrites the old one's file.
        target = (sys.implementation.cache_tag, codegen.magic_tuple(), numba.config.BOUNDSCHECK)
        variant = fingerprint(self._py_func.__module__, str(signature), target)
        return Path(self.cache_path, f"{self._py_func.__name__}-{variant[:16]}.nbc")

    def _seal(self, signature: Any, payload: bytes) -> bytes:
        versions = (numba.__version__, np.__version__)
        sources = fingerprint(self._py_func, signature, self._options, versions)
        return hashlib.sha256(sources.encode() + payload).digest()
