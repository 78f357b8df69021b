"""Kriging: class means predicted from attributes, by a regression that knows how it errs."""

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize

from zsl_kit.core.generative import Sampler
from zsl_kit.core.preprocessing import NARROW
from zsl_kit.core.settings import Auto, Count, Positive, Weight, Whole
from zsl_kit.core.task import Task
from zsl_kit.data.limits import check_array
from zsl_kit.methods.generative.gaussian import KernelRidge, rbf_system
from zsl_kit.nn.losses import squared_distances

# From the smoothest to the most local: a bandwidth, and how far it flattens the attributes' spectrum.
KERNELS = {100.0: 0.5, 20.0: 0.3, 8.0: 0.15, 3.0: 0.0}
EVENING, STRETCH = 0.4, 1.2
MOST_EXCUSED, HALFWAY = 0.5, 10.0  # a variance of ten times the mean earns half of the most
AXIS_SAMPLES = 256  # of a class, at most, from which its axes are found
FEW_CLASSES, MANY_CLASSES = 10, 60  # few classes predict each other too badly to correct each other's means
MANY_SAMPLES = 20_000  # from here on, one fold calibrates well enough


def ordinary_kriging(A: Tensor, means: Tensor, ridge: float, bandwidth: float) -> tuple[KernelRidge, Tensor]:
    """Fit kernel ridge regression with a free constant. Also return each mean less its prediction from the rest."""
    inputs, width, kernel = rbf_system(A, ridge, bandwidth)
    inverse = torch.linalg.inv(kernel)
    shares = inverse.sum(1) / inverse.sum()
    inverse -= inverse.sum(1).outer(shares)
    dual = inverse @ means.double()
    return KernelRidge(inputs, width, dual, (shares @ means.double()).float()), (
        dual / inverse.diag()[:, None]
    ).float()


