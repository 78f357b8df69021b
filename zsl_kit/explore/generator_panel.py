"""What does the model imagine for these attributes?"""

from typing import Any

import ipywidgets as w
import numpy as np
from sklearn.utils.validation import check_is_fitted

from zsl_kit.data import Dataset
from zsl_kit.explore import markup
from zsl_kit.explore.panel import Explorer, Message, control
from zsl_kit.inspection.imagination import Imagination
from zsl_kit.inspection.reading import readable_traits
from zsl_kit.plots.classes import class_counts


class GeneratorExplorer(Explorer):
    """See :func:`generator`. ``attributes`` is the row being imagined, and ``edits`` what was changed in it."""

    def __init__(self, model: Any, data: Dataset) -> None:
        super().__init__(model.classes_.tolist())
        self.view = Imagination(model, data)
        self.edits: dict[int, float] = {}
        classes = sorted(zip(model.seen_, self.classes, strict=True))
        options = [(f"{name} ({'seen' if seen else 'unseen'})", name) for seen, name in classes]
        self.first = control(w.Dropdown, "Class", 290, options=options)
        self.second = control(w.Dropdown, "Blend with", 310, options=options, index=1)
        self.blend = control(w.IntSlider, "Blend, %", 310)
        traits = readable_traits(data)
        columns = [(str(name), i) for i, name in enumerate(model.attributes_.columns) if name in traits]
        self.attribute = control(w.Dropdown, "Edit", 290, options=columns)
        self.value = control(w.IntSlider, "Value, % of its range", 340)
        self.reset = control(w.Button, "Undo edits", 110)
        self.find.observe(self._find, "value")
        self.first.observe(self._start_afresh, "value")
        self.value.observe(self._edit, "value")
        self.reset.on_click(self._guarded(self._undo))
        self._chart(click=self._clicked)
        editing = [self.attribute, self.value, self.reset] if columns else []
        self._assemble(
            "What does the model imagine for these attributes?",
            [self.first, self.second, self.blend, *editing],
        )

    def refresh(self) -> None:
        self.attributes = self.view.row(
            self.first.value, self.second.value, self.blend.value / 100, self.edits
        )
        rows, counts = self.view.nearest_real(self.attributes)
        caption = f"of the {len(rows)} nearest real samples (click to blend with a class)"
        self.charts[0].show(class_counts(counts, caption, lit=self.first.value))
        pictures = [markup.picture(image, name, 76) for name, image in self.view.pictures(self.attributes)]
        edited = ", ".join(f"{self.attributes.index[i]} = {each:.3g}" for i, each in self.edits.items())
        notes = [
            self._show_value() if self.attribute.options else "",
            f"Edited: {edited}." if edited else "",
            self.view.sampling,
        ]
        self.summary.value = markup.page(*pictures, markup.note(" ".join(notes).strip()))
        self.detail.value = markup.page(
            markup.note("Nearest real samples"), markup.gallery(self.view.samples, rows[:12])
        )

    def _show_value(self) -> str:
        """Point the slider at the chosen attribute's value, and return a sentence that gives it."""
        column = self.attribute.value
        value, (low, high) = self.attributes.iloc[column], self.view.limits(column)
        self._set(self.value, value=round(100 * (value - low) / (high - low)))
        return f"{self.attribute.label} is {value:.3g}, in a range from {low:.3g} to {high:.3g}."

    def _find(self, change: Any) -> None:
        if found := self.found:
            self._set(self.first, value=found[0])

    def _start_afresh(self, change: Any) -> None:
        self.edits.clear()
        if not self._quiet:
            self._set(self.find, value="")

    def _edit(self, change: Any) -> None:
        if not self._quiet:
            limits = self.view.limits(self.attribute.value)
            self.edits[self.attribute.value] = float(np.interp(change.new, (0, 100), limits))

    def _undo(self, button: Any) -> None:
        self.edits.clear()
        self.refresh()

    def _clicked(self, names: list[Any]) -> None:
        for name in names:
            self.second.value = name


def generator(model: Any, data: Dataset) -> GeneratorExplorer | Message:
    """Pick, blend or edit attributes, and see the pictures that the model imagines or the nearest real samples."""
    check_is_fitted(model)
    if not hasattr(model, "sample"):
        return Message(f"{type(model).__name__} does not generate samples. Try Kriging, DGDI or IBVAE.")
    return GeneratorExplorer(model, data)
