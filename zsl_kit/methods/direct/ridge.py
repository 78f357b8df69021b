"""Ridge regression between features and attributes, in either direction."""

from typing import ClassVar

from torch import Tensor

from zsl_kit.core.settings import Auto, Positive
from zsl_kit.core.tuned import DECADES, Solve, Tuned
from zsl_kit.methods.direct.algebra import class_sums, mean_eigenvalue, per_sample, spectrum


class _Ridge(Tuned):
    penalty: Positive | Auto = "auto"

    grid: ClassVar = {"penalty": DECADES}
    similarity = "euclidean"

    def _ridge(self, inputs: Tensor, cross: Tensor, input_mean: Tensor, output_mean: Tensor) -> Solve:
        values, axes = spectrum(inputs)
        rotated = axes.T @ cross

        def solve(penalty: float) -> None:
            self.weights_ = (axes / (values + penalty) @ rotated).float()
            self.intercept_ = output_mean - input_mean @ self.weights_

        return solve

    def _map(self, inputs: Tensor) -> Tensor:
        return inputs @ self.weights_ + self.intercept_


def centred(X: Tensor, y: Tensor, A: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
    """Return ``X`` and ``A`` less their means over samples, the cross product of those, and the means."""
    x_mean, a_mean = X.mean(0), y.bincount().float() @ A / len(y)
    X, A = X - x_mean, A - a_mean
    return X, A, class_sums(X, y).T @ A.double(), x_mean, a_mean


class RidgeToAttributes(_Ridge):
    r"""Predict a sample's attributes, and take the nearest class (Palatucci et al., 2009). Inductive.

    .. math:: \min_{W, b} \sum_i \|x_i W + b - a_{y_i}\|^2 + \lambda \|W\|^2

    ``penalty`` is :math:`\lambda`. Shrinking the samples towards their mean makes hubs of central classes.
    """

    def _solver(self, X: Tensor, y: Tensor, A: Tensor) -> Solve:
        X, _, cross, x_mean, a_mean = centred(X, y, A)
        return self._ridge(X, cross, x_mean, a_mean)

    def _units(self, X: Tensor, y: Tensor, A: Tensor) -> dict[str, float]:
        return {"penalty": mean_eigenvalue(X)}

    def _embed(self, X: Tensor) -> Tensor:
        return self._map(X)


class RidgeToFeatures(_Ridge):
    r"""Predict each class's mean features, and take the nearest (Shigeto et al., 2015). Inductive.

    .. math:: \min_{W, b} \sum_i \|a_{y_i} W + b - x_i\|^2 + \lambda \|W\|^2

    ``penalty`` is :math:`\lambda`. This direction shrinks the prototypes instead, which makes fewer hubs.
    """

    def _solver(self, X: Tensor, y: Tensor, A: Tensor) -> Solve:
        _, A, cross, x_mean, a_mean = centred(X, y, A)
        return self._ridge(per_sample(A, y), cross.T, a_mean, x_mean)

    def _units(self, X: Tensor, y: Tensor, A: Tensor) -> dict[str, float]:
        return {"penalty": mean_eigenvalue(per_sample(A, y))}

    def _prototypes(self, A: Tensor) -> Tensor:
        return self._map(A)
