"""Build a model from names and text, as a command line or a notebook's parameters give them."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from zsl_kit.errors import InputError, unknown
from zsl_kit.methods import METHODS, WRAPPERS, ZeroShotClassifier


def method_class(method: str) -> type[ZeroShotClassifier]:
    """Return the class for a name in ``METHODS``, or for ``module:Class``."""
    module, colon, name = str(method).partition(":")
    if not colon:
        if module.lower() not in METHODS:
            raise unknown("method", method, METHODS)
        return METHODS[module.lower()]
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
        if transductive not in WRAPPERS:
            raise unknown("transductive method", transductive, WRAPPERS)
        model = WRAPPERS[transductive](inner, pool=pool)  # type: ignore[arg-type]
    elif pool != "mixed":
        raise InputError(f"pool={pool!r} has no effect without a transductive method. Name one as well.")
    for name, value in settings.items():
        (model if name.partition("__")[0] in model.get_params(deep=False) else inner).set_params(
            **{name: value}
        )
    model.check_settings()
    return model
