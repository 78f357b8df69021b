"""What the transductive wrappers share."""

import traceback
import warnings
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
import sklearn
import torch
from torch import Tensor

from zsl_kit.analysis.pseudo_labels import Round
from zsl_kit.core.estimator import ZeroShotClassifier
from zsl_kit.core.predictor import Predictor, padded
from zsl_kit.core.preprocessing import FeatureScaler
from zsl_kit.core.recipes import choose_scalings
from zsl_kit.core.rehearsal import Rehearsal
from zsl_kit.core.task import Task
from zsl_kit.core.wrapper import Wrapper
from zsl_kit.data import Dataset, Split
from zsl_kit.data.copies import row_signatures
from zsl_kit.errors import InputError
from zsl_kit.methods.transductive.evidence import confirmed, evidence

HANDICAP = 0.5  # in log odds, on the inductive score of a class that the pool seems to hold


@dataclass
class Pool:
    """Unlabeled features, a mask of the ``classes`` that they may be of, and a whitening of the training samples."""

    X: np.ndarray
    classes: np.ndarray
    whitener: FeatureScaler

    def softmax(self, scores: np.ndarray | Tensor) -> Tensor:
        """Return the probabilities of the classes that the pool may hold."""
        return torch.as_tensor(scores).masked_fill(torch.from_numpy(~self.classes), -torch.inf).softmax(1)

    def probabilities(self, model: Predictor) -> Tensor:
        """Return a model's calibrated probabilities of those classes."""
        return self.softmax(model.decision_function(self.X) / model.temperature_)


