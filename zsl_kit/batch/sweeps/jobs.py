"""Check each point of a grid against its notebook, and name it by all that decides its result."""

import ast
import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import zsl_kit
from zsl_kit.batch.folder import NOTEBOOK
from zsl_kit.batch.notebook import NOTEBOOKS
from zsl_kit.batch.record import as_builtin
from zsl_kit.batch.sweeps.file import PAPERS, Part
from zsl_kit.batch.sweeps.sources import own_sources
from zsl_kit.batch.values import data_options, typed
from zsl_kit.errors import InputError, unknown

KINDS = {
    bool: "true or false",
    int: "a number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "a mapping",
}


@dataclass(frozen=True)
class Job:
    """One run. ``parameters`` go to the notebook; ``values`` are those of the grid that apply to it.

    A run of our own code alone ``shares_kernel`` with others, which spares it the imports. A user's code may
    leave anything behind, so it gets a fresh kernel.
    """

    id: str
    notebook: str
    parameters: dict[str, Any]
    values: dict[str, Any]
    shares_kernel: bool = False


Entries = list[tuple[str, Job]]  # a part's jobs, each with the label of its row


class Template:
    """A notebook's text, a hash of its code, and the parameters that it declares."""

    def __init__(self, path: Path) -> None:
        import nbformat
        from IPython.core.inputtransformer2 import TransformerManager

        try:
            self.text = path.read_text(encoding="utf-8")
            cells = nbformat.reads(self.text, 4).cells
            tagged = [cell.source for cell in cells if "parameters" in cell.metadata.get("tags", [])]
            statements = ast.parse(TransformerManager().transform_cell("\n".join(tagged))).body
        except (ValueError, SyntaxError, AttributeError, nbformat.ValidationError) as error:
            raise InputError(f"{path} is not a Python notebook that can be run: {error}") from None
        if not tagged:
            raise InputError(f"{path} has no cell tagged 'parameters'. Add one that gives each a default.")
        code = [cell.source for cell in cells if cell.cell_type == "code"]
        self.is_ours = (
            path == NOTEBOOKS / NOTEBOOK or path.parent == PAPERS
        )  # lessons may change global state
        imported = [] if self.is_ours else [own_sources(*map(TransformerManager().transform_cell, code))]
        self.digest = _digest([code, imported])
        self.defaults: dict[str, Any] = {}
        for line in statements:
            if isinstance(line, ast.Assign | ast.AnnAssign) and line.value:
                target = line.targets[0] if isinstance(line, ast.Assign) else line.target
                self.defaults[ast.unparse(target)] = None
                with suppress(ValueError):
                    self.defaults[ast.unparse(target)] = ast.literal_eval(line.value)
        self.builds_model = {"dataset", "method", "settings"} <= self.defaults.keys()
        self.loads_data = self.builds_model or path.parent == NOTEBOOKS

    def checked(self, name: str, value: Any) -> Any:
        """Return a value as what it looks like, if that is of the same kind as the parameter's default."""
        default = self.defaults.get(name)
        if isinstance(default, str) and (isinstance(value, str) or name == "dataset"):
            return str(value)
        if name == "prompt" and isinstance(value, str):  # whose braces are no mapping
            return value
        value, wanted = typed(value), KINDS.get(type(default))
        if wanted and KINDS.get(type(value)) != wanted:
            hint = " Several values go in square brackets." * (isinstance(value, str) and "," in value)
            raise InputError(f"{name} must be {wanted}, like its default {default!r}, not {value!r}.{hint}")
        counts = (name == "seed" and wanted) or (name == "split" and self.is_ours and value is not None)
        if counts and not (type(value) is int and value >= 0):
            raise InputError(f"{name} must be a whole number, 0 or more, not {value!r}.")
        return value


