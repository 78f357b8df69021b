import functools

import numpy as np
import pandas as pd
import pytest
import sklearn
import torch
from conftest import fit, make_toy, small
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from torch.nn.functional import cross_entropy

import zsl_kit as zk
from benchmarks.awkward import load
from benchmarks.pools import STARTS, changes_in_h, degenerate_pools, with_strangers
from zsl_kit.analysis.pseudo_labels import Round
from zsl_kit.core import neural
from zsl_kit.methods.build import build_model
from zsl_kit.methods.transductive import self_training
from zsl_kit.methods.transductive.evidence import left_out_likelihoods
from zsl_kit.nn.loop import Plan, adam, descend, train
from zsl_kit.nn.losses import generalized_cross_entropy
from zsl_kit.nn.networks import mlp

DATA = make_toy(classes=40, unseen=10, surprise=0.6, noise=0.6)
WRAPPERS = {
    "self_training": lambda **s: zk.SelfTraining(small("ibvae"), **{"rounds": 3} | s),
    "self_learning": lambda **s: zk.SelfLearning(small("cvae"), **s),
    "clustering": lambda **s: zk.AnchoredClustering(small("gaussian"), **s),
}
every_wrapper = pytest.mark.parametrize("name", WRAPPERS)


@functools.cache
def fitted(name, pool="mixed"):
    return zk.fit_on(WRAPPERS[name](pool=pool), DATA)


@every_wrapper
def test_the_pool_helps_and_scores_say_so(name):
    mixed, unseen = fitted(name), fitted(name, "unseen")
    before = zk.evaluate(mixed.inductive_, DATA)
    assert before == zk.evaluate(fit(clone(mixed.model), DATA), DATA)
    assert zk.evaluate(unseen, DATA).t1 > before.t1
    assert before.protocol == "inductive"
    assert zk.evaluate(mixed, DATA).protocol == "transductive, mixed pool, which was the test set"
    assert zk.evaluate(unseen, DATA).protocol == "transductive, unseen pool, which was the test set"
    assert set(unseen.rounds_[-1].labels) <= set(DATA.unseen_classes)
    assert not hasattr(mixed.model, "classes_")


@pytest.mark.filterwarnings("ignore:No unseen class")
@every_wrapper
def test_a_mixed_pool_lifts_the_trade_off_curve(name):
    """With six classes to calibrate on, the toy's H is too noisy; test_accuracy.py checks H on real data."""
    gains = []
    for seed in range(4):
        data = make_toy(seed, classes=40, unseen=10, surprise=0.6, noise=0.6)
        model = zk.fit_on(WRAPPERS[name](), data)
        gains.append(zk.evaluate(model, data).ausuc - zk.evaluate(model.inductive_, data).ausuc)
    assert np.mean(gains) > 1


def test_other_pools_are_told_from_the_test_set():
    model = WRAPPERS["clustering"]()
    assert "apart from the test set" in fit(model, DATA, unlabeled=DATA.test.X + 1e-3).protocol(DATA)
    assert "holding 320 of the 640" in fit(model, DATA, unlabeled=DATA.test.X[::2]).protocol(DATA)


