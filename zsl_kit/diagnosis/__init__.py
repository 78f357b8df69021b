"""Find out which classes fail and why, and which traits or rows of a trait table are to blame."""

from zsl_kit.diagnosis.mistakes import Predictions, confusions, likely_rivals
from zsl_kit.diagnosis.traits import TraitCheck, check_traits

__all__ = ["Predictions", "TraitCheck", "check_traits", "confusions", "likely_rivals"]
