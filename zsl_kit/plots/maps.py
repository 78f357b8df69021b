"""Maps of a model's space, and sheets of pictures."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from zsl_kit.plots.theme import FRAME, GREY, GROUPS, INK, PALETTE, figure, texts

# One trace for each of these, whatever the number of classes: name, symbol, size, opacity.
ROLES = {
    ("real", True): ("seen sample", "circle", 5, 0.35),
    ("real", False): ("unseen sample", "triangle-up", 7, 0.75),
    ("generated", False): ("generated", "x-thin-open", 5, 0.8),
    ("prototype", True): ("seen prototype", "square", 7, 1.0),
    ("prototype", False): ("unseen prototype", "star", 14, 1.0),
}


def role_rows(points: pd.DataFrame) -> list[np.ndarray]:
    """Return the rows of ``points`` that each marker trace of :func:`latent_map` draws."""
    return [np.flatnonzero((points.role == role) & (points.seen == seen)) for role, seen in ROLES]


def marker_colours(points: pd.DataFrame, values: pd.Series | None) -> list[dict[str, Any]]:
    """Return each role's colouring: by seen or unseen, by category, or by a number where it has one."""
    if values is None:
        return [
            {"color": GREY if role == "generated" else GROUPS[seen][1], "coloraxis": None}
            for role, seen in ROLES
        ]
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = (values.cat.codes % len(PALETTE)).where(values.notna())
    numbers = values.to_numpy(np.float32)
    return [
        {"color": GREY, "coloraxis": None}
        if np.isnan(numbers[rows]).all()
        else {"color": numbers[rows], "coloraxis": "coloraxis"}
        for rows in role_rows(points)
    ]


def colour_axis(values: pd.Series | None) -> dict[str, Any]:
    """Return the scale that :func:`marker_colours` refers to."""
    bar: dict[str, Any] = {"thickness": 10, "len": 0.6, "outlinewidth": 0, "tickvals": None, "ticktext": None}
    if values is None or not isinstance(values.dtype, pd.CategoricalDtype):
        scale = ["#5b4bb5", "#2b8cce", "#35b779", "#d9b800"]
        return {"colorscale": scale, "cauto": True, "showscale": values is not None, "colorbar": bar}
    names = values.cat.categories
    n = min(len(names), len(PALETTE))
    steps = [((i + edge) / n, PALETTE[i]) for i in range(n) for edge in (0, 1)]
    bar |= {"tickvals": list(range(n)), "ticktext": texts(names[:n]), "len": min(0.9, 0.08 * n)}
    limits = {"cauto": False, "cmin": -0.5, "cmax": n - 0.5}
    return {"colorscale": steps, "showscale": len(names) == n, "colorbar": bar, **limits}


def shift_lines(points: pd.DataFrame, xy: np.ndarray) -> np.ndarray:
    """Return segments, parted by NaN, from each unseen prototype to the mean of its class's real points."""
    table = pd.DataFrame(xy, points["class"].to_numpy())
    means = table[(points.role == "real").to_numpy()].groupby(level=0).mean()
    starts = table[((points.role == "prototype") & ~points.seen).to_numpy()]
    return np.stack([starts, means.reindex(starts.index), starts * np.nan], 1).reshape(-1, 2)


def latent_map(points: pd.DataFrame, xy: np.ndarray, colour: pd.Series | None = None) -> go.Figure:
    """Draw real samples, generated samples and prototypes, with lines for the domain shift.

    ``points`` has the columns ``role``, ``class``, ``seen`` and ``predicted``; ``xy`` their coordinates.
    """
    guesses = [
        f"<br>predicted: {t}" if ok else ""
        for t, ok in zip(texts(points.predicted), points.predicted.notna(), strict=True)
    ]
    labels = np.array([name + guess for name, guess in zip(texts(points["class"]), guesses, strict=True)])
    traces = []
    for rows, colours, (name, symbol, size, opacity) in zip(
        role_rows(points), marker_colours(points, colour), ROLES.values(), strict=True
    ):
        outline = (
            {"width": 1, "color": "#333"} if "prototype" in name else {"width": float(name == "generated")}
        )
        traces.append(
            go.Scattergl(
                x=xy[rows, 0],
                y=xy[rows, 1],
                name=name,
                mode="markers",
                marker={"symbol": symbol, "size": size, "opacity": opacity, "line": outline, **colours},
                unselected={"marker": {"opacity": 0.15}},
                text=labels[rows],
                hovertemplate="%{text}",
            )
        )
    x, y = shift_lines(points, xy).T
    style = {"mode": "lines", "line": {"color": INK, "width": 1.5}, "hoverinfo": "skip"}
    any_line = bool(np.isfinite(x[1::3]).any())  # data with no labelled unseen samples has none
    traces.append(go.Scattergl(x=x, y=y, name="domain shift", showlegend=any_line, **style))
    return figure(traces, 500, xaxis=FRAME, yaxis=FRAME, coloraxis=colour_axis(colour))


def pictures(rows: dict[str, np.ndarray], labels: Any) -> go.Figure:
    """Draw a sheet. Each entry is a captioned row of grey pictures, of shape (len(labels), height, width)."""
    stack = np.stack(list(rows.values()))
    stack = (stack.clip(0, None) / np.maximum(stack.max(axis=(2, 3), keepdims=True), 1e-9) * 255).astype(
        np.uint8
    )
    padded = np.pad(stack, ((0, 0), (0, 0), (3, 3), (3, 3)))
    n_rows, n_columns, height, width = padded.shape
    sheet = padded.transpose(0, 2, 1, 3).reshape(n_rows * height, n_columns * width)
    image = go.Heatmap(z=sheet, colorscale=["#fff", "#111"], showscale=False, hoverinfo="skip")

    def axis(names: Any, step: int) -> dict[str, Any]:
        ticks = {"tickvals": (np.arange(len(names)) + 0.5) * step - 0.5, "ticktext": texts(names)}
        return {"showgrid": False, "constrain": "domain", **ticks}

    return figure(
        [image],
        50 + 56 * n_rows,
        xaxis=axis(labels, width) | {"side": "top"},
        yaxis=axis(rows, height) | {"autorange": "reversed", "scaleanchor": "x"},
    )


def class_counts(counts: pd.Series, caption: str, limit: int = 8) -> go.Figure:
    """Draw the largest of some sorted counts, by class, as horizontal bars."""
    top = counts.iloc[:limit]
    places = list(range(len(top)))
    bars = go.Bar(
        x=top.tolist(),
        y=places,
        orientation="h",
        marker={"color": PALETTE[2]},
        hovertemplate="%{x}<extra></extra>",
    )
    axis = {
        "tickvals": places,
        "ticktext": texts(top.index),
        "range": [limit - 0.5, -0.5],
        "showgrid": False,
        "ticksuffix": " ",
    }
    return figure(
        [bars], 280, yaxis=axis, xaxis={"title": {"text": caption}, "autorange": True}, margin={"t": 25}
    )
