"""How much should seen classes be held back?"""

from functools import partial
from typing import Any

import ipywidgets as w

from zsl_kit.analysis.scores import at_penalty, penalty_range, trade_off
from zsl_kit.data import Dataset
from zsl_kit.evaluation import scored_test_set
from zsl_kit.explore import markup
from zsl_kit.explore.panel import Explorer, Message, control
from zsl_kit.inspection.sampling import thinned
from zsl_kit.plots.scores import trade_off_curve

MAX_SAMPLES = 20_000


class CalibrationExplorer(Explorer):
    """See :func:`calibration`. ``point`` has U, S and H at the slider's penalty."""

    def __init__(self, model: Any, data: Dataset) -> None:
        super().__init__()
        shown, self._sampling = thinned(data, MAX_SAMPLES)
        self.curve = trade_off(*scored_test_set(model, shown))
        low, high = penalty_range(self.curve, model.penalty_)
        limits = {"min": low, "max": high, "step": (high - low) / 400, "readout_format": ".3g"}
        self.penalty = control(w.FloatSlider, "Penalty on seen classes", 620, value=model.penalty_, **limits)
        chart = self._chart(trade_off_curve(self.curve, model.penalty_, cursor=True))
        for trace in chart.data[:-1]:
            self._on_click(trace, partial(self._clicked, trace))
        self.refresh()
        self._assemble("How much should seen classes be held back?", [self.penalty])

    def _clicked(self, trace: Any, position: int) -> None:
        self.penalty.value = float(trace.customdata[position][0])

    def refresh(self) -> None:
        self.point = at_penalty(self.curve, self.penalty.value)
        with self.charts[0].batch_update():
            self.charts[0].data[-1].update(x=[self.point.u], y=[self.point.s])
        self.summary.value = markup.page(
            markup.figures({key.upper(): f"{self.point[key]:.1f}" for key in "ush"}),
            markup.note(
                f"The best in hindsight looks at the test labels, so it is no honest score. {self._sampling}"
            ),
        )


def calibration(model: Any, data: Dataset) -> CalibrationExplorer | Message:
    """Drag the penalty on seen classes, and watch U, S and H move. The model itself is not changed."""
    if not (len(data.test_seen) and len(data.test_unseen)):
        return Message(
            "The trade-off needs test samples of both seen and unseen classes, as data.held_out() has."
        )
    return CalibrationExplorer(model, data)
