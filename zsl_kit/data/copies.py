"""Recognise samples that are copies of each other."""

import numpy as np


def row_signatures(features: np.ndarray) -> np.ndarray:
    """Return a 64-bit hash of each float32 row."""
    odd = np.cumprod(np.full(features.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    return np.einsum("ij,j->i", features.view(np.uint32), odd).view(np.int64)
