"""Scores estimated on seen classes that play the unseen ones, and how far they can be trusted."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from zsl_kit.analysis.scores import Scores, chance_levels, class_accuracies, harmonic_mean, scores_of

COVERAGE = 0.9


@dataclass(frozen=True, repr=False)
class Estimate(Scores):
    """The scores of several folds' pooled predictions.

    Attributes
    ----------
    spread : dict
        For T1, U, S and H: the standard error with which the estimate predicts the real task's score.
    interval : dict
        For the same four: a range that should hold the real score nine times in ten.
    floor : dict
        What T1 and H would surely reach over very many unseen classes. ``beats_chance`` goes by this.
    """

    spread: dict[str, float] = field(default_factory=dict)
    interval: dict[str, tuple[float, float]] = field(default_factory=dict)
    floor: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, folds: list[pd.DataFrame], n_seen: int, n_unseen: int, protocol: str) -> Self:
        """Pool tables of ``outcomes``, as an estimate for a real task with this many classes.

        Classes differ far more than samples do. The estimate errs because the hidden classes are only a few
        of all that could have been, and so are the real unseen ones.
        """
        pooled = pd.concat(folds, ignore_index=True)
        scores, by_class = scores_of(pooled), class_accuracies(pooled)
        n_classes = n_seen + n_unseen
        n_unseen = n_unseen or folds[0]["class"][folds[0].unseen].nunique()  # with none, go by a fold
        n_real = {"t1": n_unseen, "u": n_unseen, "s": n_seen}
        spread = {name: _standard_error(by_class[name], n_real[name]) for name in n_real}
        spread["t1"] *= 2**0.5  # classes are confused in pairs, so they count as half as many
        u, s = scores["u"], scores["s"]
        spread["h"] = float(2 * np.hypot(s**2 * spread["u"], u**2 * spread["s"]) / max((u + s) ** 2, 1e-9))
        t = stdtrit(max(1, len(by_class["u"]) - 1), (1 + COVERAGE) / 2)
        ends = {name: np.clip(scores[name] + t * spread[name] * np.r_[-1, 1], 0, 100) for name in n_real}
        ends["h"] = harmonic_mean(ends["u"], ends["s"])
        interval = {name: (float(low), float(high)) for name, (low, high) in ends.items()}
        floor = {name: float(scores[name] - t * _standard_error(by_class[name], np.inf)) for name in n_real}
        floor["h"] = float(harmonic_mean(max(0, floor["u"]), max(0, floor["s"])))
        chance = chance_levels(n_classes, n_unseen)
        return cls(**scores, chance=chance, protocol=protocol, spread=spread, interval=interval, floor=floor)

    def _at_least(self, name: str) -> float:
        return self.floor[name]

    def to_frame(self) -> pd.DataFrame:
        table = super().to_frame().rename(columns={"score": "estimate"})
        ranges = [
            "{:.0f} to {:.0f}".format(*self.interval[n]) if n in self.interval else "-"
            for n in self.to_dict()
        ]
        table.insert(1, f"{COVERAGE:.0%} interval", ranges)
        return table


def _standard_error(accuracies: pd.Series, n_real: float) -> float:
    """Return the error of this mean as a guess at the mean of ``n_real`` other classes."""
    # One imagined class at 50% keeps a few equal accuracies from claiming certainty.
    variance = np.var([*accuracies, 50], ddof=1)
    return float(np.sqrt(variance * (1 / max(1, len(accuracies)) + 1 / n_real)))


def among_as_many(scores: np.ndarray, y: np.ndarray, seen: np.ndarray, n_unseen: int) -> np.ndarray:
    """Leave each sample ``n_unseen`` of the unseen classes to choose from, its own included.

    A fold may hide more classes than the real task has unseen, and would then be the harder of the two.
    """
    columns = np.flatnonzero(~seen)
    if not 0 < n_unseen < len(columns):
        return scores
    first = np.where(seen[y], np.arange(len(y)), np.searchsorted(columns, y))
    left_out = (np.arange(len(columns)) - first[:, None]) % len(columns) >= n_unseen
    scores = scores.copy()
    scores[:, columns] = np.where(left_out, -np.inf, scores[:, columns])
    return scores
