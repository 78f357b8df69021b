"""Score the defaults on the kinds of data that people really bring.

python -m benchmarks.awkward DATA_FOLDER [--only few_samples estimates ...]

The folder holds CUB2010, FLO and faults. The tests hold the same tasks to their limits.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import zsl_kit as zk
from zsl_kit.analysis.scores import harmonic_mean, mean_class_accuracy, trade_off
from zsl_kit.evaluation import scored_test_set

PAPER_FAULTS = ([1, 6, 14], [4, 7, 10], [8, 11, 12], [2, 3, 5])  # the groups that Feng and Zhao (2021) hide
load = cache(zk.load_dataset)


def some_of_each(y: np.ndarray, n: int, seed: int) -> np.ndarray:
    """Return a mask of ``n`` random samples of each class."""
    shuffled = pd.Series(y).sample(frac=1, random_state=seed)
    return (shuffled.groupby(shuffled).cumcount() < n).sort_index().to_numpy()


def subset(data: zk.Dataset, n_seen: int, n_unseen: int, seed: int) -> zk.Dataset:
    """Return random seen and unseen classes. If the data has too few unseen ones, seen ones make up the number."""
    rng = np.random.default_rng(seed)
    seen, spare = np.split(rng.permutation(data.seen_classes), [n_seen])
    classes = np.r_[seen, np.r_[rng.permutation(data.unseen_classes), spare][:n_unseen]]
    train, test = data.train.take(np.isin(data.train.y, seen)), data.test.take(np.isin(data.test.y, classes))
    return zk.Dataset.from_arrays(train.X, train.y, data.attributes.loc[classes], test.X, test.y)


def h_and_hindsight(model: Any, data: zk.Dataset) -> tuple[float, float]:
    """Return the model's H, and the H that the best penalty for the test set would have given."""
    zk.fit_on(model, data)
    return zk.evaluate(model, data).h, trade_off(*scored_test_set(model, data)).h.max()


def new_and_old(model: Any, data: zk.Dataset, n: int, new: np.ndarray, seed: int) -> tuple[float, float]:
    """Train with ``n`` test samples of the ``new`` classes too. Return the accuracy on those, and on the seen."""
    rest = data.test_unseen.take(np.isin(data.test_unseen.y, new))
    given = some_of_each(rest.y, n, seed)
    model.fit(np.r_[data.train.X, rest.X[given]], np.r_[data.train.y, rest.y[given]], data.attributes)
    on_new, on_old = (
        mean_class_accuracy(s.y, model.predict(s.X)) for s in (rest.take(~given), data.test_seen)
    )
    return on_new, on_old


def with_few_samples(data: zk.Dataset, n: int, seed: int) -> zk.Dataset:
    """Return the data with ``n`` training samples of each class."""
    return replace(data, train=data.train.take(some_of_each(data.train.y, n, seed)))


def in_bursts(data: zk.Dataset, seed: int, jitter: float = 0.1) -> zk.Dataset:
    """Return the data with each training sample five times, under noise of this share of the features' spread."""
    train = data.train.take(np.arange(len(data.train)).repeat(5))
    noise = np.random.default_rng(seed).standard_normal(train.X.shape, np.float32)
    return replace(data, train=replace(train, X=train.X + jitter * train.X.std() * noise))


def _made_up(attributes: np.ndarray, draw: Callable[[np.ndarray], np.ndarray]) -> zk.Dataset:
    y, y_test = np.arange(len(attributes) - 8).repeat(20), np.arange(len(attributes)).repeat(20)
    return zk.Dataset.from_arrays(draw(y), y, attributes, draw(y_test), y_test)


def specimens(width: int, seed: int) -> zk.Dataset:
    """Return the first ``width`` of 40 made-up lengths in mm, of 30 species that differ mostly in body size."""
    rng = np.random.default_rng(seed)
    traits = rng.random((30, 8))
    size, shape = 1.2 * traits[:, :1] + 0.6 * traits[:, 1:2], 0.06 * traits[:, 2:] @ rng.normal(size=(6, 40))
    means = np.log(rng.uniform(5, 60, 40)) + size + shape + 0.02 * rng.normal(size=(30, 40))

    def draw(y: np.ndarray) -> np.ndarray:
        noise = 0.06 * rng.normal(size=(len(y), 1)) + 0.08 * rng.normal(size=(len(y), 40))
        return np.exp(means[y] + noise)[:, :width]

    return _made_up(traits, draw)


