"""Figures about one class and its rivals."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from zsl_kit.plots.theme import (
    ABOVE,
    ACCENT,
    GREY,
    INK,
    RIGHT,
    SEEN,
    UNSEEN,
    figure,
    named_rows,
    short,
    texts,
)

BARS = 8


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


def destinations(shares: pd.Series, name: Any, rival: Any, seen_classes: np.ndarray) -> go.Figure:
    """Draw the percentage of a class's samples that goes to itself and to its main rivals, one of them outlined."""
    if not len(shares):
        return figure()
    rivals = shares.drop(name, errors="ignore").sort_values(ascending=False, kind="stable")
    top = shares.reindex([name, *rivals.index[: BARS - 1]], fill_value=0)
    kinds = np.where(
        top.index == name, "right", np.where(top.index.isin(seen_classes), "seen rival", "unseen rival")
    )
    bars = [
        go.Bar(
            x=top[rows].tolist(),
            y=np.flatnonzero(rows).tolist(),
            name=kind,
            width=0.75,
            orientation="h",
            marker={
                "color": colour,
                "line": {"color": INK, "width": (3 * (top.index[rows] == rival)).tolist()},
            },
            customdata=top.index[rows].tolist(),
            hovertext=texts(top.index[rows]),
            hovertemplate="%{hovertext}: %{x:.0f}%<extra></extra>",
        )
        for kind, colour in (("right", RIGHT), ("seen rival", SEEN), ("unseen rival", UNSEEN))
        if (rows := kinds == kind).any()
    ]
    return figure(
        bars,
        100 + 22 * len(top),
        barmode="overlay",
        showlegend=True,
        legend=ABOVE,
        xaxis={"title": {"text": "% of its samples (click a rival)"}, "rangemode": "tozero"},
        yaxis=named_rows(top.index) | {"showgrid": False},
        margin={"t": 30},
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
