"""What a generative model makes of attributes, beside real samples."""

from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from zsl_kit.analysis.projections import project
from zsl_kit.data import Dataset
from zsl_kit.data.dataset import as_picture
from zsl_kit.errors import InputError
from zsl_kit.inspection.sampling import MAX_POINTS, nearest, samples_to_show, within_classes

DRAWS, NEIGHBOURS = 32, 30


class Imagination:
    """Make up rows of attributes, and look at what the model expects of them."""

    def __init__(self, model: Any, data: Dataset) -> None:
        self.model = model
        self.samples, self.sampling = samples_to_show(data, MAX_POINTS)
        self._points = model.transform(self.samples.X)

    def row(self, first: Any, second: Any, share: float, edits: dict[int, float]) -> pd.Series:
        """Return a blend of two classes' attributes, with the columns at some positions overwritten."""
        table = self.model.attributes_
        row = (1 - share) * table.loc[first] + share * table.loc[second]
        row.iloc[list(edits)] = list(edits.values())
        return row

    def limits(self, column: int) -> tuple[float, float]:
        """Return the range that an attribute has over the classes, widened if it is a single value."""
        values = self.model.attributes_.iloc[:, column]
        return float(values.min()), float(values.max() + (values.max() == values.min()))

    def nearest_real(self, row: pd.Series) -> tuple[np.ndarray, pd.Series]:
        """Return the real samples nearest to the row's prototype, and how many are of each class."""
        rows = nearest(self.model.prototypes(row), self._points, NEIGHBOURS)
        return rows, pd.Series(self.samples.y[rows]).value_counts()

    def pictures(self, row: pd.Series, n: int = 8) -> list[tuple[str, Image.Image]]:
        """Return the mean imagined picture and ``n`` single ones, captioned; none unless features are pixels."""
        if (shape := self.samples.image_shape) is None:
            return []
        drawn = self.model.sample(row, DRAWS)
        singles = [(f"draw {i + 1}", as_picture(x, shape)) for i, x in enumerate(drawn[:n])]
        return [("mean", as_picture(drawn.mean(0), shape)), *singles]


def real_beside_generated(
    model: Any, data: Dataset, n_classes: int = 12
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return rows of real and generated pictures of unseen classes, and those classes, for ``pictures``."""
    test = data.test_unseen
    if test.image_shape is None or not len(test) or not hasattr(model, "sample"):
        raise InputError("This needs a generative model, and unseen test samples whose features are pixels.")
    classes = np.unique(test.y)[:n_classes]
    generated = model.sample(classes, DRAWS).reshape(len(classes), DRAWS, -1)
    rows = {
        "real": np.array([test.X[test.y == name][0] for name in classes]),
        "real, mean": np.array([test.X[test.y == name].mean(0) for name in classes]),
        "generated, mean": generated.mean(1),
        "generated": generated[:, 0],
    }
    return {caption: row.reshape(len(classes), *test.image_shape) for caption, row in rows.items()}, classes


def real_and_generated_points(
    model: Any, data: Dataset, n_classes: int = 10, projection: str = "PCA"
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return one map of real and of generated samples of unseen classes in the model's space, for ``clouds``."""
    if not len(data.test_unseen) or not hasattr(model, "sample"):
        raise InputError("This needs a generative model, and test samples of unseen classes.")
    classes = np.unique(data.test_unseen.y)[:n_classes]
    real = data.test_unseen.take(np.isin(data.test_unseen.y, classes))
    real = real.take(within_classes(real.y, DRAWS * len(classes)))
    generated = model.sample(classes, DRAWS, transformed=True)
    xy = project(np.concatenate([model.transform(real.X), generated]), projection)
    return {"real": (xy[: len(real)], real.y), "generated": (xy[len(real) :], classes.repeat(DRAWS))}
