"""Hand numbers from a notebook to whatever runs it."""

import json
from typing import Any

RESULT_FORMAT = 1  # of result.json, run.json and sweep.json
MIME_TYPE = "application/vnd.zsl-kit.record+json"


def as_builtin(value: Any) -> Any:
    """Return Python's own numbers, text, lists and dicts in place of arrays, ranges, scores and paths."""

    def plain(item: Any) -> Any:
        for method in ("to_dict", "tolist", "__fspath__"):
            if hasattr(item, method):
                return getattr(item, method)()
        return list(item) if isinstance(item, range) else repr(item)

    return json.loads(json.dumps(value, default=plain))


def as_json(value: Any) -> Any:
    """Return :func:`as_builtin`'s values with None for NaN and infinity, which JSON lacks."""
    return json.loads(json.dumps(as_builtin(value)), parse_constant=lambda _: None)


def record(**values: Any) -> None:
    """Store named values, unseen, in the running notebook's output. Outside a notebook it does nothing.

    ``zsl-kit run`` adds them to ``result.json``.
    """
    from IPython import get_ipython
    from IPython.display import publish_display_data

    if protocol := getattr(values.get("scores"), "protocol", None):  # so that tables can say what they show
        values.setdefault("protocol", protocol)
    if get_ipython() is not None:
        publish_display_data({MIME_TYPE: as_json(values)})


def recorded(notebook: Any) -> dict[str, Any]:
    """Return everything that an executed notebook recorded. Later values replace earlier ones."""
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return {name: value for out in outputs for name, value in out.get("data", {}).get(MIME_TYPE, {}).items()}
