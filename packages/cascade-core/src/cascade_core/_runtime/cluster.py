"""Running tasks on a Dask cluster. Imported only when joblib's back end is Dask's."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

import distributed
import joblib

Task = TypeVar("Task")
Result = TypeVar("Result")

_MAX_SENDINGS = 4
"""The work is given up when the data is lost this often with no result in between."""


def is_on_worker() -> bool:
    """Tell whether this thread is running a task of a Dask worker."""
    try:
        distributed.get_worker()
    except ValueError:
        return False
    return True


def map_on_cluster(
    backend: Any, function: partial[Result], tasks: Sequence[Task]
) -> Iterator[Result]:
    """Yield `function(task)` in order. `function`, and the data bound to it, go once to a worker.

    Dask itself reruns a lost worker's tasks, but cannot remake data that it was only handed. If
    the last copy is lost, it is sent again, with the tasks whose results are still due.
    """
    due, n_fruitless = deque(tasks), 0
    while due:
        if n_fruitless == _MAX_SENDINGS:
            raise RuntimeError(
                f"The Dask cluster lost the training data {_MAX_SENDINGS} times in a row. It needs "
                "running workers, each with enough memory to hold all of the data."
            )
        n_fruitless += 1
        for result in _map_until_lost(backend, function, list(due)):
            due.popleft()
            n_fruitless = 0
            yield result


def _map_until_lost(
    backend: Any, function: partial[Result], tasks: Sequence[Task]
) -> Iterator[Result]:
    """Send `function`, and yield results for as long as a copy of it survives."""
    client, name = backend.client, getattr(function.func, "__name__", "task").strip("_")
    try:
        # Not named by its hash: another fit could then release it from under this one.
        sent = client.scatter(function, hash=False)
    except OSError:  # A worker died while receiving it, or none is running yet.
        return
    futures: deque[Any] = deque()
    try:
        _copy_to_every_worker(client, sent)
        futures.extend(_submit(backend, name, sent, task) for task in tasks)
        while futures:
            yield futures[0].result()
            futures.popleft()
    except CancelledError:  # As Dask does to the tasks whose data is lost.
        return
    finally:
        if futures:
            client.cancel(list(futures))


def _copy_to_every_worker(client: Any, sent: Any) -> None:
    """Run a trivial task on each. Dask's own broadcast never ends if a worker dies during it."""
    arrivals = [
        client.submit(callable, sent, workers=[worker], allow_other_workers=True, pure=False)
        for worker in client.nthreads()
    ]
    client.gather(arrivals)


def _submit(backend: Any, name: str, sent: Any, task: object) -> Any:
    # Bound, so that Dask does not take the task's tuples apart.
    run = partial(_run_alone, task)
    return backend.client.submit(run, sent, key=f"{name}-{uuid4().hex}", **backend.submit_kwargs)


def _run_alone(task: Task, function: Callable[[Task], Result]) -> Result:
    """Keep to one thread, as the worker has given its others to other tasks."""
    with joblib.parallel_config(backend="sequential"):
        return function(task)
