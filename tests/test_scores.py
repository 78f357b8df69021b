from statistics import mean

import numpy as np
import pandas as pd
import pytest
from conftest import fit, make_toy, small
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

import zsl_kit as zk
from zsl_kit.analysis.scores import at_penalty, outcomes, score_matrix, trade_off
from zsl_kit.core.calibration import best_penalty, best_temperature

SEEN = np.array([True, False, True, False, True])


def accuracy(scores, y, classes, among):
    def guess(row):
        return max(among, key=lambda c: row[c])

    return 100 * mean(mean(int(guess(row) == c) for row in scores[y == c]) for c in classes)


def plain(scores, y, penalty):
    shifted = scores - penalty * SEEN
    u, s = accuracy(shifted, y, [1, 3], range(5)), accuracy(shifted, y, [0, 2, 4], range(5))
    return u, s, 2 * u * s / (u + s) if u + s else 0


def random_case(seed):
    rng = np.random.default_rng(seed)
    y = np.r_[np.arange(5), rng.integers(5, size=20)]
    return rng.normal(size=(25, 5)) + np.eye(5)[y], y


def test_a_case_worked_by_hand():
    # Class 0 is seen. Of its two samples one is right; class 1 has one of three right, class 2 none of one.
    scores = np.array([[3, 1, 0], [0, 3, 1], [0, 2, 1], [3, 2, 1], [5, 2, 1], [3, 0, 2]], float)
    result = score_matrix(scores, np.array([0, 0, 1, 1, 1, 2]), np.array([True, False, False]))
    assert (result.t1, result.s) == (100, 50)
    assert (result.u, result.h) == pytest.approx((100 / 6, 25))
    assert result.ausuc == pytest.approx(50 * (2 / 3 + 1) / 2)
    assert result.chance["t1"] == 50


@given(st.integers(0, 9999), st.floats(-2, 2))
def test_scores_follow_their_definitions(seed, penalty):
    scores, y = random_case(seed)
    result = score_matrix(scores, y, SEEN, penalty)
    assert (result.u, result.s, result.h) == pytest.approx(plain(scores, y, penalty))
    assert result.t1 == pytest.approx(accuracy(scores, y, [1, 3], [1, 3]))
    assert result.h_uncalibrated == pytest.approx(plain(scores, y, 0)[2])
    curve = trade_off(scores, y, SEEN)
    assert tuple(at_penalty(curve, penalty)[["u", "s", "h"]]) == pytest.approx(plain(scores, y, penalty))
    points = [plain(scores, y, each) for each in curve.penalty]
    np.testing.assert_allclose(curve[["u", "s", "h"]], points, atol=1e-9)
    area = sum((points[i + 1][0] - points[i][0]) * (points[i + 1][1] + points[i][1]) / 2 for i in range(25))
    assert result.ausuc == pytest.approx(area / 100)


def test_all_wrong_is_zero_and_no_samples_is_nan():
    scores, y = random_case(0)
    assert score_matrix(scores - 99 * np.eye(5)[y], y, SEEN).h == 0
    only_seen = score_matrix(scores[SEEN[y]], y[SEEN[y]], SEEN)
    assert only_seen.s > 0
    assert np.isnan([only_seen.t1, only_seen.u, only_seen.h, only_seen.ausuc]).all()


def test_calibration_recovers_a_planted_bias_and_temperature():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(4000, 5))
    y = np.array([rng.choice(5, p=p) for p in softmax(logits, axis=1)])
    assert best_penalty(outcomes(logits + 3 * SEEN, y, SEEN)) == pytest.approx(3, abs=0.5)
    assert best_temperature([(7 * logits, y)]) == pytest.approx(7, rel=0.1)


def test_evaluate_agrees_with_predict(toy):
    model = fit(small("sae"), toy)
    scores, unseen = zk.evaluate(model, toy), toy.test_unseen
    assert scores.t1 == pytest.approx(100 * (model.predict(unseen.X, toy.unseen_classes) == unseen.y).mean())
    assert scores.u == pytest.approx(100 * model.score(unseen.X, unseen.y))
    assert scores.s == pytest.approx(100 * model.score(toy.test_seen.X, toy.test_seen.y))
    assert scores.h == pytest.approx(100 * model.score(toy.test.X, toy.test.y))
    assert "chance" in repr(scores)


def test_a_model_that_saw_the_unseen_classes_is_refused(toy):
    with pytest.raises(zk.InputError, match="tests as unseen"):
        zk.evaluate(small("eszsl").fit(toy.test.X, toy.test.y, toy.attributes), toy)


def test_compare():
    data = make_toy(noise=1.0)
    table = zk.compare(
        {"a": small("gaussian"), "b": "eszsl", "c": zk.AnchoredClustering(zk.SAE())}, data, [3, 4]
    )
    each = pd.Series(
        [zk.evaluate(fit(small("gaussian", random_state=seed), data), data).h for seed in (3, 4)]
    )
    assert table.index.tolist() == ["a", "b", "c"]
    assert (table.h["a"], table.h_std["a"]) == pytest.approx((each.mean(), each.std()))
    assert table.protocol.str.startswith("transductive").tolist() == [False, False, True]
    assert (table.fit_seconds > 0).all()
    with pytest.raises(zk.InputError, match="Did you mean 'eszsl'"):
        zk.compare(["gaussian", "ezsl"], data)
