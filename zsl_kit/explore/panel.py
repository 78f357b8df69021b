"""What the explorers share: layout, finding a class, visible errors, and a still view for batch runs."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ipywidgets as w
from IPython.display import HTML, display

from zsl_kit.data import Dataset
from zsl_kit.errors import InputError
from zsl_kit.explore import markup
from zsl_kit.explore.chart import Chart, Handler
from zsl_kit.plots.theme import show
from zsl_kit.progress import in_batch


def by_label(models: Any) -> dict[str, Any]:
    """Return one model, or a list or dict of them, as a dict."""
    if isinstance(models, Mapping):
        return {str(label): model for label, model in models.items()}
    models = list(models) if isinstance(models, list | tuple) else [models]
    names = [type(model).__name__ for model in models]
    return {name if names.count(name) == 1 else f"{name} {i + 1}": models[i] for i, name in enumerate(names)}


def control(kind: Any, description: str, width: int | None = 230, **options: Any) -> Any:
    """Return a widget whose label is never cut short.

    Sliders must step through whole numbers or a list of options. The browser rounds a FloatSlider's value to
    its steps and reports that as a move, though nobody touched it.
    """
    style = {} if kind is w.Button else {"description_width": "initial"}
    style |= {"button_width": "auto"} if kind is w.ToggleButtons else {}
    layout = {"width": f"{width}px" if width else "auto", "max_width": "100%", "margin": "2px 4px 2px 0"}
    return kind(description=description, style=style, layout=layout, **options)


def matching(query: str, names: Iterable[Any]) -> list[Any]:
    """Return the name that is the query, or else all that hold its words, in any order and letter case.

    >>> matching("brown creeper", ["028.Brown_Creeper", "149.Brown_Thrasher"])
    ['028.Brown_Creeper']
    >>> matching("ba", ["ba", "bak"]), matching("BA", ["ba", "bak"]), matching("b", ["ba", "bak"])
    (['ba'], ['ba'], ['ba', 'bak'])
    """

    def words(name: Any) -> list[str]:
        return re.sub(r"[_.,-]", " ", str(name)).casefold().split()

    names, wanted = list(names), words(query)
    return (
        [name for name in names if str(name) == query]
        or [name for name in names if wanted and words(name) == wanted]
        or [name for name in names if wanted and all(word in " ".join(words(name)) for word in wanted)]
    )


def protocol_note(model: Any, data: Dataset) -> str:
    """Say what a transductive model saw of the samples that it is scored on. An inductive one saw nothing."""
    protocol = model.protocol(data)
    return "" if protocol == "inductive" else f"These scores are {protocol}."


def row(children: Iterable[Any], **layout: Any) -> w.Box:
    """Return widgets side by side, or under each other where the page is narrow."""
    return w.Box(
        list(children),
        layout={"flex_flow": "row wrap", "overflow": "visible", "grid_gap": "0 12px", **layout},
    )


def column(children: Iterable[Any], width: int, grow: float = 1) -> w.VBox:
    """Return a part of a :func:`row`, which wants this width and takes this share of any more."""
    return w.VBox(
        list(children), layout={"flex": f"{grow} 1 {width}px", "min_width": "0", "overflow": "hidden"}
    )


class Message:
    """Shown in an explorer's place where it does not apply."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return markup.page(markup.note(self.text))


class Explorer:
    """A question, some controls, charts, and a side panel for what was clicked or found.

    A subclass makes its controls and charts, writes ``refresh``, and calls ``_assemble``. Every event changes
    the explorer's state and then calls ``refresh``, which draws everything from that state. So no part of the
    view can lag behind another.
    """

    def __init__(self, classes: Iterable[Any] = ()) -> None:
        self.status, self.summary, self.detail, self._misspelt = (w.HTML() for _ in range(4))
        self.charts: list[Chart] = []
        self.classes = list(classes)
        options = [str(name) for name in self.classes]
        self.find = control(
            w.Combobox, "Find a class", 310, options=options, placeholder="any part of its name"
        )
        self._quiet = False

    @property
    def found(self) -> list[Any]:
        """The classes that match what is typed into the box ``find``."""
        return matching(self.find.value, self.classes)

    def show_class(self, name: Any) -> None:
        """Find a class, as if its name had been typed."""
        self.find.value = str(name)

    def refresh(self) -> None:
        """Bring the charts and the texts in line with the controls."""
        raise NotImplementedError

    def _chart(self, **handlers: Handler) -> Chart:
        self.charts.append(Chart(**{event: self._guarded(each) for event, each in handlers.items()}))
        return self.charts[-1]

    def _body(self) -> list[Any]:
        """Return what stands under the controls."""
        width, grow = (560, 2.4) if len(self.charts) == 1 else (400, 1)
        panel = [column([self.detail], 270)] if self.detail.value else []
        return [self.summary, row([column([chart], width, grow) for chart in self.charts] + panel)]

    def _assemble(self, question: str, controls: Iterable[Any]) -> None:
        self.question = question
        self.controls = [self.find, *controls] if self.classes else list(controls)
        self.refresh()
        for each in self.controls:
            if not isinstance(each, w.Button):
                self._watch(each)
        heading = w.HTML(markup.page(markup.heading(question)))
        controls = row([*self.controls, self._misspelt], align_items="center")
        self.widget = w.VBox([heading, controls, self.status, *self._body()])

    def _watch(self, widget: Any) -> None:
        refresh = self._guarded(lambda: self.refresh())
        widget.observe(lambda change: None if self._quiet else refresh(), "value")

    def _set(self, widget: Any, **traits: Any) -> None:
        """Change a control without that counting as the user's doing."""
        before, self._quiet = self._quiet, True
        try:
            for name, value in traits.items():
                setattr(widget, name, value)
        finally:
            self._quiet = before

    def _guarded(self, handler: Callable[..., None]) -> Callable[..., None]:
        """Wrap a handler, whose errors Jupyter would send to a log that nobody reads."""

        def guarded(*arguments: Any) -> None:
            try:
                self.status.value = ""
                handler(*arguments)
            except Exception as error:
                cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
                self.status.value = markup.page(markup.error(f"The view below is not up to date. {cause}"))
                self.summary.value = self.detail.value = ""
            missing = self.find.value.strip() and not self.found
            self._misspelt.value = (
                markup.page(markup.note("No class here has such a name.")) if missing else ""
            )

        return guarded

    def _ipython_display_(self) -> None:
        if not in_batch():
            display(self.widget)
            return
        display(HTML(markup.page(markup.heading(self.question)) + self.summary.value))
        for chart in self.charts:
            if chart.figure.data:
                show(chart.figure)
        if self.detail.value:
            display(HTML(self.detail.value))
