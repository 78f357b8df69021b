"""What the lessons need besides the library."""

from zsl_kit.course.example import write_example
from zsl_kit.course.exercises import call, check, expect
from zsl_kit.course.photos import load_photos
from zsl_kit.course.tensors import Tensors
from zsl_kit.course.workspace import workspace
from zsl_kit.errors import plain_warnings
from zsl_kit.progress import progress

__all__ = [
    "Tensors",
    "call",
    "check",
    "expect",
    "load_photos",
    "plain_warnings",
    "progress",
    "workspace",
    "write_example",
]
