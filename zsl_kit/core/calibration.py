"""Fit the penalty on seen classes, and the softmax temperature, on a validation fold."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from zsl_kit.analysis.scores import trade_off

SMOOTHING = 0.03  # as a share of the fold's samples
TEMPERATURE_SAMPLES = 2000


def best_penalty(scores: np.ndarray, y: np.ndarray, seen: np.ndarray) -> float:
    """Return the penalty at the peak of H, smoothed so that no few samples decide it."""
    curve = trade_off(scores, y, seen)
    if not curve.h.any():
        return float(curve.penalty.median())
    smooth = gaussian_filter1d(curve.h.to_numpy(), SMOOTHING * len(curve), mode="nearest")
    return float(curve.penalty[smooth.argmax()])


def best_temperature(scores: np.ndarray, y: np.ndarray) -> float:
    """Return the T at which softmax(scores / T) best predicts the labels, all classes counting equally."""
    stride = 1 + len(y) // TEMPERATURE_SAMPLES
    scores, y = scores[::stride].astype(float), y[::stride]
    unit = scores.std(axis=1).mean() or 1.0
    # One imagined mistake keeps the model from certainty when the fold holds no real one.
    weights, doubt = 1 / np.bincount(y)[y], 1 / (len(y) + 1)

    def surprise(log_t: float) -> float:
        log_p = log_softmax(scores / (unit * np.exp(log_t)), axis=1)
        return -weights @ ((1 - doubt) * log_p[np.arange(len(y)), y] + doubt * log_p.mean(1))

    best = minimize_scalar(surprise, bounds=(-7, 5), method="bounded", options={"xatol": 0.01})
    return float(unit * np.exp(best.x))
