"""Made-up data in the shapes of real benchmarks, to time inputs that nothing was tuned on."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.io import savemat

import zsl_kit as zk


class Shape(NamedTuple):
    """How many of everything a data set has."""

    training_samples: int
    test_samples: int
    classes: int
    unseen_classes: int
    attributes: int
    features: int = 2048


SHAPES = {
    "awa2": Shape(23_527, 13_795, 50, 10, 85),
    "sun": Shape(10_320, 4_020, 717, 72, 102),
    "cub-x10": Shape(36_160, 24_170, 200, 50, 312),
    "limit": Shape(100_000, 20_000, 1000, 200, 312),
    "base": Shape(4_000, 2_000, 100, 20, 85, 512),
    "samples-x10": Shape(40_000, 20_000, 100, 20, 85, 512),
    "classes-x10": Shape(4_000, 2_000, 1000, 200, 85, 512),
    "features-x10": Shape(4_000, 2_000, 100, 20, 85, 5120),
}


def made_up(name: str) -> zk.Dataset:
    """Return rectified features whose class means follow the attributes in part, with correlated noise.

    Each class's text features are a noisy copy of its mean.
    """
    n_train, n_test, classes, unseen, traits, width = SHAPES[name]
    rng = np.random.default_rng(0)
    causes, mixing = rng.normal(size=(classes, 24)), rng.standard_normal((128, width), np.float32) / 12
    attributes = causes @ rng.normal(size=(24, traits)) + 2 * rng.normal(size=(classes, traits))
    means = (causes @ rng.normal(size=(24, 128)) / 12 + 0.3 * rng.normal(size=(classes, 128))).astype(
        np.float32
    )

    def samples(n: int, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
        X, y = rng.standard_normal((n, width), np.float32), np.arange(n) % n_classes
        for start in range(0, n, 4096):
            labels = y[start : start + 4096]
            X[start : start + 4096] += (
                means[labels] + rng.standard_normal((len(labels), 128), np.float32)
            ) @ mixing
        return X.clip(0, out=X), y

    data = zk.Dataset.from_arrays(
        *samples(n_train, classes - unseen), attributes, *samples(n_test, classes), name=name
    )
    text = (means + 0.5 * rng.normal(size=means.shape)) @ mixing
    return replace(data, text_features=pd.DataFrame(text))


def write_xlsa17(data: zk.Dataset, folder: Path) -> Path:
    """Save made-up data as the published benchmarks are saved."""
    folder.mkdir()
    parts = {"trainval_loc": data.train, "test_seen_loc": data.test_seen, "test_unseen_loc": data.test_unseen}
    X, y = (np.concatenate([getattr(part, key) for part in parts.values()]) for key in ("X", "y"))
    rows = np.split(np.arange(1, len(y) + 1), np.cumsum([len(part) for part in parts.values()])[:-1])
    savemat(folder / "res101.mat", {"features": X.T, "labels": y + 1})
    savemat(
        folder / "att_splits.mat",
        {"att": data.attributes.to_numpy().T, **dict(zip(parts, rows, strict=True))},
    )
    return folder


def source_of(name: str, scratch: Path) -> str:
    """Return what ``load_dataset`` takes, from any folder, for a data set, a path or a shape that is saved here."""
    source = write_xlsa17(made_up(name), scratch / name) if name in SHAPES else Path(name)
    return str(source.resolve()) if source.exists() else name
