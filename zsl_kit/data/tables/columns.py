"""Which columns describe a class or a sample, and which only keep the books."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from zsl_kit.data.tables.cells import DATE, is_number, tidy
from zsl_kit.data.tables.sheet import cell_text, key
from zsl_kit.errors import unknown

CLASS_COLUMNS = ("class", "label", "species", "classname", "name")
ID_COLUMN = re.compile(
    r".*[a-z](ID|Id)|(?i:(.*[\s_.-])?id ?[#\d]?|index|idx|n[or]\.?|#|row|sample|file(name)?|path|unnamed: \d+|"
    r"|(sample|specimen|species|taxon|class|label|record|serial|catalog(ue)?|accession|row)"
    r"[\s_.-]?(id|idx|index|code|key|n[or]\.?|num(ber)?|#)|serial|sequence)"
)
# The rest are matched against the words of a column's name.
SPLIT_COLUMN = re.compile(
    r"((data|cv|train test) )?(split|fold|partition|subset)|(is |in )?(train(ing)?|test|(un)?seen)( set| image| flag)?"
)
DATE_COLUMN = re.compile(r"\bdate\b|^(last )?(checked|created|modified|recorded)( on| at)?$")
DESCRIPTION_COLUMN = re.compile(r"\b(descriptions?|desc|definition|caption)\b")
NOTE_COLUMN = re.compile(r"\b(notes?|comments?|remarks?)\b")
TEXT_COLUMN = re.compile(f"{DESCRIPTION_COLUMN.pattern}|{NOTE_COLUMN.pattern}")
RECORD_COLUMN = re.compile(
    r"\b(refs?|references?|citations?|literature|bibliography|doi|url|authors?|authority|certainty|inference"
    r"|observer|recorder|collector|measurer|curator|contributor|compiler|annotator|editor|initials"
    r"|sample size|data (quality|sources?|entry)|^sources?|^entered"
    r"|(enter|check|record|measur|collect|add|compil|verifi|edit|creat|modifi|updat|identifi|scor|review)ed ?by)$"
)
FRACTION = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*(e[+-]?\d+)?")
DAY_COUNT = re.compile(r"[2-5]\d{4}([.,]\d+)?")  # a spreadsheet's date that has lost its format
NUMBER_LIST = re.compile(r"\d+([;,| ]+\d+)*[;,]?")
ONE_NUMBER = re.compile(r"\d+( \d{3}){0,4}(,\d+)?|\d{1,3}(,\d{3}){1,4}")
CITATION = re.compile(
    r"[a-z]{2}\.?,? ?\(?(1[89]|20)\d\d\b|^ref\W?_?\d|https?:"
)  # Smith 2001, Ref_12 or a link
FEWEST_COUNTED = 6  # fewer rows or classes may count up, or agree, by chance


@dataclass(frozen=True)
class Choices:
    """What the user says of the tables: the only columns to use, those to drop, and the codes for unknown."""

    columns: Sequence[str] = ()
    drop: Sequence[str] = ()
    missing: Sequence[str] | None = None

    @classmethod
    def given(cls, columns: Any, drop: Any, missing: Any) -> Self:
        """Take each as a list, as one value, or as one text with commas between its items."""

        def items(value: Any) -> list[str]:
            values = value.split(",") if isinstance(value, str) else value if np.iterable(value) else [value]
            return [text for each in values if (text := cell_text(each).strip())]

        return cls(items(columns), items(drop), None if missing is None else items(missing))

    def names(self, column: str) -> bool:
        """Say whether a column is among those to use."""
        return key(column) in map(key, self.columns)

    def drops(self, column: str) -> bool:
        """Say whether a column is among those to drop."""
        return key(column) in map(key, self.drop)

    def check(self, headers: Sequence[str]) -> None:
        """Refuse a name that no table has, so that no typo lets a column in or leaves it out."""
        keys = set(map(key, headers))
        for name in (*self.columns, *self.drop):
            if key(name) not in keys:
                raise unknown("column", name, filter(None, headers))


def words(name: str) -> str:
    """Return the words of a column's name.

    >>> words("Diet-EnteredBy"), words("5-1_Mass.Source2")
    ('diet entered by', 'mass source')
    """
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def is_identifier(name: str, cells: Sequence[str]) -> bool:
    """Say whether a column only tells rows or splits apart. Fractions are measurements, even under the name NO."""
    fractions = sum(bool(FRACTION.fullmatch(cell)) for cell in cells)
    flag = SPLIT_COLUMN.fullmatch(words(name)) and len(set(cells)) <= 10 and not re.search(r"\d", name)
    return bool(ID_COLUMN.fullmatch(name) or flag) and not (name and fractions > len(cells) / 2)


def is_serial(values: np.ndarray) -> bool:
    """Say whether these are whole numbers that count up in steps of one, in any order or with a few gaps."""
    steps = np.diff(np.sort(values))
    if len(values) < FEWEST_COUNTED or (values % 1).any() or not steps.all():
        return False
    return bool((steps == 1).all() or (np.diff(values) == 1).mean() > 0.6)


def why_no_trait(name: str, cells: Iterable[str], header: Sequence[str]) -> str | None:
    """Return why a column of the trait table says nothing about its classes, if that is so."""
    filled, title = [text for cell in cells if (text := tidy(cell))], words(name)
    if not filled:
        return "empty"
    if is_identifier(name, filled):
        return "an identifier or a split" if name else "no name"
    if all(map(DATE.fullmatch, filled)) or (
        DATE_COLUMN.search(title) and all(map(DAY_COUNT.fullmatch, filled))
    ):
        return "dates"
    if NOTE_COLUMN.search(title) and not all(map(is_number, filled)):
        return "free text"
    if RECORD_COLUMN.search(title) or _cites(title, filled, header):
        return "about the record, not the class"
    if all(text.isdecimal() for text in filled):
        padded = any(re.match(r"0\d", text) for text in filled) and len(set(filled)) == len(filled)
        return "serial numbers" if padded or is_serial(np.array(filled, float)) else None
    if all(map(NUMBER_LIST.fullmatch, filled)) and not all(map(ONE_NUMBER.fullmatch, filled)):
        return "lists of numbers, such as references"
    return None


def _cites(title: str, filled: list[str], header: Sequence[str]) -> bool:
    """Say whether a column gives the source of other cells, as "Mass source" may and "Food source" does not."""
    if sum(bool(CITATION.search(text)) for text in filled) > len(filled) / 2:
        return True
    parts = re.split(r"\b(?:sources?|refs?|references?)\b", title)
    if len(parts) == 1:
        return False
    subject = parts[0].strip() or parts[1].strip()
    numbered = all(re.search(r"\d", text) for text in filled) and not any(map(FRACTION.fullmatch, filled))
    return numbered or any(other != title and other.startswith(subject) for other in map(words, header))


def gives_class_away(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return which columns of features only number the rows, or are a label: one value for each class."""
    _, first, codes, sizes = np.unique(y, return_index=True, return_inverse=True, return_counts=True)
    labels, counters = np.zeros(X.shape[1], bool), np.zeros(X.shape[1], bool)
    start = slice(2 * FEWEST_COUNTED)  # these rows rule out most columns, which spares a pass over all of X
    for i in np.flatnonzero((X[start] == X[first[codes[start]]]).all(axis=0)):
        if (X[first, i][codes] == X[:, i]).all():
            repeated = len(y) - len(first) >= FEWEST_COUNTED and np.ptp(X[first[sizes > 1], i]) > 0
            labels[i], counters[i] = repeated, is_serial(X[first, i])
    for i in np.flatnonzero(~(X[start] % 1).any(axis=0) & np.diff(X[start], axis=0).all(axis=0)):
        rising = len(X) > 2 * FEWEST_COUNTED and not (X[:, i] % 1).any() and (np.diff(X[:, i]) > 0).all()
        counters[i] |= rising or is_serial(X[:, i])
    return counters if (labels | counters).all() else labels | counters  # a class's samples may all be copies
