"""The two papers' objectives, as whole steps, against their equations."""

import numpy as np
import pytest
import torch
from conftest import fit, small
from torch.nn.functional import cross_entropy

import zsl_kit as zk
from zsl_kit.core import neural
from zsl_kit.methods.generative import dgdi, ibvae
from zsl_kit.methods.generative.dgdi import adapted_lambda
from zsl_kit.methods.generative.ibvae import adapted_eta


def first_step(model, toy, monkeypatch, module):
    """Run one step with all noise fixed and no update. Return its terms, its loss, its networks and its batch."""
    found = {}

    class Stop(Exception):
        pass

    def batch(self, X, y):
        found.update(model=self, x=X[::5], y=y[::5])
        return X[::5], y[::5]

    def train(plan, *args, **kwargs):
        if len(list(plan.networks.children())) > 1:  # not DGDI's frozen classifier
            monkeypatch.setattr(torch, "randn_like", lambda like: torch.full_like(like, 0.7))
            monkeypatch.setattr(torch, "rand", lambda *shape, device: torch.full(shape, 0.3))
            monkeypatch.setattr(
                torch, "randint", lambda low, high, shape, device: torch.full(shape, high - 2)
            )
            found.update(terms=plan.step(), networks=plan.networks)
            raise Stop

    monkeypatch.setattr(neural.Neural, "batch", batch)
    monkeypatch.setattr(neural, "train", train)
    monkeypatch.setattr(module, "descend", lambda optimiser, loss: found.update(loss=loss))
    with pytest.raises(Stop):
        fit(model.set_params(batch_size=64, calibrate=False, precision="float32"), toy)
    return found


def kl(mean, log_var):
    return 0.5 * (mean**2 + log_var.exp() - log_var - 1).sum(1).mean()


@pytest.mark.parametrize("bias_passing", [True, False])
def test_ibvae_minimises_equation_15(toy, monkeypatch, bias_passing):
    weights = {
        "beta": 0.5,
        "ce_weight": 0.9,
        "cc_weight": 0.2,
        "ib_weight": 0.8,
        "sleep_weight": 0.3,
        "eta": 0.01,
    }
    model = small("ibvae", reconstruction="l1", bias_passing=bias_passing, **weights)
    step = first_step(model, toy, monkeypatch, ibvae)
    (E_v, E_a, D_a, D_v), x, y, every = step["networks"], step["x"], step["y"], step["model"].A_
    A = every[:20]
    mu_v, log_var = E_v(x).chunk(2, 1)
    sigma = (log_var / 2).exp()
    sigma_a = sigma if bias_passing else torch.ones_like(sigma)
    s_v, s_a = mu_v + 0.7 * sigma, E_a(A[y]) + 0.7 * sigma_a

    errors = [D_a(s_v) - A[y], D_a(s_a) - A[y], D_v(s_v) - x, D_v(s_a) - x]
    vae = sum(error.abs().sum(1).mean() for error in errors) + 0.5 * kl(mu_v - E_a(A[y]), log_var)
    ce = cross_entropy(D_a(s_v) @ A.T, y) + cross_entropy(x @ D_v(E_a(A)).T, y)
    d = (mu_v[:, None] - E_a(A)).norm(dim=2)
    cc = sum((1e-3 + d[i, y[i]] - d[i, c]).relu() for i in range(64) for c in range(20) if c != y[i]) / 64

    def bottleneck(features, labels, classes):
        mean, log_var = E_v(features).chunk(2, 1)
        blend = 0.3 * mean + 0.7 * E_a(classes[labels])
        return cross_entropy(D_a(blend + 0.7 * (log_var / 2).exp()) @ classes.T, labels) + 0.01 * kl(
            blend, log_var
        )

    unseen = torch.full((64,), 23)
    dream = D_v(E_a(every[unseen]) + 0.7 * sigma_a).detach()
    ib = bottleneck(x, y, A) + 0.3 * (bottleneck(D_v(s_a).detach(), y, A) + bottleneck(dream, unseen, every))
    expected = vae + 0.9 * ce + 0.2 * cc + 0.8 * ib
    assert_same_objective(step["loss"], expected, step["networks"].parameters())


def assert_same_objective(loss, expected, parameters):
    parameters = list(parameters)
    torch.testing.assert_close(loss, expected, rtol=1e-5, atol=1e-4)
    ours, theirs = (torch.autograd.grad(each, parameters) for each in (loss, expected))
    torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-4)


def test_dgdi_minimises_equation_4(toy, monkeypatch):
    model = zk.DGDI.from_paper("CUB", hidden=32, critic_steps=1, cls_weight=0.7, device="cpu")
    step = first_step(model, toy, monkeypatch, dgdi)
    (E, G, D, C), x, y = step["networks"], step["x"], step["y"]
    a = step["model"].A_[y]
    mean, log_var = E(torch.cat([x, a], 1)).chunk(2, 1)
    fake = G(torch.cat([mean + 0.7 * (log_var / 2).exp(), a], 1)).sigmoid()
    bce = -(x * fake.log() + (1 - x) * (1 - fake).log()).sum(1).mean()
    expected = bce + kl(mean, log_var) - 10 * D(fake, a).mean() + 0.7 * cross_entropy(C(fake), y)
    assert mean.shape[1] == a.shape[1]
    assert not any(parameter.requires_grad for parameter in C.parameters())
    assert_same_objective(step["loss"], expected, [*E.parameters(), *G.parameters()])


