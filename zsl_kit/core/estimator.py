"""The base class of every inductive method, and the one fit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from zsl_kit.core.calibration import ENOUGH_HIDDEN, ENOUGH_SAMPLES
from zsl_kit.core.predictor import Predictor
from zsl_kit.core.preprocessing import AttributeScaler, AttributeScaling, FeatureScaler, FeatureScaling
from zsl_kit.core.recipes import choose_scalings
from zsl_kit.core.rehearsal import Fit, Rehearsal
from zsl_kit.core.settings import Auto, Count, Positive, Whole
from zsl_kit.core.statistics import CHUNK
from zsl_kit.core.task import FOLDS, Task
from zsl_kit.data.checks import as_features, in_column_order, positions
from zsl_kit.errors import InputError
from zsl_kit.nn.hardware import CPU, seeded
from zsl_kit.nn.losses import squared_distances


class ZeroShotClassifier(Predictor):
    """Input checks, preprocessing and calibration around a method's own few lines.

    A method declares its settings as annotated class attributes and writes ``_fit``. It may then write
    ``_embed`` for samples and ``_prototypes`` for classes, both the identity here; ``similarity`` says how
    the two are compared. All three get preprocessed float32 tensors. What ``_fit`` stores under names that
    end in ``_`` is saved with the model.

    Parameters
    ----------
    preprocess : "whiten", "minmax" or None
        ``"whiten"``: near copies merged, both sides scaled as below, and then whitened principal components.
        ``"minmax"``: features from 0 to 1, and attributes scaled to one length. None: both as given.
    feature_scaling : "auto", "embedding", "measurements" or "deviations"
        How ``"whiten"`` scales features. ``"auto"`` chooses on held-out classes; see ``chosen_``.
    attribute_scaling : "auto", "direction", "range_direction" or "range"
        The same for attributes.
    n_components : int or "auto"
        Components that ``"whiten"`` keeps. ``"auto"`` is 512, or fewer on narrow or small data.
    attribute_scale : float
        The length of a row of attributes after preprocessing.
    calibrate : bool
        First rehearse with some seen classes held out, to choose the penalty on seen classes and the
        temperature of ``predict_proba``.
    random_state : int or None
        Seed of every random choice. None draws one, and leaves it in ``seed_``.
    """

    preprocess: Literal["whiten", "minmax"] | None = "whiten"
    feature_scaling: FeatureScaling | Auto = "auto"
    attribute_scaling: AttributeScaling | Auto = "auto"
    n_components: Count | Auto = "auto"
    attribute_scale: Positive = 1.0
    calibrate: bool = True
    random_state: Whole | None = 0

    similarity: ClassVar[Literal["dot", "cosine", "euclidean"]] = "dot"
    shrinkage: ClassVar[float] = 1.0  # of the whitening

    def fit(self, X: Any, y: Any, attributes: Any = None, *, origin: dict[str, Any] | None = None) -> Self:
        """Train on samples of the seen classes.

        Parameters
        ----------
        X : array or DataFrame of shape (n_samples, n_features)
        y : array of shape (n_samples,)
            Class names or whole numbers.
        attributes : DataFrame of shape (n_classes, n_attributes)
            Indexed by class. A class with a row here and no sample in ``y`` is unseen.
        origin : dict, optional
            A data set's ``origin``, so that the model can later read photos and tables in the same way.
        """
        self.check_settings()
        return self._become(self.fit_task(Task.checked(X, y, attributes, origin)).model)

    def fit_task(self, task: Task) -> Fit:
        # Check.
        self._check_size(task)
        seed = int(
            np.random.default_rng().integers(2**31) if self.random_state is None else self.random_state
        )

        # Preprocess: choose the recipes here. Each training fits them to its own samples.
        chosen = {}
        if self.preprocess == "whiten":
            task = task.without_copies()
            chosen = choose_scalings(task, self.feature_scaling, self.attribute_scaling)

        # Rehearse, with other classes hidden each time, until enough have been.
        rehearsals, hidden = list[Rehearsal](), np.zeros_like(task.seen)
        for training, validation in task.folds(seed) if self._max_rehearsals() else ():
            model = self._trained(training, seed, chosen, validation, rehearsals)
            rehearsals.append(Rehearsal.scored(model, training, validation))
            hidden |= task.attributes.index.isin(training.attributes.index[~training.seen]) & task.seen
            enough = hidden.sum() >= ENOUGH_HIDDEN and task.counts[hidden].sum() >= ENOUGH_SAMPLES
            if enough or len(rehearsals) == self._max_rehearsals():
                break

        # Train on everything.
        model = self._trained(task, seed, chosen, rehearsals=rehearsals)

        # Calibrate.
        if self.calibrate:
            model.calibrate_on(task, rehearsals)
        return Fit(model, task, rehearsals)

    def _trained(
        self,
        task: Task,
        seed: int,
        chosen: dict[str, Any],
        validation: Task | None = None,
        rehearsals: Sequence[Rehearsal] = (),
    ) -> Self:
        """Return a trained copy: a rehearsal that may choose its settings on ``validation``, or the final model."""
        model = self.fresh()
        model._note_task(task)
        model.seed_, model.chosen_ = seed, dict(chosen)
        model._fit_scalers(task)
        model.penalty_shares_ = model._penalty_shares(task.counts)
        with model.on_device():
            model._choose_and_fit(*model.training_tensors(task), validation, rehearsals)
        model.measure_scores(task)
        return model

    # A method writes some of the next four.

    def _fit(self, X: Tensor, y: Tensor, A: Tensor) -> None:
        """Learn from samples ``X``, the attributes ``A`` of the seen classes, and each sample's row ``y``."""
        raise NotImplementedError

    def _embed(self, X: Tensor) -> Tensor:
        return X

    def _prototypes(self, A: Tensor) -> Tensor:
        return A

    def _scores(self, X: Tensor) -> Tensor:
        points = self._embed(X)
        if self.similarity == "euclidean":
            return -squared_distances(points, self.prototypes_) / 2
        if self.similarity == "cosine":
            return normalize(points) @ normalize(self.prototypes_).T
        return points @ self.prototypes_.T

    def transform(self, X: Any) -> np.ndarray:
        """Return samples in the space where the model decides."""
        features = self.checked_features(X)
        with torch.no_grad():
            return torch.cat([self._embed(x) for x in self.preprocessed(features).split(CHUNK)]).cpu().numpy()

    def prototypes(self, rows: Any = None) -> np.ndarray:
        """Return where the model expects classes to lie in that space, from their attributes alone.

        ``rows`` are class names, or attribute rows on the scale given to ``fit``. Default: ``classes_``.
        """
        with torch.no_grad():
            return self._prototypes(self._attribute_rows(rows)).numpy().copy()

    def preprocessed(self, X: np.ndarray | Tensor) -> Tensor:
        """Return float32 features as ``_fit`` and ``_embed`` get them, on the device that the model is on."""
        return self.scaler_(torch.as_tensor(X)).to(self.A_.device)

    def training_tensors(self, task: Task) -> tuple[Tensor, Tensor]:
        """Return a task's samples and labels as ``_fit`` gets them."""
        return self.preprocessed(task.X), task.labels.to(self.A_.device)

    @property
    def method(self) -> Self:
        """The model itself. Of a wrapper, it is the method inside."""
        return self

    @contextmanager
    def on_device(self) -> Iterator[None]:
        """Keep the model on its training device inside the block, with random numbers drawn from its seed."""
        with seeded(self.seed_, self._device()), torch.no_grad():
            self._move(self._device())
            yield
            self._move(CPU)

    def extend(self, attributes: pd.DataFrame, text_features: pd.DataFrame | None = None) -> np.ndarray:
        old = super().extend(attributes)
        self.A_ = self.attribute_scaler_(torch.tensor(self.attributes_.to_numpy()))
        with seeded(self.seed_), torch.no_grad():
            self._score_new_classes(old)
        return old

    def _check_size(self, task: Task) -> None:
        """Refuse a task that is within the general limits, but too large for this method's settings."""

    def _max_rehearsals(self) -> int:
        return FOLDS if self.calibrate else 0

    def _fit_scalers(self, task: Task) -> None:
        rows, X = torch.tensor(task.attributes.to_numpy()), task.X
        recipe = self.chosen_.get("attribute_scaling", self.preprocess)
        self.attribute_scaler_ = AttributeScaler.fit(rows[task.seen], recipe, self.attribute_scale)
        self.A_ = self.attribute_scaler_(rows)
        self.scaler_ = FeatureScaler.fit(X, self.chosen_.get("feature_scaling", self.preprocess))
        if self.preprocess == "whiten":
            self.scaler_.whiten(X, task.labels, self.n_components, self.shrinkage)

    def _penalty_shares(self, counts: np.ndarray) -> np.ndarray:
        """A class with under half the usual number of samples has less say in the training, and gains less from it."""
        return np.minimum(1, 2 * counts / counts[counts > 0].mean())

    def _choose_and_fit(
        self, X: Tensor, y: Tensor, validation: Task | None, rehearsals: Sequence[Rehearsal]
    ) -> None:
        """Most methods have no setting to choose on held-out classes. :class:`Tuned` ones do."""
        with torch.enable_grad():
            self._fit(X, y, self.A_[self.seen_])
        self._score_all_classes(X, y)

    def _score_all_classes(self, X: Tensor, y: Tensor) -> None:
        """Prepare to score the unseen classes too, once ``_fit`` is done."""
        self._move(X.device)
        self.prototypes_ = self._prototypes(self.A_)

    def _score_new_classes(self, old: np.ndarray) -> None:
        """Do the same for added classes, with no samples. ``A_`` has their rows already."""
        self.prototypes_ = self._prototypes(self.A_)

    def _class_scores(self, X: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self._scores(self.preprocessed(X)).cpu().numpy()

    def _device(self) -> torch.device:
        return CPU

    def _move(self, device: torch.device) -> None:
        for name, value in vars(self).items():
            if isinstance(value, nn.Module):
                value.to(device).eval()
            elif isinstance(value, Tensor):  # packed as a loaded model has it, so that both round alike
                setattr(self, name, value.detach().to(device).contiguous())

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
