"""Check a trait table against the training samples, before any model is blamed."""

import html
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import normalize

from zsl_kit.data import Dataset
from zsl_kit.data.splits import MIN_CLASSES
from zsl_kit.errors import InputError
from zsl_kit.inspection.reading import readable_traits
from zsl_kit.methods import RidgeToFeatures

RIDGES = np.logspace(-3, 2, 11)  # in units of the mean squared singular value
LEAST_WEIGHT = 0.01  # so that classes can still be compared where no trait is visible
NAMED = 3  # traits or classes listed in one cell


@dataclass(frozen=True, eq=False, repr=False)
class TraitCheck:
    """What :func:`check_traits` found. It shows as the first rows of its three tables.

    Attributes
    ----------
    visibility : Series by trait, the most visible first
        The share of a trait's variance among the seen classes that their features predict, from 0 to 1.
        The features of names and descriptions count towards the other two tables, but are not listed.
    suspects : DataFrame by seen class, the most suspect first
        ``agreement`` is the cosine between the class's row and the row that its samples suggest, from -1
        to 1. ``looks_like`` is the class whose row fits those samples best, and ``doubtful`` lists the
        traits that they contradict most.
    lookalikes : DataFrame by unseen class, the least distinct first
        ``lookalike`` is the class with the nearest row, where a trait counts as much as it is visible.
        ``distance`` is in percent of the typical one between two classes. ``parted_by`` lists the traits
        that tell the two apart best, and ``others`` the next nearest classes.
    """

    visibility: pd.Series
    suspects: pd.DataFrame
    lookalikes: pd.DataFrame

    def _sections(self) -> dict[str, pd.DataFrame]:
        visibility = self.visibility.to_frame()
        sections = {
            "The traits that the features show best": visibility.head(),
            "The traits that they show least": visibility.iloc[5:].tail(),
            "The rows that agree least with their samples": self.suspects.head(),
            "The unseen classes that are hardest to tell from another": self.lookalikes.head(),
        }
        return {title: table.round(2) for title, table in sections.items() if len(table)}

    def __repr__(self) -> str:
        return "\n\n".join(f"{title}\n{table.to_string()}" for title, table in self._sections().items())

    def _repr_html_(self) -> str:
        return "".join(
            f"<p><b>{html.escape(title)}</b></p>{table.to_html(classes='mathjax_ignore')}"
            for title, table in self._sections().items()
        )


def check_traits(data: Dataset) -> TraitCheck:
    """Say how visible each trait is, which rows look wrong, and which unseen classes have lookalikes.

    Only training samples are used. Each seen class is left out in turn, and a ridge regression on the other
    classes predicts its traits from the mean of its whitened features. Every table has a most suspect row,
    so look for an agreement that stands well below the rest, and then at the class's samples.
    """
    classes = data.seen_classes
    if len(classes) < MIN_CLASSES:
        raise InputError(
            f"Checking traits needs samples of at least {MIN_CLASSES} classes, and {data.name} has {len(classes)}."
        )
    rows = standardised(data.attributes, classes)
    if not rows.loc[classes].to_numpy().any():
        raise InputError(
            f"No trait of {data.name} differs among the classes with samples, so none can be checked."
        )
    stated = rows.loc[classes]
    suggested = pd.DataFrame(
        left_out_predictions(_class_means(data), stated.to_numpy()), classes, rows.columns
    )
    explained = 1 - ((stated - suggested) ** 2).sum() / (stated**2).sum()
    visibility = explained.fillna(0).clip(lower=0).rename("visibility").rename_axis("trait")
    weights = np.sqrt(visibility.clip(lower=LEAST_WEIGHT))
    traits = readable_traits(data)
    return TraitCheck(
        visibility[visibility.index.isin(traits)].sort_values(ascending=False, kind="stable"),
        _suspects(rows * weights, suggested * weights, traits),
        _lookalikes(rows * weights, data.unseen_classes, traits),
    )


def standardised(attributes: pd.DataFrame, classes: np.ndarray | pd.Index) -> pd.DataFrame:
    """Return traits in standard deviations from these classes' mean, and 0 where those do not differ."""
    rows = attributes.loc[classes]
    return (attributes - rows.mean()) / rows.std(ddof=0).where(rows.max() > rows.min(), np.inf)


def left_out_predictions(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Predict each row of targets by a ridge regression on the other rows, with the penalty that errs least.

    Leaving a row out divides its residual by one less its leverage, so nothing is fitted twice.
    """
    axes, roots, _ = np.linalg.svd(inputs - inputs.mean(0), full_matrices=False)
    strengths, centred = roots**2 / ((roots**2).mean() or 1), targets - targets.mean(0)

    def residuals(ridge: float) -> np.ndarray:
        kept = strengths / (strengths + ridge)
        leverage = 1 / len(inputs) + axes**2 @ kept
        return (centred - (axes * kept) @ (axes.T @ centred)) / (1 - leverage)[:, None]

    return targets - min(map(residuals, RIDGES), key=np.linalg.norm)


def _class_means(data: Dataset) -> np.ndarray:
    """Return the seen classes' means, after the preprocessing that the methods share."""
    with warnings.catch_warnings(action="ignore"):  # about identical rows, which the lookalikes show anyway
        model = RidgeToFeatures(penalty=1.0, calibrate=False).fit(data.train.X, data.train.y, data.attributes)
    return pd.DataFrame(model.transform(data.train.X)).groupby(data.train.y).mean().to_numpy(float)


def _suspects(rows: pd.DataFrame, suggested: pd.DataFrame, traits: pd.Index) -> pd.DataFrame:
    cosines = pd.DataFrame(
        normalize(suggested.to_numpy()) @ normalize(rows.to_numpy()).T, suggested.index, rows.index
    )
    columns = {
        "agreement": [cosines.at[name, name] for name in suggested.index],
        "looks_like": cosines.idxmax(axis=1),
        "doubtful": [_largest(rows.loc[name] - suggested.loc[name], traits) for name in suggested.index],
    }
    return pd.DataFrame(columns).rename_axis("class").sort_values("agreement", kind="stable")


def _lookalikes(rows: pd.DataFrame, unseen_classes: np.ndarray, traits: pd.Index) -> pd.DataFrame:
    typical = np.sqrt(2 * rows.var().sum())  # the root-mean-square distance between two rows
    values, found = rows.to_numpy(), []
    for name in unseen_classes:
        distances = euclidean_distances(rows.loc[[name]].to_numpy(), values)[0]
        nearest = pd.Series(100 * distances / typical, rows.index).drop(name).nsmallest(NAMED)
        first, *others = nearest.index
        parted_by = _largest(rows.loc[name] - rows.loc[first], traits)
        found.append((first, nearest[first], parted_by, ", ".join(map(str, others))))
    table = pd.DataFrame(found, unseen_classes, ["lookalike", "distance", "parted_by", "others"])
    return table.rename_axis("class").sort_values("distance", kind="stable")


def _largest(differences: pd.Series, traits: pd.Index) -> str:
    """Name those of the traits that have the largest differences."""
    differences = differences.loc[traits]
    return ", ".join(map(str, differences[differences != 0].abs().nlargest(NAMED).index))
