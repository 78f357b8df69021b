"""Classes known by their names, through a pretrained model that puts samples and text in one space."""

from typing import Any, Self

import numpy as np
import pandas as pd
import sklearn
import torch

from zsl_kit.analysis.scores import class_accuracies
from zsl_kit.core.calibration import best_temperature, smoothed_h
from zsl_kit.core.estimator import ZeroShotClassifier
from zsl_kit.core.predictor import PERCENTILES, Predictor
from zsl_kit.core.regression import KernelRidge
from zsl_kit.core.rehearsal import Fit, Rehearsal, margins
from zsl_kit.core.settings import Auto, Weight
from zsl_kit.core.task import Task, class_tables
from zsl_kit.core.wrapper import Wrapper
from zsl_kit.data.checks import as_features, as_labels, positions
from zsl_kit.errors import InputError

LOGIT_SCALE = 100  # by which CLIP, and roughly SigLIP, multiply a cosine before their softmax
TEXT_WEIGHTS = (0, 0.125, 0.25, 0.5, 1, 1.5, 2.5, 4, 16)
TOLERANCE = 1.0  # points of H plus T1
MIN_TO_CALIBRATE = 20  # samples, of which one in twenty can then be called unfamiliar
NO_TEXT = "needs the features of the classes' names. Pass text_features=, or use a backbone that reads text."


def normalize(rows: Any) -> np.ndarray:
    """Return the rows at unit length. scikit-learn loads its slow preprocessing module only now."""
    return sklearn.preprocessing.normalize(rows)


def name_scores(X: np.ndarray, text_features: pd.DataFrame) -> np.ndarray:
    """Return 100 times the cosine between each sample and each class's name."""
    return LOGIT_SCALE * normalize(X) @ normalize(text_features.to_numpy(np.float32)).T


def with_new_names(known: pd.DataFrame, names: pd.Index, text_features: pd.DataFrame | None) -> pd.DataFrame:
    """Return the text features of the known classes and of the new ``names``, sorted."""
    if text_features is None:
        raise InputError(f"Adding classes to this model {NO_TEXT}")
    new = class_tables(pd.DataFrame(0, names, [0]), text_features, known.shape[1])[1]
    return pd.concat([known, new.set_axis(known.columns, axis=1)]).sort_index()  # type: ignore[union-attr]


class NearestText(Predictor):
    """Give each sample the nearest name, by cosine, as CLIP (Radford et al., 2021) does. Nothing is trained.

    This is the baseline that any method with names must beat. Samples, if there are any, only set the temperature
    of ``predict_proba`` and the scale of ``familiarity``.
    """

    __metadata_request__fit = {"text_features": True}  # noqa: RUF012
    similarity = "cosine"

    def fit(
        self,
        X: Any,
        y: Any,
        attributes: Any = None,
        text_features: Any = None,
        *,
        origin: dict[str, Any] | None = None,
    ) -> Self:
        """Note the classes. ``X`` and ``y`` may be empty or None, and so may ``attributes``."""
        if text_features is None:
            raise InputError(f"NearestText {NO_TEXT}")
        has_samples = X is not None and np.shape(X)[0] > 0
        features = (
            as_features(X) if has_samples else np.empty((0, pd.DataFrame(text_features).shape[1]), np.float32)
        )
        table, text = class_tables(attributes, text_features, features.shape[1])
        rows = np.arange(len(features))
        labels = positions(as_labels(y, len(features)), table.index) if has_samples else rows
        model = self.fresh()
        model._note_task(Task(features, rows, labels, rows, table, text, origin=origin or {}))
        model.text_features_ = text
        if len(features) >= MIN_TO_CALIBRATE:
            scores = model.raw_scores(features)
            model.temperature_ = best_temperature([(scores, labels)])
            model.usual_fits_ = np.quantile(model._fit_to_best_class(scores), PERCENTILES)
        return self._become(model)

    @property
    def uses_text(self) -> bool:
        return True

    @property
    def method(self) -> Self:
        """The model itself, which wraps no other."""
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return the samples at unit length."""
        return normalize(self.checked_features(X))

    def prototypes(self, rows: Any = None) -> np.ndarray:
        """Return the names' features at unit length, for these classes. Default: ``classes_``."""
        self._require_fit()
        chosen = slice(None) if rows is None else positions(np.ravel(rows), self.classes_, "rows")
        return normalize(self.text_features_.to_numpy(np.float32)[chosen])

    def extend(self, attributes: pd.DataFrame, text_features: pd.DataFrame | None = None) -> np.ndarray:
        self.text_features_: pd.DataFrame = with_new_names(
            self.text_features_, attributes.index, text_features
        )
        return super().extend(attributes.fillna(self.attributes_.mean()))

    def _class_scores(self, X: np.ndarray) -> np.ndarray:
        return name_scores(X, self.text_features_)


