"""Each loss against a loop-by-loop transcription of its formula."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from torch import nn

from zsl_kit.nn import losses, precision
from zsl_kit.nn.critic import Critic, critic_loss
from zsl_kit.nn.networks import mlp, one_hot
from zsl_kit.nn.precision import products_in, rounding_once
from zsl_kit.nn.softmax import fit_softmax

seeds = st.integers(0, 10_000)


def normal(seed, *shapes):
    generator = torch.Generator().manual_seed(seed)
    return [torch.randn(shape, generator=generator) for shape in shapes]


def close(tensor, values):
    values = list(values)
    assert tensor.item() == pytest.approx(sum(values) / len(values), rel=1e-4, abs=1e-5)


def rows(*tensors):
    return zip(*(tensor.tolist() for tensor in tensors), strict=True)


def cells(*tensors):
    return (list(zip(*row, strict=True)) for row in rows(*tensors))


@given(seeds)
def test_cross_entropy_has_the_plain_gradient_without_its_denormals(seed):
    (logits,) = normal(seed, (8, 200))
    logits, y = (40 * logits).requires_grad_(), torch.arange(8)
    (loss := losses.cross_entropy(logits, y)).backward()
    close(loss, (math.log(sum(map(math.exp, row))) - row[label] for row, label in rows(logits, y)))
    plain = (logits.detach().double().softmax(1) - one_hot(y, 200)) / 8
    torch.testing.assert_close(logits.grad.double(), plain, rtol=1e-4, atol=1e-7)
    assert ((plain.abs() > 1e-44) & (plain.abs() < 1e-38)).any()
    assert logits.grad[logits.grad != 0].abs().min() > 1e-30


@given(seeds)
def test_reconstruction(seed):
    output, target = normal(seed, (5, 4), (5, 4))
    target = target.sigmoid()
    formulas = {
        "squared": lambda o, t: (o - t) ** 2 / 2,
        "l1": lambda o, t: abs(o - t),
        "bce": lambda o, t: (
            -t * math.log(1 / (1 + math.exp(-o))) - (1 - t) * math.log(1 - 1 / (1 + math.exp(-o)))
        ),
    }
    for kind, formula in formulas.items():
        expected = (sum(formula(*cell) for cell in row) for row in cells(output, target))
        close(losses.reconstruction(output, target, kind), expected)


@given(seeds)
def test_gaussian_distances(seed):
    m, v, m2, v2 = normal(seed, *[(5, 4)] * 4)
    close(
        losses.gaussian_kl(m, v), (sum(a**2 + math.exp(b) - b - 1 for a, b in row) / 2 for row in cells(m, v))
    )
    expected = (
        math.sqrt(sum((a - c) ** 2 + (math.exp(b / 2) - math.exp(d / 2)) ** 2 for a, b, c, d in row))
        for row in cells(m, v, m2, v2)
    )
    close(losses.gaussian_wasserstein(m, v, m2, v2), expected)


@given(seeds)
def test_centre_calibration(seed):
    (mean, centres), y = normal(seed, (5, 4), (3, 4)), torch.tensor([0, 1, 2, 2, 0])
    C = centres.tolist()
    expected = (
        sum(max(0, 0.3 + math.dist(m, C[true]) - math.dist(m, C[c])) for c in range(3) if c != true)
        for m, true in rows(mean, y)
    )
    close(losses.centre_calibration(mean, centres, one_hot(y, 3), 0.3), expected)
    assert losses.centre_calibration(centres[y], centres, one_hot(y, 3), 1e-3) == 0


@given(seeds)
def test_ranking(seed):
    (scores,), y = normal(seed, (5, 6)), torch.tensor([0, 1, 5, 2, 0])
    found = [[v for c in range(6) if c != t and (v := 1 + s[c] - s[t]) > 0] for s, t in rows(scores, y)]
    formulas = {
        "sum": sum,
        "max": lambda v: max(v, default=0),
        "weighted": lambda v: sum(1 / k for k in range(1, len(v) + 1)) / len(v) * sum(v) if v else 0,
    }
    for kind, formula in formulas.items():
        close(losses.ranking(scores, one_hot(y, 6), kind), map(formula, found))


@given(seeds, st.floats(0.05, 1))
def test_generalized_cross_entropy(seed, q):
    (logits,), y = normal(seed, (5, 3)), torch.tensor([0, 1, 2, 2, 0])
    p = [math.exp(row[true]) / sum(map(math.exp, row)) for row, true in rows(logits, y)]
    close(losses.generalized_cross_entropy(logits, y, q), ((1 - each**q) / q for each in p))
    for tiny in (0, 1e-8):
        close(losses.generalized_cross_entropy(logits, y, tiny), (-math.log(each) for each in p))
    extreme = (1e4 * logits).requires_grad_()
    losses.generalized_cross_entropy(extreme, y, q).backward()
    assert extreme.grad.isfinite().all()


@given(seeds, st.floats(0, 20))
def test_the_critics_gradients_equal_a_double_backward(seed, weight):
    torch.manual_seed(seed)
    critic = Critic(7, 3, 16)
    real, fake, a, share = normal(seed, (6, 7), (6, 7), (6, 3), (6, 1))
    share = share.sigmoid()

    def D(x):
        h = x @ critic.W.weight.T + a @ critic.V.weight.T + critic.V.bias
        return torch.where(h > 0, h, 0.2 * h) @ critic.w

    blend = ((1 - share) * real + share * fake).requires_grad_()
    (gradient,) = torch.autograd.grad(D(blend).sum(), blend, create_graph=True)
    distance, penalty = D(real).mean() - D(fake).mean(), ((gradient.norm(dim=1) - 1) ** 2).mean()
    expected = torch.autograd.grad(weight * penalty - distance, list(critic.parameters()))
    loss = critic_loss(critic, real, fake, a, share, weight)
    torch.testing.assert_close(loss, weight * penalty - distance)
    with torch.no_grad():
        for _ in range(2):  # the second call must replace the gradients, not add to them
            logged = critic.set_gradients(real, fake, a, share, torch.tensor(weight))
        torch.testing.assert_close(
            [p.grad for p in critic.parameters()], list(expected), atol=1e-4, rtol=1e-4
        )
        torch.testing.assert_close(logged, (distance, penalty))
        torch.testing.assert_close(critic(real, a), D(real))


@pytest.mark.parametrize(("name", "tolerance"), [("float32", 1e-6), ("bfloat16", 0.05)])
def test_a_textbook_gradient_penalty_works_in_every_precision(name, tolerance):
    torch.manual_seed(0)
    network, (x,) = mlp(6, 9, 1, "sigmoid"), normal(0, (5, 6))

    def gradient():
        (slope,) = torch.autograd.grad(network(x.requires_grad_()).sum(), x, create_graph=True)
        return torch.autograd.grad((slope.norm(dim=1) - 1).square().mean(), network[0].weight)[0]

    expected = gradient()
    with products_in(name, network):
        got = gradient()
        assert network(x).dtype == torch.float32
    assert (got - expected).norm() < tolerance * expected.norm()
    assert torch.equal(got, expected) == (name == "float32")
    assert torch.equal(gradient(), expected)


@pytest.mark.parametrize("large", [precision.LARGE, 0])
def test_weights_that_are_rounded_once_get_every_gradient_and_follow_updates(large, monkeypatch):
    monkeypatch.setattr(precision, "LARGE", large)
    torch.manual_seed(0)
    network, (x, other) = mlp(6, 9, 2, "sigmoid"), normal(0, (5, 6), (3, 6))

    def gradients():
        with torch.no_grad():  # the first use must not cut later ones off from the weights
            network(x)
        loss = network(x).square().sum() + network(other).sum()
        return torch.cat([each.flatten() for each in torch.autograd.grad(loss, list(network.parameters()))])

    for _ in range(2):
        expected = gradients()
        with products_in("bfloat16", network), rounding_once():
            assert 0 < (gradients() - expected).norm() < 0.02 * expected.norm()
        network[0].weight.data *= -2


@pytest.mark.parametrize("balanced", [True, False])
def test_the_softmax_agrees_with_scikit_learn(balanced):
    y = torch.tensor([0] * 40 + [1] * 10 + [2] * 25)
    X = 3 * normal(0, (75, 5))[0] + 2 * nn.functional.one_hot(y, 5) + 7
    Z = X - X.mean(0)
    Z = Z * 10 / Z.square().sum(1).mean().sqrt()
    reference = LogisticRegression(alpha=0.5 * 75, class_weight="balanced" if balanced else None, tol=1e-9)
    expected = torch.tensor(reference.fit(Z, y).predict_proba(Z), dtype=torch.float32)
    torch.testing.assert_close(
        fit_softmax(X, y, 3, 0.5, balanced=balanced)(X).softmax(1), expected, atol=0.01, rtol=0
    )
