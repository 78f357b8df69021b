"""SynC: classifiers for new classes, mixed from those of phantom classes."""

from typing import ClassVar

import torch
from torch import Tensor

from zsl_kit.core.settings import Auto, Positive, Weight
from zsl_kit.core.tuned import Solve, Tuned
from zsl_kit.methods.direct.algebra import class_sums, mean_eigenvalue, spectrum
from zsl_kit.nn.losses import squared_distances


class SynC(Tuned):
    r"""Synthesized classifiers (Changpinyo, Chao, Gong and Sha, 2016). Inductive.

    Every class's linear classifier mixes those of phantom classes, placed at the seen attributes:

    .. math:: w_c = \sum_r s_{cr} v_r, \qquad s_{cr} = \mathrm{softmax}_r(-\|a_c - a_r\|^2 / \sigma^2)

    The seen classes' :math:`w_c` are one-against-the-rest classifiers under a ``penalty``. The paper's loss is
    the squared hinge; ours is the squared error, which has a closed form. The :math:`v_r` are then a ridge
    regression from :math:`s` to those, with ``phantom_penalty`` in units of the mean eigenvalue of centred
    :math:`s`; the paper's is 0. ``bandwidth`` is :math:`\sigma^2`.
    """

    penalty: Positive | Auto = "auto"
    bandwidth: Positive | Auto = "auto"
    phantom_penalty: Weight | Auto = "auto"

    grid: ClassVar = {
        "penalty": (0.1, 1, 10),
        "bandwidth": (0.5, 2, 8),
        "phantom_penalty": (1e-3, 0.01, 0.1, 1),
    }

    def _solver(self, X: Tensor, y: Tensor, A: Tensor) -> Solve:
        values, axes = spectrum(X)
        rotated = class_sums(X, y) @ axes

        def solve(penalty: float, bandwidth: float, phantom_penalty: float) -> None:
            shares = self._shares(A)
            u, roots, v = torch.linalg.svd(shares)
            gains = roots / (
                roots.square() + phantom_penalty * mean_eigenvalue(shares - shares.mean(0)) + 1e-20
            )
            self.phantoms_ = v.T * gains @ u.T @ (rotated / (values + penalty)) @ axes.T

        return solve

    def _units(self, X: Tensor, y: Tensor, A: Tensor) -> dict[str, float]:
        return {"penalty": mean_eigenvalue(X), "bandwidth": A.var(0, correction=0).sum().item()}

    def _shares(self, A: Tensor) -> Tensor:
        distances = squared_distances(A.double(), self.A_[self.seen_].double())
        return (-distances / self.chosen_["bandwidth"]).softmax(1)

    def _prototypes(self, A: Tensor) -> Tensor:
        return (self._shares(A) @ self.phantoms_).float()