class WithText(Wrapper):
    r"""Any method, plus the score of the classes' names.

    .. math:: \mathrm{score}(x, c) = \log p(c \mid x) + 100 \, w \cos(x, t_c)

    The method gives :math:`p`, and :math:`t_c` is the name's row of ``text_features``. The two err in different
    ways: the method knows what your samples look like, and the pretrained model knows what the names mean.
    Among the seen classes the method knows more, so there a cosine is moved halfway to the best of theirs.

    Parameters
    ----------
    model : an inductive method
    text_weight : float or "auto"
        :math:`w`. ``"auto"`` chooses it by H plus T1 on held-out classes, so that names which tell nothing get none.
        ``text_weight_`` has the value in use.
    """

    text_weight: Weight | Auto = "auto"

    __metadata_request__fit = {"text_features": True}  # noqa: RUF012

    def check_settings(self) -> None:
        super().check_settings()
        if not isinstance(self.model, ZeroShotClassifier):
            raise InputError(
                f"WithText wraps a method such as Kriging(), inside any other wrapper, not {self.model!r}."
            )
        if self.text_weight == "auto" and not self.model.calibrate:
            raise InputError(
                "With calibrate=False no classes are held out, so give text_weight a number, such as 1."
            )

    def fit(
        self,
        X: Any,
        y: Any,
        attributes: Any = None,
        text_features: Any = None,
        *,
        origin: dict[str, Any] | None = None,
    ) -> Self:
        """Train the method, and weigh the names beside it. With no ``attributes``, the names serve as those too.

        ``text_features`` is a DataFrame indexed by class, with a row for each name in the space of ``X``.
        """
        self.check_settings()
        if text_features is None:
            raise InputError(f"WithText {NO_TEXT}")
        return self._become(self.fit_task(Task.checked(X, y, attributes, origin, text_features)).model)

    def fit_task(self, task: Task) -> Fit:
        if task.text_features is None:
            raise InputError(f"WithText {NO_TEXT}")
        inner, task, rehearsals = self.model.fit_task(task)
        if not inner.calibrate:
            return Fit(self._around(inner, task, self.text_weight), task, [])

        by_name = [name_scores(each.validation.X.numpy(), each.training.text_features) for each in rehearsals]

        def rehearsed(weight: Any) -> list[Rehearsal]:
            trials = []
            for (method, training, validation, scores), names in zip(rehearsals, by_name, strict=True):
                model = self._around(method, training, weight)
                trials.append(Rehearsal(model, training, validation, model._fused(scores, names)))
            return trials

        def merit(weight: float) -> float:
            table = margins(rehearsed(weight))
            return smoothed_h(table).max() + class_accuracies(table)["t1"].mean()

        weight = self.text_weight
        if weight == "auto":  # where the folds hardly tell weights apart, lean on the pretrained model
            merits = {each: merit(each) for each in TEXT_WEIGHTS}
            weight = max(each for each in merits if merits[each] >= max(merits.values()) - TOLERANCE)
        model, rehearsals = self._around(inner, task, weight), rehearsed(weight)
        model.measure_scores(task)
        for each in rehearsals:
            each.model.measure_scores(each.training)
        model.calibrate_on(task, rehearsals)
        return Fit(model, task, rehearsals)

    @property
    def uses_text(self) -> bool:
        return True

    def extend(self, attributes: pd.DataFrame, text_features: pd.DataFrame | None = None) -> np.ndarray:
        """A class that comes with a name alone gets the attributes that the known names predict for it."""
        text = with_new_names(self.text_features_, attributes.index, text_features)
        known, new = (
            torch.tensor(normalize(text.loc[each.index])) for each in (self.attributes_, attributes)
        )
        guesses = KernelRidge.fit(known, torch.tensor(self.attributes_.to_numpy()))(new).numpy()
        attributes = attributes.mask(attributes.isna(), guesses)
        self.model_.extend(attributes)
        self.text_features_: pd.DataFrame = text
        return super().extend(attributes)

    def _around(self, inner: ZeroShotClassifier, task: Task, weight: Any) -> Self:
        """Return an uncalibrated copy that adds the names to a fitted method."""
        model = self.fresh()
        model._note_task(task)
        model.model_, model.text_features_, model.text_weight_ = inner, task.text_features, float(weight)
        model.penalty_shares_, model.penalty_unit_ = (
            inner.penalty_shares_,
            inner.penalty_unit_ / inner.temperature_,
        )
        return model

    def _penalty_unit(self) -> float:
        return self.penalty_unit_

    def _class_scores(self, X: np.ndarray) -> np.ndarray:
        return self._fused(self.model_.raw_scores(X), name_scores(X, self.text_features_))

    def _fused(self, by_method: np.ndarray, by_name: np.ndarray) -> np.ndarray:
        best_seen = by_name[:, self.seen_].max(1, keepdims=True)
        by_name = np.where(self.seen_, (by_name + best_seen) / 2, by_name)
        return by_method / self.model_.temperature_ + self.text_weight_ * by_name
