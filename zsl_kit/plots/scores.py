"""Figures of a model's scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from zsl_kit.analysis.scores import MEANINGS, Scores, at_penalty
from zsl_kit.plots.theme import ACCENT, GREY, INK, PALETTE, SEEN, UNSEEN, figure, named_rows, text, texts

CURVE_POINTS = 400


def score_bars(scores: Mapping[str, Scores]) -> go.Figure:
    """Draw one or several sets of scores, by label, with a tick at chance."""
    chance = next(iter(scores.values())).chance
    keys = [key for key in MEANINGS if key in chance]
    names = [MEANINGS[key][0] for key in keys]
    bars = [
        go.Bar(x=names, y=[getattr(s, key) for key in keys], name=text(label), texttemplate="%{y:.1f}")
        for label, s in scores.items()
    ]
    tick = {"symbol": "line-ew", "size": 44, "line": {"width": 3, "color": "#555"}}
    ticks = go.Scatter(x=names, y=[chance[key] for key in keys], name="chance", mode="markers", marker=tick)
    chart = figure(
        [*bars, ticks],
        300,
        colorway=[GREY, PALETTE[2]] if len(bars) == 2 else PALETTE[2:],
        yaxis={"title": "percent", "range": [0, 108]},
        bargap=0.4,
    )
    return chart.update_traces(textposition="outside", textfont_color=INK, selector="bar")


def trade_off_curve(curve: pd.DataFrame, penalty: float, cursor: bool = False) -> go.Figure:
    """Draw S against U over all penalties, and mark none, the model's own and the best in hindsight.

    With ``cursor``, the last trace is a ring for a slider to move.
    """
    thin = curve.iloc[np.unique(np.linspace(0, len(curve) - 1, CURVE_POINTS).astype(int))]
    hover = "penalty %{customdata[0]:.3g}<br>U %{x:.1f}, S %{y:.1f}, H %{customdata[1]:.1f}<extra></extra>"

    def trace(rows: pd.DataFrame, **style: object) -> go.Scatter:
        return go.Scatter(x=rows.u, y=rows.s, customdata=rows[["penalty", "h"]], hovertemplate=hover, **style)

    marks = [
        ("no penalty", at_penalty(curve, 0), {"symbol": "square", "color": GREY, "size": 10}),
        ("chosen in training", at_penalty(curve, penalty), {"color": ACCENT, "size": 13}),
        (
            "best in hindsight",
            curve.loc[curve.h.idxmax()],
            {"symbol": "diamond-open", "color": INK, "size": 15},
        ),
    ]
    traces = [trace(thin, mode="lines", line={"color": GREY, "width": 2}, showlegend=False)]
    for name, row, marker in marks:
        traces.append(trace(row.to_frame().T, name=f"{name}: H {row.h:.1f}", mode="markers", marker=marker))
    if cursor:
        ring = {"symbol": "circle-open", "size": 24, "color": PALETTE[2], "line": {"width": 3}}
        traces.append(go.Scatter(name="slider", mode="markers", marker=ring, hoverinfo="skip"))
    return figure(
        traces,
        400,
        xaxis={"title": "U, accuracy on unseen classes", "range": [-2, 102]},
        yaxis={"title": "S, accuracy on seen classes", "range": [-2, 104]},
        legend={"orientation": "v", "x": 0.03, "y": 0.05},
        margin={"t": 20},
    )


def class_accuracy(
    accuracy: pd.Series, seen_classes: np.ndarray, hidden: pd.Series | None = None
) -> go.Figure:
    """Draw a named row for each class, the worst first, with a mark at its accuracy.

    ``hidden`` adds each class's accuracy in the held-out fold in which it played an unseen class.
    """
    accuracy = accuracy.sort_values(kind="stable")
    places, seen = np.arange(len(accuracy)), accuracy.index.isin(seen_classes)
    marks = {
        "seen": (accuracy.where(seen), SEEN, "circle"),
        "unseen": (accuracy.where(~seen), UNSEEN, "triangle-up"),
    }
    if hidden is not None:
        marks = {
            "trained on its samples": (accuracy, SEEN, "circle"),
            "with its samples hidden": (hidden.reindex(accuracy.index), UNSEEN, "triangle-up-open"),
        }
    traces = [
        go.Scatter(
            x=values.tolist(),
            y=places,
            name=name,
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 9},
            text=texts(accuracy.index),
            hovertemplate="%{text}: %{x:.0f}%<extra></extra>",
        )
        for name, (values, colour, symbol) in marks.items()
        if values.notna().any()
    ]
    return figure(
        traces,
        110 + 19 * len(accuracy),
        xaxis={"title": "accuracy, percent", "range": [-4, 104]},
        yaxis=named_rows(accuracy.index),
        legend={"xref": "container"},
        showlegend=True,
    )
