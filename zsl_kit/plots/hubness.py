"""Figures of hubness."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from zsl_kit.analysis.hubness import HUB_FACTOR
from zsl_kit.plots.theme import ACCENT, GREY, INK, PALETTE, figure, text, texts

NAMED_TICKS, NAME_LENGTH = 40, 12


def by_rank(occurrence: pd.Series) -> pd.Series:
    """Return the counts in the order in which they are drawn."""
    return occurrence.sort_values(ascending=False, kind="stable")


def occurrence_bars(occurrences: Mapping[str, pd.Series], named: bool = True) -> go.Figure:
    """Draw each model's k-occurrences, largest first, with a line at the fair share."""
    bars, alone = [], len(occurrences) == 1
    for i, (label, counts) in enumerate(occurrences.items()):
        counts = by_rank(counts)
        colour = (
            np.where(counts > HUB_FACTOR * counts.mean(), ACCENT, GREY).tolist()
            if alone
            else PALETTE[(i + 2) % len(PALETTE)]
        )
        bars.append(
            go.Bar(
                x=np.arange(1, len(counts) + 1),
                y=counts.to_numpy(),
                name=text(label),
                marker={"color": colour, "line": {"width": 0}},
                hovertext=texts(counts.index),
                hovertemplate="%{hovertext}: %{y}",
            )
        )
    axis: dict[str, object] = {
        "title": {"text": f"{'classes' if named else 'prototypes'}, most attractive first"}
    }
    if (
        named
        and alone
        and len(counts) <= NAMED_TICKS
        and counts.index.astype(str).str.len().max() <= NAME_LENGTH
    ):
        axis |= {
            "tickvals": list(range(1, len(counts) + 1)),
            "ticktext": texts(counts.index),
            "tickangle": -60,
        }
    fair = float(counts.mean())
    line = {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": fair,
        "y1": fair,
        "line": {"dash": "dot", "color": INK},
    }
    remark = {
        "text": "fair share",
        "xref": "paper",
        "x": 1,
        "y": fair,
        "yanchor": "bottom",
        "showarrow": False,
    }
    yaxis = {"title": {"text": "k-occurrence, in samples"}, "autorange": True}
    return figure(
        bars,
        380,
        xaxis=axis,
        yaxis=yaxis,
        shapes=[line],
        annotations=[remark],
        showlegend=not alone,
        bargap=0.12,
    )
