"""Confusions and the trait check, against plain recounts and planted faults."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import make_toy
from sklearn.linear_model import Ridge

import zsl_kit as zk
from benchmarks.diagnosis import swapped_rows_found
from zsl_kit.diagnosis import Predictions, check_traits, confusions, likely_rivals, traits
from zsl_kit.evaluation import held_out_trials


@pytest.fixture(scope="module")
def hard():
    return make_toy(surprise=0.5, noise=1.5)


@pytest.fixture(scope="module")
def model(hard):
    return zk.fit_on(zk.RidgeToFeatures(), hard)


def without_tests(data):
    return zk.Dataset.from_arrays(data.train.X, data.train.y, data.attributes)


def swapped(data, first, second):
    return replace(data, attributes=data.attributes.rename({first: second, second: first}))


def test_confusions_agree_with_a_plain_count(model, hard):
    table, scores = confusions(model, hard), zk.evaluate(model, hard)
    assert table.accuracy.is_monotonic_increasing
    assert table.groupby("seen").accuracy.mean().tolist() == pytest.approx([scores.u, scores.s])
    assert table.rival.notna().any()
    for name, row in table.iterrows():
        X = hard.test.X[hard.test.y == name]
        wrong = Counter(guess for guess in model.predict(X) if guess != name)
        assert wrong[row.rival] == max(wrong.values(), default=0) == round(row.to_rival * len(X) / 100)
        assert row.to_seen == pytest.approx(100 * sum(wrong[c] for c in hard.seen_classes) / len(X))
        assert row.accuracy + row.to_seen + row.to_unseen == pytest.approx(100)
        order = model.classes_[np.argsort(-model.decision_function(X))]
        assert row["rank"] == np.median(1 + (order == name).argmax(1))


def test_mixups_point_to_their_samples(model, hard):
    predictions = Predictions.of([(model, hard)], hard)
    pairs, samples = predictions.mixups(), predictions.samples
    assert pairs.samples.is_monotonic_decreasing
    assert pairs.samples.sum() == (model.predict(hard.test.X) != hard.test.y).sum()
    assert samples.y[pairs.example].tolist() == pairs["class"].tolist()
    assert model.predict(samples.X[pairs.example]).tolist() == pairs.predicted.tolist()
    assert samples.y[pairs.rival_example].tolist() == pairs.predicted.tolist()


def test_with_no_test_set_the_folds_are_pooled(hard):
    data, model = without_tests(hard), zk.RidgeToFeatures()
    table, estimate = confusions(model, data), zk.estimate(model, data)
    assert sorted(table.index) == data.seen_classes.tolist()
    assert table.seen.all()
    assert table.accuracy_hidden.mean() == pytest.approx(estimate.u)
    assert table.accuracy.mean() == pytest.approx(estimate.s)
    pd.testing.assert_frame_equal(Predictions.of(held_out_trials(model, data), data).by_class(), table)


def test_a_model_that_makes_no_mistake_has_no_rivals():
    easy = make_toy(noise=0.01)
    numbers = {name: i for i, name in enumerate(easy.attributes.index)}
    y = [numbers[name] for name in easy.train.y]
    data = zk.Dataset.from_arrays(easy.train.X, y, easy.attributes.rename(numbers), easy.train.X, y)
    table = confusions(zk.fit_on(zk.Kriging(calibrate=False), data), data)
    assert (table.accuracy == 100).all()
    assert table.rival.isna().all()
    assert check_traits(data).suspects.index.dtype.kind == "i"


def test_a_near_twin_is_the_likeliest_rival_and_the_lookalike(toy):
    table = toy.attributes.copy()
    table.loc["c22"] = table.loc["c04"] + 0.02 * (table.columns == "trait 3")
    data = replace(toy, attributes=table)
    rivals = likely_rivals(zk.fit_on(zk.RidgeToFeatures(), data), data)
    assert rivals.index.tolist() == data.unseen_classes.tolist()
    assert rivals.loc["c22", "rival 1"] == "c04"
    first = check_traits(data).lookalikes.iloc[0]
    assert (first.name, first.lookalike, first.parted_by) == ("c22", "c04", "trait 3")


def test_left_out_predictions_equal_refitting(monkeypatch):
    monkeypatch.setattr(traits, "RIDGES", [0.5])
    inputs, targets = np.split(np.random.default_rng(0).normal(size=(9, 15)), [12], axis=1)
    ridge = Ridge(0.5 * ((inputs - inputs.mean(0)) ** 2).sum() / 9)
    expected = [
        ridge.fit(np.delete(inputs, i, 0), np.delete(targets, i, 0)).predict(inputs[[i]])[0] for i in range(9)
    ]
    np.testing.assert_allclose(traits.left_out_predictions(inputs, targets), expected)


def test_random_and_constant_traits_are_invisible_in_any_units(toy):
    table = toy.attributes.assign(random=np.random.default_rng(1).random(25), constant=0.1)
    check = check_traits(replace(toy, attributes=table))
    assert check.visibility[["random", "constant"]].max() < 0.2
    assert check.visibility.drop(["random", "constant"]).min() > 0.6
    rescaled = check_traits(without_tests(replace(toy, attributes=table * np.logspace(0, 7, 8) + 3)))
    pd.testing.assert_series_equal(rescaled.visibility, check.visibility)
    assert "random" in repr(check)


def test_swapped_rows_are_the_first_suspects_and_point_to_each_other():
    suspects = check_traits(swapped(make_toy(classes=60, traits=12), "c03", "c11")).suspects
    assert suspects.looks_like[:2].to_dict() == {"c03": "c11", "c11": "c03"}


def test_tables_that_cannot_be_checked_are_refused(toy):
    with pytest.raises(zk.InputError, match="at least 4 classes"):
        check_traits(make_toy(classes=5, unseen=2))
    with pytest.raises(zk.InputError, match="No trait"):
        check_traits(replace(toy, attributes=toy.attributes * 0))


@pytest.mark.full
def test_swapped_rows_of_cub2010_are_found(real_data):
    assert swapped_rows_found(zk.load_dataset(real_data / "CUB2010"), 20) >= 70
