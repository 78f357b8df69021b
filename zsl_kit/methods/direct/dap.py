"""DAP: one yes/no classifier for each attribute."""

from typing import ClassVar

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from zsl_kit.core.estimator import ZeroShotClassifier
from zsl_kit.core.neural import Neural
from zsl_kit.core.settings import Auto, Positive, Weight
from zsl_kit.core.tuned import Tuned
from zsl_kit.nn.loop import Plan, Terms, adam, descend
from zsl_kit.nn.networks import Linear


class BinaryAttributes(ZeroShotClassifier):
    r"""The rule that DAP and IAP share, on attributes :math:`b` cut at their mean over the seen classes.

    .. math:: \mathrm{score}(x, c) = \sum_k \log \frac{p(b_{ck} \mid x)}{p(b_{ck})}

    Up to a term that all classes share, this is :math:`b_c` times the attributes' log odds less their prior
    log odds. Those two are the model's prototypes and its space.
    """

    def _log_odds(self, X: Tensor) -> Tensor:
        raise NotImplementedError

    def _prototypes(self, A: Tensor) -> Tensor:
        seen = self.A_[self.seen_]
        return (A - seen.mean(0) > 1e-6 * seen.abs().max()).float()

    def _embed(self, X: Tensor) -> Tensor:
        return self._log_odds(X) - self._prototypes(self.A_[self.seen_]).mean(0).logit(1e-3)


class DAP(Tuned, Neural, BinaryAttributes):
    """Direct attribute prediction (Lampert, Nickisch and Harmeling, 2009). Inductive.

    Logistic regression gives each attribute's probability, and :class:`BinaryAttributes` combines them as
    if they were independent. The paper uses SVMs with Platt scaling. ``weight_decay`` is Adam's.
    """

    weight_decay: Weight | Auto = "auto"
    learning_rate: Positive = 1e-2

    grid: ClassVar = {"weight_decay": (1e-3, 1e-2, 0.1)}

    def _plan(self, X: Tensor, y: Tensor, A: Tensor) -> Plan:
        bits = self._prototypes(A)
        self.layer_ = layer = Linear.holding(X.new_zeros(A.shape[1], X.shape[1]), bits.mean(0).logit(1e-3))
        decay = self.chosen_["weight_decay"]
        optimiser = adam(layer.requires_grad_().parameters(), self.learning_rate, weight_decay=decay)

        def step() -> Terms:
            x, labels = self._batch(X, y)
            loss = binary_cross_entropy_with_logits(layer(x), bits[labels], reduction="sum") / len(x)
            descend(optimiser, loss)
            return {"bce": loss}

        return Plan(layer, [optimiser], step)

    def _log_odds(self, X: Tensor) -> Tensor:
        return self.layer_(X)
