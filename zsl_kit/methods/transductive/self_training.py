"""IB-VAE's transductive stage: the networks train on filtered pseudo-labels, under a robust loss."""

from dataclasses import replace
from typing import Literal

import pandas as pd
import torch
from torch import Tensor

from zsl_kit.analysis.pseudo_labels import Round
from zsl_kit.core.settings import Count, Positive, Share
from zsl_kit.core.task import Task
from zsl_kit.methods.generative.ibvae import IBVAE
from zsl_kit.methods.transductive.base import Transductive, labelling
from zsl_kit.methods.transductive.self_learning import refit_softmax
from zsl_kit.nn.loop import Plan, Terms, adam, descend
from zsl_kit.nn.losses import cross_entropy, generalized_cross_entropy
from zsl_kit.nn.networks import one_hot


class SelfTraining(Transductive):
    r"""GCE self-training of an IB-VAE (Zhou et al., 2022, Section 3.5).

    Each round labels the pool with the softmax, and keeps the samples whose two largest probabilities have a
    ratio above ``r``. Each step then takes one seen batch, with a latent cross-entropy in place of the centre
    calibration, and one kept batch, with the VAE loss, soft cross-entropies in visual and attribute space,
    and on the latent softmax :math:`p`

    .. math:: L_{GCE} = (1 - p_{\tilde y}^q) / q.

    The softmax is refitted after each round, with the kept samples among its examples. In a mixed pool, the
    penalty on seen classes is set in each round so that as many samples are labelled unseen as at the start.

    Parameters
    ----------
    r, q : float
    rounds, epochs_per_round : int
        An epoch has as many steps as one of the inductive fit, within that fit's range of steps.
    loss : "gce" or "ce"
        ``"ce"`` puts plain cross-entropy in place of GCE.
    pool_vae : bool
        Whether kept samples get the VAE loss, with their pseudo-label's attributes.
    anchor : float
        In the softmax, all generated latents of an unseen class weigh as much as this many kept samples.
    """

    r: Positive = 1.4
    q: Share = 0.4
    rounds: Count = 5
    epochs_per_round: Count = 2
    loss: Literal["gce", "ce"] = "gce"
    pool_vae: bool = True
    anchor: Positive = 10.0

    needs = (IBVAE, "an IBVAE")

    def _adapt(self, model: IBVAE, task: Task, pool: Tensor) -> tuple[IBVAE, list[Round]]:
        model._move(model._device())
        X, y = model._tensors(task)
        pool = model.scaler_(pool).to(X.device)
        seen = torch.from_numpy(model.seen_).to(X.device)
        optimiser = adam(
            model._networks().requires_grad_().parameters(), model.learning_rate, amsgrad=model.amsgrad
        )
        steps = model._usual_steps_per_epoch(len(X))
        rounds, histories, penalty, n_unseen = [], [], model.penalty_, None
        for _ in range(self.rounds):
            scores = model._scores(pool)
            margins = scores[:, seen].amax(1) - scores[:, ~seen].amax(1)
            if n_unseen is None:
                n_unseen = int((margins < penalty).sum())
            else:
                penalty = penalty_for(margins, n_unseen)
            p = self._probabilities(model, scores, penalty, 1.0)
            guesses = labelling(model, p)
            rounds.append(replace(guesses, kept=guesses.peakiness > self.r))
            if rounds[-1].kept.any():
                kept, p = pool[rounds[-1].kept], p[rounds[-1].kept]
                plan = self._plan(model, X, y, kept, p, optimiser)
                histories.append(model._run(plan, self.epochs_per_round, steps, cosine_decay=False))
                examples = model._examples(*model._seen_points(X, y))
                refit_softmax(model, examples, model._embed(kept), p.argmax(1), self.anchor)
        model.history_ = pd.concat([model.history_, *histories], ignore_index=True)
        model.history_.index = pd.RangeIndex(1, len(model.history_) + 1, name="epoch")
        return model, rounds

    def _plan(
        self, model: IBVAE, X: Tensor, y: Tensor, kept: Tensor, p: Tensor, optimiser: torch.optim.Adam
    ) -> Plan:
        n_seen = int(model.seen_.sum())
        everyone = torch.cat([model.A_[model.seen_], model.A_[~model.seen_]])
        rivals = slice(n_seen if self.pool == "unseen" else 0, None)
        soft = torch.cat([p[:, model.seen_], p[:, ~model.seen_]], 1)[:, rivals].contiguous()
        eta = X.new_tensor(model.history_["eta"].iloc[-1] if "eta" in model.history_ else model.eta)

        def step() -> Terms:
            centres = model.attribute_encoder_(everyone).contiguous()
            x, labels = model._batch(X, y)
            terms, batch = model._embedding_terms(
                x, one_hot(labels, n_seen), everyone[:n_seen], centres[:n_seen], labels
            )
            terms |= model._bottleneck_terms(batch, labels, everyone, centres, eta)
            terms["ce_latent"] = cross_entropy(batch.mean @ centres[:n_seen].T, labels)

            x, targets = model._batch(kept, soft)
            guesses = targets.argmax(1)
            pool_terms, batch = model._embedding_terms(
                x, one_hot(guesses, targets.shape[1]), everyone[rivals], centres[rivals], targets
            )
            if not self.pool_vae:
                del pool_terms["reconstruction"], pool_terms["kl"]
            q = self.q if self.loss == "gce" else 0
            pool_terms["gce"] = generalized_cross_entropy(batch.mean @ centres[rivals].T, guesses, q)
            descend(optimiser, model._total(terms) + model._total(pool_terms))
            return terms | {f"pool_{name}": term for name, term in pool_terms.items()}

        return Plan(model._networks(), [optimiser], step)


def penalty_for(margins: Tensor, n_unseen: int) -> float:
    """Return a penalty that exactly ``n_unseen`` of these margins, best seen less best unseen, fall below."""
    edges = torch.cat([margins.min()[None] - 1, margins.sort().values, margins.max()[None] + 1])
    return edges[n_unseen : n_unseen + 2].mean().item()
