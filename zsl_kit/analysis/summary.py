"""Means, spreads and paired differences of repeated runs, for ``compare`` and for sweeps."""

from collections.abc import Sequence

import pandas as pd
from scipy.special import stdtrit

CONFIDENCE = 0.95


def summary(
    runs: pd.DataFrame, rows: Sequence[str], scores: Sequence[str], within: Sequence[str] = ()
) -> pd.DataFrame:
    """Return one row for each combination of the columns ``within`` and ``rows``, in the order of ``runs``.

    Runs that have a ``split`` are first averaged over their seeds, so that each class split counts once.
    Each row is compared with the first that shares its ``within``, on the splits, or else the seeds, that
    both have.

    Parameters
    ----------
    runs : DataFrame
        A row for each run, with its ``scores``, ``seed``, ``split`` and ``hidden_ratio``, which is the number
        of hidden classes over that of training classes. The last two are missing on the data's own split.

    Returns
    -------
    DataFrame
        For each score its mean, and ``_std``, ``_diff``, ``_diff_low`` and ``_diff_high`` after its name;
        then the numbers of ``seeds`` and ``splits``. Seeds alone give no interval, since they leave out the
        largest source of error, which is the choice of classes.
    """
    keys, scores = [*within, *rows], list(scores)
    row = runs.groupby(keys, sort=False, dropna=False).ngroup().rename("row")
    first = row.groupby([runs[name] for name in within], dropna=False).transform("min") if within else row * 0
    split, seed = (pd.Series(runs[name].factorize()[0], runs.index) for name in ("split", "seed"))
    repeat = [split, seed.where(split < 0, -1)]  # factorize gives -1 for a missing value

    repeats = runs[scores].astype(float).groupby([row, first.rename("first"), *repeat]).mean()
    firsts = repeats.droplevel("first").reindex(repeats.index.droplevel("row")).set_axis(repeats.index)
    differences = (repeats - firsts).groupby("row")
    hidden_ratio = runs.hidden_ratio.astype(float).groupby(row).mean()
    margin = corrected_margin(differences.std(), differences.count(), hidden_ratio)
    statistics = {
        "": repeats.groupby("row").mean(),
        "_std": repeats.groupby("row").std(),
        "_diff": differences.mean(),
        "_diff_low": differences.mean() - margin,
        "_diff_high": differences.mean() + margin,
    }
    columns = {name + suffix: values[name] for name in scores for suffix, values in statistics.items()}
    columns |= {"seeds": seed.groupby(row).nunique(), "splits": split.groupby(row).nunique()}
    return pd.DataFrame(columns).set_axis(runs[~row.duplicated()].set_index(keys).index)


def corrected_margin(spread: pd.DataFrame, n: pd.DataFrame, hidden_ratio: pd.Series) -> pd.DataFrame:
    r"""Return half the width of the corrected resampled t interval (Nadeau and Bengio, 2003).

    .. math:: t_{n-1} \, s \, \sqrt{1/n + n_{test} / n_{train}}

    Splits share most of their training classes, so their results are alike, and the usual :math:`s / \sqrt n`
    would promise any precision to whoever draws enough of them. The second term does not shrink with
    :math:`n`. Here it counts classes, which are what a split draws.
    """
    t = stdtrit(n - 1, (1 + CONFIDENCE) / 2)
    return t * spread * (1 / n).add(hidden_ratio, axis=0) ** 0.5
