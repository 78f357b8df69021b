"""Find the classes in a trait table: which column names them, and which rows are none."""

from collections import Counter

import pandas as pd

from zsl_kit.data.tables.cells import YES_NO, is_number, mostly_numbers, tidy
from zsl_kit.data.tables.columns import CLASS_COLUMNS, ID_COLUMN, TEXT_COLUMN, words
from zsl_kit.data.tables.sheet import NAME_COLUMN, key, unnumbered
from zsl_kit.data.tables.table import Table
from zsl_kit.errors import InputError, listed

Rows = dict[int, list[str]]  # under their numbers in the file
TOTALS = ("total", "totals", "grandtotal", "sum", "mean", "average")


def require_header(table: Table) -> None:
    """Refuse a table whose first row is data, which would otherwise be lost as its header."""
    header, columns = table.header, list(zip(*table.head, strict=True)) or [()] * len(table.header)
    numbers = list(filter(is_number, header))
    counted = any(numbers == [str(i) for i in range(first, first + len(numbers))] for first in (0, 1))
    titles = [name for name in header if name and tidy(name) not in YES_NO]
    labelled = any(NAME_COLUMN.fullmatch(name) or ID_COLUMN.fullmatch(name) for name in titles)
    has_class = any(
        key(name) in table.classes and not is_number(name) and table.classes.intersection(map(key, column))
        for name, column in zip(header, columns, strict=True)
    )
    numbered = counted and (len(numbers) > 3 or not header[0])  # as pandas names columns that have no names
    if not labelled and (has_class or (table.is_data(header, table.head) and not numbered)):
        first = "numbers" if mostly_numbers(table.header) else "a row like the others"
        raise InputError(
            f"{table.path} has no header: it starts with {first} ({listed(table.header, 4)}). Add a first row "
            "with a name for each column, and call the column of classes 'class'."
        )


def class_rows(table: Table, index: str | None = None) -> pd.DataFrame:
    """Return the table's cells indexed by class, from the column that holds most of ``table.classes``.

    If there was an earlier table, ``index`` is the name of its class column.
    """
    keys, header, rows = table.classes, table.header, dict(table.rows())

    def merit(i: int) -> tuple[bool, int, bool, bool, bool]:
        found = {key(row[i]) for row in rows.values()} - {""}
        return (
            index is not None and key(header[i]) == key(index) and bool(found),
            len(keys & (found | {key(unnumbered(row[i])) for row in rows.values()})),
            key(header[i]) in CLASS_COLUMNS,
            len(found) > len(rows) / 2 and not mostly_numbers(found),
            bool(found),
        )

    column = max(range(len(header)), key=merit)
    if len(keys & set(map(key, header))) > max(1, merit(column)[1]):
        raise InputError(f"{table.path} has its classes in columns. Turn it, so that each class has a row.")
    require_header(table)
    rows = _without_remarks(table, rows, column)
    named = [number for number, row in rows.items() if row[column]]
    if not named:
        raise InputError(f"{table.path} names no class. Give each class a row, below the header.")
    _require_one_row_each(table, [rows[number] for number in named], column)
    classes: dict[str, list[str]] = {}
    for number, row in rows.items():
        name, outside = row[column], not named[0] <= number <= named[-1]
        stray = outside and (not any(map(is_number, row)) or sum(map(bool, row)) < len(row) / 2)
        if stray or (key(name) in TOTALS and key(name) not in keys and number in named[-2:]):
            what = "has no class" if stray else "holds totals"
            table.notes.append(f"{table.path.name}: ignored row {number}, which {what}.")
        elif not name:
            raise InputError(f"Row {number} of {table.path} has traits but no class. Name it, or delete it.")
        elif key(name) in classes:
            raise InputError(f"{table.path} lists '{name}' twice, again in row {number}. Merge the two.")
        else:
            classes[key(name)] = row
    cells = pd.DataFrame(list(classes.values()), columns=range(len(header)), dtype=object)
    cells = cells.set_index(column).rename_axis(header[column])
    cells = cells[[i for i in cells if header[i] or cells[i].any()]]
    cells.columns = [header[i] for i in cells]
    counts = Counter(map(key, cells.columns))
    if twice := [name for name in cells if name and counts[key(name)] > 1]:
        raise InputError(f"{table.path} has more than one column called {listed(twice[:1])}. Rename them.")
    return cells


def _require_one_row_each(table: Table, rows: list[list[str]], column: int) -> None:
    """Refuse a table that is laid out with several rows for a class, and say how to reshape it."""
    counts, name = Counter(key(row[column]) for row in rows), table.header[column]
    if len(rows) - len(counts) < 2:
        return
    values = [value for value in table.header if words(value).endswith(("value", "values", "score"))]
    for i, trait in enumerate(table.header):
        once_each = len({(key(row[column]), row[i]) for row in rows}) == len(rows)
        if values and trait != values[0] and once_each and not mostly_numbers(row[i] for row in rows):
            raise InputError(
                f"{table.path} is a long table, with a row for each class and trait. Pivot it, so that each trait "
                f"has a column. In pandas: table.pivot(index={name!r}, columns={trait!r}, values={values[0]!r})"
            )
    repeated = dict.fromkeys(row[column] for row in rows if counts[key(row[column])] > 1)
    raise InputError(
        f"{table.path} has several rows for {listed(repeated, 3)}. If they are individuals, average them. In "
        f"pandas: table.groupby({name!r}).mean(numeric_only=True). If it is a long table, with a row for each "
        "trait, pivot it."
    )


def _without_remarks(table: Table, rows: Rows, column: int) -> Rows:
    """Drop headings and footnotes: a lone cell, at the start or among the names, that is no known class."""
    if all(not name or TEXT_COLUMN.search(words(name)) for i, name in enumerate(table.header) if i != column):
        return rows  # with no traits to give, a name alone is a class
    remarks = {
        number: text
        for number, row in rows.items()
        if (text := row[column] or row[0]) and sum(map(bool, row)) == 1 and key(text) not in table.classes
    }
    kept = {number: row for number, row in rows.items() if number not in remarks}
    entries = {cell for row in kept.values() for i, cell in enumerate(row) if i != column and table.header[i]}
    # Where only ticks are typed, or ticks and the odd no, a class may well have none.
    answers = {1 if entry == "+" else YES_NO.get(tidy(entry)) for entry in entries if entry}
    only_ticks = answers <= ({0, 1} if "" in entries else {1})
    for number, text in remarks.items():
        advice = f"row {number}, '{text}', has no traits. If it is a class, put - in one of its cells"
        if rows[number][column] and only_ticks:
            raise InputError(f"{table.path}: {advice}; if not, delete it.")
        table.notes.append(f"{table.path.name}: {advice}. It was ignored.")
    return kept