def plan(parts: list[Part]) -> list[Entries]:
    """Return each part's jobs. Points that come to the same run, in any parts, get the same id."""
    template, stamp, sources = cache(Template), cache(_data_stamp), cache(own_sources)
    given: set[str] = set()
    used: set[str] = set()
    known: set[str] = set()
    planned = []
    for part in parts:
        notebook, entries = template(part.notebook), {}
        for label, point in part.points():
            values = {name: notebook.checked(name, value) for name, value in point.items()}
            values = (values.pop("settings", None) or {}) | values if notebook.builds_model else values
            given |= values.keys()
            known |= notebook.defaults.keys()
            parameters = {name: value for name, value in values.items() if name in notebook.defaults}
            identity: dict[str, Any] = {}
            if notebook.builds_model:
                parameters, identity, names = _for_model(notebook.defaults, parameters, values)
                known |= names
            applied = parameters | parameters.get("settings", {})
            values = {name: value for name, value in values.items() if name in applied}
            used |= values.keys()
            if notebook.is_ours and "full_report" in notebook.defaults:
                parameters.setdefault("full_report", False)
            identity = notebook.defaults | parameters | identity
            own_method = notebook.builds_model and ":" in identity["method"]
            if own_method:
                identity["code"] = sources(f"import {identity['method'].partition(':')[0]}")
            if notebook.loads_data:
                # The lesson on photos has a backbone by default, which other data does not use.
                has_photos = any(Path(identity["dataset"]).expanduser().glob("[Pp]hotos"))
                options = data_options(identity) if notebook.builds_model or has_photos else {}
                identity["dataset"] = stamp(identity["dataset"], json.dumps(options))
            words = [str(identity[name]) for name in ("method", "transductive") if identity.get(name)]
            slug = re.sub(r"\W+", "_", "_".join(words) or part.notebook.stem)[:40]
            job_id = f"{slug}-{_digest([zsl_kit.__version__, notebook.digest, identity])}"
            job = Job(job_id, notebook.text, parameters, values, notebook.is_ours and not own_method)
            entries[label, job_id] = (label, job)
        planned.append(list(entries.values()))
    for name in sorted(given - used):
        if name not in known:
            raise unknown("parameter", name, sorted(known))
        raise InputError(f"{name} has no effect on any method in this grid. Leave it out.")
    return planned


def _for_model(
    defaults: dict[str, Any], parameters: dict[str, Any], values: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any], set[str]]:
    """Return the parameters that apply to this method, what identifies its model, and its settings' names."""
    from zsl_kit.methods.build import build_model, method_class

    if parameters.get("out"):
        raise InputError("A sweep keeps its runs in its own folder. Take out from the grid, and use --out.")
    cls, parameters = method_class((defaults | parameters)["method"]), dict(parameters)
    if parameters.get("preset") and not hasattr(cls, "from_paper"):
        del parameters["preset"]
    if parameters.get("pool", "mixed") != "mixed" and not (defaults | parameters).get("transductive"):
        del parameters["pool"]
    everything = defaults | parameters
    choices = {
        name: everything[name] for name in ("seed", "preset", "transductive", "pool") if name in defaults
    }
    names = {
        name.removeprefix("model__") for name in build_model(everything["method"], **choices).get_params()
    }
    names |= {f"model__{name}" for name in names if choices.get("transductive")}
    own = {name: value for name, value in values.items() if name in names and name not in defaults}
    parameters["settings"] = (defaults["settings"] or {}) | own
    model = build_model(everything["method"], parameters["settings"], **choices)
    settings = {name: value for name, value in model.get_params().items() if name != "model"}
    numbers = {name: float(value) for name, value in settings.items() if type(value) is int}
    return parameters, {"settings": settings | numbers}, names


def _data_stamp(dataset: str, options: str) -> str:
    """Return a known data set's name, or the fingerprint of what a folder holds now. ``options`` is JSON."""
    from zsl_kit.data.load import known_name, load_dataset

    if not (given := json.loads(options)) and (name := known_name(dataset)):
        return name
    return f"{Path(dataset).resolve().name} {load_dataset(dataset, **given).fingerprint}"


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(as_builtin(value), sort_keys=True).encode()).hexdigest()[:12]
