"""A result in a few plain sentences: how good, against chance, and how sure. For the terminal and the report."""

import re
import textwrap
from collections import Counter
from typing import Any

WIDTH = 100
PRETRAINING = (
    "The backbone may have met the unseen classes in its pretraining, so they are unseen only in this data."
)


def alarm(result: dict[str, Any]) -> str:
    """Return what must be said before any score, if the model has learnt nothing that carries over."""
    if result["beats_chance"] is not False:
        return ""
    return (
        "On held-out classes, this model is no better than chance, as far as this data can tell. Do not rely on "
        "what it says of unseen classes: their descriptions may not show in these features, or there may be too "
        "few classes to learn from."
    )


def verdict(result: dict[str, Any]) -> list[str]:
    """Return paragraphs that say what the scores mean."""
    if result["scores"] is None:
        paragraphs = [
            "The data has no labelled samples, so nothing is known of this model's accuracy. "
            "To measure it, put some in a folder test/."
        ]
    else:
        paragraphs = [_how_good(result), _how_sure(result)]
    return [*paragraphs, _names(result)] if result["uses_names"] else paragraphs


def for_terminal(result: dict[str, Any]) -> str:
    """Return the alarm, if there is one, a table of the scores, and the verdict."""
    blocks = [textwrap.fill(alarm(result), WIDTH)]
    if result["traits"]:
        kinds = Counter(re.split("[,:;]", how)[0] for how in result["traits"].values())
        blocks.append(
            f"Trait columns (the report lists each): {', '.join(f'{k}: {n}' for k, n in kinds.items())}"
        )
    if result["scores"]:
        title = f"{result['model']} on {result['dataset']}, mean per-class accuracy in percent"
        blocks.append(f"{title} ({result['protocol']})\n{_table(result)}")
    blocks += [textwrap.fill(paragraph, WIDTH) for paragraph in verdict(result)]
    return "\n\n".join(filter(None, blocks))


def _table(result: dict[str, Any]) -> str:
    interval = result["interval"] or {}
    rows = {
        "estimate" if result["spread"] else "score": result["scores"],
        "90% from": {key: bounds[0] for key, bounds in interval.items()},
        "to": {key: bounds[1] for key, bounds in interval.items()},
        "before the pool": result["inductive_scores"],
        "untrained": result["baseline"],
        "chance": result["chance"],
    }
    keys = ("t1", "u", "s", "h")
    lines = [" " * 15 + "".join(f"{key.upper():>7}" for key in keys)]
    for name, scores in rows.items():
        if scores:
            cells = ("-" if scores.get(key) is None else f"{scores[key]:.1f}" for key in keys)
            lines.append(f"{name:15}" + "".join(f"{cell:>7}" for cell in cells))
    return "\n".join(lines)


def _percent(result: dict[str, Any], key: str) -> str:
    bounds = (result["interval"] or {}).get(key) or [None]
    between = "" if None in bounds else f" (probably {bounds[0]:.0f} to {bounds[1]:.0f})"
    return f"{result['scores'][key]:.0f}%{between}"


def _how_good(result: dict[str, Any]) -> str:
    scores, chance = result["scores"], result["chance"]
    parts = {"s": "of seen classes", "u": "of unseen classes"}
    measured = [
        f"{_percent(result, key)} of the samples {what}"
        for key, what in parts.items()
        if scores[key] is not None
    ]
    sentences = [
        f"Choosing among all classes, the model rightly names {', and '.join(measured)}.",
        f"Guessing would get {chance['u']:.3g}%.",
    ]
    if scores["t1"] is not None and chance["t1"] is not None:
        sentences.append(
            f"Told that a sample is of an unseen class, it gets {_percent(result, 't1')} right, "
            f"where guessing would get {chance['t1']:.3g}%."
        )
    return " ".join(sentences)


def _how_sure(result: dict[str, Any]) -> str:
    if result["spread"]:
        return (
            "These are estimates. The data has no test set, so the seen classes took turns at playing unseen "
            "ones. The ranges are 90% intervals, and the real unseen classes may be easier or harder."
        )
    counts = result["tested"]
    where = "" if result["split"] is None else ", in one fresh split of the classes"
    ending = "Other unseen classes would move the scores further."
    if result["scores"]["u"] is None:
        ending = "None of the samples is of an unseen class, so the test says nothing about those."
    return (
        f"This was measured on {counts['samples']:,} samples of {counts['classes']:,} classes{where}. "
        f"The ranges are 90% intervals for these same classes. {ending}"
    )


def _names(result: dict[str, Any]) -> str:
    if not (baseline := result["baseline"]):
        return f"This is the untrained baseline, which gives each sample the nearest name. {PRETRAINING}"
    parts = {"s": "of seen classes", "u": "of unseen ones"}
    measured = [f"{baseline[key]:.0f}% {what}" for key, what in parts.items() if baseline[key] is not None]
    sentence = f"With no training, the classes' names alone get {' and '.join(measured)} right"
    if baseline["h"] is not None:
        sentence += f", which makes H {baseline['h']:.1f} against this model's {result['scores']['h']:.1f}"
    return f"{sentence}. {PRETRAINING}"
