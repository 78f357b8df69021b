"""IAP and ConSE: describe a sample by the seen classes that it resembles."""

from typing import ClassVar

from torch import Tensor

from zsl_kit.core.settings import Auto, Count, Positive
from zsl_kit.core.tuned import Tuned
from zsl_kit.methods.direct.dap import BinaryAttributes
from zsl_kit.nn.softmax import fit_softmax


class _Indirect(Tuned):
    softmax_penalty: Positive | Auto = "auto"

    grid: ClassVar = {"softmax_penalty": (1e-3, 3e-3, 1e-2, 0.03)}

    def _fit(self, X: Tensor, y: Tensor, A: Tensor) -> None:
        self.seen_softmax_ = fit_softmax(X, y, len(A), self.chosen_["softmax_penalty"])


class IAP(_Indirect, BinaryAttributes):
    r"""Indirect attribute prediction (Lampert, Nickisch and Harmeling, 2009). Inductive.

    .. math:: p(b_k = 1 \mid x) = \sum_{c \text{ seen}} p(c \mid x) \, b_{ck}

    A softmax, under ``softmax_penalty``, gives :math:`p(c \mid x)`; :class:`BinaryAttributes` does the rest.
    """

    def _log_odds(self, X: Tensor) -> Tensor:
        return (self.seen_softmax_(X).softmax(1) @ self._prototypes(self.A_[self.seen_])).logit(1e-3)


class ConSE(_Indirect):
    r"""Convex combination of semantic embeddings (Norouzi et al., 2014). Inductive.

    .. math:: f(x) = \sum_{c \in T} p(c \mid x) \, a_c \Big/ \sum_{c \in T} p(c \mid x)

    :math:`T` holds the ``top`` likeliest seen classes, by a softmax under ``softmax_penalty``. The class
    whose attributes have the largest cosine with :math:`f(x)` wins.
    """

    top: Count = 10

    similarity = "cosine"

    def _embed(self, X: Tensor) -> Tensor:
        logits = self.seen_softmax_(X)
        best, classes = logits.topk(min(self.top, logits.shape[1]))
        return logits.new_zeros(logits.shape).scatter_(1, classes, best.softmax(1)) @ self.A_[self.seen_]
