"""Tables in, plotly figures out, in one theme."""

from zsl_kit.plots.charts import clouds, heatmap, lines, score_dots
from zsl_kit.plots.maps import latent_map, pictures
from zsl_kit.plots.scores import class_accuracy, score_bars, trade_off_curve
from zsl_kit.plots.theme import show
from zsl_kit.plots.training import loss_curves

__all__ = [
    "class_accuracy",
    "clouds",
    "heatmap",
    "latent_map",
    "lines",
    "loss_curves",
    "pictures",
    "score_bars",
    "score_dots",
    "show",
    "trade_off_curve",
]
