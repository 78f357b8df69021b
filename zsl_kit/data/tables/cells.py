"""Numbers, dates, answers and blanks as people type them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from zsl_kit.errors import InputError

BLANKS = {
    "",
    "-",
    "--",
    "\u2013",
    "\u2014",
    "?",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "nan",
    "<na>",
    "null",
    "unknown",
}
YES_NO = dict.fromkeys(("yes", "y", "true", "x", "✓", "✔", "present", "1"), 1.0)
YES_NO |= dict.fromkeys(("no", "n", "false", "absent", "0"), 0.0)
_DIGITS = r"[+-]?(?:\d{1,3}(?:[ ']\d{3})+|\d+)?(?:[.,]\d+)*(?<=\d)\.?(?:e[+-]?\d+)?"
NUMBER = re.compile(rf"({_DIGITS})(?: ?(?:-|\u2013|to) ?({_DIGITS}))? ?([^\d\s.,;][^\d\s,;]{{0,11}})?")
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MONTH, _YEAR = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?", r"(19|20)\d\d"
DATE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1(\d\d|\d{4})([ t].*)?"
    rf"|{_YEAR}[-/](0[1-9]|1[0-2])|(0?[1-9]|1[0-2])/{_YEAR}"
    rf"|(\d\d?\.?[ -])?{_MONTH}[ -](\d\d?,? )?({_YEAR}|\d\d)"
)
FILE_NAME = re.compile(r".*\.[a-z][a-z\d]{1,4}")
Marks = Mapping[str, str | None]  # the decimal mark that a table had, under its separator


@lru_cache(maxsize=2**16)
def tidy(cell: str) -> str:
    """Return a cell in lower case, with plain digits and single spaces; "" if it stands for a blank."""
    text = " ".join(unicodedata.normalize("NFKC", cell).casefold().replace("\u2212", "-").split())
    return "" if text in BLANKS else text


def is_number(cell: str) -> bool:
    """Say whether a cell is a number, with or without a unit, and neither a date nor a file's name."""
    text = tidy(cell)
    return bool(NUMBER.fullmatch(text)) and not (DATE.fullmatch(text) or FILE_NAME.fullmatch(text))


def mostly_numbers(cells: Iterable[str]) -> bool:
    """Say whether more than half of the cells that are not blank are numbers."""
    filled = [cell for cell in cells if tidy(cell)]
    return sum(map(is_number, filled)) > len(filled) / 2


def _mark(digits: str) -> str | None:
    """Return the decimal mark that these digits imply, if they do."""
    marks = re.findall(r"[.,]", digits)
    if not marks or AMBIGUOUS.fullmatch(digits):
        return None
    return marks[-1] if marks.count(marks[-1]) == 1 else {".": ",", ",": "."}[marks[-1]]


def decimal_mark(cells: Iterable[str], separator: str = ",", earlier: Marks | None = None) -> str | None:
    """Return the decimal mark that a table's numbers agree on.

    If none shows it, return that of an ``earlier`` table with this separator, or else the one that it implies.
    """
    numbers = (found[1] for cell in set(cells) if (found := NUMBER.fullmatch(tidy(cell))))
    marks = {mark for digits in numbers if (mark := _mark(digits)) and _well_grouped(digits, mark)}
    if marks:
        return marks.pop() if len(marks) == 1 else None
    return (earlier or {}).get(separator, "." if separator == "," else None)


def _well_grouped(digits: str, point: str) -> bool:
    """Say whether the other mark parts thousands, which in a date or a list it does not."""
    return not re.search(rf"(?![{point}])[.,](?!\d{{3}}(\D|$))", digits)


def read_number(cell: str, mark: str | None, where: str) -> tuple[float, str] | None:
    """Return a tidy cell's value and unit, or None if it is no number. A range gives its middle.

    >>> read_number("1.250,5 g", None, "x"), read_number("10-12 cm", ".", "x"), read_number("1,250", ".", "x")
    ((1250.5, 'g'), (11.0, 'cm'), (1250.0, ''))
    """
    if mark == "." and cell.replace(".", "", 1).isdecimal():  # as most cells of a large table are
        return float(cell), ""
    if not (found := NUMBER.fullmatch(cell)):
        return None
    values = []
    for digits in filter(None, found.groups()[:2]):
        if AMBIGUOUS.fullmatch(digits) and mark is None:
            whole = re.sub("[.,]", "", digits)
            raise InputError(
                f"{where} is '{cell}', which may mean thousands or a fraction. Write {whole} or {digits}0."
            )
        point = _mark(digits) or mark or "."
        thousands = "," if point == "." else "."
        if not _well_grouped(digits, point):
            return None
        values.append(float(re.sub(f"[ '{thousands}]", "", digits).replace(",", ".")))
    return sum(values) / len(values), found[3] or ""
