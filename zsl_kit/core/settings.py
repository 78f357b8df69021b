"""Settings declared once, as annotated class attributes, and checked against their annotations."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, Union, dataclass_transform, get_args, get_origin

import numpy as np
from sklearn.base import BaseEstimator, clone

from zsl_kit.errors import InputError, unknown


@dataclass(frozen=True)
class Rule:
    """A condition on a setting, and how a message describes the values that meet it."""

    text: str
    holds: Callable[[Any], bool]


Count = Annotated[int, Rule("a whole number, 1 or more", lambda n: n >= 1)]
Whole = Annotated[int, Rule("a whole number, 0 or more", lambda n: 0 <= n < 2**63)]
Positive = Annotated[float, Rule("a number above 0", lambda x: x > 0)]
Weight = Annotated[float, Rule("a number, 0 or more", lambda x: x >= 0)]
Share = Annotated[float, Rule("a number from 0 to 1", lambda x: 0 <= x <= 1)]
Auto = Literal["auto"]

_PLAIN: dict[Any, Rule] = {
    bool: Rule("True or False", lambda v: isinstance(v, bool | np.bool_)),
    int: Rule("a whole number", lambda v: isinstance(v, Integral) and not isinstance(v, bool)),
    float: Rule("a number", lambda v: isinstance(v, Real) and not isinstance(v, bool) and math.isfinite(v)),
    str: Rule("text", lambda v: isinstance(v, str)),
    NoneType: Rule("None", lambda v: v is None),
}


def _rule(annotation: Any) -> Rule:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return Rule(parts[1].text, lambda v: _rule(parts[0]).holds(v) and parts[1].holds(v))
    if origin is Literal:
        return Rule(" or ".join(map(repr, parts)), lambda v: isinstance(v, str) and v in parts)
    if origin in (Union, UnionType):
        rules = [_rule(part) for part in parts]
        return Rule(", or ".join(rule.text for rule in rules), lambda v: any(r.holds(v) for r in rules))
    return _PLAIN.get(annotation, Rule("anything", lambda v: True))


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
class Configurable(BaseEstimator):
    """A scikit-learn estimator whose ``__init__`` is written from its annotated class attributes."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        dataclass(cls, kw_only=True, eq=False, repr=False)
        super().__init_subclass__(**kwargs)

    def set_params(self, **params: Any) -> Self:
        """Change settings. A misspelt name raises an error that suggests the right one."""
        known = self.get_params(deep=False)
        for name in params:
            if name.partition("__")[0] not in known:
                raise unknown(f"{type(self).__name__} parameter", name, known)
        return super().set_params(**params)

    def fresh(self) -> Self:
        """Return an unfitted copy, with Python's own numbers in place of NumPy's, which torch may refuse."""
        copy = clone(self)
        numbers = {
            name: value.item() for name, value in copy.get_params().items() if isinstance(value, np.generic)
        }
        return copy.set_params(**numbers)

    def check_settings(self) -> None:
        """Raise InputError if a setting has the wrong type or range. ``fit`` starts with this."""
        for name, setting in self.__dataclass_fields__.items():
            rule, value = _rule(setting.type), getattr(self, name)
            if not rule.holds(value):
                raise InputError(f"{type(self).__name__}'s {name} must be {rule.text}, not {value!r}.")
