"""Recognise samples that are copies of each other, exactly or nearly."""

import numpy as np
import torch
from scipy.sparse.csgraph import connected_components

BLOCK = 512  # samples of a class that are compared with each other
SHUFFLES = 256  # different orders, which wider features take in turn


def row_signatures(features: np.ndarray) -> np.ndarray:
    """Return a 64-bit hash of each float32 row."""
    odd = np.cumprod(np.full(features.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    return np.einsum("ij,j->i", features.view(np.uint32), odd).view(np.int64)


def bursts(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return a number for each sample, which near copies within a class share.

    The frames of a camera's burst tell little more than one of them does, and a model that is tested on one
    after training on another looks far better than it is. Samples are near copies if they lie less than half
    as far apart as chance would put neighbours. Shuffling each column within the class shows what chance does.
    """
    groups, rng = np.arange(len(X)), np.random.default_rng(0)
    if not len(X):
        return groups
    direction = rng.standard_normal(X.shape[1], np.float32)
    # Along any line, near copies stay near, so few are parted where a large class is cut into blocks.
    order = np.lexsort((np.einsum("ij,j->i", X, direction), y))
    spread = X[order[:: 1 + len(X) // BLOCK]].std(axis=0)
    scale = np.maximum(spread, np.median(spread[spread > 0]) if spread.any() else 1)
    for members in np.split(order, np.flatnonzero(y[order][1:] != y[order][:-1]) + 1):
        for rows in np.array_split(members, 1 + len(members) // BLOCK):
            groups[rows] = rows[_first_copies((X[rows] - X[rows].mean(0)) / scale, rng)]
    return groups


def _first_copies(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the first of each row's near copies, itself included."""
    rows, (n, d) = torch.from_numpy(X), X.shape
    orders = torch.from_numpy(rng.permuted(np.indices((n, min(d, SHUFFLES)))[0], axis=0))
    shuffled = rows.gather(0, orders.repeat(1, 1 + d // SHUFFLES)[:, :d])
    by_chance = np.sort(_distances(shuffled), axis=1)[:, min(1, n - 1)]
    near = (
        _distances(rows) < np.median(by_chance) / 2 - 1e-2 * np.linalg.norm(X, axis=1).max()
    )  # less rounding
    _, group = connected_components(near)
    together = group[:, None] == group
    chained = group[(together & ~near).any(axis=1)]  # a chain of neighbours is no set of copies
    return np.where(np.isin(group, chained), np.arange(len(X)), together.argmax(1))


def _distances(X: torch.Tensor) -> np.ndarray:
    products = (X @ X.T).numpy()  # NumPy's own threads would go on competing with torch's
    return np.sqrt((products.diagonal()[:, None] + products.diagonal() - 2 * products).clip(0))
