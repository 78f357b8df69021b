"""Methods that imagine samples of the unseen classes, and train a softmax on real and imagined ones."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from zsl_kit.core.estimator import ZeroShotClassifier, spread_out
from zsl_kit.core.preprocessing import CHUNK, MAX_COMPONENTS, class_means, within_covariance
from zsl_kit.core.settings import Count, Positive
from zsl_kit.core.task import Task
from zsl_kit.data.limits import check_array, check_square
from zsl_kit.errors import InputError
from zsl_kit.nn.hardware import seeded
from zsl_kit.nn.networks import Linear
from zsl_kit.nn.softmax import fit_softmax

STAND_INS = 100  # points drawn for each seen class, once its samples are gone


class Sampler(ZeroShotClassifier):
    """A method that also writes ``_generate``, and so can imagine samples.

    The model keeps the seen classes' means, ``means_``, and a root of the covariance within classes, ``spread_``.
    """

    similarity = "euclidean"

    def _generate(self, A: Tensor) -> Tensor:
        """Return one random point, in the space of ``_embed``, for each row of attributes."""
        raise NotImplementedError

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
            points = self._imagine(A, n)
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

    def _imagine(self, A: Tensor, n: int) -> Tensor:
        return torch.cat([self._generate(a.repeat_interleave(n, 0)) for a in A.split(max(1, CHUNK // n))])

    def _around(self, centres: Tensor, n: int) -> Tensor:
        """Return ``n`` points around each centre, spread as the seen classes are around theirs."""
        noise = torch.randn(len(centres), n, centres.shape[1], device=centres.device) @ self.spread_
        return noise.add_(centres[:, None]).flatten(0, 1)

    def _describe_classes(self, points: Tensor, labels: Tensor) -> None:
        self.means_ = class_means(points, labels)
        variances, axes = torch.linalg.eigh(within_covariance(points, labels, self.means_))
        self.spread_ = (axes * variances.clamp_min(0).sqrt()).T.contiguous()


class Generative(Sampler):
    """A sampler that ends in the shared softmax.

    ``means_`` and ``spread_`` stand in for the training samples when the softmax must be fitted again.

    Parameters
    ----------
    unseen_samples : int
        Samples generated for each unseen class.
    softmax_penalty : float
        The softmax's loss gains half of this times its squared weights.
    balance_classes : bool
        Give every class the same weight in the softmax, whatever its number of samples.
    """

    unseen_samples: Count = 300
    softmax_penalty: Positive = 0.01
    balance_classes: bool = True

    def _check_size(self, task: Task) -> None:
        super()._check_size(task)
        n = self.unseen_samples * max((~task.seen).sum(), task.seen.sum() // 5)
        n += getattr(self, "seen_samples", 0) * task.seen.sum()
        check_array(n, self._width(task), "the generated samples", "Lower unseen_samples or seen_samples.")

    def _seen_points(self, X: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Return the points and labels that the softmax learns the seen classes from."""
        return self._embed(X), y

    def _finish(self, X: Tensor, y: Tensor) -> None:
        points, labels = self._seen_points(X, y)
        self._describe_classes(points, labels)
        self._fit_softmax(*self._examples(points, labels))

    def _score_new_classes(self, old: np.ndarray, learn: bool) -> None:
        if not learn:
            self.softmax_: Linear = Linear.holding(
                *(spread_out(p.data, old) for p in self.softmax_.parameters())
            )
            return
        n = getattr(self, "seen_samples", STAND_INS)
        points, labels = self._around(self.means_, n), torch.arange(len(self.means_)).repeat_interleave(n)
        self._fit_softmax(*self._examples(points, labels))

    def _examples(self, points: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Add imagined unseen points to the seen ones, with labels that count over all classes."""
        columns = torch.arange(len(self.A_), device=points.device)
        labels = torch.cat(
            [columns[self.seen_][labels], columns[~self.seen_].repeat_interleave(self.unseen_samples)]
        )
        if not self.seen_.all():
            points = torch.cat([points, self._imagine(self.A_[~self.seen_], self.unseen_samples)])
        return points, labels

    def _fit_softmax(self, points: Tensor, labels: Tensor, weights: Tensor | None = None) -> None:
        self.softmax_ = fit_softmax(
            points, labels, len(self.A_), self.softmax_penalty, balanced=self.balance_classes, weights=weights
        )

    def _scores(self, X: Tensor) -> Tensor:
        return self.softmax_(self._embed(X))
