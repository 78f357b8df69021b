"""What every fitted model can do, whether it is a method or wraps one."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, TransformerTags

from zsl_kit.analysis.estimates import Estimate
from zsl_kit.analysis.scores import Scores, best_of, harmonic_mean
from zsl_kit.core.calibration import best_penalty, best_temperature
from zsl_kit.core.rehearsal import Fit, Rehearsal, held_out_outcomes, margins
from zsl_kit.core.settings import Configurable
from zsl_kit.core.statistics import CHUNK
from zsl_kit.core.storage import write_model
from zsl_kit.core.task import Task
from zsl_kit.data.checks import as_attributes, as_features, as_labels, in_column_order, positions, twins
from zsl_kit.data.dataset import Dataset
from zsl_kit.data.limits import check_array, check_square
from zsl_kit.data.tables.additions import new_classes
from zsl_kit.errors import DivergenceError, InputError

PROBE = 1000  # training samples on which the size of a model's scores is measured
PERCENTILES = np.linspace(0, 1, 201)


class Predictor(ClassifierMixin, Configurable):
    """Calibrated predictions from class scores. They run on the CPU, wherever the model was trained.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        All classes, sorted. ``seen_`` says which had training samples.
    attributes_ : DataFrame
        Their attributes, as given.
    penalty_, penalty_shares_ : float, array of shape (n_classes,)
        What is subtracted from the scores of seen classes, and the share of it that each class pays.
        A class with only a few samples has gained little over an unseen one, and so pays less.
    temperature_ : float
        What divides all scores before the softmax.
    validation_ : Scores or None
        Scores on the seen classes that were held out to calibrate.
    origin_ : dict
        The ``origin`` given to ``fit``, with which the model can read new photos, tables and classes.
    """

    __metadata_request__fit = {"attributes": True, "origin": True}  # noqa: RUF012

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.transformer_tags = True, TransformerTags(preserves_dtype=["float32"])
        return tags

    def _note_task(self, task: Task) -> None:
        """Record the classes and the width, and start out uncalibrated."""
        self.attributes_: pd.DataFrame = task.attributes
        self.origin_ = task.origin
        self.classes_ = np.array(task.attributes.index.tolist())
        self.seen_: np.ndarray = task.seen
        self.penalty_shares_: np.ndarray = task.seen.astype(float)
        self.n_features_in_ = task.features.shape[1]
        self.penalty_, self.temperature_, self.score_mean_, self.score_spread_ = 0.0, 1.0, 0.0, 1.0
        self.validation_: Scores | None = None
        self.usual_fits_: np.ndarray | None = None
        if task.feature_names is not None:
            self.feature_names_in_ = task.feature_names

    def raw_scores(self, X: Any) -> np.ndarray:
        """Return a score for each sample and each of ``classes_``, before calibration."""
        features = self.checked_features(X)
        check_array(
            len(features), len(self.classes_), "the samples and classes", "Pass fewer samples at a time."
        )
        return np.concatenate(
            [self._class_scores(features[i : i + CHUNK]) for i in range(0, len(features), CHUNK)]
        )

    def decision_function(self, X: Any) -> np.ndarray:
        """Return a score for each sample and each of ``classes_``, less the penalty on seen classes."""
        return self.penalised(self.raw_scores(X))

    def predict(self, X: Any, among: Any = None) -> np.ndarray:
        """Return each sample's class, choosing among all classes or only those named."""
        best, _ = best_of(self.decision_function(X), self._mask(among))
        return self.classes_[best]

    def predict_proba(self, X: Any, among: Any = None) -> np.ndarray:
        """Return the probability of each of ``classes_``, which is 0 for those not in ``among``."""
        scores = self.decision_function(X).astype(float) / self.temperature_
        return softmax(np.where(self._mask(among), scores, -np.inf), axis=1)

    def familiarity(self, X: Any) -> np.ndarray:
        """Return, from 0 to 1, the share of held-out samples that fitted their best class worse than each sample.

        Probabilities only compare the known classes. This says whether any of them fits: about one ordinary
        sample in twenty is under 0.05. It is NaN for a model that held nothing out.
        """
        fits = self._fit_to_best_class(self.decision_function(X))
        if self.usual_fits_ is None:
            return np.full(len(fits), np.nan)
        return np.interp(fits, self.usual_fits_, PERCENTILES)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return H, from 0 to 1; or the mean per-class accuracy if ``y`` is all seen or all unseen."""
        predicted = self.decision_function(X).argmax(1)
        true = positions(as_labels(y, len(predicted)), self.classes_)
        weights = np.ones(len(true)) if sample_weight is None else np.asarray(sample_weight, float)
        totals, hits = (
            np.bincount(true, w, len(self.seen_)) for w in (weights, weights * (true == predicted))
        )
        groups = [(totals > 0) & self.seen_, (totals > 0) & ~self.seen_]
        accuracies = [np.mean(hits[group] / totals[group]) for group in groups if group.any()]
        return float(harmonic_mean(accuracies[0], accuracies[-1]))

    def add_classes(
        self,
        rows: Any,
        text_features: Any = None,
        *,
        backbone: str | Path | None = None,
        device: str = "auto",
    ) -> Self:
        """Add unseen classes from their description alone. The scores of the other classes do not change.

        Parameters
        ----------
        rows : DataFrame indexed by class, dict from class to traits, path of a table, or list of names
            Give traits as they were given for training. Of a table, the classes that the model lacks are taken.
            Names alone will do for a model that uses them.
        text_features : DataFrame, optional
            For a model that uses names, but was not fitted on a folder: the new names' features.
        backbone, device : optional
            Where the model's backbone is now, if it has moved, and where it should run.
        """
        self._require_fit()
        attributes, text = new_classes(rows, self.attributes_, self.origin_, backbone, device)
        known = self.attributes_.to_numpy()
        if (
            "traits" not in self.origin_
            and 0 <= known.min() <= known.max() <= 1
            and attributes.max(axis=None) > 2
        ):
            raise InputError(
                f"The model's attributes run from 0 to 1, but the new ones reach {attributes.max(axis=None):g}. "
                "Scale them alike or, for a data set from a folder, fit with zk.fit_on(model, data), after which "
                "the model reads traits as the table had them."
            )
        check_square(len(self.classes_) + len(attributes), "classes", "Add fewer.")
        extended = deepcopy(self)
        extended.extend(attributes, text if text_features is None else as_attributes(text_features))
        if not self.uses_text and (alike := twins(extended.attributes_, extended.seen_)):
            warnings.warn(alike, stacklevel=2)
        return self._become(extended)

    def protocol(self, data: Dataset) -> str:
        """Say what the model saw of the test samples while it was fitted, to label its scores."""
        return "inductive"

    def save(self, path: str | Path) -> None:
        """Write the fitted model to a safetensors file, which :func:`load_model` reads."""
        self._require_fit()
        write_model(self, Path(path))

    @property
    def uses_text(self) -> bool:
        """Whether the model scores the features of the classes' names."""
        return False

    @property
    def feature_names(self) -> list[str]:
        """The columns of the DataFrame or the feature table that the model was fitted on, if any."""
        return list(getattr(self, "feature_names_in_", getattr(self, "origin_", {}).get("features", [])))

    def checked_features(self, X: Any, what: str = "X") -> np.ndarray:
        """Return samples as a float32 array with the columns that the model was fitted on, or say what is wrong."""
        self._require_fit()
        if isinstance(X, pd.DataFrame) and self.feature_names:
            X = in_column_order(X, self.feature_names, what)
        features = as_features(X, what)
        if features.shape[1] != self.n_features_in_:
            raise InputError(
                f"{what} has {features.shape[1]} features per sample, but the model was fitted on "
                f"{self.n_features_in_}. Make the features in the same way as those for training."
            )
        return np.require(features, requirements="W")

    # Besides the methods above, a wrapper uses only the next five of the model that it wraps.

    def fit_task(self, task: Task) -> Fit:
        """Fit and calibrate a copy of the model."""
        raise NotImplementedError

    def measure_scores(self, task: Task) -> None:
        """Note the usual level and spread of the scores, and refuse to go on if they are broken."""
        scores = self.raw_scores(task.thinned(PROBE).X)[:, self.seen_]
        if not np.isfinite(scores).all():
            raise DivergenceError(
                "Training diverged: the model's scores are not finite. Lower learning_rate, if any."
            )
        self.score_mean_, self.score_spread_ = float(scores.mean()), float(scores.std(axis=1).mean()) or 1.0
        self.penalty_unit_ = self._penalty_unit()

    def penalised(self, raw_scores: np.ndarray) -> np.ndarray:
        """Return raw scores less each class's share of the penalty."""
        return raw_scores - (self.penalty_ * self.penalty_shares_).astype(raw_scores.dtype)

    def calibrate_on(self, task: Task, rehearsals: Sequence[Rehearsal]) -> None:
        """Choose the penalty and the temperature on the rehearsals' pooled folds, for them and for this model.

        Both are chosen as multiples of the size of a model's scores, which ``measure_scores`` must have noted, since
        it differs from one fit to the next.
        """
        models = [self, *(each.model for each in rehearsals)]
        for _ in range(2):  # where classes pay different shares, the penalty also decides among the seen ones
            penalty = best_penalty(margins(rehearsals))
            for model in models:
                model.penalty_ = penalty * model.penalty_unit_
        temperature = best_temperature(
            [(each.scores / each.model.score_spread_, each.validation.y) for each in rehearsals]
        )
        for model in models:
            model.temperature_ = temperature * model.score_spread_
        self._validate(task, rehearsals)

    def extend(self, attributes: pd.DataFrame, text_features: pd.DataFrame | None = None) -> np.ndarray:
        """Add classes in place, and return which of all classes are the old ones."""
        if attributes.isna().any(axis=None):
            raise InputError(
                f"This {type(self).__name__} knows classes by their traits, so a name is not enough."
            )
        self.attributes_ = as_attributes(pd.concat([self.attributes_, attributes])).sort_index()
        self.classes_ = np.array(self.attributes_.index.tolist())
        old = ~self.attributes_.index.isin(attributes.index)
        self.seen_, self.penalty_shares_ = padded(self.seen_, old), padded(self.penalty_shares_, old)
        return old

    def _class_scores(self, X: np.ndarray) -> np.ndarray:
        """Return the uncalibrated scores of a chunk of checked features."""
        raise NotImplementedError

    def _penalty_unit(self) -> float:
        """Return the size of score that the best penalty is proportional to."""
        return self.score_spread_

    def _fit_to_best_class(self, scores: np.ndarray) -> np.ndarray:
        return (scores.max(1) - self.score_mean_) / self.score_spread_

    def _validate(self, task: Task, rehearsals: Sequence[Rehearsal]) -> None:
        """Record how the calibrated rehearsals do, and how well their held-out samples fit a class."""
        n_seen, n_unseen = int(task.seen.sum()), int((~task.seen).sum())
        folds = [
            held_out_outcomes(each.model, each.scores, each.validation.y, n_unseen) for each in rehearsals
        ]
        self.validation_ = Estimate.of(folds, n_seen, n_unseen, "held-out seen classes")
        fits = [each.model._fit_to_best_class(each.scores) for each in rehearsals]
        self.usual_fits_ = np.quantile(np.concatenate(fits), PERCENTILES)

    def _become(self, fitted: Self) -> Self:
        """Take over a fitted copy's state at once, so that a failed or interrupted fit changes nothing."""
        kept = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        self.__dict__ = kept | {name: value for name, value in vars(fitted).items() if name.endswith("_")}
        return self

    def _require_fit(self) -> None:
        if not hasattr(self, "classes_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit(X, y, attributes).")

    def _mask(self, among: Any) -> np.ndarray:
        if among is None:
            return np.ones(len(self.classes_), bool)
        names = [among] if np.isscalar(among) else list(among)
        if not names:
            raise InputError("among is empty. Name at least one class, or leave it out to choose among all.")
        return np.isin(np.arange(len(self.classes_)), positions(names, self.classes_, "among"))


def padded(values: np.ndarray, old: np.ndarray) -> np.ndarray:
    """Return one row for each class, given those of the ``old`` ones. The others are zero."""
    rows = np.zeros((len(old), *values.shape[1:]), values.dtype)
    rows[old] = values
    return rows
