"""Validation that imitates the zero-shot task."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from zsl_kit.errors import InputError

MIN_CLASSES = 4
MIN_TO_ESTIMATE = MIN_CLASSES + 2  # so that each fold has enough left to calibrate
SHARE = 0.2  # of the classes, and of the other classes' samples, that a fold holds out


class HeldOutClasses(BaseEstimator):  # BaseCrossValidator adds nothing but half a second of imports
    """Split so that each test fold holds whole classes and a share of the other classes' samples.

    The held-out classes play the unseen ones, so a model's ``score`` on the fold is H. Successive folds
    hold out different classes, until all have had a turn. Every other class keeps a training sample.

    Parameters
    ----------
    n_splits : int
        Number of folds.
    class_share, sample_share : float in (0, 1)
        Share of the classes (two at least), and of each other class's samples, in the test fold.
    random_state : int or None
        Seed of the choice.

    Examples
    --------
    >>> y = np.repeat(list("abcdefghij"), 5)
    >>> train, test = next(HeldOutClasses().split(y, y))
    >>> len(set(y[train])), len(train), len(test)
    (8, 32, 18)
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(
        self,
        n_splits: int = 3,
        *,
        class_share: float = SHARE,
        sample_share: float = SHARE,
        random_state: int | None = 0,
    ) -> None:
        if n_splits < 1 or not (0 < class_share < 1 and 0 < sample_share < 1):
            raise InputError("n_splits must be 1 or more, and class_share and sample_share between 0 and 1.")
        self.n_splits = n_splits
        self.class_share = class_share
        self.sample_share = sample_share
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the training rows and the test rows of each fold.

        A class's rows that share one of ``groups`` stay together.
        """
        classes, codes = np.unique(np.ravel(y), return_inverse=True)
        if len(classes) < MIN_CLASSES:
            raise InputError(
                f"Holding out classes needs at least {MIN_CLASSES} classes in y, not {len(classes)}."
            )
        rng = np.random.default_rng(self.random_state)
        n_hidden = np.clip(round(self.class_share * len(classes)), 2, len(classes) - 2)
        for hidden in np.resize(rng.permutation(len(classes)), (self.n_splits, n_hidden)):
            test = _held_out(codes, groups, hidden, self.sample_share, rng)
            yield np.flatnonzero(~test), np.flatnonzero(test)


class Fold(NamedTuple):
    """Masks of the samples that a fold trains and is tested on, and of the classes in its table."""

    train: np.ndarray
    test: np.ndarray
    classes: np.ndarray


def zero_shot_folds(y: np.ndarray, groups: Any, n_classes: int, n_folds: int, seed: int) -> Iterator[Fold]:
    """Hide each seen class once, in folds that resemble the real task. ``y`` holds rows of the class table.

    The real unseen classes stay in each fold's table as rivals, less as many as the fold hides. Without them,
    a fold would pose a far easier task than the real one.
    """
    rng = np.random.default_rng(seed)
    seen = np.unique(y)
    unseen = np.setdiff1d(np.arange(n_classes), seen)
    for hidden in np.array_split(rng.permutation(seen), min(n_folds, len(seen))):
        test = _held_out(y, groups, hidden, SHARE, rng)
        replaced = rng.permutation(unseen)[: len(hidden)]
        yield Fold(~test, test, ~np.isin(np.arange(n_classes), replaced))


def _held_out(y: np.ndarray, groups: Any, hidden: np.ndarray, share: float, rng: Any) -> np.ndarray:
    """Return a mask of the hidden classes' samples, and of a share of each other class's groups."""
    groups = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    _, first, group_of = np.unique(groups * (y.max() + 1) + y, return_index=True, return_inverse=True)
    labels = y[first]
    counts = np.bincount(labels)
    can_spare = (counts > 1) & ~np.isin(np.arange(len(counts)), hidden)
    # Rounding a running total keeps the share right even where every class has only two samples.
    order, n_spared = rng.permutation(len(counts)), np.empty(len(counts))
    n_spared[order] = np.diff(np.ceil(share * (counts * can_spare)[order].cumsum() - 1e-9), prepend=0)
    shuffled = np.lexsort((rng.random(len(labels)), labels))
    rank_in_class = shuffled.argsort() - (counts.cumsum() - counts)[labels]
    spared = rank_in_class < np.minimum(n_spared, counts - 1)[labels]
    return np.isin(y, hidden) | spared[group_of]
