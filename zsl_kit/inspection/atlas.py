"""Everything that a map of a model's spaces shows."""

from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from zsl_kit.analysis.projections import project
from zsl_kit.data import Dataset
from zsl_kit.data.checks import positions
from zsl_kit.data.dataset import as_picture
from zsl_kit.inspection.reading import attribute_reader, read, readable_traits
from zsl_kit.inspection.sampling import MAX_POINTS, comparable, nearest, samples_to_show

GENERATED = 600


class Atlas:
    """Real samples, generated unseen samples and class prototypes, in each of a model's spaces.

    ``points`` has a row for each, in that order. The spaces are ``"latent"``, where the model decides;
    ``"input"``, the features as given; and ``"attribute"``, where a class stands at its attributes and a
    sample at those that :func:`attribute_reader` reads from it.
    """

    def __init__(self, model: Any, data: Dataset, max_points: int = MAX_POINTS) -> None:
        self.model, self._data = model, data
        self._traits = model.attributes_.columns.intersection(readable_traits(data), sort=False)
        self.samples, self.sampling = samples_to_show(data, max_points)
        self.probabilities = model.predict_proba(self.samples.X)
        self.calibrated = model.temperature_ != 1
        self.imagined = model.classes_[~model.seen_] if hasattr(model, "sample") else model.classes_[:0]
        self.per_class = int(np.clip(GENERATED // max(1, len(self.imagined)), 1, 30))
        parts = {
            "real": self.samples.y,
            "generated": self.imagined.repeat(self.per_class),
            "prototype": model.classes_,
        }
        names = np.concatenate(list(parts.values()))
        roles = np.repeat(list(parts), [len(part) for part in parts.values()])
        seen = model.seen_[positions(names, model.classes_, data.name)]
        self.points = pd.DataFrame({"role": roles, "class": names, "seen": seen})
        self.points["id"] = pd.Series(self.samples.ids, dtype=object)
        self.points["predicted"] = pd.Series(model.classes_[self.probabilities.argmax(1)], dtype=object)
        self._vectors: dict[str, np.ndarray] = {}
        self._maps: dict[tuple[str, str], np.ndarray] = {}

    def spaces(self) -> list[str]:
        """Return the names that :meth:`vectors` takes."""
        return (
            ["latent", "input", "attribute"]
            if len(self._traits) and len(self._data.train)
            else ["latent", "input"]
        )

    def has_map(self, space: str, projection: str) -> bool:
        """Say whether :meth:`map` has this one ready."""
        return (space, projection) in self._maps

    def vectors(self, space: str = "latent") -> np.ndarray:
        """Return each point's position in a space, NaN where it has none."""
        if space not in self._vectors:
            build = {"latent": self._latent, "input": self._input, "attribute": self._attribute}[space]
            self._vectors[space] = np.concatenate(build(), dtype=np.float32)
        return self._vectors[space]

    def map(self, space: str = "latent", projection: str = "PCA") -> np.ndarray:
        """Return each point's two coordinates, from one projection of all points together."""
        if (space, projection) not in self._maps:
            vectors = self.vectors(space)
            placed = ~np.isnan(vectors[:, 0])
            xy = np.full((len(vectors), 2), np.nan, np.float32)
            xy[placed] = project(vectors[placed], projection)
            self._maps[space, projection] = xy
        return self._maps[space, projection]

    def neighbours(self, row: int, space: str = "latent", n: int = 5) -> np.ndarray:
        """Return the real samples nearest to a point in the full space, not on the map."""
        vectors = self.vectors(space)
        order = nearest(vectors[row], vectors[: len(self.samples)], n + 1)
        return order[order != row][:n]

    def ranking(self, row: int) -> pd.Series:
        """Return the probability of each class for a real sample, the likeliest first."""
        probabilities = pd.Series(self.probabilities[row], self.model.classes_)
        return probabilities.sort_values(ascending=False, kind="stable")

    def image(self, row: int) -> Image.Image | None:
        """Return a real sample's picture or, where features are pixels, what the model imagines there."""
        if row < len(self.samples):
            return self.samples.image(row)
        if self.samples.image_shape is None or not hasattr(self.model, "sample"):
            return None
        return as_picture(self.vectors("input")[row], self.samples.image_shape)

    def colourings(self) -> list[str]:
        """Return the names that :meth:`colours` takes."""
        own = ["uncertainty"] if hasattr(self.model, "uncertainty") else []
        attributes = [f"attribute: {name}" for name in self._traits]
        return ["seen or unseen", "class", "right or wrong", *own, *attributes]

    def colours(self, name: str) -> pd.Series | None:
        """Return a category or a number for each point, missing where it has none. None is seen or unseen."""
        points, real = self.points, self.points.iloc[: len(self.samples)]
        if name == "seen or unseen":
            return None
        if name == "class":
            return points["class"].astype("category")
        if name == "right or wrong":
            wrong = (real["class"] != real.predicted).to_numpy(int)
            return pd.Series(pd.Categorical.from_codes(wrong, ["right", "wrong"])).reindex(points.index)
        if name == "uncertainty":
            return pd.Series(self.model.uncertainty(self.samples.X)).reindex(points.index)
        table = self.model.attributes_
        column = [f"attribute: {each}" for each in table.columns].index(name)
        return table.iloc[:, column].loc[points["class"]].reset_index(drop=True)

    def counterparts(self, other: "Atlas", rows: Any) -> np.ndarray:
        """Return a mask of the points here that are those ``rows`` of another atlas of the same data."""
        chosen = other.points.iloc[rows]
        if other is self:
            return self.points.index.isin(chosen.index)
        samples = self.points.index.isin(chosen.index[chosen.role == "real"])
        classes = self.points["class"].isin(chosen["class"][chosen.role == "prototype"])
        return samples | (classes & (self.points.role == "prototype")).to_numpy()

    def _generated(self, width: int, transformed: bool = False) -> np.ndarray:
        if not len(self.imagined):
            return np.empty((0, width))
        return self.model.sample(self.imagined, self.per_class, transformed=transformed)

    def _latent(self) -> list[np.ndarray]:
        model = self.model
        real, prototypes = (
            comparable(model, model.transform(self.samples.X)),
            comparable(model, model.prototypes()),
        )
        return [real, self._generated(real.shape[1], transformed=True), prototypes]

    def _input(self) -> list[np.ndarray]:
        classes, width = self.model.classes_, self.samples.X.shape[1]
        prototypes = np.full((len(classes), width), np.nan)
        if hasattr(self.model, "sample"):
            prototypes = self.model.sample(classes, 10).reshape(len(classes), 10, width).mean(1)
        return [self.samples.X, self._generated(width), prototypes]

    def _attribute(self) -> list[np.ndarray]:
        points = self.vectors("latent")[: -len(self.model.classes_)]
        table = self.model.attributes_[self._traits]
        return [read(attribute_reader(self.model, self._data, table), points), table.to_numpy()]
