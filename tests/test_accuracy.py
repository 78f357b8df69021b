"""The scores that the docs promise, as means over seeds 0 to 2. These take over an hour on two cores."""

import pytest

import zsl_kit as zk
from benchmarks.pools import STARTS, degenerate_pools
from zsl_kit.methods.build import build_model

pytestmark = pytest.mark.full


@pytest.fixture
def data(request):
    name = request.param
    return zk.load_dataset(name if name == "hangul" else request.getfixturevalue("real_data") / name)


@pytest.mark.parametrize(
    ("method", "data", "t1", "h"),
    [
        ("dgdi", "CUB2010", 58, 54),
        ("dgdi", "FLO", 62, 68),
        ("dgdi", "hangul", 96, 84.5),
        ("ibvae", "CUB2010", 55, 50.5),
        ("ibvae", "FLO", 59, 64),
        ("ibvae", "hangul", 96, 89),
        ("gaussian", "CUB2010", 58, 54),
        ("gaussian", "FLO", 59, 66),
        ("cada_vae", "CUB2010", 53, 48),
        ("kriging", "CUB2010", 60.5, 56),
        ("kriging", "FLO", 63, 71),
    ],
    indirect=["data"],
)
def test_defaults(method, data, t1, h):
    row = zk.compare([method], data).iloc[0]
    assert row.t1 >= t1
    assert row.h >= h


@pytest.mark.parametrize("data", ["CUB2010"], indirect=True)
@pytest.mark.parametrize("method", zk.METHODS)
def test_every_method_is_respectable(method, data):
    floor = 25 if method in ("dap", "iap", "conse", "ridge_to_attributes") else 45
    assert zk.compare([method], data, seeds=1).t1.item() >= floor


@pytest.mark.parametrize("data", ["CUB2010"], indirect=True)
@pytest.mark.parametrize(("cls", "t1"), [(zk.IBVAE, 48), (zk.DGDI, 54)])
def test_the_papers_settings(cls, t1, data):
    assert zk.evaluate(zk.fit_on(cls.from_paper("CUB"), data), data).t1 >= t1


@pytest.mark.parametrize(
    ("wrapper", "data", "pool", "score", "gain"),
    [
        ("self_training", "CUB2010", "unseen", "t1", 6),
        ("self_training", "FLO", "unseen", "t1", 15),
        ("self_training", "CUB2010", "mixed", "h", 4),
        ("self_training", "FLO", "mixed", "h", 11.5),
        ("self_learning", "CUB2010", "unseen", "t1", 1),
        ("self_learning", "FLO", "unseen", "t1", 1),
        ("clustering", "CUB2010", "mixed", "h", 5.5),
        ("clustering", "FLO", "mixed", "h", 10),
    ],
    indirect=["data"],
)
def test_the_pool_helps(wrapper, data, pool, score, gain):
    gains = []
    for seed in range(3):
        model = zk.fit_on(build_model(STARTS[wrapper], seed=seed, transductive=wrapper, pool=pool), data)
        gains.append(
            getattr(zk.evaluate(model, data), score) - getattr(zk.evaluate(model.inductive_, data), score)
        )
    assert sum(gains) / 3 >= gain


@pytest.mark.filterwarnings("ignore:No unseen class")
@pytest.mark.parametrize("data", ["CUB2010", "FLO"], indirect=True)
@pytest.mark.parametrize("wrapper", STARTS)
def test_a_poor_pool_does_no_harm(wrapper, data):
    for kind, pool in degenerate_pools(data).items():
        model = build_model(STARTS[wrapper], transductive=wrapper)
        model.fit(data.train.X, data.train.y, data.attributes, pool)
        assert zk.evaluate(model, data).h >= zk.evaluate(model.inductive_, data).h - 2, kind
