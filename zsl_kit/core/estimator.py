"""The base class of every inductive method."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import clone
from torch import Tensor, nn
from torch.nn.functional import normalize

from zsl_kit.core.predictor import Predictor
from zsl_kit.core.preprocessing import CHUNK, AttributeScaler, FeatureScaler
from zsl_kit.core.settings import Auto, Count, Positive, Whole
from zsl_kit.core.task import Task
from zsl_kit.data.checks import as_features, in_column_order, positions
from zsl_kit.errors import DivergenceError, InputError
from zsl_kit.nn.hardware import CPU, seeded
from zsl_kit.nn.losses import squared_distances
from zsl_kit.progress import progress


def spread_out(values: Tensor, old: np.ndarray) -> Tensor:
    """Return one row for each class, given those of the ``old`` ones. The others are zero."""
    rows = values.new_zeros(len(old), *values.shape[1:])
    rows[old] = values
    return rows


class ZeroShotClassifier(Predictor):
    """Input checks, preprocessing and calibration around a method's own few lines.

    A method declares its settings as annotated class attributes and writes ``_fit``. It may then write
    ``_embed`` for samples and ``_prototypes`` for classes, both the identity here; ``similarity`` says how
    the two are compared. All three get preprocessed float32 tensors. What ``_fit`` stores under names that
    end in ``_`` is saved with the model.

    Parameters
    ----------
    preprocess : "whiten", "minmax" or None
        ``"whiten"``: whitened principal components, and attributes centred and scaled to one length.
        ``"minmax"``: features from 0 to 1, and attributes scaled to one length. None: both as given.
    n_components : int or "auto"
        Components that ``"whiten"`` keeps. ``"auto"`` is 512, or fewer on narrow or small data.
    attribute_scale : float
        The length of each row of attributes after preprocessing.
    calibrate : bool
        First fit with a fifth of the seen classes held out, to choose the penalty on seen classes and the
        temperature of ``predict_proba``.
    random_state : int or None
        Seed of every random choice. None draws one, and leaves it in ``seed_``.
    """

    preprocess: Literal["whiten", "minmax"] | None = "whiten"
    n_components: Count | Auto = "auto"
    attribute_scale: Positive = 1.0
    calibrate: bool = True
    random_state: Whole | None = 0

    similarity: ClassVar[Literal["dot", "cosine", "euclidean"]] = "dot"
    whitening_ridge: ClassVar[float] = 1.0

    def _fit(self, X: Tensor, y: Tensor, A: Tensor) -> None:
        """Learn from samples ``X``, the attributes ``A`` of the seen classes, and each sample's row ``y``."""
        raise NotImplementedError

    def _embed(self, X: Tensor) -> Tensor:
        return X

    def _prototypes(self, A: Tensor) -> Tensor:
        return A

    def _finish(self, X: Tensor, y: Tensor) -> None:
        """Prepare to score every class, once ``_fit`` is done."""
        self.prototypes_ = self._prototypes(self.A_)

    def _scores(self, X: Tensor) -> Tensor:
        points = self._embed(X)
        if self.similarity == "euclidean":
            return -squared_distances(points, self.prototypes_) / 2
        if self.similarity == "cosine":
            return normalize(points) @ normalize(self.prototypes_).T
        return points @ self.prototypes_.T

    def fit(self, X: Any, y: Any, attributes: Any = None, *, origin: dict[str, Any] | None = None) -> Self:
        """Train on samples of the seen classes.

        Parameters
        ----------
        X : array or DataFrame of shape (n_samples, n_features)
        y : array of shape (n_samples,)
            Class names or whole numbers.
        attributes : DataFrame of shape (n_classes, n_attributes)
            Indexed by class. A class with a row here and no sample in ``y`` is unseen.
        """
        self.check_settings()
        return self._become(self._fit_copy(Task.checked(X, y, attributes, origin))[0])

    def transform(self, X: Any) -> np.ndarray:
        """Return samples in the space where the model decides."""
        with torch.no_grad():
            return torch.cat([self._embed(self.scaler_(x)) for x in self._features(X).split(CHUNK)]).numpy()

    def prototypes(self, rows: Any = None) -> np.ndarray:
        """Return where the model expects classes to lie in that space, from their attributes alone.

        ``rows`` are class names, or attribute rows on the scale given to ``fit``. Default: ``classes_``.
        """
        with torch.no_grad():
            return self._prototypes(self._attribute_rows(rows)).numpy().copy()

    def _fit_copy(self, task: Task) -> tuple[Self, Self | None]:
        """Return a fitted copy, and the first rehearsal on held-out classes that calibrated it."""
        self._check_size(task)
        model, rehearsals = clone(self), []
        fresh = int(np.random.default_rng().integers(2**31))
        model.seed_ = fresh if self.random_state is None else int(self.random_state)
        turns = range(self._n_rehearsals(len(task.y)) if self._needs_rehearsal() else 0)
        for turn in progress(turns, "Calibrating", unit="fold", disable=len(turns) < 2):
            rehearsals.append(clone(self))
            rehearsals[-1].seed_ = model.seed_
            rehearsals[-1]._train(*task.hold_out(model.seed_, turn))
        model._train(task, rehearsals=rehearsals)
        return model, next(iter(rehearsals), None)

    def _check_size(self, task: Task) -> None:
        """Refuse a task that is within the general limits, but too large for this method's settings."""

    def _n_rehearsals(self, n_samples: int) -> int:
        return 1

    def _needs_rehearsal(self) -> bool:
        return self.calibrate

    def _train(
        self,
        task: Task,
        fold: Task | None = None,
        rehearsals: Sequence[Self] = (),
        scaler: FeatureScaler | None = None,
    ) -> None:
        """Train in place: as a rehearsal that is judged on ``fold``, or for good, after such a one."""
        self._note_task(task)
        self._stage = "rehearsal" if fold else "final fit"
        rows = torch.tensor(task.attributes.to_numpy())
        self.attribute_scaler_ = AttributeScaler.fit(rows[task.seen], self.preprocess, self.attribute_scale)
        self.A_ = self.attribute_scaler_(rows)
        self.scaler_ = scaler or FeatureScaler.fit(
            task.X, self._labels(task), self.preprocess, self.n_components, self.whitening_ridge
        )
        device = self._device()
        with seeded(self.seed_, device), torch.no_grad():
            self._move(device)
            self._learn(*self._tensors(task), fold, next(iter(rehearsals), None))
            self._move(CPU)
        probe = task.features[task.rows[:: 1 + len(task.rows) // 1000]]
        if not np.isfinite(scores := self.raw_scores(probe)).all():
            raise DivergenceError(
                "Training diverged: the model's scores are not finite. "
                "Lower learning_rate if there is one, or scale the features with preprocess='whiten'."
            )
        if fold and self.calibrate:
            self._calibrate(fold)
        if rehearsals and self.calibrate:  # more classes can change the size of a method's scores
            now, carried = scores.std(axis=1).mean(), []
            for rehearsal in rehearsals:
                then = rehearsal.raw_scores(probe).std(axis=1).mean()
                ratio = float(now / then) if now and then else 1.0
                carried.append((ratio * rehearsal.penalty_, ratio * rehearsal.temperature_))
            self.penalty_, self.temperature_ = np.mean(carried, axis=0).tolist()
            self.validation_ = rehearsals[0].validation_

    def _learn(self, X: Tensor, y: Tensor, fold: Task | None, rehearsal: Self | None) -> None:
        with torch.enable_grad():
            self._fit(X, y, self.A_[self.seen_])
        self._finish(X, y)

    def _extend(self, new: pd.DataFrame, learn: bool = True) -> np.ndarray:
        old = super()._extend(new)
        self.A_ = self.attribute_scaler_(torch.tensor(self.attributes_.to_numpy()))
        with seeded(self.seed_):
            self._score_new_classes(old, learn)
        return old

    def _score_new_classes(self, old: np.ndarray, learn: bool) -> None:
        """Do again what ``_finish`` did, with no samples. ``A_`` has rows for the new classes already."""
        self.prototypes_ = self._prototypes(self.A_)

    def _labels(self, task: Task) -> Tensor:
        """Return each sample's position among the seen classes."""
        return torch.from_numpy((task.seen.cumsum() - 1)[task.y])

    def _tensors(self, task: Task) -> tuple[Tensor, Tensor]:
        """Return the preprocessed samples and their labels, on the device that the model is on."""
        return self.scaler_(task.X).to(self.A_.device), self._labels(task).to(self.A_.device)

    def _device(self) -> torch.device:
        return CPU

    def _move(self, device: torch.device) -> None:
        for name, value in vars(self).items():
            if isinstance(value, nn.Module):
                value.to(device).eval()
            elif isinstance(value, Tensor):  # packed as a loaded model has it, so that both round alike
                setattr(self, name, value.detach().to(device).contiguous())

    def _class_scores(self, X: Tensor) -> Tensor:
        return self._scores(self.scaler_(X))

    def _attribute_rows(self, rows: Any) -> Tensor:
        """Return preprocessed attributes for class names, or for rows such as those given to ``fit``."""
        self._require_fit()
        if rows is None:
            return self.A_
        if isinstance(rows, Mapping) or (isinstance(rows, pd.Series) and rows.dtype.kind == "f"):
            rows = pd.DataFrame([rows])
        if isinstance(rows, pd.DataFrame):
            rows = in_column_order(rows, self.attributes_.columns, "rows")
        elif np.ndim(rows) < 2 and np.asarray(rows).dtype.kind != "f":
            return self.A_[positions(np.ravel(rows), self.classes_, "rows")]
        table = as_features(rows if np.ndim(rows) == 2 else [rows], "rows")
        if table.shape[1] != self.A_.shape[1]:
            raise InputError(f"rows has {table.shape[1]} attributes, but the model has {self.A_.shape[1]}.")
        return self.attribute_scaler_(torch.tensor(table))