def class_axes(residuals: Tensor, y: Tensor, n_axes: int) -> Tensor:
    """Return each class's leading directions of spread, of shape (n_axes, classes, width).

    An axis's squared length is the share of squared distance that is excused along it.
    """
    halfway = HALFWAY * residuals.var(0, correction=0).mean().item() + 1e-30
    groups = y.argsort(stable=True).split(y.bincount().tolist())
    axes = residuals.new_zeros(n_axes, len(groups), residuals.shape[1])
    for c, rows in enumerate(groups):
        own = residuals[rows[:: 1 + (len(rows) - 1) // AXIS_SAMPLES]].double()
        kept = max(0, min(n_axes, len(own) - 2))  # enough to span the samples could give them away
        variances, mixes = (part.flip(-1)[..., :kept] for part in torch.linalg.eigh(own @ own.T / len(own)))
        lengths = (MOST_EXCUSED / len(own) / (halfway + variances.clamp_min(0))).sqrt()
        axes[:kept, c] = (mixes * lengths).T @ own
    return axes


class Kriging(Sampler):
    r"""Nearest class mean, with kernel regression for the unseen means and its own errors as their spread.

    This is zsl_kit's own combination; it is inductive, and solved in closed form. Samples are whitened and
    scaled to one length. As in :class:`Gaussian`, kernel ridge regression predicts a mean :math:`\mu(a)`.
    Leaving out each seen class in turn gives errors :math:`e_c = m_c - \mu_{-c}(a_c)`, which serve three times:

    - The kernel is the smoothest whose left-out predictions are within a standard error of the best.
    - A seen class's mean is drawn towards its prediction: :math:`m_c - \kappa e_c / n_c`.
    - Distances to unseen classes count for less in the directions where predictions go wrong:

    .. math:: -\tfrac12 (x - \mu)^T (I + \rho \, \overline{e e^T})^{-1} (x - \mu)

    Regression shrinks its predictions, which makes hubs of the shortest. So their lengths are evened out
    and stretched. A seen class has samples to show how it varies, so the squared distance to it counts for less
    along its own principal axes: by the share :math:`\tfrac12 v / (v + 10 \bar v)` along one of variance
    :math:`v`, where :math:`\bar v` is the mean variance within classes.

    Parameters
    ----------
    bandwidth : float or "auto"
        Of the RBF kernel, in units of the seen attributes' mean squared distance from their centre.
    ridge : float
        The regression's penalty times the bandwidth.
    error_weight : float
        :math:`\rho`.
    prior_samples : float
        :math:`\kappa`, in full from 60 seen classes on, and falling to nothing at 10. The step is never more
        than half of the error.
    class_axes : int
        Principal axes kept for each seen class.
    calibration_folds : int
        Held-out folds whose calibrations are averaged. Over 20,000 samples, one is used.
    """

    bandwidth: Positive | Auto = "auto"
    ridge: Positive = 0.5
    error_weight: Weight = 0.2
    prior_samples: Weight = 5.0
    class_axes: Whole = 8
    calibration_folds: Count = 5

    whitening_ridge = 2.0

    def _n_rehearsals(self, n_samples: int) -> int:
        return self.calibration_folds if n_samples <= MANY_SAMPLES else 1

    def _check_size(self, task: Task) -> None:
        super()._check_size(task)
        n = self.class_axes * task.seen.sum()
        check_array(n, self._width(task), "the seen classes' axes", "Lower class_axes.")

    def _embed(self, X: Tensor) -> Tensor:
        return X if self.radius_ is None else self.radius_ * normalize(X)

    def _fit(self, X: Tensor, y: Tensor, A: Tensor) -> None:
        # In few or standardised columns, lengths tell classes apart.
        roomy = self.scaler_.length is not None and X.shape[1] >= NARROW
        self.radius_ = X.norm(dim=1).mean().item() if roomy else None
        self._describe_classes(points := self._embed(X), y)
        self.class_axes_ = class_axes(points - self.means_[y], y, self.class_axes)
        errors = self._fit_regression(A, self.means_)
        self.typical_length_ = (self.means_ - errors).norm(dim=1).mean().item()
        prior = self.prior_samples * min(1, max(0, len(A) - FEW_CLASSES) / (MANY_CLASSES - FEW_CLASSES))
        self.centres_ = self.means_ - (prior / y.bincount()).clamp_max(0.5)[:, None] * errors
        _, roots, axes = torch.linalg.svd(errors * (self.error_weight / len(A)) ** 0.5, full_matrices=False)
        self.error_axes_ = axes.T * (roots / (1 + roots.square()).sqrt())  # I less its square is the inverse

    def _fit_regression(self, A: Tensor, means: Tensor) -> Tensor:
        """Fit with each kernel, keep one, and return its left-out errors."""
        spread = A.std(0)
        varies = spread > 1e-6 * spread.max()  # of the others nothing can be learnt
        self.attribute_weights_ = torch.where(varies, (spread + 0.1 * spread.mean()).rsqrt(), 0)
        _, roots, self.attribute_axes_ = torch.linalg.svd(self._evened(A * self.attribute_weights_), False)
        self.attribute_strengths_ = roots.square() / roots.square().mean().clamp_min(1e-20)
        fits = {
            bandwidth: ordinary_kriging(self._inputs(A, bandwidth), means, self.ridge / bandwidth, bandwidth)
            for bandwidth in (KERNELS if self.bandwidth == "auto" else [self.bandwidth])
        }
        merits = torch.stack([cosine_similarity(means - errors, means) for _, errors in fits.values()])
        gaps = merits[merits.mean(1).argmax()] - merits
        good_enough = gaps.mean(1) <= gaps.std(1) / len(A) ** 0.5
        self.chosen_ = {"bandwidth": list(fits)[int(good_enough.int().argmax())]}
        self.regression_, errors = fits[self.chosen_["bandwidth"]]
        return errors

    def _evened(self, A: Tensor) -> Tensor:
        return A if self.attribute_scaler_.length is None else normalize(A)

    def _inputs(self, A: Tensor, bandwidth: float) -> Tensor:
        """Give attributes a more equal say: each on its own, and then in correlated groups."""
        flattening = KERNELS[min(KERNELS, key=lambda each: abs(each - bandwidth))]
        gains = (1 + self.attribute_strengths_) ** (-flattening / 2)
        A = self._evened(A * self.attribute_weights_)
        return self._evened(A + (A @ self.attribute_axes_.T * (gains - 1)) @ self.attribute_axes_)

    def _prototypes(self, A: Tensor) -> Tensor:
        predicted = self.regression_(self._inputs(A, self.chosen_["bandwidth"]))
        if self.radius_ is None:
            return predicted
        lengths = predicted.norm(dim=1, keepdim=True).clamp_min(1e-12)
        return STRETCH * predicted * (self.typical_length_ / lengths) ** EVENING

    def _imagine(self, A: Tensor, n: int) -> Tensor:
        return self._around(self._prototypes(A), n)

    def _scores(self, X: Tensor) -> Tensor:
        points, unseen = self._embed(X), self.prototypes_[~self.seen_]
        distances = points.new_empty(len(points), len(self.seen_))
        to_seen = squared_distances(points, self.centres_)
        for axes in self.class_axes_:
            along = torch.addmm(-(axes * self.centres_).sum(1), points, axes.T)
            to_seen.addcmul_(along, along, value=-1)
        distances[:, self.seen_] = to_seen
        excused = squared_distances(points @ self.error_axes_, unseen @ self.error_axes_)
        distances[:, ~self.seen_] = squared_distances(points, unseen) - excused
        return -distances / 2
