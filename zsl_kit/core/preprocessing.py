"""Scale features and attributes, from the training data alone, in a way that can be undone."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

# Below these widths, a row's length is too large a part of what it says to be discarded.
NARROW, FEW_ATTRIBUTES = 32, 6
FAINT, MOST_FAINT = 0.1, 0.2  # a share of the mean variance, and of what the columns tell
CHUNK = 4096
MAX_COMPONENTS = 512


def class_means(X: Tensor, y: Tensor) -> Tensor:
    """Return the mean of each class 0, 1, ..., max(y)."""
    counts = torch.bincount(y)
    sums = X.new_zeros(len(counts), X.shape[1]).index_put_((y,), X, accumulate=True) if X.is_cuda else None
    if sums is None:  # each of the two ways to sum is the repeatable one on its device
        sums = X.new_zeros(len(counts), X.shape[1]).index_add_(0, y, X)
    return sums / counts.clamp_min(1)[:, None]


def within_covariance(X: Tensor, y: Tensor, means: Tensor) -> Tensor:
    """Return the covariance of the samples about their own class's mean."""
    total = X.new_zeros(X.shape[1], X.shape[1])
    for x, labels in zip(X.split(CHUNK), y.split(CHUNK), strict=True):
        residuals = x - means[labels]
        total.addmm_(residuals.T, residuals)
    return total / len(X)


def _signed_root(X: Tensor) -> Tensor:
    return X.abs().sqrt_().copysign_(X)


def faint_share(X: Tensor, y: Tensor) -> float:
    """Return how much of what single columns tell about the class is in columns too faint to outlast whitening.

    It is near 0 for a network's features or for pixels, and large for measurements in different units.
    """
    stride = 1 + len(X) // CHUNK
    Z, y = X[::stride].double(), y[::stride]
    total, within = Z.var(0, correction=0), (Z - class_means(Z, y)[y]).square_().mean(0)
    by_chance = (len(y.unique()) - 1) / max(1, len(y) - 1)
    told = torch.where(Z.amax(0) > Z.amin(0), 1 - within / total - by_chance, 0).clamp_min(0)
    return (told[total < FAINT * within.mean()].sum() / told.sum().clamp_min(1e-3)).item()


@dataclass
class FeatureScaler:
    """``(x - centre) / spread @ projection``, after a signed square root and unit length if ``length``.

    ``length`` is the typical length that was divided out, and ``restoration`` undoes ``projection``.
    """

    centre: Tensor
    spread: Tensor
    length: float | None = None
    projection: Tensor | None = None
    restoration: Tensor | None = None

    @classmethod
    def fit(
        cls, X: Tensor, y: Tensor, kind: str | None, n_components: int | str = "auto", ridge: float = 1.0
    ) -> Self:
        """Fit one of three kinds.

        ``None`` changes nothing. ``"minmax"`` maps each column to [0, 1]. ``"whiten"`` takes signed square
        roots and unit length (or standard columns, if they are few or on very different scales), whitens by
        the within-class covariance plus ``ridge`` times its mean eigenvalue, and keeps the leading principal
        components.
        """
        n, d = X.shape
        if kind is None:
            return cls(torch.zeros(d), torch.ones(d))
        if kind == "minmax":
            low, high = X.amin(0), X.amax(0)
            return cls(low, torch.where(high > low, high - low, 1))
        if d < NARROW or faint_share(X, y) > MOST_FAINT:
            spread = torch.where(X.amax(0) > X.amin(0), X.double().std(0).float(), 1)
            scaler = cls(X.mean(0), spread)
        else:
            scaler = cls(
                torch.zeros(d), torch.ones(d), X[:: 1 + n // CHUNK].abs().sum(1).sqrt().median().item()
            )
        Z = scaler(X)
        mean = Z.mean(0)
        scaler.centre += mean * scaler.spread
        wanted = (
            min(MAX_COMPONENTS, max(64, d // 3), max(2, n // 2))
            if n_components == "auto"
            else int(n_components)
        )
        scaler.projection, scaler.restoration = _whitening(Z.sub_(mean), y, wanted, ridge)
        return scaler

    def __call__(self, X: Tensor) -> Tensor:
        Z = X.new_empty(len(X), X.shape[1] if self.projection is None else self.projection.shape[1])
        for x, out in zip(X.split(CHUNK), Z.split(CHUNK), strict=True):
            z = x if self.length is None else normalize(_signed_root(x), eps=1e-30)
            z = (z - self.centre).div_(self.spread)
            out.copy_(z if self.projection is None else z @ self.projection)
        return Z

    def undo(self, Z: Tensor) -> Tensor:
        """Map back to the input's space, less what the dropped components held."""
        X = (Z if self.restoration is None else Z @ self.restoration) * self.spread + self.centre
        return X if self.length is None else (self.length * X).square().copysign(X)


def _whitening(Z: Tensor, y: Tensor, n_components: int, ridge: float) -> tuple[Tensor, Tensor]:
    """Return the projection of centred samples, and its inverse."""
    n, d = Z.shape
    span = torch.linalg.qr(Z.T).Q if n < d else None  # few samples: work in the space that they span
    if span is not None:
        Z = Z @ span
    means = class_means(Z, y)
    within = within_covariance(Z, y, means)
    total = within + means.T @ (means * torch.bincount(y)[:, None] / n)
    spread = within.trace() if within.trace() > 1e-6 * total.trace() else total.trace()  # one sample a class
    root = torch.linalg.cholesky(within + (ridge * spread / d).clamp_min(1e-20) * torch.eye(len(within)))
    half = torch.linalg.solve_triangular(root, total, upper=False)
    axes = torch.linalg.eigh(torch.linalg.solve_triangular(root, half.T, upper=False)).eigenvectors
    axes = axes[:, -n_components:].flip(1)
    projection, restoration = torch.linalg.solve_triangular(root.T, axes, upper=True), root @ axes
    if span is not None:
        projection, restoration = span @ projection, span @ restoration
    return projection.contiguous(), restoration.T.contiguous()


@dataclass
class AttributeScaler:
    """Subtract ``centre``, multiply by ``factor`` and, unless ``length`` is None, give each row that length."""

    centre: Tensor
    length: float | None = None
    factor: float = 1.0

    @classmethod
    def fit(cls, seen_rows: Tensor, kind: str | None, length: float) -> Self:
        """``"whiten"`` centres on the seen classes, ``"minmax"`` only scales, and None changes nothing."""
        centre = seen_rows.mean(0) if kind == "whiten" else torch.zeros_like(seen_rows[0])
        if kind is None:
            return cls(centre)
        if seen_rows.shape[1] >= FEW_ATTRIBUTES:
            return cls(centre, length)
        typical = (seen_rows - centre).square().sum(1).mean().sqrt().item()
        return cls(centre, factor=length / (typical or 1.0))

    def __call__(self, rows: Tensor) -> Tensor:
        A = (rows - self.centre) * self.factor
        if self.length is not None:
            # What rounding leaves of a row that equals the centre must not be blown up to full length.
            A = self.length * normalize(A, eps=1e-6 * self.centre.norm().item() + 1e-30)
        return A.float()
