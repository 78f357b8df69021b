"""Explore data that has no test set, one held-out fold at a time."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import ipywidgets as w
import numpy as np
from IPython.display import HTML, display
from sklearn.base import clone

from zsl_kit.data import Dataset
from zsl_kit.errors import InputError, listed
from zsl_kit.evaluation import MIN_TO_ESTIMATE, fit_on
from zsl_kit.explore import markup
from zsl_kit.explore.panel import Explorer, Message, control
from zsl_kit.progress import in_batch

Opener = Callable[[dict[str, Any], Dataset], Explorer]
FOLDS = (1, 2, 3, 4, 5)
NO_FOLD = "none: the training samples"


class ByFold:
    """A menu of folds above an explorer, whose controls and results are attributes of this object too.

    A fold's copies of the models are fitted when it is first chosen.
    """

    def __init__(self, opener: Opener, models: dict[str, Any], data: Dataset, offer_training: bool) -> None:
        self._opener, self._models, self._data = opener, models, data
        self._opened: dict[Any, tuple[Explorer, str]] = {}
        self.fold = control(w.Dropdown, "Fold", options=[*FOLDS, *[NO_FOLD] * offer_training])
        self._note, self.widget = w.HTML(), w.VBox()
        self._open()
        self.fold.observe(self._changed, "value")

    def _open(self) -> None:
        if self.fold.value not in self._opened:
            self._opened[self.fold.value] = self._fit(self.fold.value)
        self.explorer, about = self._opened[self.fold.value]
        self._note.value = markup.page(markup.note(about))
        self.widget.children = [self.fold, self._note, self.explorer.widget]

    def _fit(self, number: Any) -> tuple[Explorer, str]:
        """Return a fold's explorer, and a sentence that says what it shows."""
        if number == NO_FOLD:
            return self._opener(self._models, self._data), "This is the model itself."
        seed = getattr(next(iter(self._models.values())).method, "random_state", 0) or 0
        fold = next(islice(self._data.folds(len(FOLDS), seed), number - 1, None))  # as in estimate
        if not len(fold.test_seen):
            raise InputError("Its classes have too few samples.")
        models = {label: fit_on(clone(model), fold) for label, model in self._models.items()}
        about = (
            "This is a copy of the model, with samples that it was not trained on. In this fold, "
            f"{listed(np.unique(fold.test_unseen.y).tolist(), 8)} play the unseen classes."
        )
        return self._opener(models, fold), about

    def _changed(self, change: Any) -> None:
        query, self.widget.children = self.explorer.find.value, [self.fold, self._note]
        self._note.value = markup.page(markup.busy("Fitting this fold."))
        try:
            self._open()
            self.explorer.find.value = query
        except Exception as error:  # which Jupyter would send to a log that nobody reads
            self._note.value = markup.page(markup.error(f"This fold could not be fitted. {error}"))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "explorer":
            raise AttributeError(name)
        return getattr(self.explorer, name)

    def _ipython_display_(self) -> None:
        display(*([HTML(self._note.value), self.explorer] if in_batch() else [self.widget]))


def by_fold(
    opener: Opener, models: dict[str, Any], data: Dataset, offer_training: bool = False
) -> ByFold | Message:
    """Open an explorer on held-out folds, or say why the data is too small to have any."""
    try:
        if len(data.seen_classes) < MIN_TO_ESTIMATE:
            raise InputError(f"That takes samples of at least {MIN_TO_ESTIMATE} classes.")
        return ByFold(opener, models, data, offer_training)
    except InputError as error:
        return Message(f"{data.name} lacks the test samples for this, and cannot spare any. {error}")
