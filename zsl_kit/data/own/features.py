"""A table with a row of features for each sample."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from zsl_kit.data.checks import as_features
from zsl_kit.data.own.cells import NUMBER, decimal_mark, read_number, tidy
from zsl_kit.data.own.table import Table, key
from zsl_kit.data.own.traits import CLASS_COLUMNS, ID_COLUMN, require_names
from zsl_kit.errors import InputError, listed


class FeatureTable:
    """``numeric`` and ``text`` are the positions of the two kinds of column. Identifiers count as text."""

    def __init__(self, table: Table) -> None:
        require_names(table)
        self.table, self.numeric, self.text = table, list[int](), list[int]()
        for i, name in enumerate(table.header):
            if filled := [text for row in table.head[:20] if (text := tidy(row[i]))] or name:
                numbers = sum(bool(NUMBER.fullmatch(text)) for text in filled) > len(filled) / 2
                labels = ID_COLUMN.fullmatch(name) or key(name) in CLASS_COLUMNS
                (self.numeric if numbers and not labels else self.text).append(i)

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
        keys = {key(name): i for i, name in enumerate(self.table.header)}
        if missing := [name for name in names if key(name) not in keys]:
            raise InputError(f"{self.table.path} lacks the columns {listed(missing)}, which the model needs.")
        return [keys[key(name)] for name in names]

    def read(self, columns: list[int], label: int | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return these columns as numbers, the ``label`` column as text, and a name for each row."""
        table = self.table
        names = [table.header[i] for i in columns]
        if not columns or len(set(map(key, names))) < len(names):
            raise InputError(f"{table.path} needs columns of numbers, each under a name of its own.")
        mark = decimal_mark((row[i] for row in table.head for i in columns[:50]), table.separator)
        identifier = next((i for i in self.text if ID_COLUMN.fullmatch(table.header[i])), None)
        X, labels, ids = [], [], []
        for number, row in table.rows():
            X.append(_values([row[i] for i in columns], mark, names, f"row {number} of {table.path}"))
            labels.append("" if label is None else row[label])
            ids.append(f"{table.path.name}, row {number}" if identifier is None else row[identifier])
            if label is not None and not row[label]:
                raise InputError(f"Row {number} of {table.path} has no class. Name it, or delete the row.")
        return as_features(X, str(table.path)), np.array(labels), np.array(ids)


def _values(cells: list[str], mark: str | None, names: list[str], where: str) -> np.ndarray:
    if mark == "." or not any("." in cell for cell in cells):  # the quick way, wherever it is safe
        with suppress(ValueError):
            if np.isfinite(values := np.array(cells, np.float32)).all():
                return values
    numbers = []
    for cell, name in zip(cells, names, strict=True):
        number = read_number(tidy(cell), mark, f"'{name}' in {where}")
        if number is None or number[1] or not math.isfinite(number[0]):
            raise InputError(f"'{name}' in {where} is '{cell}', not a number. Fill it in, or delete the row.")
        numbers.append(number[0])
    return np.array(numbers, np.float32)
