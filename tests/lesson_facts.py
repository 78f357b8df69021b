"""What the lessons say, and what a learner might get wrong in them."""

# ruff: noqa: E501

# Words of a lesson, and what must hold at its end for them to be true at its defaults.
CLAIMS = {
    "01": {
        "it should give our answers": "agreement > 0.99",
        "All four scores are far above it": "min(scores.t1, scores.u, scores.s, scores.h) > 10 * scores.chance['t1']",
        "U is below T1": "scores.u < scores.t1",
        "The mistakes are near misses": "gaps.iloc[0] < 0.8 * gaps.iloc[1]",
    },
    "02": {
        "From attributes to features": "ridge_gap < 1e-4",
        "the minimum has a closed form": "agreement > 0.99 and np.abs(X.T @ (X @ V @ A.T - Y) @ A + gamma * V @ A.T @ A + lam * X.T @ X @ V + gamma * lam * V).max() < 1e-6",
        "names most unseen samples rightly": "table.u.min() > 50",
        "far closer to each other than to chance": "np.ptp(table.t1) < table.t1.min() / 4",
        "Unseen prototypes miss by more": "(misses.loc['unseen'] > misses.loc['seen']).all()",
        "Seen ones miss too": "misses.loc['seen'].min() > 0.3",
        "removes most of the mistakes": "100 - cost.iloc[-1] < (100 - cost.iloc[0]) / 2",
    },
    "03": {
        "far less even in 200 dimensions": "ranked.iloc[:, 1].std() > 2 * ranked.iloc[:, 0].std()",
        "several times that": "ranked.iloc[0, 1] > 300",
        "Counting takes two lines": "difference <= 1",
        "nearest to the centre": "np.corrcoef(lengths, counts)[0, 1] < -0.7",
        "Shrinking the samples breeds hubs": "shrinking.iloc[0, 0] > shrinking.iloc[-1, 0] > shrinking.iloc[0, 1]",
        "the map to attributes makes more hubs": "found.skewness.iloc[0] > found.skewness.iloc[1]",
        "the map to attributes has the higher T1": "found.T1.iloc[0] > found.T1.iloc[1]",
        "rescue a model with CSLS": "rescue.CSLS.max() > rescue.distance.max()",
        "The largest hub has a short row": "data.attributes.loc[zk.hubness(models['to attributes'], data).occurrence.idxmax()].sum() < 3",
        "The cosine removes most of the skew": "abs(corrected.skewness['cosine']) < corrected.skewness['none'] / 2",
        "CSLS raises T1": "corrected.T1['csls'] > corrected.T1['none']",
    },
    "04": {
        "Yet U is far lower": "before.u < before.t1 / 2",
        "near ours": "abs(curve.H.idxmax() / model.penalty_ - 1) < 0.3",
        "gives up some S for more U, and H rises": "after.s < before.s and after.u > before.u and after.h > before.h",
        "T1 does not move": "after.t1 == before.t1",
        "H peaks near the true share": "abs(assumed.H.idxmax() - len(practice.test_unseen) / len(true)) < 0.15",
        "With one model the two agree": "abs(picked.reported[1] - picked.honest[1]) < 0.3",
        "pulls away from the honest one": "picked.reported[40] > picked.honest[40] + 0.5",
        "saw the unseen classes scores higher": "leak['saw the unseen classes'] > leak['clean'] + 2",
    },
    "05": {
        "the scores are near chance": "steps['two autoencoders'].T1.mean() < 15",
        "the simplest bridge": "bridged.T1.mean() > 40",
        "the scores leap": "steps['+ both ways out'].T1.mean() > 40",
        "shrunk $\\sigma$ to nearly nothing": "sigmas[0] < 0.1 and sigmas[1] > 0.5",
        "the scores rise again": "(steps['+ KL (the VAE)'].mean() > steps['+ both ways out'].mean() + 4).all()",
        "the other terms add a few points at most": "(steps['+ bottleneck (IB-VAE)'].mean() < steps['+ KL (the VAE)'].mean() + 6).all()",
        "Only the KL term is sorely missed": "ablation['without KL'].AUSUC.mean() < ablation['all terms'].AUSUC.mean() - 5",
        "the scores move by a few points at most": "max((table.mean() - ablation['all terms'].mean()).abs().max() for table in list(ablation.values())[2:]) < 5",
        "they should give the same numbers as ours": "np.allclose(*same_loss.T.to_numpy(), rtol=1e-4, atol=1e-4)",
        "expect scores within a few points of ours": "same_score.diff().abs().max(axis=None) < 7",
        "the nearest centre does about as well": "both_ways.T.diff().abs().max(axis=None) < 5",
        "the two groups overlap widely": "uncertainty.mean().diff().abs().max() < uncertainty.std().max()",
    },
    "06": {
        "far less variety than real ones": "steps['conditional VAE'].variety.mean() < 65",
        "The variety grows": "steps['+ critic'].variety.mean() > steps['conditional VAE'].variety.mean() + 4",
        "But the scores fall": "steps['+ critic'].AUSUC.mean() < steps['conditional VAE'].AUSUC.mean() - 2",
        "wins back part of the loss at best": "steps['+ classifier (DGDI)'].AUSUC.mean() < steps['conditional VAE'].AUSUC.mean()",
        "about where the conditional VAE stood alone": "(steps['DGDI, gentler weights'] - steps['conditional VAE'])[['T1', 'AUSUC']].mean().abs().max() < 4",
        "tighter than real ones": "steps['DGDI, gentler weights'].variety.mean() < 80",
        "they should give the same numbers as ours": "np.allclose(*same_loss.T.to_numpy(), rtol=1e-4, atol=1e-4)",
        "expect scores within a few points of ours": "same_score.diff().abs().max(axis=None) < 7",
        "most of the score is there": "by_factor[0.0]['T1'] > 0.85 * by_factor[1.0]['T1']",
        "It stays above zero": "(model.history_.wasserstein > 0).all()",
    },
    "07": {
        "It gets worse": "steps['cross-entropy'][-1] < steps['cross-entropy'][0] - 2",
        "This time the pool helps": "steps['+ VAE loss'][-1] > steps['+ VAE loss'][0] + 1",
        "cleaner labels, and fewer": "strictness.iloc[2, 0] > strictness.iloc[0, 0] + 5 and strictness.kept.is_monotonic_decreasing",
        "more than half of those labels are right": "steps['cross-entropy'][0] > 50",
        "The VAE loss made the largest difference": "np.diff([curve[-1] for curve in steps.values()]).argmax() == 0",
        "The two defences add a few points at most": "-2 < steps['+ GCE'][-1] - steps['+ VAE loss'][-1] < 5",
        "the fairer filter beats the paper's": "with_yours[-1] > steps['+ GCE'][-1]",
        "should give the same number as ours": "np.isclose(*same_loss, rtol=1e-4)",
        "expect a gain like ours": "after.t1 > before.t1 and np.ptp(np.diff(same_score)) < 8",
        "not the same number": "np.ptp(same_score.to_numpy(), axis=0).max() < 15",  # a run strays by about 5
        "undoes most of the harm": "outcomes.H['cautious'] > (outcomes.H['no pool'] + outcomes.H['trusting the pool']) / 2",
        "worse than with no pool at all": "outcomes.H['trusting the pool'] < outcomes.H['no pool'] - 5",
    },
    "08": {
        "They grow, most of all for T1": "by_split.t1_std.mean() > 1.3 * by_seed.t1_std.mean()",
        "ESZSL is about five points behind Kriging": "-6.5 < by_split.h_diff['ESZSL'] < -3.5",
        "with seed 0 that gap is believable": "seed != 0 or by_split.h_diff_high['ESZSL'] < 0",
        "Gaussian is much closer": "abs(by_split.h_diff['Gaussian']) < 3",
        "It goes through the same splits": "np.isclose(with_ours.h['Kriging'], by_split.h['Kriging'])",
        "keeps up with the library's default": "with_ours.h_diff['two towers'] > -3",
        "a whole method of your own": "deep.h['your deep embedding'] > 60",
        "saved, loaded": "(loaded.predict(data.test.X) == mine.predict(data.test.X)).all()",
    },
    "09": {
        "The estimate of S was too high": "estimate.s > truth['S'] + 2",
        "It helps": "first_photos.iloc[0, 0] < first_photos.iloc[1:, 0].min()",
        "costs the old classes little": "first_photos.iloc[1, 1] > first_photos.iloc[0, 1] - 5",
        "Strangers are marked far more often": "np.mean(strange < 0.1) > 2 * np.mean(familiar < 0.1)",
        "no threshold parts them cleanly": "strange.max() > familiar.min()",
    },
    "10": {
        "should give the same score": "abs(one['scores']['h'] - here.h) < 0.1",
        "nothing is left to do": "again.equals(results) and (results.status == 'done').sum() == 4",
        "Hindsight adds a few points at most": "zk.analysis.scores.trade_off(*zk.evaluation.scored_test_set(model, data)).h.max() < zk.evaluate(model, data).h + 6",
    },
    "11": {
        "it learns nothing from the photos": "agreement > 0.99",
        "it names most photos rightly": "min(baseline.u, baseline.s) > 50",
        "A few classes move a lot, while the mean hardly moves": "swing.nlargest(5).min() >= 30 and np.ptp(by_prompt.mean()) < 4",
        "perfect on many everyday things, and never right on some others": "(accuracy == 100).sum() > 15 and accuracy.iloc[3] == 0",
        "Each of the two gets photos right that the other gets wrong": "min(overlap.iloc[0, 1], overlap.iloc[1, 0]) > 20",
        "a far higher H than the names alone, and no lower a T1": "scores['together'].h > baseline.h + 7 and scores['together'].t1 >= baseline.t1",
        "Names and training together": "scores['together'].h > scores['trained'].h",
        "favours the trained judge": "mixing.iloc[0] > mixing.iloc[-1]",
    },
}

