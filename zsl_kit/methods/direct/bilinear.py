"""One bilinear score, trained to rank the true class first: DeViSE, ALE, SJE and LatEm."""

from typing import ClassVar

from torch import Tensor, nn

from zsl_kit.core.neural import Neural
from zsl_kit.core.settings import Auto, Count, Weight
from zsl_kit.core.tuned import Tuned
from zsl_kit.nn.loop import Plan, Terms, adam, descend
from zsl_kit.nn.losses import ranking
from zsl_kit.nn.networks import normal_init, one_hot


class Bilinear(Tuned, Neural):
    r"""The score :math:`s_c = x W a_c^T`, with violations :math:`v_c = [\Delta + s_c - s_y]_+`.

    ``margin`` is :math:`\Delta`, and the loss gains half of ``weight_decay`` times :math:`\|W\|^2`.
    """

    margin: Weight = 1.0
    weight_decay: Weight | Auto = "auto"

    loss: ClassVar[str] = "sum"
    grid: ClassVar = {"weight_decay": (1e-3, 1e-2, 0.1, 1.0)}

    def _n_maps(self) -> int:
        return 1

    def _plan(self, X: Tensor, y: Tensor, A: Tensor) -> Plan:
        self.map_ = nn.Linear(X.shape[1], self._n_maps() * A.shape[1], bias=False, device=X.device)
        normal_init(self.map_, 1e-3)
        optimiser = adam(
            self.map_.parameters(), self.learning_rate, weight_decay=self.chosen_["weight_decay"]
        )

        def step() -> Terms:
            x, labels = self.batch(X, y)
            loss = ranking(self._compatibility(x, A), one_hot(labels, len(A)), self.loss, self.margin)
            descend(optimiser, loss)
            return {"ranking": loss}

        return Plan(self.map_, [optimiser], step)

    def _mapped(self, X: Tensor) -> Tensor:
        return self.map_(X).view(len(X), self._n_maps(), -1)

    def _compatibility(self, X: Tensor, A: Tensor) -> Tensor:
        return (self._mapped(X) @ A.T).amax(1)

    def _embed(self, X: Tensor) -> Tensor:
        return self._mapped(X).mean(1)

    def _scores(self, X: Tensor) -> Tensor:
        return self._compatibility(X, self.A_)


class DeViSE(Bilinear):
    r"""Deep visual-semantic embedding (Frome et al., 2013), on fixed features. Inductive.

    .. math:: L = \sum_{c \ne y} v_c
    """

    grid: ClassVar = {"weight_decay": (1e-2, 0.1, 0.3, 1.0)}


class ALE(Bilinear):
    r"""Attribute label embedding (Akata, Perronnin, Harchaoui and Schmid, 2013). Inductive.

    .. math:: L = \frac{1 + 1/2 + \dots + 1/r}{r} \sum_{c \ne y} v_c, \qquad r = \#\{c : v_c > 0\}
    """

    loss = "weighted"


class SJE(Bilinear):
    r"""Structured joint embedding (Akata, Reed, Walter, Lee and Schiele, 2015). Inductive.

    .. math:: L = \max_{c \ne y} v_c
    """

    loss = "max"


class LatEm(DeViSE):
    r"""Latent embeddings (Xian et al., 2016): DeViSE's loss on the best of ``n_maps`` maps. Inductive.

    .. math:: s_c = \max_k \; x W_k a_c^T

    ``transform`` gives the mean of the maps, since each class may choose another.
    """

    n_maps: Count = 2

    def _n_maps(self) -> int:
        return self.n_maps
