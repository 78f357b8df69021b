"""Numbers that stand for "unknown", such as -999."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from zsl_kit.data.tables.cells import read_number, tidy
from zsl_kit.errors import InputError

USUAL = ("-999", "-9999", "-99999", "-999999", "-999.9", "-999.99", "-9999.9")
NINES = re.compile(r"-?99+(\.9+)?")


@lru_cache(maxsize=2**16)
def as_code(cell: str) -> str:
    """Return the form in which a cell is compared with a code.

    >>> as_code("-999,00"), as_code("No Data")
    ('-999', 'no data')
    """
    return re.sub(r"^(-?\d+)[.,](\d*?)0*$", r"\1.\2", tidy(cell)).removesuffix(".") or tidy(cell)


def missing_codes(cells: pd.Series, mark: str | None, given: Sequence[str] | None) -> list[str]:
    """Return the codes for unknown in a column of traits: those ``given``, and nines below all its other values.

    Unless codes are given, refuse a value that may be either a code or a measurement. An empty list means none.
    """
    if given is not None and not given:
        return []
    codes = [code for each in given or () if (code := as_code(each))]
    found = (read_number(tidy(cell), mark or ".", "") for cell in cells if as_code(cell) not in codes)
    values = pd.Series([number[0] for number in found if number], dtype=float)
    nines = values.map(lambda value: bool(NINES.fullmatch(f"{value:.12g}"))).astype(bool)
    lowest = values[~nines].min()  # NaN in a column of words
    codes += [code for code in USUAL if not float(code) >= lowest]
    codes += [
        f"{value:.12g}" for value in set(values[nines]) if value < 0 and _stands_apart(value, values[~nines])
    ]
    values = values[[f"{value:.12g}" not in codes for value in values]]
    if given is None and values.nunique() > 2:
        for value in (values.min(), values.max()):
            if _may_be_a_code(value, values):
                raise InputError(
                    f"The column '{cells.name}' holds {value:.12g}, unlike all its other values. If that means "
                    f"unknown, say so with missing='{value:.12g}'. If it is a measurement, say missing=''."
                )
    return sorted(set(codes))


def _may_be_a_code(value: float, values: pd.Series) -> bool:
    """Say whether a value stands apart from the rest of its column, and is the kind that people pick as a code."""
    others, text, repeated = values[values != value], f"{value:.12g}", (values == value).sum() > 1
    if not _stands_apart(value, others) or values.between(-3, 3).all():  # as on a scale from -1 to 1
        return False
    if value < 0:
        return bool(repeated or re.fullmatch(r"-(9|(\d)\2\2+)", text))
    return bool(NINES.fullmatch(text) and (repeated or value > 9 * others.max()))


def _stands_apart(value: float, others: pd.Series) -> bool:
    """Say whether a value is the only negative one, or further from the others than they are from each other."""
    low, high = others.min(), others.max()
    return bool(value < 0 <= low or max(low - value, value - high) > high - low)


def require_measured(X: np.ndarray, names: Sequence[str], path: Path, given: Sequence[str] | None) -> None:
    """Refuse features that hold a code for unknown, since no feature may be blank."""
    stated = [float(code) for code in map(as_code, given or ()) if re.fullmatch(r"-?\d+(\.\d+)?", code)]
    usual = [] if given is not None and not given else [*map(float, USUAL), 9999, 99999, -99]
    extremes = np.stack([X.min(axis=0), X.max(axis=0)])
    for code in np.array([*stated, *usual], np.float32):
        for i in np.flatnonzero((extremes == code).any(axis=0)).tolist():
            others = X[X[:, i] != code, i]
            if len(others) and np.abs(others - code).min() > np.ptp(others):
                raise InputError(
                    f"The column '{names[i]}' of {path} holds {code:g}, which seems to mean unknown. Fill those cells "
                    "in, delete their rows, or name the column in drop=. If it is a measurement, say missing=''."
                )
