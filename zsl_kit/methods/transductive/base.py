"""What the transductive wrappers share."""

import warnings
from copy import deepcopy
from dataclasses import field
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import clone
from torch import Tensor

from zsl_kit.analysis.pseudo_labels import Round
from zsl_kit.core.estimator import ZeroShotClassifier
from zsl_kit.core.predictor import Predictor
from zsl_kit.core.preprocessing import FeatureScaler
from zsl_kit.core.task import Task
from zsl_kit.data import Dataset, Split
from zsl_kit.data.copies import row_signatures
from zsl_kit.errors import InputError
from zsl_kit.methods.transductive.evidence import confirmed, evidence
from zsl_kit.nn.hardware import CPU, seeded


class Transductive(Predictor):
    """Fit ``model`` as usual, then adapt a copy of it to a pool of unlabeled samples.

    The adapted model gets its own calibration: the whole procedure first runs on the held-out seen classes,
    with the held-out samples as the pool. Once fitted, it predicts each new sample on its own.

    Parameters
    ----------
    model : ZeroShotClassifier
        The inductive start. Its seed, device and ``calibrate`` hold for the wrapper too.
    pool : "mixed" or "unseen"
        ``"mixed"``: the pool may hold any classes. ``"unseen"``: it is known to hold unseen classes only, as
        in the papers, which tells the model something that a user rarely knows.
    cautious : bool
        Use what was learnt only for the unseen classes whose samples stand out in the pool as a group of their
        own; the others keep their inductive scores. The papers trust the pool to hold every unseen class.

    Attributes
    ----------
    inductive_, model_ : ZeroShotClassifier
        The model before and after it saw the pool.
    confirmed_ : bool array of shape (n_classes,)
        The unseen classes that were found in the pool.
    rounds_ : list of Round
        The pool's pseudo-labels, their confidence, and which were kept, in each round.
    """

    model: Any = field(kw_only=False)
    pool: Literal["mixed", "unseen"] = "mixed"
    cautious: bool = True

    __metadata_request__fit = {"attributes": True, "unlabeled": True}  # noqa: RUF012
    needs: ClassVar[tuple[type[ZeroShotClassifier], str]] = (ZeroShotClassifier, "an inductive method")

    def _adapt(self, model: Any, task: Task, pool: Tensor) -> tuple[ZeroShotClassifier, list[Round]]:
        """Return a model that has learnt from the pool's features. ``model`` is a copy, free to change."""
        raise NotImplementedError

    def check_settings(self) -> None:
        super().check_settings()
        if not isinstance(self.model, self.needs[0]):
            raise InputError(f"{type(self).__name__} wraps {self.needs[1]}, not {self.model!r}.")
        self.model.check_settings()

    def fit(
        self,
        X: Any,
        y: Any,
        attributes: Any = None,
        unlabeled: Any = None,
        *,
        origin: dict[str, Any] | None = None,
    ) -> Self:
        """Train as an inductive method does, then learn from the features in ``unlabeled``."""
        self.check_settings()
        task = Task.checked(X, y, attributes, origin)
        if unlabeled is None:
            raise InputError(
                f"{type(self).__name__} needs a pool: pass its features as fit(..., unlabeled=)."
            )
        if task.seen.all():
            raise InputError("Every class in attributes has samples in y. Add rows for the unseen classes.")
        fitted = clone(self)
        fitted._note_task(task)
        fitted._fit_pool(task, fitted._features(unlabeled, "The unlabeled pool"))
        return self._become(fitted)

    def _fit_pool(self, task: Task, pool: Tensor) -> None:
        start, rehearsal = self.model._fit_copy(task)
        self._learn(start, task, pool, "learning from the pool")
        validation = None
        if self.model.calibrate:
            train, fold = task.hold_out(self.seed_)
            fold_pool = fold.X[~train.seen[fold.y] if self.pool == "unseen" else slice(None)]
            trial = clone(self)
            trial._note_task(train)
            trial._learn(rehearsal, train, fold_pool, "rehearsal on a pool")
            trial.model_._calibrate(fold)
            self.model_._copy_calibration(trial.model_)
            trial._confirm(train, fold_pool)
            validation = trial._validate(fold)
        self._confirm(task, pool)
        self.validation_ = validation
        if not self.confirmed_.any():
            warnings.warn(
                "No unseen class stands out in the pool, so the model stays inductive.", stacklevel=3
            )

    def _learn(self, start: Any, task: Task, pool: Tensor, stage: str) -> None:
        self.inductive_, self.seed_ = start, start.seed_
        self.pool_signatures_ = row_signatures(pool.numpy())
        self._whitener = start.scaler_
        if start.preprocess != "whiten":
            self._whitener = FeatureScaler.fit(task.X, start._labels(task), "whiten")
        order = self.pool_signatures_.argsort(kind="stable")  # so that the pool's own order is irrelevant
        model = deepcopy(start)
        model._stage = stage
        with seeded(self.seed_, start._device()), torch.no_grad():
            self.model_, rounds = self._adapt(model, task, pool[order])
        self.model_._move(CPU)
        self.rounds_ = [Round(*(values[order.argsort()] for values in vars(r).values())) for r in rounds]

    def _confirm(self, task: Task, pool: Tensor) -> None:
        """Decide for which unseen classes the adapted model is used."""
        self.confirmed_ = ~self.seen_
        if self.cautious:
            among = self.classes_[~self.seen_] if self.pool == "unseen" else None
            labels = torch.from_numpy(self.model_.predict_proba(pool, among).argmax(1))
            prior = torch.from_numpy(self.inductive_.predict_proba(pool, among)).float()
            training = self._whitener(task.X), self.inductive_._labels(task)
            strength = evidence(self._whitener(pool), labels, prior, torch.from_numpy(self.seen_), *training)
            self.confirmed_[~self.seen_] = confirmed(strength[~self.seen_]).numpy()
        if not self.confirmed_.any():
            self.model_ = self.inductive_
        self._copy_calibration(self.model_)

    def _extend(self, new: pd.DataFrame, learn: bool = True) -> np.ndarray:
        """The pool said nothing of the new classes, so they count as unconfirmed."""
        found = self.classes_[self.confirmed_]
        old = super()._extend(new)
        self.confirmed_ = np.isin(self.classes_, found)
        if len(found):
            self.model_._extend(new, learn=False)
        self.inductive_._extend(new)
        self.model_ = self.model_ if len(found) else self.inductive_
        return old

    def _probabilities(self, model: ZeroShotClassifier, scores: Tensor, penalty: float, T: float) -> Tensor:
        """Return the softmax of the pool's scores, over the classes that it may hold."""
        seen = torch.from_numpy(model.seen_).to(scores.device)
        return (
            torch.where(seen, scores - (penalty if self.pool == "mixed" else torch.inf), scores) / T
        ).softmax(1)

    def _class_scores(self, X: Tensor) -> Tensor:
        """Score as the adapted model does; but an unconfirmed class leads or trails the rest as it did before."""
        scores, trusted = self.model_._class_scores(X), torch.from_numpy(self.seen_ | self.confirmed_)
        if trusted.all() or not self.confirmed_.any():
            return scores
        start, seen = self.inductive_, torch.from_numpy(self.seen_)
        before = (start._class_scores(X) - start.penalty_ * seen) * (self.temperature_ / start.temperature_)
        best_now, best_before = (
            s[:, trusted].amax(1, keepdim=True) for s in (scores - self.penalty_ * seen, before)
        )
        return torch.where(trusted, scores, before - best_before + best_now)

    def transform(self, X: Any) -> np.ndarray:
        """Return samples in the space where the adapted model decides."""
        features = self._features(X)
        return self.model_.transform(features)

    def prototypes(self, rows: Any = None) -> np.ndarray:
        """Return the adapted model's prototypes."""
        self._require_fit()
        return self.model_.prototypes(rows)

    def __getattr__(self, name: str) -> Any:
        """Offer what the adapted model offers, where it does, and the last loss curves that there are."""
        if name in ("sample", "uncertainty", "similarity", "history_") and "model_" in vars(self):
            untrained = name == "history_" and not hasattr(self.model_, name)
            return getattr(self.inductive_ if untrained else self.model_, name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def test_pool(self, data: Dataset) -> Split:
        """Return the test samples that make a pool of this kind."""
        return data.test_unseen if self.pool == "unseen" else data.test

    def protocol(self, data: Dataset) -> str:
        test = row_signatures(data.test.X)
        shared = np.isin(test, self.pool_signatures_).sum()
        relation = (
            f"holding {shared} of the {len(test)} test samples" if shared else "apart from the test set"
        )
        if np.array_equal(np.sort(self.pool_signatures_), np.sort(row_signatures(self.test_pool(data).X))):
            relation = "which was the test set"
        return f"transductive, {self.pool} pool, {relation}"


def labelling(model: ZeroShotClassifier, probabilities: Tensor, kept: Tensor | None = None) -> Round:
    """Describe the pool's probabilities. Without ``kept``, every sample is."""
    (first, second), (best, _) = (part.T.cpu() for part in probabilities.topk(2))
    mask = np.ones(len(first), bool) if kept is None else kept.cpu().numpy()
    return Round(model.classes_[best.numpy()], first.numpy(), (first / second).numpy(), mask)
