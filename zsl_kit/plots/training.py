"""Figures of a model's training."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from zsl_kit.plots.theme import ACCENT, FRAME, GREY, RIGHT, SEEN, WRONG, figure, lighting, named_rows, texts

COLUMNS = 4
FATES: dict[str, dict[str, Any]] = {
    "left out": {"color": GREY, "symbol": "circle-open", "size": 6},
    "kept": {"color": SEEN, "symbol": "circle", "size": 5, "opacity": 0.6},
    "kept, right": {"color": RIGHT, "symbol": "circle", "size": 5, "opacity": 0.6},
    "kept, wrong": {"color": WRONG, "symbol": "x", "size": 7},
}


def loss_curves(history: pd.DataFrame) -> go.Figure:
    """Draw each term of a ``history_`` against the epoch, on its own scale."""
    columns = min(COLUMNS, history.shape[1])
    rows = math.ceil(history.shape[1] / columns)
    chart = make_subplots(
        rows,
        columns,
        subplot_titles=texts(history.columns),
        x_title="epoch",
        vertical_spacing=0.34 / rows,
        horizontal_spacing=0.07,
        figure=figure(height=70 + 160 * rows, showlegend=False, margin={"b": 55}),
    )
    style = {"mode": "lines+markers", "line": {"color": SEEN}, "marker": {"size": 3}}
    traces = [go.Scatter(x=history.index, y=history[term], name=str(term), **style) for term in history]
    places = range(len(traces))
    chart.add_traces(traces, [i // columns + 1 for i in places], [i % columns + 1 for i in places])
    return chart.update_annotations(font_size=13).update_yaxes(nticks=5, exponentformat="e")


def pool_map(xy: np.ndarray, samples: pd.DataFrame, lit: np.ndarray | None = None) -> go.Figure:
    """Draw a pool by what became of each sample. ``samples`` has the columns ``label`` and ``fate``."""
    traces = []
    for fate, marker in FATES.items():
        rows = (samples.fate == fate).to_numpy()
        traces.append(
            go.Scattergl(
                x=xy[rows, 0],
                y=xy[rows, 1],
                name=fate,
                mode="markers",
                marker=marker,
                customdata=samples.index[rows].to_numpy(np.int32),
                text=np.array(texts(samples.label[rows])),
                hovertemplate="labelled %{text}",
                **lighting(None if lit is None else lit[rows]),
            )
        )
    xaxis = FRAME | {"title": {"text": "the pool, in the model's space"}}
    return figure(traces, 400, xaxis=xaxis, yaxis=FRAME, showlegend=True, uirevision="pool")


def kept_by_class(counts: pd.DataFrame, lit: Sequence[Any] = ()) -> go.Figure:
    """Draw a bar for each pseudo-label, divided among the fates in the columns."""
    opacity = np.where(counts.index.isin(lit), 1, 0.3).tolist() if len(lit) else 1
    bars = [
        go.Bar(
            x=counts[fate].tolist(),
            y=list(range(len(counts))),
            name=fate,
            orientation="h",
            marker={"color": FATES[fate]["color"], "opacity": opacity, "line": {"width": 0}},
            customdata=counts.index.tolist(),
            hovertemplate="%{x}",
        )
        for fate in reversed(FATES)
        if fate in counts
    ]
    xaxis = {"title": {"text": "samples with this pseudo-label"}}
    yaxis = named_rows(counts.index) | {"showgrid": False}
    return figure(bars, 400, barmode="stack", showlegend=False, xaxis=xaxis, yaxis=yaxis)


def gce_curve(q: float) -> go.Figure:
    """Draw the GCE loss at this ``q`` beside cross-entropy."""
    p = np.linspace(0.005, 1, 100)
    curves = [
        go.Scatter(x=p, y=-np.log(p), name="cross-entropy", line={"color": GREY, "dash": "dot"}),
        go.Scatter(
            x=p, y=(1 - p**q) / q if q else -np.log(p), name=f"GCE, q = {q:.2g}", line={"color": ACCENT}
        ),
    ]
    xaxis = {"title": {"text": "p of the pseudo-label"}}
    return figure(curves, 230, xaxis=xaxis, yaxis={"title": {"text": "loss"}, "range": [0, 5]})
