"""Find the classes in a trait table: which column names them, and which rows are none."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from zsl_kit.data.tables.cells import NUMBER, YES_NO, Marks, decimal_mark, tidy
from zsl_kit.data.tables.table import Table, key
from zsl_kit.errors import InputError, listed

Rows = dict[int, list[str]]  # under their numbers in the file
CLASS_COLUMNS = ("class", "label", "species", "classname", "name")
ID_COLUMN = re.compile(
    r".*[a-z](ID|Id)|(?i:(.*[\s_-])?id ?#?|index|idx|n[or]\.?|#|row|sample|file(name)?|path|unnamed: \d+|"
    r"|(sample|specimen|species|taxon|class|label|record|serial)[\s_-]?(id|idx|index|n[or]\.?|num(ber)?|#))"
)
FRACTION = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*(e[+-]?\d+)?")
TOTALS = ("total", "totals", "grandtotal", "sum", "mean", "average")


def is_identifier(name: str, cells: Sequence[str]) -> bool:
    """Say whether a column only tells rows apart. Fractions are measurements, even under a name such as NO."""
    fractions = sum(bool(FRACTION.fullmatch(cell)) for cell in cells)
    return bool(ID_COLUMN.fullmatch(name)) and not (name and fractions > len(cells) / 2)


def require_names(table: Table) -> None:
    """Refuse a table whose first row is data, which would otherwise be lost as its header."""
    numbers = [name for name in table.header if NUMBER.fullmatch(tidy(name))]
    counted = any(numbers == [str(i) for i in range(first, first + len(numbers))] for first in (0, 1))
    labelled = any(
        key(name) in CLASS_COLUMNS or (name and ID_COLUMN.fullmatch(name)) for name in table.header
    )
    if len(numbers) > len(table.header) / 2 and not (counted or labelled):
        raise InputError(f"{table.path} starts with numbers. Add a first row with a name for each column.")


def class_rows(
    table: Table, known: Iterable[str], index: str | None = None, marks: Marks | None = None
) -> pd.DataFrame:
    """Return the table's cells indexed by class, from the column that holds most of the ``known`` names.

    If there was an earlier table, ``index`` is the name of its class column, and ``marks`` its way with decimals.
    """
    require_names(table)
    keys, header = set(map(key, known)), table.header

    def merit(i: int) -> tuple[bool, int, bool, bool]:
        found = {key(row[i]) for row in rows.values()}
        return (
            index is not None and key(header[i]) == key(index) and any(found),
            len(found & keys),
            key(header[i]) in CLASS_COLUMNS,
            bool(found - {""}),
        )

    rows = dict(table.rows())
    column = max(range(len(header)), key=merit)
    if len(keys & set(map(key, header))) > max(1, merit(column)[1]):
        raise InputError(f"{table.path} has its classes in columns. Turn it, so that each class has a row.")
    classes: dict[str, list[str]] = {}
    rows = _without_remarks(table, rows, column, keys)
    for position, (number, row) in enumerate(rows.items()):
        name = row[column]
        units = not position and not name and not any(re.match(r"[+-]?\d", cell) for cell in row)
        if units or (key(name) in TOTALS and key(name) not in keys and position >= len(rows) - 2):
            table.notes.append(
                f"{table.path.name}: ignored row {number}, which holds {'units' if units else 'totals'}."
            )
        elif not name:
            raise InputError(f"Row {number} of {table.path} has traits but no class. Name it, or delete it.")
        elif key(name) in classes:
            raise InputError(f"{table.path} lists '{name}' twice, again in row {number}. Keep one row.")
        else:
            classes[key(name)] = row
    cells = pd.DataFrame(list(classes.values()), columns=range(len(header)), dtype=object)
    cells = cells.set_index(column).rename_axis(None)
    cells = cells[[i for i in cells if header[i] or cells[i].any()]]
    cells.columns = [header[i] for i in cells]
    named = [name for name in cells if name]
    if twice := [name for name in named if list(map(key, named)).count(key(name)) > 1]:
        raise InputError(f"{table.path} has more than one column called {listed(twice[:1])}. Rename them.")
    cells.attrs["index"] = header[column]
    cells.attrs["mark"] = decimal_mark(cells.to_numpy().ravel(), table.separator, marks)
    return cells


def _without_remarks(table: Table, rows: Rows, column: int, keys: set[str]) -> Rows:
    """Drop headings and footnotes: a lone cell, at the start or among the names, that is no known class."""
    remarks = {
        number: text
        for number, row in rows.items()
        if (text := row[column] or row[0]) and sum(map(bool, row)) == 1 < len(row) and key(text) not in keys
    }
    kept = {number: row for number, row in rows.items() if number not in remarks}
    entries = {tidy(cell) for row in kept.values() for i, cell in enumerate(row) if cell and i != column}
    only_ticks = all(
        entry == "+" or YES_NO.get(entry) for entry in entries
    )  # then a class may well have none
    for number, text in remarks.items():
        advice = f"row {number}, '{text}', has no traits. If it is a class, put - in one of its cells"
        if rows[number][column] and only_ticks:
            raise InputError(f"{table.path}: {advice}; if not, delete it.")
        table.notes.append(f"{table.path.name}: {advice}. It was ignored.")
    return kept
