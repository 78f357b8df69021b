"""A sweep's summary as HTML, Markdown and LaTeX. Users' text stays text in all three."""

import html
import re
from pathlib import Path

import pandas as pd

from zsl_kit.batch.report import chart_html, write_page
from zsl_kit.batch.sweeps.summary import Section
from zsl_kit.files import write_whole

FILES = ("report.html", "summary.md", "summary.tex")
METHOD = "Mean ± standard deviation over seeds. T1, U, S and H are mean per-class accuracies in percent."
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "\n": " "}
LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"}


def write_pages(folder: Path, title: str, sections: list[Section], results: pd.DataFrame) -> None:
    """Write the three files. The page also lists the runs that failed."""
    datasets = ", ".join(map(str, results.dataset.dropna().unique())) if "dataset" in results else ""
    opening = f"Data: {datasets}. {METHOD}" if datasets else METHOD
    body = f"<h1>{html.escape(title)}</h1><p>{html.escape(opening)}</p>" + "".join(map(_html, sections))
    if len(failed := results[results.status == "failed"]):
        body += "<h2>Failed runs</h2>" + failed[["run", "error"]].to_html(index=False)
    write_page(folder / FILES[0], title, body)
    written = [section for section in sections if len(section.table) or section.notes]
    blocks = [f"# {_plain(title)}", _plain(opening), *map(_markdown, written)]
    write_whole(folder / FILES[1], "\n\n".join(blocks) + "\n")
    tables = [_latex(section) for section in sections if len(section.table)]
    write_whole(folder / FILES[2], "\n".join(["% Needs \\usepackage{booktabs}.", *tables]))


def _html(section: Section) -> str:
    parts = [f"<h2>{html.escape(section.name)}</h2>" if section.name else ""]
    parts += [f"<p>{html.escape(line)}</p>" for line in (section.caption, *section.notes) if line]
    parts += [section.table.to_html(index=False)] if len(section.table) else []
    return "".join([*parts, *map(chart_html, section.charts)])


def _plain(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text).replace("\n", " ")


def _markdown(section: Section) -> str:
    blocks = [f"## {_plain(section.name)}" if section.name else "", _plain(section.caption)]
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
    caption = ". ".join(filter(None, (section.name, section.caption))) or METHOD
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{caption.translate(escapes)}}}"]
    lines += [rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}", r"\toprule", head, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])
