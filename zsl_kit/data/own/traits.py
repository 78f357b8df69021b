"""Turn a table of traits into attributes from 0 to 1.

How each column is read is kept in a plain mapping, its *reading*, which models store so that classes added
later are read in the same way.
"""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from zsl_kit.data.own.cells import NUMBER, decimal_mark, read_number, tidy
from zsl_kit.data.own.table import Table, key
from zsl_kit.errors import InputError, listed, unknown

Reading = dict[str, Any]
YES_NO = dict.fromkeys(("yes", "y", "true", "x", "✓", "✔", "present", "1"), 1.0)
YES_NO |= dict.fromkeys(("no", "n", "false", "absent", "0"), 0.0)
CLASS_COLUMNS = ("class", "label", "species", "classname", "name")
ID_COLUMN = re.compile(r"(.*[\s_])?id|index|no\.?|#|row|sample|file(name)?|path|unnamed: \d+|", re.IGNORECASE)
NOTE_COLUMN = re.compile(r"\b(notes?|comments?|remarks?|descriptions?)\b", re.IGNORECASE)
DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1(\d\d|\d{4})([ t].*)?")
TOTALS = ("total", "totals", "grandtotal", "sum", "mean", "average")
WIDE_RANGE = 20  # a column whose largest value is this many medians goes on a log scale


def require_names(table: Table) -> None:
    """Refuse a table whose first row is data, which would otherwise be lost as its header."""
    numbers = [name for name in table.header if NUMBER.fullmatch(tidy(name))]
    counted = any(numbers == [str(i) for i in range(first, first + len(numbers))] for first in (0, 1))
    labelled = any(
        key(name) in CLASS_COLUMNS or (name and ID_COLUMN.fullmatch(name)) for name in table.header
    )
    if len(numbers) > len(table.header) / 2 and not (counted or labelled):
        raise InputError(f"{table.path} starts with numbers. Add a first row with a name for each column.")


def class_rows(table: Table, known: Iterable[str]) -> pd.DataFrame:
    """Return the table's cells indexed by class, from the column that holds most of the ``known`` names."""
    require_names(table)
    keys, header = set(map(key, known)), table.header

    def merit(i: int) -> tuple[int, bool, bool]:
        found = {key(row[i]) for row in rows.values()}
        return len(found & keys), key(header[i]) in CLASS_COLUMNS, bool(found - {""})

    rows = dict(table.rows())
    column = max(range(len(header)), key=merit)
    if len(keys & set(map(key, header))) > max(1, merit(column)[0]):
        raise InputError(f"{table.path} has its classes in columns. Turn it, so that each class has a row.")
    classes: dict[str, list[str]] = {}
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
    cells.attrs["mark"] = decimal_mark(cells.to_numpy().ravel(), table.separator)
    return cells


def learn_readings(cells: pd.DataFrame) -> list[Reading]:
    """Decide how to read each column."""
    return [
        {"column": name} | _reading(name, texts.map(tidy), cells.attrs["mark"])
        for name, texts in cells.items()
    ]


def _reading(name: str, texts: pd.Series, mark: str | None) -> Reading:
    filled = texts[texts != ""]
    if ID_COLUMN.fullmatch(name) or not len(filled):
        return {
            "kind": "left out",
            "why": "empty" if not len(filled) else "an identifier" if name else "no name",
        }
    if all(map(DATE.fullmatch, filled)):
        return {"kind": "left out", "why": "dates"}
    numbers = _numbers(filled, mark, name)
    if filled.isin(YES_NO).all():
        values = filled.map(YES_NO)
        reading = {"kind": "yes or no", "blank": 0.0 if values.all() else float(values.mean())}
    elif NOTE_COLUMN.search(name.replace("_", " ")) and numbers.isna().any():
        return {"kind": "left out", "why": "free text"}
    elif numbers.notna().mean() >= 0.5:
        units = Counter(number[1] for number in numbers.dropna() if number[1])
        reading = {"kind": "number", "unit": max(units, key=units.__getitem__, default="")}
        values = _measures(filled, mark, reading | {"column": name})
        reading["log"] = bool(values.min() > 0 and values.max() > WIDE_RANGE * values.median())
        scaled = np.log(values) if reading["log"] else values
        reading |= {"low": float(values.min()), "high": float(values.max())}
        reading["blank"] = float((scaled.mean() - scaled.min()) / (np.ptp(scaled) or 1))
    else:
        counts = Counter(word for text in filled for word in _categories(text))
        once = sum(count == 1 for count in counts.values()) / (counts.total() or 1)
        wordy = np.mean([len(word.split()) for word in counts or [""]]) > 3
        if once > (0.5 if wordy else 0.8):
            return {"kind": "left out", "why": "free text, or different for nearly every class"}
        reading = {
            "kind": "categories",
            "shares": {word: counts[word] / len(filled) for word in sorted(counts)},
        }
    if not np.ptp(_encode(texts, mark, reading | {"column": name}).to_numpy(), axis=0).max() > 1e-9:
        return {"kind": "left out", "why": "the same for every class"}
    return reading | {"blanks": len(texts) - len(filled)}


