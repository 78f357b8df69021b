"""Four networks around one latent space, shared by IB-VAE and CADA-VAE."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from zsl_kit.core.generative import Generative
from zsl_kit.core.neural import Neural
from zsl_kit.core.settings import Count, Positive, Share
from zsl_kit.core.statistics import CHUNK
from zsl_kit.core.task import Task
from zsl_kit.nn.networks import draw, mlp, posterior


class Networks(NamedTuple):
    """The encoders and decoders of visual features and of attributes."""

    E_v: nn.Module
    E_a: nn.Module
    D_a: nn.Module
    D_v: nn.Module


class SharedLatent(Neural, Generative):
    """An encoder and a decoder each for features and for attributes, and a softmax on latents.

    Parameters
    ----------
    latent : int
        Width of the latent space.
    visual_encoder_hidden, attribute_encoder_hidden, attribute_decoder_hidden, visual_decoder_hidden : int
        Hidden units of the four networks.
    attribute_leak : float from 0 to 1
        Slope of the attribute encoder's activation below zero: 0 is the papers' ReLU, and 1 makes it linear.
        It has only one example a class to learn from, and carries over to new classes better if nearly linear.
    reconstruction : "squared" or "l1"
    amsgrad : bool
        Use that variant of Adam.
    seen_samples : int
        Latents drawn for each seen class, to train the softmax.
    """

    latent: Count = 128
    visual_encoder_hidden: Count = 520
    attribute_encoder_hidden: Count = 480
    attribute_decoder_hidden: Count = 128
    visual_decoder_hidden: Count = 552
    reconstruction: Literal["squared", "l1"] = "squared"
    amsgrad: bool = False
    attribute_leak: Share = 0.6
    seen_samples: Count = 100
    unseen_samples: Count = 200
    softmax_penalty: Positive = 0.02
    learning_rate: Positive = 2e-3
    attribute_scale: Positive = 4.0

    usual_epochs = 10
    step_range = (200, 1300)

    def _build(self, X: Tensor, A: Tensor, attribute_outputs: int) -> nn.Module:
        d, k = X.shape[1], A.shape[1]
        with X.device:
            self.visual_encoder_ = mlp(d, self.visual_encoder_hidden, 2 * self.latent)
            self.attribute_encoder_ = mlp(k, self.attribute_encoder_hidden, attribute_outputs)
            self.attribute_decoder_ = mlp(self.latent, self.attribute_decoder_hidden, k)
            self.visual_decoder_ = mlp(self.latent, self.visual_decoder_hidden, d)
        self.attribute_encoder_[1] = nn.LeakyReLU(self.attribute_leak)
        return nn.ModuleList(self.networks)

    def _width(self, task: Task) -> int:
        return self.latent

    @property
    def networks(self) -> Networks:
        """The four networks, under the symbols of the equations."""
        return Networks(
            self.visual_encoder_, self.attribute_encoder_, self.attribute_decoder_, self.visual_decoder_
        )

    def _embed(self, X: Tensor) -> Tensor:
        return posterior(self.visual_encoder_, X)[0]

    def _prototypes(self, A: Tensor) -> Tensor:
        return self.attribute_encoder_(A)[:, : self.latent]

    def _decode(self, points: Tensor) -> Tensor:
        return self.visual_decoder_(points)

    def _seen_points(self, X: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """Draw ``seen_samples`` latents a class, going round its samples in a random order."""
        counts = torch.bincount(y)
        order = (y + torch.rand(len(y), device=y.device, dtype=torch.float64)).argsort()
        turns = torch.arange(self.seen_samples, device=y.device) % counts[:, None]
        rows = order[((counts.cumsum(0) - counts)[:, None] + turns).flatten()]
        used, position = rows.unique(return_inverse=True)
        encoded = [posterior(self.visual_encoder_, X[chunk]) for chunk in used.split(CHUNK)]
        mu, log_var = map(torch.cat, zip(*encoded, strict=True))
        return draw(mu[position], log_var[position]), y[rows]