@every_wrapper
def test_it_is_a_model_like_any_other(name, tmp_path):
    model, X = fitted(name), DATA.test.X
    model.save(tmp_path / "m.safetensors")
    loaded = zk.load_model(tmp_path / "m.safetensors")
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(loaded.rounds_[-1].labels, model.rounds_[-1].labels)
    assert zk.evaluate(loaded, DATA) == zk.evaluate(model, DATA)
    np.testing.assert_allclose(model.predict_proba(X[5:6]), model.predict_proba(X)[5:6], atol=1e-4)
    assert model.prototypes().shape[1] == model.transform(X).shape[1]
    np.testing.assert_allclose(model.prototypes(["c39"]), model.prototypes()[[39]], atol=1e-4)
    assert model.sample("c39", 2).shape == (2, 40)

    state = torch.get_rng_state()
    backwards = fit(clone(model), DATA, unlabeled=X[::-1])
    assert torch.equal(state, torch.get_rng_state())
    np.testing.assert_array_equal(backwards.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(backwards.rounds_[0].labels[::-1], model.rounds_[0].labels)


@pytest.mark.filterwarnings("ignore:No unseen class")
@pytest.mark.parametrize(
    "name", ["eszsl", "ridge_to_attributes", "ridge_to_features", "cca", "conse", "ibvae"]
)
@pytest.mark.parametrize("preprocess", ["whiten", "minmax"])
def test_clustering_takes_any_space(name, preprocess):
    model = zk.fit_on(zk.AnchoredClustering(small(name, preprocess=preprocess), pool="unseen"), DATA)
    assert zk.evaluate(model, DATA).t1 > zk.evaluate(model.inductive_, DATA).t1


@pytest.mark.filterwarnings("ignore:No unseen class")
@pytest.mark.parametrize("name", ["self_learning", "clustering"])
def test_a_poor_pool_does_no_harm(name):
    before = zk.evaluate(fitted(name).inductive_, DATA).h
    for kind, pool in degenerate_pools(DATA).items():
        assert zk.evaluate(fit(WRAPPERS[name](), DATA, unlabeled=pool), DATA).h > before - 2, kind


def test_an_unconfirmed_class_takes_no_sample_from_a_seen_one():
    model = fit(WRAPPERS["clustering"](), DATA, unlabeled=degenerate_pools(DATA)["half missing"])
    doubtful = model.classes_[~model.seen_ & ~model.confirmed_]
    assert 0 < len(doubtful) < 10
    now, before = model.predict(DATA.test.X), model.inductive_.predict(DATA.test.X)
    rows = np.isin(now, doubtful)
    assert rows.any()
    assert np.isin(before[rows], DATA.unseen_classes).all()
    assert (now[rows] == before[rows]).mean() > 0.9


@every_wrapper
def test_a_pool_of_one_leaves_the_inductive_model(name):
    with pytest.warns(UserWarning, match="stays inductive"):
        model = fit(WRAPPERS[name](rounds=1), DATA, unlabeled=DATA.test.X[:1])
    np.testing.assert_array_equal(
        model.predict_proba(DATA.test.X), model.inductive_.predict_proba(DATA.test.X)
    )


@every_wrapper
def test_bad_pools_are_refused_before_training(name, monkeypatch):
    monkeypatch.delattr(zk.ZeroShotClassifier, "fit_task")
    X = DATA.test.X
    cases = {
        "pool is empty": X[:0],
        "pool has 39 features": X[:, 1:],
        "pool has NaN": X * np.nan,
        "needs a pool": None,
    }
    for message, pool in cases.items():
        with pytest.raises(zk.InputError, match=message):
            fit(WRAPPERS[name](), DATA, unlabeled=pool)
    with pytest.raises(zk.InputError, match="pool must be 'mixed' or 'unseen'"):
        fit(WRAPPERS[name](pool="test"), DATA, unlabeled=X)
    with pytest.raises(zk.InputError, match="ends in the shared softmax"):
        fit(zk.SelfLearning(zk.ESZSL()), DATA, unlabeled=X)


@pytest.mark.filterwarnings("ignore:No unseen class")
def test_grid_search_routes_the_pool():
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(
            WRAPPERS["clustering"](),
            {"model__ridge": [0.03, 1e3]},
            cv=zk.HeldOutClasses(2),
            error_score="raise",
        )
        search.fit(DATA.train.X, DATA.train.y, attributes=DATA.attributes, unlabeled=DATA.test.X)
    assert search.best_params_ == {"model__ridge": 0.03}


def test_the_filters():
    rounds = fitted("self_training").rounds_
    assert len(rounds) == 3
    assert all((each.kept == (each.peakiness > 1.4)).all() for each in rounds)
    assert len({np.isin(each.labels, DATA.unseen_classes).sum() for each in rounds}) == 1
    model = fitted("self_learning")
    p = model.inductive_.predict_proba(DATA.test.X)
    entropy, kept = -(p * np.log(p)).sum(1), model.rounds_[0].kept
    assert kept.mean() == 0.6
    assert entropy[kept].max() <= entropy[~kept].min() + 1e-4
    np.testing.assert_allclose(model.rounds_[0].confidence, p.max(1), atol=1e-4)


def test_table_8_worked_by_hand():
    labelling = Round(np.array(list("aabba")), np.ones(5), np.array([1.1, 3, 2, 1.5, 1.2]), np.ones(5, bool))
    table = zk.pseudo_label_table(labelling, list("aaabb"), [1, 1.4, 2.5])
    np.testing.assert_allclose(table, [[60, 5, 3, 2, 2.5], [200 / 3, 3, 2, 1, 1.5], [100, 1, 1, 0, 0.5]])
    assert len(zk.pseudo_label_table(labelling, list("aaabb"))) == 11


def test_left_out_likelihoods():
    points = torch.randn(4, 3, generator=torch.Generator().manual_seed(0))
    got = left_out_likelihoods(points, points.mean(0)[None], torch.tensor([4.0]), torch.ones(4, 1))
    expected = [-(x - (points.sum(0) - x) / 3).square().sum() / (2 * (1 + 1 / 3)) for x in points]
    torch.testing.assert_close(got[:, 0], torch.stack(expected))


@pytest.mark.parametrize("settings", [{}, {"loss": "ce"}, {"pool_vae": False}], ids=str)
def test_self_training_minimises_section_3_5(settings, monkeypatch):
    model = clone(fitted("self_training").inductive_).set_params(ib_weight=0, epochs=1, calibrate=False)
    fit(model, DATA)
    X, y, kept = torch.randn(8, 40), torch.arange(8), torch.randn(6, 40)
    p = torch.cat([torch.zeros(6, 30), torch.randn(6, 10).softmax(1)], 1)
    losses = []
    monkeypatch.setattr(neural.Neural, "batch", lambda self, X, y: (X, y))
    monkeypatch.setattr(torch, "randn_like", torch.zeros_like)
    monkeypatch.setattr(self_training, "descend", lambda optimiser, loss: losses.append(loss))
    zk.SelfTraining(model, pool="unseen", **settings)._plan(model, X, y, kept, p, ~model.seen_, None).step()
    E_v, E_a, D_a, D_v = model.networks

    def parts(x, A, hard, soft):
        (mean, log_var), centre = E_v(x).chunk(2, 1), E_a(A[hard])
        errors = sum(((D_a(z) - A[hard]) ** 2).sum() + ((D_v(z) - x) ** 2).sum() for z in (mean, centre))
        kl = ((mean - centre) ** 2 + log_var.exp() - log_var - 1).sum()
        ce = -(soft * ((D_a(mean) @ A.T).log_softmax(1) + (x @ D_v(E_a(A)).T).log_softmax(1))).sum()
        return (
            (errors + model.beta * kl) / 2 / len(x),
            ce / len(x),
            (mean @ E_a(A).T).softmax(1)[range(len(x)), hard],
        )

    vae, ce, latent = parts(X, model.A_[:30], y, torch.eye(30)[y])
    pool_vae, soft_ce, q = parts(kept, model.A_[30:], p[:, 30:].argmax(1), p[:, 30:])
    robust = -q.log() if "loss" in settings else (1 - q**0.4) / 0.4
    expected = (
        vae + ce - latent.log().mean() + pool_vae * ("pool_vae" not in settings) + soft_ce + robust.mean()
    )
    torch.testing.assert_close(losses[0], expected, rtol=1e-4, atol=1e-4)


def test_gce_beats_cross_entropy_with_flipped_labels(hangul):
    rng, y = np.random.default_rng(0), pd.factorize(hangul.train.y, sort=True)[0]
    noisy = torch.tensor(np.where(rng.random(len(y)) < 0.4, (y + rng.integers(1, 120, len(y))) % 120, y))
    X, test = torch.tensor(hangul.train.X), hangul.test_seen

    def accuracy(loss):
        torch.manual_seed(0)
        network = mlp(400, 256, 120)
        optimiser = adam(network.parameters(), 5e-3)

        def step():
            rows = torch.randint(len(X), (128,))
            descend(optimiser, value := loss(network(X[rows] - X.mean()), noisy[rows]))
            return {"loss": value}

        train(Plan(network, [optimiser], step), 15, 51)
        return (hangul.seen_classes[network(torch.tensor(test.X) - X.mean()).argmax(1)] == test.y).mean()

    gce, ce = accuracy(functools.partial(generalized_cross_entropy, q=0.4)), accuracy(cross_entropy)
    assert gce > ce + 0.03, (gce, ce)


@pytest.mark.filterwarnings("ignore:No unseen class")
def test_clustering_follows_a_pool_in_a_new_font(hangul):
    train = hangul.train
    serif, unseen = (
        np.char.find(train.ids, "Myeongjo") >= 0,
        np.isin(train.y, hangul.held_out().unseen_classes),
    )
    known, test = train.take(~serif & ~unseen), train.take(serif)
    data = zk.Dataset.from_arrays(
        known.X, known.y, hangul.attributes.loc[hangul.seen_classes], test.X, test.y
    )
    for pool in (data.test, data.test_seen):
        model = fit(zk.AnchoredClustering(zk.Gaussian()), data, unlabeled=pool.X)
        assert zk.evaluate(model, data).h > zk.evaluate(model.inductive_, data).h - 2


@pytest.mark.parametrize("wrapper", [zk.SelfLearning, zk.AnchoredClustering])
def test_added_classes_leave_what_the_pool_taught(wrapper, toy):
    pool = toy.test.X[toy.test.y != "c22"]
    model = wrapper(small("gaussian")).fit(toy.train.X, toy.train.y, toy.attributes.drop("c22"), pool)
    assert model.confirmed_.all(where=~model.seen_)
    before = model.decision_function(toy.test.X)
    model.add_classes(toy.attributes.loc[["c22"]])
    np.testing.assert_allclose(np.delete(model.decision_function(toy.test.X), 22, 1), before, atol=1e-4)
    assert (model.predict(toy.test.X[toy.test.y == "c22"]) == "c22").mean() > 0.5


@pytest.mark.filterwarnings("ignore:No unseen class")
def test_strangers_in_the_pool_do_not_take_the_place_of_an_unseen_class(real_data):
    data, pools = with_strangers(load(real_data / "FLO"), 25, 6, seed=0)
    changes = changes_in_h(zk.AnchoredClustering(zk.Kriging(calibration_folds=2)), data, pools)
    assert min(changes.values()) > -8
    assert changes["clean"] > 5


@pytest.mark.full
@pytest.mark.filterwarnings("ignore:No unseen class")
@pytest.mark.parametrize(("name", "n_seen", "n_unseen"), [("FLO", 25, 6), ("CUB2010", 10, 4)])
@pytest.mark.parametrize("wrapper_name", STARTS)
def test_no_wrapper_loses_much_to_strangers(real_data, wrapper_name, name, n_seen, n_unseen, request):
    model = build_model(STARTS[wrapper_name], transductive=wrapper_name)
    tasks = (with_strangers(load(real_data / name), n_seen, n_unseen, seed) for seed in range(4))
    changes = pd.DataFrame([changes_in_h(model, *task) for task in tasks])
    assert changes.mean().min() > -3
    assert changes.min().min() > -16
    if (wrapper_name, n_unseen) == ("clustering", 4):
        reason = "with four unseen classes, one wrong cluster costs 14"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    assert changes.min().min() > -8
