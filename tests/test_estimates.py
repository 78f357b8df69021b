from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import make_toy
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import t

import zsl_kit as zk
from benchmarks import awkward
from zsl_kit.analysis.estimates import Estimate, among_as_many
from zsl_kit.data.splits import zero_shot_folds
from zsl_kit.evaluation import estimate_from, held_out_trials


@given(st.integers(0, 999), st.integers(4, 23), st.integers(0, 30))
def test_every_class_has_one_turn_among_the_real_rivals(seed, n_seen, n_unseen):
    y = np.arange(n_seen).repeat(np.random.default_rng(seed).integers(1, 9, n_seen))
    turns = []
    for train, test, classes in zero_shot_folds(y, None, n_seen + n_unseen, 5, seed):
        turns += (hidden := list(np.setdiff1d(y, y[train])))
        assert (train != test).all()
        assert classes[:n_seen].all()
        assert classes[n_seen:].sum() + len(hidden) == max(n_unseen, len(hidden))
    assert sorted(turns) == list(range(n_seen))


def test_the_estimate_pools_the_folds_predictions():
    data = make_toy(classes=30, unseen=18, surprise=0.5, noise=1.0)
    trials = list(held_out_trials(zk.Kriging(), data))
    rows = pd.concat(
        pd.DataFrame({"y": fold.test.y, "right": model.predict(fold.test.X) == fold.test.y}).assign(
            hidden=~np.isin(fold.test.y, fold.seen_classes)
        )
        for model, fold in trials
    )
    s, u = 100 * rows.groupby(["hidden", "y"]).right.mean().groupby("hidden").mean()
    estimate = estimate_from(trials, data)
    assert (estimate.u, estimate.s, estimate.h) == pytest.approx((u, s, 2 * u * s / (u + s)))
    assert (estimate.chance["t1"], estimate.chance["h"]) == pytest.approx((100 / 18, 100 / 30))
    assert estimate.beats_chance
    assert "90% interval" in repr(estimate)


def test_the_interval_follows_its_formula():
    accuracies = np.array([20, 40, 50, 70, 90, 100])
    right = (np.arange(10) < accuracies[:, None] / 10).ravel()
    hidden = pd.DataFrame({"class": np.arange(6).repeat(10), "unseen": True, "right": right, "margin": -1.0})
    estimate = Estimate.of(
        [hidden.assign(penalty=0), hidden.assign(unseen=False, margin=1.0, penalty=0)], 6, 9, ""
    )
    error = np.std([*accuracies, 50], ddof=1) * (1 / 6 + 1 / 9) ** 0.5
    assert estimate.spread["u"] == pytest.approx(error)
    assert estimate.interval["u"] == pytest.approx(t.interval(0.9, 5, accuracies.mean(), error))


@given(st.integers(0, 999), st.integers(1, 5))
def test_a_fold_is_no_harder_than_the_real_task(seed, n_unseen):
    rng = np.random.default_rng(seed)
    seen, y = rng.permutation(9) < 4, rng.integers(9, size=30)
    left = np.isfinite(among_as_many(rng.normal(size=(30, 9)), y, seen, n_unseen))
    assert left[:, seen].all()
    assert left[np.arange(30), y].all()
    assert (left[:, ~seen].sum(1) == n_unseen).all()


def test_attributes_that_tell_nothing_do_not_beat_chance(toy):
    noise = toy.attributes * 0 + np.random.default_rng(1).random(toy.attributes.shape)
    assert not zk.estimate(zk.Kriging(), replace(toy, attributes=noise)).beats_chance
    assert zk.fit_on(zk.Kriging(), toy).validation_.beats_chance


def test_two_samples_a_class_are_enough():
    assert zk.estimate(zk.Kriging(), make_toy(per_class=2)).h > 60


@pytest.mark.full
@pytest.mark.parametrize("sizes", [(12, 36), (30, 170), (40, 10)])
def test_estimates_on_birds(real_data, sizes):
    error, held = awkward.estimate_errors(awkward.load(real_data / "CUB2010"), *sizes, range(8))
    assert error < 10
    assert held >= 0.75
