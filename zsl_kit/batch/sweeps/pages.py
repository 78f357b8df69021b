"""A sweep's summary as HTML, Markdown and LaTeX. Users' text stays text in all three."""

import html
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from zsl_kit.batch.report import chart_html, write_page
from zsl_kit.batch.sweeps.store import RESULTS, notebook_path, spelt_out
from zsl_kit.batch.sweeps.summary import Section
from zsl_kit.files import write_whole

FILES = ("report.html", "summary.md", "summary.tex")
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "\n": " "}
LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"}


def write_pages(
    folder: Path,
    title: str,
    sections: list[Section],
    results: pd.DataFrame,
    values: dict[str, dict[str, Any]],
) -> None:
    """Write the three files. The page also links to every run, whose ``values`` from the grid it shows."""
    body = f"<h1>{html.escape(title)}</h1>" + "".join(map(_html, sections)) + _runs(results, values)
    write_page(folder / FILES[0], title, body)
    written = [section for section in sections if len(section.table) or section.notes]
    write_whole(folder / FILES[1], "\n\n".join([f"# {_plain(title)}", *map(_markdown, written)]) + "\n")
    tables = [_latex(section) for section in sections if len(section.table)]
    write_whole(folder / FILES[2], "\n".join(["% Needs \\usepackage{booktabs}.", *tables]))


def _runs(results: pd.DataFrame, values: dict[str, dict[str, Any]]) -> str:
    def listing(runs: pd.DataFrame, news: str) -> str:
        table = runs[["run", news]].map(html.escape)
        table.insert(0, "parameters", [html.escape(spelt_out(values[run])) for run in runs.run])
        table["notebook"] = list(map(_link, runs.run, runs.status))
        return table.drop(columns="run").to_html(index=False, escape=False)

    failed = results[results.status == "failed"]
    return (
        (f"<h2>Failed runs</h2>{listing(failed, 'error')}" if len(failed) else "")
        + f'<h2>Every run</h2><p><a href="{RESULTS}">{RESULTS}</a> has the numbers of each run.</p>'
        + f"<details><summary>The executed notebooks</summary>{listing(results, 'status')}</details>"
    )


def _link(run_id: str, status: str) -> str:
    path = notebook_path(run_id, status == "failed").as_posix()
    return "" if status == "to do" else f'<a href="{quote(path)}">{html.escape(path)}</a>'


def _html(section: Section) -> str:
    def paragraphs(*lines: str) -> str:
        return "".join(f"<p>{html.escape(line)}</p>" for line in lines if line)

    heading = f"<h2>{html.escape(section.name)}</h2>" if section.name else ""
    table = section.table.to_html(index=False, classes="scores") if len(section.table) else ""
    charts = "".join(map(chart_html, section.charts))
    return heading + paragraphs(section.caption, section.legend) + table + paragraphs(*section.notes) + charts


def _plain(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text).replace("\n", " ")


def _markdown(section: Section) -> str:
    blocks = [
        f"## {_plain(section.name)}" if section.name else "",
        *map(_plain, (section.caption, section.legend)),
    ]
    if len(section.table):
        rows = [section.table.columns, ["---"] * section.table.shape[1], *section.table.to_numpy()]
        blocks.append("\n".join(f"| {' | '.join(map(_plain, row))} |" for row in rows))
    return "\n\n".join(filter(None, [*blocks, *map(_plain, section.notes)]))


def _latex(section: Section) -> str:
    escapes = str.maketrans(LATEX)
    table = section.table
    head, *rows = (
        " & ".join(c.translate(escapes) for c in row) + r" \\" for row in [table.columns, *table.to_numpy()]
    )
    title = f"{section.name}." if section.name else ""
    caption = " ".join(filter(None, (title, section.caption, section.legend, *section.notes)))
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{caption.translate(escapes)}}}"]
    lines += [rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}", r"\toprule", head, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])
