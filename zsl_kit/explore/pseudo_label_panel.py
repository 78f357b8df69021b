"""Which pseudo-labels are kept, and how many of them are wrong?"""

from functools import partial
from typing import Any

import ipywidgets as w

from zsl_kit.data import Dataset
from zsl_kit.explore import markup
from zsl_kit.explore.panel import Explorer, Message, control
from zsl_kit.inspection.pool import Pool
from zsl_kit.plots.training import FATES, pool_map


class PseudoLabelExplorer(Explorer):
    """See :func:`pseudo_labels`. ``fates`` says, for each sample shown, what the filter does with it."""

    def __init__(self, model: Any, pool: Pool) -> None:
        super().__init__()
        self.pool = pool
        self._aside = (
            ""
            if hasattr(model, "r")
            else f"{type(model).__name__} has no such filter; this is what one would do."
        )
        self.round = control(w.IntSlider, "Round", 260, min=1, max=len(model.rounds_))
        r = getattr(model, "r", 1.4)
        self.r = control(
            w.FloatSlider, "Keep if ratio > r", 340, value=r, min=min(1, r), max=max(5, r), step=0.1
        )
        self.q = control(
            w.FloatSlider, "GCE's q", 280, value=getattr(model, "q", 0.4), min=0, max=1, step=0.05
        )
        chart = self._chart(self._figure())
        for fate, trace in zip(FATES, chart.data, strict=False):
            self._on_click(trace, partial(self._clicked, fate))
        self._assemble(
            "Which pseudo-labels are kept, and how many are wrong?",
            [self.round, self.r, self.q],
            "The ratio is that of a sample's two largest probabilities. Click a sample to follow its label.",
        )

    def refresh(self) -> None:
        self._redraw(self.charts[0], self._figure())

    def show_sample(self, row: int) -> None:
        """List one sample's pseudo-label in every round."""
        self.detail.value = markup.page(
            markup.heading(self.pool.samples.y[row]),
            markup.picture(self.pool.samples.image(row), size=88),
            markup.table(self.pool.story(row), ("round: label", "p", "ratio")),
        )

    def _clicked(self, fate: str, position: int) -> None:
        self.show_sample(int(self.fates.index[self.fates == fate][position]))

    def _figure(self) -> Any:
        self.fates, totals = self.pool.fates(self.round.value - 1, self.r.value)
        numbers = {name: f"{count:,}" for name, count in totals.items()}
        self.summary.value = markup.page(
            markup.figures(numbers), markup.note(f"{self._aside} {self.pool.sampling}".strip())
        )
        return pool_map(self.pool.xy, self.fates, self.q.value)


def pseudo_labels(model: Any, data: Dataset) -> PseudoLabelExplorer | Message:
    """Step through a transductive fit's rounds and move its filter. ``data`` supplies the pool's true labels."""
    model._require_fit()
    if not hasattr(model, "rounds_"):
        return Message(
            f"{type(model).__name__} made no pseudo-labels. Fit SelfTraining(IBVAE()) with a pool."
        )
    if (pool := Pool.find(model, data)) is None:
        return Message(
            f"None of the pool's samples is in the test set of {data.name}, so no true label is known."
        )
    return PseudoLabelExplorer(model, pool)
