"""Figures about one class and its rivals."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from zsl_kit.plots.theme import (
    ABOVE,
    ACCENT,
    GREY,
    INK,
    PALETTE,
    RIGHT,
    SEEN,
    UNSEEN,
    figure,
    named_rows,
    short,
    texts,
)

BARS = 8
KINDS = {"right": RIGHT, "seen rival": SEEN, "hidden rival": PALETTE[7], "unseen rival": UNSEEN}


def class_counts(counts: pd.Series, caption: str, lit: Any = None) -> go.Figure:
    """Draw the largest of some sorted counts, by class, as horizontal bars. The class ``lit`` stands out."""
    top = counts.iloc[:BARS]
    bars = go.Bar(
        x=top.tolist(),
        y=list(range(len(top))),
        orientation="h",
        marker={"color": [ACCENT if name == lit else GREY for name in top.index]},
        customdata=top.index.tolist(),
        hovertemplate="%{x}<extra></extra>",
    )
    axis = named_rows(top.index) | {"range": [BARS - 0.5, -0.5], "showgrid": False}
    return figure([bars], 280, yaxis=axis, xaxis={"title": {"text": caption}}, margin={"t": 25})


def destinations(shares: pd.DataFrame, rival: Any) -> go.Figure:
    """Draw the percentage of a class's samples that goes to each of the first rows, with ``rival`` in bold."""
    top = shares.iloc[:BARS]
    bars = [
        go.Bar(
            x=top[kind].tolist(),
            y=list(range(len(top))),
            name=kind,
            orientation="h",
            marker={"color": colour, "line": {"width": 0}},
            customdata=top.index.tolist(),
            hovertext=texts(top.index),
            hovertemplate="%{hovertext}: %{x:.0f}%<extra></extra>",
        )
        for kind, colour in KINDS.items()
        if kind in top
    ]
    ticks = [f"<b>{short(name)}</b> " if name == rival else f"{short(name)} " for name in top.index]
    return figure(
        bars,
        120 + 22 * len(top),
        barmode="stack",
        showlegend=True,
        legend=ABOVE | {"traceorder": "normal"},
        xaxis={"title": {"text": "% of its samples (click a rival)"}},
        yaxis=named_rows(top.index) | {"ticktext": ticks, "showgrid": False},
        margin={"t": 50},
    )


def trait_leanings(traits: pd.DataFrame, rival: Any) -> go.Figure:
    """Draw, for each trait, where the samples lie between a class's stated value and its rival's.

    ``traits`` has the columns ``own``, ``rival``, ``lean`` and ``rival_lean``.
    """
    if not len(traits):
        return figure()
    marks = {
        "lean": ("its samples", {"color": ACCENT, "size": 12}),
        "rival_lean": ("the rival's samples", {"color": INK, "size": 11, "symbol": "diamond-open"}),
    }
    dots = [
        go.Scatter(
            x=traits[column].clip(-0.2, 1.2).tolist(),
            y=list(range(len(traits))),
            name=label,
            mode="markers",
            marker=marker,
            text=texts(traits.index),
            hovertext=[f"{value:.3g}" for value in traits.own + traits[column] * (traits.rival - traits.own)],
            hovertemplate="%{text}: %{hovertext}<extra></extra>",
        )
        for column, (label, marker) in marks.items()
    ]
    labels = [
        f"{short(trait, 44)} <br>{row.own:.3g} against {row.rival:.3g} " for trait, row in traits.iterrows()
    ]
    sides = {
        "tickvals": [0, 1],
        "ticktext": ["its own<br>value", "the rival's<br>value"],
        "tickangle": 0,
        "range": [-0.3, 1.3],
        "gridcolor": GREY,
    }
    rows = named_rows(traits.index) | {"ticktext": labels, "tickfont": {"size": 11}}
    title = {"text": f"Traits that part it from {short(rival)}", "x": 0, "y": 0.99, "font": {"size": 13}}
    return figure(
        dots, 110 + 32 * len(traits), xaxis=sides, yaxis=rows, title=title, legend=ABOVE, margin={"t": 52}
    )
