"""The information-bottleneck bidirectional VAE, with a function for each equation of Zhou et al. (2022).

As in the paper, ``x`` is a batch of features, ``c`` their classes' attributes and ``s`` their latents. ``A`` has
the attributes of all the classes that compete, and ``y`` each sample's row in it.
"""

from typing import Any, NamedTuple, Self, cast

import numpy as np
import torch
from torch import Tensor

from zsl_kit.core.settings import Count, Positive, Weight
from zsl_kit.methods.generative.latent import Networks, SharedLatent
from zsl_kit.methods.generative.presets import preset_name
from zsl_kit.nn.loop import Plan, Terms, adam, descend
from zsl_kit.nn.losses import centre_calibration, cross_entropy, gaussian_kl, reconstruction
from zsl_kit.nn.networks import draw, one_hot, posterior
from zsl_kit.nn.precision import product, rounding_once

PAPER_LATENT = {"CUB": 256, "SUN": 256, "AWA2": 64, "APY": 64}
ETA_RANGE, ETA_FACTOR = (1e-6, 1e-2), 1.5
VARIANCE_BANK = 256


class Encoded(NamedTuple):
    """A batch after one pass through the networks. ``_v`` comes from its features, ``_a`` from its attributes."""

    x: Tensor
    c: Tensor
    mu_v: Tensor
    mu_a: Tensor
    log_var: Tensor
    x_v: Tensor
    x_a: Tensor
    c_v: Tensor
    c_a: Tensor


def encode(networks: Networks, x: Tensor, c: Tensor, mu_a: Tensor, bias_passing: bool = True) -> Encoded:
    """Draw a latent from each side, and decode each to both sides. ``mu_a`` is ``E_a(c)``."""
    mu_v, log_var = posterior(networks.E_v, x)
    s_v, s_a = draw(mu_v, log_var), draw(mu_a, bias_passing * log_var)
    s = torch.cat([s_v, s_a])
    (x_v, x_a), (c_v, c_a) = networks.D_v(s).chunk(2), networks.D_a(s).chunk(2)
    return Encoded(x, c, mu_v, mu_a, log_var, x_v, x_a, c_v, c_a)


def semantic_cross_entropy(c_v: Tensor, A: Tensor, y: Tensor) -> Tensor:
    """Eq. 4 and 5: the attributes decoded from a sample should point at its class."""
    return cross_entropy(c_v @ A.T, y)


def visual_cross_entropy(x: Tensor, class_features: Tensor, y: Tensor) -> Tensor:
    """Eq. 7 and 8: a sample should point at the features decoded from its class, ``D_v(E_a(A))``."""
    return cross_entropy(x @ class_features.T, y)


def vae_terms(batch: Encoded, kind: str) -> Terms:
    r"""Eq. 11: four reconstructions, and the KL divergence to the prior :math:`N(\mu_a, I)`."""
    pairs = (batch.x_v, batch.x), (batch.x_a, batch.x), (batch.c_v, batch.c), (batch.c_a, batch.c)
    errors = torch.stack([reconstruction(output, target, kind) for output, target in pairs])
    return {"reconstruction": errors.sum(), "kl": gaussian_kl(batch.mu_v - batch.mu_a, batch.log_var)}


def information_bottleneck(
    networks: Networks, mu_v: Tensor, log_var: Tensor, mu_a: Tensor, A: Tensor, y: Tensor
) -> tuple[Tensor, Tensor]:
    """Eq. 14's two parts: a blend of the two latents should tell the class, yet stay close to N(0, I)."""
    mu = torch.lerp(mu_a, mu_v, torch.rand(len(mu_v), 1, device=mu_v.device))
    return semantic_cross_entropy(networks.D_a(draw(mu, log_var)), A, y), gaussian_kl(mu, log_var)


def adapted_eta(eta: float, kl: float, capacity: float) -> float:
    """Tighten the bottleneck when the latents carry more than its capacity, and loosen it when less."""
    return float(np.clip(eta * ETA_FACTOR if kl > capacity else eta / ETA_FACTOR, *ETA_RANGE))


def some_classes(A: Tensor, y: Tensor, n: int) -> tuple[Tensor, Tensor]:
    """Return ``n`` rows of ``A``, those of the batch and random others, and the batch's labels among them."""
    rows = torch.rand(len(A), device=A.device).index_fill_(0, y, 2).topk(n).indices
    return A.index_select(0, rows), (y[:, None] == rows).int().argmax(1)


