"""CADA-VAE: two VAEs whose latent spaces are pulled together."""

import torch
from torch import Tensor

from zsl_kit.core.settings import Weight
from zsl_kit.methods.generative.latent import SharedLatent
from zsl_kit.nn import losses
from zsl_kit.nn.loop import Plan, Terms, adam, descend
from zsl_kit.nn.networks import draw, posterior

RAMPS = ((0.0, 0.93), (0.21, 0.75), (0.06, 0.22))  # when each weight grows, as shares of the training


class CADAVAE(SharedLatent):
    r"""Cross- and distribution-aligned VAE (Schönfeld et al., 2019). Inductive.

    Features and attributes each have a VAE. Each latent must also decode to the other side (CA), and the two
    latent Gaussians of a sample must be close in Wasserstein distance (DA):

    .. math:: L = L_{reconstruction} + \beta L_{KL} + \gamma L_{CA} + \delta L_{DA}

    ``beta``, ``cross_weight`` and ``distance_weight`` are where :math:`\beta`, :math:`\gamma` and
    :math:`\delta` end, after growing from zero on the paper's schedule. The networks are IB-VAE's.
    """

    beta: Weight = 0.25
    cross_weight: Weight = 2.37
    distance_weight: Weight = 2.0

    def _plan(self, X: Tensor, y: Tensor, A: Tensor) -> Plan:
        networks = self._build(X, A, 2 * self.latent)
        optimiser = adam(networks.parameters(), self.learning_rate, amsgrad=self.amsgrad)
        n, n_steps = self.batch_size, self.n_epochs(len(X)) * self.steps_per_epoch(len(X))
        start, end = X.new_tensor(RAMPS).T
        final, progress = X.new_tensor([self.beta, self.cross_weight, self.distance_weight]), X.new_zeros(())

        def error(features: Tensor, x: Tensor, attributes: Tensor, a: Tensor) -> Tensor:
            kind = self.reconstruction
            return losses.reconstruction(features, x, kind) + losses.reconstruction(attributes, a, kind)

        def step() -> Terms:
            x, labels = self.batch(X, y)
            a = A.index_select(0, labels)
            visual, semantic = posterior(self.visual_encoder_, x), posterior(self.attribute_encoder_, a)
            latents = torch.cat([draw(*visual), draw(*semantic)])
            x_own, x_cross = self.visual_decoder_(latents).split(n)
            a_cross, a_own = self.attribute_decoder_(latents).split(n)
            terms = {
                "kl": losses.gaussian_kl(*visual) + losses.gaussian_kl(*semantic),
                "cross": error(x_cross, x, a_cross, a),
                "distance": losses.gaussian_wasserstein(*visual, *semantic),
            }
            weights = final * ((progress.add_(1 / n_steps) - start) / (end - start)).clamp(0, 1)
            own = error(x_own, x, a_own, a)
            descend(optimiser, own + weights @ torch.stack(list(terms.values())))
            return {"reconstruction": own, **terms}

        return Plan(networks, [optimiser], step)

    def _generate(self, A: Tensor) -> Tensor:
        return draw(*posterior(self.attribute_encoder_, A))
