"""Numbers as people type them."""

import re
import unicodedata
from collections.abc import Iterable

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
_DIGITS = r"[+-]?(?:\d{1,3}(?:[ ']\d{3})+|\d+)?(?:[.,]\d+)*(?<=\d)\.?(?:e[+-]?\d+)?"
NUMBER = re.compile(rf"({_DIGITS})(?: ?(?:-|\u2013|to) ?({_DIGITS}))? ?([^\d\s.,;][^\d\s,;]{{0,11}})?")
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def tidy(cell: str) -> str:
    """Return a cell in lower case, with plain digits and single spaces; "" if it stands for a blank."""
    text = " ".join(unicodedata.normalize("NFKC", cell).casefold().replace("\u2212", "-").split())
    return "" if text in BLANKS else text


def _mark(digits: str) -> str | None:
    """Return the decimal mark that these digits imply, if they do."""
    marks = re.findall(r"[.,]", digits)
    if not marks or AMBIGUOUS.fullmatch(digits):
        return None
    return marks[-1] if marks.count(marks[-1]) == 1 else {".": ",", ",": "."}[marks[-1]]


def decimal_mark(cells: Iterable[str], separator: str = ",") -> str | None:
    """Return the decimal mark that a table's numbers agree on; failing that, the one its separator implies."""
    marks = {_mark(found[1]) for cell in cells if (found := NUMBER.fullmatch(tidy(cell)))} - {None}
    if len(marks) == 1:
        return marks.pop()
    return "." if separator == "," and not marks else None


def read_number(cell: str, mark: str | None, where: str) -> tuple[float, str] | None:
    """Return a tidy cell's value and unit, or None if it is no number. A range gives its middle.

    >>> read_number("1.250,5 g", None, "x"), read_number("10-12 cm", ".", "x"), read_number("1,250", ".", "x")
    ((1250.5, 'g'), (11.0, 'cm'), (1250.0, ''))
    """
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
        if re.search(rf"[{thousands}](?!\d{{3}}(\D|$))", digits):
            return None
        values.append(float(re.sub(f"[ '{thousands}]", "", digits).replace(",", ".")))
    return sum(values) / len(values), found[3] or ""
