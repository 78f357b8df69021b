from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sklearn
import torch
from conftest import fit, make_toy, small
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GridSearchCV

import zsl_kit as zk
from zsl_kit.core.preprocessing import FeatureScaler
from zsl_kit.core.statistics import class_means
from zsl_kit.core.task import Task


@pytest.mark.parametrize("routing", [False, True])
def test_grid_search(toy, routing):
    grid = {"n_components": [1, 10], "feature_penalty": [1.0, 100.0]}
    with sklearn.config_context(enable_metadata_routing=routing):
        search = GridSearchCV(zk.ESZSL(), grid, cv=zk.HeldOutClasses(), error_score="raise")
        search.fit(toy.train.X, toy.train.y, attributes=toy.attributes)
    assert search.best_params_["n_components"] == 10
    assert 0.5 < search.best_score_ <= 1


def test_calibration_lifts_h_on_hangul(hangul):
    scores = zk.evaluate(fit(zk.Gaussian(), hangul), hangul)
    assert scores.h > scores.h_uncalibrated + 5
    plain = fit(zk.Gaussian(calibrate=False), hangul)
    assert (plain.penalty_, plain.validation_) == (0, None)
    assert zk.evaluate(plain, hangul).h == pytest.approx(scores.h_uncalibrated, abs=1)  # but for the shares


def test_identical_attributes_are_named(toy):
    table = toy.attributes.copy()
    table.loc["c24"] = table.loc["c22"]
    with pytest.warns(UserWarning, match="identical attributes.*'c22', 'c24'"):
        small("gaussian").fit(toy.train.X, toy.train.y, table)


def test_a_failed_fit_keeps_the_last_model(toy):
    model = fit(small("cvae", epochs=2), toy)
    before = model.predict_proba(toy.test.X)
    with pytest.raises(zk.DivergenceError):
        fit(model.set_params(learning_rate=1e4), make_toy(width=50))
    np.testing.assert_array_equal(model.predict_proba(toy.test.X), before)


def test_a_model_with_broken_scores_is_never_handed_out(toy):
    class Broken(zk.ZeroShotClassifier):
        def _fit(self, X, y, A):
            self.weights_ = torch.full((X.shape[1], A.shape[1]), torch.nan)

        def _embed(self, X):
            return X @ self.weights_

    with pytest.raises(zk.DivergenceError, match="not finite"):
        fit(Broken(calibrate=False), toy)


def test_no_seed_is_a_fresh_seed_that_is_recorded(toy):
    first, second = (fit(small("gaussian", random_state=None), toy) for _ in range(2))
    assert first.seed_ != second.seed_
    assert fit(small("gaussian", random_state=first.seed_), toy).penalty_ == first.penalty_


@pytest.mark.parametrize("shape", [{"width": 2, "traits": 2, "noise": 0.02}, {"width": 3000, "per_class": 3}])
def test_narrow_and_wide_features(shape):
    data = make_toy(**shape)
    assert zk.evaluate(fit(zk.RidgeToFeatures(), data), data).t1 > 80


@pytest.mark.parametrize("method", ["kriging", "ridge_to_features"])
def test_a_few_loud_columns_do_not_drown_the_others(method, toy):
    rng = np.random.default_rng(0)
    X, X_test = (
        np.c_[20 + part.X / 10, rng.lognormal(6, 1, (len(part), 4))] for part in (toy.train, toy.test)
    )
    data = zk.Dataset.from_arrays(X, toy.train.y, toy.attributes, X_test, toy.test.y)
    assert zk.evaluate(fit(zk.METHODS[method](), data), data).h > 70


def test_pixels_with_blank_margins_are_not_taken_for_mixed_units(hangul):
    assert fit(zk.RidgeToFeatures(calibrate=False), hangul).scaler_.length is not None


def test_copies_of_samples_do_not_flatter_the_calibration_or_an_estimate():
    data = make_toy(per_class=6, noise=2.5, surprise=0.3)
    copied = zk.Dataset.from_arrays(np.tile(data.train.X, (4, 1)), np.tile(data.train.y, 4), data.attributes)
    train, fold = next(Task.checked(copied.train.X, copied.train.y, data.attributes).folds(0))
    assert np.isin(fold.y, train.y).any()
    assert torch.cdist(fold.X, train.X).min() > 1
    assert 0 < zk.estimate(zk.Kriging(), copied).s < 95


@pytest.mark.parametrize("settings", [{"per_class": 1}])
def test_an_estimate_says_when_it_lacks_samples(settings):
    with pytest.raises(zk.InputError, match="too few different samples to estimate"):
        zk.estimate(zk.Kriging(), make_toy(**settings))


def test_a_data_set_from_dataframes_matches_columns_by_name(toy):
    X, X_test = (pd.DataFrame(part.X).add_prefix("f") for part in (toy.train, toy.test))
    data = zk.Dataset.from_arrays(X, toy.train.y, toy.attributes, X_test.iloc[:, ::-1], toy.test.y)
    assert data.fingerprint == toy.fingerprint
    assert toy.attributes.attrs == {}
    model = fit(zk.RidgeToFeatures(), data)
    assert model.predict(X_test.iloc[:, ::-1]).tolist() == model.predict(toy.test.X).tolist()
    assert "new" in model.add_classes(data.attributes.iloc[:1].set_axis(["new"]) / 2).classes_


