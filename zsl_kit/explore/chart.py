"""A plotly chart as a widget whose whole state is the current figure."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import plotly.graph_objects as go
import traitlets
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from zsl_kit.plots.theme import CONFIG
from zsl_kit.progress import in_batch

Handler = Callable[[list[Any]], None]


class Chart(anywidget.AnyWidget):
    """Show ``figure``, and pass the ``customdata`` of clicked or lassoed points to the ``handlers``.

    The page keeps no state of its own but the zoom, so a reloaded page shows what the kernel holds. Points
    are known by their ``customdata``, not by their position, which a redraw may have changed meanwhile.
    """

    _esm = Path(__file__).with_suffix(".js").read_text()
    spec = traitlets.Unicode().tag(sync=True)

    def __init__(self, **handlers: Handler) -> None:
        super().__init__()
        self.handlers, self.figure, self._revision = handlers, go.Figure(), 0
        self.on_msg(self._received)

    def show(self, figure: go.Figure) -> None:
        """Replace the figure. The user's zoom stays for as long as its ``uirevision`` does."""
        self.figure = figure
        if in_batch():  # nobody sees the widget, and its state would be stored in the executed notebook
            return
        spec, (buttons,) = figure.to_dict(), CONFIG["modeBarButtons"]
        if "select" in self.handlers:
            # A new selectionrevision makes plotly drop the user's outline, and light what the figure says.
            self._revision += 1
            spec["layout"] |= {"selectionrevision": self._revision, "selections": []}
        else:
            buttons = [button for button in buttons if button != "lasso2d"]
        self.spec = to_json_plotly(
            spec | {"config": CONFIG | {"responsive": False, "modeBarButtons": [buttons]}}
        )

    def _received(self, _: Any, message: dict[str, Any], buffers: Any) -> None:
        if message["event"] == "script":
            self.send({}, [get_plotlyjs().encode()])
        elif handler := self.handlers.get(message["event"]):
            handler(message["keys"])
