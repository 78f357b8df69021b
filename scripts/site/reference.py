"""The pages of the API reference: one for each method, and one for each other group of names."""

import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator

import zsl_kit as zk

MODULES = {"Explorers": "explore", "Plots": "plots", "Losses": "nn.losses", "Course helpers": "course"}
PARAMETERS = re.compile(r"^Parameters\n-+\n((?:.+\n?)+)", re.MULTILINE)
ENTRY = re.compile(r"^(\S[^:\n]*?)(?: : (.*))?\n((?: .*\n)*)", re.MULTILINE)


def is_estimator(thing: Any) -> bool:
    return inspect.isclass(thing) and issubclass(thing, BaseEstimator)


def described_parameters(cls: type) -> dict[str, list[tuple[list[str], str, str]]]:
    """Return the entries of every Parameters section from the class up, as (names, type, text), by class."""
    found = {}
    for base in cls.__mro__:
        sections = PARAMETERS.findall(inspect.cleandoc(base.__doc__ or "") + "\n")
        if base.__module__.startswith("zsl_kit") and sections:
            entries = ENTRY.findall(sections[0])
            found[base.__name__] = [
                (names.split(", "), kind, " ".join(text.split())) for names, kind, text in entries
            ]
    return found


def with_every_parameter(cls: type) -> str:
    """Return an estimator's docstring, with its own and its inherited parameters in one table."""
    left = {name: p.default for name, p in inspect.signature(cls).parameters.items()}
    rows = []
    for base, entries in described_parameters(cls).items():
        for names, kind, text in entries:
            if ours := {name: left.pop(name) for name in names if name in left}:
                origin = "" if base == cls.__name__ else f" (From {base}.)"
                rows.append((ours, f"*{kind}*. " * bool(kind) + text + origin))
    rows = [({name: default}, "See the description above.") for name, default in left.items()] + rows

    table = [".. list-table::", "   :header-rows: 1", "   :class: parameters", ""]
    table += ["   * - Parameter and default", "     - Meaning"]
    for defaults, text in rows:
        settings = [
            name if value is inspect.Parameter.empty else f"{name}={value!r}"
            for name, value in defaults.items()
        ]
        table += ["   * - " + " ".join(f"``{setting}``" for setting in settings), f"     - {text}"]
    return "\n".join(
        [PARAMETERS.sub("", inspect.cleandoc(cls.__doc__ or "") + "\n"), "", *(table if rows else []), ""]
    )


def _page(title: str, *parts: str) -> str:
    return "\n\n".join([f"{title}\n{'=' * len(title)}", *parts]) + "\n"


def _public_methods(cls: type) -> list[str]:
    """Return the names of an estimator's methods, without those that scikit-learn gives to every estimator."""
    methods = inspect.getmembers(cls, inspect.isroutine)
    return [
        name for name, _ in methods if not name.startswith(("_", "set_")) and not hasattr(BaseEstimator, name)
    ]


def _entry(name: str, thing: Any) -> str:
    if is_estimator(thing):
        methods = [f"   .. automethod:: {method}" for method in _public_methods(thing)]
        return "\n\n".join([f".. autoclass:: {name}(**parameters)", *methods])
    if inspect.isclass(thing):
        return f".. autoclass:: {name}\n   :members:"
    return f".. autofunction:: {name}"


def _functions(module: Any) -> list[str]:
    """Return an entry for each public name of a package, or each public function of a module."""
    own = [
        name for name, f in vars(module).items() if inspect.isfunction(f) and f.__module__ == module.__name__
    ]
    names = getattr(module, "__all__", [name for name in own if not name.startswith("_")])
    return [_entry(f"{module.__name__}.{name}", getattr(module, name)) for name in names]


def write(source: Path) -> list[str]:
    """Write the reference among the site's sources, and return the names of its first-level pages."""
    exported = {name: thing for name in zk.__all__ if callable(thing := getattr(zk, name))}
    pages, summaries, listed = {}, [], set()
    for name, cls in exported.items():
        if is_estimator(cls):
            module = inspect.getmodule(cls)
            equations = [] if module in listed or ".core." in cls.__module__ else _functions(module)
            listed.add(module)
            heading = ["Functions in its file\n---------------------"] * bool(equations)
            pages[f"methods/{name}"] = _page(name, _entry(f"zsl_kit.{name}", cls), *heading, *equations)
            summaries.append(f"- :doc:`methods/{name}`: {(inspect.getdoc(cls) or '').splitlines()[0]}")

    overview = (
        "Each page has a method's equations, and every parameter that it takes, inherited ones included."
    )
    contents = ".. toctree::\n   :hidden:\n\n" + "\n".join(f"   {page}" for page in pages)
    first_level = {"methods": _page("Methods", overview, "\n".join(summaries), contents)}
    others = [_entry(f"zsl_kit.{name}", thing) for name, thing in exported.items() if not is_estimator(thing)]
    first_level["functions"] = _page("Data, scores and runs", *others)
    for title, name in MODULES.items():
        first_level[name] = _page(title, *_functions(import_module(f"zsl_kit.{name}")))

    (source / "reference" / "methods").mkdir(parents=True)
    for name, text in (pages | first_level).items():
        (source / "reference" / f"{name}.rst").write_text(text, encoding="utf-8")
    return [f"reference/{name}" for name in first_level]
