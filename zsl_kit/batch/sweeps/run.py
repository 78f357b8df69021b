"""One sweep, from its file to a folder of tables."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd

from zsl_kit.batch.folder import check_free, locked
from zsl_kit.batch.sweeps import store
from zsl_kit.batch.sweeps.file import read_sweep
from zsl_kit.batch.sweeps.jobs import Job, plan
from zsl_kit.batch.sweeps.pages import FILES, write_pages
from zsl_kit.batch.sweeps.summary import summarise
from zsl_kit.batch.sweeps.workers import run_here, run_on_cluster
from zsl_kit.errors import InputError, unknown
from zsl_kit.files import write_csv


def sweep(
    file: str | Path,
    out: str | Path | None = None,
    *,
    jobs: int = 1,
    grid: Mapping[str, Any] | None = None,
    only: Iterable[str] = (),
    published: str | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
) -> pd.DataFrame:
    """Do what ``zsl-kit sweep`` does, and return the table of runs. A failed run has the status "failed".

    Parameters
    ----------
    file : str or Path
        A YAML file, or ``"ibvae-paper"`` or ``"dgdi-paper"``.
    out : str or Path
        The folder for results, by default ``runs/`` and the file's name. Runs that it holds are not repeated.
    jobs : int
        Runs at a time on this machine.
    grid : dict
        Replaces entries of the file's grid.
    only : list of str
        The names of the parts to run.
    published : str
        The benchmark whose published features the data set's folder holds.
    scheduler : str
        The address of a dask scheduler, whose workers then do the runs.
    dry_run : bool
        Check and list the runs, and write nothing.
    """
    if not (isinstance(jobs, int) and jobs >= 1):
        raise InputError(f"jobs must be a whole number, 1 or more, not {jobs!r}.")
    title, parts = read_sweep(file, grid or {})
    names, only = [part.name for part in parts], [only] if isinstance(only, str) else list(only)
    for name in set(only) - set(names):
        raise unknown("part", name, names)
    if published:
        _check_benchmark(published)
    planned = plan(parts)
    values: dict[str, dict[str, Any]] = {}
    wanted: dict[str, Job] = {}
    for name, entries in zip(names, planned, strict=True):
        for _, job in entries:
            values.setdefault(job.id, job.values)
            if name in only or not only:
                wanted.setdefault(job.id, job)
    folder = Path(out or Path("runs", Path(file).stem)).expanduser()
    status = {run_id: store.read_run(folder, run_id)["status"] for run_id in wanted}
    missing = [job for job in wanted.values() if status[job.id] != "done"]
    print(f"{len(wanted)} runs, of which {len(missing)} are to do.", flush=True)
    if dry_run:
        print("\n".join(f"{status[job.id]:7}{store.spelt_out(job.values)}" for job in wanted.values()))
        return store.results_table(folder, values)

    check_free(folder, () if (folder / store.INDEX).exists() else (store.RESULTS, *FILES))
    with locked(folder, "sweep"):
        store.write_index(folder, values)
        try:
            _work(missing, folder, jobs, scheduler)
        finally:  # after Ctrl-C too, for what is finished
            write_csv(folder / store.RESULTS, results := store.results_table(folder, values))
            sections = [summarise(*pair, folder, published) for pair in zip(parts, planned, strict=True)]
            write_pages(folder, title, sections, results, values)
    failed = (results.status == "failed").sum()
    print(
        f"{failed} failed; the same command tries them again. " * bool(failed) + f"Open {folder / FILES[0]}"
    )
    return results


def _work(missing: list[Job], folder: Path, n_jobs: int, scheduler: str | None) -> None:
    if not missing:
        return
    if not scheduler and (
        datasets := [job.parameters["dataset"] for job in missing if "dataset" in job.parameters]
    ):
        _download(set(map(str, datasets)))
    jobs = {job.id: job for job in missing}
    outcomes: Any = run_on_cluster(missing, scheduler) if scheduler else run_here(missing, n_jobs)
    with closing(outcomes):
        for i, outcome in enumerate(outcomes, 1):
            notebook = store.keep(folder, outcome)
            news = f"FAILED. {outcome['error']} See {notebook}" if outcome["error"] else "done"
            print(f"[{i}/{len(jobs)}] {store.spelt_out(jobs[outcome['id']].values)}: {news}", flush=True)


# The two below import the data package late: it brings torch, of which a user's own notebook may need nothing.


def _check_benchmark(name: str) -> None:
    from zsl_kit.data.benchmarks import BENCHMARKS

    if name.upper() not in (*BENCHMARKS, "FLO"):
        raise unknown("benchmark", name, (*BENCHMARKS, "FLO"))


def _download(datasets: set[str]) -> None:
    """Fetch each named data set once, and not in every kernel at once."""
    from zsl_kit.data.benchmarks import BENCHMARKS, benchmark_folder
    from zsl_kit.data.grocery import grocery_folder
    from zsl_kit.data.load import known_name

    for name in set(map(known_name, datasets)):
        if name == "grocery":
            grocery_folder()
        elif name in BENCHMARKS:
            benchmark_folder(str(name))
