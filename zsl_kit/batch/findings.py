"""The parts of an experiment's report. Each method displays one, or nothing where it does not apply."""

import html
import shlex
from collections.abc import Callable
from functools import cached_property
from typing import Any

import pandas as pd
from IPython.display import HTML, display

from zsl_kit import plots
from zsl_kit.analysis.scores import trade_off
from zsl_kit.batch.experiment import Experiment
from zsl_kit.batch.verdict import alarm, verdict
from zsl_kit.diagnosis import Predictions, check_traits, likely_rivals
from zsl_kit.errors import InputError
from zsl_kit.evaluation import scored_test_set
from zsl_kit.explore.markup import picture
from zsl_kit.inspection.atlas import Atlas
from zsl_kit.inspection.imagination import real_beside_generated

WEAKEST, PORTRAITS, MIXUPS, ROWS = 12, 6, 4, 8  # how many classes, photos, mix-ups and rows are unfolded
PROSE = ("meaning", "doubtful", "parted_by")  # columns that go under their row, so that a table fits a phone
PHOTO = 108
CLASS_COLUMNS = {
    "accuracy": "named right, %",
    "accuracy_hidden": "when hidden, %",
    "rival": "most often taken for",
    "samples": "samples",
}


class Findings:
    """An experiment and its ``result``, laid out for the person who owns the data."""

    def __init__(self, experiment: Experiment, result: dict[str, Any]) -> None:
        self.experiment, self.result = experiment, result
        self.model, self.data = experiment.model, experiment.data

    @cached_property
    def predictions(self) -> Predictions:
        """Every trial's predictions, pooled."""
        return Predictions.of(self.experiment.trials, self.data)

    def summary(self) -> None:
        """How good the model is, in sentences and then in the field's scores."""
        warning = alarm(self.result)
        warning = warning and f'<p role="alert"><b>{html.escape(warning)}</b></p>'
        seen, unseen = len(self.data.seen_classes), len(self.data.unseen_classes)
        size = f"The data has {len(self.data.train):,} training samples of {seen} seen classes. "
        if unseen:
            size += f"Its table describes {unseen} more, which have no training sample and so are unseen."
        else:
            size += "It has no unseen class yet: add rows to its table, or use predict --add."
        _show(warning, *map(_paragraph, [*verdict(self.result), size]))
        if (scores := self.experiment.scores) is None:
            return
        others = {"untrained": self.experiment.baseline, "before the pool": self.experiment.before_pool}
        rivals = {label: each for label, each in others.items() if each is not None}
        table = scores.to_frame().rename_axis("")
        for label, each in rivals.items():
            table[label] = list(each.to_dict().values())
        _show(
            _heading("Scores"),
            _paragraph(
                "T1 is the easy question: the model is told that the sample is of an unseen class. U, S and H "
                "are the real one, where every class competes. H is high only if U and S both are."
            ),
            _paragraph(f"These are mean per-class accuracies in percent ({self.result['protocol']})."),
            _table(table, "{:.1f}".format),
        )
        plots.show(plots.score_bars(rivals | {"this model": scores}))

    def weakest_classes(self, pictures: bool = True) -> None:
        """The classes that are named worst, and all the others folded away."""
        if not self.experiment.trials:
            return
        table = self.predictions.by_class()
        source = "The model chose among all classes."
        if self.experiment.estimated:
            source = (
                "Each class was tested in two ways: on new samples after training on its others, and with all "
                "its samples hidden, as if it were unseen. The folds' predictions are pooled."
            )
        table = table.iloc[table.filter(like="accuracy").mean(axis=1).argsort(kind="stable")]
        worst, samples = table.head(WEAKEST), self.predictions.samples
        examples = [(samples.y == name).argmax() for name in worst.index[:PORTRAITS] if pictures]
        _show(_heading("The weakest classes"), _paragraph(source), self._photos(examples))
        plots.show(plots.class_accuracy(worst.accuracy, self.data.seen_classes, table.get("accuracy_hidden")))
        columns = table[[name for name in CLASS_COLUMNS if name in table]].rename(columns=CLASS_COLUMNS)
        _show(_folded(f"All {len(table)} tested classes", _table(columns)))

    def mixups(self, pictures: bool = True) -> None:
        """The commonest mistakes, each with a sample that went astray beside one of the class that took it."""
        if not self.experiment.trials:
            return
        _show(_heading("The commonest mix-ups"))
        if self.experiment.estimated:
            _show(_paragraph("When a class had training samples:"), self._mixups(False, pictures))
            _show(_paragraph("When it was hidden, as an unseen class is:"), self._mixups(True, pictures))
        else:
            _show(self._mixups(False, pictures))

    def _mixups(self, hidden: bool, pictures: bool) -> str:
        lines = []
        for pair in self.predictions.mixups(hidden).head(MIXUPS).to_dict("records"):
            names = [html.escape(str(pair[key])) for key in ("class", "predicted")]
            rows = [row for row in (pair["example"], pair["rival_example"]) if pictures and row >= 0]
            lines.append(
                '<div style="display:flex;flex-wrap:wrap;gap:0 .6em;align-items:center;margin:.5em 0">'
                f'{self._photos(rows)}<div style="flex:1 1 15em"><b>{names[0]}</b> was taken for <b>{names[1]}</b> '
                f"in {pair['samples']} of its {round(100 * pair['samples'] / pair['share'])} tests.</div></div>"
            )
        return "".join(lines) or _paragraph("There were no mistakes.")

    def _photos(self, rows: list[int]) -> str:
        samples = self.predictions.samples
        return f"<div>{''.join(picture(samples.image(row), samples.y[row], PHOTO) for row in rows)}</div>"

    def unseen_classes(self) -> None:
        """What each class without samples is likeliest to be mistaken for."""
        untested = sorted(set(self.data.unseen_classes) - set(self.data.test_unseen.y))
        if not untested or not len(self.data.train):
            return
        _show(
            _heading("The unseen classes' likeliest rivals"),
            _paragraph(
                "There is no sample of these classes, so this is a guess, from the training samples that suit "
                "each best. Check a prediction against its rivals before you rely on it."
            ),
            _short(likely_rivals(self.model, self.data).loc[untested], "unseen classes"),
        )

    def traits(self) -> None:
        """Whether the trait table agrees with the samples, and how its columns were read."""
        if self.data.attributes.equals(self.data.text_features):  # the table holds names alone
            return
        _show(_heading("A check of the traits"))
        try:
            check = check_traits(self.data)
        except InputError as error:
            _show(_paragraph(str(error)))
        else:
            _show(
                _paragraph(
                    "These rows agree least with their own samples, on a scale from -1 to 1. Some row is always "
                    "last, so look for one that stands well below the rest: it may hold a slip."
                ),
                _short(check.suspects, "seen classes", 5),
            )
            if len(check.visibility):
                _show(
                    _paragraph(
                        "These traits show best in the features, from 0 to 1. One near 0 cannot help."
                    ),
                    _short(check.visibility.to_frame(), "traits", 5),
                )
            if len(check.lookalikes):
                _show(
                    _paragraph(
                        "These unseen classes are described much like another. The distance is in percent of "
                        "the typical one between two classes. A trait that parts the two would help."
                    ),
                    _short(
                        check.lookalikes.round({"distance": 0}).drop(columns="others"), "unseen classes", 5
                    ),
                )
        if self.data.traits is not None:
            _show(_folded("How each column of the table was read", _table(self.data.traits)))

    def trade_off(self) -> None:
        """Seen against unseen accuracy, over all penalties."""
        for model, data in self.experiment.trials[:1]:
            if len(data.test_seen) and len(data.test_unseen):
                _show(
                    _heading("Seen against unseen"),
                    _paragraph(
                        "A model favours the classes that it has seen. Subtracting a penalty from their scores "
                        "moves it along this curve. The model chose its own without these samples; the best in "
                        "hindsight is shown only to judge that choice."
                        + " The curve is that of the first fold alone."
                        * self.experiment.estimated
                    ),
                )
                plots.show(plots.trade_off_curve(trade_off(*scored_test_set(model, data)), model.penalty_))

    def training(self) -> None:
        """The loss curves of a method that has them."""
        if hasattr(self.model, "history_"):
            _show(_heading("Training"))
            plots.show(plots.loss_curves(self.model.history_))

    def space(self) -> None:
        """A map of where the model decides and, for pixels, what it imagines."""
        if not len(self.data.train) + len(self.data.test):
            return
        atlas = Atlas(self.model, self.data, max_points=2500)
        _show(
            _heading("The model's space"),
            _paragraph(
                "These are the first two principal components of the space where the model decides. A prototype "
                f"is where it expects a class to lie. {atlas.sampling}"
            ),
        )
        plots.show(plots.latent_map(atlas.points, atlas.map()))
        if self.data.train.image_shape and hasattr(self.model, "sample"):
            _show(_heading("What it imagines"), _paragraph("It had no labelled picture of these classes."))
            plots.show(plots.pictures(*real_beside_generated(self.model, self.data)))

    def to_repeat(self) -> None:
        """The command, and everything else that decided the result."""
        result = self.result
        facts = {"model": result["model"]} | {
            f"chosen {name}": value for name, value in result["chosen"].items()
        }
        facts |= {f"photos' {name}": value for name, value in (result["extractor"] or {}).items()}
        facts |= {"prompt": self.data.origin.get("prompt")}
        facts |= {name: result[name] for name in ("fingerprint", "device", "threads")}
        facts |= {"seconds to fit": result["fit_seconds"]}
        facts = {name.replace("_", " "): value for name, value in facts.items() if value is not None}
        _show(
            _heading("To repeat this run"),
            f"<pre>{html.escape(shlex.join(result['command']))}</pre>",
            _facts(facts | result["versions"]),
            _folded("Every setting", _facts(result["settings"])),
        )


