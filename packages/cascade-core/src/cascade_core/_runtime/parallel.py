"""Running tasks on threads, or on whichever joblib back end the user has chosen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from numbers import Integral
from typing import TypeVar

import joblib
import numba
from joblib.parallel import get_active_backend

from cascade_core._runtime.arrays import Matrix

ROWS_AT_ONCE = 1 << 14
_CELLS_AT_ONCE = 1 << 23

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")


def count_workers(n_jobs: int | None) -> int:
    """Return how many tasks run at once, by scikit-learn's meaning of `n_jobs`."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or an integer other than 0; got {n_jobs!r}.")
    backend, configured = get_active_backend(prefer="threads")
    if _is_inside_cluster(backend):
        return 1  # The outer work, such as a grid search, is spread over the cluster already.
    return int(backend.effective_n_jobs(n_jobs or configured or backend.default_n_jobs))


def map_tasks(
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Sequence[Task],
    n_jobs: int | None,
) -> Iterator[Result]:
    """Yield `function(shared, task)` for each task, in order. Tasks must be pure.

    They run on threads, unless `joblib.parallel_config` names another back end, such as Dask.
    """
    backend, _ = get_active_backend(prefer="threads")
    if getattr(backend, "supports_sharedmem", False) or _is_inside_cluster(backend):
        return map_threads(partial(function, shared), tasks, n_jobs)
    if _is_dask(backend):
        from cascade_core._runtime.cluster import map_on_cluster

        return map_on_cluster(backend, partial(function, shared), tasks)
    parallel = joblib.Parallel(
        n_jobs=n_jobs,
        return_as="generator" if backend.supports_return_generator else "list",
        mmap_mode="c",  # Kernels would be compiled a second time for read-only arrays.
    )
    results: Iterable[Result] = parallel(joblib.delayed(function)(shared, task) for task in tasks)
    return iter(results)


def map_threads(
    function: Callable[[Task], Result], tasks: Sequence[Task], n_jobs: int | None
) -> Iterator[Result]:
    """Yield `function(task)` for each task, in order, from threads of this process."""
    n_threads = min(len(tasks), _count_threads(n_jobs)) if len(tasks) > 1 else 1
    if n_threads == 1:
        yield from map(function, tasks)
        return
    # Not joblib's threads: they poll for results every 10 ms, longer than many of our calls take.
    pool = ThreadPoolExecutor(n_threads)
    try:
        yield from pool.map(function, tasks)
    finally:
        pool.shutdown(cancel_futures=True)


def map_row_blocks(
    function: Callable[[Matrix], Result], values: Matrix, n_jobs: int | None
) -> list[Result]:
    """Apply `function` to blocks of rows on threads, so that memory does not grow with the rows."""
    n_rows, n_columns = values.shape
    parts = split_range(n_rows, 128, min(ROWS_AT_ONCE, _CELLS_AT_ONCE // n_columns), n_jobs)
    if len(parts) == 1:
        return [function(values)]
    return list(map_threads(lambda part: function(values[part]), parts, n_jobs))


def split_range(length: int, smallest: int, largest: int, n_jobs: int | None) -> list[slice]:
    """Cut `range(length)` into even slices of at most `largest`, to keep every thread busy.

    Nothing is cut below `smallest` merely to give another thread work.
    """
    n_parts = -(-length // max(largest, 1))
    if length >= 2 * smallest:
        n_threads = min(_count_threads(n_jobs), length // max(smallest, 1))
        n_parts = min(length, -(-n_parts // n_threads) * n_threads)
    ends = [length * part // n_parts for part in range(1, n_parts + 1)]
    return [slice(start, stop) for start, stop in pairwise([0, *ends])]


def _count_threads(n_jobs: int | None) -> int:
    # numba's limit is the cores that this process may use, and joblib's workers get their share.
    return max(1, min(count_workers(n_jobs), int(numba.config.NUMBA_NUM_THREADS)))


def _is_dask(backend: object) -> bool:
    return type(backend).__name__ == "DaskDistributedBackend"  # By name: Dask may not be installed.


def _is_inside_cluster(backend: object) -> bool:
    if not _is_dask(backend):
        return False
    from cascade_core._runtime.cluster import is_on_worker

    return is_on_worker()
