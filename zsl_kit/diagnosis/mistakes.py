"""Where each class's samples go: on the test set or, where there is none, on the held-out folds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from zsl_kit.data import Dataset, Split
from zsl_kit.evaluation import held_out_trials, scored_test_set
from zsl_kit.inspection.sampling import MAX_POINTS, within_classes

STAND_INS = 20

Trial = tuple[Any, Dataset]  # a fitted model, and the data whose test samples judge it


def trials_of(model: Any, data: Dataset) -> list[Trial]:
    """Return the model with its test set or, if there is none, a copy fitted on each held-out fold."""
    return [(model, data)] if len(data.test) else list(held_out_trials(model, data))


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """What became of each tested sample, pooled over one trial or several.

    Attributes
    ----------
    table : DataFrame
        A row for each prediction: the sample's ``id`` and ``class``, the ``predicted`` class, the true
        class's ``rank`` among all (1 if it won), and the number of the ``trial``. ``seen`` and
        ``predicted_seen`` say whether those two classes had training samples in that trial. ``hidden``
        marks a class that has training samples, and played an unseen one in that trial.
    samples : Split
        The same samples in the same order, for their features and pictures.
    seen_classes : array
        The classes that have training samples in the whole data set.
    """

    table: pd.DataFrame
    samples: Split
    seen_classes: np.ndarray

    @classmethod
    def of(cls, trials: Iterable[Trial], data: Dataset) -> Self:
        """Pool trials that are already fitted: ``[(model, data)]``, or those of ``held_out_trials``."""
        tables, tests = [], []
        for number, (model, trial) in enumerate(trials):
            tables.append(_predict(model, trial).assign(trial=number))
            tests.append(trial.test)
        table = pd.concat(tables, ignore_index=True)
        table["hidden"] = ~table.seen & table["class"].isin(data.seen_classes)
        X, y, ids = (np.concatenate([getattr(test, part) for test in tests]) for part in ("X", "y", "ids"))
        return cls(table, replace(tests[0], X=X, y=y, ids=ids), data.seen_classes)

    def rows(self, hidden: bool = False) -> pd.DataFrame:
        """Return the rows in which classes had their real part, or those in which they were ``hidden``."""
        return self.table[self.table.hidden == hidden]

    def by_class(self, hidden: bool = False) -> pd.DataFrame:
        """Return the table of :func:`confusions`, or the same for the turns in which classes were ``hidden``."""
        rows = self.rows(hidden)
        wrong = rows["class"] != rows.predicted

        def percent(mask: pd.Series) -> pd.Series:
            return 100 * mask.groupby(rows["class"]).mean()

        rivals = self.mixups(hidden).drop_duplicates("class").set_index("class")
        table = pd.DataFrame({"accuracy": percent(~wrong)})
        table["rival"] = rivals.predicted.astype(object)
        table["to_rival"] = rivals.share.reindex(table.index, fill_value=0.0)
        table["to_seen"] = percent(wrong & rows.predicted_seen)
        table["to_unseen"] = percent(wrong & ~rows.predicted_seen)
        table["rank"] = rows.groupby("class")["rank"].median()
        table["samples"] = rows.groupby("class").size()
        table["seen"] = table.index.isin(self.seen_classes) & (not hidden)
        if self.table.hidden.any() and not hidden:
            table["accuracy_hidden"] = self.by_class(hidden=True).accuracy
        return table.sort_values(["accuracy", "rank"], ascending=[True, False], kind="stable")

    def destinations(self, name: Any, hidden: bool = False) -> pd.DataFrame:
        """Return the percentage of one class's samples that went to each class: itself first, then by size.

        The columns say what that class was in the trial: ``right``, or a seen, hidden or unseen rival.
        """
        rows = self.rows(hidden)
        rows = rows[rows["class"] == name]
        cases = [rows.predicted == name, rows.predicted_seen, rows.predicted.isin(self.seen_classes)]
        kinds = np.select(cases, ["right", "seen rival", "hidden rival"], "unseen rival")
        shares = 100 * rows.groupby(["predicted", kinds]).size().unstack(fill_value=0) / len(rows)
        rivals = shares.sum(axis=1).drop(name, errors="ignore").sort_values(ascending=False, kind="stable")
        return shares.reindex([name, *rivals.index], fill_value=0) if len(rows) else shares

    def mixups(self, hidden: bool = False) -> pd.DataFrame:
        """Return each pair of a true ``class`` and a wrongly ``predicted`` one, the commonest first.

        ``samples`` counts the mistakes, and ``share`` gives them in percent of the class's tested samples.
        ``example`` is the position in ``samples`` of one that went this way, and ``rival_example`` that of
        a sample of the predicted class, or -1 if none was tested.
        """
        rows = self.rows(hidden)
        wrong = rows[rows["class"] != rows.predicted].reset_index(names="position")
        pairs = wrong.groupby(["class", "predicted"], as_index=False).agg(
            samples=("position", "size"), example=("position", "first")
        )
        tested = rows["class"].value_counts()
        pairs.insert(3, "share", 100 * pairs.samples / tested[pairs["class"]].to_numpy())
        clearest = self.table.sort_values("rank", kind="stable").drop_duplicates("class")
        examples = pd.Series(clearest.index, clearest["class"])
        pairs["rival_example"] = examples.reindex(pairs.predicted, fill_value=-1).to_numpy()
        return pairs.sort_values(["samples", "share"], ascending=False, kind="stable", ignore_index=True)


def _predict(model: Any, data: Dataset) -> pd.DataFrame:
    scores, true, seen = scored_test_set(model, data)
    scores = scores - (model.penalty_ * seen).astype(scores.dtype)
    own, best = scores[np.arange(len(true)), true, None], scores.argmax(1)
    # As in argmax, a tie goes to the earlier class.
    ahead = (scores > own) | ((scores == own) & (np.arange(len(seen)) < true[:, None]))
    columns = {
        "id": data.test.ids,
        "class": model.classes_[true],
        "predicted": model.classes_[best],
        "rank": 1 + ahead.sum(1),
        "seen": seen[true],
        "predicted_seen": seen[best],
    }
    return pd.DataFrame(columns)


def confusions(model: Any, data: Dataset) -> pd.DataFrame:
    """Return a row for each tested class, the worst first, that says where its samples go.

    The model chooses among all classes. If ``data`` has no test set, copies of the model are fitted on the
    held-out folds of :func:`estimate`, and their predictions are pooled.

    Returns
    -------
    DataFrame
        ``accuracy``, in percent; the ``rival`` that takes most of the class's samples, if any does; the
        percentages that go ``to_rival``, wrongly ``to_seen`` classes and wrongly ``to_unseen`` ones; the
        median ``rank`` of the true class; the number of ``samples``; and whether the class is ``seen``.
        With folds, these describe the turns in which the class had training samples, and
        ``accuracy_hidden`` is its accuracy in the turn in which it played an unseen class.
    """
    return Predictions.of(trials_of(model, data), data).by_class()


def likely_rivals(model: Any, data: Dataset, n: int = 3) -> pd.DataFrame:
    """Return, for each unseen class, the ``n`` classes that a fitted model is likeliest to mistake it for.

    This needs no sample of the class. The training samples that it suits best stand in for its own, and
    its rivals are the other classes that score highest on those. With no training samples, it has no columns.
    """
    if not len(data.train):
        return pd.DataFrame(index=pd.Index(data.unseen_classes, name="class"))
    scores = model.decision_function(data.train.X[within_classes(data.train.y, MAX_POINTS)])
    scores = scores - scores.mean(1, keepdims=True)
    n, rivals = min(n, len(model.classes_) - 1), {}
    for column in np.flatnonzero(~model.seen_):
        stand_ins = np.argsort(-scores[:, column])[:STAND_INS]
        order = np.argsort(-scores[stand_ins].mean(0), kind="stable")
        rivals[model.classes_[column]] = model.classes_[order[order != column][:n]]
    columns = [f"rival {place + 1}" for place in range(n)]
    return pd.DataFrame.from_dict(rivals, "index", columns=columns).rename_axis("class")
