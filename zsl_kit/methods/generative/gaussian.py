"""A closed-form generative baseline."""

from torch import Tensor

from zsl_kit.core.generative import Generative
from zsl_kit.core.regression import BANDWIDTH, RIDGE, KernelRidge
from zsl_kit.core.settings import Positive
from zsl_kit.core.statistics import class_means


class Gaussian(Generative):
    r"""Each class is a Gaussian: one shared covariance, and a mean predicted from attributes. Inductive.

    Kernel ridge regression, as in Verma and Rai (2017), learns from the seen classes' means :math:`M`:

    .. math:: \mu(a) = k(a, A) (K + \lambda I)^{-1} M, \qquad k(a, b) = \exp(-\|a - b\|^2 / \sigma^2)

    The shared softmax then learns from real seen samples and draws from the unseen Gaussians.

    Parameters
    ----------
    ridge : float
        :math:`\lambda`.
    bandwidth : float
        :math:`\sigma^2`, in units of the seen attributes' mean squared distance from their centre.
    """

    ridge: Positive = RIDGE
    bandwidth: Positive = BANDWIDTH

    def _fit(self, X: Tensor, y: Tensor, A: Tensor) -> None:
        n = y.bincount()
        ridges = self.ridge * n.median() / n  # the mean of fewer samples is noisier
        self.regression_ = KernelRidge.fit(A, class_means(X, y), ridges, self.bandwidth)

    def _prototypes(self, A: Tensor) -> Tensor:
        return self.regression_(A)

    def _generate(self, A: Tensor) -> Tensor:
        return self._around(self._prototypes(A))
