"""Class means, the covariance within classes, and the whitening that makes classes round."""

from collections.abc import Iterable

import torch
from torch import Tensor

CHUNK = 1024  # samples at a time; larger arrays leave the cache, and are slow to allocate
BLOCK = 256  # features at a time
WORTH_SAVING = 512  # dimensions


def class_means(X: Tensor, y: Tensor) -> Tensor:
    """Return the mean of each class 0, 1, ..., max(y)."""
    counts = torch.bincount(y)
    sums = X.new_zeros(len(counts), X.shape[1])
    # Each of the two ways to sum is the repeatable one on its device.
    sums = sums.index_put_((y,), X, accumulate=True) if X.is_cuda else sums.index_add_(0, y, X)
    return sums / counts.clamp_min(1)[:, None]


def scatter(chunks: Iterable[Tensor], like: Tensor) -> Tensor:
    """Return ``M.T @ M``, given the rows of ``M`` in chunks, which have the width, type and device of ``like``."""
    total = like.new_zeros(like.shape[1], like.shape[1])
    for rows in chunks:
        for i in range(0, len(total), BLOCK):  # it is symmetric, so the blocks from the diagonal on will do
            total[i : i + BLOCK, i:].addmm_(rows[:, i : i + BLOCK].T, rows[:, i:])
    for i in range(BLOCK, len(total), BLOCK):
        total[i:, i - BLOCK : i] = total[i - BLOCK : i, i:].T
    return total


def within_covariance(X: Tensor, y: Tensor, means: Tensor) -> Tensor:
    """Return the covariance of the samples about their own class's mean."""
    residuals = (x - means[labels] for x, labels in zip(X.split(CHUNK), y.split(CHUNK), strict=True))
    return scatter(residuals, X).div_(len(X))


def whitening(Z: Tensor, y: Tensor, n_components: int, shrinkage: float) -> tuple[Tensor, Tensor]:
    r"""Return the projection of centred samples onto their leading whitened components, and its inverse.

    Samples are whitened by :math:`W + (s + d / (N - C)) \bar w I`, where :math:`W` is the covariance within
    classes, :math:`\bar w` its mean eigenvalue and :math:`s` the ``shrinkage``. So the fewer samples there are
    for each of the :math:`d` features, the less their covariance is believed.
    """
    n, d = Z.shape
    if 3 * n > 2 * d:
        return _whitening(Z, y, n_components, shrinkage, d)
    # Few samples: work in the space that they span. If Z Z^T = L L^T, the rows of L are their coordinates there.
    products = scatter(Z.T.split(CHUNK), Z.T)
    products.diagonal().add_(1e-6 * products.trace() + 1e-30)  # more than rounding can take away
    L = torch.linalg.cholesky(products)
    projection, restoration = _whitening(L - L.mean(0), y, n_components, shrinkage, d)
    mixes = torch.linalg.solve_triangular(L.T, torch.cat([projection, restoration.T], 1), upper=True)
    projection, restoration = (Z.T @ mixes).chunk(2, 1)
    return projection.contiguous(), restoration.T.contiguous()


def _whitening(Z: Tensor, y: Tensor, n_components: int, shrinkage: float, d: int) -> tuple[Tensor, Tensor]:
    n, counts = len(Z), torch.bincount(y)
    means = class_means(Z, y)
    within, between = within_covariance(Z, y, means), means * (counts[:, None] / n).sqrt()
    variance = within.trace().clamp_min(1e-6 * between.square().sum() + 1e-20) / d
    ridge = (shrinkage + d / max(1, n - len(counts))) * variance

    basis = _leading_subspace(within, ridge, between, n_components)
    spread, apart, identity = within @ basis, between @ basis, torch.eye(basis.shape[1])
    inner = basis.T @ spread  # the covariance within classes, in that basis
    root = torch.linalg.cholesky(inner + ridge * identity)
    whiten = torch.linalg.solve_triangular(root, identity, upper=False)
    total = whiten @ (inner + apart.T @ apart) @ whiten.T
    components = whiten.T @ torch.linalg.eigh(total).eigenvectors[:, -n_components:].flip(1)
    projection = basis @ components
    restoration = spread @ components + ridge * projection
    return projection.contiguous(), restoration.T.contiguous()


def _leading_subspace(within: Tensor, ridge: Tensor, between: Tensor, n_components: int) -> Tensor:
    """Return an orthonormal basis that holds every direction that parts the classes, and the main ones within them.

    On wide features, decomposing in this basis is several times quicker than doing so in full.
    """
    if len(within) - n_components - len(between) < WORTH_SAVING:
        return torch.eye(len(within))
    root = within.clone().T  # LAPACK works in place on this layout
    root.diagonal().add_(ridge)
    torch.linalg.cholesky(root, out=root)
    halfway = torch.linalg.solve_triangular(root, between.T, upper=False)
    discriminants = torch.linalg.solve_triangular(root.T, halfway, upper=True)
    # Random sums of the covariance's rows lean towards its main directions, and one more product brings those out.
    signs = torch.randn(len(within), 1, generator=torch.Generator().manual_seed(0)).sign()
    groups = torch.arange(len(within)) % n_components
    start = class_means(signs * within, groups)
    return torch.linalg.qr(torch.cat([discriminants.T, start @ within]).T).Q
