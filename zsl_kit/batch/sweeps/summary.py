"""Means and spreads over seeds, for one part of a sweep."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from zsl_kit.batch.sweeps.file import Part
from zsl_kit.batch.sweeps.jobs import Entries
from zsl_kit.batch.sweeps.store import measures, read_run
from zsl_kit.batch.values import typed
from zsl_kit.data.load import known_name
from zsl_kit.plots.charts import score_dots, score_lines
from zsl_kit.plots.theme import as_plain

SCORES = ["t1", "u", "s", "h"]
HEADINGS = {key: key.upper() for key in SCORES} | {"validation_h": "held-out H"}


@dataclass
class Section:
    """What the summaries show of a part. ``table`` holds text, and ``charts`` plotly's JSON."""

    name: str
    caption: str
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)
    charts: list[dict[str, Any]] = field(default_factory=list)


def summarise(part: Part, entries: Entries, folder: Path, published: str | None = None) -> Section:
    """Average a part's finished runs over seeds, and never over anything else."""
    section = Section(part.name, part.caption)
    runs = [(label, job, read_run(folder, job.id)) for label, job in entries]
    done = [(label, job, run["recorded"]) for label, job, run in runs if run["status"] == "done"]
    if len(done) < len(runs):
        section.notes.append(
            f"{len(runs) - len(done)} of {len(runs)} runs are not finished, and are left out."
        )
    if part.figure:
        section.charts = [recorded[part.figure] for _, _, recorded in done if part.figure in recorded]
    if part.figure or not done:
        return section

    varied = [name for name, values in part.grid.items() if name != "seed" and len(values) > 1]
    if "settings" in varied and "settings" not in done[0][1].values:  # a method's were unpacked into values
        inner = [name for settings in part.grid["settings"] for name in typed(settings) or {}]
        varied = list(dict.fromkeys([*varied, *inner]))
    keys, numbers, papers = _observations(part, done, varied, published)
    scores = part.scores or [name for name in SCORES if name in numbers]
    scores = scores or [name for name in numbers.select_dtypes("number") if name not in part.grid]
    scores = [name for name in scores if name in numbers]
    shown = [name for name in keys if keys[name].nunique() > 1 or (name == "row" and keys[name].any())]
    if "fingerprint" in shown and keys.groupby("dataset").fingerprint.nunique().max() == 1:
        shown.remove("fingerprint")
    if "protocol" in shown and part.name:  # the rows' labels tell
        shown.remove("protocol")
    held_out = ["validation_h"] * (not part.name and "validation_h" in numbers)
    groups = numbers[scores + held_out].astype(float).groupby([keys[name] for name in keys], sort=False)
    mean, spread = groups.mean(), groups.std()
    labels = mean.index.to_frame(index=False)

    section.table = labels[shown].rename(columns={"row": part.table or ""})
    paper = papers.groupby([keys[name] for name in keys], sort=False).first()
    for name in mean:
        heading, digits = HEADINGS.get(name, name), ".1f" if name in HEADINGS or part.scores else ".4g"
        section.table[heading] = [_cell(*pair, digits) for pair in zip(mean[name], spread[name], strict=True)]
        if name in paper and paper[name].notna().any():
            section.table[f"{heading}, paper"] = [_cell(value, None, "g") for value in paper[name]]
    section.table["seeds"] = groups.size().astype(str).tolist()
    if held_out:
        section.notes += _winners(labels.assign(h=mean.validation_h.to_numpy()), shown)
    if scores and not part.table:
        names = [name for name in shown if name not in (part.against, "protocol")]
        series = [", ".join(_label(name, row[name]) for name in names) for _, row in labels.iterrows()]
        tables = [t[scores[:6]].rename(columns=HEADINGS).set_axis(series) for t in (mean, spread)]
        lines = part.against in labels
        chart = score_lines(labels[part.against], *tables) if lines else score_dots(*tables)
        section.charts = [as_plain(chart)]
    return section


def _observations(
    part: Part, done: list[Any], varied: list[str], published: str | None
) -> list[pd.DataFrame]:
    """Return, with a row for each run or each line of its recorded table: what it is, its measures, the paper's."""
    rows = []
    for label, job, recorded in done:
        dataset = str(job.values.get("dataset", ""))
        benchmark = known_name(dataset) or (published or "").upper()
        lines = recorded.get(part.table) or {} if part.table else {label: measures(recorded)}
        for line, numbers in lines.items():
            key = {"dataset": dataset, "row": f"{label} {line}".strip() if part.table else label}
            key |= {name: _text(job.values.get(name)) for name in varied}
            key |= {name: str(recorded.get(name, "")) for name in ("protocol", "fingerprint")}
            paper = part.published.get(key["row"], {}).get(benchmark, [])
            rows.append((key, numbers, dict(zip(part.scores or SCORES, paper, strict=False))))
    return [pd.DataFrame(list(column)) for column in zip(*rows, strict=True)]


def _winners(table: pd.DataFrame, shown: list[str]) -> list[str]:
    """Name the best row for each data set and protocol, by the held-out classes alone."""
    notes = []
    for _, rivals in table.dropna(subset="h").groupby(["dataset", "fingerprint", "protocol"], sort=False):
        if len(rivals) > 1:
            best = rivals.loc[rivals.h.idxmax()]
            choice = ", ".join(f"{name} = {best[name]}" for name in shown if best[name])
            notes.append(f"Best by held-out H, which never sees the test set: {choice}.")
    return notes


def _label(name: str, value: str) -> str:
    return value if name in ("row", "method", "dataset") else f"{name} {value or '-'}"


def _text(value: Any) -> str:
    return "" if value is None else str(value)


def _cell(mean: Any, spread: Any, digits: str) -> str:
    if pd.isna(mean):
        return ""
    return f"{mean:{digits}}" + ("" if pd.isna(spread) else f" ± {spread:{digits}}")
