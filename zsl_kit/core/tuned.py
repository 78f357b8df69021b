"""Methods whose penalties are picked on held-out seen classes."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Self

import torch
from sklearn.model_selection import ParameterGrid
from torch import Tensor

from zsl_kit.analysis.scores import score_matrix
from zsl_kit.core.estimator import ZeroShotClassifier
from zsl_kit.core.preprocessing import CHUNK
from zsl_kit.core.task import Task

Solve = Callable[..., None]
DECADES = (1e-3, 1e-2, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)


class Tuned(ZeroShotClassifier):
    """A method that writes ``_solver``: the work that all penalties share, returning the rest as a function.

    Each parameter in ``grid`` may be ``"auto"``. It then takes the value with the best AUSUC on the fold
    that calibration holds out. ``chosen_`` has the values in use.
    """

    grid: ClassVar[dict[str, Sequence[float]]] = {}

    def _solver(self, X: Tensor, y: Tensor, A: Tensor) -> Solve:
        return lambda **values: self._fit(X, y, A)

    def _units(self, X: Tensor, y: Tensor, A: Tensor) -> dict[str, float]:
        """Return what each parameter's grid is a multiple of, so that it suits data of any scale and size."""
        return {}

    def _needs_rehearsal(self) -> bool:
        return self.calibrate or any(getattr(self, name) == "auto" for name in self.grid)

    def _learn(self, X: Tensor, y: Tensor, fold: Task | None, rehearsal: Self | None) -> None:
        A = self.A_[self.seen_]
        solver, units = self._solver(X, y, A), self._units(X, y, A)

        def solve(multiples: dict[str, float]) -> None:
            self.multiples_ = multiples
            self.chosen_ = {name: getattr(self, name) for name in self.grid}
            self.chosen_ |= {name: value * (units.get(name) or 1.0) for name, value in multiples.items()}
            with torch.enable_grad():
                solver(**self.chosen_)
            self._finish(X, y)

        best = rehearsal.multiples_ if rehearsal else {}
        if fold and (open_grid := {k: v for k, v in self.grid.items() if getattr(self, k) == "auto"}):
            validation = self.scaler_(fold.X).to(X.device)

            def merit(multiples: dict[str, float]) -> float:
                solve(multiples)
                return score_matrix(self._scores(validation).cpu().numpy(), fold.y, self.seen_).ausuc

            best = max(ParameterGrid(open_grid), key=merit)
        solve(best)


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
