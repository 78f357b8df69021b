"""A model and a data set in, scores out."""

import numpy as np

from zsl_kit.analysis.scores import Scores, score_matrix
from zsl_kit.data import Dataset
from zsl_kit.data.checks import positions
from zsl_kit.errors import InputError, listed
from zsl_kit.methods.predictor import Predictor


def scored_test_set(model: Predictor, data: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the uncalibrated scores of ``data.test``, each sample's true column, and the seen columns."""
    test = data.test
    if not len(test):
        raise InputError(f"{data.name} has no test samples. The model's validation_ has an estimate.")
    scores = model.raw_scores(test.X)
    y = positions(test.y, model.classes_, "The test set")
    if len(leaked := np.intersect1d(data.test_unseen.y, model.classes_[model.seen_])):
        raise InputError(
            f"The model was trained on {listed(leaked)}, which {data.name} tests as unseen. "
            "Fit it on this data set's training samples."
        )
    return scores, y, model.seen_


def evaluate(model: Predictor, data: Dataset) -> Scores:
    """Score a fitted model on the test samples. Nothing is chosen or changed here."""
    return score_matrix(*scored_test_set(model, data), model.penalty_, model.protocol(data.test.X))
