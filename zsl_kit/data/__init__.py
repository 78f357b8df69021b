"""Data sets, their loaders, and splits that hold out whole classes."""

from zsl_kit.data.dataset import Dataset, Split
from zsl_kit.data.load import load_dataset
from zsl_kit.data.splits import HeldOutClasses

__all__ = ["Dataset", "HeldOutClasses", "Split", "load_dataset"]
