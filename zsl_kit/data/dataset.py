"""A zero-shot data set: class attributes, training samples and two test parts."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from PIL import Image

from zsl_kit.data.checks import as_attributes, as_features, as_labels, in_column_order, positions
from zsl_kit.data.copies import bursts
from zsl_kit.data.photos.files import Unreadable, open_photo
from zsl_kit.data.splits import HeldOutClasses, zero_shot_folds
from zsl_kit.errors import InputError, listed

PHOTO_SIDE = 400


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """Samples ``X`` with their class names ``y`` and their ``ids``.

    ``image_shape`` is set where the features are themselves grey pixels, 0 for paper and 1 for ink.
    ``folder`` is set where the ids are the paths of photos in it.
    """

    X: np.ndarray
    y: np.ndarray
    ids: np.ndarray
    image_shape: tuple[int, int] | None = None
    folder: Path | None = None

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        return f"Split({len(self)} samples of {len(np.unique(self.y))} classes)"

    def take(self, rows: np.ndarray) -> Self:
        """Return the samples at these positions, or under this mask."""
        return replace(self, X=self.X[rows], y=self.y[rows], ids=self.ids[rows])

    def image(self, i: int) -> Image.Image | None:
        """Return the picture of sample ``i``, or None where the data has no pictures."""
        if self.folder is not None:
            with suppress(Unreadable):  # moved or deleted since it was loaded
                return open_photo(self.folder / self.ids[i], PHOTO_SIDE)
        return None if self.image_shape is None else as_picture(self.X[i], self.image_shape)


def as_picture(ink: np.ndarray, shape: tuple[int, int]) -> Image.Image:
    """Draw a row of pixels, with its darkest as black."""
    paper = 1 - ink.clip(0) / max(ink.max(), 1e-9)
    return Image.fromarray((255 * paper).round().astype(np.uint8).reshape(shape))


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Attributes for every class, and samples for training and testing.

    A class with a row in ``attributes`` and no sample in ``train`` is unseen.
    Get one from :func:`load_dataset` or :meth:`from_arrays`.

    Attributes
    ----------
    traits : DataFrame or None
        How each column of the trait table was read, if there was one.
    text_features : DataFrame or None
        A row for each class: its name, in the same space as the samples. None if the backbone reads no text.
    unlabeled : Split or None
        A pool for the transductive wrappers. Its ``y`` holds empty names.
    origin : dict
        How the numbers were made: the backbone or the feature columns, and the traits' readings. A model
        that is given this can read new photos, tables and classes in the same way.
    """

    name: str
    attributes: pd.DataFrame
    train: Split
    test_seen: Split
    test_unseen: Split
    traits: pd.DataFrame | None = field(default=None, kw_only=True)
    text_features: pd.DataFrame | None = field(default=None, kw_only=True)
    unlabeled: Split | None = field(default=None, kw_only=True)
    origin: dict[str, Any] = field(default_factory=dict, kw_only=True)

    @classmethod
    def from_arrays(
        cls, X: Any, y: Any, attributes: Any, X_test: Any = None, y_test: Any = None, *, name: str = "arrays"
    ) -> Self:
        """Build a data set from training samples and, if there are any, test samples of any classes.

        >>> traits = {"horse": [0, 1], "tiger": [1, 0], "zebra": [1, 1]}
        >>> data = Dataset.from_arrays([[0, 5], [5, 0]], ["horse", "tiger"], traits, [[5, 5]], ["zebra"])
        >>> data.unseen_classes.tolist(), len(data.test_seen), len(data.test_unseen)
        (['zebra'], 0, 1)
        """
        table = as_attributes(attributes)
        names = np.array(table.index.tolist())

        def split(X: Any, y: Any, suffix: str, prefix: str) -> Split:
            features = as_features(X, f"X{suffix}")
            labels = names[positions(as_labels(y, len(features)), names, f"y{suffix}")]
            return Split(features, labels, np.array([f"{prefix}/{i}" for i in range(len(labels))]))

        train = split(X, y, "", "train")
        if (X_test is None) != (y_test is None):
            raise InputError("Give both X_test and y_test, or neither.")
        origin = {}
        if isinstance(X, pd.DataFrame) and X.columns.inferred_type == "string":
            origin["features"] = X.columns.tolist()
            if isinstance(X_test, pd.DataFrame):
                X_test = in_column_order(X_test, X.columns, "X_test")
        test = train.take(np.arange(0)) if X_test is None else split(X_test, y_test, "_test", "test")
        if test.X.shape[1] != train.X.shape[1]:
            raise InputError(f"X_test has {test.X.shape[1]} features but X has {train.X.shape[1]}.")
        seen = np.isin(test.y, train.y)
        return cls(name, table, train, test.take(seen), test.take(~seen), origin=origin)

    def __post_init__(self) -> None:
        if len(leaked := np.intersect1d(self.test_unseen.y, self.train.y)):
            raise InputError(f"Unseen test classes have training samples: {listed(leaked)}. Remove those.")

    def __repr__(self) -> str:
        return (
            f"{self.name}: {len(self.seen_classes)} seen and {len(self.unseen_classes)} unseen classes, "
            f"{self.attributes.shape[1]} attributes, {self.train.X.shape[1]} features\n{len(self.train)} "
            f"training, {len(self.test_seen)} seen test and {len(self.test_unseen)} unseen test samples"
        )

    @property
    def seen_classes(self) -> np.ndarray:
        """The classes with training samples, sorted."""
        return np.unique(self.train.y)

    @property
    def unseen_classes(self) -> np.ndarray:
        """The classes known only by their attributes, sorted."""
        return np.setdiff1d(self.attributes.index.tolist(), self.train.y)

    @property
    def test(self) -> Split:
        """The seen test samples followed by the unseen ones."""
        seen, unseen = self.test_seen, self.test_unseen
        X, y, ids = (np.concatenate([getattr(seen, key), getattr(unseen, key)]) for key in ("X", "y", "ids"))
        return replace(seen, X=X, y=y, ids=ids)

    @property
    def fingerprint(self) -> str:
        """A hash of the features, labels, split and attributes. Scores compare only where it is equal."""
        table = self.attributes.sort_index()
        digest = hashlib.sha256(json.dumps(table.index.tolist()).encode())
        digest.update(table.to_numpy(np.float32).tobytes())
        for split in (self.train, self.test_seen, self.test_unseen):
            digest.update(json.dumps(split.y.tolist()).encode())
            digest.update(np.ascontiguousarray(split.X).data)
        return digest.hexdigest()[:16]

    def held_out(self, random_state: int = 0, fold: int = 0) -> Self:
        """Return a smaller data set cut from the training samples alone, to try ideas without the test set.

        A fifth of the seen classes play the unseen ones, another fifth in each ``fold``, as in
        :class:`HeldOutClasses`. Near copies of a training sample are not tested on.
        """
        folds = HeldOutClasses(fold + 1, random_state=random_state)
        *_, (train, test) = folds.split(self.train.X, self.train.y, bursts(self.train.X, self.train.y))
        return self._cut(train, test, self.attributes.loc[self.seen_classes])

    def folds(self, n_folds: int = 5, random_state: int = 0) -> Iterator[Self]:
        """Yield data sets, cut from the training samples, that hide each seen class once.

        Unlike :meth:`held_out`, they keep real unseen classes as rivals, and so are as hard as the real task.
        """
        table = self.attributes.sort_index()
        y = positions(self.train.y, table.index)
        for fold in zero_shot_folds(y, bursts(self.train.X, y), len(table), n_folds, random_state):
            yield self._cut(fold.train, fold.test, table[fold.classes])

    def _cut(self, train_rows: np.ndarray, test_rows: np.ndarray, attributes: pd.DataFrame) -> Self:
        train, test = self.train.take(train_rows), self.train.take(test_rows)
        seen = np.isin(test.y, train.y)
        return replace(
            self,
            name=f"{self.name}, held out",
            attributes=attributes,
            train=train,
            test_seen=test.take(seen),
            test_unseen=test.take(~seen),
            text_features=None if self.text_features is None else self.text_features.loc[attributes.index],
            unlabeled=None,
        )
