"""The linear algebra that the closed forms share."""

import torch
from torch import Tensor

from zsl_kit.core.statistics import CHUNK


def mean_eigenvalue(M: Tensor) -> float:
    """Return the mean of the eigenvalues of ``M.T @ M`` that can be above zero."""
    return M.norm(dim=1).double().square().sum().item() / min(M.shape)


def spectrum(M: Tensor) -> tuple[Tensor, Tensor]:
    """Return the non-zero eigenvalues of ``M.T @ M`` and their eigenvectors, in float64."""
    if len(M) < M.shape[1]:
        _, roots, axes = torch.linalg.svd(M.double(), full_matrices=False)
        values, axes = roots.square(), axes.T
    else:
        values, axes = torch.linalg.eigh(sum(m.double().T @ m.double() for m in M.split(CHUNK)))
    kept = values >= 1e-12 * values.max()
    return values[kept].clamp_min(1e-30), axes[:, kept]


def class_sums(X: Tensor, y: Tensor) -> Tensor:
    """Return ``Y.T @ X`` for 0/1 targets ``Y``, in float64."""
    sums = X.new_zeros(int(y.max()) + 1, X.shape[1], dtype=torch.float64)
    for x, labels in zip(X.split(CHUNK), y.split(CHUNK), strict=True):
        sums.index_add_(0, labels, x.double())
    return sums


def per_sample(A: Tensor, y: Tensor) -> Tensor:
    """Return a matrix with one row per class and the same ``M.T @ M`` as ``A[y]``."""
    return A * torch.bincount(y).sqrt()[:, None]
