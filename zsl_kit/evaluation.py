"""A model and a data set in, scores out."""

import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from zsl_kit.analysis.hubness import Hubness
from zsl_kit.analysis.scores import MEANINGS, Estimate, Scores, score_matrix
from zsl_kit.analysis.shift import prototype_shift
from zsl_kit.core.predictor import Predictor
from zsl_kit.data import Dataset, Split
from zsl_kit.data.checks import positions
from zsl_kit.data.splits import MIN_CLASSES
from zsl_kit.errors import InputError, listed
from zsl_kit.inspection.hubs import Neighbourhood
from zsl_kit.methods.build import build_model
from zsl_kit.methods.transductive.base import Transductive
from zsl_kit.progress import progress

MIN_TO_ESTIMATE = MIN_CLASSES + 2  # so that each fold has enough left to calibrate


def scored_test_set(model: Predictor, data: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the uncalibrated scores of ``data.test``, each sample's true column, and the seen columns."""
    test = _test_set(data, model)
    return model.raw_scores(test.X), positions(test.y, model.classes_, "The test set"), model.seen_


def evaluate(model: Predictor, data: Dataset) -> Scores:
    """Score a fitted model on the test samples. Nothing is chosen or changed here."""
    return score_matrix(*scored_test_set(model, data), model.penalty_, model.protocol(data))


def estimate(model: Predictor, data: Dataset, folds: int = 5) -> Estimate:
    """Estimate a model's scores where there is no test set, by letting seen classes play the unseen ones.

    Each fold fits and calibrates a copy of the model without a fifth of the classes and a fifth of the other
    samples, and scores it on those. Each fold takes other classes. ``model`` is not changed.
    """
    return Estimate.of([evaluate(*trial) for trial in held_out_trials(model, data, folds)])


def held_out_trials(model: Any, data: Dataset, folds: int = 5) -> Iterator[tuple[Any, Dataset]]:
    """Yield each fold of :func:`estimate` as a fitted copy of the model, and the data that it was fitted on."""
    if not (isinstance(folds, int) and folds >= 2):
        raise InputError(f"folds must be a whole number, 2 or more, not {folds!r}.")
    if len(data.seen_classes) < MIN_TO_ESTIMATE:
        raise InputError(
            f"Estimating scores needs samples of at least {MIN_TO_ESTIMATE} classes, and {data.name} has "
            f"{len(data.seen_classes)}."
        )
    seed = getattr(getattr(model, "model", model), "random_state", 0) or 0
    for fold in progress(range(folds), "Estimating", unit="fold"):
        practice = data.held_out(seed, fold)
        if not len(practice.test_seen) or len(practice.train) == len(practice.seen_classes):
            raise InputError(
                f"{data.name} has too few different samples to estimate scores: a class needs one to train on, "
                "one to calibrate and one to test. Add more."
            )
        yield fit_on(clone(model), practice), practice


def fit_on(model: Any, data: Dataset) -> Any:
    """Fit on the training samples. A transductive wrapper gets the test features as its pool."""
    if isinstance(model, Transductive):
        return model.fit(
            data.train.X, data.train.y, data.attributes, model.test_pool(data).X, origin=data.origin
        )
    return model.fit(data.train.X, data.train.y, data.attributes, origin=data.origin)


def compare(
    models: Mapping[str, Any] | Iterable[Any], data: Dataset, seeds: int | Iterable[int] = 3
) -> pd.DataFrame:
    """Fit and score copies of several models, and return one row for each.

    Parameters
    ----------
    models : list or dict
        Estimators or names in ``METHODS``; in a dict, under the labels that their rows get.
    seeds : int or list of int
        The seeds, or how many.

    Returns
    -------
    DataFrame
        The mean over seeds of each score and of ``fit_seconds``, its standard deviation under ``NAME_std``,
        the H of the held-out classes as ``validation_h``, and the ``protocol``. Choose by ``validation_h``:
        a choice by test scores flatters them.
    """
    seeds = list(range(seeds) if isinstance(seeds, int) else seeds)
    entries = [models] if isinstance(models, str | Predictor) else models
    labelled = list(entries.items()) if isinstance(entries, Mapping) else [(str(m), m) for m in entries]
    if not labelled or not seeds:
        raise InputError("compare needs at least one model and one seed.")
    unfitted = {label: build_model(model) if isinstance(model, str) else model for label, model in labelled}
    for model in unfitted.values():
        model.check_settings()
    _test_set(data)
    rows = []
    fits = [(label, model, seed) for label, model in unfitted.items() for seed in seeds]
    for label, model, seed in progress(fits, "Comparing", unit="fit"):
        seeded = {key: seed for key in model.get_params() if key.endswith("random_state")}
        start = time.perf_counter()
        fitted = fit_on(clone(model).set_params(**seeded), data)
        row = {"model": label, "fit_seconds": time.perf_counter() - start}
        scores, validation_h = evaluate(fitted, data), getattr(fitted.validation_, "h", np.nan)
        rows.append(row | scores.to_dict() | {"validation_h": validation_h, "protocol": scores.protocol})
    runs = pd.DataFrame(rows).groupby("model", sort=False)
    summaries = {
        f"{name}{suffix}": (name, statistic)
        for name in (*MEANINGS, "validation_h", "fit_seconds")
        for suffix, statistic in (("", "mean"), ("_std", "std"))
    }
    return runs.agg(**summaries, protocol=("protocol", "first"))


def hubness(
    model: Any, data: Dataset, k: int = 1, correction: str | None = None, among: str = "unseen"
) -> Hubness:
    """Count how often each class is among a test sample's ``k`` nearest, by the model's own scores.

    ``correction`` is None, ``"cosine"``, or the transductive ``"csls"`` or ``"inverted_softmax"``.
    ``among`` is ``"unseen"``, for unseen samples and classes only, or ``"all"``.
    """
    _test_set(data, model)
    return Neighbourhood(model, data, among).hubness(k, correction)


def domain_shift(model: Any, data: Dataset) -> pd.DataFrame:
    """Return, for each tested class, how far its predicted prototype is from the mean of its test samples.

    The column ``seen`` tells the two groups apart; see :func:`prototype_shift` for the others.
    """
    test = _test_set(data, model)
    points = model.transform(test.X)
    positions(test.y, model.classes_, "The test set")
    table = prototype_shift(points, test.y, pd.DataFrame(model.prototypes(), model.classes_))
    table.insert(0, "seen", table.index.isin(model.classes_[model.seen_]))
    return table


def _test_set(data: Dataset, model: Predictor | None = None) -> Split:
    if not len(test := data.test):
        raise InputError(
            f"{data.name} has no test samples. Use zk.estimate(model, data), or try ideas on data.held_out()."
        )
    if model is not None:
        model._features(test.X[:1])
        if len(leaked := np.intersect1d(data.test_unseen.y, model.classes_[model.seen_])):
            raise InputError(
                f"The model was trained on {listed(leaked)}, which {data.name} tests as unseen. "
                "Fit it on this data set's training samples."
            )
    return test
