"""A table with a row of features for each sample."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from zsl_kit.data.checks import as_features
from zsl_kit.data.tables.cells import DATE, NUMBER, Marks, decimal_mark, read_number, tidy
from zsl_kit.data.tables.rows import CLASS_COLUMNS, ID_COLUMN, is_identifier, require_names
from zsl_kit.data.tables.table import Table, key
from zsl_kit.errors import InputError, listed

FILE_NAME = re.compile(r".*\.[a-z][a-z\d]{1,4}")
FEWEST_COUNTED = 6  # fewer rows or classes may count up by chance


def _is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(text)) and not (DATE.fullmatch(text) or FILE_NAME.fullmatch(text))


class FeatureTable:
    """``numeric`` and ``text`` are the positions of the two kinds of column. Identifiers count as text.

    ``expected`` and ``marks`` are the feature columns and the decimals of the table that a model was trained on.
    """

    def __init__(self, table: Table, expected: Sequence[str] = (), marks: Marks | None = None) -> None:
        if not (expected and set(expected) <= set(table.header)):  # names may be numbers, such as wavelengths
            require_names(table)
        self.table, self.numeric, self.text = table, list[int](), list[int]()
        for i, name in enumerate(table.header):
            if (filled := [text for row in table.head[:20] if (text := tidy(row[i]))]) or name:
                numbers = sum(map(_is_number, filled)) > len(filled) / 2
                labels = is_identifier(name, filled) or key(name) in CLASS_COLUMNS
                (self.numeric if numbers and not labels else self.text).append(i)
        cells = (row[i] for row in table.head for i in self.numeric[:50])
        self.mark = decimal_mark(cells, table.separator, marks)

    def class_column(self, classes: set[str]) -> int:
        """Return the column called "class" or the like, else the one with most of these keys of classes."""

        def merit(i: int) -> tuple[bool, int]:
            found = sum(key(row[i]) in classes for row in self.table.head)
            return key(self.table.header[i]) in CLASS_COLUMNS[:2], found

        best = max(self.text, key=merit, default=None)
        if best is None or not any(merit(best)):
            raise InputError(
                f"{self.table.path} needs a column called 'class', with names from the trait table."
            )
        return best

    def named(self, names: Sequence[str]) -> list[int]:
        """Return the positions of these columns."""
        exact, wanted = {name: i for i, name in enumerate(self.table.header)}, set(names)
        loose = {key(name): i for name, i in exact.items() if name not in wanted}
        found = [exact.get(name, loose.get(key(name), -1)) for name in names]
        if missing := [name for name, i in zip(names, found, strict=True) if i < 0]:
            raise InputError(f"{self.table.path} lacks the columns {listed(missing)}, which the model needs.")
        return found

    def read(self, columns: list[int], label: int | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return these columns as numbers, the ``label`` column as text, and a name for each row."""
        table = self.table
        names = [table.header[i] for i in columns]
        if not columns:
            raise InputError(f"{table.path} needs columns of numbers, each under a name of its own.")
        counts = Counter(table.header)
        if twice := [name for name in dict.fromkeys(names) if counts[name] > 1]:
            raise InputError(f"{table.path} has more than one column called {listed(twice)}. Rename them.")
        identifier = next((i for i in self.text if ID_COLUMN.fullmatch(table.header[i])), None)
        X, labels, ids = [], [], []
        for number, row in table.rows():
            X.append(_values([row[i] for i in columns], self.mark, names, f"row {number} of {table.path}"))
            labels.append("" if label is None else row[label])
            ids.append(f"{table.path.name}, row {number}" if identifier is None else row[identifier])
            if label is not None and not row[label]:
                raise InputError(f"Row {number} of {table.path} has no class. Name it, or delete the row.")
        return as_features(X, str(table.path)), np.array(labels), np.array(ids)


def counters(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return which columns only number the rows, or the classes, from 0 or 1. They would give the class away."""
    classes, first, codes = np.unique(y, return_index=True, return_inverse=True)

    def counts(rows: np.ndarray) -> np.ndarray:
        return np.isin(rows[0], (0, 1)) & (np.diff(rows, axis=0) == 1).all(0)

    found = np.zeros(X.shape[1], bool)
    for i in np.flatnonzero(counts(X[:FEWEST_COUNTED]) & (len(X) >= FEWEST_COUNTED)):
        found[i] = counts(X[:, [i]])[0]
    for i in np.flatnonzero(counts(np.sort(X[first], axis=0)) & (len(classes) >= FEWEST_COUNTED)):
        found[i] |= (X[first, i][codes] == X[:, i]).all()
    return found


def _values(cells: list[str], mark: str | None, names: list[str], where: str) -> np.ndarray:
    if mark == "." or not any("." in cell for cell in cells):  # the quick way, wherever it is safe
        with suppress(ValueError):
            if np.isfinite(values := np.array(cells, np.float32)).all():
                return values
    numbers = []
    for cell, name in zip(cells, names, strict=True):
        number = read_number(tidy(cell), mark, f"'{name}' in {where}")
        if number is None or number[1] or not math.isfinite(number[0]):
            raise InputError(
                f"'{name}' in {where} is '{cell}', not a number. Mend it, or delete its row or column."
            )
        numbers.append(number[0])
    return np.array(numbers, np.float32)
