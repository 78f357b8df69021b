"""Methods that imagine samples of the unseen classes, and train a softmax on real and imagined ones."""

from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from zsl_kit.core.estimator import ZeroShotClassifier
from zsl_kit.core.preprocessing import MAX_COMPONENTS
from zsl_kit.core.settings import Count, Positive, Weight
from zsl_kit.core.statistics import CHUNK, class_means, within_covariance
from zsl_kit.core.task import Task
from zsl_kit.data.limits import check_array, check_square
from zsl_kit.errors import InputError
from zsl_kit.nn.hardware import seeded
from zsl_kit.nn.softmax import fit_softmax

STAND_INS = 100  # points drawn for each seen class, once its samples are gone
PROTOTYPE_DRAWS = 64


class Sampler(ZeroShotClassifier):
    """A method that also writes ``_generate``, and so can imagine samples.

    The model keeps the seen classes' means, ``means_``, and a root of the covariance within classes, ``spread_``.
    """

    similarity = "euclidean"

    def _generate(self, A: Tensor) -> Tensor:
        """Return one random point, in the space of ``_embed``, for each row of attributes."""
        raise NotImplementedError

    def _prototypes(self, A: Tensor) -> Tensor:
        """Return the mean of many generated points, with the same random numbers for every class."""
        means = []
        for a in A:
            with seeded(0, A.device):
                means.append(self._generate(a.repeat(PROTOTYPE_DRAWS, 1)).mean(0))
        return torch.stack(means)

    def _decode(self, points: Tensor) -> Tensor:
        """Map points of that space to preprocessed features."""
        return points

    def sample(
        self, rows: Any, n: int = 1, random_state: int | None = None, *, transformed: bool = False
    ) -> np.ndarray:
        """Return imagined features in the input's own space: ``n`` for the first row, then for the next, ...

        ``rows`` are class names, or attribute rows on the scale given to ``fit``. The draw is repeatable:
        ``random_state`` defaults to the model's seed. With ``transformed``, the samples come in the space
        of ``transform`` instead, as the final softmax saw them.
        """
        if not isinstance(n, int | np.integer) or n < 1:
            raise InputError(f"n must be a whole number, 1 or more, not {n!r}.")
        A = self._attribute_rows(rows)
        check_array(len(A) * n, self.n_features_in_, "the samples to draw", "Draw fewer at a time.")
        with seeded(self.seed_ if random_state is None else random_state), torch.no_grad():
            points = self._imagine(A.repeat_interleave(int(n), 0))
            return (points if transformed else self.scaler_.undo(self._decode(points))).numpy()

    def _width(self, task: Task) -> int:
        """Return how wide the points are, at most."""
        if self.preprocess != "whiten":
            return task.features.shape[1]
        return min(*task.features.shape, MAX_COMPONENTS if self.n_components == "auto" else self.n_components)

    def _check_size(self, task: Task) -> None:
        check_square(
            self._width(task), "features to generate", "Use preprocess='whiten', which reduces them."
        )

    def _imagine(self, A: Tensor) -> Tensor:
        return torch.cat([self._generate(rows) for rows in A.split(CHUNK)])

    def _around(self, centres: Tensor) -> Tensor:
        """Return a point near each centre, spread as the seen classes are around theirs."""
        return torch.addmm(centres, torch.randn_like(centres), self.spread_)

    def _describe_classes(self, points: Tensor, labels: Tensor) -> None:
        self.means_ = class_means(points, labels)
        variances, axes = torch.linalg.eigh(within_covariance(points, labels, self.means_))
        self.spread_ = (axes * variances.clamp_min(0).sqrt()).T.contiguous()


class Examples(NamedTuple):
    """What a softmax learns from. The labels count over all classes."""

    points: Tensor
    labels: Tensor
    weights: Tensor

    def joined(self, other: Self) -> Self:
        """Return both sets of examples as one."""
        return type(self)(*map(torch.cat, zip(self, other, strict=True)))


