"""Canonical correlation analysis: map features and attributes into a third space."""

from typing import ClassVar

import torch
from torch import Tensor

from zsl_kit.core.settings import Auto, Positive
from zsl_kit.core.tuned import Solve, Tuned
from zsl_kit.methods.direct.algebra import mean_eigenvalue, per_sample, spectrum
from zsl_kit.methods.direct.ridge import centred


class CCA(Tuned):
    r"""Regularised CCA (Hotelling, 1936), comparing by cosine in the shared space. Inductive.

    With :math:`X` and the samples' attributes :math:`S` centred, the columns of :math:`U` and :math:`V` are
    the pairs of directions that correlate most:

    .. math:: U^T X^T S V = \mathrm{diag}(\rho), \quad
              U^T (X^T X + \gamma I) U = V^T (S^T S + \lambda I) V = I

    Each direction is weighted by its correlation :math:`\rho`, so none has to be cut off.
    ``feature_penalty`` is :math:`\gamma` and ``attribute_penalty`` is :math:`\lambda`.
    """

    feature_penalty: Positive | Auto = "auto"
    attribute_penalty: Positive | Auto = "auto"

    grid: ClassVar = {"feature_penalty": (0.01, 0.1, 1, 10), "attribute_penalty": (0.01, 0.1, 0.3, 1, 3, 10)}
    similarity = "cosine"

    def _solver(self, X: Tensor, y: Tensor, A: Tensor) -> Solve:
        X, A, cross, self.feature_mean_, self.attribute_mean_ = centred(X, y, A)
        (x_values, x_axes), (a_values, a_axes) = spectrum(X), spectrum(per_sample(A, y))
        rotated = x_axes.T @ cross @ a_axes

        def solve(feature_penalty: float, attribute_penalty: float) -> None:
            x_scale, a_scale = (x_values + feature_penalty).rsqrt(), (a_values + attribute_penalty).rsqrt()
            u, rho, v = torch.linalg.svd(x_scale[:, None] * rotated * a_scale, full_matrices=False)
            self.correlations_ = rho.float()
            self.feature_axes_ = (x_axes * x_scale @ u).float()
            self.attribute_axes_ = (a_axes * a_scale @ v.T).float()

        return solve

    def _units(self, X: Tensor, y: Tensor, A: Tensor) -> dict[str, float]:
        return {"feature_penalty": mean_eigenvalue(X), "attribute_penalty": mean_eigenvalue(per_sample(A, y))}

    def _embed(self, X: Tensor) -> Tensor:
        return (X - self.feature_mean_) @ self.feature_axes_ * self.correlations_

    def _prototypes(self, A: Tensor) -> Tensor:
        return (A - self.attribute_mean_) @ self.attribute_axes_ * self.correlations_
