"""Why does this class fail?"""

from functools import cached_property
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from zsl_kit.data import Dataset
from zsl_kit.diagnosis.mistakes import Trial, likely_rivals, trials_of
from zsl_kit.diagnosis.portrait import Portraits
from zsl_kit.errors import InputError, listed
from zsl_kit.explore import markup
from zsl_kit.explore.panel import Explorer, Message, column, control, protocol_note, row
from zsl_kit.plots.classes import destinations, trait_leanings

PICTURES, PICTURE_SIDE = 8, 76
TURNS = [("trained on its samples", False), ("with its samples hidden", True)]


class ClassExplorer(Explorer):
    """See :func:`classes`. ``table`` is that of :func:`confusions`, and ``traits`` part ``chosen`` from ``rival``."""

    def __init__(self, model: Any, trials: list[Trial], data: Dataset) -> None:
        super().__init__(model.classes_.tolist())
        self._model, self._data, self._portraits = model, data, Portraits(model, trials, data)
        self._predictions, self._estimated = self._portraits.predictions, not len(data.test)
        turns = [False, True] if self._estimated else [False]
        self._tables = {hidden: self._predictions.by_class(hidden) for hidden in turns}
        self._protocol = protocol_note(*trials[0])
        self._picked: dict[Any, Any] = {}  # the rival that was clicked, by class
        self.hidden = control(w.ToggleButtons, "Judge each class", None, options=TURNS)
        self.ranking = w.Select(rows=26, layout={"width": "auto"})
        self._watch(self.ranking)
        self._chart(click=self._clicked)
        self._chart()
        self._assemble("Why does this class fail?", [self.hidden] * self._estimated)

    def refresh(self) -> None:
        hidden = self.hidden.value
        self.table = self._tables[hidden]
        self.chosen = name = self._list_classes()
        rows = self._predictions.rows(hidden)
        rows = rows[rows["class"] == name]
        shares = self._predictions.destinations(name, hidden)
        rivals = shares.index.drop(name, errors="ignore").tolist()
        if name not in self.table.index and name in self._likely_rivals.index:
            rivals = self._likely_rivals.loc[name].tolist()
        self.rival = self._picked[name] if self._picked.get(name) in rivals else next(iter(rivals), None)
        self.traits = self._portraits.parting_traits(name, name if self.rival is None else self.rival, hidden)
        self.charts[0].show(destinations(shares, self.rival))
        self.charts[1].show(trait_leanings(self.traits, self.rival))
        for chart, wanted in zip(self.charts, (len(shares), len(self.traits)), strict=True):
            chart.layout.display = None if wanted else "none"
        verdict = markup.paragraph(self._verdict(name, rivals))
        self.summary.value = markup.page(markup.heading(name), verdict, markup.note(self._protocol))
        self.detail.value = markup.page(markup.side_by_side(self._own_samples(rows), self._rival_samples()))

    @cached_property
    def _likely_rivals(self) -> pd.DataFrame:
        return likely_rivals(self._model, self._data)

    def _list_classes(self) -> Any:
        """List the classes that were found, or else all, the worst first. Return the chosen one."""
        labels = {name: f"{accuracy:.0f}%  {name}" for name, accuracy in self.table.accuracy.items()}
        labels |= {name: f"untested  {name}" for name in self.classes if name not in labels}
        found = set(self.found or labels)
        options = tuple((label, name) for name, label in labels.items() if name in found)
        if options != self.ranking.options:
            chosen = self.ranking.value if self.ranking.value in found else options[0][1]
            self._set(self.ranking, options=options, value=chosen)
        return self.ranking.value

    def _verdict(self, name: Any, rivals: list[Any]) -> str:
        if name not in self.table.index:
            guess = f" Judging by the training samples, its likeliest rivals are {listed(rivals)}."
            return "No sample of this class was tested." + guess * bool(rivals)
        facts, shifts = self.table.loc[name], self._portraits.shifts(self.hidden.value)
        kind = "hidden" if self.hidden.value else "seen" if facts.seen else "unseen"
        typical = shifts[self.table.index[self.table.seen == facts.seen]].median()
        source = "predictions in the held-out folds" if self._estimated else "test samples"
        sentences = [
            f"This {kind} class has {facts.samples} {source}, of which {facts.accuracy:.0f}% are right."
        ]
        if rivals:
            unseen = "classes that were unseen or hidden" if self._estimated else "unseen classes"
            sentences.append(
                f"It loses {facts.to_seen:.0f}% to seen classes and {facts.to_unseen:.0f}% to {unseen}; the largest "
                f"share, {facts.to_rival:.0f}%, goes to {facts.rival}. Its median rank is {facts['rank']:g}."
            )
        if self._estimated:
            sentences.append("Each fold hides the samples of some classes, so that they play unseen ones.")
        if np.isfinite(typical):
            sentences.append(
                f"Its domain shift, the gap between its prototype and its samples' mean, is {shifts[name]:.2f} "
                f"times the spread of the classes; the median among {kind} classes is {typical:.2f}."
            )
        return " ".join(sentences)

    def _own_samples(self, rows: pd.DataFrame) -> str:
        """Show the class's samples that went to the rival first, and then the others."""
        rows = rows.iloc[np.lexsort((rows["rank"], rows.predicted != self.rival))].drop_duplicates("id")
        rows = rows.iloc[np.linspace(0, len(rows) - 1, min(len(rows), PICTURES)).round().astype(int)]
        captions = [
            f"rank {rank}: {predicted}" for rank, predicted in zip(rows["rank"], rows.predicted, strict=True)
        ]
        samples = markup.gallery(self._predictions.samples, rows.index, captions, PICTURE_SIDE)
        return samples and markup.note("Its samples, with the true class's rank and the prediction") + samples

    def _rival_samples(self) -> str:
        for samples in (self._data.train, self._predictions.samples):
            if len(rows := np.flatnonzero(samples.y == self.rival)[:PICTURES]):
                pictures = markup.gallery(samples, rows, [""] * len(rows), PICTURE_SIDE, listed=0)
                return pictures and markup.note(f"Samples of {self.rival}") + pictures
        return "" if self.rival is None else markup.note(f"There is no sample of {self.rival}.")

    def _clicked(self, names: list[Any]) -> None:
        for name in names:
            self._picked[self.chosen] = name
            self.refresh()

    def _body(self) -> list[Any]:
        shares, leanings = self.charts
        portrait = column([self.summary, shares, self.detail, leanings], 500)
        return [row([column([self.ranking], 250, 0), portrait])]


def classes(model: Any, data: Dataset) -> ClassExplorer | Message:
    """List the classes, the worst first, and show why the chosen one fails.

    It shows where the class's samples go, its domain shift, its samples beside a rival's, and the traits that
    part the two. Data with no test set is judged on all its held-out folds together.
    """
    check_is_fitted(model)
    try:
        trials = trials_of(model, data)
    except InputError as error:
        return Message(f"{data.name} has no test samples, and cannot spare any. {error}")
    return ClassExplorer(model, trials, data)
