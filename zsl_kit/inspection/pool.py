"""A transductive model's pool, matched with its samples and true labels after the fit."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from zsl_kit.analysis.projections import project
from zsl_kit.analysis.pseudo_labels import Round
from zsl_kit.data import Dataset, Split
from zsl_kit.data.copies import row_signatures
from zsl_kit.inspection.sampling import MAX_POINTS, within_classes


@dataclass
class Pool:
    """The pool's ``samples`` that are on the map, their ``rows`` in the pool, and their places ``xy``.

    ``true`` has the class of every sample in the pool, or None where that is not known.
    """

    rounds: list[Round]
    true: np.ndarray
    samples: Split
    rows: np.ndarray
    xy: np.ndarray
    note: str

    @classmethod
    def find(cls, model: Any, data: Dataset) -> Self | None:
        """Recognise the pool among the test and the unlabeled samples, by its features. None if it is not there."""
        test, total = data.test, len(model.pool_signatures_)
        in_test = _positions(model.pool_signatures_, test)
        true = np.full(total, None, object)
        true[in_test >= 0] = test.y[in_test[in_test >= 0]]
        source, found = test, in_test
        if data.unlabeled is not None:
            in_unlabeled = _positions(model.pool_signatures_, data.unlabeled)
            if (in_unlabeled >= 0).sum() > (in_test >= 0).sum():
                source, found = data.unlabeled, in_unlabeled
        rows = np.flatnonzero(found >= 0)
        if not len(rows):
            return None
        rows = rows[within_classes(source.y[found[rows]], MAX_POINTS)]
        notes = [
            f"The map shows {len(rows):,} of the pool's {total:,} samples." * (len(rows) < total),
            f"{(in_test < 0).sum():,} samples have no known class to check." * bool((in_test < 0).any()),
        ]
        samples = source.take(found[rows])
        xy = project(model.transform(samples.X))
        return cls(model.rounds_, true, samples, rows, xy, " ".join(notes).strip())

    def fates(self, round_index: int, r: float | None = None) -> pd.DataFrame:
        """Return each sample's true ``class``, its ``label`` in a round, and its ``fate`` there.

        The fate is what training did with it or, given ``r``, what the filter ``peakiness > r`` would do.
        """
        labelling = self.rounds[round_index]
        table = pd.DataFrame({"class": pd.Series(self.true, dtype=object), "label": labelling.labels})
        table["kept"] = labelling.kept if r is None else labelling.peakiness > r
        table["wrong"] = table["class"].notna() & (table["class"] != table.label)
        cases = [~table.kept, table["class"].isna(), table.wrong]
        table["fate"] = np.select(cases, ["left out", "kept", "kept, wrong"], "kept, right")
        return table

    @staticmethod
    def totals(fates: pd.DataFrame) -> dict[str, int]:
        """Count the kept and the left-out samples, and the wrong labels among each if any can be checked."""
        masks = {
            "kept": fates.kept,
            "wrong among them": fates.kept & fates.wrong,
            "left out": ~fates.kept,
            "wrong among those": ~fates.kept & fates.wrong,
        }
        checked = fates["class"].notna().any()
        return {name: int(mask.sum()) for name, mask in masks.items() if checked or "wrong" not in name}

    @staticmethod
    def by_class(fates: pd.DataFrame) -> pd.DataFrame:
        """Count each fate by pseudo-label. The class that learns from most wrong samples comes first."""
        counts = fates.groupby(["label", "fate"]).size().unstack(fill_value=0)
        order = [fate for fate in ("kept, wrong", "kept", "kept, right") if fate in counts]
        return counts.sort_values(order, ascending=False, kind="stable")

    def story(self, row: int) -> list[tuple[str, str, str, str]]:
        """Return one sample's label, its probability, its peakiness and whether it was kept, in each round."""
        return [
            (
                f"{number}: {each.labels[row]}",
                f"{each.confidence[row]:.0%}",
                f"{each.peakiness[row]:.3g}",
                "kept" if each.kept[row] else "left out",
            )
            for number, each in enumerate(self.rounds, 1)
        ]


def _positions(signatures: np.ndarray, samples: Split) -> np.ndarray:
    """Return the position among the samples of each signature, or -1."""
    known, first = np.unique(row_signatures(samples.X), return_index=True)
    return pd.Series(first, known).reindex(signatures, fill_value=-1).to_numpy()
