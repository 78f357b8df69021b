"""DAP: one yes/no classifier for each attribute."""

from typing import Any, ClassVar

import numpy as np
import torch
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from zsl_kit.core.estimator import ZeroShotClassifier
from zsl_kit.core.neural import Neural
from zsl_kit.core.settings import Auto, Positive, Weight
from zsl_kit.core.tuned import Tuned
from zsl_kit.errors import InputError
from zsl_kit.nn.loop import Plan, Terms, adam, descend
from zsl_kit.nn.networks import linear_from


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
    if they were independent. The paper uses SVMs with Platt scaling.

    Parameters
    ----------
    classifier : a scikit-learn classifier with ``predict_proba``, or None
        A copy is fitted for each attribute, in place of the logistic regression.
    weight_decay : float or "auto"
        Of the logistic regression, which is trained by Adam.
    """

    classifier: Any = None
    weight_decay: Weight | Auto = "auto"
    learning_rate: Positive = 1e-2

    grid: ClassVar = {"weight_decay": (1e-3, 1e-2, 0.1)}

    def check_settings(self) -> None:
        super().check_settings()
        given = self.classifier
        if given is not None and not (isinstance(given, BaseEstimator) and hasattr(given, "predict_proba")):
            raise InputError(
                f"DAP's classifier must be a scikit-learn one with predict_proba, not {given!r}."
            )

    def _to_choose(self) -> list[str]:
        return super()._to_choose() if self.classifier is None else []

    def _fit(self, X: Tensor, y: Tensor, A: Tensor) -> None:
        if self.classifier is None:
            return super()._fit(X, y, A)
        unseeded = [
            name for name, v in self.classifier.get_params().items() if "random_state" in name and v is None
        ]
        seeded = clone(self.classifier).set_params(**dict.fromkeys(unseeded, self.seed_))
        self.classifiers_ = [
            (clone(seeded) if np.ptp(bit) else DummyClassifier()).fit(X.cpu().numpy(), bit)
            for bit in self._prototypes(A)[y].T.cpu().numpy()
        ]
        return None

    def _plan(self, X: Tensor, y: Tensor, A: Tensor) -> Plan:
        bits = self._prototypes(A)
        self.layer_ = layer = linear_from(X.new_zeros(A.shape[1], X.shape[1]), bits.mean(0).logit(1e-3))
        decay = self.chosen_["weight_decay"]
        optimiser = adam(layer.requires_grad_().parameters(), self.learning_rate, weight_decay=decay)

        def step() -> Terms:
            x, labels = self.batch(X, y)
            loss = binary_cross_entropy_with_logits(layer(x), bits[labels], reduction="sum") / len(x)
            descend(optimiser, loss)
            return {"bce": loss}

        return Plan(layer, [optimiser], step)

    def _log_odds(self, X: Tensor) -> Tensor:
        if self.classifier is None:
            return self.layer_(X)
        p = np.stack([each.predict_proba(X.cpu().numpy()) @ each.classes_ for each in self.classifiers_], 1)
        return torch.from_numpy(p).double().logit(1e-12).to(X)
