"""A closed-form generative baseline."""

import torch
from torch import Tensor

from zsl_kit.methods.generative import Generative
from zsl_kit.methods.preprocessing import class_means
from zsl_kit.methods.settings import Auto, Positive
from zsl_kit.nn.losses import squared_distances

RIDGES = (1e-3, 3e-3, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)


def leave_one_out_errors(values: Tensor, axes: Tensor, targets: Tensor, ridge: float) -> Tensor:
    """Return what kernel ridge misses of each target when fitted on the others, from the kernel's spectrum."""
    inverse = axes / (values + ridge) @ axes.T
    return inverse @ targets / inverse.diagonal()[:, None]


class Gaussian(Generative):
    r"""Each class is a Gaussian: one shared covariance, and a mean predicted from attributes. Inductive.

    Kernel ridge regression, as in Verma and Rai (2017), learns from the seen classes' means :math:`M`:

    .. math:: \mu(a) = k(a, A) (K + \lambda I)^{-1} M, \qquad k(a, b) = \exp(-\|a - b\|^2 / \sigma^2)

    The shared softmax then learns from real seen samples and draws from the unseen Gaussians.

    Parameters
    ----------
    ridge : float or "auto"
        :math:`\lambda`. ``"auto"`` takes the one that best predicts each seen mean from the others.
    bandwidth : float
        :math:`\sigma^2`, in units of the seen attributes' mean squared distance from their centre.
    """

    ridge: Positive | Auto = "auto"
    bandwidth: Positive = 6.0

    def _fit(self, X: Tensor, y: Tensor, A: Tensor) -> None:
        means = class_means(X, y)
        self.centre_ = means.mean(0)
        targets = (means - self.centre_).double()
        values, axes = torch.linalg.eigh(self._kernel(A))
        self.ridge_ = min(
            RIDGES if self.ridge == "auto" else [self.ridge],
            key=lambda ridge: leave_one_out_errors(values, axes, targets, ridge).norm().item(),
        )
        self.dual_ = axes / (values + self.ridge_) @ (axes.T @ targets)

    def _kernel(self, A: Tensor) -> Tensor:
        seen = self.A_[self.seen_].double()
        unit = seen.var(0, correction=0).sum().clamp_min(1e-30)
        return (-squared_distances(A.double(), seen) / (self.bandwidth * unit)).exp()

    def _prototypes(self, A: Tensor) -> Tensor:
        return (self._kernel(A) @ self.dual_).float() + self.centre_

    def _imagine(self, A: Tensor, n: int) -> Tensor:
        return self._around(self._prototypes(A), n)