def _numbers(texts: pd.Series, mark: str | None, column: str) -> pd.Series:
    found = [read_number(text, mark, f"'{column}' of '{name}'") for name, text in texts.items()]
    return pd.Series(found, texts.index, object)


def _measures(filled: pd.Series, mark: str | None, reading: Reading) -> pd.Series:
    values = {}
    for name, number in _numbers(filled, mark, reading["column"]).items():
        if number is None or number[1] not in ("", reading["unit"]) or not np.isfinite(number[0]):
            unit = f" in {reading['unit']}" if reading["unit"] else ""
            raise InputError(
                f"The column '{reading['column']}' holds numbers{unit}, but '{name}' has '{filled[name]}'. "
                "Correct it or leave it blank; or, if these are categories, write them all as words."
            )
        values[name] = number[0]
    return pd.Series(values, dtype=float)


def _categories(text: str) -> set[str]:
    return set(filter(None, (part.strip(" .") for part in re.split(r"[;,/|+&]| and | or ", text))))


def _encode(texts: pd.Series, mark: str | None, reading: Reading) -> pd.DataFrame:
    name, filled = reading["column"], texts[texts != ""]
    if reading["kind"] == "categories":
        shares, words = reading["shares"], list(map(_categories, filled))
        for word in set().union(*words) - shares.keys():
            raise unknown(f"value of '{name}',", word, shares)
        columns = {word: pd.Series([word in cell for cell in words], filled.index, float) for word in shares}
        return pd.DataFrame(columns).reindex(texts.index).fillna(shares).add_prefix(f"{name}: ")
    if reading["kind"] == "yes or no":
        for word in set(filled) - YES_NO.keys():
            raise unknown(f"value of '{name}',", word, ("yes", "no"))
        values = filled.map(YES_NO).astype(float)
    else:
        values, low, high = _measures(filled, mark, reading), reading["low"], reading["high"]
        if reading["log"]:
            values, low, high = np.log(values.clip(low / WIDE_RANGE)), np.log(low), np.log(high)
        values = (values - low) / (high - low or 1)
    return values.reindex(texts.index).fillna(reading["blank"]).to_frame(name)


def encode(cells: pd.DataFrame, readings: list[Reading]) -> pd.DataFrame:
    """Return the attributes of these classes."""
    used, columns = [each for each in readings if each["kind"] != "left out"], list(map(key, cells.columns))
    if not used:
        raise InputError(
            f"No column holds traits that can be used: {'; '.join(describe(readings).iloc[:5])}."
        )
    if missing := [each["column"] for each in used if key(each["column"]) not in columns]:
        raise InputError(
            f"The traits lack the columns {listed(missing)}. A cell may be blank, but not absent."
        )
    texts = [cells.iloc[:, columns.index(key(each["column"]))].map(tidy) for each in used]
    return pd.concat(
        [_encode(t, cells.attrs.get("mark", "."), r) for t, r in zip(texts, used, strict=True)], axis=1
    )


def describe(readings: list[Reading]) -> pd.Series:
    """Say how each column was read."""

    def sentence(reading: Reading) -> str:
        text = reading["kind"]
        if text == "left out":
            return f"left out: {reading['why']}"
        if text == "number":
            text += f", {reading['low']:g} to {reading['high']:g} {reading['unit']}".rstrip()
            text += ", on a log scale" * reading["log"]
        elif text == "categories":
            text += f": {listed(reading['shares'], 12)}"
        meaning = "no" if reading["kind"] == "yes or no" and not reading["blank"] else "the average"
        return text + f"; {reading['blanks']} blank, taken as {meaning}" * bool(reading["blanks"])

    return pd.Series(map(sentence, readings), [each["column"] for each in readings], object, "read as")
