"""One look for every figure: clear on light and dark pages, and to readers with any colour vision."""

import html
import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import plotly.graph_objects as go
from IPython.display import display
from plotly.io import to_html

SEEN, UNSEEN, ACCENT, GREY = "#2b8cce", "#e07000", "#b25fa5", "#8a8a8a"
RIGHT, WRONG = "#7fbc41", "#c51b7d"
INK, GRID, CLEAR = "#7e7e7e", "rgba(128,128,128,0.2)", "rgba(0,0,0,0)"
PALETTE = [SEEN, UNSEEN, "#009e73", ACCENT, "#b8a000", "#56b4e9", "#d0443c", "#7a6fd8", "#9c6b3f", GREY]
GROUPS = {True: ("seen", SEEN), False: ("unseen", UNSEEN)}
NAME_LENGTH = 32
MIME_TYPE = "application/vnd.plotly.v1+json"
CONFIG: dict[str, Any] = {
    "displaylogo": False,
    "responsive": True,
    "modeBarButtons": [["zoom2d", "pan2d", "lasso2d", "resetScale2d", "toImage"]],  # none that uploads
}

FRAME = {"showticklabels": False, "showgrid": False, "showline": True, "mirror": True}  # axes of a map
ABOVE = {"x": 1, "xanchor": "right"}  # a legend that may reach over the names beside a narrow plot
_AXIS = {
    "gridcolor": GRID,
    "linecolor": GRID,
    "zeroline": False,
    "automargin": True,
    "title": {"standoff": 8, "font": {"size": 13}},
}
TEMPLATE = go.layout.Template(
    layout={
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": INK},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "title": {"font": {"size": 15}},
        "colorway": PALETTE,
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "margin": {"l": 10, "r": 10, "t": 40, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemsizing": "constant"},
        "hoverlabel": {"namelength": -1},
        "modebar": {"bgcolor": CLEAR, "color": GREY, "activecolor": SEEN},
    }
)


def figure(traces: Iterable[Any] = (), height: int = 340, **layout: Any) -> go.Figure:
    """Return a figure in the theme."""
    return go.Figure(list(traces), {"template": TEMPLATE, "height": height, **layout})


def lighting(lit: Any) -> dict[str, Any]:
    """Return a trace's settings that light the points under a mask and dim the rest. None changes nothing."""
    if lit is None:
        return {}
    styles = {"selected": {"marker": {"opacity": 1}}, "unselected": {"marker": {"opacity": 0.12}}}
    return {"selectedpoints": np.flatnonzero(lit).tolist(), **styles}


def text(value: object) -> str:
    """Return a user's text so that plotly and Jupyter show it as typed, not as markup or mathematics."""
    return html.escape(str(value), quote=False).replace("$", "&#36;")


def texts(values: Iterable[object]) -> list[str]:
    """Apply :func:`text` to each value."""
    return [text(value) for value in values]


def short(value: object, length: int = NAME_LENGTH) -> str:
    """Return a name as :func:`text` does, with its middle cut out if it is too long for an axis."""
    name, half = str(value), length // 2
    return text(name if len(name) <= length else f"{name[: half - 1]}…{name[-half:]}")


def named_rows(names: Iterable[object]) -> dict[str, Any]:
    """Return a vertical axis that names the places 0, 1, 2, ... from the top down."""
    labels = [short(name) + " " for name in names]
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels, "tickfont": {"size": 12}}
    return {**ticks, "range": [len(labels) - 0.5, -0.5]}


def as_plain(chart: go.Figure) -> dict[str, Any]:
    """Return a figure as JSON that holds its data only, and none of plotly's script."""
    return json.loads(chart.to_json())


def bundle(chart: go.Figure) -> dict[str, Any]:
    """Return a figure as notebook output.

    A front end that lacks plotly's own type, such as Colab, shows the HTML, which fetches plotly's script.
    """
    plain = as_plain(chart)
    height = chart.layout.height or "100%"
    page = to_html(
        plain, CONFIG, include_plotlyjs="cdn", full_html=False, default_height=height, validate=False
    )
    # JupyterLab resizes it anyway, and gives a responsive figure no height if it is drawn during Run All.
    return {MIME_TYPE: plain | {"config": CONFIG | {"responsive": False}}, "text/html": page}


def show(chart: go.Figure) -> None:
    """Display a figure in a notebook."""
    display(bundle(chart), raw=True)
