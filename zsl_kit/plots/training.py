"""Figures of a model's training."""

import math

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from zsl_kit.plots.theme import ACCENT, FRAME, GREY, PALETTE, SEEN, figure, texts

COLUMNS = 4
FATES = {
    "left out": {"color": GREY, "symbol": "circle-open", "size": 6},
    "kept, right": {"color": PALETTE[5], "symbol": "circle", "size": 5, "opacity": 0.5},
    "kept, wrong": {"color": PALETTE[6], "symbol": "x", "size": 7},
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


def pool_map(xy: np.ndarray, fates: pd.Series, q: float) -> go.Figure:
    """Draw the pool by what the filter does with each sample, beside the GCE loss at this ``q``."""
    traces = []
    for fate, marker in FATES.items():
        x, y = xy[(fates == fate).to_numpy()].T
        traces.append(go.Scattergl(x=x, y=y, name=fate, mode="markers", marker=marker, hoverinfo="name"))
    p = np.linspace(0.005, 1, 100)
    side = {"x": p, "xaxis": "x2", "yaxis": "y2", "legend": "legend2", "hoverinfo": "skip"}
    traces.append(go.Scatter(y=-np.log(p), name="cross-entropy", line={"color": GREY, "dash": "dot"}, **side))
    traces.append(
        go.Scatter(
            y=(1 - p**q) / q if q else -np.log(p), name=f"GCE, q = {q:.2g}", line={"color": ACCENT}, **side
        )
    )
    return figure(
        traces,
        400,
        xaxis=FRAME | {"domain": [0, 0.6], "title": {"text": "the pool, in the model's space"}},
        yaxis=FRAME,
        xaxis2={"domain": [0.7, 1], "title": {"text": "p of the pseudo-label"}, "anchor": "y2"},
        yaxis2={"anchor": "x2", "title": {"text": "loss"}, "range": [0, 5]},
        legend2={"x": 1, "xanchor": "right", "y": 1},
    )
