"""A sweep's folder: ``sweep.json`` lists its runs, and ``runs/ID`` has each one's notebook and ``run.json``."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from zsl_kit.batch.record import RESULT_FORMAT
from zsl_kit.errors import InputError
from zsl_kit.files import write_json, write_whole

RESULTS = "results.csv"
INDEX, RUN, NOTEBOOK, FAILED = "sweep.json", "run.json", "notebook.ipynb", "failed.ipynb"
# What the experiment notebook records beside its scores, and is of no use in a table.
LEFT_OUT = ("format_version", "hardware", "finished", "preset", "transductive", "pool")
PREFIXES = {"scores": "", "validation": "validation_", "baseline": "baseline_"}


def notebook_path(run_id: str, failed: bool) -> Path:
    """Return where, in a sweep's folder, a run's executed notebook is."""
    return Path("runs", run_id, FAILED if failed else NOTEBOOK)


def keep(folder: Path, outcome: dict[str, Any]) -> Path:
    """Store a run, and return its notebook's path. ``run.json`` comes last: until then, nothing happened."""
    notebook = folder / notebook_path(outcome["id"], bool(outcome["error"]))
    write_whole(notebook, outcome["notebook"])
    facts = {key: outcome[key] for key in ("error", "seconds", "recorded")}
    write_json(notebook.parent / RUN, {"format_version": RESULT_FORMAT, **facts})
    return notebook


def read_run(folder: Path, run_id: str) -> dict[str, Any]:
    """Return a run's ``status`` ("done", "failed" or "to do"), its ``error`` and what it ``recorded``."""
    try:
        run = json.loads((folder / "runs" / run_id / RUN).read_bytes())
    except (FileNotFoundError, ValueError):
        return {"status": "to do", "error": None, "recorded": {}}
    return run | {"status": "failed" if run["error"] else "done"}


def write_index(folder: Path, values: dict[str, dict[str, Any]]) -> None:
    """Note which runs, with which values from the grid, make up the sweep."""
    write_json(folder / INDEX, {"format_version": RESULT_FORMAT, "runs": values})


def spelt_out(values: dict[str, Any]) -> str:
    """Return a run's values from the grid as one line."""
    return " ".join(f"{name}={value}" for name, value in values.items())


def measures(recorded: dict[str, Any]) -> dict[str, Any]:
    """Return the single values that a run recorded, with its scores taken out of their mapping."""
    flat: dict[str, Any] = {}
    for name, value in recorded.items():
        if name in PREFIXES and isinstance(value, dict):
            flat |= {PREFIXES[name] + key: score for key, score in value.items()}
        elif isinstance(value, str | int | float) and name not in LEFT_OUT:
            flat[name] = value
    return flat


def results_table(folder: Path, values: dict[str, dict[str, Any]]) -> pd.DataFrame:
    """Return one row for each run: its parameters, its status and its measures."""
    names = list(dict.fromkeys(name for each in values.values() for name in each))
    rows = []
    for run_id, given in values.items():
        run = read_run(folder, run_id)
        actual = run["recorded"].get("settings")
        actual = (actual if isinstance(actual, dict) else {}) | run["recorded"] | given
        parameters = {name: actual.get(name) for name in names}
        ending = {"status": run["status"], "error": run["error"], "run": run_id}
        rows.append((parameters | measures(run["recorded"]) | parameters, ending))
    first, last = map(pd.DataFrame, zip(*rows, strict=True))
    return pd.concat([first.rename(columns={name: f"{name}_" for name in last}), last], axis=1)


def load_results(folder: str | Path) -> pd.DataFrame:
    """Return a sweep's runs, one to a row, as in its ``results.csv``. It works while the sweep runs, too."""
    folder = Path(folder).expanduser()
    if not (folder / INDEX).is_file():
        raise InputError(f"{folder} holds no sweep: it lacks {INDEX}. Give the folder named by --out.")
    index = json.loads((folder / INDEX).read_bytes())
    if index["format_version"] > RESULT_FORMAT:
        raise InputError(f"{folder} was written by a newer zsl_kit. Upgrade.")
    return results_table(folder, index["runs"])
