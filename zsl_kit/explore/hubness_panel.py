"""Which classes attract everything?"""

from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from zsl_kit.analysis.hubness import TRANSDUCTIVE, Hubness, random_hubness
from zsl_kit.data import Dataset
from zsl_kit.explore import markup
from zsl_kit.explore.panel import Explorer, Message, by_label, control
from zsl_kit.inspection.hubs import Neighbourhood
from zsl_kit.inspection.sampling import MAX_POINTS, thinned
from zsl_kit.plots.hubness import by_rank, occurrence_bars

NAMES = {None: "none", "cosine": "cosine", "csls": "CSLS", "inverted_softmax": "inverted softmax"}


def _correction_switch() -> Any:
    options = [(name + " (transductive)" * (key in TRANSDUCTIVE), key or "") for key, name in NAMES.items()]
    return control(w.ToggleButtons, "", None, options=options)


def _table(results: dict[str, Hubness]) -> str:
    rows = [
        (label, f"{r.skewness:.2f}", f"{r.robin_hood:.2f}", len(r.hubs), len(r.antihubs), f"{r.t1:.1f}")
        for label, r in results.items()
    ]
    width = 5 if all(np.isnan(r.t1) for r in results.values()) else 6
    return markup.table(
        [row[:width] for row in rows], ("", "skewness", "Robin Hood", "hubs", "antihubs", "T1")[:width]
    )


class HubnessExplorer(Explorer):
    """See :func:`hubness`. ``results`` has each model's current :class:`Hubness`."""

    def __init__(self, models: dict[str, Any], data: Dataset, among: str) -> None:
        super().__init__()
        shown, self._sampling = thinned(data, MAX_POINTS)
        self._views = {label: Neighbourhood(model, shown, among) for label, model in models.items()}
        self.k = control(
            w.IntSlider, "k", min=1, max=min(10, *(len(v.classes) for v in self._views.values()))
        )
        self.correction = _correction_switch()
        chart = self._chart(occurrence_bars(self._measure()))
        for label, trace in zip(models, chart.data, strict=True):
            self._on_click(trace, partial(self._clicked, label))
        self._assemble(
            "Which classes attract everything?",
            [self.k, self.correction],
            "A hub has over twice its fair share. Click a bar for the samples that its class steals.",
        )

    def refresh(self) -> None:
        self._redraw(self.charts[0], occurrence_bars(self._measure()))
        self.detail.value = self.hint

    def show_class(self, name: Any, label: str | None = None) -> None:
        """List the samples of other classes that have this class among their k nearest."""
        label = label or next(iter(self._views))
        view = self._views[label]
        rows = view.stolen(name, self.k.value, self.correction.value or None)
        self.detail.value = markup.page(
            markup.heading(name),
            markup.note(
                f"In {label}, it draws {len(rows)} samples of other classes"
                + (", most from:" if len(rows) else ".")
            ),
            markup.tally(view.samples.y[rows]),
            markup.note("Stolen samples" if len(rows) else ""),
            markup.gallery(view.samples, rows),
        )

    def _clicked(self, label: str, position: int) -> None:
        self.show_class(by_rank(self.results[label].occurrence).index[position], label)

    def _measure(self) -> dict[str, pd.Series]:
        correction = self.correction.value or None
        self.results = {label: view.hubness(self.k.value, correction) for label, view in self._views.items()}
        self.summary.value = markup.page(_table(self.results), markup.note(self._sampling))
        return {label: result.occurrence for label, result in self.results.items()}


class HubnessSimulation(Explorer):
    """See :func:`hubness`. ``result`` is the current :class:`Hubness`."""

    def __init__(self) -> None:
        super().__init__()
        dimensions = [2**power for power in range(1, 11)]
        self.dimension = control(w.SelectionSlider, "Dimensions", 330, options=dimensions, value=64)
        self.correction = _correction_switch()
        self._chart(self._figure())
        self._assemble("Do hubs appear even in random data?", [self.dimension, self.correction])

    def refresh(self) -> None:
        self._redraw(self.charts[0], self._figure())

    def _figure(self) -> Any:
        self.result = random_hubness(self.dimension.value, self.correction.value or None)
        self.summary.value = markup.page(_table({"Gaussian samples and prototypes": self.result}))
        return occurrence_bars({"random": self.result.occurrence}, named=False)


def hubness(model: Any = None, data: Dataset | None = None, *, among: str = "unseen") -> Explorer | Message:
    """Show how often each class is among a test sample's k nearest, with and without corrections.

    ``model`` may be a list or dict, to compare several. ``among`` is ``"unseen"``, as in T1, or ``"all"``.
    With no arguments, it shows hubs appearing in random data as the dimension grows.
    """
    if model is None:
        return HubnessSimulation()
    if data is None or not len(data.test_unseen) + (among == "all") * len(data.test_seen):
        return Message(
            "Hubness is measured on test samples of unseen classes: give data with some, such as data.held_out()."
        )
    return HubnessExplorer(by_label(model), data, among)
