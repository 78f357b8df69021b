"""Turn a table of traits into attributes from 0 to 1.

How each column is read is kept in a plain mapping, its *reading*, which models store so that classes added
later are read in the same way.
"""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from zsl_kit.data.tables.cells import DATE, YES_NO, read_number, tidy
from zsl_kit.data.tables.rows import is_identifier
from zsl_kit.data.tables.table import key
from zsl_kit.errors import InputError, listed, unknown

Reading = dict[str, Any]
NOTE_COLUMN = re.compile(r"\b(notes?|comments?|remarks?|descriptions?)\b", re.IGNORECASE)
DATE_COLUMN = re.compile(
    r"(^|[\s_])date($|[\s_])|^(last )?(checked|created|modified|recorded)( on| at)?$", re.IGNORECASE
)
DAY_COUNT = re.compile(r"[2-5]\d{4}([.,]\d+)?")  # a spreadsheet's date that has lost its format
SIGNS = {"+": "yes", "-": "no", "\u2013": "no", "\u2212": "no"}  # in a column that has a lone plus
WIDE_RANGE = 20  # a column whose largest value is this many medians goes on a log scale


def learn_readings(cells: pd.DataFrame) -> list[Reading]:
    """Decide how to read each column."""
    readings = []
    for name, texts in cells.items():
        start = {"column": name} | ({"signs": True} if (texts == "+").any() else {})
        readings.append(start | _reading(name, _tidied(texts, start), cells.attrs["mark"]))
    return readings


def _tidied(texts: pd.Series, reading: Reading) -> pd.Series:
    return (texts.replace(SIGNS) if reading.get("signs") else texts).map(tidy)


def _reading(name: str, texts: pd.Series, mark: str | None) -> Reading:
    filled = texts[texts != ""]
    if is_identifier(name, filled.tolist()) or not len(filled):
        return {
            "kind": "left out",
            "why": "empty" if not len(filled) else "an identifier" if name else "no name",
        }
    if all(map(DATE.fullmatch, filled)) or (
        DATE_COLUMN.search(name) and all(map(DAY_COUNT.fullmatch, filled))
    ):
        return {"kind": "left out", "why": "dates"}
    numbers = _numbers(filled, mark, name)
    if filled.isin(YES_NO).all():
        values = filled.map(YES_NO)
        reading = {"kind": "yes or no", "blank": 0.0 if values.all() else float(values.mean())}
    elif NOTE_COLUMN.search(name.replace("_", " ")) and numbers.isna().any():
        return {"kind": "left out", "why": "free text"}
    elif numbers.notna().mean() >= 0.5:
        reading = {"kind": "number", "unit": _unit(list(numbers.dropna()), name)}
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


def _unit(numbers: list[tuple[float, str]], column: str) -> str:
    """Return the commonest unit; none if few cells have it, since people add one where it is not the usual."""
    units = Counter(unit for _, unit in numbers if unit)
    unit = max(units, key=units.__getitem__, default="")
    bare = sum(bool(value) and not written for value, written in numbers)
    stray = unit.isalpha() and units[unit] < bare and unit not in re.split(r"[\W_]+", tidy(column))
    return "" if stray else unit


def _measures(filled: pd.Series, mark: str | None, reading: Reading) -> pd.Series:
    values = {}
    for name, number in _numbers(filled, mark, reading["column"]).items():
        if number is None or number[1] not in ("", reading["unit"]) or not np.isfinite(number[0]):
            unit = f" in {reading['unit']}" if reading["unit"] else ""
            raise InputError(
                f"The column '{reading['column']}' holds numbers{unit}, but '{name}' has '{filled[name]}'. "
                "Write it like the others, or leave it blank; or, if these are categories, write them all as words."
            )
        values[name] = number[0]
    return pd.Series(values, dtype=float)


def _categories(text: str) -> set[str]:
    parts = (part.strip(" .") for part in re.split(r"[;,/|+&]| and | or ", text))
    return set(filter(None, parts)) or {text}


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
    texts = [_tidied(cells.iloc[:, columns.index(key(each["column"]))], each) for each in used]
    return pd.concat([_encode(t, cells.attrs["mark"], r) for t, r in zip(texts, used, strict=True)], axis=1)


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
