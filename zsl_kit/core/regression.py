"""Kernel ridge regression, which predicts a class's mean from its description."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from zsl_kit.nn.losses import squared_distances

RIDGE, BANDWIDTH = 0.03, 10.0


@dataclass
class KernelRidge:
    r""":math:`f(a) = \sum_c \alpha_c \exp(-\|a - a_c\|^2 / w) + m`: ``dual``, ``inputs``, ``width`` and ``mean``."""

    inputs: Tensor
    width: float
    dual: Tensor
    mean: Tensor

    @classmethod
    def fit(
        cls, inputs: Tensor, targets: Tensor, ridge: Tensor | float = RIDGE, bandwidth: float = BANDWIDTH
    ) -> Self:
        """Fit about the targets' mean. ``bandwidth`` is in units of the inputs' total variance."""
        (inputs, width, kernel), mean = _system(inputs, ridge, bandwidth), targets.mean(0)
        return cls(inputs, width, torch.linalg.solve(kernel, (targets - mean).double()).contiguous(), mean)

    def __call__(self, rows: Tensor) -> Tensor:
        kernel = (-squared_distances(rows.double(), self.inputs) / self.width).exp()
        return (kernel @ self.dual).float() + self.mean


def ordinary_kriging(
    inputs: Tensor, targets: Tensor, ridge: Tensor | float, bandwidth: float
) -> tuple[KernelRidge, Tensor]:
    """Fit with the constant left free, and a ridge for each row. Also return each target's leave-one-out error."""
    inputs, width, kernel = _system(inputs, ridge, bandwidth)
    inverse = torch.linalg.inv(kernel)
    shares = inverse.sum(1) / inverse.sum()
    inverse -= inverse.sum(1).outer(shares)
    dual, mean = inverse @ targets.double(), shares @ targets.double()
    return KernelRidge(inputs, width, dual, mean.float()), (dual / inverse.diag()[:, None]).float()


def _system(inputs: Tensor, ridge: Tensor | float, bandwidth: float) -> tuple[Tensor, float, Tensor]:
    """Return the inputs in float64, the kernel's width, and its matrix with the ridge on the diagonal."""
    inputs = inputs.double()
    width = bandwidth * (inputs.var(0, correction=0).sum().item() or 1.0)
    kernel = (-squared_distances(inputs, inputs) / width).exp()
    kernel.diagonal().add_(ridge)
    return inputs, width, kernel
