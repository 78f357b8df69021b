"""Validation that imitates the zero-shot task."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from zsl_kit.errors import InputError

MIN_CLASSES = 4  # two to learn from and two to tell apart


class HeldOutClasses(BaseCrossValidator):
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

    def __init__(
        self,
        n_splits: int = 3,
        *,
        class_share: float = 0.2,
        sample_share: float = 0.2,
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

        A class's rows that share one of ``groups`` stay together, unless the class has no other group.
        """
        _, codes, counts = np.unique(np.ravel(y), return_inverse=True, return_counts=True)
        if len(counts) < MIN_CLASSES:
            raise InputError(
                f"Holding out classes needs at least {MIN_CLASSES} classes in y, not {len(counts)}."
            )
        leaders = np.arange(len(codes))  # the first row of each row's group
        if groups is not None:
            pairs = np.unique(groups, return_inverse=True)[1] * len(counts) + codes
            _, first, inverse = np.unique(pairs, return_index=True, return_inverse=True)
            divisible = np.bincount(codes[first]) > 1
            leaders = np.where(divisible[codes], first[inverse], leaders)
        rng = np.random.default_rng(self.random_state)
        n_held = np.clip(round(self.class_share * len(counts)), 2, len(counts) - 2)
        n_test = np.minimum(np.maximum(1, np.round(self.sample_share * counts)), counts - 1)
        for held in np.resize(rng.permutation(len(counts)), (self.n_splits, n_held)):
            shuffled = np.lexsort((rng.random(len(codes)), codes))
            rank_in_class = shuffled.argsort() - (counts.cumsum() - counts)[codes]
            spared = (rank_in_class < n_test[codes])[leaders]
            spared &= (np.bincount(codes, spared) < counts)[codes]
            test = np.isin(codes, held) | spared
            yield np.flatnonzero(~test), np.flatnonzero(test)
