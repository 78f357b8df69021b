"""What the lessons need besides the library."""

from zsl_kit.course.example import write_example
from zsl_kit.course.exercises import check, expect

__all__ = ["check", "expect", "write_example"]
