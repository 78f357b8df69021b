"""What the explorers share: layout, redrawing, visible errors, and a still view for batch runs."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ipywidgets as w
import plotly.graph_objects as go
from IPython.display import HTML, display

from zsl_kit.errors import InputError
from zsl_kit.explore import markup
from zsl_kit.plots.theme import CONFIG, show
from zsl_kit.progress import in_batch


def by_label(models: Any) -> dict[str, Any]:
    """Return one model, or a list or dict of them, as a dict."""
    if isinstance(models, Mapping):
        return {str(label): model for label, model in models.items()}
    models = list(models) if isinstance(models, list | tuple) else [models]
    names = [type(model).__name__ for model in models]
    return {name if names.count(name) == 1 else f"{name} {i + 1}": models[i] for i, name in enumerate(names)}


def control(kind: Any, description: str, width: int | None = 230, **options: Any) -> Any:
    """Return a widget whose label is never cut short."""
    style = {} if kind is w.Button else {"description_width": "initial"}
    style |= {"button_width": "auto"} if kind is w.ToggleButtons else {}
    layout = {"width": f"{width}px" if width else "auto", "margin": "2px 16px 2px 0"}
    return kind(description=description, style=style, layout=layout, **options)


class Message:
    """Shown in an explorer's place where it does not apply."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return markup.page(markup.note(self.text))


class Explorer:
    """A question, some controls, charts, and a side panel for what was clicked.

    A subclass makes its controls, calls ``_assemble``, and writes ``refresh``.
    """

    def __init__(self) -> None:
        self.status, self.summary = w.HTML(), w.HTML()
        self.detail = w.HTML(
            layout={"flex": "1 1 270px", "min_width": "0", "max_height": "500px", "overflow": "auto"}
        )
        self.charts: list[Any] = []

    def refresh(self) -> None:
        """Bring the charts and the texts in line with the controls."""
        raise NotImplementedError

    def _chart(self, figure: go.Figure) -> Any:
        if not in_batch():  # each live chart would store 5 MB of script in the executed notebook
            figure = go.FigureWidget(figure)
            figure._config = figure._config | CONFIG
        self.charts.append(figure)
        return figure

    def _redraw(self, chart: Any, figure: go.Figure) -> None:
        """Make a chart show a figure that has the same traces."""
        layout = {key: value for key, value in figure.layout.to_plotly_json().items() if key != "template"}
        with chart.batch_update():
            for old, new in zip(chart.data, figure.data, strict=True):
                old.update(new.to_plotly_json())
            chart.layout.update(layout)

    def _assemble(self, question: str, controls: Iterable[Any], hint: str = "") -> None:
        self.question, self.hint = question, markup.page(markup.note(hint))
        self.controls = list(controls)
        self.detail.value = self.detail.value or self.hint
        for each in self.controls:
            if not isinstance(each, w.Button):
                each.observe(self._guarded(lambda change: self.refresh()), "value")
        if in_batch():
            return
        size = {
            "flex": "2.4 1 560px" if len(self.charts) == 1 else "1 1 45%",
            "min_width": "0",
            "overflow": "hidden",
        }
        body = [w.VBox([chart], layout=size) for chart in self.charts] + [self.detail] * bool(
            self.detail.value and hint
        )
        self.widget = w.VBox(
            [
                w.HTML(markup.page(markup.heading(question))),
                w.Box(self.controls, layout={"flex_flow": "row wrap", "align_items": "flex-end"}),
                self.summary,
                self.status,
                w.Box(body, layout={"flex_flow": "row wrap", "grid_gap": "12px"}),
            ]
        )

    def _guarded(self, handler: Callable[..., None]) -> Callable[..., None]:
        """Wrap a handler, whose errors Jupyter would send to a log that nobody reads."""

        def guarded(*arguments: Any) -> None:
            try:
                handler(*arguments)
                self.status.value = ""
            except Exception as error:
                cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
                self.status.value = markup.page(markup.error(f"The view below is not up to date. {cause}"))
                self.summary.value, self.detail.value = "", self.hint

        return guarded

    def _on_click(self, trace: Any, handler: Callable[[int], None]) -> None:
        """Call ``handler`` with the position of a clicked point in this trace."""
        guarded = self._guarded(handler)
        trace.on_click(lambda _, points, state: guarded(points.point_inds[0]) if points.point_inds else None)

    def _ipython_display_(self) -> None:
        if hasattr(self, "widget"):
            display(self.widget)
            return
        display(HTML(markup.page(markup.heading(self.question)) + self.summary.value))
        for chart in self.charts:
            show(chart)
        if self.detail.value != self.hint:
            display(HTML(self.detail.value))
