"""A model and a data set in, scores out."""

import math
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from zsl_kit.analysis.estimates import Estimate
from zsl_kit.analysis.hubness import Hubness
from zsl_kit.analysis.scores import Scores, score_matrix
from zsl_kit.analysis.shift import prototype_shift
from zsl_kit.core.predictor import Predictor
from zsl_kit.core.rehearsal import before_penalty, held_out_outcomes
from zsl_kit.data import Dataset, Split
from zsl_kit.data.checks import positions
from zsl_kit.data.splits import MIN_CLASSES, MIN_TO_ESTIMATE
from zsl_kit.errors import InputError, listed
from zsl_kit.inspection.hubs import Neighbourhood
from zsl_kit.methods.transductive.base import Transductive
from zsl_kit.progress import progress


def scored_test_set(model: Predictor, data: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the scores of ``data.test`` before the penalty, each sample's true column, and the seen columns."""
    test = _test_set(data, model)
    return (
        before_penalty(model, model.decision_function(test.X)),
        positions(test.y, model.classes_, "The test set"),
        model.seen_,
    )


def evaluate(model: Predictor, data: Dataset) -> Scores:
    """Score a fitted model on the test samples. Nothing is chosen or changed here."""
    return score_matrix(*scored_test_set(model, data), model.penalty_, model.protocol(data))


def estimate(model: Predictor, data: Dataset, folds: int = 5) -> Estimate:
    """Estimate a model's scores where there is no test set, by letting seen classes play the unseen ones.

    Each fold fits and calibrates a copy of the model without its share of the classes and a fifth of the other
    samples, and predicts those, with the real unseen classes as rivals. Every seen class has one turn.
    ``model`` is not changed.
    """
    return estimate_from(held_out_trials(model, data, folds), data)


def estimate_from(trials: Iterable[tuple[Predictor, Dataset]], data: Dataset) -> Estimate:
    """Pool the predictions of :func:`held_out_trials`."""
    n_seen, n_unseen = len(data.seen_classes), len(data.unseen_classes)
    folds = []
    for model, fold in trials:
        test = fold.test
        scores, y = model.decision_function(test.X), positions(test.y, model.classes_)
        folds.append(held_out_outcomes(model, scores, y, n_unseen))
    protocol = f"estimated, not tested: from {len(folds)} folds that each hold out some seen classes"
    return Estimate.of(folds, n_seen, n_unseen, protocol)


def held_out_trials(model: Any, data: Dataset, folds: int = 5) -> Iterator[tuple[Any, Dataset]]:
    """Yield each fold of :func:`estimate` as a fitted copy of the model, and the data that it was fitted on."""
    if not (isinstance(folds, Integral) and folds >= 2):
        raise InputError(f"folds must be a whole number, 2 or more, not {folds!r}.")
    n_seen = len(data.seen_classes)
    if n_seen < MIN_TO_ESTIMATE or n_seen - math.ceil(n_seen / folds) < MIN_CLASSES:
        raise InputError(
            f"Estimating scores needs samples of at least {MIN_TO_ESTIMATE} classes, with {MIN_CLASSES} left in "
            f"each fold, and {data.name} has {n_seen}."
        )
    seed = getattr(model.method, "random_state", 0) or 0
    for practice in progress(data.folds(folds, seed), "Estimating", unit="fold", total=min(folds, n_seen)):
        if not len(practice.test_seen) or len(practice.train) <= len(practice.seen_classes) + 1:
            raise InputError(
                f"{data.name} has too few different samples to estimate scores: some classes must have one to "
                "spare for calibration, and some for the test. Add more."
            )
        yield fit_on(clone(model), practice), practice


def fit_on(model: Any, data: Dataset) -> Any:
    """Fit on the training samples, with all else that the data set has and the model can use.

    A transductive wrapper's pool is ``data.unlabeled`` or, if there is none, the test features.
    """
    extras: dict[str, Any] = {"origin": data.origin}
    if model.uses_text:
        extras["text_features"] = data.text_features
    if isinstance(model, Transductive):
        extras["unlabeled"] = (model.test_pool(data) if data.unlabeled is None else data.unlabeled).X
    return model.fit(data.train.X, data.train.y, data.attributes, **extras)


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
        model.checked_features(test.X[:1])
        if len(leaked := np.intersect1d(data.test_unseen.y, model.classes_[model.seen_])):
            raise InputError(
                f"The model was trained on {listed(leaked)}, which {data.name} tests as unseen. "
                "Fit it on this data set's training samples."
            )
    return test
