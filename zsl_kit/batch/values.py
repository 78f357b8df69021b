"""Read values that arrive as text, from a command line, a sweep file or from papermill's ``-p``."""

import ast
import re
from collections.abc import Iterable, Mapping
from typing import Any

import yaml

from zsl_kit.errors import InputError

# A method has a setting called device too, so the backbone's goes by a longer name.
DATA_OPTIONS = {name: name for name in ("backbone", "prompt", "columns", "drop", "missing")}
DATA_OPTIONS["backbone_device"] = "device"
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


def data_options(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of ``load_dataset`` that a notebook's parameters give.

    >>> data_options({"seed": 1, "backbone": None, "backbone_device": "cpu", "missing": -999})
    {'missing': '-999', 'device': 'cpu'}
    """
    given = {keyword: parameters.get(name) for name, keyword in DATA_OPTIONS.items()}
    return {name: v if isinstance(v, list) else str(v) for name, v in given.items() if v is not None}


def assignments(pairs: Iterable[str]) -> dict[str, Any]:
    """Turn ``NAME=VALUE`` texts into a mapping."""
    settings = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not (equals and name.strip()):
            raise InputError(f"--set takes NAME=VALUE, such as epochs=5, not {pair!r}.")
        settings[name.strip()] = typed(value.strip())
    return settings


def command_line(parameters: Mapping[str, Any]) -> list[str]:
    """Return the words of the command that runs an experiment with these parameters.

    >>> " ".join(command_line({"method": "cvae", "settings": {"epochs": 5}, "names": False, "preset": None}))
    'zsl-kit run --method=cvae --set=epochs=5 --no-names'
    """
    words = ["zsl-kit", "run"]
    for name, value in parameters.items():
        if name == "settings":
            words += [f"--set={setting}={item}" for setting, item in (value or {}).items()]
        elif name == "names":
            words += [] if value else ["--no-names"]
        elif value is not None and (name, value) != ("pool", "mixed"):
            text = ",".join(map(str, value)) if isinstance(value, list) else value
            words.append(f"--{name.replace('_', '-')}={text}")
    return words
