import numpy as np
import pytest
import torch
from conftest import fit, make_toy

import zsl_kit as zk
from zsl_kit.core.regression import ordinary_kriging
from zsl_kit.core.statistics import class_means
from zsl_kit.methods.generative.kriging import class_axes


def test_left_out_errors_equal_those_of_really_leaving_out():
    rng = np.random.default_rng(0)
    A, means, query = rng.normal(size=(12, 4)), rng.normal(size=(12, 3)), rng.normal(size=4)
    width = 5 * A.var(0).sum()

    def plain(rows, a):
        kernel = np.exp(-((A[rows, None] - A[rows]) ** 2).sum(2) / width) + 0.1 * np.eye(len(rows))
        system = np.block([[kernel, np.ones((len(rows), 1))], [np.ones(len(rows)), 0]])
        weights = np.linalg.solve(system, [*np.exp(-((A[rows] - a) ** 2).sum(1) / width), 1])
        return weights[:-1] @ means[rows]

    regression, errors = ordinary_kriging(torch.tensor(A), torch.tensor(means), 0.1, 5)
    expected = [means[c] - plain(np.delete(np.arange(12), c), A[c]) for c in range(12)]
    np.testing.assert_allclose(errors, expected, atol=1e-4)
    np.testing.assert_allclose(
        regression(torch.tensor(query)[None])[0], plain(np.arange(12), query), atol=1e-4
    )


def test_scores_follow_the_formula():
    data = make_toy(surprise=0.5, noise=1.5)
    counts = np.resize([1, 2, 5, 16], 20)
    train = data.train.take((np.arange(16) < counts[:, None]).ravel())
    model = zk.Kriging(error_weight=0.7, class_axes=3).fit(train.X, train.y, data.attributes)
    groups = [model.transform(train.X[train.y == name]).astype(float) for name in data.seen_classes]
    means = np.array([group.mean(0) for group in groups])
    residuals = np.concatenate([group - group.mean(0) for group in groups])
    q = [((x - g.mean(0)) ** 2).sum() * len(g) / (len(g) - 1) for g in groups if len(g) > 1 for x in g]
    w = np.mean([each / (1 - each / len(train)) for each in q])

    bandwidth = model.chosen_["bandwidth"]
    ridges = torch.tensor(0.5 * (1 + w / counts / means.var(0, ddof=1).sum()) / bandwidth)
    inputs = model._kernel_inputs(model.A_[:20], bandwidth)
    errors = ordinary_kriging(inputs, torch.tensor(means), ridges, bandwidth)[1].numpy()
    v_0 = np.average((errors**2).sum(1) - w / counts, weights=counts - 1)
    EE = np.eye(means.shape[1]) - np.linalg.inv(np.eye(means.shape[1]) + 0.7 * errors.T @ errors / 20)
    usual_discount = np.mean([r @ EE @ r for r in residuals])
    g_unseen = 2 * model.penalty_ / v_0

    def score(x, c):
        if c >= 20:
            offset = x - model.prototypes()[c]
            return (g_unseen * v_0 - offset @ offset + offset @ EE @ offset - usual_discount) / 2
        n = counts[c]
        t = n / (n + 0.75 * w / v_0)
        offset, v = x - (means[c] - errors[c] + t * errors[c]), (1 - t) ** 2 * v_0 + t**2 * w / n
        distance = offset @ offset - (1 - t) * (offset @ EE @ offset - usual_discount)
        variances, axes = np.linalg.eigh(np.cov(groups[c].T, bias=True))
        for variance, axis in list(zip(variances, axes.T, strict=True))[::-1][: max(0, min(3, n - 2))]:
            distance -= variance / (variance + 10 * residuals.var(0).mean()) / 2 * (offset @ axis) ** 2
        return ((1 + (g_unseen - 1) / (1 + n)) * v - distance) / 2

    X = data.test.X[::40]
    expected = np.array([[score(x, c) for c in range(25)] for x in model.transform(X)])
    got = model.decision_function(X)
    np.testing.assert_allclose(got - got[:, :1], expected - expected[:, :1], atol=2e-3)


@pytest.mark.parametrize("scale", [0, 1e-4, 1, 1e4])
def test_axes_excuse_half_a_distance_at_most_and_never_span_a_small_class(scale):
    y = torch.arange(5).repeat_interleave(torch.tensor([1, 2, 4, 30, 700]))
    points = scale * torch.randn(len(y), 5, generator=torch.Generator().manual_seed(0)) ** 3
    axes = class_axes(points - class_means(points, y)[y], y, 8).transpose(0, 1)
    shares = torch.linalg.svdvals(axes).square()
    assert shares.max() <= 0.5
    assert (shares > 1e-4).sum(1).tolist() == ([0, 0, 2, 5, 5] if scale else [0] * 5)


def test_the_kernel_suits_the_data():
    rng = np.random.default_rng(0)
    A, y = rng.normal(size=(80, 3)), np.repeat(np.arange(80), 8)
    straight = A @ rng.normal(size=(3, 20))
    chosen = [
        zk.Kriging(calibrate=False)
        .fit(means[y] + 0.3 * rng.normal(size=(640, 20)), y, A)
        .chosen_["bandwidth"]
        for means in (straight, np.sin(straight))
    ]
    assert chosen[0] > chosen[1]


@pytest.mark.parametrize("seed", range(3))
def test_four_seen_classes_are_enough(seed):
    data = make_toy(seed, classes=6, unseen=2, traits=3, per_class=8)
    assert zk.evaluate(fit(zk.Kriging(), data), data).h > 60


def test_classes_need_no_spread():
    data = make_toy(noise=0)
    assert zk.evaluate(fit(zk.Kriging(), data), data).t1 == 100


def test_a_trait_that_no_seen_class_has_changes_nothing(toy):
    tables = toy.attributes, toy.attributes.assign(rare=1.0 * (toy.attributes.index == "c24"))
    plain, extra = (zk.Kriging(calibrate=False).fit(toy.train.X, toy.train.y, table) for table in tables)
    np.testing.assert_allclose(extra.prototypes(), plain.prototypes(), atol=0.1)


def test_calibration_is_averaged_over_folds():
    data = make_toy(surprise=0.5)
    one, five = (
        [fit(zk.Kriging(calibration_folds=n, random_state=s), data).penalty_ for s in range(8)]
        for n in (1, 5)
    )
    assert np.std(five) < np.std(one)


def test_it_passes_the_best_public_code_on_birds(real_data):
    data = zk.load_dataset(real_data / "CUB2010")
    scores = zk.evaluate(fit(zk.Kriging(), data), data)
    assert scores.t1 > 58.0
    assert scores.h > 51.8
