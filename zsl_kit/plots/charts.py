"""Plain charts of a table, for the lessons and for sweeps."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from zsl_kit.plots.theme import FRAME, PALETTE, figure, text, texts

SYMBOLS = ("circle", "triangle-up", "square", "diamond", "x", "star")


def _panels(titles: Any, height: int, **options: Any) -> go.Figure:
    base = figure(height=height, margin={"t": 30, "b": 50 if options.get("x_title") else 10})
    chart = make_subplots(1, len(titles), subplot_titles=texts(titles), figure=base, **options)
    return chart.update_annotations(font_size=14)


def _errors(spread: pd.Series) -> dict[str, Any]:
    return {"array": spread.fillna(0).tolist(), "thickness": 1.5, "width": 0}


def score_dots(mean: pd.DataFrame, spread: pd.DataFrame | None = None) -> go.Figure:
    """Draw a panel for each column, with a dot for each row and a line for its spread."""
    chart = _panels(mean.columns, 80 + 26 * len(mean), shared_yaxes=True, horizontal_spacing=0.03)
    places = list(range(len(mean)))
    for i, name in enumerate(mean):
        dots = go.Scatter(
            x=mean[name].tolist(),
            y=places,
            error_x=None if spread is None else _errors(spread[name]),
            mode="markers",
            marker={"color": PALETTE[0], "size": 9},
            text=texts(mean.index),
            hovertemplate="%{text}: %{x:.3g}<extra></extra>",
        )
        chart.add_trace(dots, 1, i + 1)
    chart.update_yaxes(tickvals=places, ticktext=texts(mean.index), range=[len(mean) - 0.5, -0.5])
    return chart.update_layout(showlegend=False).update_xaxes(nticks=5, showline=True)


def score_lines(x: pd.Series, mean: pd.DataFrame, spread: pd.DataFrame) -> go.Figure:
    """Draw a panel for each column against ``x``, with a line for each label in the index."""
    chart = _panels(mean.columns, 320, x_title=text(x.name), horizontal_spacing=0.06)
    for j, label in enumerate(labels := mean.index.unique()):
        rows = mean.index == label
        for i, name in enumerate(mean):
            line = go.Scatter(
                x=texts(x[rows]),
                y=mean[name][rows].tolist(),
                error_y=_errors(spread[name][rows]),
                name=text(label),
                mode="lines+markers",
                marker={"color": PALETTE[j % len(PALETTE)], "symbol": SYMBOLS[j % len(SYMBOLS)], "size": 8},
                legendgroup=str(j),
                showlegend=i == 0 and len(labels) > 1,
            )
            chart.add_trace(line, 1, i + 1)
    chart.update_layout(legend_y=1.12, margin_t=70 if len(labels) > 1 else 30)
    return chart.update_xaxes(type="category")


def lines(table: pd.DataFrame, x: str, y: str) -> go.Figure:
    """Draw each column against the index. ``x`` and ``y`` name the axes."""
    traces = [
        go.Scatter(
            x=table.index,
            y=table[name],
            name=text(name),
            mode="lines" if len(table) > 20 else "lines+markers",
            marker={"symbol": SYMBOLS[i % len(SYMBOLS)], "size": 8},
        )
        for i, name in enumerate(table)
    ]
    return figure(traces, 320, xaxis={"title": text(x)}, yaxis={"title": text(y)}, showlegend=True)


def heatmap(table: pd.DataFrame) -> go.Figure:
    """Draw a table of numbers as shaded cells, the largest darkest."""
    cells = go.Heatmap(
        z=table.to_numpy(float),
        x=texts(table.columns),
        y=texts(table.index),
        colorscale=["rgba(43,140,206,0.08)", PALETTE[0]],
        showscale=False,
        xgap=2,
        ygap=2,
        hovertemplate="%{y}, %{x}: %{z:.3g}<extra></extra>",
    )
    axis = {"type": "category", "showgrid": False}
    return figure(
        [cells],
        130 + 22 * len(table),
        xaxis=axis | {"tickangle": -45},
        yaxis=axis | {"autorange": "reversed"},
    )


def clouds(panels: dict[str, tuple[np.ndarray, np.ndarray]]) -> go.Figure:
    """Draw sets of points side by side on the same axes. Each is (coordinates, class names), coloured by class."""
    chart = _panels(list(panels), 400, shared_xaxes="all", shared_yaxes="all", horizontal_spacing=0.02)
    classes = np.unique(np.concatenate([names for _, names in panels.values()]))
    for i, (xy, names) in enumerate(panels.values()):
        codes = np.searchsorted(classes, names)
        marker = {
            "color": np.take(PALETTE, codes, mode="wrap").tolist(),
            "symbol": np.take(SYMBOLS, codes // len(PALETTE), mode="wrap").tolist(),
            "size": 6,
            "opacity": 0.75,
        }
        points = {"x": xy[:, 0], "y": xy[:, 1], "text": texts(names), "hoverinfo": "text"}
        chart.add_trace(go.Scatter(mode="markers", marker=marker, **points), 1, i + 1)
    return chart.update_layout(showlegend=False).update_xaxes(FRAME).update_yaxes(FRAME)
