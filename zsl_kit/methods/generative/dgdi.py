"""DGDI, with a function for each equation of Xu et al. (2021). The critic's side of Eq. 2 is in ``nn/critic.py``.

``E``, ``G``, ``D`` and ``C`` are the paper's encoder, generator, critic and frozen classifier. Its features v and
semantic embeddings s are ``x`` and ``a`` here, as everywhere in the library.
"""

from typing import Any, ClassVar, Literal, NamedTuple, Self

import torch
from torch import Tensor, nn

from zsl_kit.core.generative import Generative
from zsl_kit.core.neural import Neural
from zsl_kit.core.settings import Count, Positive, Weight, Whole
from zsl_kit.errors import InputError
from zsl_kit.methods.generative.presets import preset_name
from zsl_kit.nn.critic import Critic
from zsl_kit.nn.loop import Plan, Terms, adam, descend
from zsl_kit.nn.losses import cross_entropy, gaussian_kl, reconstruction
from zsl_kit.nn.networks import draw, mlp, normal_init, posterior
from zsl_kit.nn.precision import rounding_once

LAMBDA_RANGE = (1e-2, 1e3)
PROTOTYPE_DRAWS = 32


class Batch(NamedTuple):
    """Real features with their labels and attributes, and the generator's imitation of them."""

    x: Tensor
    y: Tensor
    a: Tensor
    mu: Tensor
    log_var: Tensor
    output: Tensor  # of the generator, before any sigmoid
    fake: Tensor


def cvae_terms(batch: Batch, kind: str) -> Terms:
    """Eq. 1: the generator should rebuild the features, from a latent that stays close to N(0, I)."""
    return {
        "reconstruction": reconstruction(batch.output, batch.x, kind),
        "kl": gaussian_kl(batch.mu, batch.log_var),
    }


def adversarial_loss(D: nn.Module, fake: Tensor, a: Tensor) -> Tensor:
    """The generator's side of Eq. 2: the critic should rate its features highly."""
    return -D(fake, a).mean()


def classification_loss(C: nn.Module, fake: Tensor, y: Tensor) -> Tensor:
    """Eq. 3: a classifier of real features should recognise the generated ones."""
    return cross_entropy(C(fake), y)


def adapted_lambda(weight: Tensor, gradient_penalty: Tensor) -> Tensor:
    """Raise the gradient penalty's weight by a tenth when it is high, and lower it when low."""
    factor = torch.where(gradient_penalty > 1.05, 1.1, torch.where(gradient_penalty < 1.001, 1 / 1.1, 1.0))
    return (weight * factor).clamp(*LAMBDA_RANGE)


