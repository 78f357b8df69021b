"""Each closed form against its normal equations or another library."""

import functools

import numpy as np
import pytest
import torch
from conftest import fit, make_toy, small
from scipy.linalg import solve_sylvester
from scipy.special import expit, softmax
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

import zsl_kit as zk
from zsl_kit.methods.direct import eszsl

DATA = make_toy(width=12)
RAW = {"preprocess": None, "calibrate": False}
X, EVERY = DATA.train.X.astype(float), DATA.attributes.to_numpy()
A, S = EVERY[:20], DATA.attributes.loc[DATA.train.y].to_numpy()
Y = (DATA.train.y[:, None] == DATA.seen_classes).astype(float)


def same(got, expected):
    np.testing.assert_allclose(got, expected, atol=2e-4 * np.abs(expected).max())


def test_ridge():
    same(fit(zk.RidgeToAttributes(penalty=30, **RAW), DATA).transform(X), Ridge(30).fit(X, S).predict(X))
    same(fit(zk.RidgeToFeatures(penalty=30, **RAW), DATA).prototypes(), Ridge(30).fit(S, X).predict(EVERY))


def test_eszsl():
    V = fit(zk.ESZSL(feature_penalty=30, attribute_penalty=2, **RAW), DATA).weights_.numpy()
    same((X.T @ X + 30 * np.eye(12)) @ V @ (A.T @ A + 2 * np.eye(6)), X.T @ Y @ A)


def test_sae():
    W = solve_sylvester(S.T @ S, 0.3 * X.T @ X, 1.3 * S.T @ X)
    same(fit(zk.SAE(penalty=0.3, **RAW), DATA).prototypes(), EVERY @ W)
    same(fit(zk.SAE(penalty=0.3, space="attributes", **RAW), DATA).transform(X), X @ W.T)


def test_cca():
    model = fit(zk.CCA(feature_penalty=30, attribute_penalty=2, **RAW), DATA)
    U, V, Xc, Sc = model.feature_axes_.numpy(), model.attribute_axes_.numpy(), X - X.mean(0), S - S.mean(0)
    same(U.T @ (Xc.T @ Xc + 30 * np.eye(12)) @ U, np.eye(6))
    same(V.T @ (Sc.T @ Sc + 2 * np.eye(6)) @ V, np.eye(6))
    same(Xc.T @ Sc @ V, (Xc.T @ Xc + 30 * np.eye(12)) @ U * model.correlations_.numpy())


def test_sync():
    shares = softmax(-((EVERY[:, None] - A) ** 2).sum(2) / 0.4, axis=1)
    classifiers = Ridge(30, fit_intercept=False).fit(X, Y).coef_
    for multiple in (0, 0.1):
        ridge = multiple * shares[:20].var(0).sum() * np.eye(20)
        phantoms = np.linalg.solve(shares[:20].T @ shares[:20] + ridge, shares[:20].T @ classifiers)
        model = fit(zk.SynC(penalty=30, bandwidth=0.4, phantom_penalty=multiple, **RAW), DATA)
        same(model.prototypes(), shares @ phantoms)


def test_gaussian():
    model, means = fit(zk.Gaussian(ridge=0.1, bandwidth=3, **RAW), DATA), Y.T @ X / 16
    reference = KernelRidge(alpha=0.1, kernel="rbf", gamma=1 / (3 * A.var(0).sum())).fit(
        A, means - means.mean(0)
    )
    same(model.prototypes(), reference.predict(EVERY) + means.mean(0))
    within = np.cov((X - Y @ means).T, bias=True)
    np.testing.assert_allclose(np.cov(model.sample("c24", 20_000).T), within, atol=0.05 * within.max())


@pytest.mark.parametrize("name", ["dap", "iap"])
def test_the_attribute_rule_is_lamperts_product(name):
    model, bits = fit(small(name, preprocess=None), DATA), A.mean(0) < EVERY
    features = model.scaler_(torch.tensor(DATA.test.X))
    with torch.no_grad():
        if name == "dap":
            p = expit(model.layer_(features).double().numpy())
        else:
            p = (softmax(model.seen_softmax_(features).double().numpy(), axis=1) @ bits[:20]).clip(
                1e-3, 1 - 1e-3
            )
    prior = bits[:20].mean(0)
    expected = np.log(np.where(bits, p[:, None] / prior, (1 - p[:, None]) / (1 - prior))).sum(2)
    scores = model.raw_scores(DATA.test.X)
    same(scores - scores[:, :1], expected - expected[:, :1])


def test_conse_with_one_neighbour_lands_on_a_seen_class():
    model = fit(zk.ConSE(top=1, softmax_penalty=1e-3, **RAW), DATA)
    assert np.isclose(model.transform(X), S, atol=1e-6).all(axis=1).mean() > 0.9


def test_the_grid_shares_one_decomposition_and_needs_no_calibration(monkeypatch):
    calls, spectrum = [], eszsl.spectrum
    monkeypatch.setattr(eszsl, "spectrum", lambda M: calls.append(M.shape) or spectrum(M))
    model = fit(zk.ESZSL(calibrate=False, attribute_penalty=2), DATA)
    assert len(calls) == 4  # features and attributes, for the rehearsal and for the final fit
    assert (model.penalty_, model.chosen_["attribute_penalty"]) == (0, 2)
    again = fit(zk.ESZSL(calibrate=False, **model.chosen_), DATA)
    np.testing.assert_array_equal(again.raw_scores(X), model.raw_scores(X))


PUBLIC_FLO_T1 = pytest.mark.xfail(reason="the formula itself gives 53.2 on these files; see the next test")


@functools.cache
def public_setting(folder):
    data = zk.load_dataset(folder)
    return data, zk.evaluate(fit(zk.ESZSL(feature_penalty=1000, attribute_penalty=1, **RAW), data), data)


@pytest.mark.parametrize(
    ("name", "score", "expected"),
    [
        ("CUB2010", "t1", 47.6),
        ("CUB2010", "h", 26.9),
        pytest.param("FLO", "t1", 53.8, marks=PUBLIC_FLO_T1),
        ("FLO", "h", 21.1),
    ],
)
def test_eszsl_matches_the_public_code(real_data, name, score, expected):
    assert getattr(public_setting(real_data / name)[1], score) == pytest.approx(expected, abs=0.3)


def test_eszsl_on_flowers_is_the_formula(real_data):
    data, scores = public_setting(real_data / "FLO")
    X, Y = data.train.X.astype(float), data.train.y[:, None] == data.seen_classes
    A, unseen = (data.attributes.loc[names].to_numpy() for names in (data.seen_classes, data.unseen_classes))
    V = np.linalg.solve(X.T @ X + 1000 * np.eye(2048), X.T @ Y @ A) @ np.linalg.inv(A.T @ A + np.eye(1024))
    test = data.test_unseen
    predicted = data.unseen_classes[(test.X @ V @ unseen.T).argmax(1)]
    assert scores.t1 == pytest.approx(
        100 * np.mean([(predicted[test.y == c] == c).mean() for c in set(test.y)])
    )
