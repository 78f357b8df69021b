"""Where a data set's numbers came from: its backbone or feature columns, and how its traits were read.

A loader leaves this in the ``attrs`` of the attribute table, which every ``fit`` gets.
"""

from typing import Any

import numpy as np
import pandas as pd


def row_signatures(features: np.ndarray) -> np.ndarray:
    """Return a 64-bit hash of each float32 row."""
    odd = np.cumprod(np.full(features.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    return np.einsum("ij,j->i", features.view(np.uint32), odd).view(np.int64)


def attach_origin(attributes: pd.DataFrame, X: np.ndarray, origin: dict[str, Any]) -> None:
    """Note in the table the origin of its own numbers, and of these samples."""
    attributes.attrs = {"origin": origin, "classes": _stamp(attributes), "samples": _stamp(X)}


def origin_of(attributes: pd.DataFrame, X: np.ndarray) -> dict[str, Any]:
    """Return what a model fitted on these may record. Numbers that have been changed have no known origin."""
    attrs = attributes.attrs
    if not {"origin", "classes", "samples"} <= attrs.keys():
        return {}
    traits, samples = _among(attributes, attrs["classes"]), _among(X, attrs["samples"])
    facts = attrs["origin"].items()
    return {name: value for name, value in facts if (traits if name.startswith("trait") else samples)}


def _stamp(rows: Any) -> str:
    """Return the rows' hashes as text, which pandas can carry along at no cost."""
    return row_signatures(np.ascontiguousarray(rows, np.float32)).tobytes().hex()


def _among(rows: Any, stamp: str) -> bool:
    found, known = (np.frombuffer(bytes.fromhex(text), np.int64) for text in (_stamp(rows), stamp))
    return bool(np.isin(found, known).all())
