"""Maps of a model's space, and sheets of pictures."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from zsl_kit.plots.theme import FRAME, GREY, GROUPS, INK, PALETTE, RIGHT, WRONG, figure, lighting, text, texts

# One trace for each of these, whatever the number of classes: name, symbol, size, opacity.
ROLES = {
    ("real", True): ("seen sample", "circle", 5, 0.35),
    ("real", False): ("unseen sample", "triangle-up", 7, 0.75),
    ("generated", False): ("generated", "x-thin-open", 5, 0.8),
    ("prototype", True): ("seen prototype", "square", 7, 1.0),
    ("prototype", False): ("unseen prototype", "star", 14, 1.0),
}


OWN_COLOURS = {("right", "wrong"): [RIGHT, WRONG]}  # categories that must not pass for seen and unseen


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
    palette = OWN_COLOURS.get(tuple(names), PALETTE)
    steps = [((i + edge) / n, palette[i]) for i in range(n) for edge in (0, 1)]
    bar |= {"tickvals": list(range(n)), "ticktext": texts(names[:n]), "len": min(0.9, 0.08 * n)}
    limits = {"cauto": False, "cmin": -0.5, "cmax": n - 0.5}
    return {"colorscale": steps, "showscale": len(names) == n, "colorbar": bar, **limits}


def shift_path(points: pd.DataFrame, xy: np.ndarray, lit: np.ndarray | None = None) -> str:
    """Return an SVG path with a line from each unseen prototype, if lit, to the mean of its real points."""
    table = pd.DataFrame(xy, points["class"].to_numpy())
    means = table[(points.role == "real").to_numpy()].groupby(level=0).mean()
    starts = table[((points.role == "prototype") & ~points.seen).to_numpy() & (True if lit is None else lit)]
    segments = pd.concat([starts, means], axis=1).dropna().to_numpy()
    return "".join("M{:.6g},{:.6g}L{:.6g},{:.6g}".format(*segment) for segment in segments)


def latent_map(
    points: pd.DataFrame,
    xy: np.ndarray,
    colour: pd.Series | None = None,
    lit: np.ndarray | None = None,
    ringed: np.ndarray | None = None,
) -> go.Figure:
    """Draw real samples, generated samples and prototypes, with lines for the domain shift.

    ``points`` has the columns ``role``, ``class``, ``seen`` and ``predicted``; ``xy`` their coordinates.
    ``lit`` and ``ringed`` are masks of the points that stand out.
    """
    names = {name: text(name) for name in {*points["class"], *points.predicted.dropna()}}
    guesses = points.predicted.map({name: f"<br>predicted: {shown}" for name, shown in names.items()})
    labels = (points["class"].map(names) + guesses.astype(object).fillna("")).to_numpy(str)
    traces, legend = [], []
    for rows, colours, (name, symbol, size, opacity) in zip(
        role_rows(points), marker_colours(points, colour), ROLES.values(), strict=True
    ):
        outline = (
            {"width": 1, "color": "#333"} if "prototype" in name else {"width": float(name == "generated")}
        )
        marker = {"symbol": symbol, "size": size, "opacity": opacity, "line": outline}
        shared = {"name": name, "legendgroup": name, "mode": "markers"}
        traces.append(
            go.Scattergl(
                x=xy[rows, 0],
                y=xy[rows, 1],
                marker=marker | colours,
                text=labels[rows],
                customdata=rows.astype(np.int32),
                hovertemplate="%{text}",
                showlegend=False,
                **shared,
                **lighting(None if lit is None else lit[rows]),
            )
        )
        # plotly's own legend draws a trace of many colours in black, which a dark page hides.
        plain = {"color": GREY if colours["coloraxis"] else colours["color"], "opacity": 1}
        legend.append(go.Scatter(x=[None], y=[None], marker=marker | plain, visible=len(rows) > 0, **shared))
    # The lines are a shape, which lies above the points and spares the browser the slow start of WebGL's lines.
    path, shift = shift_path(points, xy, lit), {"legendgroup": "shift", "line": {"color": INK, "width": 1.5}}
    shapes = [{"type": "path", "path": path, **shift}] if path else []
    traces += [
        *legend,
        go.Scatter(x=[None], y=[None], name="domain shift", mode="lines", visible=bool(path), **shift),
    ]
    if ringed is not None:
        x, y = xy[ringed].T
        ring = {"symbol": "circle-open", "size": 22, "color": WRONG, "line": {"width": 3}}
        traces.append(go.Scattergl(x=x, y=y, mode="markers", marker=ring, hoverinfo="skip", showlegend=False))
    axes = {"xaxis": FRAME, "yaxis": FRAME, "coloraxis": colour_axis(colour)}
    return figure(
        traces,
        500,
        shapes=shapes,
        legend={"tracegroupgap": 0, "traceorder": "normal"},
        **axes,
    )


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