class Transductive(Wrapper):
    """Fit ``model`` as usual, then adapt a copy of it to a pool of unlabeled samples.

    The adapted model gets its own calibration: the whole procedure first runs on the held-out seen classes,
    with the held-out samples as the pool. Once fitted, it predicts each new sample on its own.

    Parameters
    ----------
    model : an inductive model
        The start. Its seed, device and ``calibrate`` hold for the wrapper too.
    pool : "mixed" or "unseen"
        ``"mixed"``: the pool may hold any classes. ``"unseen"``: it is known to hold unseen classes only, as
        in the papers, which tells the model something that a user rarely knows.
    cautious : bool
        Use what was learnt only for the unseen classes whose samples stand out in the pool as a group of their
        own. In a mixed pool that group may be of a class that the table lacks, so there every unseen class also
        keeps its inductive score, and takes the better of the two. The papers trust the pool.

    Attributes
    ----------
    inductive_, model_ : models
        The model before and after it saw the pool.
    confirmed_, anchored_ : bool arrays of shape (n_classes,)
        The unseen classes that were found in the pool, and those that keep their inductive score.
    rounds_ : list of Round
        The pool's pseudo-labels, their confidence, and which were kept, in each round.
    """

    pool: Literal["mixed", "unseen"] = "mixed"
    cautious: bool = True

    __metadata_request__fit = {"unlabeled": True, "text_features": True}  # noqa: RUF012
    needs: ClassVar[tuple[type[ZeroShotClassifier], str]] = (ZeroShotClassifier, "an inductive method")

    def _adapt(self, model: Any, task: Task, pool: Pool) -> tuple[Any, list[Round]]:
        """Return a model that has learnt from the pool. ``model`` is a copy, free to change."""
        raise NotImplementedError

    def check_settings(self) -> None:
        super().check_settings()
        if isinstance(self.model, Transductive) or not isinstance(self.model.method, self.needs[0]):
            raise InputError(f"{type(self).__name__} wraps {self.needs[1]}, not {self.model!r}.")

    def fit(
        self,
        X: Any,
        y: Any,
        attributes: Any = None,
        unlabeled: Any = None,
        *,
        text_features: Any = None,
        origin: dict[str, Any] | None = None,
    ) -> Self:
        """Train as the inductive model does, then learn from the features in ``unlabeled``.

        In a Pipeline, pass ``transform_input=["unlabeled"]``, so that the pool goes through the earlier steps too.
        """
        self.check_settings()
        task = Task.checked(X, y, attributes, origin, text_features)
        features = self._checked_pool(task, unlabeled)
        start, task, rehearsals = self.model.fit_task(task)
        fitted, pool = self._adapted(start, task, features, np.ones_like(task.seen))

        trials, adapted = [], []
        for model, training, validation, _ in rehearsals if start.method.calibrate else ():
            hidden = ~training.seen[validation.y]
            unlabeled = validation.take(hidden if self.pool == "unseen" else slice(None)).X.numpy()
            trial, trial_pool = self._adapted(model, training, unlabeled, training.seen | validation.seen)
            trials.append((trial, trial_pool))
            adapted.append(Rehearsal.scored(trial.model_, training, validation))
        if adapted:
            fitted.model_.calibrate_on(task, adapted)

        fitted._confirm(task, pool)
        guarded = []
        for (trial, trial_pool), (_, training, validation, _) in zip(trials, adapted, strict=True):
            trial._confirm(training, trial_pool)
            guarded.append(Rehearsal.scored(trial, training, validation))
        if guarded:
            fitted._validate(task, guarded)
        if not fitted.confirmed_.any():
            warnings.warn(
                "No unseen class stands out in the pool, so the model stays inductive.", stacklevel=2
            )
        return self._become(fitted)

    def _checked_pool(self, task: Task, unlabeled: Any) -> np.ndarray:
        if unlabeled is None:
            raise InputError(
                f"{type(self).__name__} needs a pool: pass its features as fit(..., unlabeled=)."
            )
        if task.seen.all():
            raise InputError("Every class in attributes has samples in y. Add rows for the unseen classes.")
        blank = self.fresh()
        blank._note_task(task)
        features = blank.checked_features(unlabeled, "The unlabeled pool")
        if called_by_pipeline_without("unlabeled"):
            raise InputError(
                "In a Pipeline, the unlabeled pool would skip the earlier steps. Enable metadata routing and pass "
                "Pipeline(..., transform_input=['unlabeled']), or transform X and the pool before fitting."
            )
        return features

    def _adapted(
        self, start: Any, task: Task, features: np.ndarray, present: np.ndarray
    ) -> tuple[Self, Pool]:
        """Return a copy that has learnt from these features, which are of the ``present`` classes at most."""
        wrapper, method = self.fresh(), start.method
        wrapper._note_task(task)
        wrapper.inductive_, wrapper.pool_signatures_ = start, row_signatures(features)
        whitener = method.scaler_
        if method.preprocess != "whiten":
            recipe = choose_scalings(task, "auto", "range")["feature_scaling"]
            whitener = FeatureScaler.fit(task.X, recipe).whiten(task.X, task.labels, "auto", method.shrinkage)
        order = wrapper.pool_signatures_.argsort(kind="stable")  # so that the pool's own order is irrelevant
        pool = Pool(features[order], present & ~task.seen if self.pool == "unseen" else present, whitener)
        wrapper.model_, rounds = wrapper._adapt(deepcopy(start), task, pool)
        wrapper.model_.measure_scores(task)
        wrapper.rounds_ = [Round(*(values[order.argsort()] for values in vars(r).values())) for r in rounds]
        return wrapper, pool

    def _confirm(self, task: Task, pool: Pool) -> None:
        """Decide for which unseen classes the adapted model is used, and for which the inductive one."""
        self.confirmed_ = ~self.seen_
        if self.cautious:
            labels, prior = pool.probabilities(self.model_).argmax(1), pool.probabilities(self.inductive_)
            points, X = pool.whitener(torch.from_numpy(pool.X)), pool.whitener(task.X)
            strength = evidence(points, labels, prior, torch.from_numpy(self.seen_), X, task.labels)
            self.confirmed_ = padded(
                confirmed(strength[~self.seen_ & pool.classes]).numpy(), ~self.seen_ & pool.classes
            )
        self.anchored_ = ~self.seen_ & (~self.confirmed_ | (self.cautious and self.pool == "mixed"))
        if not self.confirmed_.any():
            self.model_: Any = self.inductive_
        self.penalty_, self.temperature_ = self.model_.penalty_, self.model_.temperature_
        self.penalty_shares_ = self.model_.penalty_shares_
        self.measure_scores(task)

    def _class_scores(self, X: np.ndarray) -> np.ndarray:
        """Score as the adapted model does. An anchored class may also lead or trail the others as it did before."""
        scores = self.model_.raw_scores(X)
        if not (self.anchored_.any() and self.confirmed_.any()):
            return scores
        now = self.penalised(scores)
        before = self.inductive_.decision_function(X) * (self.temperature_ / self.inductive_.temperature_)
        best_now, best_before = (each[:, ~self.anchored_].max(1, keepdims=True) for each in (now, before))
        adapted = np.where(self.seen_ | self.confirmed_, scores, -np.inf)
        inductive = before - best_before + best_now - HANDICAP * self.temperature_ * self.confirmed_
        return np.maximum(adapted, np.where(self.anchored_, inductive, -np.inf)).astype(scores.dtype)

    def extend(self, attributes: pd.DataFrame, text_features: pd.DataFrame | None = None) -> np.ndarray:
        """The pool said nothing of the new classes, so they have their inductive scores only."""
        self.inductive_.extend(attributes, text_features)
        attributes = self.inductive_.attributes_.loc[attributes.index]  # with any that names have filled in
        if self.model_ is not self.inductive_:
            self.model_.extend(attributes, text_features)
        old = super().extend(attributes)
        self.confirmed_, self.anchored_ = padded(self.confirmed_, old), padded(self.anchored_, old) | ~old
        return old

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


def called_by_pipeline_without(argument: str) -> bool:
    """Say whether a Pipeline is fitting this model, and hands it ``argument`` untransformed.

    scikit-learn gives a last step no other way to know that its samples have been through earlier steps.
    """
    callers = (
        frame.f_locals.get("self") for frame, _ in traceback.walk_stack(None) if frame.f_code.co_name == "fit"
    )
    pipelines = (each for each in callers if isinstance(each, sklearn.pipeline.Pipeline) and len(each) > 1)
    return any(argument not in (each.transform_input or ()) for each in pipelines)


def labelling(model: Predictor, probabilities: Tensor, kept: Tensor | None = None) -> Round:
    """Describe the pool's probabilities. Without ``kept``, every sample is."""
    (first, second), (best, _) = (part.T.cpu() for part in probabilities.topk(2))
    mask = np.ones(len(first), bool) if kept is None else kept.cpu().numpy()
    return Round(model.classes_[best.numpy()], first.numpy(), (first / second).numpy(), mask)
