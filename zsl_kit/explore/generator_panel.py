"""What does the model imagine for these attributes?"""

from typing import Any

import ipywidgets as w

from zsl_kit.data import Dataset
from zsl_kit.explore import markup
from zsl_kit.explore.panel import Explorer, Message, control
from zsl_kit.inspection.imagination import Imagination
from zsl_kit.plots.maps import class_counts


class GeneratorExplorer(Explorer):
    """See :func:`generator`. ``attributes`` is the row being imagined, and ``edits`` what was changed in it."""

    def __init__(self, model: Any, data: Dataset) -> None:
        super().__init__()
        self.view = Imagination(model, data)
        self.edits: dict[int, float] = {}
        self._syncing = False
        classes = sorted(zip(model.seen_, model.classes_.tolist(), strict=True))
        options = [(f"{name} ({'seen' if seen else 'unseen'})", name) for seen, name in classes]
        self.first = control(w.Dropdown, "Class", 290, options=options)
        self.second = control(w.Dropdown, "Blend with", 310, options=options, index=1)
        self.blend = control(w.FloatSlider, "Blend", 280, min=0, max=1, step=0.05, readout_format=".0%")
        columns = [(str(name), i) for i, name in enumerate(model.attributes_.columns)]
        self.attribute = control(w.Dropdown, "Edit", 290, options=columns)
        self.value = control(w.FloatSlider, "Value", 310, readout_format=".3g")
        self.reset = control(w.Button, "Undo edits", 110)
        self.value.observe(self._edit, "value")
        self.first.observe(lambda _: self.edits.clear(), "value")
        self.reset.on_click(self._guarded(self._undo))
        self._on_click(self._chart(self._figure()).data[0], self._clicked)
        controls = [self.first, self.second, self.blend, self.attribute, self.value, self.reset]
        self._assemble("What does the model imagine for these attributes?", controls, "Pick a class.")

    def refresh(self) -> None:
        if not self._syncing:
            self._redraw(self.charts[0], self._figure())

    def _edit(self, change: Any) -> None:
        if not self._syncing:
            self.edits[self.attribute.value] = change.new

    def _undo(self, button: Any) -> None:
        self.edits.clear()
        self.refresh()

    def _clicked(self, position: int) -> None:
        self.second.value = self._counts.index.tolist()[position]

    def _figure(self) -> Any:
        self.attributes = self.view.row(self.first.value, self.second.value, self.blend.value, self.edits)
        self._show_value()
        rows, self._counts = self.view.nearest_real(self.attributes)
        pictures = [markup.picture(image, name, 76) for name, image in self.view.pictures(self.attributes)]
        edited = ", ".join(f"{self.attributes.index[i]} = {value:.3g}" for i, value in self.edits.items())
        self.summary.value = markup.page(
            *pictures, markup.note(f"{edited and f'Edited: {edited}. '}{self.view.sampling}")
        )
        self.detail.value = markup.page(
            markup.note("Nearest real samples"), markup.gallery(self.view.samples, rows[:15])
        )
        return class_counts(
            self._counts, f"of the {len(rows)} nearest real samples (click to blend with a class)"
        )

    def _show_value(self) -> None:
        """Point the value slider at the chosen attribute, without that counting as an edit."""
        low, high = self.view.limits(self.attribute.value)
        self._syncing = True
        with self.value.hold_trait_notifications():
            self.value.min, self.value.max, self.value.step = low, high, (high - low) / 100
            self.value.value = self.attributes.iloc[self.attribute.value]
        self._syncing = False


def generator(model: Any, data: Dataset) -> GeneratorExplorer | Message:
    """Pick, blend or edit attributes, and see the pictures that the model imagines or the nearest real samples."""
    model._require_fit()
    if not hasattr(model, "sample"):
        return Message(f"{type(model).__name__} does not generate samples. Try Kriging, DGDI or IBVAE.")
    return GeneratorExplorer(model, data)
