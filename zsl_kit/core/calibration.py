"""Choose the penalty on seen classes, and the softmax temperature, on the folds of rehearsals."""

import numpy as np
import pandas as pd
import scipy
from scipy.special import expit, log_softmax

from zsl_kit.analysis.scores import gains_and_losses, harmonic_mean

CANDIDATES = 200
TEMPERATURE_SAMPLES = 2000
BLUR = 0.2  # as a share of how far margins usually are from their median
ENOUGH_HIDDEN, ENOUGH_SAMPLES = 30, 600  # hidden classes to calibrate on, and samples of them


def smoothed_h(table: pd.DataFrame) -> pd.Series:
    """Return H by penalty, for a table of ``outcomes``, with each sample's margin blurred.

    Other hidden classes would have had other margins, and other samples would have been right. So the fewer
    classes were hidden, the more their margins are blurred, and every sample counts as partly right.
    """
    margins, groups = table.margin.to_numpy(), table.groupby("unseen")
    gain, loss = gains_and_losses(table.assign(right=(table.right + groups.right.transform("mean")) / 2))
    blur = BLUR * (table.margin - groups.margin.transform("median")).abs().median() + 1e-3 * margins.std()
    shortfall = max(1, ENOUGH_HIDDEN / table["class"][table.unseen].nunique())
    penalties = np.linspace(np.quantile(margins, 0.01), np.quantile(margins, 0.99), CANDIDATES)
    named_unseen = expit(
        (penalties[:, None] - margins) / (blur or 1.0) / np.where(table.unseen, shortfall, 1)
    )
    u, s = (named_unseen * gain).sum(1), loss.sum() - (named_unseen * loss).sum(1)
    return pd.Series(harmonic_mean(u, s), penalties)


def best_penalty(table: pd.DataFrame) -> float:
    """Return the middle of the penalties at which the smoothed H is at its peak."""
    h = smoothed_h(table)
    return float(np.median(h.index[h >= h.max() - 0.01]))


def best_temperature(folds: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """Return the T at which softmax(scores / T) best predicts the labels, for pairs of scores and labels.

    The scores should have a spread of about 1. All classes count equally.
    """
    stride = 1 + sum(len(y) for _, y in folds) // TEMPERATURE_SAMPLES
    folds = [(scores[::stride].astype(float), y[::stride]) for scores, y in folds]
    # One imagined mistake keeps the model from certainty when the folds hold no real one.
    doubt = 1 / (1 + sum(len(y) for _, y in folds))

    def surprise(log_t: float) -> float:
        total = 0.0
        for scores, y in folds:
            log_p = log_softmax(scores / np.exp(log_t), axis=1)
            of_truth = (1 - doubt) * log_p[np.arange(len(y)), y] + doubt * log_p.mean(1)
            total -= of_truth @ (1 / np.bincount(y)[y])
        return total

    best = scipy.optimize.minimize_scalar(surprise, bounds=(-7, 5), method="bounded", options={"xatol": 0.01})
    return float(np.exp(best.x))
