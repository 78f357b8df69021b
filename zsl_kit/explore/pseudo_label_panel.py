"""Which pseudo-labels are kept, and how many of them are wrong?"""

from typing import Any

import ipywidgets as w
import numpy as np
from sklearn.utils.validation import check_is_fitted

from zsl_kit.data import Dataset
from zsl_kit.explore import markup
from zsl_kit.explore.panel import Explorer, Message, column, control, row
from zsl_kit.inspection.pool import Pool
from zsl_kit.plots.training import gce_curve, kept_by_class, pool_map

AS_TRAINED = "as in training"
RATIOS = np.linspace(1, 5, 41).round(1).tolist()
SHOWN_CLASSES = 16
HINT = (
    "The ratio is that of a sample's two largest probabilities. Click a sample to follow its label through the "
    "rounds, or a bar to light the samples of that class."
)


class PseudoLabelExplorer(Explorer):
    """See :func:`pseudo_labels`. ``fates`` says what became of each sample, and ``by_class`` counts those."""

    def __init__(self, model: Any, pool: Pool) -> None:
        super().__init__(model.classes_.tolist())
        self.pool = pool
        self._sample: int | None = None
        self.round = control(w.IntSlider, "Round", 220, min=1, max=len(model.rounds_))
        ratios = [(AS_TRAINED, AS_TRAINED), *((f"if ratio > {r:g}", r) for r in RATIOS)]
        self.r = control(w.SelectionSlider, "Keep", 340, options=ratios)
        self._chart(click=self._clicked_sample)
        self._chart(click=self._clicked_class)
        controls = [self.round, self.r]
        if hasattr(model, "q"):
            powers = sorted({*np.linspace(0, 1, 21).round(2).tolist(), model.q})
            self.q = control(w.SelectionSlider, "GCE's q", 280, options=powers, value=model.q)
            self._chart()
            controls.append(self.q)
        self._assemble("Which pseudo-labels are kept, and how many are wrong?", controls)

    def show_sample(self, row: int) -> None:
        """List the pseudo-label in every round of the pool's sample at this position."""
        self._sample = row
        self.refresh()

    def refresh(self) -> None:
        pool, found, trained = self.pool, self.found, self.r.value == AS_TRAINED
        table = pool.fates(self.round.value - 1, None if trained else self.r.value)
        self.fates, self.by_class = table.fate, pool.by_class(table)
        shown = table.iloc[pool.rows]
        lit = (shown.label.isin(found) | shown["class"].isin(found)).to_numpy() if found else None
        self.charts[0].show(pool_map(pool.xy, shown, lit))
        first = [*found, *self.by_class.index.difference(found, sort=False)][:SHOWN_CLASSES]
        self.charts[1].show(kept_by_class(self.by_class.reindex(first, fill_value=0), found))
        if hasattr(self, "q"):
            self.charts[2].show(gce_curve(self.q.value))
        about = "This is what training kept." if trained else "Training did not use this filter."
        self.summary.value = markup.page(
            markup.figures({name: f"{count:,}" for name, count in pool.totals(table).items()}),
            markup.note(f"{about} {pool.note}".strip()),
        )
        self.detail.value = (
            markup.page(markup.note(HINT)) if self._sample is None else self._about(self._sample)
        )

    def _about(self, row: int) -> str:
        samples, place = self.pool.samples, int(np.flatnonzero(self.pool.rows == row)[0])
        return markup.page(
            markup.heading(samples.ids[place] if self.pool.true[row] is None else self.pool.true[row]),
            markup.picture(samples.image(place), size=88),
            markup.table(self.pool.story(row), ("round: label", "p", "ratio", "in training")),
        )

    def _body(self) -> list[Any]:
        return [self.summary, row(column([part], 400) for part in (*self.charts, self.detail))]

    def _clicked_sample(self, rows: list[int]) -> None:
        for each in rows:
            self.show_sample(each)

    def _clicked_class(self, names: list[Any]) -> None:
        for name in names:
            self.show_class(name)


def pseudo_labels(model: Any, data: Dataset) -> PseudoLabelExplorer | Message:
    """Step through a transductive fit's rounds: what training kept, by class, and what another filter would.

    ``data`` supplies the pool's samples, and their true labels where they are in its test set.
    """
    check_is_fitted(model)
    if not hasattr(model, "rounds_"):
        return Message(
            f"{type(model).__name__} made no pseudo-labels. Fit SelfTraining(IBVAE()) with a pool."
        )
    if (pool := Pool.find(model, data)) is None:
        return Message(
            f"None of the pool's samples is among the test or unlabeled samples of {data.name}, so there is "
            "nothing to map, and no true label is known."
        )
    return PseudoLabelExplorer(model, pool)