class DGDI(Neural, Generative):
    r"""Dual Generative network with Discriminative Information (Xu, Zhao and Liu, 2021). Inductive.

    A generator :math:`G(z, a)` makes features from noise and attributes. It is trained as the decoder of a
    conditional VAE, as the generator of a conditional WGAN-GP, and to please a classifier of real features:

    .. math:: \min_{G, E} \max_D \; L_{CVAE} + \gamma L_{WGAN} + \alpha L_{CLS}

    A softmax then learns from real seen and generated unseen features. The model's space is its
    preprocessed features, since the encoder needs the true class. The paper's scores include a transductive
    step, which here is :class:`SelfLearning`. The defaults are a compact setting; see :meth:`from_paper`.

    Parameters
    ----------
    hidden : int
        Hidden units of the encoder, the generator and the critic.
    latent : int or "attributes"
        Width of the noise :math:`z`; ``"attributes"`` makes it as wide as they are.
    reconstruction : "squared" or "bce"
        ``"bce"`` ends the generator in a sigmoid, and needs ``preprocess="minmax"``.
    vae_weight, wgan_weight, cls_weight : float
        1, :math:`\gamma` and :math:`\alpha`. Zero leaves a term and its network out.
    cls_input : "reconstruction" or "prior"
        Whether the frozen classifier judges the VAE's reconstructions, or features made from fresh noise.
    critic_steps : int
        Critic updates for each generator update, which reuses the last of their batches.
    gradient_penalty : float
        The starting :math:`\lambda`.
    adaptive_lambda : bool
        Adjust :math:`\lambda` after every step, by f-VAEGAN's rule.
    classifier_hidden : int
        Hidden units of the frozen classifier (the paper's Table 4); 0 makes it linear.
    classifier_activation : "relu", "leaky_relu", "sigmoid" or "softmax"
        What follows that hidden layer.

    See :class:`ZeroShotClassifier`, :class:`Neural` and :class:`Generative` for the shared parameters.
    """

    hidden: Count = 512
    latent: Count | Literal["attributes"] = 64
    reconstruction: Literal["squared", "bce"] = "squared"
    vae_weight: Weight = 1.0
    wgan_weight: Weight = 1.0
    cls_weight: Weight = 0.1
    cls_input: Literal["reconstruction", "prior"] = "reconstruction"
    critic_steps: Count = 2
    gradient_penalty: Weight = 10.0
    adaptive_lambda: bool = True
    classifier_hidden: Whole = 0
    classifier_activation: Literal["relu", "leaky_relu", "sigmoid", "softmax"] = "relu"
    attribute_scale: Positive = 4.0
    softmax_penalty: Positive = 0.03
    learning_rate: Positive = 2e-3

    usual_epochs = 5
    step_range = (150, 750)
    paper_weights: ClassVar[dict[str, float]] = {"wgan_weight": 10.0, "cls_weight": 1.0}

    @classmethod
    def from_paper(cls, dataset: str, **overrides: Any) -> Self:
        """Return the published settings, which are the same for all six benchmarks. Keywords override them."""
        preset_name(dataset, ("CUB", "AWA1", "AWA2", "SUN", "APY", "FLO"))
        model = cls(
            preprocess="minmax",
            attribute_scale=1.0,
            calibrate=False,
            hidden=4096,
            latent="attributes",
            reconstruction="bce",
            critic_steps=5,
            epochs=150,
            learning_rate=1e-4,
            cosine_decay=False,
            unseen_samples=300,
            balance_classes=False,
            prior_samples=0.0,
            softmax_penalty=0.005,
        )
        return model.set_params(**cls.paper_weights | overrides)

    def check_settings(self) -> None:
        super().check_settings()
        if self.reconstruction == "bce" and self.preprocess != "minmax":
            raise InputError("reconstruction='bce' needs features from 0 to 1: use preprocess='minmax'.")
        if not (self.vae_weight or self.wgan_weight):
            raise InputError("vae_weight and wgan_weight are both 0, so nothing ties the generator to X.")

    def _plan(self, X: Tensor, y: Tensor, A: Tensor) -> Plan:
        d, k, latent = X.shape[1], A.shape[1], self._noise_width()
        with X.device:
            E = mlp(d + k, self.hidden, 2 * latent, "leaky_relu")
            self.generator_ = G = mlp(latent + k, self.hidden, d, "leaky_relu")
            D = Critic(d, k, self.hidden).requires_grad_(False)  # its gradients are in closed form
        networks = nn.ModuleList([E, G, D])
        normal_init(networks, 0.02)
        if self.cls_weight:
            networks.append(C := self._frozen_classifier(X, y, len(A)))
        generator_adam = adam([*E.parameters(), *G.parameters()], self.learning_rate, beta1=0.5)
        critic_adam = adam(D.parameters(), self.learning_rate, beta1=0.5)
        lambda_ = X.new_tensor(self.gradient_penalty)

        def step() -> Terms:
            x, labels = self.batch(X, y)
            with rounding_once():
                batch, terms = self._imitate(E, x, labels, A), Terms()
                for_critic = self._critic_batches(E, X, y, A, batch) if self.wgan_weight else []
            if self.vae_weight:
                terms |= cvae_terms(batch, self.reconstruction)
            if self.wgan_weight:
                terms |= self._train_critic(D, critic_adam, lambda_, for_critic)
                terms["adversarial"] = adversarial_loss(D, batch.fake, batch.a)
            if self.cls_weight:
                fake = self._generate(batch.a) if self.cls_input == "prior" else batch.fake
                terms["cls"] = classification_loss(C, fake, batch.y)
            extra = self._extra_terms(batch)
            descend(generator_adam, sum(extra.values(), self.loss(terms)))
            return terms | extra

        return Plan(networks, [generator_adam, critic_adam], step)

    def loss(self, terms: Terms) -> Tensor:
        """Eq. 4: weigh the terms that the encoder and the generator minimise."""
        weights = {
            "reconstruction": self.vae_weight,
            "kl": self.vae_weight,
            "adversarial": self.wgan_weight,
            "cls": self.cls_weight,
        }
        return torch.stack([weight * terms[name] for name, weight in weights.items() if name in terms]).sum()

    def _extra_terms(self, batch: Batch) -> Terms:
        """Return further losses, by name, for a subclass to add to Eq. 4."""
        return {}

    def _imitate(self, E: nn.Module, x: Tensor, y: Tensor, A: Tensor) -> Batch:
        """Reconstruct the features. With no VAE, the latents are plain noise."""
        a = A.index_select(0, y)
        if self.vae_weight:
            mu, log_var = posterior(E, torch.cat([x, a], 1))
        else:
            mu = log_var = x.new_zeros(len(x), self._noise_width())
        output = self.generator_(torch.cat([draw(mu, log_var), a], 1))
        return Batch(x, y, a, mu, log_var, output, self._squash(output))

    @torch.no_grad()
    def _critic_batches(self, E: nn.Module, X: Tensor, y: Tensor, A: Tensor, last: Batch) -> list[Batch]:
        """The generator stands still while the critic trains, so one pass makes all the other batches' fakes."""
        if self.critic_steps == 1:
            return [last]
        x, labels = self.batch(X, y, size=(self.critic_steps - 1) * self.batch_size)
        others = self._imitate(E, x, labels, A)
        return [*map(Batch, *(part.split(self.batch_size) for part in others)), last]

    def _train_critic(
        self, D: Critic, optimiser: torch.optim.Optimizer, lambda_: Tensor, batches: list[Batch]
    ) -> Terms:
        """Take one step up Eq. 2 on each batch, and then adjust lambda."""
        results: list[Tensor] = []
        for batch in batches:
            share = torch.rand(len(batch.x), 1, device=lambda_.device)
            results += D.set_gradients(batch.x, batch.fake, batch.a, share, lambda_)
            optimiser.step()
        distance, gradient_penalty = torch.stack(results).view(-1, 2).mean(0)
        if self.adaptive_lambda:
            lambda_.copy_(adapted_lambda(lambda_, gradient_penalty))
        return {"wasserstein": distance, "gradient_penalty": gradient_penalty, "lambda": lambda_}

    def _frozen_classifier(self, X: Tensor, y: Tensor, n_classes: int) -> nn.Module:
        classifier = mlp(X.shape[1], self.classifier_hidden, n_classes, self.classifier_activation)
        optimiser = adam(classifier.to(X.device).parameters(), 2e-3)

        def step() -> Terms:
            x, labels = self.batch(X, y)
            descend(optimiser, loss := cross_entropy(classifier(x), labels))
            return {"classifier": loss}

        steps = min(self.n_epochs(len(X)) * self.steps_per_epoch(len(X)), 3000)
        self.run(Plan(classifier, [optimiser], step), 1, steps)
        return classifier.requires_grad_(False)

    def _squash(self, output: Tensor) -> Tensor:
        return output.sigmoid() if self.reconstruction == "bce" else output

    def _noise_width(self) -> int:
        return self.A_.shape[1] if self.latent == "attributes" else self.latent

    def _generate(self, A: Tensor, noise: Tensor | None = None) -> Tensor:
        if noise is None:
            noise = torch.randn(len(A), self._noise_width(), device=A.device)
        return self._squash(self.generator_(torch.cat([noise, A], 1)))

    def _prototypes(self, A: Tensor) -> Tensor:
        """Average over the same noise for every class, in opposite pairs that cancel its linear part."""
        noise = torch.randn(PROTOTYPE_DRAWS, self._noise_width(), generator=torch.Generator().manual_seed(0))
        noise = torch.cat([noise, -noise]).to(A.device)
        return torch.stack([self._generate(a.expand(len(noise), -1), noise).mean(0) for a in A])