@given(
    st.integers(0, 999),
    st.sampled_from([5, 40]),
    st.sampled_from(["embedding", "measurements", "minmax", None]),
)
def test_preprocessing_can_be_undone(seed, width, kind):
    X = torch.randn(90, width, generator=torch.Generator().manual_seed(seed))
    X = 50 * X / X.abs().sum(1, keepdim=True)  # rows of one size, since only a typical size is kept
    scaler = FeatureScaler.fit(X, kind).whiten(X, torch.arange(90) % 3, width, 1.0)
    torch.testing.assert_close(scaler.undo(scaler(X)), X, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize(("per_class", "width"), [(16, 48), (2, 48), (3, 200), (16, 300)])
def test_whitening_follows_its_recipe(per_class, width):
    data = make_toy(per_class=per_class, width=width)
    X, y = data.train.X.astype(float), np.unique(data.train.y, return_inverse=True)[1]
    Z = np.sign(X) * np.sqrt(np.abs(X))
    Z /= np.linalg.norm(Z, axis=1, keepdims=True)
    Z -= Z.mean(0)
    residuals = Z - np.array([Z[y == c].mean(0) for c in y])
    values, axes = np.linalg.eigh(residuals.T @ residuals / len(Z))
    u, s, _ = np.linalg.svd(
        Z @ axes / np.sqrt(values + (1 + width / (len(Z) - 20)) * values.mean()), full_matrices=False
    )
    features = torch.tensor(data.train.X)
    ours = FeatureScaler.fit(features, "embedding").whiten(features, torch.tensor(y), 4, 1.0)(features)
    np.testing.assert_allclose(np.abs(ours.numpy()), np.abs(u * s)[:, :4], atol=5e-3)


def test_few_wide_samples_are_restored_from_their_components():
    X = torch.tensor(make_toy(per_class=3, width=200).train.X)
    scaler = FeatureScaler.fit(X, "measurements").whiten(
        X, torch.arange(20).repeat_interleave(3), "auto", 1.0
    )
    torch.testing.assert_close(scaler.undo(scaler(X)), X, atol=2e-3, rtol=0)


@pytest.mark.parametrize("name", ["kriging", "dgdi"])
def test_held_out_samples_teach_a_rehearsal_nothing(name, toy):
    model = small(name, feature_scaling="embedding", attribute_scaling="direction")
    task = Task.checked(toy.train.X, toy.train.y, toy.attributes)
    first = model.fit_task(task).rehearsals[0]
    features = task.features.copy()
    features[first.validation.rows] += 5
    second = model.fit_task(replace(task, features=features)).rehearsals[0]
    np.testing.assert_array_equal(second.model.raw_scores(toy.test.X), first.model.raw_scores(toy.test.X))
    assert not np.allclose(second.raw_scores, first.raw_scores)


def test_what_is_too_large_is_refused_before_it_is_allocated(toy):
    vast = np.broadcast_to(np.float32(1), (10**6, 10**5))
    X, y, table = toy.train.X, toy.train.y, toy.attributes
    cases = {
        "1,000,000 x 100,000 values": lambda: zk.ESZSL().fit(vast, y, table),
        "20,000 classes": lambda: zk.ESZSL().fit(X, np.arange(len(X)), np.arange(20_000)),
        "Lower unseen_samples": lambda: zk.Gaussian(unseen_samples=10**9).fit(X, y, table),
        "features to generate": lambda: zk.Kriging(preprocess=None).fit(np.tile(X, 400), y, table),
        "12,025 classes": lambda: fit(zk.Kriging(), toy).add_classes(
            pd.DataFrame(0.5, [f"new {i}" for i in range(12_000)], table.columns)
        ),
        "Draw fewer": lambda: zk.Kriging().fit(X, y, table).sample("c01", 10**10),
    }
    for message, call in cases.items():
        with pytest.raises(zk.InputError, match=f"Too large.*{message}"):
            call()


def test_wide_features_keep_the_distances_between_classes():
    data = make_toy(per_class=40, width=700)
    X, y = torch.tensor(data.train.X), torch.arange(20).repeat_interleave(40)
    few, every = (class_means(FeatureScaler.fit(X, None).whiten(X, y, n, 1.0)(X), y) for n in (60, 700))
    torch.testing.assert_close(torch.pdist(few), torch.pdist(every), rtol=0.02, atol=0)


def test_raw_traits_are_not_taken_for_scaled_attributes(toy):
    with pytest.raises(zk.InputError, match="from 0 to 1, but the new ones reach 250.*fit_on"):
        fit(zk.Kriging(), toy).add_classes({"heavy": [250, 0, 0, 1, 1, 0]})


def test_sample_weights_count_within_each_class():
    model, test = fit(zk.RidgeToFeatures(), make_toy(noise=2)), make_toy(noise=2).test
    weights = np.arange(len(test)) % 3
    rows = np.arange(len(test)).repeat(weights)
    assert model.score(test.X, test.y, weights) == pytest.approx(model.score(test.X[rows], test.y[rows]))
