"""The sizes past which work is refused, before it allocates anything."""

from zsl_kit.errors import InputError

MAX_VALUES = 10**9  # in any one array, which is 4 GB
MAX_SQUARE = 12_000  # the side of a matrix that must be decomposed


def check_array(rows: int, columns: int, what: str, remedy: str) -> None:
    """Refuse an array of this shape if it is too large."""
    if int(rows) * int(columns) > MAX_VALUES:
        raise InputError(
            f"Too large: {what} make {rows:,} x {columns:,} values, and the limit is {MAX_VALUES:,}. {remedy}"
        )


def check_square(side: int, what: str, remedy: str) -> None:
    """Refuse to decompose a matrix with this side if it is too large."""
    if side > MAX_SQUARE:
        raise InputError(f"Too large: there are {side:,} {what}, and the limit is {MAX_SQUARE:,}. {remedy}")
