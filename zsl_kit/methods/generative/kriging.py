"""Kriging: class means predicted from attributes, by a regression that knows how it errs."""

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize

from zsl_kit.core.generative import Sampler
from zsl_kit.core.recipes import first_good_enough
from zsl_kit.core.regression import ordinary_kriging
from zsl_kit.core.settings import Auto, Count, Positive, Weight, Whole
from zsl_kit.core.task import Task
from zsl_kit.data.limits import check_array
from zsl_kit.nn.losses import squared_distances

# From the smoothest kernel to the most local: its bandwidth, and how far it whitens the attributes.
KERNELS = {100.0: 0.5, 20.0: 0.3, 8.0: 0.15, 3.0: 0.0}
STRETCH, LENGTH_POWER = 1.2, 0.4
PRIOR_SHARE = 0.75
MAX_DISCOUNT, HALF_DISCOUNT_VARIANCE = 0.5, 10.0
AXIS_SAMPLES = 256  # of a class, at most, from which its axes are found


def sample_error(residuals: Tensor, y: Tensor, whitened: bool) -> float:
    r"""Return :math:`w`, the expected squared distance of a new sample from its class's true mean.

    Residuals look too small under a whitening that was fitted on them, so each is taken as if left out of it.
    """
    n = y.bincount()[y]
    q = (residuals.square().sum(1) * n / (n - 1))[n > 1]
    if whitened:
        q = q / (1 - q / len(y)).clamp_min(0.05)
    return q.mean().item() if len(q) else 0.0


def prediction_error(errors: Tensor, n: Tensor, w: float) -> float:
    r"""Return :math:`v_0`, the expected squared error of a predicted mean, from the leave-one-class-out errors.

    Those were measured against the means of ``n`` samples, and so include their noise, :math:`w / n`.
    """
    weights = normalize(n - 1 + 1e-6, p=1, dim=0)  # as the classes counted in w
    measured, noise = (weights @ errors.square().sum(1)).item(), (weights @ (w / n)).item()
    return max(measured - noise, 0.05 * measured, 1e-20)


def error_axes(errors: Tensor, rho: float) -> Tensor:
    r"""Return :math:`E` such that :math:`I - E E^T = (I + \rho \, \overline{e e^T})^{-1}`."""
    _, roots, axes = torch.linalg.svd(errors * (rho / len(errors)) ** 0.5, full_matrices=False)
    return axes.T * (roots / (1 + roots.square()).sqrt())