class IBVAE(SharedLatent):
    r"""Information-bottleneck bidirectional VAE (Zhou et al., 2022). Inductive.

    A sample is encoded as :math:`N(\mu_v, \sigma^2)`, and its class's attributes as :math:`N(\mu_a,
    \sigma^2)` with that same :math:`\sigma` (bias passing). Each latent must decode to both the features
    and the attributes:

    .. math:: L = L_{VAE} + \gamma L_{CE} + \delta L_{CC} + \tau (L_{wake} + \lambda L_{sleep})

    The bottleneck asks a blend of :math:`\mu_v` and :math:`\mu_a` to tell the class while staying close to
    :math:`N(0, I)`: on real features when awake, and on generated ones when asleep. A softmax on latents
    classifies. The defaults are a compact setting; see :meth:`from_paper`.

    Parameters
    ----------
    beta : float
        Weight of the KL divergence to :math:`N(\mu_a, I)` in :math:`L_{VAE}`.
    ce_weight, cc_weight, ib_weight, sleep_weight : float
        :math:`\gamma`, :math:`\delta`, :math:`\tau` and :math:`\lambda`. Zero leaves a term out (Table 6).
    margin : float
        Of the centre calibration.
    sleep_seen, sleep_unseen : bool
        Sleep on generated features of seen classes, and of unseen ones (Table 7).
    bias_passing : bool
        If false, attribute latents have :math:`\sigma = 1`.
    eta : float
        Starting weight of the bottleneck's KL divergence.
    capacity : float or None
        After each epoch, eta rises if that divergence was above this many nats per latent dimension, and
        falls if not. None holds eta fixed.
    max_classes : int or None
        With more seen classes than this, a step tells its batch from only this many, drawn at random.

    See :class:`ZeroShotClassifier`, :class:`Neural`, :class:`Generative` and :class:`SharedLatent` for the
    shared parameters.
    """

    beta: Weight = 0.07
    ce_weight: Weight = 1.0
    cc_weight: Weight = 0.1
    ib_weight: Weight = 1.0
    sleep_weight: Weight = 0.1
    margin: Weight = 1e-3
    sleep_seen: bool = True
    sleep_unseen: bool = True
    bias_passing: bool = True
    eta: Weight = 1e-5
    capacity: Positive | None = 1.0
    max_classes: Count | None = 160

    @classmethod
    def from_paper(cls, dataset: str, **overrides: Any) -> Self:
        """Return the published settings for CUB, SUN, AWA2 or APY. Keywords override them."""
        model = cls(
            preprocess="minmax",
            attribute_scale=1.0,
            calibrate=False,
            latent=PAPER_LATENT[preset_name(dataset, PAPER_LATENT)],
            visual_encoder_hidden=1560,
            attribute_encoder_hidden=1450,
            attribute_decoder_hidden=665,
            visual_decoder_hidden=1660,
            reconstruction="l1",
            attribute_leak=0.0,
            softmax_penalty=0.01,
            beta=0.5,
            epochs=120,
            learning_rate=1.5e-4,
            amsgrad=True,
            cosine_decay=False,
            seen_samples=200,
            unseen_samples=400,
            balance_classes=False,
            prior_samples=0.0,
            max_classes=None,
        )
        return model.set_params(**overrides)

    def uncertainty(self, X: Any) -> np.ndarray:
        """Return the mean of each sample's latent standard deviations."""
        with torch.no_grad():
            _, log_var = posterior(self.visual_encoder_, self.preprocessed(self.checked_features(X)))
        return (0.5 * log_var).exp().mean(1).numpy()

    def _plan(self, X: Tensor, y: Tensor, A: Tensor) -> Plan:
        networks = self._build(X, A, self.latent)
        optimiser = adam(networks.parameters(), self.learning_rate, amsgrad=self.amsgrad)
        eta, A_unseen = X.new_tensor(self.eta), self.A_[~self.seen_]

        @rounding_once()
        def step() -> Terms:
            x, labels = self.batch(X, y)
            rivals = A
            if self.max_classes and len(A) > max(self.max_classes, len(x)):
                rivals, labels = some_classes(A, labels, max(self.max_classes, len(x)))
            centres = self.attribute_encoder_(rivals)
            terms, batch = self.embedding_terms(x, labels, rivals, centres)
            if self.cc_weight:
                terms["cc"] = centre_calibration(
                    batch.mu_v, centres, one_hot(labels, len(rivals)), self.margin
                )
            terms |= self.bottleneck_terms(batch, labels, rivals, A_unseen, eta)
            descend(optimiser, self.loss(terms))
            return terms

        def after_epoch(means: dict[str, float]) -> None:
            if self.ib_weight and self.capacity is not None:
                eta.fill_(adapted_eta(means["eta"], means["ib_kl"] / self.latent, self.capacity))

        return Plan(networks, [optimiser], step, after_epoch)

    def loss(self, terms: Terms) -> Tensor:
        """Eq. 15: weigh the terms. Those that are only logged have no weight."""
        weights = {
            "reconstruction": 1.0,
            "kl": self.beta,
            "ce_attribute": self.ce_weight,
            "ce_visual": self.ce_weight,
            "cc": self.cc_weight,
            "wake": self.ib_weight,
            "sleep_seen": self.ib_weight * self.sleep_weight,
            "sleep_unseen": self.ib_weight * self.sleep_weight,
        }
        return torch.stack([weight * terms[name] for name, weight in weights.items() if name in terms]).sum()

    def embedding_terms(self, x: Tensor, y: Tensor, A: Tensor, centres: Tensor) -> tuple[Terms, Encoded]:
        """Return Eq. 9 and 11 for a batch. ``centres`` is ``E_a(A)``; ``y`` holds labels, or soft ones as rows."""
        own = one_hot(y if y.ndim == 1 else y.argmax(1), len(A))
        batch = encode(self.networks, x, own @ A, own @ centres, self.bias_passing)
        terms = vae_terms(batch, self.reconstruction)
        if self.ce_weight:
            terms["ce_attribute"] = semantic_cross_entropy(batch.c_v, A, y)
            # D_v ends in W h + b. Since x . (W h) = (x W) . h, and x . b is the same for all classes, Eq. 7
            # can compare in the hidden layer. Then the widest product is with the batch, not with every class.
            first, activation, last = cast(Any, self.visual_decoder_)
            terms["ce_visual"] = visual_cross_entropy(product(x, last.weight), activation(first(centres)), y)
        return terms, batch

    def bottleneck_terms(self, batch: Encoded, y: Tensor, A: Tensor, A_unseen: Tensor, eta: Tensor) -> Terms:
        """Return Eq. 13: Eq. 14 awake on real features, and asleep on features that the model has dreamt."""
        if not self.ib_weight:
            return {}
        E_v, E_a, _, D_v = networks = self.networks
        ce, kl = information_bottleneck(networks, batch.mu_v, batch.log_var, batch.mu_a, A, y)
        terms = {"wake": ce + eta * kl, "ib_kl": kl, "eta": eta}
        if self.sleep_weight and self.sleep_seen:
            ce, kl = information_bottleneck(networks, *posterior(E_v, batch.x_a.detach()), batch.mu_a, A, y)
            terms["sleep_seen"] = ce + eta * kl
        if self.sleep_weight and self.sleep_unseen and len(A_unseen):
            A_all = torch.cat([A, A_unseen])
            y = torch.randint(len(A), len(A_all), (len(y),), device=y.device)
            mu_a = E_a(A_all.index_select(0, y))
            with torch.no_grad():
                dream = D_v(draw(mu_a, self.bias_passing * batch.log_var))
            ce, kl = information_bottleneck(networks, *posterior(E_v, dream), mu_a, A_all, y)
            terms["sleep_unseen"] = ce + eta * kl
        return terms

    def _score_all_classes(self, X: Tensor, y: Tensor) -> None:
        """Keep some variances of seen samples, which unseen classes borrow."""
        rows = torch.randperm(len(X), device=X.device)[:VARIANCE_BANK]
        self.log_vars_ = self.bias_passing * posterior(self.visual_encoder_, X[rows])[1]
        super()._score_all_classes(X, y)

    def _generate(self, A: Tensor) -> Tensor:
        borrowed = torch.randint(len(self.log_vars_), (len(A),), device=A.device)
        return draw(self._prototypes(A), self.log_vars_[borrowed])
