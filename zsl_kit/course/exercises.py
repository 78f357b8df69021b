"""Exercises that check themselves.

::

    with check("Exercise 1"):
        expect(call(double, 3), 6, "Multiply by two.", (9, "That is the square."))
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display

from zsl_kit.explore import markup

RIGHT, WRONG, BLANK = "right", "not yet", "not answered"
COLOURS = {RIGHT: "#009e73", WRONG: "#e07000", BLANK: "#8a8a8a"}
MOST_SHOWN = 24  # values of an array; a larger one is shown by its shape


@dataclass(frozen=True)
class Call:
    """A function and its arguments, kept apart so that a hint can show what went in."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def run(self) -> Any:
        """Call the function on copies, so that a learner's code cannot change the lesson's data."""
        return self.function(*deepcopy(self.arguments))

    def __str__(self) -> str:
        values = [_shown(value) for value in self.arguments]
        names = list(inspect.signature(self.function).parameters)
        if len(names) == len(values):
            values = [f"{name}={value}" for name, value in zip(names, values, strict=True)]
        return f"{self.function.__name__}({', '.join(values)})"


def call(function: Callable[..., Any], *arguments: Any) -> Call:
    """Return a call for :func:`expect` to make."""
    return Call(function, arguments)


class _Verdict(Exception):
    def __init__(self, verdict: str, hint: str, facts: dict[str, str] | None = None) -> None:
        self.verdict, self.hint, self.facts = verdict, hint, facts or {}


@contextmanager
def check(title: str) -> Iterator[None]:
    """Show whether every ``expect`` inside holds. Whatever goes wrong becomes a hint, and the lesson goes on.

    Code after the last ``expect`` runs only for a right answer, so it can put that answer to work.
    """
    try:
        yield
        outcome = _Verdict(RIGHT, "Well done.")
    except _Verdict as verdict:
        outcome = verdict
    except Exception as error:
        outcome = _Verdict(WRONG, _name_hint(error) or f"Your code stopped with {_described(error)}")
    heading = f"{title}: {outcome.verdict}"
    facts = [f"{name}: {value}" for name, value in outcome.facts.items()]
    body = "".join(f'<div style="font-family:monospace">{markup.paragraph(fact)}</div>' for fact in facts)
    style = f"border-left:4px solid {COLOURS[outcome.verdict]};padding:1px 10px 5px"
    box = f'<div style="{style}">{markup.heading(heading)}{body}{markup.paragraph(outcome.hint)}</div>'
    plain = ". ".join([heading, *facts, outcome.hint])
    display(
        {"text/html": markup.page(box), "text/plain": plain}, metadata={"verdict": outcome.verdict}, raw=True
    )


def expect(answer: Any, wanted: Any, hint: str, *slips: tuple[Any, str]) -> None:
    """End the check unless the answer is the wanted one, up to rounding.

    Parameters
    ----------
    answer : a value, or a :func:`call`
        With a call, the learner also sees its input.
    hint : str
        What to say if nothing more is known about the mistake.
    slips : pairs of a value and a hint
        The answers that likely mistakes give, each with what to say about it.
    """
    facts = {"Input": str(answer)} if isinstance(answer, Call) else {}
    facts["Expected"] = _shown(wanted)
    try:
        answer = answer.run() if isinstance(answer, Call) else answer
    except Exception as error:
        raise _Verdict(WRONG, _name_hint(error) or hint, facts | {"Got": _described(error)}) from None
    if answer is None or answer is ...:
        raise _Verdict(
            BLANK, "Write the function above so that it returns its answer. Run it, then this cell."
        )
    if not _same(answer, wanted):
        fitting = (text for value, text in (*slips, *_common_slips(wanted)) if _same(answer, value))
        raise _Verdict(WRONG, next(fitting, hint), facts | {"Got": _shown(answer)})


def _common_slips(wanted: Any) -> Iterator[tuple[Any, str]]:
    """Yield the wrong answers that any exercise can get, with their hints."""
    want = _array(wanted)
    if want.dtype.kind == "b":
        yield ~want, "Every True is a False and every False a True. Turn the condition round."
    if want.dtype.kind in "fiu":
        yield want / 100, "That is right as a fraction. Multiply by 100 to give it in percent."
        yield want * 100, "That is 100 times too large."
        yield -want, "The size is right, but the sign is not."
    if want.ndim == 2:
        yield want.T, "The values are right, but rows and columns are exchanged."


def _array(value: Any) -> np.ndarray:
    if isinstance(value, list | tuple):
        value = [_array(item) for item in value]
    return np.asarray(value.detach() if hasattr(value, "detach") else value)


def _same(answer: Any, wanted: Any) -> bool:
    got, want = _array(answer), _array(wanted)
    if {got.dtype.kind, want.dtype.kind} <= set("fiu") and got.shape == want.shape:
        return np.allclose(got, want, rtol=1e-3, atol=1e-4)
    return (got.dtype.kind == "b") == (want.dtype.kind == "b") and np.array_equal(got, want)


def _shown(value: Any) -> str:
    """Return a short text for an argument or an answer."""
    if callable(value):
        return getattr(value, "__name__", type(value).__name__)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {_shown(item)}" for name, item in value.items()) + "}"
    if isinstance(value, pd.DataFrame) and value.size <= MOST_SHOWN:
        return f"a table with the columns {_shown(value.to_dict('list'))}"
    values = _array(value)
    if values.size > MOST_SHOWN:
        return f"an array of shape {values.shape}"
    return repr((values.astype(float).round(3) if values.dtype.kind == "f" else values).tolist())


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def _name_hint(error: Exception) -> str | None:
    if isinstance(error, NameError):
        return f"Python does not know '{error.name}'. Check its spelling, and run the cells above."
    return None
