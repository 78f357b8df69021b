"""The checked inputs of one fit."""

import warnings
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from zsl_kit.data.checks import as_attributes, as_features, as_labels, positions, twins
from zsl_kit.data.copies import row_signatures
from zsl_kit.data.limits import check_array, check_square
from zsl_kit.data.splits import MIN_CLASSES, HeldOutClasses
from zsl_kit.errors import InputError


@dataclass(frozen=True)
class Task:
    """Features, the attribute table sorted by class, and each sample's row in that table.

    The samples are ``features[rows]``. A task only points at them, so that a fold costs no copy.
    """

    features: np.ndarray
    rows: np.ndarray
    y: np.ndarray
    attributes: pd.DataFrame
    feature_names: np.ndarray | None = None
    origin: dict[str, Any] | None = None
    signatures: np.ndarray | None = None  # of the rows of ``features``, to keep copies on one side of a fold

    @classmethod
    def checked(cls, X: Any, y: Any, attributes: Any, origin: dict[str, Any] | None = None) -> Self:
        """Check the arguments of ``fit``, and order the samples so that their given order is irrelevant."""
        features, table = as_features(X), as_attributes(attributes).sort_index()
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
        rows = np.lexsort((signatures := row_signatures(features), codes))
        named = isinstance(X, pd.DataFrame) and X.columns.inferred_type == "string"
        names = np.array(X.columns.tolist()) if named else None
        return cls(features, rows, codes[rows], table, names, origin, signatures)

    @property
    def X(self) -> Tensor:
        """A copy of the samples' features."""
        return torch.from_numpy(self.features[self.rows])

    @property
    def seen(self) -> np.ndarray:
        """Which classes have samples."""
        return np.bincount(self.y, minlength=len(self.attributes)) > 0

    def hold_out(self, seed: int, turn: int = 0) -> tuple[Self, Self]:
        """Return a training and a validation task over the seen classes, some of which play unseen ones."""
        seen = self.seen
        remedy = "Add some, or pass calibrate=False and give a number for any penalty that is 'auto'."
        if seen.sum() < MIN_CLASSES:
            raise InputError(
                f"Too few classes to calibrate: y has {seen.sum()}, and holding some out needs at least "
                f"{MIN_CLASSES}. {remedy}"
            )
        y = (seen.cumsum() - 1)[self.y]
        folds = HeldOutClasses(turn + 10, random_state=seed)
        copies = None if self.signatures is None else self.signatures[self.rows]
        for train, test in islice(folds.split(y, y, copies), turn, None):
            if np.isin(y[test], y[train]).any():
                table = self.attributes[seen]
                training, validation = (
                    type(self)(self.features, self.rows[r], y[r], table, signatures=self.signatures)
                    for r in (train, test)
                )
                return training, validation
        raise InputError(f"Too few samples to calibrate: no class can spare one for validation. {remedy}")
