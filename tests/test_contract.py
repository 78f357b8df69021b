"""Every entry of METHODS is held to the same promises."""

import functools
import random

import numpy as np
import pandas as pd
import pytest
import torch
from conftest import fit, make_toy, small
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import zsl_kit as zk

pytestmark = pytest.mark.parametrize("name", zk.METHODS)
DATA = make_toy()
X_TEST = DATA.test.X


@functools.cache
def fitted(name):
    return fit(small(name), DATA)


def brief(name, **settings):
    return small(name, **({"epochs": 2} if "epochs" in small(name).get_params() else {}), **settings)


def test_it_learns_and_its_outputs_agree(name):
    model = fitted(name)
    scores, p = model.decision_function(X_TEST), model.predict_proba(X_TEST)
    assert zk.evaluate(model, DATA).t1 > 40  # chance is 20
    assert model.classes_.tolist() == sorted(DATA.attributes.index)
    assert scores.shape == p.shape == (len(X_TEST), 25)
    np.testing.assert_allclose(p.sum(1), 1)
    np.testing.assert_array_equal(model.predict(X_TEST), model.classes_[scores.argmax(1)])
    np.testing.assert_array_equal(p.argmax(1), scores.argmax(1))
    assert model.validation_.h > 0


def test_among(name):
    model, among = fitted(name), ["c23", "c02", "c21"]
    table = pd.DataFrame(model.decision_function(X_TEST), columns=model.classes_)
    assert model.predict(X_TEST, among=among).tolist() == table[sorted(among)].idxmax(axis=1).tolist()
    np.testing.assert_allclose(model.predict_proba(X_TEST, among)[:, [2, 21, 23]].sum(1), 1)
    for bad, message in ((["c02", "dodo"], "'dodo'"), ([], "among is empty")):
        with pytest.raises(zk.InputError, match=message):
            model.predict(X_TEST, among=bad)


def test_spaces(name):
    model = fitted(name)
    prototypes = model.prototypes()
    assert prototypes.shape == (25, model.transform(X_TEST).shape[1])
    rows = DATA.attributes.loc[["c24", "c03"]]
    for given in (["c24", "c03"], rows, rows.iloc[:, ::-1], rows.to_numpy()):
        np.testing.assert_allclose(model.prototypes(given), prototypes[[24, 3]], atol=1e-4)
    if hasattr(model, "sample"):
        drawn = model.sample(["c24", "c03"], 4)
        assert drawn.shape == (8, X_TEST.shape[1])
        np.testing.assert_allclose(drawn, model.sample(rows, 4), atol=1e-4)
        assert not np.allclose(drawn, model.sample(rows, 4, random_state=1))


def test_a_prediction_ignores_the_rest_of_its_batch(name):
    model = fitted(name)
    whole = model.decision_function(X_TEST)
    tolerance = 1e-4 * np.abs(whole).max()
    np.testing.assert_allclose(model.decision_function(X_TEST[::-1])[::-1], whole, atol=tolerance)
    np.testing.assert_allclose(model.decision_function(X_TEST[7:8]), whole[7:8], atol=tolerance)


def test_save_and_load(name, tmp_path):
    model = fitted(name)
    model.save(tmp_path / "model.safetensors")
    loaded = zk.load_model(tmp_path / "model.safetensors")
    assert type(loaded) is type(model)
    assert (loaded.get_params(), loaded.validation_) == (model.get_params(), model.validation_)
    np.testing.assert_array_equal(loaded.predict_proba(X_TEST), model.predict_proba(X_TEST))
    np.testing.assert_array_equal(loaded.prototypes(), model.prototypes())
    pd.testing.assert_frame_equal(loaded.attributes_, model.attributes_)
    if hasattr(model, "sample"):
        np.testing.assert_array_equal(loaded.sample("c24", 3), model.sample("c24", 3))
    if hasattr(model, "history_"):
        pd.testing.assert_frame_equal(loaded.history_, model.history_)


