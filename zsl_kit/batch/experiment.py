"""Train one model and judge it, on the test set if there is one, and otherwise on held-out folds."""

import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from sklearn.base import clone

from zsl_kit.analysis.estimates import Estimate
from zsl_kit.analysis.scores import Scores
from zsl_kit.batch.folder import MODEL, check_free
from zsl_kit.core.predictor import Predictor
from zsl_kit.data import Dataset
from zsl_kit.diagnosis.mistakes import Trial
from zsl_kit.errors import InputError
from zsl_kit.evaluation import estimate_from, evaluate, fit_on, held_out_trials
from zsl_kit.inspection.sampling import within_classes
from zsl_kit.methods.transductive.base import Transductive

REPORT_BYTES = 10_000_000  # plotly's script, and the figures in the page and in the notebook
SAMPLES_TO_TRY = 200


@dataclass(frozen=True, eq=False)
class Experiment:
    """A model that was trained on all of ``data.train``, and what is known of how good it is.

    ``trials`` are the fitted models and data sets that ``scores`` come from. ``baseline`` holds the scores
    of the classes' names alone on the same samples, if the model uses names.
    """

    model: Any
    data: Dataset
    trials: list[Trial]
    scores: Scores | None
    baseline: Scores | None
    fit_seconds: float

    @classmethod
    def run(cls, model: Any, data: Dataset) -> Self:
        """Fit ``model`` and score it. Folds come first, so that data too small for them is refused early."""
        tested = bool(len(data.test))
        if isinstance(model, Transductive) and not tested and data.unlabeled is None:
            raise InputError(
                f"{data.name} has no pool: neither unlabeled/ nor unlabeled.csv, nor a test set. "
                "Add one, or leave transductive out."
            )
        trials = [(model, data)] if tested else list(held_out_trials(model, data))
        start = time.perf_counter()
        fit_on(model, data)
        seconds = time.perf_counter() - start
        return cls(model, data, trials, _scores(trials, data), None, seconds)

    @property
    def estimated(self) -> bool:
        """Whether the scores come from folds, and not from a test set."""
        return isinstance(self.scores, Estimate)


def _scores(trials: list[Trial], data: Dataset) -> Scores | None:
    if not trials:
        return None
    return evaluate(*trials[0]) if len(data.test) else estimate_from(trials, data)


def layers_of(model: Any) -> list[Any]:
    """Return a model's wrappers, the outermost first, and then the method itself."""
    inner = getattr(model, "model", None)
    return [model, *layers_of(inner)] if isinstance(inner, Predictor) else [model]


def check_can_keep(model: Any, data: Dataset, out: str | Path) -> None:
    """Raise InputError now, and not after the training, if the model could not be saved in ``out``.

    What a method stores is known only once it is fitted, so a copy is fitted on a few samples, for one epoch.
    """
    model = layers_of(model)[-1]  # a wrapper adds nothing that cannot be saved
    quick = {
        name: value for name, value in {"epochs": 1, "calibrate": False}.items() if name in model.get_params()
    }
    few = data.train.take(within_classes(data.train.y, max(SAMPLES_TO_TRY, 2 * len(data.seen_classes))))
    size = 0
    try:
        with warnings.catch_warnings(action="ignore"):
            trial = fit_on(clone(model).set_params(**quick), replace(data, train=few))
    except Exception:  # perhaps only for want of samples: the real fit will tell
        trial = None
    if trial is not None:
        with TemporaryDirectory(dir=check_free(out)) as folder:
            trial.save(path := Path(folder, MODEL))
            size = path.stat().st_size
    check_free(out, room=REPORT_BYTES + 2 * size)
