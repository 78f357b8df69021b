"""SAE: a linear autoencoder whose code is the attributes."""

from typing import ClassVar, Literal

from torch import Tensor

from zsl_kit.core.settings import Auto, Positive
from zsl_kit.core.tuned import DECADES, Solve, Tuned
from zsl_kit.methods.direct.algebra import class_sums, mean_eigenvalue, per_sample, spectrum


class SAE(Tuned):
    r"""Semantic autoencoder (Kodirov, Xiang and Gong, 2017). Inductive.

    One matrix encodes features as the samples' attributes :math:`S`, and its transpose decodes them.
    Minimising :math:`\|X - S W^T\|^2 + \lambda \|X W - S\|^2` gives a Sylvester equation,

    .. math:: \lambda X^T X W + W S^T S = (1 + \lambda) X^T S,

    which is a plain division in the two eigenbases. ``penalty`` is :math:`\lambda`. Samples and classes are
    compared by cosine, in the ``space`` of the ``"features"`` or of the ``"attributes"``.
    """

    penalty: Positive | Auto = "auto"
    space: Literal["features", "attributes"] = "features"

    grid: ClassVar = {"penalty": DECADES}
    similarity = "cosine"

    def _solver(self, X: Tensor, y: Tensor, A: Tensor) -> Solve:
        (x_values, x_axes), (a_values, a_axes) = spectrum(X), spectrum(per_sample(A, y))
        rotated = (class_sums(X, y) @ x_axes).T @ (A.double() @ a_axes)

        def solve(penalty: float) -> None:
            divided = (1 + penalty) * rotated / (penalty * x_values[:, None] + a_values)
            self.weights_ = (x_axes @ divided @ a_axes.T).float()

        return solve

    def _units(self, X: Tensor, y: Tensor, A: Tensor) -> dict[str, float]:
        return {"penalty": mean_eigenvalue(per_sample(A, y)) / mean_eigenvalue(X)}

    def _embed(self, X: Tensor) -> Tensor:
        return X if self.space == "features" else X @ self.weights_

    def _prototypes(self, A: Tensor) -> Tensor:
        return A @ self.weights_.T if self.space == "features" else A
