"""Turn a table of traits into attributes from 0 to 1.

How each column is read is kept in a plain mapping, its *reading*, which models store so that classes added
later are read in the same way.
"""

import re
import zlib
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from zsl_kit.data.tables.cells import YES_NO, decimal_mark, read_number, tidy
from zsl_kit.data.tables.columns import DESCRIPTION_COLUMN, Choices, why_no_trait, words
from zsl_kit.data.tables.missing import as_code, missing_codes
from zsl_kit.data.tables.sheet import key
from zsl_kit.errors import InputError, listed, unknown

Reading = dict[str, Any]
DASHES = ["-", "\u2013", "\u2014", "\u2212"]
SIGNS = {"+": "yes", "-": "no", "\u2013": "no", "\u2212": "no"}  # in a column that has a lone plus
TICKS = ("x", "✓", "✔")
WIDE_RANGE = 20  # a column whose largest value is this many medians goes on a log scale
FEWEST_SEEN = 4  # with fewer seen classes nothing is learnt from traits, so they cannot show what teaches


def learn_readings(
    cells: pd.DataFrame, seen: np.ndarray, separator: str, choices: Choices
) -> tuple[list[Reading], str | None]:
    """Decide how to read each column, given which classes are seen. Return that, and the decimal mark."""
    some_named = any(map(choices.names, cells.columns))
    header, reasons = [cells.index.name, *cells.columns], list[str | None]()
    for name, texts in cells.items():
        if choices.drops(name) or (some_named and not choices.names(name)):
            reasons.append("as asked")
        else:
            reasons.append(None if some_named else why_no_trait(name, texts.tolist(), header))
    mark = decimal_mark(cells.loc[:, [not why for why in reasons]].to_numpy().ravel(), separator)
    readings = []
    for (name, texts), why in zip(cells.items(), reasons, strict=True):
        reading = _left_out(why) if why else _reading(name, texts, seen, mark, choices)
        readings.append({"column": name} | reading)
    if any(reading["kind"] != "description" for reading in in_use(readings)) and not some_named:
        for reading in readings:  # beside traits, prose is a description only if its column says so
            if reading["kind"] == "description" and not DESCRIPTION_COLUMN.search(words(reading["column"])):
                reading |= _left_out("free text")
    return readings, mark


def _left_out(why: str) -> Reading:
    return {"kind": "left out", "why": why}


def _tidied(texts: pd.Series, reading: Reading) -> pd.Series:
    """Return a column's cells in their plain form, with "" for each that is unknown."""
    texts = texts.replace(SIGNS) if reading.get("signs") else texts
    means_no, missing = reading.get("no", ()), reading.get("missing", ())
    return texts.map(
        lambda cell: "no" if cell in means_no else "" if as_code(cell) in missing else tidy(cell)
    )


def _reading(name: str, cells: pd.Series, seen: np.ndarray, mark: str | None, choices: Choices) -> Reading:
    reading: Reading = {"column": name, "missing": missing_codes(cells, mark, choices.missing)}
    if (cells == "+").any():
        reading["signs"] = True
    texts = _tidied(cells, reading)
    filled = texts[texts != ""]
    if not len(filled):
        return _left_out("empty")
    numbers = _numbers(filled, mark, name)
    if filled.isin(YES_NO).all():
        reading |= {"kind": "yes or no", "no": _cells_that_mean_no(cells, filled)}
        texts = _tidied(cells, reading)
        reading["blank"] = float(texts.map(YES_NO).mean())
    elif DESCRIPTION_COLUMN.search(words(name)) and numbers.isna().any():
        return {"kind": "description"}
    elif numbers.notna().mean() >= 0.5:
        reading |= {"kind": "number", "unit": _unit(list(numbers.dropna()), name)}
        values = _measures(filled, mark, reading)
        reading["log"] = bool(values.min() > 0 and values.max() > WIDE_RANGE * values.median())
        scaled = np.log(values) if reading["log"] else values
        reading |= {"low": float(values.min()), "high": float(values.max())}
        reading["blank"] = float((scaled.mean() - scaled.min()) / (np.ptp(scaled) or 1))
    else:
        reading |= _category_reading(texts, seen, asked_for=choices.names(name))
        if reading["kind"] != "categories":
            return {fact: reading[fact] for fact in ("kind", "why") if fact in reading}
    attributes = _encode(texts, mark, reading).to_numpy()
    if not np.ptp(attributes, axis=0).max() > 1e-9:
        return _left_out("the same for every class")
    if seen.sum() >= FEWEST_SEEN and not np.ptp(attributes[seen], axis=0).max() > 1e-9:
        return _left_out("the same for every seen class")
    codes = sorted(set(cells.map(as_code)) & set(reading["missing"]))
    return reading | {"blanks": int((texts == "").sum()), "codes found": codes}


def _cells_that_mean_no(cells: pd.Series, answers: pd.Series) -> list[str]:
    """Where people mark only what holds, an empty cell means no, even if they have also typed the odd "no"."""
    empty, yes = cells.isin(["", *DASHES]).sum(), answers.map(YES_NO).sum()
    no = len(answers) - yes
    if answers.isin(TICKS).any():
        return ["", "NA", *DASHES]  # R writes an empty cell as NA
    return ["", *DASHES] if not no or (no < empty and no <= max(1, yes / 2)) else []


