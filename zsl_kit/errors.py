"""Errors that the user can mend, and the phrases their messages share."""

import sys
import warnings
from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad data, files or settings. The message names the cause and the remedy."""


class DivergenceError(InputError):
    """The training loss blew up."""


def listed(names: Iterable[object], limit: int = 5) -> str:
    """Quote the first few names.

    >>> listed(["a", "b", "c"], limit=2)
    "'a', 'b' and 1 more"
    """
    quoted = [f"'{name}'" if isinstance(name, str) else str(name) for name in names]
    rest = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """Return the error for a name that is not among ``known``, with the likeliest match."""
    names = {str(each).lower(): str(each) for each in known}
    close = get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean '{names[close[0]]}'?" if close else ""
    return InputError(f"Unknown {kind} {listed([name])}.{hint} Choose from {listed(names.values(), 40)}.")


def plain_warnings() -> None:
    """From now on, show each warning once, as a sentence with no source line. For commands and reports."""
    shown = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            print(f"Warning: {message}", file=sys.stderr)

    warnings.showwarning = show