class Generative(Sampler):
    """A sampler that ends in the shared softmax, which learns from real and imagined points.

    ``means_`` and ``spread_`` stand in for the training samples when classes are added later.

    Parameters
    ----------
    unseen_samples : int
        Samples generated for each unseen class.
    prior_samples : float
        A seen class is imagined too, and that counts for as much as this many of its real samples. So a class
        with one sample keeps what its attributes tell. With 0, seen classes have real samples only.
    softmax_penalty : float
        The softmax's loss gains half of this times its squared weights.
    balance_classes : bool
        Give every class the same weight in the softmax, whatever its number of samples.
    """

    unseen_samples: Count = 300
    prior_samples: Weight = 3.0
    softmax_penalty: Positive = 0.01
    balance_classes: bool = True

    def examples(self, X: Tensor, y: Tensor) -> Examples:
        """Return the softmax's examples, given the preprocessed training samples and their labels."""
        points, labels = self._seen_points(X, y)
        self._describe_classes(points, labels)
        columns = self._columns(self.seen_)
        examples = Examples(points, columns[labels], points.new_ones(len(points)))
        if self.prior_samples:
            examples = examples.joined(self._imagined_seen(y.bincount(), labels.bincount()))
        return examples if self.seen_.all() else examples.joined(self._imagined_unseen())

    def fit_softmax(self, examples: Examples, fixed: tuple[np.ndarray, Any] | None = None) -> None:
        """Fit the final softmax anew. ``fixed`` holds a mask of classes, and a layer with the weights they keep."""
        self.softmax_ = fit_softmax(
            examples.points,
            examples.labels,
            len(self.A_),
            self.softmax_penalty,
            balanced=self.balance_classes,
            weights=examples.weights,
            fixed=fixed,
        )

    def _seen_points(self, X: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Return the points and labels that the softmax learns the seen classes from."""
        return self._embed(X), y

    def _imagined_unseen(self) -> Examples:
        labels = self._columns(~self.seen_).repeat_interleave(self.unseen_samples)
        return Examples(self._imagine(self.A_[labels]), labels, self.A_.new_ones(len(labels)))

    def _imagined_seen(self, n_samples: Tensor, n_points: Tensor) -> Examples:
        """Imagine the seen classes, with the weight of ``prior_samples`` real samples each."""
        trust = n_samples / (n_samples + self.prior_samples)
        n_imagined = (self.unseen_samples * (1 - trust) ** 2).ceil().long()  # few where they hardly count
        labels, columns = torch.repeat_interleave(n_imagined), self._columns(self.seen_)
        weights = self.prior_samples * n_points / n_samples / n_imagined
        return Examples(self._imagine(self.A_[columns[labels]]), columns[labels], weights[labels])

    def _columns(self, mask: np.ndarray) -> Tensor:
        return torch.as_tensor(np.flatnonzero(mask), device=self.A_.device)

    def _penalty_shares(self, counts: np.ndarray) -> np.ndarray:
        trust = counts / np.maximum(counts + self.prior_samples, 1)
        return trust / trust.max()

    def _penalty_unit(self) -> float:
        return 1.0  # the scores are log probabilities in every fit

    def _check_size(self, task: Task) -> None:
        super()._check_size(task)
        n = self.unseen_samples * max((~task.seen).sum(), task.seen.sum() // 5)
        n += getattr(self, "seen_samples", 0) * task.seen.sum()
        check_array(n, self._width(task), "the generated samples", "Lower unseen_samples or seen_samples.")

    def _score_all_classes(self, X: Tensor, y: Tensor) -> None:
        self._move(X.device)
        self.fit_softmax(self.examples(X, y))

    def _score_new_classes(self, old: np.ndarray) -> None:
        labels = torch.arange(len(self.means_)).repeat_interleave(STAND_INS)
        stand_ins = Examples(
            self._around(self.means_[labels]), self._columns(self.seen_)[labels], torch.ones(len(labels))
        )
        self.fit_softmax(stand_ins.joined(self._imagined_unseen()), fixed=(old, self.softmax_))

    def _scores(self, X: Tensor) -> Tensor:
        return self.softmax_(self._embed(X))
