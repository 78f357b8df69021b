"""Turn what users pass into clean arrays, or say what is wrong with it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from zsl_kit.data.limits import check_array
from zsl_kit.errors import InputError, listed

# A cast to float would drop the imaginary parts.
COMPLEX = "Complex data not supported. Give the real and imaginary parts a column each."


def as_features(X: Any, what: str = "X") -> np.ndarray:
    """Return a finite float32 matrix with one row per sample."""
    if getattr(X, "ndim", None) == 2:
        remedy = "Use fewer samples at a time, or fewer features."
        check_array(X.shape[0], X.shape[1], f"the rows and columns of {what}", remedy)
    if isinstance(X, pd.DataFrame):
        X = _numeric(X, what)
    try:
        values = np.asarray(X.toarray() if sparse.issparse(X) else X)
        if np.iscomplexobj(values):
            raise TypeError(COMPLEX)
        with np.errstate(over="ignore"):
            matrix = values.astype(np.float32, order="C", copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be a table of numbers, one row per sample: {error}") from None
    if matrix.size == 0:
        raise InputError(f"{what} is empty (shape {matrix.shape}). Give at least one row of features.")
    if matrix.ndim != 2:
        raise InputError(
            f"{what} must have one row per sample, but its shape is {matrix.shape}. "
            "Flatten pictures with reshape(n, -1), or a single sample with reshape(1, -1)."
        )
    finite = np.isfinite(matrix)
    if not finite.all():
        row, column = np.unravel_index(finite.argmin(), finite.shape)
        raise InputError(
            f"{what} has NaN or infinite values in {(~finite.all(axis=1)).sum()} row(s), first at row {row}, "
            f"column {column}. Fill them in or drop those rows."
        )
    return matrix


def as_labels(y: Any, n_samples: int) -> np.ndarray:
    """Return one label per sample, as a flat array."""
    labels = np.asarray(y)
    if labels.shape not in ((n_samples,), (n_samples, 1)):
        raise InputError(f"y must have one class name for each of {n_samples} samples, not {labels.shape}.")
    return labels.ravel()


def as_attributes(attributes: Any) -> pd.DataFrame:
    """Return a finite table with one row per class, indexed by unique names or whole numbers.

    A mapping goes from class to attributes. The rows of a plain array are the classes 0, 1, 2, ...
    """
    if attributes is None:
        raise InputError("attributes is missing. Pass a table with one row per class, indexed by class name.")
    try:
        if isinstance(attributes, Mapping):
            table = pd.DataFrame.from_dict(dict(attributes), orient="index")
        else:
            table = pd.DataFrame(attributes)
    except (TypeError, ValueError) as error:
        raise InputError(f"attributes must be a table with one row per class: {error}") from None
    if table.empty:
        raise InputError("attributes is empty. Give one row per class and at least one column.")
    table = _numeric(table, "attributes").set_axis(pd.Index(table.index.tolist()))
    if table.index.hasnans or table.index.inferred_type not in ("string", "integer"):
        raise InputError(f"Class names must be all text or all whole numbers, but are {listed(table.index)}.")
    if table.index.has_duplicates:
        twice = table.index[table.index.duplicated()].unique()
        raise InputError(f"attributes has duplicate class names: {listed(twice)}. Keep one row per class.")
    broken = table.index[~np.isfinite(table.to_numpy()).all(axis=1)]
    if len(broken):
        raise InputError(f"attributes has NaN or infinite values for {listed(broken)}. Fill them in.")
    return table


def positions(labels: Any, classes: Any, what: str = "y") -> np.ndarray:
    """Return each label's position in ``classes``."""
    wanted, known = pd.Index(labels), pd.Index(classes)
    found = known.get_indexer(wanted)
    if (found < 0).any():
        raise InputError(
            f"{what} names classes with no row in attributes: {listed(wanted[found < 0].unique())}. "
            f"Add their rows or correct the names; the table's index holds {listed(known, 3)}."
        )
    return found


def in_column_order(table: pd.DataFrame, columns: Any, what: str) -> pd.DataFrame:
    """Return ``table`` with its named columns in the order that a model was fitted with."""
    expected = list(columns)
    named = all(isinstance(name, str) for name in [*table.columns, *expected])
    if not named or list(table.columns) == expected or table.shape[1] != len(expected):
        return table
    loose = {name.strip().casefold(): name for name in table.columns.difference(expected)}
    found = [name if name in table.columns else loose.get(name.strip().casefold()) for name in expected]
    if missing := [name for name, match in zip(expected, found, strict=True) if match is None]:
        raise InputError(f"{what} lacks the columns {listed(missing)}. Use the columns given to fit.")
    return table[found]


def _numeric(table: pd.DataFrame, what: str) -> pd.DataFrame:
    if any(dtype.kind == "c" for dtype in table.dtypes):
        raise InputError(f"{what} must be a table of real numbers: {COMPLEX}")
    try:
        return table.astype(float)
    except (TypeError, ValueError):
        text = table.select_dtypes(exclude=["number", "bool"]).columns
        raise InputError(
            f"{what} has columns that are not numbers: {listed(text)}. "
            "Drop or encode them; names belong in the index (set_index)."
        ) from None


def twins(attributes: pd.DataFrame, seen: np.ndarray) -> str:
    """Return a warning about classes that differ in no attribute which varies among the seen ones, or ""."""
    values = attributes.to_numpy()
    learnable = values[:, np.ptp(values[seen], axis=0) > 0]
    _, group, sizes = np.unique(learnable, axis=0, return_inverse=True, return_counts=True)
    groups = [listed(attributes.index[group == g].sort_values()) for g in np.flatnonzero(sizes > 1)]
    return (
        f"Classes with identical attributes cannot be told apart by them: {'; '.join(groups[:20])}"
        f"{'; ...' * (len(groups) > 20)}. Add an attribute in which they differ, and which varies among the "
        "seen classes too."
    ) * bool(groups)
