"""The scores of zero-shot learning, in percent. Accuracies are means over classes, not over samples."""

import html
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

MEANINGS = {
    "t1": ("T1", "unseen samples, choosing among unseen classes"),
    "u": ("U", "unseen samples, choosing among all classes"),
    "s": ("S", "seen samples, choosing among all classes"),
    "h": ("H", "harmonic mean of U and S"),
    "h_uncalibrated": ("H, uncalibrated", "H with no penalty on seen classes"),
    "ausuc": ("AUSUC", "area under the curve of S against U, over all penalties"),
}


@dataclass(frozen=True, repr=False)
class Scores:
    """Scores in percent, NaN where there were no samples to measure one on. Shows as a table."""

    t1: float
    u: float
    s: float
    h: float
    h_uncalibrated: float
    ausuc: float
    chance: dict[str, float] = field(default_factory=dict)
    protocol: str = "inductive"

    def to_dict(self) -> dict[str, float]:
        """Return the six scores by name."""
        return {key: getattr(self, key) for key in MEANINGS}

    def to_frame(self) -> pd.DataFrame:
        """Return the scores beside chance, with what each means."""
        rows = {
            name: (getattr(self, key), self.chance.get(key, np.nan), meaning)
            for key, (name, meaning) in MEANINGS.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index", columns=["score", "chance", "meaning"])

    def __repr__(self) -> str:
        table = self.to_frame().to_string(float_format="{:.1f}".format, na_rep="-")
        return f"Mean per-class accuracy in percent ({self.protocol})\n{table}"

    def _repr_html_(self) -> str:
        table = self.to_frame().to_html(float_format="{:.1f}".format, na_rep="-")
        return f"<p>Mean per-class accuracy in percent ({html.escape(self.protocol)})</p>{table}"


@dataclass(frozen=True, repr=False)
class Estimate(Scores):
    """The mean of several folds' scores, and in ``spread`` their standard deviation."""

    spread: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, folds: list[Scores]) -> Self:
        """Average the scores of folds that hold out seen classes."""
        table = pd.DataFrame([scores.to_dict() for scores in folds])
        protocol = f"estimated, not tested: from {len(folds)} folds that each hold out some seen classes"
        return cls(**table.mean(), chance=folds[0].chance, protocol=protocol, spread=table.std().to_dict())

    def to_frame(self) -> pd.DataFrame:
        table = super().to_frame().rename(columns={"score": "estimate"})
        table.insert(1, "spread", list(self.spread.values()))
        return table


def _class_weights(y: np.ndarray) -> np.ndarray:
    """Return sample weights that sum to 100, with an equal share for each class present."""
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    return 100 / (counts[codes] * len(counts))


def per_class_accuracy(y: np.ndarray, predicted: np.ndarray) -> pd.Series:
    """Return the accuracy of each class that occurs in ``y``."""
    return 100 * pd.Series(np.asarray(y) == np.asarray(predicted)).groupby(np.asarray(y)).mean()


def mean_class_accuracy(y: np.ndarray, predicted: np.ndarray) -> float:
    """Return the mean of the per-class accuracies, or NaN if there are no samples.

    >>> mean_class_accuracy(np.array(["a", "a", "a", "b"]), np.array(["a", "a", "a", "a"]))
    50.0
    """
    return float(per_class_accuracy(y, predicted).mean())


def harmonic_mean(u: np.ndarray | float, s: np.ndarray | float) -> np.ndarray:
    """Return 2us / (u + s), which is 0 where both are."""
    return 2 * np.multiply(u, s) / np.maximum(np.add(u, s), 1e-12)


def best_of(scores: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's best column among the allowed ones, and its score."""
    masked = np.where(allowed, scores, -np.inf)
    return masked.argmax(1), masked.max(1)


def trade_off(scores: np.ndarray, y: np.ndarray, seen: np.ndarray) -> pd.DataFrame:
    """Return U, S and H at every penalty on the seen classes that changes a prediction (Chao et al., 2016).

    A row holds for all penalties up to its ``until``; ``penalty`` is the middle of that range.

    Parameters
    ----------
    scores : array of shape (n_samples, n_classes)
        Class scores before any penalty.
    y : array of shape (n_samples,)
        Column of each sample's class. Both seen and unseen classes must occur.
    seen : bool array of shape (n_classes,)
    """
    (as_seen, seen_score), (as_unseen, unseen_score) = best_of(scores, seen), best_of(scores, ~seen)
    gain, loss = np.zeros((2, len(y)))
    gain[~seen[y]], loss[seen[y]] = _class_weights(y[~seen[y]]), _class_weights(y[seen[y]])
    # A sample goes over to its best unseen class once the penalty passes its margin.
    margins, group = np.unique(seen_score.astype(float) - unseen_score, return_inverse=True)
    u = np.r_[0, np.bincount(group, gain * (as_unseen == y)).cumsum()]
    s = np.r_[np.bincount(group, loss * (as_seen == y))[::-1].cumsum()[::-1], 0]
    step = max(np.ptp(margins), 1e-6) / len(margins)
    penalty = np.r_[margins[0] - step, (margins[1:] + margins[:-1]) / 2, margins[-1] + step]
    return pd.DataFrame(
        {"penalty": penalty, "u": u, "s": s, "h": harmonic_mean(u, s), "until": np.r_[margins, np.inf]}
    )


def score_matrix(
    scores: np.ndarray, y: np.ndarray, seen: np.ndarray, penalty: float = 0.0, protocol: str = "inductive"
) -> Scores:
    """Return all scores of a matrix, given as to :func:`trade_off`, at this penalty on seen classes."""
    old, new = seen[y], ~seen[y]

    def u_s_h(predicted: np.ndarray) -> tuple[float, float, float]:
        u, s = (mean_class_accuracy(y[rows], predicted[rows]) for rows in (new, old))
        return u, s, float(harmonic_mean(u, s))

    ausuc = np.nan
    if old.any() and new.any():
        curve = trade_off(scores, y, seen)
        ausuc = float(np.trapezoid(curve.s, curve.u)) / 100
    chance = dict.fromkeys(("u", "s", "h", "h_uncalibrated"), 100 / len(seen))
    return Scores(
        mean_class_accuracy(y[new], best_of(scores[new], ~seen)[0]),
        *u_s_h((scores - (penalty * seen).astype(scores.dtype)).argmax(1)),
        h_uncalibrated=u_s_h(scores.argmax(1))[2],
        ausuc=ausuc,
        chance={**chance, "t1": 100 / int((~seen).sum()) if new.any() else np.nan},
        protocol=protocol,
    )


def at_penalty(curve: pd.DataFrame, penalty: float) -> pd.Series:
    """Return the row of a :func:`trade_off` curve that holds at this penalty."""
    row = curve.iloc[np.searchsorted(curve["until"], penalty)].copy()
    row["penalty"] = penalty
    return row


def penalty_range(curve: pd.DataFrame, chosen: float) -> tuple[float, float]:
    """Return limits that hold nearly all of a :func:`trade_off` curve, zero, and the chosen penalty."""
    low, high = curve.penalty.quantile([0.005, 0.995])
    return min(low, 0, chosen), max(high, 0, chosen)
