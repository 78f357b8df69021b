"""Figures of hubness."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from zsl_kit.analysis.hubness import HUB_FACTOR
from zsl_kit.plots.theme import ACCENT, GREY, INK, PALETTE, figure, short, text, texts

NAMED_BARS = 40


def occurrence_bars(counts: pd.DataFrame, lit: Sequence[Any] = (), named: bool = True) -> go.Figure:
    """Draw each class's k-occurrence, the largest first, with a bar for each column and a line at the fair share.

    With names, there is room for the most attractive classes only, and for those that are ``lit``.
    """
    fair, total = float(counts.iloc[:, 0].mean()), len(counts)
    counts = counts.loc[counts.max(axis=1).sort_values(ascending=False, kind="stable").index]
    title = "prototypes, the most attractive first"
    if named:
        counts = counts.iloc[np.sort(np.argsort(~counts.index.isin(lit), kind="stable")[:NAMED_BARS])]
        title = f"{len(counts)} of the {total} classes" if len(counts) < total else ""
    places, is_lit = list(range(1, len(counts) + 1)), counts.index.isin(lit)
    bars = []
    for i, (label, values) in enumerate(counts.items()):
        by_size = np.where(values > HUB_FACTOR * fair, ACCENT, GREY).tolist()
        marker = {
            "color": by_size if counts.shape[1] == 1 else PALETTE[(i + 2) % len(PALETTE)],
            "opacity": np.where(is_lit, 1, 0.3).tolist() if len(lit) else 1,
            "line": {"width": 0},
        }
        names = {"customdata": counts.index.tolist(), "hovertext": texts(counts.index)}
        bars.append(
            go.Bar(
                x=places,
                y=values.tolist(),
                name=text(label),
                marker=marker,
                hovertemplate="%{hovertext}: %{y}",
                **names,
            )
        )
    xaxis: dict[str, Any] = {"title": {"text": title}}
    if named:
        ticks = [f"<b>{short(name)}</b>" if name in lit else short(name) for name in counts.index]
        xaxis |= {"tickvals": places, "ticktext": ticks, "tickangle": -60, "tickfont": {"size": 11}}
    line = {"type": "line", "x0": 0, "x1": 1, "y0": fair, "y1": fair, "line": {"dash": "dot", "color": INK}}
    remark = {"text": "fair share", "x": 1, "y": fair, "yanchor": "bottom", "showarrow": False}
    return figure(
        bars,
        430 if named else 380,
        xaxis=xaxis,
        yaxis={"title": {"text": "k-occurrence, in samples"}},
        shapes=[line | {"xref": "paper"}],
        annotations=[remark | {"xref": "paper"}],
        showlegend=len(bars) > 1,
        bargap=0.12,
    )
