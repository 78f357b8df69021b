"""Where do real samples, generated samples and prototypes lie?"""

from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from zsl_kit.analysis.projections import PROJECTIONS
from zsl_kit.data import Dataset
from zsl_kit.errors import InputError
from zsl_kit.explore import markup
from zsl_kit.explore.folds import ByFold, by_fold
from zsl_kit.explore.panel import Explorer, Message, by_label, control
from zsl_kit.inspection.atlas import Atlas
from zsl_kit.inspection.reading import names_left_out
from zsl_kit.inspection.sampling import MAX_POINTS
from zsl_kit.plots.maps import latent_map
from zsl_kit.plots.theme import text

SPACES = {
    "latent": "The latent space is the one in which the model compares samples with classes.",
    "input": "The input space holds the features as they were given.",
    "attribute": "In attribute space, a sample stands at the attributes that can be read from it.",
}
MAPS = {
    "PCA": "PCA draws the two directions in which it varies most.",
    "UMAP": "UMAP flattens it so that neighbours stay together; large distances mean little.",
    "t-SNE": "t-SNE flattens it so that neighbours stay together; large distances mean little.",
}
HINT = (
    "A prototype is where the model expects a class, and a line joins an unseen one to the mean of its real "
    "samples: that gap is the domain shift. Click a point for its predictions and neighbours. Draw a loop "
    "around several for a gallery, and double-click to clear it."
)


