"""The header of a table and the rows below it, whatever surrounds them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise, takewhile
from pathlib import Path

from zsl_kit.data.tables.cells import is_number, mostly_numbers, tidy
from zsl_kit.data.tables.sheet import HEAD, NAME_COLUMN, ONE_COLUMN, Row, Sheet, key
from zsl_kit.errors import InputError

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


class Table(Sheet):
    """A sheet under a ``header`` that names its columns. ``head`` has the first rows below it."""

    def __init__(self, path: Path, classes: Iterable[str] = ()) -> None:
        super().__init__(path, classes)
        rows = list(islice(self.filled_rows(), HEAD))
        self._start, self.header = self._find_header(rows)
        if self._start > rows[0][0]:
            self.notes.append(
                f"{path.name}: took row {self._start} as the header, and ignored what is above."
            )
        self._fill_merged()
        self.head = [cells for _, cells in islice(self.rows(), HEAD)]

    def _find_header(self, rows: list[Row]) -> Row:
        cells = [row for _, row in rows]
        if len({i for row in cells for i, cell in enumerate(row) if cell}) == 1:
            return self._list_header(rows)
        for position, (number, row) in enumerate(rows[:-1]):
            if self._lacks_row_names(row, cells[position + 1 :]):
                return number, ["", *row]
            if sum(map(bool, row)) > 1:  # no title, so the header is not further down
                break
        if len(rows) < 2 or (position := _header_position(cells)) >= len(rows) - 1:
            raise InputError(
                f"{self.path} holds no table. It needs a row of column names, and rows below it."
            )
        return rows[position]

    def _list_header(self, rows: list[Row]) -> Row:
        """Return the header of a single column, which as a list of names may well have none."""
        first, *others = names = ["".join(row) for _, row in rows]
        for position, name in enumerate(takewhile(lambda name: key(name) not in self.classes, names[:4])):
            unlike = not position and name.islower() and others and not any(map(str.islower, others))
            if NAME_COLUMN.fullmatch(name) or unlike:
                return rows[position]
        if key(first) in self.classes or self.path.suffix.lower() == ".txt":
            return 0, ["class" if cell else "" for cell in rows[0][1]]
        raise InputError(
            f"{self.path} starts with '{first}', which may be a class or the name of the column. "
            "Let its first row say 'class', with the names below."
        )

    def _lacks_row_names(self, header: list[str], below: list[list[str]]) -> bool:
        """Say whether this is a header as R writes it, with no cell above the names of the rows."""
        if not all(len(row) == len(header) + 1 for row in below) or not any(row[-1] for row in below):
            return False
        digits = (any(a.isdigit() and b.isdigit() for a, b in pairwise(row)) for row in below)
        if (
            self.separator == "," and not self._quoted and all(digits)
        ):  # decimal commas are the likelier cause
            return False
        distinct = len({row[0] for row in below}) == len(below)
        return (
            all(header)
            and distinct
            and (key(below[0][0]) in self.classes or self.is_data(below[0], below[1:]))
        )

    def is_data(self, row: list[str], below: list[list[str]]) -> bool:
        """Say whether a row is like those below it, as a row of column names is not."""
        alike = 0
        for cell, *column in zip(row, *(each + [""] * len(row) for each in below[:50]), strict=False):
            if not tidy(cell):
                continue
            if mostly_numbers(column) and not is_number(cell):
                return False
            sentences = min(len(text.split()) for text in [cell, *filter(None, column)]) > 3
            alike += mostly_numbers(column) or tidy(cell) in map(tidy, column) or sentences
        return alike >= max(1, (sum(bool(tidy(cell)) for cell in row) - 1) / 2)

    def rows(self) -> Iterator[Row]:
        """Yield the rows below the header that hold anything, each as wide as the header."""
        width = len(self.header)
        for number, cells in self.filled_rows():
            if number <= self._start or (cells[0].startswith(("#", "```")) and not any(cells[1:])):
                continue
            if cells == self.header and self._start:  # as where two files were joined
                continue
            if any(cells[width:]):
                raise InputError(
                    f"Row {number} of {self.path} has {len(cells)} cells, but the header has {width}. "
                    f"Put quotes around any cell that holds '{self.separator}'."
                )
            yield number, cells[:width] + [""] * (width - len(cells))

    def _fill_merged(self) -> None:
        """Below the header, give each row the value of a cell that is merged down over it."""
        for block in self._merged:
            rows, column = self._sheet[block.min_row - 1 : block.max_row], block.min_col - 1
            if block.min_row > self._start and rows and column < len(rows[0]):
                for row in filter(None, rows):
                    row[column] = rows[0][column]


def likely_classes(path: Path) -> set[str]:
    """Return the cells below a trait table's likely header, among which are the names of its classes."""
    sheet = Sheet(path)
    rows = [row for _, row in sheet.filled_rows()]
    if sheet.separator == ONE_COLUMN:  # or so it seems, until the classes are known
        return {text for (line, *_) in rows[1:] for text in (line, *line.split())}
    start = _header_position(rows[:HEAD]) if rows else 0
    start = start if start < len(rows) else 0
    return {cell for row in rows[start + 1 :] if row != rows[start] for cell in row if cell}


def _header_position(rows: list[list[str]]) -> int:
    """Return the first row that is about as full as a row of column names must be."""
    filled = [{i for i, cell in enumerate(row) if cell} for row in rows]
    dense = {i for i, count in Counter(i for row in filled for i in row).items() if count > len(rows) / 2}
    corner, widest = min(dense, default=0), max(map(len, filled))  # the corner is often left blank
    for position, row in enumerate(filled):
        if len(row | {corner}) > max(1, widest / 2) and len(dense - row - {corner}) <= (len(dense) - 1) / 4:
            return position
    return len(rows)