def _show(*parts: str) -> None:
    """Display markup, in which Jupyter is not to look for mathematics."""
    display(HTML(f'<div class="mathjax_ignore tex2jax_ignore">{"".join(parts)}</div>'))


def _heading(text: str) -> str:
    return f"<h2>{html.escape(text)}</h2>"


def _paragraph(text: str) -> str:
    return f"<p>{html.escape(text)}</p>"


def _folded(label: str, content: str) -> str:
    return f"<details><summary>{html.escape(label)}</summary>{content}</details>"


def _rounded(value: float) -> str:
    return f"{value:.0f}" if abs(value) > 1 else f"{round(value, 2):g}"


def _table(table: pd.DataFrame, number: Callable[[float], str] = _rounded) -> str:
    def cell(value: Any) -> str:
        return (
            "" if pd.isna(value) else html.escape(number(value) if isinstance(value, float) else str(value))
        )

    short, prose = table.drop(columns=list(PROSE), errors="ignore"), table.filter(items=PROSE)
    headings = [str(name).replace("_", " ") for name in (table.index.name or "", *short)]
    lines = ["".join(f"<th>{cell(name)}</th>" for name in headings)]
    for row, remarks in zip(short.itertuples(), prose.to_numpy(), strict=True):
        lines.append("".join(f"<td>{cell(value)}</td>" for value in row))
        for name, remark in zip(prose, remarks, strict=True):
            label = "" if name == "meaning" else f"{name.replace('_', ' ')}: "
            if remark:
                lines.append(f'<td class="remark" colspan="{len(headings)}">{label}{cell(remark)}</td>')
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _short(table: pd.DataFrame, what: str, rows: int = ROWS) -> str:
    """Return a table's first rows, with the whole of it folded away below them if there are more."""
    return _table(table.head(rows)) + (
        _folded(f"All {len(table)} {what}", _table(table)) if len(table) > rows else ""
    )


def _facts(facts: dict[str, Any]) -> str:
    texts = {
        name: f"{value:.4g}" if isinstance(value, float) else str(value) for name, value in facts.items()
    }
    return pd.Series(texts).to_frame().to_html(header=False, classes="facts")
