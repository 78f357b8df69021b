"""ESZSL: a bilinear score in closed form."""

from typing import ClassVar

from torch import Tensor

from zsl_kit.core.settings import Auto, Positive
from zsl_kit.core.tuned import Solve, Tuned
from zsl_kit.methods.direct.algebra import class_sums, mean_eigenvalue, spectrum


class ESZSL(Tuned):
    r"""An embarrassingly simple approach to zero-shot learning (Romera-Paredes and Torr, 2015). Inductive.

    The score :math:`x V a^T` is fitted to 0/1 targets :math:`Y` by least squares:

    .. math:: V = (X^T X + \gamma I)^{-1} X^T Y A (A^T A + \lambda I)^{-1}

    ``feature_penalty`` is :math:`\gamma` and ``attribute_penalty`` is :math:`\lambda`.
    """

    feature_penalty: Positive | Auto = "auto"
    attribute_penalty: Positive | Auto = "auto"

    grid: ClassVar = {
        "feature_penalty": (0.01, 0.1, 0.3, 1, 3, 10),
        "attribute_penalty": (0.01, 0.1, 0.3, 1, 3, 10),
    }

    def _solver(self, X: Tensor, y: Tensor, A: Tensor) -> Solve:
        (x_values, x_axes), (a_values, a_axes) = spectrum(X), spectrum(A)
        rotated = (class_sums(X, y) @ x_axes).T @ (A.double() @ a_axes)

        def solve(feature_penalty: float, attribute_penalty: float) -> None:
            shrunk = rotated / (x_values + feature_penalty).outer(a_values + attribute_penalty)
            self.weights_ = (x_axes @ shrunk @ a_axes.T).float()

        return solve

    def _units(self, X: Tensor, y: Tensor, A: Tensor) -> dict[str, float]:
        return {"feature_penalty": mean_eigenvalue(X), "attribute_penalty": mean_eigenvalue(A)}

    def _embed(self, X: Tensor) -> Tensor:
        return X @ self.weights_