def class_axes(residuals: Tensor, y: Tensor, n_axes: int) -> Tensor:
    """Return each class's leading directions of spread, of shape (n_axes, classes, width).

    An axis's squared length is the share of squared distance that is discounted along it.
    """
    halfway = HALF_DISCOUNT_VARIANCE * residuals.var(0, correction=0).mean().item() + 1e-30
    groups = y.argsort(stable=True).split(y.bincount().tolist())
    axes = residuals.new_zeros(n_axes, len(groups), residuals.shape[1])
    for c, rows in enumerate(groups):
        own = residuals[rows[:: 1 + (len(rows) - 1) // AXIS_SAMPLES]].double()
        kept = max(0, min(n_axes, len(own) - 2))  # enough to span the samples could give them away
        variances, mixes = (part.flip(-1)[..., :kept] for part in torch.linalg.eigh(own @ own.T / len(own)))
        lengths = (MAX_DISCOUNT / len(own) / (halfway + variances.clamp_min(0))).sqrt()
        axes[:kept, c] = (mixes * lengths).T @ own
    return axes


class Kriging(Sampler):
    r"""Nearest class centre, where kernel regression predicts each centre and the class's samples correct it.

    This is zsl_kit's own combination; it is inductive, and solved in closed form. As in :class:`Gaussian`, kernel
    ridge regression predicts a class's mean from its attributes. Leaving out each seen class in turn gives errors
    :math:`e_c = m_c - \mu_c`, with a mean square :math:`v_0`. A sample's mean squared error is :math:`w`.

    One rule holds for a class with :math:`n = 0, 1, 2, \dots` samples. They earn a trust :math:`t`, which sets the
    class's centre :math:`z` and that centre's expected squared error :math:`v`:

    .. math:: t = \frac{n}{n + \kappa}, \qquad z = \mu + t e, \qquad v = (1 - t)^2 v_0 + t^2 \frac{w}{n}

    The score is :math:`\frac12 (g v - d^2)`: a class is forgiven for what is not known of its centre. Calibration
    chooses :math:`g` for the unseen classes, and it tends to 1 as :math:`n` grows. The distance counts for less
    along the axes :math:`E` on which predictions go wrong, and along the class's own principal axes :math:`B`:

    .. math:: d^2 = \|x - z\|^2 - (1 - t) \|E^T (x - z)\|^2 - \|B^T (x - z)\|^2

    Embeddings and deviations, whose overall strength says little, are compared at one length. Regression
    shrinks its predictions, which makes hubs of the shortest, so there their lengths are evened out and stretched.

    Parameters
    ----------
    bandwidth : float or "auto"
        Of the RBF kernel, in units of the seen attributes' mean squared distance from their centre. ``"auto"``
        takes the smoothest kernel whose left-out predictions are within a standard error of the best.
    ridge : float
        The regression's ridge times the bandwidth. A class with few samples gets more.
    error_weight : float
        How far :math:`E` follows the errors; 0 leaves it out.
    prior_samples : float or "auto"
        :math:`\kappa`, the number of samples that a prediction is worth. ``"auto"`` is :math:`0.75 w / v_0`.
    class_axes : int
        Columns of :math:`B`.
    calibration_folds : int
        The most rehearsals to calibrate on.
    """

    bandwidth: Positive | Auto = "auto"
    ridge: Positive = 0.5
    error_weight: Weight = 0.2
    prior_samples: Weight | Auto = "auto"
    class_axes: Whole = 8
    calibration_folds: Count = 5

    shrinkage = 1.5

    def _fit(self, X: Tensor, y: Tensor, A: Tensor) -> None:
        by_direction = self.chosen_.get("feature_scaling") in ("embedding", "deviations")
        self.radius_ = X.norm(dim=1).mean().item() if by_direction else None
        self._describe_classes(points := self._embed(X), y)
        n, residuals = y.bincount().float(), points - self.means_[y]
        w = sample_error(residuals, y, whitened=self.preprocess == "whiten")

        noise = 1 + w / n / self.means_.var(0).sum().clamp_min(1e-20)
        errors = self._fit_regression(A, self.ridge * noise)
        self.typical_length_ = (self.means_ - errors).norm(dim=1).mean().item()
        self.prediction_error_ = v_0 = prediction_error(errors, n, w)

        kappa = PRIOR_SHARE * w / v_0 if self.prior_samples == "auto" else self.prior_samples
        self.trust_ = t = n / (n + kappa)
        self.centres_ = self.means_ - (1 - t[:, None]) * errors
        self.error_axes_ = error_axes(errors, self.error_weight)
        self.class_axes_ = class_axes(residuals, y, self.class_axes)

        # Of each class's v, the part v / (1 + n) is left to calibration, as what the class is let off the penalty.
        v = (1 - t) ** 2 * v_0 + t**2 * w / n
        self.penalty_shares_[self.seen_] = (1 - v / (1 + n) / v_0).clamp_min(0.1).numpy()
        lost_discount = t * (residuals @ self.error_axes_).square().sum(1).mean()
        self.allowances_ = v * n / (1 + n) + lost_discount

    def _scores(self, X: Tensor) -> Tensor:
        points, centres = self._embed(X), self.prototypes_.clone()
        trust = X.new_zeros(len(centres))
        centres[self.seen_], trust[self.seen_] = self.centres_, self.trust_
        along_errors = squared_distances(points @ self.error_axes_, centres @ self.error_axes_)
        distances = squared_distances(points, centres) - (1 - trust) * along_errors
        forgiven = self.allowances_.repeat(len(X), 1)
        for axes in self.class_axes_:
            forgiven += (points @ axes.T - (axes * self.centres_).sum(1)).square()
        distances[:, self.seen_] -= forgiven
        return -distances / 2

    def _embed(self, X: Tensor) -> Tensor:
        return X if self.radius_ is None else self.radius_ * normalize(X)

    def _prototypes(self, A: Tensor) -> Tensor:
        predicted = self.regression_(self._kernel_inputs(A, self.chosen_["bandwidth"]))
        if self.radius_ is None:
            return predicted
        lengths = predicted.norm(dim=1, keepdim=True).clamp_min(1e-12)
        return STRETCH * predicted * (self.typical_length_ / lengths) ** LENGTH_POWER

    def _generate(self, A: Tensor) -> Tensor:
        return self._around(self._prototypes(A))

    def _fit_regression(self, A: Tensor, ridges: Tensor) -> Tensor:
        """Fit with each kernel, keep one, and return its leave-one-class-out errors."""
        spread = A.std(0)
        varies = spread > 1e-6 * spread.max()  # of the others nothing can be learnt
        self.attribute_weights_ = torch.where(varies, (spread + 0.1 * spread.mean()).rsqrt(), 0)
        _, roots, self.attribute_axes_ = torch.linalg.svd(
            self._one_length(A * self.attribute_weights_), False
        )
        self.attribute_strengths_ = roots.square() / roots.square().mean().clamp_min(1e-20)

        bandwidths = list(KERNELS) if self.bandwidth == "auto" else [self.bandwidth]
        fits = [ordinary_kriging(self._kernel_inputs(A, b), self.means_, ridges / b, b) for b in bandwidths]
        merits = torch.stack([cosine_similarity(self.means_ - errors, self.means_) for _, errors in fits])
        best = first_good_enough(merits, confidence=0.84)  # one standard error
        self.chosen_["bandwidth"], (self.regression_, errors) = bandwidths[best], fits[best]
        return errors

    def _kernel_inputs(self, A: Tensor, bandwidth: float) -> Tensor:
        """Whiten the attributes in part, for a more equal say: each on its own, and then in correlated groups."""
        power = KERNELS[min(KERNELS, key=lambda each: abs(each - bandwidth))]
        gains = (1 + self.attribute_strengths_) ** (-power / 2)
        A = self._one_length(A * self.attribute_weights_)
        return self._one_length(A + (A @ self.attribute_axes_.T * (gains - 1)) @ self.attribute_axes_)

    def _one_length(self, A: Tensor) -> Tensor:
        return A if self.attribute_scaler_.length is None else normalize(A)

    def _penalty_unit(self) -> float:
        return self.prediction_error_ / 2

    def _max_rehearsals(self) -> int:
        return self.calibration_folds if self.calibrate else 0

    def _check_size(self, task: Task) -> None:
        super()._check_size(task)
        n = self.class_axes * task.seen.sum()
        check_array(n, self._width(task), "the seen classes' axes", "Lower class_axes.")
