"""Several methods on equal terms: the same seeds, the same class splits, and paired differences."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from zsl_kit.analysis.scores import MEANINGS
from zsl_kit.analysis.summary import summary
from zsl_kit.data import Dataset, HeldOutClasses
from zsl_kit.data.copies import bursts
from zsl_kit.errors import InputError, listed
from zsl_kit.evaluation import evaluate, fit_on
from zsl_kit.methods.build import build_model
from zsl_kit.progress import progress


def compare(
    models: Mapping[str, Any] | Iterable[Any],
    data: Dataset,
    seeds: int | Iterable[int] | None = None,
    splits: int | Iterable[int] | None = None,
) -> pd.DataFrame:
    """Fit and score copies of several models, and return one row for each.

    Parameters
    ----------
    models : list or dict
        Estimators or names in ``METHODS``; in a dict, under the labels that their rows get. The others are
        compared with the first.
    seeds : int or list of int
        The seeds, or how many. Default: 3 on the data's own split, and 1 on each fresh one.
    splits : int or list of int
        The fresh class splits, or how many; see :func:`class_split`. Default: the data's own split, or 5
        fresh ones if it has no test set.

    Returns
    -------
    DataFrame
        The mean of each score, of ``fit_seconds`` and of the held-out classes' H, ``validation_h``. Its
        standard deviation over the splits, or else over the seeds, is ``NAME_std``, and its paired difference
        from the first row is ``NAME_diff``. With splits, ``NAME_diff_low`` and ``NAME_diff_high`` bound a 95%
        interval for that difference. ``protocol`` says what the scores are. Choose by ``validation_h``: a
        choice by test scores flatters them.
    """
    if splits is None and not len(data.test):
        splits = 5
    if seeds is None:
        seeds = 3 if splits is None else 1
    unfitted, seeds = _labelled(models), _numbers(seeds, "seeds")
    chosen: list[Any] = [None] if splits is None else _numbers(splits, "splits")
    runs = []
    with progress(None, "Comparing", unit="fit", total=len(unfitted) * len(seeds) * len(chosen)) as bar:
        for split in chosen:
            trial = class_split(data, split)
            facts = {"split": split, "hidden_ratio": None if split is None else hidden_ratio(trial)}
            for (label, model), seed in product(unfitted.items(), seeds):
                run = {"model": label, "seed": seed} | facts | _measured(model, seed, trial)
                runs.append(run | {"protocol": split_protocol(run["protocol"], data, split)})
                bar.update()
    results = pd.DataFrame(runs)
    table = summary(results, ["model"], [*MEANINGS, "validation_h", "fit_seconds"])
    table["protocol"] = results.groupby("model").protocol.first()
    return table if splits is not None else table.drop(columns=table.filter(regex="_(low|high)$"))


def class_split(data: Dataset, split: int | None) -> Dataset:
    """Return the data with other classes unseen. The same number gives the same split, and None the data's own.

    Training and test samples are put together and dealt again, with as many unseen classes and as large a
    test set as before. Data that has no samples of unseen classes hides some seen ones, as an estimate does.
    Near copies of a sample stay on one side.
    """
    if split is None:
        return data
    if not _is_whole(split):
        raise InputError(f"split must be a whole number, 0 or more, not {split!r}.")
    train, test = data.train, data.test
    X, y, ids = (np.concatenate([getattr(train, key), getattr(test, key)]) for key in ("X", "y", "ids"))
    samples = replace(train, X=X, y=y, ids=ids)
    if not len(data.test_unseen):
        nothing = samples.take(np.arange(0))
        return next(replace(data, train=samples, test_seen=nothing).folds(random_state=split))

    class_share = len(np.unique(data.test_unseen.y)) / len(np.unique(y))
    sample_share = len(data.test_seen) / (len(data.test_seen) + len(train)) or 0.2
    dealer = HeldOutClasses(1, class_share=class_share, sample_share=sample_share, random_state=split)
    trained, tested = next(dealer.split(X, y, bursts(X, y)))
    seen = np.isin(y[tested], y[trained])
    return replace(
        data,
        name=f"{data.name}, class split {split}",
        train=samples.take(trained),
        test_seen=samples.take(tested[seen]),
        test_unseen=samples.take(tested[~seen]),
        unlabeled=None,
    )


def hidden_ratio(trial: Dataset) -> float:
    """Return the number of unseen classes that a split tests on, over the number that it trains on."""
    return len(np.unique(trial.test_unseen.y)) / len(trial.seen_classes)


def split_protocol(protocol: str, data: Dataset, split: int | None) -> str:
    """Add to a score's label that it does not come from the data's own test set, if it does not."""
    if split is None:
        return protocol
    if len(data.test_unseen):
        return f"{protocol}; on fresh class splits"
    return f"estimated, not tested: on fresh splits of the seen classes; {protocol}"


def _measured(model: Any, seed: int, data: Dataset) -> dict[str, Any]:
    seeded = {key: seed for key in model.get_params() if key.endswith("random_state")}
    start = time.perf_counter()
    fitted = fit_on(clone(model).set_params(**seeded), data)
    seconds, scores = time.perf_counter() - start, evaluate(fitted, data)
    validation_h = getattr(fitted.validation_, "h", np.nan)
    return scores.to_dict() | {
        "validation_h": validation_h,
        "fit_seconds": seconds,
        "protocol": scores.protocol,
    }


def _labelled(models: Any) -> dict[str, Any]:
    """Return checked, unfitted models by label."""
    models = [models] if isinstance(models, str | BaseEstimator) else models
    entries = models if isinstance(models, Mapping) else {str(model): model for model in models}
    if not entries:
        raise InputError("compare needs at least one model.")
    unfitted = {label: build_model(m) if isinstance(m, str) else m for label, m in entries.items()}
    for model in unfitted.values():
        model.check_settings()
    return unfitted


def _numbers(given: Any, name: str) -> list[int]:
    """Return the seeds or the splits, given as a list or as a count."""
    if _is_whole(given):
        given = range(given)
    numbers = list(given) if isinstance(given, Iterable) else [given]
    if not numbers or not all(map(_is_whole, numbers)):
        raise InputError(f"{name} must be a count, 1 or more, or a list of whole numbers, 0 or more.")
    if len(set(numbers)) < len(numbers):
        raise InputError(f"{name} repeats a number: {listed(numbers, 10)}. Give each once.")
    return list(map(int, numbers))


def _is_whole(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool) and bool(value >= 0)
