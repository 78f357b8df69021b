"""Read the rows of classes that are added to a fitted model."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from zsl_kit.data.checks import as_attributes, in_column_order
from zsl_kit.data.tables.rows import CLASS_COLUMNS, class_rows
from zsl_kit.data.tables.table import Table, cell_text, key
from zsl_kit.data.tables.traits import encode
from zsl_kit.errors import InputError, listed


def new_attributes(rows: Any, known: pd.DataFrame, origin: dict[str, Any]) -> pd.DataFrame:
    """Return attributes like those in ``known``, from what :meth:`add_classes` takes."""
    readings, marks = origin.get("traits"), origin.get("trait_marks", {})
    mark = next(iter(marks.values()), None) or "."  # for text that is typed into a dict or a DataFrame
    encoded = getattr(rows, "attrs", {}).get("origin", {}).get("traits")  # cut from a loaded data set
    if isinstance(rows, str | Path):
        if not (path := Path(rows).expanduser()).is_file():
            raise InputError(f"There is no trait table at {path}.")
        rows = class_rows(file := Table(path), known.index, origin.get("trait_index"), marks)
        mark, old = rows.attrs["mark"], rows.index.map(key).isin(known.index.map(key))
        rows = rows[~old]  # so that the first table, grown, will do
        for note in file.notes:
            warnings.warn(note, stacklevel=3)
    elif isinstance(rows, Mapping):
        rows = pd.DataFrame.from_dict(dict(rows), orient="index")
    elif isinstance(rows, pd.Series):
        rows = rows.to_frame().T
    if not isinstance(rows, pd.DataFrame) or not len(rows):
        raise InputError(
            "rows holds no new class. Give a table's path, a DataFrame indexed by class, or a dict."
        )
    if isinstance(rows.index, pd.RangeIndex) and (named := [c for c in rows if key(c) in CLASS_COLUMNS]):
        rows = rows.set_index(named[0])
    if encoded and readings and encoded != readings:
        raise InputError(
            "These attributes were scaled for another trait table. Give that table's path instead."
        )
    if readings and not encoded:
        rows = rows.astype(object).map(cell_text)
        rows.attrs = {"mark": mark}
        rows = encode(rows, readings)
    table = in_column_order(as_attributes(rows), known.columns, "rows")
    if table.shape[1] != known.shape[1]:
        raise InputError(f"rows has {table.shape[1]} attributes, but the model has {known.shape[1]}.")
    if len(taken := table.index[table.index.map(key).isin(known.index.map(key))]):
        raise InputError(f"The model has {listed(taken)} already. Add only new classes, or fit again.")
    return table.set_axis(known.columns, axis=1)
