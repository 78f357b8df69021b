"""The information-bottleneck bidirectional VAE."""

from typing import Any, NamedTuple, Self, cast

import numpy as np
import torch
from torch import Tensor, nn

from zsl_kit.core.settings import Positive, Weight
from zsl_kit.methods.generative.latent import SharedLatent
from zsl_kit.methods.generative.presets import preset_name
from zsl_kit.nn import losses
from zsl_kit.nn.loop import Plan, Terms, adam, descend
from zsl_kit.nn.networks import Linear, draw, one_hot

PAPER_LATENT = {"CUB": 256, "SUN": 256, "AWA2": 64, "APY": 64}
ETA_RANGE, ETA_FACTOR = (1e-6, 1e-2), 1.5
VARIANCE_BANK = 256


def adapted_eta(eta: float, kl: float, capacity: float) -> float:
    """Tighten the bottleneck when the latents carry more than its capacity, and loosen it when less."""
    return float(np.clip(eta * ETA_FACTOR if kl > capacity else eta / ETA_FACTOR, *ETA_RANGE))


class Encoded(NamedTuple):
    """A batch after one pass through the four networks."""

    mean: Tensor
    log_var: Tensor
    centre: Tensor  # the attribute latent of each sample's class
    dream: Tensor  # features decoded from around that centre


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
        )
        return model.set_params(**overrides)

    def uncertainty(self, X: Any) -> np.ndarray:
        """Return the mean of each sample's latent standard deviations."""
        with torch.no_grad():
            return (0.5 * self._posterior(self.scaler_(self._features(X)))[1]).exp().mean(1).numpy()

    def _plan(self, X: Tensor, y: Tensor, A: Tensor) -> Plan:
        networks = self._build(X, A, self.latent)
        optimiser = adam(networks.parameters(), self.learning_rate, amsgrad=self.amsgrad)
        everyone = torch.cat([A, self.A_[~self.seen_]])
        eta = torch.tensor(float(self.eta), device=X.device)

        def step() -> Terms:
            x, labels = self._batch(X, y)
            target = one_hot(labels, len(A))
            centres = self.attribute_encoder_(everyone if self._dreams_unseen() else A).contiguous()
            terms, batch = self._embedding_terms(x, target, A, centres[: len(A)], labels)
            if self.cc_weight:
                terms["cc"] = losses.centre_calibration(batch.mean, centres[: len(A)], target, self.margin)
            terms |= self._bottleneck_terms(batch, labels, everyone, centres, eta)
            descend(optimiser, self._total(terms))
            return terms

        def after_epoch(means: dict[str, float]) -> None:
            if self.ib_weight and self.capacity is not None:
                eta.fill_(adapted_eta(means["eta"], means["ib_kl"] / self.latent, self.capacity))

        return Plan(networks, [optimiser], step, after_epoch)

    def _total(self, terms: Terms) -> Tensor:
        """Weigh the terms as in Eq. 15 and Section 3.5. Those that are only logged have no weight."""
        sleep = self.ib_weight * self.sleep_weight
        weights = {
            "reconstruction": 1.0,
            "kl": self.beta,
            "ce_attribute": self.ce_weight,
            "ce_visual": self.ce_weight,
            "cc": self.cc_weight,
            "ce_latent": 1.0,
            "gce": 1.0,
            "wake": self.ib_weight,
            "sleep_seen": sleep,
            "sleep_unseen": sleep,
        }
        parts = [terms[k] if w == 1 else w * terms[k] for k, w in weights.items() if k in terms]
        return torch.stack(parts).sum()

    def _embedding_terms(
        self, x: Tensor, target: Tensor, A: Tensor, centres: Tensor, labels: Tensor
    ) -> tuple[Terms, Encoded]:
        """Return Eq. 11 for the one-hot ``target``, and Eq. 5 and 8 for ``labels``, which may be soft."""
        n = len(x)
        mean, log_var = self._posterior(x)
        centre, a = target @ centres, target @ A
        latents = draw(torch.cat([mean, centre]), torch.cat([log_var, self._passed(log_var)]))
        first, activation, last = cast(tuple[Linear, nn.Module, Linear], self.visual_decoder_)
        hidden = activation(first(torch.cat([latents, centres]) if self.ce_weight else latents))
        hidden, class_hidden = hidden.split([2 * n, len(hidden) - 2 * n])
        features, attributes = last(hidden).contiguous(), self.attribute_decoder_(latents).contiguous()
        errors = losses.reconstruction(features, torch.cat([x, x]), self.reconstruction)
        errors = errors + losses.reconstruction(attributes, torch.cat([a, a]), self.reconstruction)
        terms = {"reconstruction": 2 * errors, "kl": losses.gaussian_kl(mean - centre, log_var)}
        if self.ce_weight:
            terms["ce_attribute"] = losses.cross_entropy(attributes[:n] @ A.T, labels)
            # x . (W h + b) = (x W) . h, plus a term that the softmax ignores: no class needs decoding in full.
            terms["ce_visual"] = losses.cross_entropy(last.transposed(x) @ class_hidden.T, labels)
        return terms, Encoded(mean, log_var, centre, features[n:].detach())

    def _bottleneck_terms(
        self, batch: Encoded, labels: Tensor, everyone: Tensor, centres: Tensor, eta: Tensor
    ) -> Terms:
        """Return Eq. 14 for each phase. ``everyone`` and ``centres`` list the seen classes first."""
        if not self.ib_weight:
            return {}
        n, n_seen = len(labels), int(self.seen_.sum())
        phases, dreams = {"wake": (batch.centre, labels, n_seen)}, []
        if self.sleep_seen and self.sleep_weight:
            phases["sleep_seen"] = phases["wake"]
            dreams.append(batch.dream)
        if self._dreams_unseen():
            imagined = torch.randint(n_seen, len(everyone), (n,), device=labels.device)
            centre = one_hot(imagined, len(everyone)) @ centres
            phases["sleep_unseen"] = (centre, imagined, len(everyone))
            with torch.no_grad():
                dreams.append(self.visual_decoder_(draw(centre, self._passed(batch.log_var))))
        mean, log_var = batch.mean, batch.log_var
        if dreams:
            mean, log_var = map(
                torch.cat, zip((mean, log_var), self._posterior(torch.cat(dreams)), strict=True)
            )
        own_centres = torch.cat([centre for centre, _, _ in phases.values()])
        blend = torch.lerp(own_centres, mean, torch.rand(len(mean), 1, device=mean.device))
        logits = self.attribute_decoder_(draw(blend, log_var)) @ everyone.T
        terms = {}
        for (name, (_, true, rivals)), scores, *posterior in zip(
            phases.items(), logits.split(n), blend.split(n), log_var.split(n), strict=True
        ):
            kl = losses.gaussian_kl(*posterior)
            terms[name] = torch.addcmul(losses.cross_entropy(scores[:, :rivals], true), eta, kl)
            terms.setdefault("ib_kl", kl)
        return terms | {"eta": eta}

    def _dreams_unseen(self) -> bool:
        return bool(self.ib_weight and self.sleep_weight and self.sleep_unseen and not self.seen_.all())

    def _passed(self, log_var: Tensor) -> Tensor:
        return log_var if self.bias_passing else torch.zeros_like(log_var)

    def _finish(self, X: Tensor, y: Tensor) -> None:
        """Keep some variances of seen samples, which unseen classes borrow."""
        rows = torch.randperm(len(X), device=X.device)[:VARIANCE_BANK]
        self.log_vars_ = self._passed(self._posterior(X[rows])[1])
        super()._finish(X, y)

    def _generate(self, A: Tensor) -> Tensor:
        borrowed = torch.randint(len(self.log_vars_), (len(A),), device=A.device)
        return draw(self._prototypes(A), self.log_vars_[borrowed])
