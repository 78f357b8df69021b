"""What every fitted model can do, inductive or not."""

import warnings
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from torch import Tensor

from zsl_kit.analysis.scores import Scores, best_of, harmonic_mean, mean_class_accuracy, score_matrix
from zsl_kit.core.calibration import best_penalty, best_temperature
from zsl_kit.core.preprocessing import CHUNK
from zsl_kit.core.settings import Configurable
from zsl_kit.core.task import Task
from zsl_kit.data.checks import as_attributes, as_features, as_labels, in_column_order, positions, twins
from zsl_kit.data.dataset import Dataset
from zsl_kit.data.limits import check_array
from zsl_kit.data.tables.additions import new_attributes
from zsl_kit.errors import InputError


class Predictor(ClassifierMixin, Configurable):
    """Calibrated predictions from class scores. They run on the CPU, wherever the model was trained.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        All classes, sorted. ``seen_`` says which had training samples.
    attributes_ : DataFrame
        Their attributes, as given.
    penalty_, temperature_ : float
        What is subtracted from the scores of seen classes, and what divides all scores before the softmax.
    validation_ : Scores or None
        Scores on the seen classes that were held out to calibrate.
    origin_ : dict
        Only if fitted on your own folder: its backbone or feature columns, and how its traits were read.
    """

    __metadata_request__fit = {"attributes": True}  # noqa: RUF012

    def _class_scores(self, X: Tensor) -> Tensor:
        """Return the uncalibrated scores of a chunk of features, as the user gave them."""
        raise NotImplementedError

    def raw_scores(self, X: Any) -> np.ndarray:
        """Return a score for each sample and each of ``classes_``, before calibration."""
        features = self._features(X)
        check_array(
            len(features), len(self.classes_), "the samples and classes", "Pass fewer samples at a time."
        )
        with torch.no_grad():
            return torch.cat([self._class_scores(x) for x in features.split(CHUNK)]).numpy()

    def decision_function(self, X: Any) -> np.ndarray:
        """Return a score for each sample and each of ``classes_``, less the penalty on seen classes."""
        scores = self.raw_scores(X)
        scores -= (self.penalty_ * self.seen_).astype(scores.dtype)
        return scores

    def predict(self, X: Any, among: Any = None) -> np.ndarray:
        """Return each sample's class, choosing among all classes or only those named."""
        best, _ = best_of(self.decision_function(X), self._mask(among))
        return self.classes_[best]

    def predict_proba(self, X: Any, among: Any = None) -> np.ndarray:
        """Return the probability of each of ``classes_``, which is 0 for those not in ``among``."""
        scores = self.decision_function(X).astype(float) / self.temperature_
        return softmax(np.where(self._mask(among), scores, -np.inf), axis=1)

    def score(self, X: Any, y: Any) -> float:
        """Return H, from 0 to 1; or the mean per-class accuracy if ``y`` is all seen or all unseen."""
        predicted = self.decision_function(X).argmax(1)
        true = positions(as_labels(y, len(predicted)), self.classes_)
        groups = [rows for rows in (self.seen_[true], ~self.seen_[true]) if rows.any()]
        accuracies = [mean_class_accuracy(true[rows], predicted[rows]) for rows in groups]
        return float(harmonic_mean(accuracies[0], accuracies[-1])) / 100

    def add_classes(self, rows: Any) -> Self:
        """Add unseen classes from their traits alone. No network is trained, and the calibration is kept.

        ``rows`` is a DataFrame indexed by class, a dict from class to traits, or the path of a trait table, of
        which the classes that the model lacks are taken. Give traits as they were given for training.
        """
        self._require_fit()
        new = new_attributes(rows, self.attributes_, getattr(self, "origin_", {}))
        as_attributes(pd.concat([self.attributes_, new]))
        extended = deepcopy(self)
        with torch.no_grad():
            extended._extend(new)
        if alike := twins(extended.attributes_, extended.seen_):
            warnings.warn(alike, stacklevel=2)
        return self._become(extended)

    def protocol(self, data: Dataset) -> str:
        """Say what the model saw of the test samples while it was fitted, to label its scores."""
        return "inductive"

    def save(self, path: str | Path) -> None:
        """Write the fitted model to a safetensors file, which :func:`load_model` reads."""
        from zsl_kit.core.storage import save_model  # which imports every method, this class included

        self._require_fit()
        save_model(self, Path(path))

    def _note_task(self, task: Task) -> None:
        """Record the classes and the width, and start out uncalibrated."""
        self.attributes_ = task.attributes
        self.classes_ = np.array(task.attributes.index.tolist())
        self.seen_ = task.seen
        self.n_features_in_ = task.features.shape[1]
        self.penalty_, self.temperature_ = 0.0, 1.0
        self.validation_: Scores | None = None
        if task.feature_names is not None:
            self.feature_names_in_ = task.feature_names
        if task.origin:
            self.origin_ = task.origin

    def _extend(self, new: pd.DataFrame, learn: bool = True) -> np.ndarray:
        """Make room for new classes in place, and return which of all classes are the old ones.

        Without ``learn``, the new classes' scores may be meaningless, but the others' must not change.
        """
        self.attributes_ = pd.concat([self.attributes_, new]).sort_index()
        seen, self.classes_ = self.classes_[self.seen_], np.array(self.attributes_.index.tolist())
        self.seen_ = np.isin(self.classes_, seen)
        return ~self.attributes_.index.isin(new.index)

    def _calibrate(self, fold: Task) -> None:
        """Calibrate on samples, of seen and unseen classes, that this model was not trained on."""
        scores = self.raw_scores(fold.X)
        self.penalty_ = best_penalty(scores, fold.y, self.seen_)
        self.temperature_ = best_temperature(scores - self.penalty_ * self.seen_, fold.y)
        self.validation_ = self._validate(fold)

    def _validate(self, fold: Task) -> Scores:
        return score_matrix(
            self.raw_scores(fold.X), fold.y, self.seen_, self.penalty_, "held-out seen classes"
        )

    def _copy_calibration(self, other: "Predictor") -> None:
        self.penalty_, self.temperature_ = other.penalty_, other.temperature_
        self.validation_ = other.validation_

    def _become(self, fitted: Self) -> Self:
        """Take over a fitted copy's state at once, so that a failed or interrupted fit changes nothing."""
        kept = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        self.__dict__ = kept | {name: value for name, value in vars(fitted).items() if name.endswith("_")}
        return self

    def _require_fit(self) -> None:
        if not hasattr(self, "classes_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit(X, y, attributes).")

    def _feature_names(self) -> list[str]:
        """Return the columns of the DataFrame or the feature table that the model was fitted on, if any."""
        return list(getattr(self, "feature_names_in_", getattr(self, "origin_", {}).get("features", [])))

    def _features(self, X: Any, what: str = "X") -> Tensor:
        self._require_fit()
        if isinstance(X, pd.DataFrame) and (columns := self._feature_names()):
            X = in_column_order(X, columns, what)
        features = as_features(X, what)
        if features.shape[1] != self.n_features_in_:
            raise InputError(
                f"{what} has {features.shape[1]} features per sample, but the model was fitted on "
                f"{self.n_features_in_}. Make the features in the same way as those for training."
            )
        return torch.from_numpy(np.require(features, requirements="W"))

    def _mask(self, among: Any) -> np.ndarray:
        if among is None:
            return np.ones(len(self.classes_), bool)
        names = [among] if np.isscalar(among) else list(among)
        if not names:
            raise InputError("among is empty. Name at least one class, or leave it out to choose among all.")
        return np.isin(np.arange(len(self.classes_)), positions(names, self.classes_, "among"))
