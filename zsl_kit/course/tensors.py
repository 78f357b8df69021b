"""A data set as a few tensors, for the lessons that build a method in plain PyTorch."""

from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import torch
from sklearn.decomposition import PCA
from torch import Tensor

from zsl_kit.analysis.scores import score_matrix
from zsl_kit.data import Dataset, Split
from zsl_kit.plots import clouds

ROW_LENGTH = 4.0  # of a typical attribute row, as the library's neural methods have it
MAPPED_CLASSES = 6


class Tensors:
    """A data set made small and well scaled, so that a network learns from it in seconds.

    The features are cut to their leading principal components, ``width`` of them, each with the standard
    deviation ``spread`` on the training samples. The attributes are centred on the seen classes. Classes are
    numbered with the seen ones first.

    Attributes
    ----------
    x, y : Tensor
        The training samples and their class numbers.
    x_test, y_test : Tensor
        The same for the test samples.
    A : Tensor
        A row of attributes for every class. The first ``n_seen`` are the seen classes.
    names : array
        The name of each class number.
    data : Dataset
        The same numbers, to give to a method of the library with ``preprocess=None``.
    """

    def __init__(self, data: Dataset, width: int = 64, spread: float = 1.0) -> None:
        width = min(width, *data.train.X.shape)
        self._pca = PCA(width, whiten=True, svd_solver="randomized", random_state=0).fit(data.train.X)
        self._spread, self._image_shape = spread, data.train.image_shape
        self.names, self.n_seen = np.r_[data.seen_classes, data.unseen_classes], len(data.seen_classes)

        rows = data.attributes.loc[self.names] - data.attributes.loc[data.seen_classes].mean()
        rows *= ROW_LENGTH / np.linalg.norm(rows[: self.n_seen], axis=1).mean()
        self.A = torch.tensor(rows.to_numpy(np.float32))
        self.data = Dataset(
            data.name, rows, *map(self._reduced, (data.train, data.test_seen, data.test_unseen))
        )
        self.x, self.y = self._tensors(self.data.train)
        self.x_test, self.y_test = self._tensors(self.data.test)

    def __repr__(self) -> str:
        shapes = [
            f"{name} {tuple(getattr(self, name).shape)}" for name in ("x", "y", "A", "x_test", "y_test")
        ]
        return f"{', '.join(shapes)}; the first {self.n_seen} classes are seen"

    def score(self, logits: Tensor) -> dict[str, float]:
        """Return T1 and AUSUC, from a row of scores for each test sample and a column for each class."""
        seen = np.arange(len(self.A)) < self.n_seen
        scores = score_matrix(logits.detach().numpy(), self.y_test.numpy(), seen)
        return {"T1": scores.t1, "AUSUC": scores.ausuc}

    def pictures(self, x: Tensor) -> np.ndarray:
        """Return the pictures that rows of features stand for, where the data's features were pixels."""
        if self._image_shape is None:
            raise ValueError(f"The features of {self.data.name} are not pixels, so they cannot be drawn.")
        return self._pca.inverse_transform(x.detach().numpy() / self._spread).reshape(-1, *self._image_shape)

    def map(self, real: Tensor, imagined: Tensor, classes: Tensor) -> go.Figure:
        """Draw a few unseen classes twice on one map: their test samples, and points imagined for them.

        ``real`` has a point for each test sample, and ``classes`` the class number of each imagined point.
        """
        shown = self.y_test[self.y_test >= self.n_seen].unique()[:MAPPED_CLASSES]
        panels = {}
        for title, points, y in (("real", real, self.y_test), ("imagined", imagined, classes)):
            rows = torch.isin(y, shown)
            panels[title] = points[rows].detach().numpy(), self.names[y[rows].numpy()]
        means = pd.concat([pd.DataFrame(points).groupby(names).mean() for points, names in panels.values()])
        plane = PCA(2).fit(means.to_numpy())
        return clouds({title: (plane.transform(points), names) for title, (points, names) in panels.items()})

    def _reduced(self, split: Split) -> Split:
        return replace(
            split, X=self._spread * self._pca.transform(split.X).astype(np.float32), image_shape=None
        )

    def _tensors(self, split: Split) -> tuple[Tensor, Tensor]:
        return torch.tensor(split.X), torch.tensor(pd.Index(self.names).get_indexer(split.y))
