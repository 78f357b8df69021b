"""Earlier feature generators, as DGDI with some of its terms left out. All are inductive."""

from typing import ClassVar

from zsl_kit.core.settings import Positive, Weight
from zsl_kit.methods.generative.dgdi import DGDI


class CVAE(DGDI):
    r"""The conditional VAE alone (Mishra et al., 2018): :math:`L = L_{CVAE}`."""

    wgan_weight: Weight = 0.0
    cls_weight: Weight = 0.0

    paper_weights: ClassVar = {}


class FCLSWGAN(DGDI):
    r"""f-CLSWGAN (Xian, Lorenz, Schiele and Akata, 2018): :math:`L = L_{WGAN} + \alpha L_{CLS}`.

    There is no encoder, so the critic's fakes are made from noise.
    """

    vae_weight: Weight = 0.0
    cls_weight: Weight = 1.0
    adaptive_lambda: bool = False
    learning_rate: Positive = 1e-3

    usual_epochs = 10  # a critic alone teaches more slowly than reconstruction does, and less steadily
    step_range = (500, 1500)
    paper_weights: ClassVar = {"cls_weight": 0.01}


class FVAEGAN(DGDI):
    r"""The inductive part of f-VAEGAN-D2 (Xian et al., 2019): :math:`L = L_{CVAE} + \gamma L_{WGAN}`."""

    cls_weight: Weight = 0.0

    paper_weights: ClassVar = {"wgan_weight": 10.0}
