"""One part of a sweep as a table that says what its scores are."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from zsl_kit.analysis.summary import CONFIDENCE, summary
from zsl_kit.batch.sweeps.file import Part
from zsl_kit.batch.sweeps.jobs import Entries, Job
from zsl_kit.batch.sweeps.store import measures, read_run
from zsl_kit.batch.values import typed
from zsl_kit.batch.verdict import PRETRAINING
from zsl_kit.plots.charts import score_dots, score_lines
from zsl_kit.plots.theme import as_plain

SCORES = ["t1", "u", "s", "h"]
BASELINE = {"baseline_t1": "untrained T1", "baseline_h": "untrained H"}
HEADINGS = {key: key.upper() for key in SCORES} | {"validation_h": "held-out H"} | BASELINE
STATISTICS = ("", "_std", "_diff", "_diff_low", "_diff_high")

Done = list[tuple[str, Job, dict[str, Any]]]  # each finished run's row label, its job and what it recorded


@dataclass
class Section:
    """What the summaries show of a part. ``table`` holds text, ``legend`` explains it, and ``charts`` are JSON."""

    name: str
    caption: str
    legend: str = ""
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)
    charts: list[dict[str, Any]] = field(default_factory=list)


def summarise(part: Part, entries: Entries, folder: Path, published: str | None = None) -> Section:
    """Average a part's finished runs over seeds and class splits, and never over anything else."""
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

    keys, repeats, numbers, papers = _observations(part, done, published)
    scores = part.scores or [name for name in SCORES if name in numbers]
    scores = scores or [name for name in numbers.select_dtypes("number") if name not in part.grid]
    scores = [name for name in scores if name in numbers]
    held_out = ["validation_h"] * (
        not part.name and "validation_h" in numbers and "validation_h" not in scores
    )
    baseline = [name for name in BASELINE if name in numbers and name not in scores]
    labels, statistics = _statistics(keys, repeats, numbers[scores + held_out + baseline])
    paper = papers.groupby([keys[name] for name in keys], sort=False).first()
    shown, splits = _shown(keys), repeats.split.notna().any()

    section.table = labels[shown].rename(columns={"row": part.table or ""})
    for name in scores + held_out + baseline:
        heading, digits = HEADINGS.get(name, name), ".1f" if name in HEADINGS or part.scores else ".4g"
        pairs = zip(statistics[""][name], statistics["_std"][name], strict=True)
        section.table[heading] = [_cell(*pair, digits) for pair in pairs]
        if name in paper and paper[name].notna().any():
            section.table[f"{heading}, paper"] = [_cell(value, None, "g") for value in paper[name]]
    compared = [name for name in ("t1", "h") if name in scores] if splits and len(labels) > 1 else []
    for name in compared:
        section.table[f"{HEADINGS[name]} less the first row's"] = _differences(labels, statistics, name)
    for name in ["seeds", "splits"] if splits else ["seeds"]:
        section.table[name] = statistics["counts"][name].astype(str)

    section.legend = _legend(done, keys, scores, splits, bool(compared))
    if at_chance := sum(recorded.get("beats_chance") is False for *_, recorded in done):
        alarm = f"In {at_chance} of {len(done)} runs, the held-out scores are no better than chance."
        section.legend = f"{alarm} {section.legend}"
    if held_out:
        section.notes += _winners(labels.assign(h=statistics[""].validation_h), shown)
    if baseline:
        section.notes.append("Untrained is the nearest class name, with no training.")
    if any(recorded.get("uses_names") for *_, recorded in done):
        section.notes.append(PRETRAINING)
    if scores and not part.table:
        section.charts = [_chart(part, labels[shown], labels, statistics, scores[:5] + held_out)]
    return section


def _varied(part: Part, done: Done) -> list[str]:
    """Return the entries of the grid that part one row of the table from another."""
    # Only a notebook that records the ratio means a class split by "split".
    repeated = ["seed", "split"] if any(recorded.get("hidden_ratio") for *_, recorded in done) else ["seed"]
    varied = [name for name, values in part.grid.items() if name not in repeated and len(values) > 1]
    if "settings" in varied and "settings" not in done[0][1].values:  # a method's were unpacked into values
        inner = [name for settings in part.grid["settings"] for name in typed(settings) or {}]
        varied = list(dict.fromkeys([*varied, *inner]))
    return varied


def _observations(part: Part, done: Done, published: str | None) -> list[pd.DataFrame]:
    """Return four tables with a row for each run, or for each line of its recorded table.

    They hold what it is, which repeat it is, its measures, and the paper's.
    """
    rows, varied = [], _varied(part, done)
    for label, job, recorded in done:
        dataset = str(job.values.get("dataset", recorded.get("dataset", "")))
        ratio = recorded.get("hidden_ratio")
        split = job.values.get("split") if ratio else None
        repeat = {"seed": _text(job.values.get("seed")), "split": split, "hidden_ratio": ratio}
        # A paper's numbers are those of the published split.
        benchmark = _benchmark(dataset, published) if part.published and not ratio else ""
        lines = recorded.get(part.table) or {} if part.table else {label: measures(recorded)}
        for line, numbers in lines.items():
            key = {"dataset": dataset, "row": f"{label} {line}".strip() if part.table else label}
            key |= {name: _text(job.values.get(name)) for name in varied}
            key |= {name: _text(recorded.get(name)) for name in ("model", "protocol", "fingerprint")}
            key["fresh splits"] = "yes" if ratio else ""
            paper = part.published.get(key["row"], {}).get(benchmark, [])
            rows.append((key, repeat, numbers, dict(zip(part.scores or SCORES, paper, strict=False))))
    return [pd.DataFrame(list(column)) for column in zip(*rows, strict=True)]


