"""What the lessons need besides the library."""

from zsl_kit.course.example import write_example
from zsl_kit.course.exercises import check, expect
from zsl_kit.errors import plain_warnings
from zsl_kit.progress import progress

__all__ = ["check", "expect", "plain_warnings", "progress", "write_example"]