@pytest.mark.parametrize(
    ("name", "switch", "gone"),
    [
        ("ibvae", {"ce_weight": 0}, {"ce_attribute", "ce_visual"}),
        ("ibvae", {"cc_weight": 0}, {"cc"}),
        ("ibvae", {"ib_weight": 0}, {"wake", "sleep_seen", "sleep_unseen", "ib_kl", "eta"}),
        ("ibvae", {"sleep_seen": False}, {"sleep_seen"}),
        ("ibvae", {"sleep_unseen": False}, {"sleep_unseen"}),
        ("dgdi", {"cls_weight": 0}, {"cls"}),
        ("dgdi", {"vae_weight": 0}, {"reconstruction", "kl"}),
        ("dgdi", {"wgan_weight": 0}, {"wasserstein", "gradient_penalty", "lambda", "adversarial"}),
    ],
)
def test_each_term_can_be_left_out(toy, name, switch, gone):
    whole, part = (fit(small(name, epochs=1, calibrate=False, **s), toy).history_ for s in ({}, switch))
    assert set(whole) - set(part) == gone


def test_the_classifier_structures_of_table_4_differ(toy):
    options = [{}] + [
        {"classifier_hidden": 16, "classifier_activation": a}
        for a in ("relu", "leaky_relu", "sigmoid", "softmax")
    ]
    assert (
        len({fit(small("dgdi", epochs=1, calibrate=False, **o), toy).history_.cls[1] for o in options}) == 5
    )


def test_lambda_and_eta_adapt(toy):
    cases = [(10, 1.06, 11), (10, 1.02, 10), (11, 1.0, 10), (1e3, 5, 1e3), (1e-2, 0, 1e-2)]
    for weight, penalty, expected in cases:
        assert adapted_lambda(
            torch.tensor(float(weight)), torch.tensor(float(penalty))
        ).item() == pytest.approx(expected)
    assert (adapted_eta(1e-2, 9, 1), adapted_eta(1e-6, 0, 1)) == (1e-2, 1e-6)

    def trend(name, term, **settings):
        values = fit(small(name, epochs=3, calibrate=False, **settings), toy).history_[term]
        return np.sign(values[3] - values[1])

    assert [trend("ibvae", "eta", capacity=c) for c in (1e-6, None, 1e6)] == [1, 0, -1]
    assert [trend("dgdi", "lambda", adaptive_lambda=on) != 0 for on in (True, False)] == [True, False]


def test_from_paper():
    assert [zk.IBVAE.from_paper(name).latent for name in ("CUB", "sun", "AwA2", "aPY")] == [256, 256, 64, 64]
    model = zk.DGDI.from_paper("FLO", epochs=3)
    assert (model.epochs, model.hidden, model.wgan_weight, model.calibrate) == (3, 4096, 10, False)
    with pytest.raises(zk.InputError, match="Unknown preset 'FLO'"):
        zk.IBVAE.from_paper("FLO")
    with pytest.raises(zk.InputError, match="Did you mean 'epochs'"):
        zk.DGDI.from_paper("CUB", epoch=3)


IBVAE_PUBLISHED = {
    "visual_encoder_hidden": 1560,
    "attribute_encoder_hidden": 1450,
    "attribute_decoder_hidden": 665,
    "visual_decoder_hidden": 1660,
    "latent": 256,
    "beta": 0.5,
    "sleep_weight": 0.1,
    "ce_weight": 1.0,
    "cc_weight": 0.1,
    "ib_weight": 1.0,
    "margin": 1e-3,
    "eta": 1e-5,
    "epochs": 120,
    "batch_size": 64,
    "bias_passing": True,
    "sleep_seen": True,
    "sleep_unseen": True,
}
DGDI_PUBLISHED = {
    "hidden": 4096,
    "latent": "attributes",
    "reconstruction": "bce",
    "vae_weight": 1,
    "wgan_weight": 10,
    "cls_weight": 1,
    "gradient_penalty": 10,
    "adaptive_lambda": True,
    "critic_steps": 5,
    "learning_rate": 1e-4,
    "classifier_hidden": 0,
}
NOTHING_OF_OURS = {
    "preprocess": "minmax",
    "attribute_scale": 1,
    "calibrate": False,
    "balance_classes": False,
    "prior_samples": 0,
    "cosine_decay": False,
}


@pytest.mark.parametrize(
    ("wrapper", "inner", "outer"),
    [
        (
            zk.SelfTraining,
            IBVAE_PUBLISHED | {"attribute_leak": 0, "max_classes": None},
            {"r": 1.4, "q": 0.4, "loss": "gce", "gce_weight": 1, "pool": "unseen"},
        ),
        (zk.SelfLearning, DGDI_PUBLISHED, {"pool": "mixed"}),
    ],
)
def test_from_paper_has_every_published_value_and_nothing_of_ours(wrapper, inner, outer):
    model = wrapper.from_paper("CUB")
    assert model.model.get_params().items() >= (inner | NOTHING_OF_OURS).items()
    assert model.get_params().items() >= (outer | {"rounds": 1, "anchor": None, "cautious": False}).items()


def test_with_many_classes_a_step_keeps_its_batchs_own():
    A, y = torch.arange(50.0)[:, None], torch.tensor([7, 49, 7, 0])
    rivals, labels = ibvae.some_classes(A, y, 6)
    assert len(rivals.unique()) == 6
    assert torch.equal(rivals[labels], A[y])


def test_the_classifier_may_judge_samples_from_the_prior(toy):
    readings = ("reconstruction", "prior")
    assert (
        len(
            {
                fit(small("dgdi", epochs=1, calibrate=False, cls_input=r), toy).history_.cls[1]
                for r in readings
            }
        )
        == 2
    )