# For each exercise, answers that a learner might well give, and words of the hint that each must get.
SLIPS = {
    "class_accuracy": {
        "100 * np.mean(true == predicted)": "share of all samples",
        "np.mean([np.mean(predicted[true == c] == c) for c in set(true)])": "right as a fraction",
        "100 * np.mean([(predicted[true == c] == c).all() for c in set(true)])": "two of its three",
    },
    "harmonic": {
        "(u + s) / 2": "ordinary mean",
        "2 * u * s / (u + s)": "Input: harmonic(u=0, s=0). Expected: 0. Got: ZeroDivisionError: division by zero. Your formula is right",
    },
    "chance": {
        "1 / n_unseen, 1 / (n_seen + n_unseen)": "right as a fraction",
        "100 / n_unseen, 100 / n_seen": "among all classes",
    },
    "contrast": {"(guessed * true).sum(0) / true.sum(0)": "Subtract the mean where it is not"},
    "nearest": {
        "cdist(points, prototypes, 'cityblock').argmin(1)": "Manhattan",
        "cdist(points, prototypes, 'chebyshev').argmin(1)": "all the columns",
        "(points @ prototypes.T).argmax(1)": "dot product",
    },
    "ranking_loss": {
        "np.maximum(0, 1 + scores - scores[y]).sum()": "no rival of its own",
        "np.maximum(0, 1 + scores[1:] - scores[0]).sum()": "position y",
    },
    "moved": {
        "prototypes + share * (pd.DataFrame(points).groupby(y).mean().to_numpy() - prototypes)": "in the order of"
    },
    "skewness": {
        "np.mean((counts - counts.mean()) ** 3) / counts.var()": "divides by the variance",
        "np.mean((counts - counts.mean()) ** 3) / counts.std(ddof=1) ** 3": "ddof=0",
    },
    "cosine": {
        "points @ prototypes.T": "dot products",
        "cosine_similarity(prototypes, points)": "rows and columns",
    },
    "csls": {
        "2 * cosines - cosines.mean(0)": "whole column",
        "2 * cosines - np.sort(cosines, axis=0)[:k].mean(0)": "smallest",
    },
    "penalised_choice": {
        "(scores + penalty * seen).argmax(1)": "disadvantage",
        "(scores - seen).argmax(1)": "as much as",
    },
    "penalty_for": {
        "np.quantile(scores[:, seen].max(1) - scores[:, ~seen].max(1), 1 - share)": "not at 1 - share"
    },
    "honest_score": {"test.max()": "lets the test set pick", "validation.max()": "Report its test score"},
    "pull_together": {"(b.mu_v - b.mu_a).square().mean()": "over the dimensions too"},
    "by_distance": {"torch.cdist(encode(x)[0], attribute_encoder(A))": "the sign is not"},
    "in_the_style_of": {"generator(encoder(x, a)[:, :1], new_rows)": "one copy of it"},
    "widened": {"x.mean(0) + factor * (x - x.mean(0))": "mean of all samples"},
    "judge": {
        "100 * (p.argmax(1) == truth).float().mean(), 100 * kept.float().mean()": "among the kept samples only"
    },
    "gradient_weight": {"p ** (q - 1)": "own derivative"},
    "surer_half": {"p.amax(1) >= p.amax(1).quantile(0.5)": "one median for all"},
    "gap_in_errors": {
        "(first - second).mean() / ((first.var(ddof=1) + second.var(ddof=1)) / len(first)) ** 0.5": "unrelated"
    },
    "cosine_loss": {
        "cross_entropy(nn.functional.normalize(points) @ nn.functional.normalize(prototypes).T * temperature, y)": "multiplies",
        "cross_entropy(nn.functional.normalize(points) @ nn.functional.normalize(prototypes).T, y)": "Now divide",
        "cross_entropy(points @ prototypes.T / temperature, y)": "Normalise both",
    },
    "my_plan": {
        "nn.Linear(2, 3)": "Return zk.Plan",
        "setattr(model, 'network_', nn.Linear(2, 3)) or zk.Plan(model.network_, [], lambda: {'loss': 0})": "Call zero_grad",
    },
    "choose": {"table.h.idxmax()": "best test H"},
    "auroc": {"np.mean(listed[:, None] > strangers)": "not as a loss"},
    "right_among_surest": {"100 * right[np.argsort(probability)[:n]].mean()": "least probable"},
    "n_runs": {"sum(map(len, grid.values()))": "adds the lengths"},
    "winner": {
        "results.method[results.validation_h.idxmax()]": "luckiest seed",
        "results.groupby('method').h.mean().idxmax()": "may not choose",
    },
    "lead": {
        "results.validation_h[results.method == first].to_numpy() - results.validation_h[results.method == second].to_numpy()": "by their order"
    },
    "averaged": {"np.mean(tables, axis=0)": "plain mean"},
    "mixed": {"(1 - share) * first + share * second": "standardised row"},
}
