"""Why one class fails: how far its prototype misses, and how its samples lean on the traits of a rival."""

from typing import Any

import numpy as np
import pandas as pd

from zsl_kit.analysis.shift import prototype_shift
from zsl_kit.data import Dataset
from zsl_kit.diagnosis.mistakes import Predictions, Trial
from zsl_kit.diagnosis.traits import standardised
from zsl_kit.inspection.reading import attribute_reader, read, readable_traits
from zsl_kit.inspection.sampling import comparable

TRAITS = 6


class Portraits:
    """The ``predictions`` of some trials, with each class's domain shift and the traits read from its samples."""

    def __init__(self, model: Any, trials: list[Trial], data: Dataset) -> None:
        self.predictions = Predictions.of(trials, data)
        # The model may know classes that were added after it was fitted.
        self.attributes = data.attributes.combine_first(model.attributes_)[readable_traits(data)]
        self._standardised = standardised(self.attributes, self.attributes.index)
        shifts, readings = [], []
        for fitted, trial in trials:
            test = trial.test
            points = comparable(fitted, fitted.transform(test.X))
            prototypes = pd.DataFrame(comparable(fitted, fitted.prototypes()), fitted.classes_)
            shift = prototype_shift(points, test.y, prototypes)
            hidden = shift.index.isin(data.seen_classes) & shift.index.isin(trial.unseen_classes)
            shifts.append(shift.assign(hidden=hidden))
            if self.attributes.shape[1] and len(trial.train):
                # The reader is linear, so a class's mean gives the mean of its readings.
                means = pd.DataFrame(points).groupby(test.y).mean().to_numpy()
                rows = pd.MultiIndex.from_arrays([hidden, shift.index])
                reading = read(attribute_reader(fitted, trial, self.attributes), means)
                readings.append(pd.DataFrame(reading, rows))
        self._shifts = pd.concat(shifts).groupby(["hidden", "class"]).relative.mean()
        self._readings = pd.concat(readings).groupby(level=[0, 1]).mean() if readings else pd.DataFrame()

    def shifts(self, hidden: bool = False) -> pd.Series:
        """Return each tested class's domain shift, as the ``relative`` distance of :func:`prototype_shift`."""
        return self._shifts.xs(hidden)

    def parting_traits(self, name: Any, rival: Any, hidden: bool = False) -> pd.DataFrame:
        """Return the traits in which two classes' rows differ most, and the way their samples lean on each.

        ``own`` and ``rival`` are the values in the two rows. ``lean`` places what is read from the class's
        samples between them, from 0 at its own value to 1 at the rival's. ``rival_lean`` does so for the
        rival's samples. Either is NaN if no such sample was tested.
        """
        gaps = (self._standardised.loc[name] - self._standardised.loc[rival]).abs().to_numpy()
        columns = np.argsort(-gaps, kind="stable")[: min(TRAITS, (gaps > 0).sum())]
        own, other = (self.attributes.loc[each].iloc[columns] for each in (name, rival))
        table = pd.DataFrame({"own": own, "rival": other, "lean": np.nan, "rival_lean": np.nan})
        for column, key in (("lean", (hidden, name)), ("rival_lean", (False, rival))):
            if key in self._readings.index:
                table[column] = (self._readings.loc[key].to_numpy()[columns] - own) / (other - own)
        return table
