"""HTML pages that open offline."""

import html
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
       margin: 2em auto; padding: 0 1em; }
h2 { margin-top: 1.6em; } .anchor-link, .prompt { display: none; }
table { border-collapse: collapse; border: 0; font-size: 14px; margin: 1em 0; }
th, td { border: 0; border-bottom: 1px solid #ddd; padding: .3em 1.2em .3em 0; text-align: left !important; }
pre { white-space: pre-wrap; font-size: 14px; }
"""


def chart_html(chart: dict[str, Any]) -> str:
    """Return a plotly figure, given as JSON, for a page that has plotly's script."""
    return plotly.io.to_html(chart, theme.CONFIG, include_plotlyjs=False, full_html=False, validate=False)


def write_page(path: Path, title: str, body: str) -> None:
    """Write a page with plotly's script included once."""
    head = f'<meta charset="utf-8"><title>{html.escape(title)}</title><style>{STYLE}</style>'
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
    """Write the notebook's text and outputs, without its code."""
    notebook = deepcopy(notebook)
    for cell in notebook.cells:
        if cell.cell_type != "code":
            continue
        cell.outputs = [
            out for out in cell.outputs if MIME_TYPE not in out.get("data", {}) and not _is_bar(out)
        ]
        for output in cell.outputs:
            if chart := output.get("data", {}).get(theme.MIME_TYPE):
                output.data = {"text/html": chart_html(chart)}
    body, _ = exporter().from_notebook_node(notebook)
    write_page(path, title, body)


def _is_bar(output: Any) -> bool:
    return output.get("name") == "stderr" and "\r" in output.text and "Warning" not in output.text
