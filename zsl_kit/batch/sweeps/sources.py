"""The user's own Python files that a run may import, found by reading the code and without running it."""

import ast
import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

import zsl_kit

INSTALLED = [
    Path(folder).resolve()
    for folder in (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
] + [Path(zsl_kit.__file__).resolve().parent]


def own_sources(*cells: str) -> dict[str, str]:
    """Return a hash of each of the user's modules that this code imports, and of those that they import.

    Text that is passed to a function counts too, if it names a module, a script or a folder to look in. That
    covers ``import_module("helper")``, ``%run helper.py`` and ``sys.path.append("src")``. To watch a file too
    many costs a repeated run; to miss one gives a wrong table.
    """
    PathFinder.invalidate_caches()
    hashes: dict[str, str] = {}
    folders = [str(Path.cwd())]
    waiting: list[tuple[str | bytes, str]] = [(cell, "") for cell in reversed(cells)]
    while waiting:
        names = list(_mentioned(*waiting.pop()))
        folders += [os.path.abspath(name) for name in names if os.path.isdir(name)]  # noqa: PTH100, PTH112
        for name in names:
            for module, file in _files(name, folders):
                if module not in hashes:
                    source = file.read_bytes()
                    hashes[module] = hashlib.sha256(source).hexdigest()
                    waiting.append((source, module if file.stem == "__init__" else module.rpartition(".")[0]))
    return hashes


def _mentioned(source: str | bytes, package: str) -> Iterator[str]:
    """Yield every name in the code that may be a module's."""
    with suppress(SyntaxError, ValueError):  # the run itself will report these, or it is not Python's text
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    parent = resolve_name("." * node.level + (node.module or ""), package)
                    yield from (f"{parent}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.Call):
                yield from (
                    a.value for a in node.args if isinstance(a, ast.Constant) and isinstance(a.value, str)
                )


def _files(name: str, folders: list[str]) -> Iterator[tuple[str, Path]]:
    """Yield the user's files that importing a dotted name would run, each with its module's name."""
    if name.endswith(".py") and os.path.isfile(name):  # noqa: PTH113
        yield name.removesuffix(".py"), Path(name)
    parts = name.split(".")
    if not all(part.isidentifier() for part in parts) or parts[0] == "__main__":
        return
    spec = PathFinder.find_spec(parts[0], [*folders, *sys.path])
    if spec is None or not spec.has_location:  # an editable install has a finder of its own
        with suppress(ImportError, ValueError):
            spec = find_spec(parts[0]) or spec
    places = [] if spec is None else list(spec.submodule_search_locations or [])
    candidates = [(parts[0], Path(spec.origin))] if spec and spec.has_location and spec.origin else []
    for depth in range(2, len(parts) + 1):
        for stem in (Path(place, *parts[1:depth]) for place in places):
            candidates += [
                (".".join(parts[:depth]), f) for f in (stem / "__init__.py", stem.with_suffix(".py"))
            ]
    for module, file in candidates:
        if file.is_file() and not any(map(file.resolve().is_relative_to, INSTALLED)):
            yield module, file
