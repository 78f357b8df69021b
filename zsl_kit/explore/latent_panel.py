"""Where do real samples, generated samples and prototypes lie?"""

from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from zsl_kit.analysis.projections import PROJECTIONS
from zsl_kit.data import Dataset
from zsl_kit.explore import markup
from zsl_kit.explore.panel import Explorer, Message, by_label, control
from zsl_kit.inspection.atlas import Atlas
from zsl_kit.inspection.sampling import MAX_POINTS
from zsl_kit.plots.maps import colour_axis, latent_map, marker_colours, role_rows, shift_lines
from zsl_kit.plots.theme import text


class LatentExplorer(Explorer):
    """See :func:`latent`."""

    def __init__(self, models: dict[str, Any], data: Dataset, max_points: int) -> None:
        super().__init__()
        self.atlases = [Atlas(model, data, max_points) for model in models.values()]
        self.selection = self.atlases[0].points.iloc[:0]
        self.projection = control(w.Dropdown, "Map", 140, options=PROJECTIONS)
        self.space = control(w.Dropdown, "Space", 170, options=("latent", "input", "attribute"))
        colourings = [
            name for name in self.atlases[0].colourings() if all(name in a.colourings() for a in self.atlases)
        ]
        self.colour = control(w.Dropdown, "Colour", 300, options=colourings)
        self._placed, self._lassoed = ("latent", "PCA"), dict[int, np.ndarray]()
        for label, atlas in zip(models, self.atlases, strict=True):
            figure = latent_map(atlas.points, atlas.map()).update_layout(dragmode="lasso")
            if len(models) > 1:
                title = {"text": text(label), "x": 0.02, "y": 0.985, "font": {"size": 15}}
                figure.update_layout(
                    title=title, height=440, legend={"y": 0, "yanchor": "top"}, margin={"t": 30}
                )
            chart = self._chart(figure)
            for i, rows in enumerate(role_rows(atlas.points)):
                self._on_click(chart.data[i], partial(self._clicked, atlas, rows))
                chart.data[i].on_selection(self._guarded(partial(self._lasso, atlas, i)))
            chart.data[0].on_deselect(self._guarded(lambda *_, atlas=atlas: self.select([], atlas)))
        self._describe()
        self._assemble(
            "Where do real samples, generated samples and prototypes lie?",
            [self.projection, self.space, self.colour],
            "Click a point for its picture, predictions and neighbours. Draw a loop around several for a gallery.",
        )

    def refresh(self) -> None:
        view = self.space.value, self.projection.value
        if view != self._placed:
            self.status.value = markup.page(markup.busy(f"Fitting {view[1]}. The first time is the slowest."))
        for atlas, chart in zip(self.atlases, self.charts, strict=True):
            values, xy = atlas.colours(self.colour.value), atlas.map(*view)
            with chart.batch_update():
                chart.layout.coloraxis.update(colour_axis(values))
                for trace, rows, colours in zip(
                    chart.data, role_rows(atlas.points), marker_colours(atlas.points, values), strict=False
                ):
                    trace.marker.update(colours)
                    if view != self._placed:
                        trace.x, trace.y = xy[rows].T
                if view != self._placed:
                    chart.data[-1].x, chart.data[-1].y = shift_lines(atlas.points, xy).T
                    chart.layout.xaxis.autorange = chart.layout.yaxis.autorange = True
                    chart.layout.selections = ()
        self._placed = view
        self._describe()

    def show_point(self, row: int, atlas: Atlas | None = None) -> None:
        """Describe one row of an atlas's points in the side panel."""
        atlas = atlas or self.atlases[0]
        point, space = atlas.points.iloc[row], self.space.value
        kind = f"{'seen' if point.seen else 'unseen'} class"
        parts = [
            markup.heading(point["class"]),
            markup.note(f"{point.id if point.role == 'real' else point.role}, {kind}"),
        ]
        parts.append(markup.picture(atlas.image(row), size=88))
        if point.role == "real":
            guesses = [(name, f"{p:.0%}") for name, p in atlas.top_predictions(row).items()]
            parts += [markup.note("Top predictions"), markup.table(guesses)]
        parts += [markup.note(f"Nearest real samples in the full {space} space")]
        self.detail.value = markup.page(*parts, markup.gallery(atlas.samples, atlas.neighbours(row, space)))

    def select(self, rows: Any, atlas: Atlas | None = None) -> None:
        """Select rows of an atlas's points, and the same samples and prototypes on every other map."""
        atlas = atlas or self.atlases[0]
        self.selection = atlas.points.iloc[rows]
        for other, chart in zip(self.atlases, self.charts, strict=True):
            chosen = other.counterparts(atlas, rows)
            with chart.batch_update():
                for trace, drawn in zip(chart.data, role_rows(other.points), strict=False):
                    trace.selectedpoints = np.flatnonzero(chosen[drawn]).tolist() if len(rows) else None
        real = self.selection.index[self.selection.role == "real"]
        self.detail.value = (
            self.hint
            if not len(rows)
            else markup.page(
                markup.heading(f"{len(rows)} selected"),
                markup.note("They are in this explorer's .selection, as a DataFrame. Commonest classes:"),
                markup.tally(self.selection["class"]),
                markup.note("Real samples" if len(real) else ""),
                markup.gallery(atlas.samples, real[:: 1 + len(real) // markup.GALLERY]),
            )
        )

    def _clicked(self, atlas: Atlas, rows: np.ndarray, position: int) -> None:
        self.show_point(int(rows[position]), atlas)

    def _lasso(self, atlas: Atlas, i: int, trace: Any, points: Any, selector: Any) -> None:
        """plotly reports a selection trace by trace; act on the last."""
        drawn = role_rows(atlas.points)
        self._lassoed[i] = drawn[i][points.point_inds]
        if i == len(drawn) - 1:
            self.select(np.sort(np.concatenate(list(self._lassoed.values()))), atlas)

    def _describe(self) -> None:
        notes = [self.atlases[0].sampling]
        if any(pd.isna(each.map(*self._placed)).any() for each in self.atlases):
            notes.append("A model that cannot generate features has no prototypes in the input space.")
        self.summary.value = markup.page(markup.note(" ".join(notes).strip()))


def latent(model: Any, data: Dataset, *, max_points: int = MAX_POINTS) -> LatentExplorer | Message:
    """Map a model's space: test samples, generated samples and prototypes, with lines for the domain shift.

    ``model`` may be a list or dict of two, shown side by side with one selection. The lassoed points are in
    the explorer's ``selection``. Past ``max_points``, samples are drawn within classes.
    """
    models = by_label(model)
    if len(models) not in (1, 2):
        return Message(f"The map shows one model, or two side by side, not {len(models)}.")
    return LatentExplorer(models, data, max_points)
