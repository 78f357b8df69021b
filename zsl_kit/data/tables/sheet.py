"""A text file or a workbook as rows of cells."""

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from zsl_kit.data.tables.cells import mostly_numbers
from zsl_kit.errors import InputError

ONE_COLUMN = "\x1f"  # a separator that no text holds
NAME_COLUMN = re.compile(
    r"(?i)(.*[\s_.-])?names?|(class|label|species|category|kind|type|taxon|breed|product|item)(es|s|name|\d)?"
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

    def filled_rows(self) -> Iterator[Row]:
        for number, row in enumerate(self._split(self.separator) if self.separator else self._sheet, 1):
            if not "".join(row).isascii():
                row = [unicodedata.normalize("NFC", cell.replace("\xa0", " ")) for cell in row]
            if any(cells := list(map(str.strip, row))):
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


def cell_text(value: Any) -> str:
    """Return a typed value as text. A number gets a form that cannot be taken for thousands."""
    if isinstance(value, float):
        return re.sub(r"\.\d{3}$", r"\g<0>0", str(value).removesuffix(".0"))
    if isinstance(value, list | tuple | set):
        return "; ".join(map(cell_text, value))
    return "" if value is None else str(value)
