"""Train one model and judge it, on the test set if there is one, and otherwise on held-out folds."""

import time
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from scipy.stats import binomtest
from sklearn.base import clone

from zsl_kit.analysis.scores import Scores, harmonic_mean
from zsl_kit.batch.folder import MODEL, check_free
from zsl_kit.data import Dataset, Split
from zsl_kit.diagnosis.mistakes import Trial
from zsl_kit.errors import InputError
from zsl_kit.evaluation import estimate_from, evaluate, fit_on, held_out_trials
from zsl_kit.inspection.sampling import within_classes
from zsl_kit.methods.build import suited_to
from zsl_kit.methods.text import NearestText
from zsl_kit.methods.transductive.base import Transductive

REPORT_BYTES = 10_000_000  # plotly's script, and the figures in the page and in the notebook
SAMPLES_TO_TRY = 200


def with_names(model: Any, data: Dataset, names: bool) -> Any:
    """Return the model to train: with the classes' names if they are wanted and the data has their features."""
    if not names:
        if model.uses_text:
            raise InputError(f"{model} works from the classes' names alone, so they cannot be turned off.")
        return model
    suited = suited_to(model, data)
    if isinstance(suited, NearestText) and suited is not model:
        warnings.warn(
            f"There are too few photos to train {model} on, so each photo gets the nearest name, untrained.",
            stacklevel=2,
        )
    return suited


@dataclass(frozen=True, eq=False)
class Experiment:
    """A model that was trained on all of ``data.train``, and what is known of how good it is.

    ``trials`` are the fitted models and data sets that the scores come from: the model itself with a test set,
    or copies of it with their folds, or none if the data has no labelled sample.
    """

    model: Any
    data: Dataset
    trials: list[Trial]
    fit_seconds: float

    @classmethod
    def run(cls, model: Any, data: Dataset) -> Self:
        """Fit ``model``. Folds come first, so that data too small for them is refused early."""
        if isinstance(model, Transductive) and not len(data.test) and data.unlabeled is None:
            raise InputError(
                f"{data.name} has no pool: neither unlabeled/ nor unlabeled.csv, nor a test set. "
                "Add one, or leave transductive out."
            )
        trials = _trials(model, data)
        start = time.perf_counter()
        fit_on(model, data)
        return cls(model, data, trials, time.perf_counter() - start)

    @property
    def estimated(self) -> bool:
        """Whether the scores come from folds, and not from a test set."""
        return len(self.trials) > 1

    @property
    def uses_names(self) -> bool:
        """Whether the classes' names count, in the model's score or as its attributes."""
        return self.model.uses_text or self.data.attributes.equals(self.data.text_features)

    @property
    def tested(self) -> Split:
        """The samples that the scores come from."""
        return self.data.test if len(self.data.test) else self.data.train

    @cached_property
    def scores(self) -> Scores | None:
        """The model's scores, with a label that says all that it saw."""
        scores = self._judged(self.trials)
        if scores and self.estimated and isinstance(self.model, Transductive):
            pool = f"transductive, {self.model.pool} pool, which in each fold was its held-out samples"
            return replace(scores, protocol=f"{scores.protocol}; {pool}")
        return scores

    @cached_property
    def baseline(self) -> Scores | None:
        """The scores of the names alone on the same samples, for a model that adds something to them."""
        if not self.uses_names or isinstance(self.model, NearestText):
            return None
        return self._judged([(fit_on(NearestText(), data), data) for _, data in self.trials])

    @cached_property
    def before_pool(self) -> Scores | None:
        """The scores that a transductive model had before it saw its pool."""
        if not isinstance(self.model, Transductive):
            return None
        return self._judged([(model.inductive_, data) for model, data in self.trials])

    @property
    def interval(self) -> dict[str, tuple[float, float]] | None:
        """A 90% range for each score. That of a test set allows only for the luck of its samples."""
        if self.scores is None or self.estimated:
            return getattr(self.scores, "interval", None)
        _, data = self.trials[0]
        parts = {"t1": data.test_unseen, "u": data.test_unseen, "s": data.test_seen}
        ends = {name: wilson(getattr(self.scores, name), part.y) for name, part in parts.items()}
        low, high = harmonic_mean(np.array(ends["u"]), np.array(ends["s"]))
        return ends | {"h": (low, high)}

    def _judged(self, trials: list[Trial]) -> Scores | None:
        if self.estimated:
            return estimate_from(trials, self.data)
        return evaluate(*trials[0]) if trials else None


def _trials(model: Any, data: Dataset) -> list[Trial]:
    if len(data.test):
        return [(model, data)]
    try:
        return list(held_out_trials(model, data))
    except InputError:
        if not isinstance(model, NearestText):
            raise
    # Too few samples for folds. But this model learns nothing from them, so they can all serve as a test.
    return [(model, replace(data, test_seen=data.train))] if len(data.train) else []


def wilson(accuracy: float, y: np.ndarray) -> tuple[float, float]:
    """Return Wilson's 90% interval, in percent, for a mean per-class accuracy on samples of the classes ``y``.

    A small class counts as much as a large one, so an uneven test set is worth fewer samples than it has.
    """
    if not len(y):
        return np.nan, np.nan
    counts = np.unique(y, return_counts=True)[1]
    worth = round(len(counts) ** 2 / (1 / counts).sum())
    low, high = binomtest(round(accuracy / 100 * worth), worth).proportion_ci(0.9, "wilson")
    return 100 * low, 100 * high


def check_can_keep(model: Any, data: Dataset, out: str | Path) -> None:
    """Raise InputError now, and not after the training, if the model could not be saved in ``out``.

    What a method stores is known only once it is fitted, so a copy is fitted on a few samples, for one epoch.
    """
    model = model.method  # a wrapper adds nothing that cannot be saved
    quick = {
        name: value for name, value in {"epochs": 1, "calibrate": False}.items() if name in model.get_params()
    }
    rows = within_classes(data.train.y, max(SAMPLES_TO_TRY, 2 * len(data.seen_classes)))
    size = 0
    try:
        with warnings.catch_warnings(action="ignore"):
            trial = fit_on(clone(model).set_params(**quick), replace(data, train=data.train.take(rows)))
    except Exception:  # perhaps only for want of samples: the real fit will tell
        trial = None
    if trial is not None:
        with TemporaryDirectory(dir=check_free(out)) as folder:
            trial.save(path := Path(folder, MODEL))
            size = path.stat().st_size
    check_free(out, room=REPORT_BYTES + 2 * size)
