"""The scores of zero-shot learning, in percent. Accuracies are means over classes, not over samples."""

import html
from dataclasses import dataclass, field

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

    @property
    def beats_chance(self) -> bool:
        """Whether unseen classes are told apart better than by guessing; a lone one, told from the seen."""
        name = "t1" if self.chance["t1"] < 100 else "h"
        return bool(self._at_least(name) > self.chance[name])

    def _at_least(self, name: str) -> float:
        return getattr(self, name)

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


def outcomes(scores: np.ndarray, y: np.ndarray, seen: np.ndarray, penalty: float = 0.0) -> pd.DataFrame:
    """Return all that the scores need to know of each sample. Such tables can be pooled over folds.

    A sample is ``right`` if its class is the best of its own group, seen or ``unseen``. Its ``margin`` is the
    best seen score less the best unseen one, so it gets an unseen name once the ``penalty`` is above that.

    Parameters
    ----------
    scores : array of shape (n_samples, n_classes)
        Class scores before any penalty.
    y : array of shape (n_samples,)
        Column of each sample's class.
    seen : bool array of shape (n_classes,)
    """
    (as_seen, seen_score), (as_unseen, unseen_score) = best_of(scores, seen), best_of(scores, ~seen)
    return pd.DataFrame(
        {
            "class": y,
            "unseen": ~seen[y],
            "right": np.where(seen[y], as_seen, as_unseen) == y,
            "margin": seen_score.astype(float) - unseen_score,
            "penalty": penalty,
        }
    )


def class_accuracies(table: pd.DataFrame, penalty: float | None = None) -> dict[str, pd.Series]:
    """Return each class's T1, U and S from a table of :func:`outcomes`, at its own penalty or another."""
    named_unseen = table.margin < (table.penalty if penalty is None else penalty)
    hits = {
        "t1": table.right[table.unseen],
        "u": (table.right & named_unseen)[table.unseen],
        "s": (table.right & ~named_unseen)[~table.unseen],
    }
    return {name: 100 * hit.groupby(table["class"][hit.index]).mean() for name, hit in hits.items()}


def gains_and_losses(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return what each sample adds to U when it gets an unseen name, and what it then takes from S."""
    weights, unseen = np.zeros(len(table)), table.unseen.to_numpy()
    for group in (unseen, ~unseen):
        weights[group] = _class_weights(table["class"].to_numpy()[group])
    weights *= table.right.to_numpy()
    return weights * unseen, weights * ~unseen


def trade_off(scores: np.ndarray, y: np.ndarray, seen: np.ndarray) -> pd.DataFrame:
    """Return U, S and H at every penalty on the seen classes that changes a prediction (Chao et al., 2016).

    A row holds for all penalties up to its ``until``; ``penalty`` is the middle of that range. The arguments
    are those of :func:`outcomes`, and both seen and unseen classes must occur in ``y``.
    """
    table = outcomes(scores, y, seen)
    margins, u, s = _sweep(table, table.margin.to_numpy())
    step = max(np.ptp(margins), 1e-6) / len(margins)
    penalty = np.r_[margins[0] - step, (margins[1:] + margins[:-1]) / 2, margins[-1] + step]
    return pd.DataFrame(
        {"penalty": penalty, "u": u, "s": s, "h": harmonic_mean(u, s), "until": np.r_[margins, np.inf]}
    )


def _sweep(table: pd.DataFrame, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct margins, and U and S before the first of them and after each."""
    gain, loss = gains_and_losses(table)
    margins, group = np.unique(margins, return_inverse=True)
    u = np.r_[0, np.bincount(group, gain).cumsum()]
    s = np.r_[np.bincount(group, loss)[::-1].cumsum()[::-1], 0]
    return margins, u, s


def ausuc(table: pd.DataFrame) -> float:
    """Return the area under the curve of S against U, for a table of :func:`outcomes`."""
    if table.unseen.all() or not table.unseen.any():
        return np.nan
    _, u, s = _sweep(table, table.margin.to_numpy() - table.penalty.to_numpy())
    return float(np.trapezoid(s, u)) / 100


def scores_of(table: pd.DataFrame) -> dict[str, float]:
    """Return the six scores of a table of :func:`outcomes`."""
    t1, u, s = (float(each.mean()) for each in class_accuracies(table).values())
    _, plain_u, plain_s = (each.mean() for each in class_accuracies(table, penalty=0).values())
    h, h_uncalibrated = float(harmonic_mean(u, s)), float(harmonic_mean(plain_u, plain_s))
    return {"t1": t1, "u": u, "s": s, "h": h, "h_uncalibrated": h_uncalibrated, "ausuc": ausuc(table)}


def chance_levels(n_classes: int, n_unseen: int) -> dict[str, float]:
    """Return what guessing scores."""
    among_all = dict.fromkeys(("u", "s", "h", "h_uncalibrated"), 100 / n_classes)
    return among_all | {"t1": 100 / n_unseen if n_unseen else np.nan}


def score_matrix(
    scores: np.ndarray, y: np.ndarray, seen: np.ndarray, penalty: float = 0.0, protocol: str = "inductive"
) -> Scores:
    """Return all scores of a matrix, given as to :func:`outcomes`, at this penalty on seen classes."""
    chance = chance_levels(len(seen), 0 if seen[y].all() else int((~seen).sum()))
    return Scores(**scores_of(outcomes(scores, y, seen, penalty)), chance=chance, protocol=protocol)


def at_penalty(curve: pd.DataFrame, penalty: float) -> pd.Series:
    """Return the row of a :func:`trade_off` curve that holds at this penalty."""
    row = curve.iloc[np.searchsorted(curve["until"], penalty)].copy()
    row["penalty"] = penalty
    return row


def penalty_range(curve: pd.DataFrame, chosen: float) -> tuple[float, float]:
    """Return limits that hold nearly all of a :func:`trade_off` curve, zero, and the chosen penalty."""
    low, high = curve.penalty.quantile([0.005, 0.995])
    return min(low, 0, chosen), max(high, 0, chosen)
