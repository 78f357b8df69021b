"""Read values that arrive as text, from a command line, a sweep file or from papermill's ``-p``."""

import ast
import re
from collections.abc import Iterable
from typing import Any

import yaml

from zsl_kit.errors import InputError

_WORDS = {"none": None, "null": None, "true": True, "false": False}
_MISREAD = re.compile(r"[-+]?0[\d_]+$|.*:|\d{4}-")


class Loader(yaml.SafeLoader):
    """YAML that refuses a repeated name, and does not take ``010`` for 8, ``1:30`` for 90 or a date for an object."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is yaml.ScalarNode and _MISREAD.match(value):
            return self.DEFAULT_SCALAR_TAG
        return super().resolve(kind, value, implicit)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        names = [key.value for key, _ in node.value]
        for key, _ in node.value:
            if names.count(key.value) > 1:
                raise yaml.YAMLError(f"'{key.value}' is given twice, first in line {key.start_mark.line + 1}")
        return super().construct_mapping(node, deep)


def typed(value: Any) -> Any:
    """Return what a value looks like, inside lists and mappings too.

    >>> typed("{rate: 1e-3, calibrate: false, sizes: [1, 2], preprocess: None, device: cpu}")
    {'rate': 0.001, 'calibrate': False, 'sizes': [1, 2], 'preprocess': None, 'device': 'cpu'}
    """
    if isinstance(value, dict):
        return {name: typed(item) for name, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if not isinstance(value, str):
        return value
    try:
        if value.lstrip().startswith(("{", "[")):
            return typed(yaml.load(value, Loader))
        if value.lower() in _WORDS:
            return _WORDS[value.lower()]
        literal = int(value) if value.isdecimal() else ast.literal_eval(value)
        return literal if isinstance(literal, int | float | str) or value.startswith("(") else value
    except (ValueError, SyntaxError, yaml.YAMLError):
        return value


def assignments(pairs: Iterable[str]) -> dict[str, Any]:
    """Turn ``NAME=VALUE`` texts into a mapping."""
    settings = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not (equals and name.strip()):
            raise InputError(f"--set takes NAME=VALUE, such as epochs=5, not {pair!r}.")
        settings[name.strip()] = typed(value.strip())
    return settings
