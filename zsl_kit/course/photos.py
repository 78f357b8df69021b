"""The photos of the two lessons that download them."""

from typing import Any

from zsl_kit.data import Dataset, load_dataset
from zsl_kit.errors import InputError


def load_photos(source: Any, **options: Any) -> Dataset:
    """Call :func:`load_dataset`. If that fails, as it does offline, stop with a message and no traceback."""
    try:
        return load_dataset(source, **options)
    except InputError as error:
        message = (
            f"This lesson cannot go on without its photos. {error} Only lessons 9 and 11 need a download."
        )
        stop = InputError(message)
        stop._render_traceback_ = lambda: [message]  # type: ignore[attr-defined]  # IPython shows this instead
        raise stop from None
