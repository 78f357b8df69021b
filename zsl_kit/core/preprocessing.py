"""Scale features and attributes, from the training data alone, in a way that can be undone."""

from dataclasses import dataclass
from typing import Literal, Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from zsl_kit.core.statistics import CHUNK, whitening

FeatureScaling = Literal["embedding", "measurements", "deviations"]
AttributeScaling = Literal["direction", "range_direction", "range"]
MAX_COMPONENTS = 512
MEDIAN_SAMPLES = 4096


@dataclass
class FeatureScaler:
    """``(f(x) - centre) / spread @ projection``, which ``restoration`` undoes.

    With a ``length``, f is a signed square root and then unit length; ``length`` is the typical one that was
    divided out. With a ``median``, f is ``log(1 + z**2)``, where z is ``(x - median) / deviation``.
    """

    centre: Tensor
    spread: Tensor
    length: float | None = None
    projection: Tensor | None = None
    restoration: Tensor | None = None
    median: Tensor | None = None
    deviation: Tensor | None = None

    @classmethod
    def fit(cls, X: Tensor, recipe: FeatureScaling | Literal["minmax"] | None) -> Self:
        """Fit a recipe, short of whitening.

        ``"embedding"`` suits a network's features and pixels, whose overall strength says little.
        ``"measurements"`` standardises each column, and suits sizes and mixed units. ``"deviations"`` keeps only
        how far each value is from the usual, and suits sensors whose classes differ in spread.
        """
        scaler = cls(torch.zeros(X.shape[1]), torch.ones(X.shape[1]))
        sample = X[:: 1 + len(X) // MEDIAN_SAMPLES]
        if recipe == "minmax":
            scaler.centre, scaler.spread = X.amin(0), _or_one(X.amax(0) - X.amin(0))
        elif recipe == "embedding":
            scaler.length = sample.abs().sum(1).sqrt().median().item()
        elif recipe == "measurements":
            scaler.centre, scaler.spread = X.mean(0), _or_one(X.std(0) * (X.amax(0) > X.amin(0)))
        elif recipe == "deviations":
            scaler.median = sample.median(0).values
            distances = (sample - scaler.median).abs()
            robust = 1.4826 * distances.median(0).values  # a Gaussian's standard deviation
            scaler.deviation = torch.where(robust > 0, robust, _or_one(distances.amax(0)))
        return scaler

    def whiten(self, X: Tensor, y: Tensor, n_components: int | Literal["auto"], shrinkage: float) -> Self:
        """Go on to centre the samples, whiten them within classes, and keep the leading components."""
        Z = self(X)
        mean = Z.mean(0)
        self.centre = self.centre + mean * self.spread
        if n_components == "auto":
            n_components = min(MAX_COMPONENTS, max(64, X.shape[1] // 3), len(X) - 1)
        self.projection, self.restoration = whitening(Z.sub_(mean), y, n_components, shrinkage)
        return self

    def __call__(self, X: Tensor) -> Tensor:
        Z = X.new_empty(len(X), X.shape[1] if self.projection is None else self.projection.shape[1])
        for x, out in zip(X.split(CHUNK), Z.split(CHUNK), strict=True):
            if self.length is not None:
                x = x / x.abs().sum(1, keepdim=True).clamp_min_(1e-37)
                x *= x.abs().clamp_min_(1e-37).rsqrt_()  # a signed root, several times quicker than sqrt
            if self.median is not None:
                x = ((x - self.median) / self.deviation).square_().log1p_()
            if self.projection is None:
                torch.sub(x, self.centre, out=out).div_(self.spread)
            else:
                torch.mm((x - self.centre).div_(self.spread), self.projection, out=out)
        return Z

    def undo(self, Z: Tensor) -> Tensor:
        """Map back to the input's space, less what was dropped: components, lengths, or a deviation's sign."""
        X = (Z if self.restoration is None else Z @ self.restoration) * self.spread + self.centre
        if self.median is not None and self.deviation is not None:
            return self.median + X.clamp_min(0).expm1().sqrt() * self.deviation
        return X if self.length is None else (self.length * X).square().copysign(X)


@dataclass
class AttributeScaler:
    """Subtract ``centre``, multiply by ``factor`` and, unless ``length`` is None, give each row that length."""

    centre: Tensor
    length: float | None = None
    factor: Tensor | float = 1.0

    @classmethod
    def fit(
        cls, seen_rows: Tensor, recipe: AttributeScaling | Literal["minmax"] | None, length: float
    ) -> Self:
        """Fit a recipe on the rows of the seen classes.

        ``"direction"`` centres the rows and gives them one length, which suits many attributes in one unit.
        ``"range_direction"`` first divides each column by its range, for mixed units. ``"range"`` does only that,
        for traits whose size matters, such as grades of one quantity.
        """
        if recipe in (None, "minmax"):
            return cls(torch.zeros_like(seen_rows[0]), length if recipe else None)
        centre = seen_rows.mean(0)
        if recipe == "direction":
            return cls(centre, length)
        ranges = seen_rows.amax(0) - seen_rows.amin(0)
        factor = torch.where(ranges > 0, 1 / ranges, 0)  # nothing can be learnt of a constant column
        typical = ((seen_rows - centre) * factor).square().sum(1).mean().sqrt().item() or 1.0
        return cls(centre, None if recipe == "range" else length, factor * length / typical)

    def __call__(self, rows: Tensor) -> Tensor:
        A = (rows - self.centre) * self.factor
        if self.length is not None:
            # What rounding leaves of a row that equals the centre must not be blown up to full length.
            A = self.length * normalize(A, eps=1e-6 * (self.centre * self.factor).norm().item() + 1e-30)
        return A.float()


def _or_one(scale: Tensor) -> Tensor:
    return torch.where(scale > 0, scale, 1)
