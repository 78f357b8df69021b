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
    attributes.attrs = {"origin": origin, "samples": row_signatures(X).tobytes().hex()}


def origin_of(attributes: Any, X: np.ndarray) -> dict[str, Any]:
    """Return what a model fitted on these may record. Features made in some other way have no known origin."""
    attrs = attributes.attrs if isinstance(attributes, pd.DataFrame) else {}
    if "origin" not in attrs or "samples" not in attrs:
        return {}
    loaded = np.isin(row_signatures(X), np.frombuffer(bytes.fromhex(attrs["samples"]), np.int64)).all()
    return {name: value for name, value in attrs["origin"].items() if loaded or name == "traits"}
