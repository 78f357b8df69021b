"""A model that was trained without some seen classes, and how it does on them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from zsl_kit.analysis.estimates import among_as_many
from zsl_kit.analysis.scores import best_of, outcomes
from zsl_kit.core.task import Task


class Rehearsal(NamedTuple):
    """A model, the two sides of its fold, and its ``raw_scores`` for the validation side."""

    model: Any
    training: Task
    validation: Task
    raw_scores: np.ndarray

    @classmethod
    def scored(cls, model: Any, training: Task, validation: Task) -> Self:
        """Score the held-out samples. Calibration changes no raw score, so once is enough."""
        return cls(model, training, validation, model.raw_scores(validation.X))

    @property
    def scores(self) -> np.ndarray:
        """The held-out samples' scores, less the model's present penalty."""
        return self.model.penalised(self.raw_scores)


class Fit(NamedTuple):
    """A calibrated model, the task as it was trained on, and the rehearsals that calibrated it."""

    model: Any
    task: Task
    rehearsals: list[Rehearsal]


def before_penalty(model: Any, scores: np.ndarray) -> np.ndarray:
    """Turn a ``decision_function`` into scores that decide alike once every seen class pays all of ``penalty_``."""
    return scores + (model.penalty_ * model.seen_).astype(scores.dtype)


def held_out_outcomes(model: Any, scores: np.ndarray, y: np.ndarray, n_unseen: int) -> pd.DataFrame:
    """Return a fold's ``outcomes`` by class name, with as many unseen classes to choose from as the real task."""
    scores = among_as_many(before_penalty(model, scores), y, model.seen_, n_unseen)
    return outcomes(scores, y, model.seen_, model.penalty_).assign(**{"class": model.classes_[y]})


def margins(rehearsals: Sequence[Rehearsal]) -> pd.DataFrame:
    """Return the folds' pooled ``outcomes``, with each margin as the multiple of the penalty unit that closes it."""
    tables = []
    for rehearsal in rehearsals:
        model, scores, y = rehearsal.model, rehearsal.scores, rehearsal.validation.y
        table = outcomes(scores, y, model.seen_).assign(**{"class": model.classes_[y]})
        shares = model.penalty_shares_[best_of(scores, model.seen_)[0]]
        table["margin"] = (model.penalty_ + table.margin / shares) / model.penalty_unit_
        tables.append(table)
    return pd.concat(tables, ignore_index=True)