def graded(n_traits: int, seed: int) -> zk.Dataset:
    """Return 30 made-up classes, whose traits all follow one graded quantity."""
    rng = np.random.default_rng(seed)
    grade = rng.permutation(30)[:, None] / 30
    traits = grade * rng.uniform(0.5, 1.5, 8) + 0.01 * rng.normal(size=(30, 8))
    means = 3 * grade * rng.normal(size=64) + np.sin(3 * grade) * rng.normal(size=64)
    return _made_up(traits[:, :n_traits], lambda y: means[y] + 0.7 * rng.normal(size=(len(y), 64)))


def in_grams(data: zk.Dataset) -> zk.Dataset:
    """Return the data with its first attribute in a unit ten thousand times smaller."""
    factors = np.r_[1e4, np.ones(data.attributes.shape[1] - 1)]
    return replace(data, attributes=data.attributes * factors)


def fault_t1(model: Any, folder: Path, hidden: Any) -> float:
    """Return T1 among the hidden faults of the Tennessee Eastman data."""
    data = load(folder / "faults")
    rows = np.isin(data.train.y.astype(int), hidden)
    train, test = data.train.take(~rows), data.train.take(rows)
    task = zk.Dataset.from_arrays(train.X, train.y, data.attributes, test.X, test.y)
    return zk.evaluate(zk.fit_on(model, task), task).t1


def estimate_errors(data: zk.Dataset, n_seen: int, n_unseen: int, seeds: range) -> tuple[float, float]:
    """Return the mean error of the estimate of H, and the share of its intervals that hold the test score."""
    results = []
    for seed in seeds:
        task = subset(data, n_seen, n_unseen, seed)
        estimate, h = zk.estimate(zk.Kriging(), task), zk.evaluate(zk.fit_on(zk.Kriging(), task), task).h
        results.append((abs(estimate.h - h), estimate.interval["h"][0] <= h <= estimate.interval["h"][1]))
    error, held = np.mean(results, axis=0)
    return error, held


Rows = Iterator[tuple[str, Any]]


def few_samples(folder: Path) -> Rows:
    birds = load(folder / "CUB2010")
    for n in (0, 1, 2, 5):
        new, old = new_and_old(zk.Kriging(), birds, n, birds.unseen_classes, 0)
        yield (
            f"{n} photos of each unseen species: new, old, harmonic mean",
            (new, old, harmonic_mean(new, old)),
        )
    for n in (0, 1):
        tens = np.random.default_rng(0).permutation(birds.unseen_classes).reshape(5, 10)
        yield (
            f"{n} photos of ten of them",
            np.mean([new_and_old(zk.Kriging(), birds, n, ten, 0)[0] for ten in tens]),
        )
    for n in (2, 3, 5, 6):
        results = [h_and_hindsight(zk.Kriging(), with_few_samples(birds, n, seed)) for seed in range(3)]
        yield f"{n} samples of every seen class: H, hindsight", np.mean(results, axis=0)
    results = [h_and_hindsight(zk.Kriging(), in_bursts(with_few_samples(birds, 6, s), s)) for s in range(3)]
    yield "6 samples in bursts: H, hindsight", np.mean(results, axis=0)


def few_classes(folder: Path) -> Rows:
    for cls in (zk.Kriging, zk.RidgeToFeatures):
        h, best = np.transpose(
            [h_and_hindsight(cls(), subset(load("hangul"), 4, 3, seed)) for seed in range(20)]
        )
        yield (
            f"{cls.__name__}, 4 / 3 classes: H, hindsight, worst gap",
            (h.mean(), best.mean(), (best - h).max()),
        )


def estimates(folder: Path) -> Rows:
    for sizes in ((12, 36), (30, 170), (40, 10)):
        yield (
            f"{sizes} classes: error in H, share held",
            estimate_errors(load(folder / "CUB2010"), *sizes, range(8)),
        )


def units(folder: Path) -> Rows:
    for make, sizes in ((specimens, (31, 32)), (graded, (5, 6))):
        h = [[h_and_hindsight(zk.Kriging(), make(size, seed))[0] for size in sizes] for seed in range(5)]
        yield f"{make.__name__} with {sizes} columns: H", np.mean(h, axis=0)
    yield "one attribute in grams: H", h_and_hindsight(zk.Kriging(), in_grams(load(folder / "CUB2010")))[0]
    random = [np.random.default_rng(seed).choice(np.arange(1, 16), 3, replace=False) for seed in range(20)]
    for name, groups in (("the paper's", PAPER_FAULTS), ("random", random)):
        yield (
            f"faults, {name} groups: T1",
            np.mean([fault_t1(zk.Kriging(), folder, group) for group in groups]),
        )


def main() -> None:
    parts = {part.__name__: part for part in (few_samples, few_classes, estimates, units)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    for name in options.only:
        for label, figures in parts[name](options.folder):
            print(f"{label:70}", np.round(figures, 2), flush=True)


if __name__ == "__main__":
    main()
