"""Hubness: a few prototypes are among the nearest of far too many samples (Radovanović et al., 2010)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances

from zsl_kit.data.checks import as_features
from zsl_kit.errors import InputError, unknown

CORRECTIONS = ("cosine", "csls", "inverted_softmax")
TRANSDUCTIVE = ("csls", "inverted_softmax")  # these judge a prototype by all the samples given
HUB_FACTOR = 2


def similarities(
    points: Any, prototypes: Any, correction: str | None = None, *, neighbours: int = 10, beta: float = 10.0
) -> np.ndarray:
    r"""Return how near each point is to each prototype: minus the Euclidean distance, unless corrected.

    ``"cosine"`` ignores lengths. ``"csls"`` (Conneau et al., 2018) is :math:`2\cos(x, p) - r(x) - r(p)`,
    where :math:`r` is the mean cosine with the nearest ``neighbours`` on the other side.
    ``"inverted_softmax"`` (Smith et al., 2017) is the log of a softmax of :math:`\beta \cos(x, p)` over the
    points, so that every prototype has the same total to give. The last two are transductive.
    """
    points, prototypes = as_features(points, "points"), as_features(prototypes, "prototypes")
    if points.shape[1] != prototypes.shape[1]:
        raise InputError(f"points have {points.shape[1]} columns but prototypes have {prototypes.shape[1]}.")
    if correction is None:
        return -euclidean_distances(points, prototypes)
    if correction not in CORRECTIONS:
        raise unknown("correction", correction, CORRECTIONS)
    cosine = cosine_similarity(points, prototypes)
    if correction == "csls":
        return 2 * cosine - _crowding(cosine, neighbours)[:, None] - _crowding(cosine.T, neighbours)
    if correction == "inverted_softmax":
        return beta * cosine - logsumexp(beta * cosine, axis=0)
    return cosine


def _crowding(cosine: np.ndarray, neighbours: int) -> np.ndarray:
    k = min(neighbours, cosine.shape[1])
    return np.partition(cosine, -k, axis=1)[:, -k:].mean(1)


def k_nearest(similarity: np.ndarray, k: int) -> np.ndarray:
    """Return the ``k`` nearest prototypes (columns) of each sample (row), in no order."""
    if not (isinstance(k, int | np.integer) and 1 <= k <= similarity.shape[1]):
        raise InputError(
            f"k must be a whole number from 1 to {similarity.shape[1]}, the number of prototypes."
        )
    return similarity.argmax(1)[:, None] if k == 1 else np.argpartition(similarity, -k, axis=1)[:, -k:]


def k_occurrence(similarity: np.ndarray, k: int = 1) -> np.ndarray:
    """Count, for each prototype, the samples that have it among their ``k`` nearest.

    >>> k_occurrence(np.array([[3, 2, 1], [3, 1, 2]]), k=2).tolist()
    [2, 1, 1]
    """
    return np.bincount(k_nearest(similarity, k).ravel(), minlength=similarity.shape[1])


def skewness(counts: Any) -> float:
    """Return the third standardised moment: 0 if the counts are equal, and large if a few dominate."""
    deviations = np.asarray(counts) - np.mean(counts)
    return float((deviations**3).mean() / deviations.std() ** 3) if deviations.any() else 0.0


def robin_hood_index(counts: Any) -> float:
    """Return the share of all occurrences that must move for every prototype to have as many.

    >>> robin_hood_index([8, 0, 0, 0])
    0.75
    """
    return float(np.abs(np.asarray(counts) - np.mean(counts)).sum() / (2 * np.sum(counts)))


@dataclass(frozen=True, eq=False, repr=False)
class Hubness:
    """The k-occurrence of each prototype, with its summaries. ``t1`` is NaN where labels were not known."""

    occurrence: pd.Series
    k: int
    correction: str | None = None
    transductive: bool = False
    t1: float = np.nan

    @property
    def skewness(self) -> float:
        """See :func:`skewness`."""
        return skewness(self.occurrence)

    @property
    def robin_hood(self) -> float:
        """See :func:`robin_hood_index`."""
        return robin_hood_index(self.occurrence)

    @property
    def hubs(self) -> list[Any]:
        """The prototypes with over twice their fair share, largest first."""
        counts = self.occurrence.sort_values(ascending=False, kind="stable")
        return counts.index[counts > HUB_FACTOR * counts.mean()].tolist()

    @property
    def antihubs(self) -> list[Any]:
        """The prototypes that are among no sample's nearest."""
        return self.occurrence.index[self.occurrence == 0].tolist()

    def __repr__(self) -> str:
        how = f"{self.correction or 'uncorrected'}, {'transductive' if self.transductive else 'inductive'}"
        t1 = "" if np.isnan(self.t1) else f", T1 {self.t1:.1f}"
        return (
            f"Hubness at k = {self.k} ({how}): skewness {self.skewness:.2f}, Robin Hood index "
            f"{self.robin_hood:.2f}, {len(self.hubs)} hubs, {len(self.antihubs)} antihubs{t1}"
        )


def measure_hubness(points: Any, prototypes: Any, k: int = 1, correction: str | None = None) -> Hubness:
    """Measure hubness on raw arrays. Prototypes are named by their row, or by a DataFrame's index."""
    counts = k_occurrence(similarities(points, prototypes, correction), k)
    names = prototypes.index if isinstance(prototypes, pd.DataFrame) else None
    return Hubness(pd.Series(counts, names), k, correction, correction in TRANSDUCTIVE)


def random_hubness(dimension: int, correction: str | None = None, k: int = 5, seed: int = 0) -> Hubness:
    """Measure hubness among 2,000 samples and 100 prototypes, all drawn from one standard Gaussian."""
    points = np.random.default_rng(seed).standard_normal((2100, dimension), np.float32)
    return measure_hubness(points[100:], points[:100], k, correction)
