"""A closed-form generative baseline."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from zsl_kit.core.generative import Generative
from zsl_kit.core.preprocessing import class_means
from zsl_kit.core.settings import Positive
from zsl_kit.nn.losses import squared_distances

RIDGE, BANDWIDTH = 0.03, 10.0


def rbf_system(inputs: Tensor, ridge: float, bandwidth: float) -> tuple[Tensor, float, Tensor]:
    """Return the inputs in float64, the kernel's width, and its matrix with the ridge on the diagonal.

    ``bandwidth`` is in units of the inputs' mean squared distance from their centre.
    """
    inputs = inputs.double()
    width = bandwidth * (inputs.var(0, correction=0).sum().item() or 1.0)
    return inputs, width, (-squared_distances(inputs, inputs) / width).exp() + ridge * torch.eye(len(inputs))


@dataclass
class KernelRidge:
    """Kernel ridge regression with an RBF kernel, about the mean of its targets."""

    inputs: Tensor
    width: float
    dual: Tensor
    mean: Tensor

    @classmethod
    def fit(cls, inputs: Tensor, targets: Tensor, ridge: float = RIDGE, bandwidth: float = BANDWIDTH) -> Self:
        """Fit, with the kernel of :func:`rbf_system`."""
        (inputs, width, kernel), mean = rbf_system(inputs, ridge, bandwidth), targets.mean(0)
        return cls(inputs, width, torch.linalg.solve(kernel, (targets - mean).double()).contiguous(), mean)

    def __call__(self, rows: Tensor) -> Tensor:
        kernel = (-squared_distances(rows.double(), self.inputs) / self.width).exp()
        return (kernel @ self.dual).float() + self.mean


class Gaussian(Generative):
    r"""Each class is a Gaussian: one shared covariance, and a mean predicted from attributes. Inductive.

    Kernel ridge regression, as in Verma and Rai (2017), learns from the seen classes' means :math:`M`:

    .. math:: \mu(a) = k(a, A) (K + \lambda I)^{-1} M, \qquad k(a, b) = \exp(-\|a - b\|^2 / \sigma^2)

    The shared softmax then learns from real seen samples and draws from the unseen Gaussians.

    Parameters
    ----------
    ridge : float
        :math:`\lambda`.
    bandwidth : float
        :math:`\sigma^2`, in units of the seen attributes' mean squared distance from their centre.
    """

    ridge: Positive = RIDGE
    bandwidth: Positive = BANDWIDTH

    def _fit(self, X: Tensor, y: Tensor, A: Tensor) -> None:
        self.regression_ = KernelRidge.fit(A, class_means(X, y), self.ridge, self.bandwidth)

    def _prototypes(self, A: Tensor) -> Tensor:
        return self.regression_(A)

    def _imagine(self, A: Tensor, n: int) -> Tensor:
        return self._around(self._prototypes(A), n)
