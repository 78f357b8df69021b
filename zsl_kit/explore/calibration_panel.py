"""How much should seen classes be held back?"""

from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from zsl_kit.analysis.scores import at_penalty, penalty_range, trade_off
from zsl_kit.data import Dataset
from zsl_kit.errors import listed
from zsl_kit.evaluation import scored_test_set
from zsl_kit.explore import markup
from zsl_kit.explore.folds import ByFold, by_fold
from zsl_kit.explore.panel import Explorer, Message, by_label, control, protocol_note
from zsl_kit.inspection.sampling import thinned
from zsl_kit.plots.scores import trade_off_curve

MAX_SAMPLES = 20_000
STOPS = 150
HINDSIGHT = "The best in hindsight looks at the test labels, so it is no honest score."


class CalibrationExplorer(Explorer):
    """See :func:`calibration`. ``point`` has U, S and H at the slider's penalty."""

    def __init__(self, models: dict[str, Any], data: Dataset) -> None:
        (self.model,) = models.values()
        shown, sampling = thinned(data, MAX_SAMPLES)
        self._notes = [HINDSIGHT, protocol_note(self.model, data), sampling]
        self._scores, self._true, self._seen = scored_test_set(self.model, shown)
        super().__init__(self.model.classes_[np.unique(self._true)].tolist())
        self.curve, own = trade_off(self._scores, self._true, self._seen), float(self.model.penalty_)
        stops = {f"{each:.4g}": float(each) for each in np.linspace(*penalty_range(self.curve, own), STOPS)}
        labels = {penalty: label for label, penalty in stops.items()}
        best = float(self.curve.penalty[self.curve.h.idxmax()])
        labels |= {best: f"{best:.4g} (hindsight)", own: f"{own:.4g} (the model's)", 0.0: "0 (none)"}
        self._stops = np.array(sorted(labels))
        options = [(labels[penalty], penalty) for penalty in sorted(labels)]
        self.penalty = control(w.SelectionSlider, "Penalty on seen classes", 620, options=options, value=own)
        self._chart(click=self._clicked)
        self._assemble("How much should seen classes be held back?", [self.penalty])

    def _clicked(self, points: list[list[float]]) -> None:
        for penalty, _ in points:
            self.penalty.index = int(np.abs(self._stops - penalty).argmin())

    def _curve_of(self, classes: list[Any]) -> pd.DataFrame:
        """Return the trade-off in which these classes alone stand for their side, the seen or the unseen."""
        chosen, seen = np.isin(self.model.classes_, classes)[self._true], self._seen[self._true]
        rows = chosen | ~np.isin(seen, seen[chosen])
        return trade_off(self._scores[rows], self._true[rows], self._seen)

    def refresh(self) -> None:
        penalty, found = self.penalty.value, self.found
        self.point = at_penalty(self.curve, penalty)
        notes, lit = list(self._notes), None
        if found:
            names, curve = lit = listed(found, 1), self._curve_of(found)
            point, seen = at_penalty(curve, penalty), self._seen[np.isin(self.model.classes_, found)]
            sides = {False: f"{point.u:.1f}% (unseen)", True: f"{point.s:.1f}% (seen)"}
            accuracy = " and ".join(sides[side] for side in np.unique(seen))
            notes.insert(0, f"At this penalty, the accuracy on {names} is {accuracy}.")
        self.charts[0].show(trade_off_curve(self.curve, self.model.penalty_, cursor=penalty, lit=lit))
        self.summary.value = markup.page(
            markup.figures({key.upper(): f"{self.point[key]:.1f}" for key in "ush"}),
            markup.note(" ".join(notes).strip()),
        )


def calibration(model: Any, data: Dataset) -> Explorer | ByFold | Message:
    """Drag the penalty on seen classes, and watch U, S and H move. The model itself is not changed.

    Data that lacks test samples of seen or of unseen classes is shown by held-out fold.
    """
    if len(data.test_seen) and len(data.test_unseen):
        return CalibrationExplorer(by_label(model), data)
    return by_fold(CalibrationExplorer, by_label(model), data)