class LatentExplorer(Explorer):
    """See :func:`latent`. ``selection`` has the lassoed or found points."""

    def __init__(self, models: dict[str, Any], data: Dataset, max_points: int) -> None:
        self.labels = list(models)
        self.atlases = [Atlas(model, data, max_points) for model in models.values()]
        first, last = self.atlases[0], self.atlases[-1]
        super().__init__(first.model.classes_.tolist())
        spaces = pd.Index(first.spaces()).intersection(last.spaces(), sort=False)
        colourings = pd.Index(first.colourings()).intersection(last.colourings(), sort=False)
        self.projection = control(w.Dropdown, "Map", 120, options=PROJECTIONS)
        self.space = control(w.Dropdown, "Space", 150, options=spaces.tolist())
        self.colour = control(w.Dropdown, "Colour", 260, options=colourings.tolist())
        self._lassoed: tuple[Atlas, Any] = first, []
        self._clicked: tuple[Atlas, int] | None = None
        self.find.observe(self._forget, "value")
        for atlas in self.atlases:
            self._chart(click=partial(self._click, atlas), select=partial(self.select, atlas=atlas))
        self._assemble(
            "Where do real samples, generated samples and prototypes lie?",
            [self.projection, self.space, self.colour],
        )

    def show_point(self, row: int, atlas: Atlas | None = None) -> None:
        """Ring one row of an atlas's points, and describe it in the side panel."""
        self._clicked = atlas or self.atlases[0], row
        self.refresh()

    def select(self, rows: Any, atlas: Atlas | None = None) -> None:
        """Select rows of an atlas's points, and the same samples and prototypes on every other map."""
        self._set(self.find, value="")
        self._lassoed, self._clicked = (atlas or self.atlases[0], np.sort(np.asarray(rows, int))), None
        self.refresh()

    def refresh(self) -> None:
        maps, (source, rows), found = self._maps(), self._lassoed, self.found
        if found:
            rows = np.flatnonzero(source.points["class"].isin(found))
        self.selection = source.points.iloc[rows]
        for label, atlas, xy, chart in zip(self.labels, self.atlases, maps, self.charts, strict=True):
            lit = atlas.points["class"].isin(found).to_numpy() if found else atlas.counterparts(source, rows)
            ringed = atlas.counterparts(self._clicked[0], [self._clicked[1]]) if self._clicked else None
            figure = latent_map(
                atlas.points, xy, atlas.colours(self.colour.value), lit if len(rows) else None, ringed
            )
            figure.update_layout(dragmode="lasso", uirevision=f"{self.space.value} {self.projection.value}")
            if len(self.charts) > 1:
                title = {"text": text(label), "x": 0.02, "y": 0.985}
                figure.update_layout(title=title, height=440, legend={"y": 0, "yanchor": "top"}, margin_t=30)
            chart.show(figure)
        notes = [SPACES[self.space.value], MAPS[self.projection.value], self.atlases[0].sampling]
        if any(names_left_out(atlas.model) for atlas in self.atlases):
            notes.append("The class names count in the predictions, but do not move the points.")
        if any(np.isnan(xy).any() for xy in maps):
            notes.append("A model that cannot generate features has no prototypes in the input space.")
        self.summary.value = markup.page(markup.note(" ".join(notes).strip()))
        if self._clicked:
            self.detail.value = self._about_point(*self._clicked)
        else:
            self.detail.value = self._about_selection(source) if len(rows) else markup.page(markup.note(HINT))

    def _maps(self) -> list[np.ndarray]:
        """Return each atlas's coordinates: by PCA, with the reason shown, if the chosen map cannot be made."""
        space, projection = self.space.value, self.projection.value
        if not all(atlas.has_map(space, projection) for atlas in self.atlases):
            self.status.value = markup.page(
                markup.busy(f"Fitting {projection}. The first time is the slowest.")
            )
        try:
            maps, self.status.value = [atlas.map(space, projection) for atlas in self.atlases], ""
        except InputError as error:
            self._set(self.projection, value="PCA")
            maps = [atlas.map(space, "PCA") for atlas in self.atlases]
            self.status.value = markup.page(markup.error(f"{error} This is a PCA map instead."))
        return maps

    def _click(self, atlas: Atlas, rows: list[int]) -> None:
        if rows:
            self.show_point(rows[0], atlas)

    def _forget(self, change: Any) -> None:
        self._lassoed, self._clicked = (self.atlases[0], []), None

    def _about_point(self, atlas: Atlas, row: int) -> str:
        point, space = atlas.points.iloc[row], self.space.value
        what, kind = point.id if point.role == "real" else point.role, "seen" if point.seen else "unseen"
        parts = [markup.heading(point["class"]), markup.note(f"{what}, {kind} class")]
        parts += [markup.picture(atlas.image(row), size=88)]
        if point.role == "real":
            ranking = atlas.ranking(row)
            rank = ranking.index.get_loc(point["class"]) + 1
            # The probabilities of a model that was not calibrated have no meaningful scale.
            guesses = [(name, f"{p:.0%}" if atlas.calibrated else "") for name, p in ranking.head().items()]
            parts += [markup.note(f"Its true class ranks {rank} of {len(ranking)}. Top predictions:")]
            parts += [markup.table(guesses)]
        if not np.isnan(atlas.vectors(space)[row, 0]):
            parts += [markup.note(f"Nearest real samples in the full {space} space")]
            parts += [markup.gallery(atlas.samples, atlas.neighbours(row, space))]
        return markup.page(*parts)

    def _about_selection(self, atlas: Atlas) -> str:
        roles = self.selection.role.value_counts().reindex(["real", "generated", "prototype"], fill_value=0)
        real: pd.DataFrame = self.selection[self.selection.role == "real"]
        parts = [
            markup.heading(f"{len(self.selection)} selected"),
            markup.note(
                f"Real samples: {roles.real}. Generated: {roles.generated}. Prototypes: {roles.prototype}. "
                "They are in this explorer's .selection, as a DataFrame."
            ),
        ]
        if len(real):
            parts += [markup.note("Commonest classes of the real samples"), markup.tally(real["class"])]
            parts += [markup.gallery(atlas.samples, real.index[:: 1 + len(real) // markup.GALLERY])]
        return markup.page(*parts)


def latent(model: Any, data: Dataset, *, max_points: int = MAX_POINTS) -> Explorer | ByFold | Message:
    """Map a model's space: test samples, generated samples and prototypes, with lines for the domain shift.

    ``model`` may be a list or dict of two, shown side by side with one selection. The lassoed points are in
    the explorer's ``selection``. Past ``max_points``, samples are drawn within classes. Data with no test
    set is shown by held-out fold or, if it is too small for that, by its training samples.
    """
    models, opener = by_label(model), partial(LatentExplorer, max_points=max_points)
    if len(models) not in (1, 2):
        return Message(f"The map shows one model, or two side by side, not {len(models)}.")
    if not len(data.test):
        if not len(data.train):
            return Message(f"{data.name} has no samples to map.")
        folds = by_fold(opener, models, data, offer_training=True)
        if isinstance(folds, ByFold):
            return folds
    return opener(models, data)
