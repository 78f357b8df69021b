"""A table with a row of features for each sample."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from zsl_kit.data.checks import as_features
from zsl_kit.data.tables.cells import Marks, decimal_mark, mostly_numbers, read_number, tidy
from zsl_kit.data.tables.columns import CLASS_COLUMNS, ID_COLUMN, Choices, gives_class_away, is_identifier
from zsl_kit.data.tables.missing import require_measured
from zsl_kit.data.tables.rows import require_header
from zsl_kit.data.tables.sheet import key
from zsl_kit.data.tables.table import Table
from zsl_kit.errors import InputError, listed

Samples = tuple[np.ndarray, np.ndarray, np.ndarray]  # features, classes and a name for each row


class FeatureTable:
    """``numeric`` and ``text`` are the positions of the two kinds of column. Identifiers count as text.

    ``expected`` and ``marks`` are the feature columns and the decimals of the table that a model was trained on.
    """

    def __init__(self, table: Table, expected: Sequence[str] = (), marks: Marks | None = None) -> None:
        if not (expected and set(expected) <= set(table.header)):  # names may be numbers, such as wavelengths
            require_header(table)
        self.table, self.numeric, self.text = table, list[int](), list[int]()
        for i, name in enumerate(table.header):
            if (filled := [text for row in table.head[:20] if (text := tidy(row[i]))]) or name:
                labels = is_identifier(name, filled) or key(name) in CLASS_COLUMNS
                (self.numeric if mostly_numbers(filled) and not labels else self.text).append(i)
        cells = (row[i] for row in table.head for i in self.numeric[:50])
        self.mark = decimal_mark(cells, table.separator, marks)

    def class_column(self) -> int | None:
        """Return the column that holds the trait table's classes, or else the one called "class" or the like."""

        def merit(i: int) -> tuple[bool, bool, int]:
            found = [row[i] for row in self.table.head if key(row[i]) in self.table.classes]
            by_name = len(found) > len(self.table.head) / 2 and not mostly_numbers(found)
            return by_name, key(self.table.header[i]) in CLASS_COLUMNS[:2], len(found)

        best = max(self.text, key=merit, default=None)
        if best is None or not (merit(best)[1] or merit(best)[2] > len(self.table.head) / 2):
            return None
        return best

    def training_samples(self, choices: Choices) -> tuple[Samples, list[str]]:
        """Return the labelled samples, and the names of the columns that are their features."""
        header, label, path = self.table.header, self.class_column(), self.table.path
        if label is None:
            raise InputError(f"{path} needs a column called 'class', with names from the trait table.")
        chosen = [i for i, name in enumerate(header) if i != label and choices.names(name)]
        columns = [i for i in chosen or self.numeric if not choices.drops(header[i])]
        X, y, ids = self.read(columns, label)
        names = np.array(header)[columns]
        if not chosen:
            if others := [header[i] for i in self.text if i != label and not choices.drops(header[i])]:
                self.table.notes.append(
                    f"{path.name}: {listed(others)} hold text or identifiers, and are not features."
                )
            if (labels := gives_class_away(X, y)).all():
                raise InputError(
                    f"{path} has no features: {listed(names.tolist())} only number the rows or the classes."
                )
            if labels.any():
                self.table.notes.append(
                    f"{path.name}: left out {listed(names[labels].tolist())}. A column that numbers the rows, or has "
                    "one value for each class, gives the class away. To use one, name the features in columns=."
                )
                X, names = X.compress(~labels, axis=1), names[~labels]
        require_measured(X, names.tolist(), path, choices.missing)
        return (X, y, ids), names.tolist()

    def named(self, names: Sequence[str]) -> list[int]:
        """Return the positions of these columns."""
        exact, wanted = {name: i for i, name in enumerate(self.table.header)}, set(names)
        loose = {key(name): i for name, i in exact.items() if name not in wanted}
        found = [exact.get(name, loose.get(key(name), -1)) for name in names]
        if missing := [name for name, i in zip(names, found, strict=True) if i < 0]:
            raise InputError(f"{self.table.path} lacks the columns {listed(missing)}, which the model needs.")
        return found

    def read(self, columns: list[int], label: int | None = None) -> Samples:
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
