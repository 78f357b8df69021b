"""Read values that arrive as text, from a command line or from papermill's ``-p``."""

import ast
from collections.abc import Iterable
from typing import Any

import yaml

from zsl_kit.errors import InputError

_WORDS = {"none": None, "null": None, "true": True, "false": False}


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
            return typed(yaml.safe_load(value))
        return _WORDS[value.lower()] if value.lower() in _WORDS else ast.literal_eval(value)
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
