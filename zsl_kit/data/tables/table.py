"""A text file or a workbook as rows of text under a header, whatever surrounds them."""

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise, takewhile
from pathlib import Path
from typing import Any

from zsl_kit.data.tables.cells import is_number, mostly_numbers, tidy
from zsl_kit.errors import InputError

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
ONE_COLUMN = "\x1f"  # a separator that no text holds
NAME_COLUMN = re.compile(
    r"(?i)(.*[\s_.-])?names?|(class|label|species|category|kind|type|taxon)(es|s|name|\d)?"
)
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
MAX_BYTES = {".xlsx": 50e6}
HEAD = 300  # rows that decide the separator, the header and the decimal mark
Row = tuple[int, list[str]]  # its number in the file, and its cells


def key(name: object) -> str:
    """Return what a name is matched by: not its case, spacing, underscores or Unicode form.

    >>> key("Blue_Jay ") == key("blue  jay")
    True
    """
    return re.sub(r"[\s_\u200b\ufeff]", "", unicodedata.normalize("NFKC", str(name)).casefold())


def unnumbered(name: str) -> str:
    """Return a name without the serial number that folders often have in front.

    >>> unnumbered("001.Blue_Jay"), unnumbered("12 - Gadwall"), unnumbered("1.5")
    ('Blue_Jay', 'Gadwall', '1.5')
    """
    return re.sub(r"^\d+[-._) ]+(?=[^\W\d])", "", name)


