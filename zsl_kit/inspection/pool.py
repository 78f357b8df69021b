"""A transductive model's pool, matched with its true labels after the fit."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from zsl_kit.analysis.projections import project
from zsl_kit.analysis.pseudo_labels import Round
from zsl_kit.data import Dataset, Split
from zsl_kit.data.copies import row_signatures
from zsl_kit.inspection.sampling import MAX_POINTS, sampling_note, within_classes


@dataclass
class Pool:
    """The pool's ``samples`` that are shown, their ``rows`` in the pool, and their places ``xy`` on a map."""

    rounds: list[Round]
    samples: Split
    rows: np.ndarray
    xy: np.ndarray
    sampling: str

    @classmethod
    def find(cls, model: Any, data: Dataset) -> Self | None:
        """Recognise the pool's samples in the test set by their features. Return None if none is there."""
        test = data.test
        _, rows, found = np.intersect1d(model.pool_signatures_, row_signatures(test.X), return_indices=True)
        if not len(rows):
            return None
        shown = within_classes(test.y[found], MAX_POINTS)
        samples, total = test.take(found[shown]), len(model.pool_signatures_)
        xy = project(model.transform(samples.X))
        return cls(model.rounds_, samples, rows[shown], xy, sampling_note(len(shown), total))

    def fates(self, round_index: int, r: float) -> tuple[pd.Series, dict[str, int]]:
        """Return what the filter ``peakiness > r`` does with each sample in a round, and the totals."""
        labelling = self.rounds[round_index]
        kept, right = labelling.peakiness[self.rows] > r, labelling.labels[self.rows] == self.samples.y
        fates = pd.Series(np.where(kept, np.where(right, "kept, right", "kept, wrong"), "left out"))
        totals = {
            "kept": kept,
            "wrong among them": kept & ~right,
            "left out": ~kept,
            "wrong among those": ~kept & ~right,
        }
        return fates, {name: int(mask.sum()) for name, mask in totals.items()}

    def story(self, row: int) -> list[tuple[str, str, str]]:
        """Return one sample's label, its probability and its peakiness, in each round."""
        i = self.rows[row]
        return [
            (f"{n}: {each.labels[i]}", f"{each.confidence[i]:.0%}", f"{each.peakiness[i]:.3g}")
            for n, each in enumerate(self.rounds, 1)
        ]
