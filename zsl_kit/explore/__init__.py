"""Widgets that each answer one question about a fitted model. Under papermill they show as plain figures."""

from zsl_kit.explore.calibration_panel import calibration
from zsl_kit.explore.class_panel import classes
from zsl_kit.explore.gallery import samples
from zsl_kit.explore.generator_panel import generator
from zsl_kit.explore.hubness_panel import hubness
from zsl_kit.explore.latent_panel import latent
from zsl_kit.explore.live import live_loss
from zsl_kit.explore.pseudo_label_panel import pseudo_labels

__all__ = [
    "calibration",
    "classes",
    "generator",
    "hubness",
    "latent",
    "live_loss",
    "pseudo_labels",
    "samples",
]