def test_added_classes_do_as_well_as_those_given_at_the_start(name, tmp_path):
    late = DATA.attributes.iloc[21:]
    small(name).fit(DATA.train.X, DATA.train.y, DATA.attributes.drop(late.index)).save(tmp_path / "model")
    model = zk.load_model(tmp_path / "model")
    points, scores, old = model.transform(X_TEST), model.decision_function(X_TEST), model.classes_
    model.add_classes(late.iloc[::-1, ::-1])
    np.testing.assert_array_equal(model.transform(X_TEST), points)
    np.testing.assert_allclose(
        model.decision_function(X_TEST)[:, :21], scores, atol=1e-4 * np.abs(scores).max()
    )
    np.testing.assert_array_equal(model.predict(X_TEST, among=old), old[scores.argmax(1)])
    pd.testing.assert_frame_equal(model.attributes_, fitted(name).attributes_)
    added, given = (zk.evaluate(each, DATA) for each in (model, fitted(name)))
    if name == "fclswgan" and min(added.t1 - given.t1, added.h - given.h) <= -10:
        pytest.xfail("a briefly trained GAN's classes overlap, and the old ones keep their scores")
    assert added.t1 > given.t1 - 10
    assert added.h > given.h - 10


def test_the_seed_alone_decides_a_fit(name):
    first = fit(brief(name), DATA)
    twin, order = clone(first), np.random.default_rng(0).permutation(len(DATA.train))
    assert not hasattr(twin, "classes_")
    torch.manual_seed(123)
    states = torch.get_rng_state(), np.random.get_state()[1].copy(), random.getstate()
    X = DATA.train.X[order]
    twin.fit(X, DATA.train.y[order], DATA.attributes[::-1])
    np.testing.assert_array_equal(twin.decision_function(X_TEST), first.decision_function(X_TEST))
    np.testing.assert_array_equal(X, DATA.train.X[order])
    assert torch.equal(states[0], torch.get_rng_state())
    assert (states[1] == np.random.get_state()[1]).all()
    assert states[2] == random.getstate()
    assert fit(brief(name, random_state=1), DATA).penalty_ != first.penalty_

    rescaled = brief(name).fit(DATA.train.X, DATA.train.y, 100 * DATA.attributes)
    np.testing.assert_allclose(rescaled.predict_proba(X_TEST), first.predict_proba(X_TEST), atol=1e-3)


@pytest.mark.parametrize("preprocess", ["whiten", "minmax", None])
def test_awkward_data_just_works(name, preprocess):
    """Negative integers, a constant column, integer labels, a lone sample, a zero row and no unseen class."""
    X = pd.DataFrame((3 * DATA.train.X[15:]).astype(int)).assign(constant=5).rename(columns=str)
    y = np.unique(DATA.train.y, return_inverse=True)[1][15:] + 100
    table = pd.DataFrame(DATA.attributes.to_numpy(copy=True)[:20], range(100, 120))
    table.iloc[3] = 0
    model = brief(name, preprocess=preprocess).fit(X, y, table)
    assert np.isfinite(model.predict_proba(X)).all()
    assert model.predict(X).dtype.kind == "i"
    np.testing.assert_array_equal(model.predict(X.iloc[:, ::-1]), model.predict(X.to_numpy(float)))


def test_bad_input(name):
    X, y, table = DATA.train.X, DATA.train.y, DATA.attributes
    holed = X.copy()
    holed[4, 2] = np.inf
    cases = {
        "NaN or infinite.*row 4, column 2": (holed, y, table),
        "X must be a table of numbers.*Complex": (X + 1j, y, table),
        "X must be a table of real numbers": (pd.DataFrame(X + 1j), y, table),
        "attributes must be a table of real numbers": (X, y, table + 1j),
        "no row in attributes: 'c01'": (X, y, table.drop("c01")),
        "duplicate class names: 'c01'": (X, y, table.rename({"c24": "c01"})),
        "attributes has NaN.*'c05'": (X, y, table.drop("c05").reindex(table.index)),
        "not numbers: 'index'": (X, y, table.reset_index()),
        "Too few classes to calibrate.*calibrate=False": (X[:48], y[:48], table),
        "Too few samples to calibrate": (X[::16], y[::16], table),
        "one class name for each of 320": (X, y[1:], table),
        "attributes is missing": (X, y),
        "X is empty": (X[:0], y[:0], table),
    }
    for message, arguments in cases.items():
        with pytest.raises(zk.InputError, match=message):
            small(name).fit(*arguments)
    with pytest.raises(zk.InputError, match="39 features per sample.*fitted on 40"):
        fitted(name).predict(X[:, 1:])
    with pytest.raises(zk.InputError, match="NaN or infinite"):
        fitted(name).predict(holed)
    with pytest.raises(zk.InputError, match="Did you mean 'calibrate'"):
        small(name, calibrated=True)
    with pytest.raises(zk.InputError, match="calibrate must be True or False, not 'no'"):
        fit(small(name, calibrate="no"), DATA)
    with pytest.raises(NotFittedError):
        small(name).predict(X)
