"""The checked inputs of one fit."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from zsl_kit.data.checks import as_attributes, as_features, as_labels, positions, twins
from zsl_kit.data.copies import bursts, row_signatures
from zsl_kit.data.limits import check_array, check_square
from zsl_kit.data.splits import MIN_CLASSES, zero_shot_folds
from zsl_kit.errors import InputError, listed

FOLDS = 5


@dataclass(frozen=True)
class Task:
    """Samples, the attribute table sorted by class, and in ``y`` each sample's row of that table.

    The samples are ``features[rows]``. A task only points at them, so that a fold costs no copy.
    Near copies of a sample share one of ``groups``.
    """

    features: np.ndarray
    rows: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    attributes: pd.DataFrame
    text_features: pd.DataFrame | None = None
    feature_names: np.ndarray | None = None
    origin: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def checked(
        cls, X: Any, y: Any, attributes: Any, origin: dict[str, Any] | None = None, text_features: Any = None
    ) -> Self:
        """Check the arguments of ``fit``, and order the samples so that their given order is irrelevant."""
        features = as_features(X)
        table, text = class_tables(attributes, text_features, features.shape[1])
        check_square(len(table), "classes", "Leave some out.")
        check_square(table.shape[1], "attributes", "Reduce them, for instance by PCA.")
        check_square(min(features.shape), "features, and as many samples", "Reduce the features.")
        check_array(
            len(features), len(table), "the samples and classes", "Train on fewer samples of each class."
        )
        codes = positions(as_labels(y, len(features)), table.index)
        if len(np.unique(codes)) < 2:
            raise InputError("y has one class only. Training needs samples of at least 2 classes.")
        if not np.ptp(features, axis=0).any():
            raise InputError("Every row of X is the same, so there is nothing to learn. Check the features.")
        if alike := twins(table, np.bincount(codes, minlength=len(table)) > 0):
            warnings.warn(alike, stacklevel=3)
        rows = np.lexsort((row_signatures(features), codes))
        named = isinstance(X, pd.DataFrame) and X.columns.inferred_type == "string"
        names = np.array(X.columns.tolist()) if named else None
        groups = pd.factorize(bursts(features, codes)[rows])[0]
        return cls(features, rows, codes[rows], groups, table, text, names, origin or {})

    @property
    def X(self) -> Tensor:
        """A copy of the samples' features."""
        return torch.from_numpy(self.features[self.rows])

    @property
    def counts(self) -> np.ndarray:
        """How many samples each class has."""
        return np.bincount(self.y, minlength=len(self.attributes))

    @property
    def seen(self) -> np.ndarray:
        """Which classes have samples."""
        return self.counts > 0

    @property
    def labels(self) -> Tensor:
        """Each sample's position among the seen classes."""
        return torch.from_numpy((self.seen.cumsum() - 1)[self.y])

    def take(self, samples: np.ndarray | slice) -> Self:
        """Return the task with only some of its samples."""
        return replace(self, rows=self.rows[samples], y=self.y[samples], groups=self.groups[samples])

    def thinned(self, n_samples: int) -> Self:
        """Return the task with at most this many samples, taken evenly from all of them."""
        return self.take(slice(None, None, 1 + len(self.y) // (n_samples + 1)))

    def without_copies(self) -> Self:
        """Return the task with each group of near copies replaced by its mean."""
        _, first, group_of, sizes = np.unique(self.groups, True, True, True)
        if len(sizes) == len(self.y):
            return self
        weights = (1 / sizes[group_of]).astype(np.float32)
        averaging = sparse.csr_array((weights, (group_of, self.rows)), (len(sizes), len(self.features)))
        rows = np.arange(len(sizes))
        return replace(self, features=averaging @ self.features, rows=rows, y=self.y[first], groups=rows)

    def folds(self, seed: int) -> Iterator[tuple[Self, Self]]:
        """Yield pairs of a training and a validation task, in which some seen classes play unseen ones."""
        remedy = "Add some, or pass calibrate=False and give a number for any setting that is 'auto'."
        if self.seen.sum() < MIN_CLASSES:
            raise InputError(
                f"Too few classes to calibrate: y has {self.seen.sum()}, and holding some out needs at least "
                f"{MIN_CLASSES}. {remedy}"
            )
        folds = zero_shot_folds(self.y, self.groups, len(self.attributes), FOLDS, seed)
        usable = [fold for fold in folds if np.isin(self.y[fold.test], self.y[fold.train]).any()]
        if not usable:
            raise InputError(f"Too few samples to calibrate: no class can spare one for validation. {remedy}")
        for train, test, classes in usable:
            text = None if self.text_features is None else self.text_features[classes]
            y = (classes.cumsum() - 1)[self.y]
            fold = replace(self, y=y, attributes=self.attributes[classes], text_features=text)
            yield fold.take(train), fold.take(test)


def class_tables(attributes: Any, text_features: Any, width: int) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Return the attributes and the text features, sorted by class. With no attributes, the text serves as both."""
    if text_features is None:
        return as_attributes(attributes).sort_index(), None
    text = as_attributes(text_features)
    table = (text if attributes is None else as_attributes(attributes)).sort_index()
    if len(missing := table.index.difference(text.index)):
        raise InputError(f"text_features has no row for {listed(missing)}. Give one for every class.")
    if text.shape[1] != width:
        raise InputError(
            f"text_features has {text.shape[1]} columns, but X has {width}. The names must be in the same space as "
            "the samples, from a model that encodes both."
        )
    return table, text.loc[table.index]
