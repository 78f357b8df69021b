"""Read a sweep file into its parts, and each part into the points of its grid."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import yaml

from zsl_kit.batch.notebook import NOTEBOOKS
from zsl_kit.batch.record import as_builtin
from zsl_kit.batch.values import Loader
from zsl_kit.errors import InputError, listed, unknown

PAPERS = Path(__file__).with_name("papers")
MAX_RUNS = 10_000


@dataclass
class Part:
    """One table or figure of a sweep. A file without ``parts`` has a single one, with no name."""

    name: str
    notebook: Path
    grid: dict[str, list[Any]]
    caption: str = ""
    rows: dict[str, dict[str, Any]] = field(default_factory=lambda: {"": {}})
    scores: list[str] = field(default_factory=list)
    against: str | None = None
    table: str | None = None
    figure: str | None = None
    published: dict[str, dict[str, list[float | None]]] = field(default_factory=dict)

    def points(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield the row's label and the values of each point."""
        for label, row in self.rows.items():
            for values in product(*self.grid.values()):
                yield str(label), dict(zip(self.grid, values, strict=True)) | row


def read_sweep(source: str | Path, overrides: Mapping[str, Any]) -> tuple[str, list[Part]]:
    """Return the title and the parts. ``overrides`` replace entries of every part's grid."""
    shipped = {path.stem: path for path in sorted(PAPERS.glob("*.yaml"))}
    path = Path(source).expanduser()
    if not path.is_file():
        if str(source) not in shipped:
            raise InputError(f"There is no file {path}. Give a YAML file, or one of {listed(shipped)}.")
        path = shipped[str(source)]
    content = _mapping(_load(path), str(path), ("title", "notebook", "grid", "parts"))
    if not content.get("grid"):
        raise InputError(f"{path} needs a grid: a line 'grid:', and under it lines such as '  seed: [0, 1]'.")
    keys = [each.name for each in fields(Part)][1:]
    parts, overrides = [], as_builtin(dict(overrides))
    for name, given in _mapping(content.get("parts") or {"": {}}, "parts").items():
        own = _mapping(given or {}, f"The part {name}", keys)
        grid = _mapping(content["grid"], "grid") | _mapping(own.get("grid", {}), "grid") | overrides
        own["grid"] = {key: values if isinstance(values, list) else [values] for key, values in grid.items()}
        if empty := [key for key, values in own["grid"].items() if not values]:
            raise InputError(f"The grid has no values for {listed(empty)}. Give at least one.")
        if "rows" in own:
            own["rows"] = {
                k: _mapping(v or {}, f"The row {k}") for k, v in _mapping(own["rows"], "rows").items()
            }
        if own.get("against") not in (None, *grid):
            raise unknown("grid entry", own["against"], grid)
        own["notebook"] = _find(str(own.get("notebook", content.get("notebook", "experiment"))), path.parent)
        parts.append(Part(name, **own))
    if (size := sum(len(part.rows) * prod(map(len, part.grid.values())) for part in parts)) > MAX_RUNS:
        raise InputError(f"This sweep has {size:,} runs, and the limit is {MAX_RUNS:,}. Split it up.")
    return str(content.get("title", path.stem)), parts


def _load(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), Loader)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None


def _mapping(value: Any, what: str, known: Any = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{what} must hold lines of the form 'name: value', not {value!r}.")
    for key in value:
        if known is not None and key not in known:
            raise unknown("sweep key", key, known)
    return {str(key): item for key, item in value.items()}


def _find(name: str, folder: Path) -> Path:
    """Return a notebook beside the sweep file or in the current folder, or else one of ours."""
    for path in (folder / Path(name).expanduser(), Path(name)):
        if path.is_file():
            return path
    ours = {path.stem: path for path in sorted(NOTEBOOKS.glob("*.ipynb"))}
    if name not in ours:
        raise InputError(f"{unknown('notebook', name, ours)} Or give the path of an .ipynb file.")
    return ours[name]
