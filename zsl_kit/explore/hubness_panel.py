"""Which classes attract everything?"""

from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from zsl_kit.analysis.hubness import TRANSDUCTIVE, Hubness, random_hubness
from zsl_kit.data import Dataset
from zsl_kit.explore import markup
from zsl_kit.explore.folds import ByFold, by_fold
from zsl_kit.explore.panel import Explorer, Message, by_label, control, protocol_note
from zsl_kit.inspection.hubs import Neighbourhood
from zsl_kit.inspection.reading import names_left_out
from zsl_kit.inspection.sampling import MAX_POINTS, thinned
from zsl_kit.plots.hubness import occurrence_bars

CORRECTIONS = {
    None: ("none", ""),
    "cosine": ("cosine", "Cosine compares directions, and ignores lengths."),
    "csls": (
        "CSLS",
        "CSLS, cross-domain similarity local scaling, marks down a class with many samples near it.",
    ),
    "inverted_softmax": (
        "inverted softmax",
        "The inverted softmax gives every class the same total to share out.",
    ),
}
TERMS = (
    "A hub is among the nearest of over twice its fair share of the samples, and an antihub of none. Skewness "
    "is 0 if the bars are even. The Robin Hood index is the share of all counts that must move to even them."
)


def _correction_switch() -> Any:
    options = [(name, key or "") for key, (name, _) in CORRECTIONS.items()]
    return control(w.ToggleButtons, "Correction", None, options=options)


def _summary(results: dict[str, Hubness], correction: str | None, remarks: str = "") -> str:
    rows = [
        (label, f"{r.skewness:.2f}", f"{r.robin_hood:.2f}", len(r.hubs), len(r.antihubs), f"{r.t1:.1f}")
        for label, r in results.items()
    ]
    width = 5 if all(np.isnan(r.t1) for r in results.values()) else 6
    header = ("", "skewness", "Robin Hood", "hubs", "antihubs", "T1")
    notes = [
        CORRECTIONS[correction][1] or TERMS,
        "It is transductive: it looks at all the samples together." if correction in TRANSDUCTIVE else "",
        remarks,
    ]
    table = markup.table([row[:width] for row in rows], header[:width])
    return markup.page(table, markup.note(" ".join(notes).strip()))


class HubnessExplorer(Explorer):
    """See :func:`hubness`. ``results`` has each model's current :class:`Hubness`."""

    def __init__(self, models: dict[str, Any], data: Dataset, among: str) -> None:
        shown, sampling = thinned(data, MAX_POINTS)
        protocols = {label: protocol_note(model, data) for label, model in models.items()}
        self._notes = [sampling, *(f"{label}: {note}" for label, note in protocols.items() if note)]
        self._views = {label: Neighbourhood(model, shown, among) for label, model in models.items()}
        first, *others = (view.classes.tolist() for view in self._views.values())
        super().__init__(sorted(set(first).intersection(*others)))
        self.k = control(w.IntSlider, "k", min=1, max=min(10, len(self.classes)))
        self.correction = _correction_switch()
        self._chart(click=self._clicked)
        self._assemble("Which classes attract everything?", [self.k, self.correction])

    def refresh(self) -> None:
        correction, found = self.correction.value or None, self.found
        self.results = {label: view.hubness(self.k.value, correction) for label, view in self._views.items()}
        counts = pd.DataFrame({label: result.occurrence for label, result in self.results.items()})
        self.charts[0].show(occurrence_bars(counts, found))
        self.summary.value = _summary(self.results, correction, self._remarks())
        hint = "Click a bar, or find a class, to follow it through the corrections and see what it steals."
        self.detail.value = (
            self._about(counts.loc[found].max(axis=1).idxmax()) if found else markup.page(markup.note(hint))
        )

    def _remarks(self) -> str:
        remarks, views = list(self._notes), self._views.values()
        if untested := max(len(np.setdiff1d(view.classes, view.samples.y)) for view in views):
            remarks.append(
                f"{untested} of these classes have no test samples, so their bars ought to be low."
            )
        if self.correction.value and any(names_left_out(view.model) for view in views):
            remarks.append("A correction works in the method's own space, without the class names' score.")
        return " ".join(remarks).strip()

    def _about(self, name: Any) -> str:
        """Give a class's count under each correction, and the samples of other classes that it draws now."""
        k, views = self.k.value, self._views
        counts = [
            (title, *(view.occurrence(k, correction)[name] for view in views.values()))
            for correction, (title, _) in CORRECTIONS.items()
        ]
        label = max(views, key=lambda label: self.results[label].occurrence[name])
        samples, rows = views[label].samples, views[label].stolen(name, k, self.correction.value or None)
        ending = ", most from:" if len(rows) else "."
        return markup.page(
            markup.heading(name),
            markup.table(counts, ("correction", *(views if len(views) > 1 else ["k-occurrence"]))),
            markup.note(f"In {label}, it draws {len(rows)} samples of other classes{ending}"),
            markup.tally(samples.y[rows]),
            markup.gallery(samples, rows[:: 1 + len(rows) // 10]),
        )

    def _clicked(self, names: list[Any]) -> None:
        for name in names:
            self.show_class(name)


class HubnessSimulation(Explorer):
    """See :func:`hubness`. ``result`` is the current :class:`Hubness`."""

    def __init__(self) -> None:
        super().__init__()
        dimensions = [2**power for power in range(1, 11)]
        self.dimension = control(w.SelectionSlider, "Dimensions", 330, options=dimensions, value=64)
        self.correction = _correction_switch()
        self._chart()
        self._assemble("Do hubs appear even in random data?", [self.dimension, self.correction])

    def refresh(self) -> None:
        correction = self.correction.value or None
        self.result = random_hubness(self.dimension.value, correction)
        self.summary.value = _summary({"Gaussian samples and prototypes": self.result}, correction)
        self.charts[0].show(occurrence_bars(self.result.occurrence.to_frame("random"), named=False))


def hubness(
    model: Any = None, data: Dataset | None = None, *, among: str = "unseen"
) -> Explorer | ByFold | Message:
    """Show how often each class is among a test sample's k nearest, with and without corrections.

    ``model`` may be a list or dict, to compare several. ``among`` is ``"unseen"``, as in T1, or ``"all"``.
    Data with no such test samples is shown by held-out fold. With no arguments, it shows hubs appearing in
    random data as the dimension grows.
    """
    if model is None:
        return HubnessSimulation()
    if data is None:
        return Message("Hubness is measured on samples. Give the data too: hubness(model, data).")
    opener = partial(HubnessExplorer, among=among)
    if len(data.test if among == "all" else data.test_unseen):
        return opener(by_label(model), data)
    return by_fold(opener, by_label(model), data)
