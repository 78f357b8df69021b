"""IB-VAE's transductive stage: the networks train on filtered pseudo-labels, under a robust loss."""

import math
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from torch import Tensor, nn

from zsl_kit.analysis.pseudo_labels import Round
from zsl_kit.core.rehearsal import before_penalty
from zsl_kit.core.settings import Count, Positive, Share, Weight
from zsl_kit.core.task import Task
from zsl_kit.methods.generative.ibvae import IBVAE
from zsl_kit.methods.transductive.base import Pool, Transductive, labelling
from zsl_kit.methods.transductive.self_learning import pseudo_examples
from zsl_kit.nn.loop import Plan, Terms, adam, descend
from zsl_kit.nn.losses import cross_entropy, generalized_cross_entropy
from zsl_kit.nn.precision import rounding_once


def latent_logits(mu_v: Tensor, centres: Tensor) -> Tensor:
    """Eq. 16, before its softmax: how well each sample's latent agrees with each class's."""
    return mu_v @ centres.T


class SelfTraining(Transductive):
    r"""GCE self-training of an IB-VAE (Zhou et al., 2022, Section 3.5).

    Each round labels the pool with the softmax, and keeps the samples whose two largest probabilities have a
    ratio above ``r``. Each step then takes one seen batch, with a latent cross-entropy in place of the centre
    calibration, and one kept batch, with the VAE loss, soft cross-entropies in visual and attribute space,
    and on the latent softmax :math:`p`

    .. math:: L_{GCE} = (1 - p_{\tilde y}^q) / q.

    The softmax is refitted after each round. In a mixed pool, which the paper does not treat, the penalty on seen
    classes is set in each round so that as many samples are labelled unseen as at the start. The defaults add
    rounds, ``anchor`` and caution to the paper's method; :meth:`from_paper` leaves them out.

    Parameters
    ----------
    r, q : float
    rounds, epochs_per_round : int
        An epoch has as many steps as one of the inductive fit, within that fit's range of steps.
    loss : "gce" or "ce"
        ``"ce"`` puts plain cross-entropy in place of GCE.
    gce_weight : float
        The weight of that term.
    pool_vae : bool
        Whether kept samples get the VAE loss, with their pseudo-label's attributes.
    anchor : float or None
        Kept samples join the softmax's examples, where all generated latents of an unseen class weigh as much as
        this many of them. With None, they train the networks only.
    """

    r: Positive = 1.4
    q: Share = 0.4
    rounds: Count = 5
    epochs_per_round: Count = 2
    loss: Literal["gce", "ce"] = "gce"
    gce_weight: Weight = 1.0
    pool_vae: bool = True
    anchor: Positive | None = 10.0

    needs = (IBVAE, "an IBVAE")

    @classmethod
    def from_paper(cls, dataset: str, **overrides: Any) -> Self:
        """Return the published method around the published IB-VAE. Keywords, ``model`` among them, override it.

        The paper labels the pool once. It does not say how long it then trains; here that is ten epochs.
        """
        model = cls(
            IBVAE.from_paper(dataset),
            pool="unseen",
            cautious=False,
            rounds=1,
            epochs_per_round=10,
            anchor=None,
        )
        return model.set_params(**overrides)

    def _adapt(self, model: Any, task: Task, pool: Pool) -> tuple[Any, list[Round]]:
        vae, rounds = model.method, []
        histories = [vae.history_]
        n_unseen = int((~model.seen_[model.decision_function(pool.X).argmax(1)]).sum())
        with vae.on_device():
            (X, y), unlabeled = vae.training_tensors(task), vae.preprocessed(pool.X)
            weights = nn.ModuleList(vae.networks).requires_grad_().parameters()
            optimiser = adam(weights, vae.learning_rate, amsgrad=vae.amsgrad)
            for _ in range(self.rounds):
                scores = before_penalty(model, model.decision_function(pool.X))
                p = pool.softmax(with_as_many_unseen(scores, model.seen_, n_unseen))
                first, second = p.topk(2).values.T
                kept = first / second > self.r
                rounds.append(labelling(model, p, kept))
                if not kept.any():
                    continue
                plan = self._plan(vae, X, y, unlabeled[kept], p[kept].to(X.device), pool.classes, optimiser)
                histories.append(
                    vae.run(plan, self.epochs_per_round, _epoch_steps(vae, len(X)), cosine_decay=False)
                )
                examples = vae.examples(X, y)
                if self.anchor is not None:
                    examples = examples.joined(pseudo_examples(vae, pool, p, kept, self.anchor))
                vae.fit_softmax(examples)
        vae.history_ = pd.concat(histories, ignore_index=True).rename(lambda i: i + 1).rename_axis("epoch")
        return model, rounds

    def _plan(
        self, vae: IBVAE, X: Tensor, y: Tensor, kept: Tensor, p: Tensor, classes: np.ndarray, optimiser: Any
    ) -> Plan:
        """Return the step on seen samples and on ``kept`` ones, whose soft labels ``p`` are among ``classes``."""
        A_seen, A_unseen, A_pool, p = vae.A_[vae.seen_], vae.A_[~vae.seen_], vae.A_[classes], p[:, classes]
        eta = X.new_tensor(vae.history_["eta"].iloc[-1] if "eta" in vae.history_ else vae.eta)
        q = self.q if self.loss == "gce" else 0

        @rounding_once()
        def step() -> Terms:
            x, labels = vae.batch(X, y)
            centres = vae.networks.E_a(A_seen)
            terms, batch = vae.embedding_terms(x, labels, A_seen, centres)
            terms |= vae.bottleneck_terms(batch, labels, A_seen, A_unseen, eta)
            terms["ce_latent"] = cross_entropy(latent_logits(batch.mu_v, centres), labels)

            x, soft_labels = vae.batch(kept, p)
            centres = vae.networks.E_a(A_pool)
            pool_terms, batch = vae.embedding_terms(x, soft_labels, A_pool, centres)
            if not self.pool_vae:
                pool_terms["reconstruction"] = pool_terms["kl"] = x.new_zeros(())
            pool_terms["gce"] = generalized_cross_entropy(
                latent_logits(batch.mu_v, centres), soft_labels.argmax(1), q
            )

            seen_loss = vae.loss(terms) + terms["ce_latent"]
            descend(optimiser, seen_loss + vae.loss(pool_terms) + self.gce_weight * pool_terms["gce"])
            return terms | {f"pool_{name}": term for name, term in pool_terms.items()}

        return Plan(nn.ModuleList(vae.networks), [optimiser], step)


def with_as_many_unseen(scores: np.ndarray, seen: np.ndarray, n_unseen: int) -> np.ndarray:
    """Return the scores less a penalty on seen classes at which exactly ``n_unseen`` samples get an unseen name."""
    margins = np.sort(scores[:, seen].max(1) - scores[:, ~seen].max(1))
    edges = np.r_[margins[0] - 1, margins, margins[-1] + 1]
    return scores - (edges[n_unseen : n_unseen + 2].mean() * seen).astype(scores.dtype)


def _epoch_steps(vae: IBVAE, n_samples: int) -> int:
    """Return the steps of an epoch, stretched or shrunk as ``epochs="auto"`` does with their number."""
    stretch = vae.n_epochs(n_samples) / vae.usual_epochs if vae.epochs == "auto" else 1
    return math.ceil(stretch * vae.steps_per_epoch(n_samples))
