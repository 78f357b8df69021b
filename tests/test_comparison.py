"""Paired comparisons over class splits."""

from dataclasses import replace
from statistics import mean, variance

import numpy as np
import pandas as pd
import pytest
from conftest import make_toy

import zsl_kit as zk
from zsl_kit.analysis.summary import summary
from zsl_kit.comparison import class_split, compare

T_975 = {3: 3.182446305}  # Student's t, from a table, by degrees of freedom


@pytest.fixture(scope="module")
def noisy():
    return make_toy(noise=1.0)


def untested(data):
    nothing = data.train.take(np.arange(0))
    return replace(data, test_seen=nothing, test_unseen=nothing)


def test_the_interval_is_that_of_nadeau_and_bengio(noisy):
    table = compare({"a": zk.SAE(), "b": zk.Kriging(), "again": zk.SAE()}, noisy, splits=4)
    trials = [class_split(noisy, split) for split in range(4)]
    a, b = ([zk.evaluate(zk.fit_on(cls(), t), t).h for t in trials] for cls in (zk.SAE, zk.Kriging))
    d = [y - x for x, y in zip(a, b, strict=True)]
    half = T_975[3] * ((1 / 4 + 5 / 20) * variance(d)) ** 0.5
    row = table.loc["b"]
    assert (row.h, row.h_std) == pytest.approx((mean(b), variance(b) ** 0.5))
    assert (row.h_diff_low, row.h_diff, row.h_diff_high) == pytest.approx(
        (mean(d) - half, mean(d), mean(d) + half)
    )
    assert table.loc["again", ["h_diff_low", "h_diff_high"]].tolist() == [0, 0]
    assert (row.seeds, row.splits, row.protocol) == (1, 4, "inductive; on fresh class splits")


def test_seeds_alone_give_a_difference_but_no_interval(noisy):
    table = compare(["sae", "kriging"], noisy, 2)
    assert table.h["sae"] == zk.evaluate(zk.fit_on(zk.SAE(random_state=0), noisy), noisy).h / 2 + (
        zk.evaluate(zk.fit_on(zk.SAE(random_state=1), noisy), noisy).h / 2
    )
    assert table.h_diff["kriging"] == pytest.approx(table.h["kriging"] - table.h["sae"])
    assert "h_diff_low" not in table


def test_data_with_no_test_set_is_compared_on_its_seen_classes(noisy):
    table = compare(["sae", "kriging"], untested(noisy))
    assert table.splits.tolist() == [5, 5]
    assert table.protocol.str.startswith("estimated").all()
    assert table.h_diff_low["kriging"] < table.h_diff["kriging"] < table.h_diff_high["kriging"]


def test_a_split_keeps_the_tasks_size_and_tests_on_nothing_that_it_trains_on(noisy):
    trials = [class_split(noisy, split) for split in (0, 0, 1)]
    assert trials[0].fingerprint == trials[1].fingerprint
    assert set(trials[0].unseen_classes) != set(trials[2].unseen_classes)
    for trial in trials:
        assert len(trial.unseen_classes) == len(set(trial.test_unseen.y)) == 5
        assert len(trial.train) == len(trial.test_seen)
        assert len(trial.train) + len(trial.test) == len(noisy.train) + len(noisy.test)
        assert not set(trial.train.ids) & set(trial.test.ids)


def test_rows_are_paired_on_the_splits_that_both_have_and_within_their_data():
    runs = pd.DataFrame(
        [
            ("x", "a", 0, 0, 10),
            ("x", "a", 0, 1, 20),
            ("x", "a", 1, 0, 50),
            ("x", "b", 0, 0, 17),
            ("y", "b", 0, 0, 1),
            ("y", "a", 0, 0, 4),
        ],
        columns=["data", "method", "split", "seed", "h"],
    )
    table = summary(runs.assign(hidden_ratio=0.25), ["method"], ["h"], within=["data"])
    assert table.index.tolist() == [("x", "a"), ("x", "b"), ("y", "b"), ("y", "a")]
    assert (table.h.tolist(), table.h_diff.tolist()) == ([32.5, 17, 1, 4], [0, 2, 0, 3])


@pytest.mark.parametrize("n_splits", [5, 20])
def test_the_interval_holds_the_truth_as_often_as_it_claims(n_splits):
    """Each class favours one method by a random amount, whose mean over all classes in the world is 0."""
    rng, worlds, classes, hidden = np.random.default_rng(0), 600, 50, 10
    gains = rng.normal(size=(worlds, 1, classes)).repeat(n_splits, 1)
    measured = rng.permuted(gains, axis=2)[..., :hidden].mean(2)
    index = pd.MultiIndex.from_product([range(worlds), range(n_splits)], names=["world", "split"])
    second = pd.DataFrame({"h": measured.ravel()}, index).reset_index()
    runs = pd.concat([second.assign(method="a", h=0), second.assign(method="b")], ignore_index=True)

    def coverage(ratio):
        table = summary(runs.assign(seed=0, hidden_ratio=ratio), ["method"], ["h"], ["world"])
        table = table.xs("b", level="method")
        return ((table.h_diff_low < 0) & (table.h_diff_high > 0)).mean()

    assert 0.92 < coverage(hidden / (classes - hidden)) < 0.98
    assert coverage(0) < 0.88  # the usual t interval


@pytest.mark.parametrize(
    ("options", "message"),
    [({"splits": 0}, "splits must"), ({"seeds": 1.5}, "seeds must"), ({"splits": [1, 1]}, "repeats")],
)
def test_bad_counts_are_refused(options, message, toy):
    with pytest.raises(zk.InputError, match=message):
        compare(["sae"], toy, **options)
