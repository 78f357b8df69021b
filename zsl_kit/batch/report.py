"""HTML pages that open offline."""

import html
import re
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import plotly.io
from plotly.offline import get_plotlyjs

from zsl_kit.batch.record import MIME_TYPE
from zsl_kit.files import write_whole
from zsl_kit.plots import theme

STYLE = """
body { font: 16px/1.55 system-ui, sans-serif; color: #222; background: #fff; max-width: 940px;
       margin: 2em auto; padding: 0 1em; overflow-wrap: break-word; }
h1 { line-height: 1.2; } h2 { margin-top: 1.6em; } .anchor-link, .prompt { display: none; }
table { display: block; overflow-x: auto; border-collapse: collapse; border: 0; font-size: 14px; margin: 1em 0; }
th, td { border: 0; border-bottom: 1px solid #ddd; padding: .3em 1.2em .3em 0; text-align: left !important; }
pre { white-space: pre-wrap; font-size: 14px; }
.remark { color: #666; font-size: 13px; padding-top: 0; } tr:has(+ tr .remark) td { border: 0; padding-bottom: 0; }
.facts th { font-weight: normal; color: #666; } .facts td { overflow-wrap: anywhere; }
.scores td { white-space: nowrap; } body:has(.scores) { max-width: 1300px; }
summary { cursor: pointer; color: #1b6ca3; }
[role=alert] { border-left: 4px solid #d0443c; padding-left: .8em; }
@media (max-width: 600px) { table { font-size: 13px; } th, td { padding-right: .6em; } }
"""


def chart_html(chart: dict[str, Any]) -> str:
    """Return a plotly figure, given as JSON, for a page that has plotly's script."""
    return plotly.io.to_html(chart, theme.CONFIG, include_plotlyjs=False, full_html=False, validate=False)


def write_page(path: Path, title: str, body: str) -> None:
    """Write a page with plotly's script included once."""
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    head += f"<title>{html.escape(title)}</title><style>{STYLE}</style>"
    script = f"<script>{get_plotlyjs()}</script>"
    write_whole(path, f'<!doctype html><html lang="en">{head}{script}<body>{body}</body></html>')


@cache
def exporter() -> Any:
    """Return nbconvert's exporter, with its templates compiled."""
    from nbconvert import HTMLExporter
    from nbformat.v4 import new_notebook

    converter = HTMLExporter(template_name="basic", exclude_input=True)
    converter.from_notebook_node(new_notebook())
    return converter


def write_report(notebook: Any, path: Path, title: str) -> None:
    """Write the notebook's outputs as a page, with its warnings gathered in one place. Its text is about its code."""
    notebook = deepcopy(notebook)
    notebook.cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    messages = "".join(
        out.text for cell in notebook.cells for out in cell.outputs if out.get("name") == "stderr"
    )
    for cell in notebook.cells:
        cell.outputs = [
            out
            for out in cell.outputs
            if MIME_TYPE not in out.get("data", {}) and out.get("name") != "stderr"
        ]
        for output in cell.outputs:
            if chart := output.get("data", {}).get(theme.MIME_TYPE):
                output.data = {"text/html": chart_html(chart)}
    body, _ = exporter().from_notebook_node(notebook)
    if notes := dict.fromkeys(re.findall(r"Warning: (.+)", messages)):
        items = "".join(f"<li>{html.escape(note)}</li>" for note in notes)
        # After the opening sentences, and before the first heading.
        opening, heading, rest = body.partition("<h2")
        body = f"{opening}<p>Warnings:</p><ul>{items}</ul>{heading}{rest}"
    write_page(path, title, f"<h1>{html.escape(title)}</h1>{body}")
