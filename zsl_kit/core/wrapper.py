"""The base class of models that are built around another model."""

from dataclasses import field
from typing import Any

import numpy as np

from zsl_kit.core.predictor import Predictor
from zsl_kit.errors import InputError

PASSED_ON = ("sample", "uncertainty", "similarity", "history_", "chosen_", "seed_", "device_")


class Wrapper(Predictor):
    """A model whose fit starts with that of ``model``, and which offers what the fitted ``model_`` offers."""

    model: Any = field(kw_only=False)

    def check_settings(self) -> None:
        super().check_settings()
        if not isinstance(self.model, Predictor):
            raise InputError(
                f"{type(self).__name__} wraps a zsl_kit model such as Kriging(), not {self.model!r}."
            )
        self.model.check_settings()

    @property
    def method(self) -> Any:
        """The method inside all wrappers, fitted if this model is."""
        return vars(self).get("model_", self.model).method

    @property
    def uses_text(self) -> bool:
        return bool(self.model.uses_text)

    def transform(self, X: Any) -> np.ndarray:
        """Return samples in the space of the model inside."""
        features = self.checked_features(X)
        return self.model_.transform(features)

    def prototypes(self, rows: Any = None) -> np.ndarray:
        """Return the prototypes of the model inside."""
        self._require_fit()
        return self.model_.prototypes(rows)

    def __getattr__(self, name: str) -> Any:
        for inner in (vars(self).get("model_"), vars(self).get("inductive_")):
            if name in PASSED_ON and hasattr(inner, name):
                return getattr(inner, name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
