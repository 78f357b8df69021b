"""Choose how to scale features and attributes, by a quick trial on held-out classes and samples."""

from itertools import product
from typing import Any, get_args

import numpy as np
import torch
from scipy.special import stdtrit
from torch import Tensor

from zsl_kit.core.preprocessing import AttributeScaler, AttributeScaling, FeatureScaler, FeatureScaling
from zsl_kit.core.regression import KernelRidge
from zsl_kit.core.statistics import class_means
from zsl_kit.core.task import Task
from zsl_kit.data.splits import MIN_CLASSES, HeldOutClasses
from zsl_kit.nn.losses import squared_distances

MAX_CLASSES, MAX_SAMPLES, MAX_WIDTH = 150, 1500, 256  # of the trial
FEW_DIMENSIONS = 4  # in fewer, a row's length says much, so the recipes that keep it are the likelier ones
TURNS, CONFIDENCE = 15, 0.95


def choose_scalings(task: Task, features: Any, attributes: Any) -> dict[str, Any]:
    """Return the two recipes to use. Each is either named already, or ``"auto"``.

    Every pair of recipes is tried with a simple model: the nearest class mean in whitened features, where
    kernel regression predicts the means of hidden classes. The likelier pair stays unless another is ahead of it
    by more than chance would explain.
    """
    trial = _small(task)
    X, y, rows = trial.X, trial.labels, torch.tensor(trial.attributes[trial.seen].to_numpy())
    feature_recipes, attribute_recipes = list(get_args(FeatureScaling)), list(get_args(AttributeScaling))
    if effective_dimensions(X) < FEW_DIMENSIONS:
        feature_recipes.sort(key=lambda recipe: recipe != "measurements")
    in_common_units = AttributeScaler.fit(rows, "range", 1.0)(torch.tensor(task.attributes.to_numpy()))
    if effective_dimensions(in_common_units) < FEW_DIMENSIONS:
        attribute_recipes.reverse()
    feature_recipes = feature_recipes if features == "auto" else [features]
    attribute_recipes = attribute_recipes if attributes == "auto" else [attributes]
    pairs = list(product(feature_recipes, attribute_recipes))
    if len(pairs) > 1 and len(rows) >= MIN_CLASSES:
        spaces = {recipe: _whitened_halves(X, y, recipe) for recipe in feature_recipes}
        turns = {recipe: _turns(AttributeScaler.fit(rows, recipe, 1.0)(rows)) for recipe in attribute_recipes}
        merits = torch.stack([_merits(*spaces[f], turns[a]) for f, a in pairs])
        pairs = [pairs[first_good_enough(merits, CONFIDENCE)]]
    return {"feature_scaling": pairs[0][0], "attribute_scaling": pairs[0][1]}


def effective_dimensions(rows: Tensor) -> float:
    """Return over how many directions the rows' variance is spread: its eigenvalues' participation ratio."""
    centred = rows[:: 1 + len(rows) // MAX_WIDTH].double()
    centred = centred - centred.mean(0)
    products = centred @ centred.T
    return (products.trace() ** 2 / products.square().sum().clamp_min(1e-300)).item()


def first_good_enough(merits: Tensor, confidence: float) -> int:
    """Return the first row of merits that a paired t-test over its columns cannot tell from the best row."""
    gaps, n = merits[merits.mean(1).argmax()] - merits, merits.shape[1]
    return int((gaps.mean(1) <= stdtrit(n - 1, confidence) * gaps.std(1) / n**0.5).int().argmax())


def _small(task: Task) -> Task:
    """Keep the classes with most samples, and the same number of samples from each, as far as they go."""
    classes = np.argsort(-task.counts, kind="stable")[:MAX_CLASSES]
    rank_in_class = np.arange(len(task.y)) - np.searchsorted(task.y, task.y)
    return task.take(np.isin(task.y, classes) & (rank_in_class < MAX_SAMPLES // task.seen[classes].sum()))


def _whitened_halves(X: Tensor, y: Tensor, recipe: FeatureScaling) -> tuple[Tensor, Tensor, Tensor]:
    """Learn a whitening and the class means from every other sample. Return the means, the rest, and its labels."""
    Z = FeatureScaler.fit(X, recipe)(X)
    if Z.shape[1] > MAX_WIDTH:  # a random projection roughly keeps distances
        Z = Z @ torch.randn(Z.shape[1], MAX_WIDTH, generator=torch.Generator().manual_seed(0))
    learn = (torch.arange(len(y)) - torch.searchsorted(y, y)) % 2 == 0
    test = ~learn | (y.bincount() == 1)[y]
    Z = FeatureScaler.fit(Z, None).whiten(Z[learn], y[learn], MAX_WIDTH, 1.0)(Z)
    return class_means(Z[learn], y[learn]), Z[test], y[test]


def _turns(A: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Hide some classes at a time. Return each turn's mask, and the weights that predict their means from all means."""
    classes, turns = torch.arange(len(A)), []
    if A.shape[1] > len(A):  # the same distances, in fewer columns
        A = torch.linalg.qr(A.T, mode="r").R.T
    for known, _ in HeldOutClasses(TURNS).split(classes, classes.numpy()):
        hidden = ~torch.isin(classes, torch.from_numpy(known))
        turns.append((hidden, KernelRidge.fit(A[~hidden], torch.eye(len(A))[~hidden])(A[hidden])))
    return turns


def _merits(means: Tensor, points: Tensor, y: Tensor, turns: list[tuple[Tensor, Tensor]]) -> Tensor:
    """Return how well each class is recognised when it is seen, plus how well when it is hidden."""
    hidden_merit, times = torch.zeros(2, len(means))
    for hidden, weights in turns:
        labels = (hidden.cumsum(0) - 1)[y[hidden[y]]]
        hidden_merit[hidden] += _reciprocal_ranks(points[hidden[y]], labels, weights @ means)
        times[hidden] += 1
    return _reciprocal_ranks(points, y, means) + hidden_merit / times


def _reciprocal_ranks(points: Tensor, y: Tensor, centres: Tensor) -> Tensor:
    """Return each class's mean of 1 / rank, where rank counts the centres that are as near as its own."""
    distances = squared_distances(points, centres)
    ranks = (distances <= distances.gather(1, y[:, None])).sum(1, keepdim=True)
    return class_means(1 / ranks, y)[:, 0]
