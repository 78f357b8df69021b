"""The settings that methods trained by gradient descent share."""

import math
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from zsl_kit.core.estimator import ZeroShotClassifier
from zsl_kit.core.settings import Auto, Count, Positive
from zsl_kit.nn.hardware import pick_device
from zsl_kit.nn.loop import Plan, train
from zsl_kit.nn.precision import pick_precision


class Neural(ZeroShotClassifier):
    """A method that writes ``_plan`` in place of ``_fit``. ``history_`` has each loss term for each epoch.

    Parameters
    ----------
    epochs : int or "auto"
        ``"auto"`` is the method's usual number, raised on small data and lowered on large data to keep the
        number of steps within the method's range.
    batch_size : int
    learning_rate : float
        Of Adam.
    cosine_decay : bool
        Lower the learning rate to zero along a cosine.
    device : "auto", "cpu", "cuda" or "cuda:N"
    precision : "auto", "float32", "bfloat16" or "tf32"
        Of the linear layers' matrix products. ``"auto"`` is TF32 on a GPU, and bfloat16 on a CPU that has it.
    cuda_graphs : bool
        On a GPU, record the training step once and replay it, if its optimisers allow that.
    verbose : bool
        Show a progress bar when training takes over a second.
    """

    epochs: Count | Auto = "auto"
    batch_size: Count = 64
    learning_rate: Positive = 1e-3
    cosine_decay: bool = True
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16", "tf32"] = "auto"
    cuda_graphs: bool = True
    verbose: bool = True

    usual_epochs: ClassVar[int] = 10
    step_range: ClassVar[tuple[int, int]] = (500, 1500)

    def _plan(self, X: Tensor, y: Tensor, A: Tensor) -> Plan:
        """Build the networks, on the device of ``X``, and return their training step."""
        raise NotImplementedError

    def batch(self, *tensors: Tensor, size: int | None = None) -> list[Tensor]:
        """Return the same ``batch_size`` random rows of each tensor, drawn with replacement."""
        rows = torch.randint(len(tensors[0]), (size or self.batch_size,), device=tensors[0].device)
        return [tensor.index_select(0, rows) for tensor in tensors]

    def steps_per_epoch(self, n_samples: int) -> int:
        """Return how many batches make one pass over a training set of this size."""
        return math.ceil(n_samples / self.batch_size)

    def n_epochs(self, n_samples: int) -> int:
        """Return how many epochs a training set of this size gets."""
        if self.epochs != "auto":
            return self.epochs
        steps = self.steps_per_epoch(n_samples)
        return max(1, round(np.clip(self.usual_epochs * steps, *self.step_range) / steps))

    def run(self, plan: Plan, epochs: int, steps_per_epoch: int, cosine_decay: bool = True) -> pd.DataFrame:
        """Train a plan with this model's settings, and return each loss term's mean in each epoch."""
        return train(
            plan,
            epochs,
            steps_per_epoch,
            cosine_decay=cosine_decay and self.cosine_decay,
            precision=pick_precision(self.precision, self._device()),
            cuda_graphs=self.cuda_graphs,
            label=f"{type(self).__name__}, {self.seen_.sum()} classes",
            verbose=self.verbose,
        )

    def check_settings(self) -> None:
        super().check_settings()
        pick_precision(self.precision, self._device())

    def _fit(self, X: Tensor, y: Tensor, A: Tensor) -> None:
        self.device_ = str(X.device)
        self.history_ = self.run(self._plan(X, y, A), self.n_epochs(len(X)), self.steps_per_epoch(len(X)))

    def _max_rehearsals(self) -> int:
        return min(1, super()._max_rehearsals())

    def _device(self) -> torch.device:
        return pick_device(self.device)
