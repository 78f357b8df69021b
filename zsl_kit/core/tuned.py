"""Methods whose regularisation is chosen on held-out seen classes."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import ClassVar

import torch
from torch import Tensor

from zsl_kit.analysis.scores import ausuc, outcomes
from zsl_kit.core.estimator import ZeroShotClassifier
from zsl_kit.core.rehearsal import Rehearsal
from zsl_kit.core.task import Task

Solve = Callable[..., None]
DECADES = tuple(10 ** (step / 4) for step in range(-12, 9))  # from 0.001 to 100, in four steps each


class Tuned(ZeroShotClassifier):
    """A method that writes ``_solver``: the work that all settings share, returning the rest as a function.

    Each setting in ``grid`` may be ``"auto"``. The first rehearsal then takes the value with the best AUSUC on its
    fold. The others and the final fit keep it, so that one calibration suits them all.
    ``chosen_`` has the values in use.
    """

    grid: ClassVar[dict[str, Sequence[float]]] = {}

    def _solver(self, X: Tensor, y: Tensor, A: Tensor) -> Solve:
        return lambda **values: self._fit(X, y, A)

    def _units(self, X: Tensor, y: Tensor, A: Tensor) -> dict[str, float]:
        """Return what each setting's grid is a multiple of, so that it suits data of any scale and size."""
        return {}

    def _to_choose(self) -> list[str]:
        return [name for name in self.grid if getattr(self, name) == "auto"]

    def _max_rehearsals(self) -> int:
        return super()._max_rehearsals() or int(bool(self._to_choose()))

    def _choose_and_fit(
        self, X: Tensor, y: Tensor, validation: Task | None, rehearsals: Sequence[Rehearsal]
    ) -> None:
        A, names = self.A_[self.seen_], self._to_choose()
        solver, units = self._solver(X, y, A), self._units(X, y, A)

        def solve(multiples: Sequence[float]) -> None:
            self.multiples_ = dict(zip(names, multiples, strict=True))
            values = {name: getattr(self, name) for name in self.grid}
            values |= {name: each * (units.get(name) or 1.0) for name, each in self.multiples_.items()}
            self.chosen_ |= values
            with torch.enable_grad():
                solver(**values)
            self._score_all_classes(X, y)

        if rehearsals or validation is None or not names:
            solve([rehearsals[0].model.multiples_[name] for name in names])
            return
        held_out = self.preprocessed(validation.X)

        def merit(multiples: Sequence[float]) -> float:
            solve(multiples)
            return ausuc(outcomes(self._scores(held_out).cpu().numpy(), validation.y, self.seen_))

        solve(max(product(*(self.grid[name] for name in names)), key=merit))
