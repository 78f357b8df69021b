import math

import numpy as np
import pandas as pd
import pytest
from conftest import fit, small
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import skew

import zsl_kit as zk
from zsl_kit.analysis.hubness import measure_hubness, robin_hood_index, similarities, skewness
from zsl_kit.analysis.shift import prototype_shift


def test_a_case_worked_by_hand():
    prototypes = pd.DataFrame([[0.0], [10.0], [20.0], [30.0]], list("abcd"))
    points = [[-1], [0], [1], [2], [3], [4], [9], [19]]
    first = measure_hubness(points, prototypes)
    assert first.occurrence.tolist() == [6, 1, 1, 0]
    assert (first.hubs, first.antihubs, first.robin_hood) == (["a"], ["d"], 0.5)
    assert first.skewness == pytest.approx((64 - 1 - 1 - 8) / 4 / 5.5**1.5)
    assert measure_hubness(points, prototypes, k=2).occurrence.tolist() == [7, 8, 1, 0]
    with pytest.raises(zk.InputError, match="from 1 to 4"):
        measure_hubness(points, prototypes, k=5)


@given(st.lists(st.integers(0, 50), min_size=2, max_size=20).filter(any))
def test_summaries(counts):
    fair = sum(counts) / len(counts)
    assert robin_hood_index(counts) == pytest.approx(sum(c - fair for c in counts if c > fair) / sum(counts))
    assert skewness(counts) == pytest.approx(skew(counts) if len(set(counts)) > 1 else 0, abs=1e-9)


@given(st.integers(0, 9999))
def test_corrections_follow_their_formulas(seed):
    rng = np.random.default_rng(seed)
    X, P = rng.normal(size=(6, 3)), rng.normal(size=(4, 3))
    cos = [[x @ p / math.hypot(*x) / math.hypot(*p) for p in P] for x in X]
    columns = list(zip(*cos, strict=True))
    formulas = {
        None: lambda i, j: -math.dist(X[i], P[j]),
        "cosine": lambda i, j: cos[i][j],
        "csls": lambda i, j: 2 * cos[i][j] - sum(sorted(cos[i])[-2:]) / 2 - sum(sorted(columns[j])[-2:]) / 2,
        "inverted_softmax": lambda i, j: math.log(
            math.exp(3 * cos[i][j]) / sum(math.exp(3 * c) for c in columns[j])
        ),
    }
    for name, formula in formulas.items():
        expected = [[formula(i, j) for j in range(4)] for i in range(6)]
        np.testing.assert_allclose(similarities(X, P, name, neighbours=2, beta=3), expected, atol=1e-4)


def test_hubness_of_a_model(toy):
    model = fit(small("ridge_to_attributes"), toy)
    own = zk.hubness(model, toy)
    predicted = pd.Series(model.predict(toy.test_unseen.X, toy.unseen_classes))
    assert own.occurrence[own.occurrence > 0].to_dict() == predicted.value_counts().to_dict()
    assert own.t1 == pytest.approx(zk.evaluate(model, toy).t1)
    assert zk.hubness(model, toy, 3, among="all").occurrence.sum() == 3 * len(toy.test)
    labels = {
        name: "transductive" in repr(zk.hubness(model, toy, 1, name))
        for name in (None, "cosine", "csls", "inverted_softmax")
    }
    assert labels == {None: False, "cosine": False, "csls": True, "inverted_softmax": True}


def test_shift_worked_by_hand():
    points, y = np.array([[2.0, 0], [4, 0], [-3, 0]]), np.array(["a", "a", "b"])
    table = prototype_shift(points, y, pd.DataFrame([[0.0, 4], [-3, 0], [9, 9]], ["a", "b", "c"]))
    np.testing.assert_allclose(table, [[2, 5, 5 / 3, 90], [1, 0, 0, 0]], atol=1e-4)


def test_unseen_prototypes_shift_further(hangul):
    shift = zk.domain_shift(fit(zk.Gaussian(calibrate=False), hangul), hangul).groupby("seen").distance
    assert shift.size().to_dict() == {False: 30, True: 120}
    assert shift.mean()[False] > shift.mean()[True]