def _category_reading(texts: pd.Series, seen: np.ndarray, *, asked_for: bool) -> Reading:
    filled = texts[texts != ""]
    counts = Counter(word for text in filled for word in _categories(text))
    once = sum(count == 1 for count in counts.values()) / counts.total()
    if once > 0.5 and np.mean([len(word.split()) for word in counts]) > 3:
        return {"kind": "description"} if len(filled) > len(texts) / 2 else _left_out("free text")
    if once > 0.8 and not asked_for:
        return _left_out("different for nearly every class")
    # A category that fewer than two seen classes share teaches nothing.
    shown = Counter(word for text in texts[seen] if text for word in _categories(text))
    kept = [word for word in sorted(counts) if shown[word] > 1 or seen.sum() < FEWEST_SEEN]
    if not kept:
        return _left_out("no two seen classes share a value")
    shares = {word: counts[word] / len(filled) for word in kept}
    # However many categories a cell lists, its column varies no more than one with a single category each.
    variance = sum(share * (1 - share) for share in shares.values())
    rare = sorted(counts.keys() - shares.keys())
    return {"kind": "categories", "shares": shares, "rare": rare, "weight": max(1, variance) ** -0.5}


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
                "Write it like the others, or name it in missing= if it means unknown. If these are categories, "
                "write them all as words; if they are no trait, name the column in drop=."
            )
        values[name] = number[0]
    return pd.Series(values, dtype=float)


def _categories(text: str) -> set[str]:
    parts = (part.strip(" .") for part in re.split(r"[;,/|+&]| and | or ", text))
    return set(filter(None, parts)) or {text}


def _encode(texts: pd.Series, mark: str | None, reading: Reading) -> pd.DataFrame:
    name, filled = reading["column"], texts[texts != ""]
    if reading["kind"] == "categories":
        shares, entries = reading["shares"], list(map(_categories, filled))
        for word in set().union(*entries) - shares.keys() - set(reading.get("rare", ())):
            raise unknown(f"value of '{name}',", word, shares)
        columns = {
            word: pd.Series([word in cell for cell in entries], filled.index, float) for word in shares
        }
        table = pd.DataFrame(columns).reindex(texts.index).fillna(shares)
        return reading.get("weight", 1) * table.add_prefix(f"{name}: ")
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


def encode(
    cells: pd.DataFrame,
    readings: list[Reading],
    mark: str | None,
    read_text: Callable[[pd.Series], pd.DataFrame],
) -> pd.DataFrame:
    """Return the attributes of these classes. ``read_text`` gives those of a column of descriptions."""
    columns, parts = list(map(key, cells.columns)), []
    if missing := [each["column"] for each in in_use(readings) if key(each["column"]) not in columns]:
        raise InputError(
            f"The traits lack the columns {listed(missing)}. A cell may be blank, but not absent."
        )
    for reading in in_use(readings):
        texts = cells.iloc[:, columns.index(key(reading["column"]))].rename(reading["column"])
        if reading["kind"] == "description":
            parts.append(read_text(texts.where(texts.map(tidy) != "", "")))
        else:
            parts.append(_encode(_tidied(texts, reading), mark, reading))
    return pd.concat(parts, axis=1).rename_axis(None)


def in_use(readings: list[Reading]) -> list[Reading]:
    """Return the readings of the columns that become attributes."""
    return [reading for reading in readings if reading["kind"] != "left out"]


def without_descriptions(readings: list[Reading]) -> list[Reading]:
    """Return the readings for data that has no text encoder."""
    unread = _left_out("free text, which only a backbone that reads text can use")
    return [each | unread if each["kind"] == "description" else each for each in readings]


def row_checksums(attributes: pd.DataFrame) -> list[int]:
    """Return a number for each row, by which it is known again as attributes and not as raw traits."""
    rows = zip(attributes.index, attributes.to_numpy(np.float32), strict=True)
    return [zlib.crc32(str(name).encode() + row.tobytes()) for name, row in rows]


def describe(readings: list[Reading]) -> pd.Series:
    """Say how each column was read."""

    def sentence(reading: Reading) -> str:
        text = reading["kind"]
        if text == "left out":
            return f"left out: {reading['why']}"
        if text == "description":
            return "a description, through the text encoder"
        if text == "number":
            text += f", {reading['low']:g} to {reading['high']:g} {reading['unit']}".rstrip()
            text += ", on a log scale" * reading["log"]
        elif text == "categories":
            text += f": {listed(reading['shares'], 12)}"
            text += f"; {len(reading['rare'])} too rare to learn" * bool(reading["rare"])
        elif reading["no"]:
            text += "; an empty cell means no"
        text += f"; {listed(reading['codes found'])} means unknown" * bool(reading["codes found"])
        return text + f"; {reading['blanks']} blank, taken as the average" * bool(reading["blanks"])

    return pd.Series(map(sentence, readings), [each["column"] for each in readings], object, "read as")
