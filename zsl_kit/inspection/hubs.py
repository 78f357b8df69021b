"""Which classes are near to which test samples."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from zsl_kit.analysis.hubness import TRANSDUCTIVE, Hubness, k_nearest, k_occurrence, similarities
from zsl_kit.analysis.scores import mean_class_accuracy
from zsl_kit.data import Dataset
from zsl_kit.data.checks import positions
from zsl_kit.errors import InputError, unknown


class Neighbourhood:
    """A model's view of the test ``samples``: of the unseen ``classes`` only, or ``among="all"`` of them.

    Uncorrected, nearness is the model's own calibrated score. A correction works on ``transform`` and
    ``prototypes``.
    """

    def __init__(self, model: Any, data: Dataset, among: str = "unseen") -> None:
        if among not in ("unseen", "all"):
            raise unknown("value of among", among, ("unseen", "all"))
        check_is_fitted(model)
        self.model, test = model, data.test
        self._columns = ~model.seen_ | (among == "all")
        self.classes = model.classes_[self._columns]
        self.samples = test.take(self._columns[positions(test.y, model.classes_, "The test set")])
        if not len(self.samples):
            raise InputError(f"{data.name} has no test samples of the classes to measure (among={among!r}).")
        self._nearness = {None: model.decision_function(self.samples.X)[:, self._columns]}
        self._vectors: tuple[np.ndarray, ...] = ()

    def nearness(self, correction: Any = None) -> np.ndarray:
        """Return how near each sample is to each class."""
        if correction not in self._nearness:
            model = self.model
            self._vectors = self._vectors or (
                model.transform(self.samples.X),
                model.prototypes()[self._columns],
            )
            self._nearness[correction] = similarities(self._vectors[0], self._vectors[1], correction)
        return self._nearness[correction]

    def occurrence(self, k: int = 1, correction: str | None = None) -> pd.Series:
        """Count, for each class, the samples that have it among their ``k`` nearest."""
        return pd.Series(k_occurrence(self.nearness(correction), k), self.classes)

    def hubness(self, k: int = 1, correction: str | None = None) -> Hubness:
        """Return the k-occurrences, with the T1 that this nearness gives."""
        nearness, unseen = self.nearness(correction), ~self.model.seen_[self._columns]
        rows, t1 = np.isin(self.samples.y, self.classes[unseen]), np.nan
        if rows.any():
            t1 = mean_class_accuracy(
                self.samples.y[rows], self.classes[unseen][nearness[rows][:, unseen].argmax(1)]
            )
        transductive = correction in TRANSDUCTIVE or hasattr(self.model, "inductive_")
        return Hubness(self.occurrence(k, correction), k, correction, transductive, t1)

    def stolen(self, name: Any, k: int = 1, correction: str | None = None) -> np.ndarray:
        """Return the samples of other classes that have this class among their ``k`` nearest."""
        drawn = (self.classes[k_nearest(self.nearness(correction), k)] == name).any(axis=1)
        return np.flatnonzero(drawn & (self.samples.y != name))
