"""Build a model from names and text, as a command line or a notebook's parameters give them."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.base import clone

from zsl_kit.core.predictor import Predictor
from zsl_kit.data import Dataset
from zsl_kit.data.splits import MIN_TO_ESTIMATE
from zsl_kit.errors import InputError, unknown
from zsl_kit.methods import (
    METHODS,
    WRAPPERS,
    NearestText,
    SelfLearning,
    SelfTraining,
    Transductive,
    WithText,
    ZeroShotClassifier,
)

AS_PUBLISHED: dict[str, Any] = {"self_training_paper": SelfTraining, "self_learning_paper": SelfLearning}


def method_class(method: str) -> type[Predictor]:
    """Return the class for a name in ``METHODS``, or for ``module:Class``."""
    module, colon, name = str(method).partition(":")
    if not colon:
        known: dict[str, type[Predictor]] = {**METHODS, "nearest_text": NearestText}
        if module.lower() not in known:
            raise unknown("method", method, known)
        return known[module.lower()]
    try:
        cls = getattr(import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Could not load {method}: {error}. Give module:Class, for a module.py in the current folder."
        ) from None
    if not (isinstance(cls, type) and issubclass(cls, ZeroShotClassifier)):
        raise InputError(f"{method} must be a subclass of zsl_kit.ZeroShotClassifier.")
    return cls


def build_model(
    method: str,
    settings: Mapping[str, Any] | None = None,
    *,
    seed: int = 0,
    preset: str | None = None,
    transductive: str | None = None,
    pool: str = "mixed",
) -> Any:
    """Return an unfitted, checked model. A setting goes to the wrapper if it has one of that name.

    >>> build_model("ibvae", {"epochs": 5, "r": 2.0}, transductive="self_training")
    SelfTraining(model=IBVAE(epochs=5), r=2.0)
    """
    cls: Any = method_class(method)
    if preset is not None and not hasattr(cls, "from_paper"):
        offered = ", ".join(name for name, each in METHODS.items() if hasattr(each, "from_paper"))
        raise InputError(f"{method} has no presets. Leave preset out, or choose from {offered}.")
    if not isinstance(settings := settings or {}, Mapping):
        raise InputError(f"settings must map names to values, such as {{'epochs': 5}}, not {settings!r}.")
    if taken := {"random_state": "seed", "pool": "pool"}.keys() & settings.keys():
        raise InputError(f"{min(taken)} is not given among the settings. Use the options seed and pool.")
    model = inner = cls() if preset is None else cls.from_paper(preset)
    if "random_state" in inner.get_params():
        inner.set_params(random_state=seed)
    if transductive is not None:
        model = _wrapped(inner, transductive, pool)
    elif pool != "mixed":
        raise InputError(f"pool={pool!r} has no effect without a transductive method. Name one as well.")
    for name, value in settings.items():
        (model if name.partition("__")[0] in model.get_params(deep=False) else inner).set_params(
            **{name: value}
        )
    model.check_settings()
    return model


def _wrapped(inner: Predictor, name: str, pool: Any) -> Transductive:
    if name in AS_PUBLISHED:  # the wrappers' own settings are the same for every benchmark
        return AS_PUBLISHED[name].from_paper("CUB", model=inner, pool=pool)
    if name not in WRAPPERS:
        raise unknown("transductive method", name, [*WRAPPERS, *AS_PUBLISHED])
    return WRAPPERS[name](inner, pool=pool)


def suited_to(model: Any, data: Dataset) -> Any:
    """Return the unfitted model to use on data whose classes' names may have features.

    With names, a method goes into :class:`WithText`. If there are too few samples to learn from and to judge that
    on, the untrained :class:`NearestText` takes its place.
    """
    if data.text_features is None or model.uses_text:
        return model
    _, counts = np.unique(data.train.y, return_counts=True)
    if (counts > 1).sum() < MIN_TO_ESTIMATE:
        return NearestText()
    if isinstance(model, Transductive):
        return clone(model).set_params(model=suited_to(model.model, data))
    return WithText(model, text_weight="auto" if model.calibrate else 1.0)
