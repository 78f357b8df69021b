"""A CSV file or a workbook as rows of text under a header, whatever surrounds them."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from zsl_kit.errors import InputError

SUFFIXES = (".csv", ".tsv", ".xlsx")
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


class Table:
    """``header`` names the columns, ``head`` has the first rows, and ``notes`` say what was passed over."""

    def __init__(self, path: Path) -> None:
        self.path, self.notes, self.separator = path, list[str](), ""
        self._merged: list[Any] = []
        if path.stat().st_size > (limit := MAX_BYTES.get(path.suffix.lower(), 1e9)):
            raise InputError(
                f"{path} is over {limit / 1e6:,.0f} MB. Load it yourself, for Dataset.from_arrays."
            )
        if path.suffix.lower() == ".xlsx":
            self._sheet = self._read_workbook()
        else:
            self._prepare_text()
        rows = list(islice(self._filled_rows(), HEAD))
        if len(rows) < 2 or (position := _header_position([cells for _, cells in rows])) >= len(rows) - 1:
            raise InputError(f"{path} holds no table. It needs a row of column names, and rows below it.")
        self._start, self.header = rows[position]
        if position:
            self.notes.append(
                f"{path.name}: took row {self._start} as the header, and ignored what is above."
            )
        self._fill_merged()
        self.head = [cells for _, cells in islice(self.rows(), HEAD)]

    def rows(self) -> Iterator[Row]:
        """Yield the rows below the header that hold anything, each as wide as the header."""
        width = len(self.header)
        for number, cells in self._filled_rows():
            if number <= self._start or (cells[0].startswith(("#", "```")) and not any(cells[1:])):
                continue
            if any(cells[width:]):
                raise InputError(
                    f"Row {number} of {self.path} has {len(cells)} cells, but the header has {width}. "
                    f"Put quotes around any cell that holds '{self.separator}'."
                )
            yield number, cells[:width] + [""] * (width - len(cells))

    def _filled_rows(self) -> Iterator[Row]:
        for number, row in enumerate(self._split(self.separator) if self.separator else self._sheet, 1):
            if any(cells := [unicodedata.normalize("NFC", cell.strip()) for cell in row]):
                yield number, [cells[0].lstrip("\ufeff"), *cells[1:]]

    def _prepare_text(self) -> None:
        from charset_normalizer import from_path

        if (match := from_path(self.path, cp_isolation=ENCODINGS, threshold=1).best()) is None:
            raise InputError(f"{self.path} is not text that can be read. Save it as CSV UTF-8.")
        self._encoding = match.encoding.replace("utf_8", "utf_8_sig")

        def regularity(separator: str) -> tuple[int, int]:
            widths = Counter(len(row) for row in islice(self._split(separator), HEAD) if len(row) > 1)
            return max(((count, width) for width, count in widths.items()), default=(0, 0))

        self.separator = max(",;\t|", key=regularity)

    def _split(self, separator: str) -> Iterator[list[str]]:
        with self.path.open(encoding=self._encoding, newline="") as file:
            try:
                yield from csv.reader(file, delimiter=separator, skipinitialspace=True)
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