class Sheet:
    """The cells of a file, row by row. ``notes`` say what was passed over.

    ``classes`` are names that the file is likely to hold. They tell a class from a column's name.
    """

    def __init__(self, path: Path, classes: Iterable[str] = ()) -> None:
        self.path, self.notes, self.separator = path, list[str](), ""
        self.classes = set(map(key, classes))
        self._merged: list[Any] = []
        if path.stat().st_size > (limit := MAX_BYTES.get(path.suffix.lower(), 1e9)):
            raise InputError(
                f"{path} is over {limit / 1e6:,.0f} MB. Load it yourself, for Dataset.from_arrays."
            )
        if path.suffix.lower() == ".xlsx":
            self._sheet = self._read_workbook()
        else:
            self._prepare_text()

    def entries(self) -> set[str]:
        """Return the cells below the likely header, among which are the names of the classes."""
        rows = [row for _, row in self._filled_rows()]
        if self.separator == ONE_COLUMN:  # or so it seems, until the classes are known
            return {text for (line, *_) in rows[1:] for text in (line, *line.split())}
        start = _header_position(rows[:HEAD]) if rows else 0
        start = start if start < len(rows) else 0
        return {cell for row in rows[start + 1 :] if row != rows[start] for cell in row if cell}

    def _filled_rows(self) -> Iterator[Row]:
        for number, row in enumerate(self._split(self.separator) if self.separator else self._sheet, 1):
            if any(cells := [unicodedata.normalize("NFC", cell.strip()) for cell in row]):
                yield number, [cells[0].lstrip("\ufeff"), *cells[1:]]

    def _prepare_text(self) -> None:
        from charset_normalizer import from_path

        matches = from_path(self.path, cp_isolation=ENCODINGS, threshold=math.inf)
        valid = (
            match for match in matches if "utf_8" in match.could_be_from_charset and "\0" not in str(match)
        )
        if (match := next(valid, matches.best())) is None:
            raise InputError(f"{self.path} is not text that can be read. Save it as CSV UTF-8.")
        self._encoding, self._quoted = match.encoding.replace("utf_8", "utf_8_sig"), '"' in str(match)[:2]
        self.separator = self._find_separator()

    def _find_separator(self) -> str:
        """Return the separator that gives the most rows of one width."""
        split = {mark: list(filter(any, islice(self._split(mark), HEAD))) for mark in ",;\t| "}

        def regularity(mark: str) -> tuple[int, int]:
            widths = Counter(len(row) for row in split[mark] if len(row) > 1)
            return max(((count, width) for width, count in widths.items()), default=(0, 0))

        best, spaced = max(",;\t|", key=regularity), split[" "]
        count, width = regularity(" ")
        # Names hold spaces too, so spaces part columns only where they set a class or a measurement apart.
        if count > max(regularity(best)[0] + 1, len(spaced) / 2) or (count and not regularity(best)[0]):
            whole_names = any(key("".join(row)) in self.classes for row in spaced)
            named = sum(key(cell) in self.classes for row in spaced for cell in row) > 1
            rows = [row for row in spaced if len(row) == width]
            measured = any(map(mostly_numbers, zip(*rows, strict=True))) and count > len(spaced) / 2
            if not whole_names and (named or (measured and width > 2)):
                return " "
        wide = [row for row in split[best] if len(row) > 1]
        headed = wide and NAME_COLUMN.fullmatch(wide[0][0])
        return best if headed or len(wide) > len(split[best]) / 4 else ONE_COLUMN

    def _split(self, separator: str) -> Iterator[list[str]]:
        with self.path.open(encoding=self._encoding, newline="") as file:
            try:
                yield from csv.reader(
                    map(str.strip, file) if separator == " " else file,
                    delimiter=separator,
                    skipinitialspace=True,
                )
            except csv.Error as error:
                if self.separator:  # while separators are being tried, a wrong one may fail
                    raise InputError(f"{self.path} is not a CSV file ({error}).") from None

    def _read_workbook(self) -> list[list[str]]:
        """Return the sheet with the most in it."""
        try:
            import openpyxl
        except ImportError:
            raise InputError(
                f"Reading {self.path.name} needs openpyxl: pip install 'zsl-kit[photos]'."
            ) from None
        try:
            with self.path.open("rb") as file:
                book = openpyxl.load_workbook(file, data_only=True)
        except Exception as error:  # zip, XML and openpyxl each raise their own
            raise InputError(f"{self.path} is not a workbook that can be read ({error}).") from None
        # Not sheet.values, which would make every cell up to the last formatted one, often a million rows down.
        sheets = {
            sheet.title: {at: text for at, cell in sheet._cells.items() if (text := cell_text(cell.value))}
            for sheet in book.worksheets
        }
        name = max(sheets, key=lambda title: len(sheets[title]))
        if len(sheets) > 1:
            self.notes.append(f"{self.path.name}: read the sheet '{name}', which is the largest.")
        self._merged = list(book[name].merged_cells.ranges)
        height, width = (max((at[axis] for at in sheets[name]), default=0) for axis in (0, 1))
        rows: list[list[str]] = [[]] * height
        for (row, column), text in sheets[name].items():
            rows[row - 1] = rows[row - 1] or [""] * width
            rows[row - 1][column - 1] = text
        return rows


class Table(Sheet):
    """A sheet under a ``header`` that names its columns. ``head`` has the first rows below it."""

    def __init__(self, path: Path, classes: Iterable[str] = ()) -> None:
        super().__init__(path, classes)
        rows = list(islice(self._filled_rows(), HEAD))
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
        for number, cells in self._filled_rows():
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


def cell_text(value: Any) -> str:
    """Return a typed value as text. A number gets a form that cannot be taken for thousands."""
    if isinstance(value, float):
        return re.sub(r"\.\d{3}$", r"\g<0>0", str(value).removesuffix(".0"))
    if isinstance(value, list | tuple | set):
        return "; ".join(map(cell_text, value))
    return "" if value is None else str(value)


def _header_position(rows: list[list[str]]) -> int:
    """Return the first row that is about as full as a row of column names must be."""
    filled = [{i for i, cell in enumerate(row) if cell} for row in rows]
    dense = {i for i, count in Counter(i for row in filled for i in row).items() if count > len(rows) / 2}
    corner, widest = min(dense, default=0), max(map(len, filled))  # the corner is often left blank
    for position, row in enumerate(filled):
        if len(row | {corner}) > max(1, widest / 2) and len(dense - row - {corner}) <= (len(dense) - 1) / 4:
            return position
    return len(rows)
