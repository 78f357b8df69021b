"""DGDI: a conditional VAE and a WGAN-GP that share one generator, guided by a frozen classifier."""

from typing import Any, ClassVar, Literal, Self

import torch
from torch import Tensor, nn

from zsl_kit.core.generative import Generative
from zsl_kit.core.neural import Neural
from zsl_kit.core.settings import Count, Positive, Weight, Whole
from zsl_kit.errors import InputError
from zsl_kit.methods.generative.presets import preset_name
from zsl_kit.nn import losses
from zsl_kit.nn.critic import Critic
from zsl_kit.nn.loop import Plan, Terms, adam, descend
from zsl_kit.nn.networks import draw, mlp, normal_init

LAMBDA_RANGE = (1e-2, 1e3)
PROTOTYPE_DRAWS = 32


def adapted_lambda(weight: Tensor, penalty: Tensor) -> Tensor:
    """Raise the gradient penalty's weight by a tenth when the penalty is high, and lower it when low."""
    factor = torch.where(penalty > 1.05, 1.1, torch.where(penalty < 1.001, 1 / 1.1, 1.0))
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
    critic_steps: Count = 2
    gradient_penalty: Weight = 10.0
    adaptive_lambda: bool = True
    classifier_hidden: Whole = 0
    classifier_activation: Literal["relu", "leaky_relu", "sigmoid", "softmax"] = "relu"
    attribute_scale: Positive = 4.0
    softmax_penalty: Positive = 0.03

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
        d, k, n = X.shape[1], A.shape[1], self.batch_size
        latent = self._noise_width()
        with X.device:
            encoder = mlp(d + k, self.hidden, 2 * latent, "leaky_relu")
            self.generator_ = generator = mlp(latent + k, self.hidden, d, "leaky_relu")
            critic = Critic(d, k, self.hidden).requires_grad_(False)  # it works out its own gradients
        networks = nn.ModuleList([encoder, generator, critic])
        normal_init(networks, 0.02)
        if self.cls_weight:
            networks.append(classifier := self._frozen_classifier(X, y, len(A)))
        vae_adam = adam([*encoder.parameters(), *generator.parameters()], self.learning_rate, beta1=0.5)
        critic_adam = adam(critic.parameters(), self.learning_rate, beta1=0.5)
        weight = torch.tensor(float(self.gradient_penalty), device=X.device)

        def imitate(x: Tensor, a: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
            """Return the generator's output, a reconstruction if there is a VAE, and the posterior."""
            if not self.vae_weight:
                return generator(torch.cat([torch.randn(len(x), latent, device=x.device), a], 1)), ()
            posterior = encoder(torch.cat([x, a], 1)).chunk(2, 1)
            return generator(torch.cat([draw(*posterior), a], 1)), posterior

        @torch.no_grad()
        def update_critic(last: tuple[Tensor, Tensor, Tensor]) -> Terms:
            batches = [last]
            if self.critic_steps > 1:  # the generator stands still meanwhile, so one pass makes all fakes
                x, labels = self._batch(X, y, self.critic_steps - 1)
                a = A.index_select(0, labels)
                fake = self._squash(imitate(x, a)[0]).contiguous()
                batches = [*zip(x.split(n), fake.split(n), a.split(n), strict=True), last]
            results: list[Tensor] = []
            for batch, share in zip(batches, torch.rand(len(batches), n, 1, device=X.device), strict=True):
                results += critic.set_gradients(*batch, share, weight)
                critic_adam.step()
            distance, penalty = torch.stack(results).view(-1, 2).mean(0)
            if self.adaptive_lambda:
                weight.copy_(adapted_lambda(weight, penalty))
            return {"wasserstein": distance, "gradient_penalty": penalty, "lambda": weight}

        def step() -> Terms:
            x, labels = self._batch(X, y)
            a = A.index_select(0, labels)
            output, posterior = imitate(x, a)
            fake = self._squash(output := output.contiguous())
            terms, parts = {}, []
            if self.vae_weight:
                terms["reconstruction"] = losses.reconstruction(output, x, self.reconstruction)
                terms["kl"] = losses.gaussian_kl(*posterior)
                parts.append(self.vae_weight * (terms["reconstruction"] + terms["kl"]))
            if self.wgan_weight:
                terms |= update_critic((x, fake.detach(), a))
                terms["adversarial"] = -critic(fake, a).mean()
                parts.append(self.wgan_weight * terms["adversarial"])
            if self.cls_weight:
                terms["cls"] = losses.cross_entropy(classifier(fake), labels)
                parts.append(self.cls_weight * terms["cls"])
            descend(vae_adam, sum(parts[1:], parts[0]))
            return terms

        return Plan(networks, [vae_adam, critic_adam], step)

    def _frozen_classifier(self, X: Tensor, y: Tensor, n_classes: int) -> nn.Module:
        classifier = mlp(X.shape[1], self.classifier_hidden, n_classes, self.classifier_activation)
        optimiser = adam(classifier.to(X.device).parameters(), 2e-3)

        def step() -> Terms:
            x, labels = self._batch(X, y)
            descend(optimiser, loss := losses.cross_entropy(classifier(x), labels))
            return {"classifier": loss}

        steps = min(self.n_epochs(len(X)) * self._steps_per_epoch(len(X)), 3000)
        self._run(Plan(classifier, [optimiser], step), 1, steps)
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
