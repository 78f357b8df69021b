"""How good pseudo-labels were, judged after the fit against labels that it never saw."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from zsl_kit.data.checks import as_labels

THRESHOLDS = tuple(np.linspace(1, 3, 11).round(1).tolist())


@dataclass(frozen=True, eq=False)
class Round:
    """One labelling of the pool. Each array has an entry for each of its samples, in the order given."""

    labels: np.ndarray  # the likeliest class
    confidence: np.ndarray  # its probability
    peakiness: np.ndarray  # that probability over the runner-up's
    kept: np.ndarray  # whether the round went on to learn from the sample


def pseudo_label_table(labelling: Round, y: Any, r: float | Iterable[float] = THRESHOLDS) -> pd.DataFrame:
    """Return Table 8 of Zhou et al. (2022): what the filter ``peakiness > r`` lets through, for each ``r``.

    ``accuracy`` is the percentage of kept samples whose pseudo-label is their true class ``y``, and ``kept``
    their number. ``max``, ``min`` and ``mean`` count kept samples per true class.
    """
    true = as_labels(y, len(labelling.labels))
    rows = {}
    for threshold in np.atleast_1d(r if np.isscalar(r) else list(r)):
        kept = labelling.peakiness > threshold
        counts = pd.Series(kept).groupby(true).sum()
        accuracy = 100 * pd.Series(labelling.labels == true)[kept].mean()
        rows[threshold] = (accuracy, kept.sum(), counts.max(), counts.min(), counts.mean())
    return pd.DataFrame.from_dict(
        rows, "index", columns=["accuracy", "kept", "max", "min", "mean"]
    ).rename_axis("r")