def _benchmark(dataset: str, published: str | None) -> str:
    from zsl_kit.data.load import known_name  # which imports torch, and a user's notebook may need none

    return known_name(dataset) or (published or "").upper()


def _statistics(
    keys: pd.DataFrame, repeats: pd.DataFrame, numbers: pd.DataFrame
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Return each row's labels, and a table of the measures for each of ``STATISTICS``."""
    # Users name their parameters and measures, so both go by position, where no two names can clash.
    places = [f"measure {i}" for i in range(numbers.shape[1])]
    runs = pd.concat([repeats, numbers.set_axis(places, axis=1)], axis=1)
    runs["row"] = keys.groupby(list(keys), sort=False).ngroup()
    runs["data"] = keys.groupby(["dataset", "fresh splits"]).ngroup()
    table = summary(runs, ["row"], places, within=["data"]).reset_index()
    statistics = {
        suffix: table[[place + suffix for place in places]].set_axis(numbers.columns, axis=1)
        for suffix in STATISTICS
    }
    return keys.drop_duplicates(ignore_index=True), statistics | {"counts": table[["seeds", "splits"]]}


def _shown(keys: pd.DataFrame) -> list[str]:
    """Return the labels that need a column. What all rows share is in the legend."""
    shown = [name for name in keys if keys[name].nunique() > 1 or (name == "row" and keys[name].any())]
    hidden = {"fresh splits"}  # the protocol tells
    if keys.groupby("dataset").fingerprint.nunique().max() == 1:
        hidden.add("fingerprint")
    if not keys.model.str.contains("with names|nearest_text").any():  # then it only repeats the grid's values
        hidden.add("model")
    elif "method" in shown and keys.groupby("model").method.nunique().max() == 1:
        hidden.add("method")
    return [name for name in shown if name not in hidden]


def _legend(done: Done, keys: pd.DataFrame, scores: list[str], splits: bool, compared: bool) -> str:
    """Say what every row has in common, and what its numbers are."""
    facts = [
        {name: recorded.get(name) for name in ("dataset", "method")} | job.values for _, job, recorded in done
    ]
    shared = {
        name: value
        for name, value in facts[0].items()
        if value is not None and all(other.get(name) == value for other in facts)
    }
    if keys.model.nunique() == 1 and keys.model[0] not in ("", shared.get("method")):
        shared["model"] = keys.model[0]
    sentences = []
    if shared:
        sentences.append(f"In every row: {', '.join(f'{name} = {value}' for name, value in shared.items())}.")
    if set(scores) & set(SCORES):
        sentences.append("T1, U, S and H are mean per-class accuracies in percent.")
    if keys.protocol.nunique() == 1 and scores:
        unknown = "The notebook recorded no protocol for these numbers."
        sentences.append(f"Protocol: {keys.protocol[0]}." if keys.protocol[0] else unknown)
    over = "class splits" if splits else "seeds, on one split of the classes"
    sentences.append(f"Cells hold the mean ± standard deviation over {over}.")
    if compared:
        sentences.append(
            f"Differences are paired by split, within each data set, with a {CONFIDENCE:.0%} interval that "
            "allows for overlapping training sets."
        )
    return " ".join(sentences)


def _differences(labels: pd.DataFrame, statistics: dict[str, pd.DataFrame], name: str) -> list[str]:
    columns = (statistics[suffix][name] for suffix in ("_diff", "_diff_low", "_diff_high"))
    cells = []
    for later, mean, low, high in zip(labels.duplicated(["dataset", "fresh splits"]), *columns, strict=True):
        interval = "" if pd.isna(low) else f" ({low:+.1f} to {high:+.1f})"
        cells.append(f"{mean:+.1f}{interval}" if later and pd.notna(mean) else "")
    return cells


def _chart(
    part: Part,
    shown: pd.DataFrame,
    labels: pd.DataFrame,
    statistics: dict[str, pd.DataFrame],
    scores: list[str],
) -> dict[str, Any]:
    names = [name for name in shown if name not in (part.against, "protocol")]
    series = [", ".join(_label(name, row[name]) for name in names) for _, row in shown.iterrows()]
    tables = [statistics[key][scores].rename(columns=HEADINGS).set_axis(series) for key in ("", "_std")]
    return as_plain(
        score_lines(labels[part.against], *tables) if part.against in labels else score_dots(*tables)
    )


def _winners(table: pd.DataFrame, shown: list[str]) -> list[str]:
    """Name the best row for each data set and protocol, by the held-out classes alone."""
    notes = []
    for _, rivals in table.dropna(subset="h").groupby(["dataset", "protocol"], sort=False):
        if len(rivals) > 1:
            best = rivals.loc[rivals.h.idxmax()]
            choice = ", ".join(f"{name} = {best[name]}" for name in shown if best[name])
            notes.append(f"Best by held-out H, which never sees the test set: {choice}.")
    return notes


def _label(name: str, value: str) -> str:
    return value if name in ("row", "method", "dataset", "model") else f"{name} {value or '-'}"


def _text(value: Any) -> str:
    return "" if value is None else str(value)


def _cell(mean: Any, spread: Any, digits: str) -> str:
    if pd.isna(mean):
        return ""
    return f"{mean:{digits}}" + ("" if pd.isna(spread) else f" ± {spread:{digits}}")
