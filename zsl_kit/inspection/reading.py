"""Read attributes off samples, in any model's space."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from zsl_kit.data import Dataset
from zsl_kit.data.checks import positions
from zsl_kit.inspection.sampling import comparable, within_classes

SAMPLES = 1500
RIDGE = 0.3  # in units of the points' mean variance


def readable_traits(data: Dataset) -> pd.Index:
    """Return the attributes that mean something to a person: all but the features of names and descriptions."""
    columns = data.attributes.columns
    texts = [each["column"] for each in data.origin.get("traits", ()) if each["kind"] == "description"]
    encoded = columns.astype(str).str.replace(r" \d+$", "", regex=True).isin(texts)
    return columns[~encoded & ~columns.isin(getattr(data.text_features, "columns", ()))]


def names_left_out(model: Any) -> bool:
    """Say whether the model adds its class names' score to a method's, which is all that its space shows."""
    return model.uses_text and not model.method.uses_text


def attribute_reader(model: Any, data: Dataset, attributes: pd.DataFrame) -> Ridge:
    """Return a regression from the model's space to attributes, fitted on training samples: a linear probe.

    It takes points as :func:`comparable` gives them. It uses no probability, so it does not depend on how
    the model was calibrated.
    """
    train = data.train.take(within_classes(data.train.y, SAMPLES))
    points = comparable(model, model.transform(train.X))
    targets = attributes.to_numpy(np.float32)[positions(train.y, attributes.index, data.name)]
    return Ridge(RIDGE * len(points) * (points.var(0).mean() or 1)).fit(points, targets)


def read(reader: Ridge, points: np.ndarray) -> np.ndarray:
    """Return a row of attributes for each point, even if there is only one attribute."""
    return reader.predict(points).reshape(len(points), -1)
