"""Exercises that check themselves.

::

    with check("Exercise 1"):
        expect(double(2), 4, "Multiply by two.")
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from IPython.display import display

from zsl_kit.explore import markup

RIGHT, WRONG, BLANK = "right", "not yet", "not answered"
COLOURS = {RIGHT: "#009e73", WRONG: "#e07000", BLANK: "#8a8a8a"}


class _Verdict(Exception):
    pass


@contextmanager
def check(title: str) -> Iterator[None]:
    """Show whether every ``expect`` inside holds. Whatever goes wrong becomes a hint, and the lesson goes on."""
    try:
        yield
        verdict, hint = RIGHT, "Well done."
    except _Verdict as outcome:
        verdict, hint = outcome.args
    except NameError as error:
        verdict, hint = (
            WRONG,
            f"Python does not know '{error.name}'. Check its spelling, and run the cells above.",
        )
    except Exception as error:
        verdict, hint = WRONG, f"Your code stopped with {type(error).__name__}: {error}"
    style = f"border-left:4px solid {COLOURS[verdict]};padding:1px 10px 5px"
    box = f'<div style="{style}">{markup.heading(f"{title}: {verdict}")}{markup.paragraph(hint)}</div>'
    display({"text/html": markup.page(box), "text/plain": f"{title}: {verdict}. {hint}"}, raw=True)


def expect(answer: Any, wanted: Any, hint: str) -> None:
    """End the check with this hint unless the answer is the wanted one, up to rounding."""
    if answer is None or answer is ...:
        raise _Verdict(
            BLANK, "Write the function above so that it returns its answer. Run it, then this cell."
        )
    got, want = (
        np.asarray(value.detach() if hasattr(value, "detach") else value) for value in (answer, wanted)
    )
    if got.shape != want.shape:
        raise _Verdict(WRONG, f"Expected {_form(want)}, but got {_form(got)}. {hint}")
    numeric = {got.dtype.kind, want.dtype.kind} <= set("fiu")
    if not (np.allclose(got, want, rtol=1e-3, atol=1e-4) if numeric else np.array_equal(got, want)):
        shown = [(values.astype(float).round(3) if numeric else values).tolist() for values in (want, got)]
        raise _Verdict(WRONG, f"Expected {shown[0]}, but got {shown[1]}. {hint}" if want.size <= 8 else hint)


def _form(values: np.ndarray) -> str:
    return f"shape {values.shape}" if values.ndim else "a single value"
