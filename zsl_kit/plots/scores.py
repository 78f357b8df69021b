"""Figures of a model's scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from zsl_kit.analysis.scores import MEANINGS, Scores, at_penalty
from zsl_kit.plots.theme import (
    ABOVE,
    ACCENT,
    GREY,
    INK,
    PALETTE,
    SEEN,
    UNSEEN,
    WRONG,
    figure,
    named_rows,
    text,
    texts,
)

CURVE_POINTS = 400
BARS = ("t1", "u", "s", "h")


def score_bars(scores: Mapping[str, Scores]) -> go.Figure:
    """Draw T1, U, S and H of one or several sets of scores, by label, with a tick at chance."""
    chance = next(iter(scores.values())).chance
    keys = [key for key in BARS if key in chance]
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


def trade_off_curve(
    curve: pd.DataFrame,
    penalty: float,
    cursor: float | None = None,
    lit: tuple[str, pd.DataFrame] | None = None,
) -> go.Figure:
    """Draw S against U over all penalties, and mark none, the model's own and the best in hindsight.

    ``lit`` is a second curve, after its name. A ring on each curve marks the penalty ``cursor``.
    """
    hover = "penalty %{customdata[0]:.3g}<br>U %{x:.1f}, S %{y:.1f}, H %{customdata[1]:.1f}<extra></extra>"

    def trace(rows: pd.DataFrame, **style: object) -> go.Scatter:
        rows = rows.iloc[np.unique(np.linspace(0, len(rows) - 1, CURVE_POINTS).astype(int))]
        keys = rows[["penalty", "h"]].to_numpy().tolist()
        # Beside a slider, only the marks answer to the mouse, or a curve would catch the clicks meant for them.
        mouse = {"hoverinfo": "skip"} if cursor is not None and len(rows) > 1 else {"hovertemplate": hover}
        return go.Scatter(x=rows.u.tolist(), y=rows.s.tolist(), customdata=keys, **mouse, **style)

    marks = {"no penalty": (at_penalty(curve, 0), {"symbol": "square", "color": GREY, "size": 10})}
    if penalty:  # a model that was not calibrated chose none
        marks["chosen in training"] = at_penalty(curve, penalty), {"color": ACCENT, "size": 13}
    marks["best in hindsight"] = (
        curve.loc[curve.h.idxmax()],
        {"symbol": "diamond-open", "color": INK, "size": 15},
    )
    traces = [trace(curve, mode="lines", line={"color": GREY, "width": 2}, showlegend=False)]
    for name, (row, marker) in marks.items():
        traces.append(trace(row.to_frame().T, name=f"{name}: H {row.h:.1f}", mode="markers", marker=marker))
    if lit:
        traces.append(
            trace(lit[1], name=f"counting {text(lit[0])} alone", mode="lines", line={"color": WRONG})
        )
    if cursor is not None:
        places = pd.DataFrame([at_penalty(each, cursor) for each in ([curve, lit[1]] if lit else [curve])])
        ring = {"symbol": "circle-open", "size": 24, "color": PALETTE[2], "line": {"width": 3}}
        position = {"x": places.u.tolist(), "y": places.s.tolist()}
        traces.append(go.Scatter(name="slider", mode="markers", marker=ring, hoverinfo="skip", **position))
    return figure(
        traces,
        400,
        xaxis={"title": "U, accuracy on unseen classes", "range": [-2, 102]},
        yaxis={"title": "S, accuracy on seen classes", "range": [-2, 104]},
        uirevision="trade-off",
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
        legend=ABOVE,
        showlegend=True,
    )
