"""Keep large data quick to explore."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import normalize

from zsl_kit.data import Dataset, Split

MAX_POINTS = 6000


def within_classes(y: np.ndarray, limit: int) -> np.ndarray:
    """Return at most ``limit`` rows, always the same, drawn as evenly from the classes as their sizes allow."""
    shuffled = np.random.default_rng(0).permutation(len(y))
    turn = pd.Series(shuffled).groupby(y[shuffled]).cumcount().to_numpy()
    return np.sort(shuffled[turn.argsort(kind="stable")[:limit]])


def sampling_note(shown: int, total: int) -> str:
    """Say that only some samples are shown, if so."""
    return f"Showing {shown:,} of {total:,} samples, drawn within classes." if shown < total else ""


def thinned(data: Dataset, limit: int) -> tuple[Dataset, str]:
    """Return the data with at most ``limit`` test samples, and a note if that left any out."""
    seen, unseen = data.test_seen, data.test_unseen
    rows = within_classes(np.concatenate([seen.y, unseen.y]), limit)
    first, second = rows[rows < len(seen)], rows[rows >= len(seen)] - len(seen)
    note = sampling_note(len(rows), len(seen) + len(unseen))
    return replace(data, test_seen=seen.take(first), test_unseen=unseen.take(second)), note


def samples_to_show(data: Dataset, limit: int) -> tuple[Split, str]:
    """Return test samples, or the training samples of a data set that has none, and a note on sampling."""
    shown, note = thinned(data, limit)
    if len(test := shown.test):
        return test, note
    train = data.train.take(within_classes(data.train.y, limit))
    return train, f"These are training samples. {sampling_note(len(train), len(data.train))}"


def comparable(model: Any, vectors: np.ndarray) -> np.ndarray:
    """Return samples or prototypes so that distances between them mean something: as directions, if need be."""
    return vectors if model.similarity == "euclidean" else normalize(vectors)


def nearest(query: np.ndarray, points: np.ndarray, n: int) -> np.ndarray:
    """Return the rows of the ``n`` points nearest to one vector."""
    return euclidean_distances(query.reshape(1, -1), points)[0].argsort(kind="stable")[:n]
