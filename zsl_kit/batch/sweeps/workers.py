"""Run jobs here or on a dask cluster. A job travels as text and comes back as text, so no disk is shared."""

import os
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from joblib import Parallel, cpu_count, delayed, parallel_config

from zsl_kit.batch.kernels import Kernel, Kernels
from zsl_kit.batch.notebook import NotebookFailed, execute, last_cell
from zsl_kit.batch.record import recorded
from zsl_kit.batch.sweeps.jobs import Job
from zsl_kit.errors import InputError
from zsl_kit.plots.theme import MIME_TYPE

Outcome = dict[str, Any]
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def perform(job_id: str, notebook: str, parameters: dict[str, Any], kernel: Kernel | None = None) -> Outcome:
    """Execute one notebook. The outcome has its text as far as it got, and what it recorded or an error."""
    outcome: Outcome = {"id": job_id, "error": None, "recorded": {}}
    start = time.perf_counter()
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "source.ipynb"), Path(folder, "executed.ipynb")
        source.write_text(notebook, encoding="utf-8")
        try:
            outcome["recorded"] = recorded(execute(source, target, parameters, kernel=kernel))
        except NotebookFailed as error:
            outcome["error"] = str(error)
        except InputError as error:
            outcome["error"] = f"Cell {last_cell(target)}: {error}"
        except Exception as error:  # such as a kernel that could not start: the other runs must go on
            outcome["error"] = f"{type(error).__name__}: {error}"
        executed = nbformat.read(target if target.exists() else source, 4)
    executed.metadata.pop("widgets", None)
    for output in (output for cell in executed.cells for output in cell.get("outputs", [])):
        if MIME_TYPE in output.get("data", {}):  # a sweep keeps thousands of charts, so each only once
            output.data.pop("text/html", None)
    return outcome | {"notebook": nbformat.writes(executed), "seconds": time.perf_counter() - start}


def shares(n_jobs: int, gpus: list[str]) -> list[dict[str, str]]:
    """Return the variables that give each simultaneous job its own cores and, in turn, a GPU."""
    threads = max(1, cpu_count(only_physical_cores=True) // n_jobs)
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        threads = min(threads, int(asked)) or threads
    return [
        dict.fromkeys(THREAD_VARIABLES, str(threads))
        | ({"CUDA_VISIBLE_DEVICES": gpus[i % len(gpus)]} if gpus else {})
        for i in range(n_jobs)
    ]


def visible_gpus() -> list[str]:
    """Return the GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    import torch

    count = torch.cuda.device_count()
    return os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(count)))).split(",")[:count]


def run_here(jobs: list[Job], n_jobs: int) -> Iterator[Outcome]:
    """Yield outcomes as they come. Each of ``n_jobs`` threads takes one job after another to its kernel."""
    n_jobs = min(n_jobs, len(jobs))
    waiting = deque(jobs)
    outcomes: SimpleQueue[Outcome] = SimpleQueue()

    def work(share: dict[str, str]) -> None:
        kernel, clean = Kernel(share, kernels), True
        try:
            while job := _take(waiting):
                if not (clean and job.shares_kernel):
                    kernel.close()
                    kernel = Kernel(share, kernels)
                outcomes.put(outcome := perform(job.id, job.notebook, job.parameters, kernel))
                clean = job.shares_kernel and not outcome["error"]
        finally:
            kernel.close()

    with ThreadPoolExecutor(n_jobs) as threads, Kernels() as kernels:
        workers = [
            threads.submit(work, share) for share in shares(n_jobs, visible_gpus() if n_jobs > 1 else [])
        ]
        try:
            while not all(worker.done() for worker in workers) or not outcomes.empty():
                with suppress(Empty):
                    yield outcomes.get(timeout=0.1)  # on Windows, Ctrl-C cannot end a wait with no timeout
        finally:
            waiting.clear()
    for worker in workers:
        worker.result()


def _take(waiting: deque[Job]) -> Job | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


def run_on_cluster(jobs: list[Job], scheduler: str) -> Iterator[Outcome]:
    """Yield outcomes as they come. Dask gives the jobs of a lost worker to the others."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs dask: pip install 'zsl-kit[cluster]'.") from None
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No dask scheduler answers at {scheduler} ({error}).") from None
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {scheduler}.", flush=True)
            client.wait_for_workers(1)
        with parallel_config("dask"):  # joblib would run a single job in this process, so it is told of two
            pool = Parallel(
                max(2, len(jobs)), batch_size=1, pre_dispatch="all", return_as="generator_unordered"
            )
            yield from pool(delayed(perform)(job.id, job.notebook, job.parameters) for job in jobs)
