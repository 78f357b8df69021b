"""NearestText, WithText and familiarity, on a made-up shared space."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import make_toy, small

import zsl_kit as zk
from zsl_kit.methods.build import suited_to

TOY = make_toy(classes=40, unseen=10, surprise=0.8, noise=1.2, width=60)
MEANS = pd.DataFrame(TOY.test.X).groupby(TOY.test.y).mean()
TEXT = (
    MEANS + 8 + 1.2 * np.random.default_rng(1).normal(size=MEANS.shape)
)  # with a gap, as between modalities
DATA = replace(TOY, text_features=TEXT)
X, y = DATA.train.X, DATA.train.y


@pytest.fixture(scope="module")
def fused():
    return zk.fit_on(zk.WithText(zk.Kriging()), DATA)


def cosines(features):
    return np.array(
        [[x @ t / np.linalg.norm(x) / np.linalg.norm(t) for t in TEXT.to_numpy()] for x in features]
    )


def test_nearest_text_is_the_nearest_name_with_any_samples_or_none():
    expected = TEXT.index[cosines(DATA.test.X).argmax(1)].tolist()
    for samples in ((X, y), (X[:1], y[:1]), (X[:0], y[:0]), (None, None)):
        assert (
            zk.NearestText().fit(*samples, None, text_features=TEXT[::-1]).predict(DATA.test.X).tolist()
            == expected
        )


def test_the_fused_score_follows_its_formula(fused):
    test, method = DATA.test.X[::50], fused.model_
    names = cosines(test)
    names[:, :30] = [[(each + max(row)) / 2 for each in row] for row in names[:, :30]]
    expected = method.raw_scores(test) / method.temperature_ + 100 * fused.text_weight_ * names
    np.testing.assert_allclose(fused.raw_scores(test), expected, rtol=1e-4, atol=1e-3)


def test_names_and_traits_together_beat_either(fused):
    alone = [zk.evaluate(model, DATA).h for model in (fused.model_, zk.fit_on(zk.NearestText(), DATA))]
    assert zk.evaluate(fused, DATA).h > max(alone) + 2


def test_shuffled_names_cost_next_to_nothing(fused):
    shuffled = replace(DATA, text_features=TEXT.sample(frac=1, random_state=0).set_axis(TEXT.index))
    model = zk.fit_on(zk.WithText(zk.Kriging()), shuffled)
    assert zk.evaluate(model, DATA).h > zk.evaluate(fused.model_, DATA).h - 2


@pytest.mark.filterwarnings("ignore:No unseen class")
@pytest.mark.parametrize(
    "model",
    [
        zk.NearestText(),
        zk.WithText(small("eszsl")),
        zk.AnchoredClustering(zk.WithText(zk.Kriging())),
        zk.SelfLearning(zk.WithText(small("cvae"))),
        zk.SelfTraining(zk.WithText(small("ibvae")), rounds=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_models_with_names_save_load_and_take_new_classes(model, tmp_path):
    zk.fit_on(model, replace(DATA, attributes=DATA.attributes[:-1])).save(tmp_path / "model")
    loaded = zk.load_model(tmp_path / "model")
    before = model.decision_function(DATA.test.X)
    np.testing.assert_array_equal(loaded.decision_function(DATA.test.X), before)
    np.testing.assert_array_equal(loaded.familiarity(DATA.test.X), model.familiarity(DATA.test.X))
    with pytest.raises(zk.InputError, match="text_features"):
        loaded.add_classes(["c39"])
    loaded.add_classes(["c39"], text_features=TEXT)
    np.testing.assert_allclose(loaded.decision_function(DATA.test.X)[:, :-1], before, atol=2e-3)
    assert loaded.prototypes().shape == (40, loaded.transform(X).shape[1])
    assert "c39" in loaded.predict(DATA.test.X[DATA.test.y == "c39"], among=DATA.unseen_classes)


def test_names_alone_describe_the_classes():
    assert zk.evaluate(zk.WithText(zk.Kriging()).fit(X, y, None, text_features=TEXT), DATA).t1 > 60


def test_bad_input():
    cases = {
        "needs the features of the classes' names": lambda: zk.fit_on(zk.WithText(zk.Kriging()), TOY),
        "no row for 'c39'": lambda: zk.WithText(zk.Kriging()).fit(X, y, TOY.attributes, TEXT[:-1]),
        "59 columns, but X has 60": lambda: zk.NearestText().fit(X, y, None, TEXT.iloc[:, 1:]),
        "give text_weight a number": lambda: zk.fit_on(zk.WithText(zk.Kriging(calibrate=False)), DATA),
        "a name is not enough": lambda: zk.fit_on(zk.Kriging(), TOY).add_classes(["dodo"]),
    }
    for message, call in cases.items():
        with pytest.raises(zk.InputError, match=message):
            call()


def test_the_model_suits_the_data():
    few = replace(DATA, train=DATA.train.take(np.arange(40)), test_seen=DATA.test_seen.take(np.arange(0)))
    assert type(suited_to(zk.Kriging(), TOY)) is zk.Kriging
    assert type(suited_to(zk.Kriging(), few)) is zk.NearestText
    assert type(suited_to(zk.AnchoredClustering(zk.Kriging()), DATA).model) is zk.WithText


def test_familiarity_marks_one_ordinary_sample_in_twenty_and_many_strangers(fused):
    strangers = make_toy(seed=5, classes=40, unseen=10, surprise=0.8, noise=1.2, width=60).test.X
    for model in (fused, fused.model_):
        assert 0.01 < (model.familiarity(DATA.test.X) < 0.05).mean() < 0.12
    assert (fused.model_.familiarity(strangers) < 0.05).mean() > 0.3
    assert (fused.familiarity(strangers - 3) < 0.05).all()  # far from every name too
    assert np.isnan(zk.fit_on(zk.Kriging(calibrate=False), TOY).familiarity(X)).all()


@pytest.mark.full
def test_the_manuals_example_with_sentences():
    page = Path(__file__).parents[1] / "docs" / "names.md"
    exec(re.findall(r"```py\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)[-1], {})
