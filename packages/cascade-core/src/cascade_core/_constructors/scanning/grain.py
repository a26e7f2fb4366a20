"""A fitted grain: one window, and the forests that learnt its patches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cascade_core._constructors.scanning.patches import Patches
from cascade_core._data.folds import HoldOut
from cascade_core._runtime.arrays import Matrix
from cascade_core._runtime.checks import require
from cascade_core._runtime.monitor import Monitor
from cascade_core._runtime.parallel import map_threads, split_range
from cascade_core._trees.forest import Forest

_PATCHES_AT_ONCE = 1 << 14
_BYTES_AT_ONCE = 1 << 24


@dataclass(frozen=True, eq=False)
class Grain:
    """Turns rows into their patches' pooled vectors: columns by cell, then forest, then output."""

    patches: Patches
    forests: tuple[Forest, ...]

    @property
    def n_outputs(self) -> int:
        """The length of one forest's vector."""
        return len(self.forests[0].prior)

    @property
    def n_features(self) -> int:
        """The number of columns made."""
        return self.patches.window.n_cells * len(self.forests) * self.n_outputs

    def transform(self, values: Matrix, /) -> NDArray[np.float32]:
        """Return the columns of new rows, on the calling thread."""
        return self.scan(values, None, 1, Monitor())

    def scan(
        self, values: Matrix, hold_out: HoldOut | None, n_jobs: int | None, monitor: Monitor
    ) -> NDArray[np.float32]:
        """Return the columns, a few rows at a time. For training rows, give their `hold_out`."""
        n_rows, patches, window = values.shape[0], self.patches, self.patches.window
        features = np.empty((n_rows, window.n_cells, len(self.forests), self.n_outputs), np.float32)

        def scan_part(part: slice) -> int:
            codes = patches.cut_all(values[part])
            owners = np.arange(part.start, part.stop).repeat(patches.per_row)
            plan = None if hold_out is None else hold_out.take(owners)
            for place, forest in enumerate(self.forests):
                features[part, :, place] = window.pool(forest.predict(codes, plan))
            return int(part.stop - part.start)

        row_bytes = patches.per_row * (patches.n_columns + 8 * self.n_outputs)
        row_bytes += 8 * patches.layout.n_columns
        at_once = min(_PATCHES_AT_ONCE // patches.per_row, _BYTES_AT_ONCE // row_bytes)
        monitor.stage("scanned rows", n_rows)
        for n_done in map_threads(scan_part, split_range(n_rows, 8, at_once, n_jobs), n_jobs):
            monitor.advance(n_done)
        return features.reshape(n_rows, -1)

    def sources(self) -> Any:
        """Return a sparse matrix (columns made, columns read) of each one's share in the other."""
        layout, window = self.patches.layout, self.patches.window
        of_cells = layout.over_channels(window.coverage())
        cells = np.arange(window.n_cells).repeat(len(self.forests) * self.n_outputs)
        return sparse.csr_array(of_cells)[cells]

    def check(self, n_columns: int, /) -> None:
        """Raise ValueError unless it is safe to scan rows of `n_columns`."""
        self.patches.check(n_columns)
        require(self.forests and self.n_outputs > 0, "a grain has no forests")
        for forest in self.forests:
            forest.check(self.patches.n_columns, self.n_outputs)
