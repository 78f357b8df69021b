"""The lessons: they run, their prose is true, and their exercises judge rightly."""

import ast
import re
from copy import deepcopy

import nbformat
import numpy as np
import pandas as pd
import pytest
import torch
from conftest import command
from nbformat.v4 import new_code_cell

import zsl_kit as zk
from zsl_kit.batch.lessons import BLANK, lessons, without_solutions
from zsl_kit.batch.sweeps.jobs import Job
from zsl_kit.batch.sweeps.workers import run_here
from zsl_kit.course import check, expect

LESSONS = {path.name[:2]: nbformat.read(path, 4) for path in lessons()}

# Words of a lesson, and what must hold at its end for them to be true on Hangul.
CLAIMS = {
    "01": {
        "it should give our answers": "agreement > 0.99",
        "All four scores are far above it": "min(scores.t1, scores.u, scores.s, scores.h) > 10 * scores.chance['t1']",
        "U is below T1": "scores.u < scores.t1",
        "The mistakes are near misses": "gaps.iloc[0] < 0.8 * gaps.iloc[1]",
    },
    "02": {
        "From attributes to features": "ridge_gap < 1e-4",
        "It has a closed form": "agreement > 0.99",
        "names most unseen samples rightly": "table.u.min() > 50",
        "far closer to each other than to chance": "np.ptp(table.t1) < table.t1.min() / 4",
        "Unseen prototypes miss by more": "(misses.loc['unseen'] > misses.loc['seen']).all()",
        "Seen ones miss too": "misses.loc['seen'].min() > 0.3",
    },
    "03": {
        "They become less even": "zk.analysis.hubness.random_hubness(512).skewness > 1 + zk.analysis.hubness.random_hubness(2).skewness",
        "Counting takes two lines": "difference <= 1",
        "nearest to the centre": "np.corrcoef(lengths, counts)[0, 1] < -0.7",
        "Shrinking the samples breeds hubs": "shrinking.iloc[0, 0] > shrinking.iloc[-1, 0] > shrinking.iloc[0, 1]",
        "the map to attributes makes more hubs": "found.skewness.iloc[0] > found.skewness.iloc[1]",
        "the map to attributes has the higher T1": "found.T1.iloc[0] > found.T1.iloc[1]",
        "The largest hub has a short row": "data.attributes.loc[zk.hubness(models['to attributes'], data).occurrence.idxmax()].sum() < 3",
        "The cosine removes most of the skew": "abs(corrected.skewness['cosine']) < corrected.skewness['none'] / 2",
        "CSLS raises T1": "corrected.T1['csls'] > corrected.T1['none']",
    },
    "04": {
        "Yet U is far lower": "before.u < before.t1 / 2",
        "near ours": "abs(curve.H.idxmax() / model.penalty_ - 1) < 0.3",
        "gives up some S for more U, and H rises": "after.s < before.s and after.u > before.u and after.h > before.h",
        "T1 does not move": "after.t1 == before.t1",
        "With one model the two agree": "abs(picked.reported[1] - picked.honest[1]) < 1e-6",
        "pulls away from the honest one": "picked.reported[40] > picked.honest[40] + 0.25",
        "saw the unseen classes scores higher": "leak['saw the unseen classes'] > leak['clean'] + 2",
    },
    "05": {
        "Kullback-Leibler": "torch.allclose(ours, theirs)",
        "The two KL curves rise": "(model.history_.diff(5).iloc[-1][['kl', 'ib_kl', 'reconstruction', 'ce_attribute']] * [1, 1, -1, -1] > 0).all()",
        "the two groups overlap widely": "np.ptp(sigmas.mean()) < sigmas.std().min()",
        "already does most of the work": "(ablation.loc['VAE alone'] > 0.9 * ablation.loc['full']).all()",
        "by a few points at most": "(ablation.iloc[1:3] - ablation.loc['full']).abs().max(axis=None) < 4",
    },
    "06": {
        "We use autograd, and compare": "torch.allclose(ours, theirs)",
        "within a few points of each other": "np.ptp(table[['t1', 'ausuc']].to_numpy(), axis=0).max() < 5",
        "It stays above zero": "(dgdi.history_.wasserstein > 0).all()",
        "the penalty settles near 1": "abs(dgdi.history_.gradient_penalty.iloc[-1] - 1) < 0.2",
        "that does not show": "table.ausuc.iloc[2] < table.ausuc.iloc[0] + 1",
        "tighter than real ones": "spreads['generated'] < spreads['real']",
    },
    "07": {
        "The loss never passes": "torch.allclose(ours, theirs)",
        "goes on to memorise": "noise.iloc[-1, 0] < noise.iloc[:, 0].max() - 5",
        "GCE ends well ahead": "noise.iloc[-1, 1] > noise.iloc[-1, 0] + 5",
        "On Hangul, H rises": "after.h > before.h",
        "T1 gains little or even slips": "after.t1 < before.t1 + 2 and before.t1 > 90",
        "cleaner labels, and fewer": "quality.accuracy.is_monotonic_increasing and quality.kept.is_monotonic_decreasing",
        "the hard classes drop out first": "quality['min'].iloc[-1] < quality['mean'].iloc[-1] / 4",
        "undoes most of the harm": "outcomes.H['cautious'] > (outcomes.H['no pool'] + outcomes.H['trusting the pool']) / 2",
        "worse than with no pool at all": "outcomes.H['trusting the pool'] < outcomes.H['no pool'] - 5",
    },
    "08": {
        "reach a higher T1 than the plain ridge map": "table.t1.iloc[3:].min() > table.t1.iloc[0]",
        "one of its rows by hand": "np.isclose(np.mean(by_hand), table.h['ESZSL'])",
        "Closer, since": "misses.loc['seen'].iloc[0] < misses.loc['seen'].iloc[1]",
    },
    "09": {
        "we do it by hand as well": "np.isclose(np.mean(by_hand), estimate.h)",
        "Free text is left out": "'left out' in data.traits.loc['notes', 'read as']",
        "so you can check the answers": "(names.prediction == names.file.str.split('/').str[0]).mean() > 0.5",
    },
    "10": {
        "should give the same score": "one['scores']['h'] == here.h",
        "nothing is left to do": "again.equals(results) and (results.status == 'done').sum() == 4",
    },
}

# A slip that a learner might well make, for each exercise.
SLIPS = {
    "class_accuracy": "100 * np.mean(true == predicted)",
    "harmonic": "(u + s) / 2",
    "chance": "100 / n_unseen, 100 / n_unseen",
    "nearest": "(points @ prototypes.T).argmax(1)",
    "ranking_loss": "np.maximum(0, 1 + scores - scores[y]).sum()",
    "miss": "np.linalg.norm(samples - prototype, axis=1).mean()",
    "skewness": "np.mean((counts - counts.mean()) ** 3) / counts.var()",
    "cosine": "points @ prototypes.T",
    "csls": "2 * cosines - cosines.mean(0)",
    "penalised_choice": "(scores + penalty * seen).argmax(1)",
    "training_rows": "np.isin(y, held_out)",
    "honest_score": "test.max()",
    "draw": "mean + log_var.exp() * noise",
    "centre_loss": "(margin + distances - distances[y]).relu().sum()",
    "blend": "share * mu_v + (1 - share) * mu_a",
    "imagine": "generator(rows.repeat(n, 1))",
    "critic_loss": "real_scores.mean() - fake_scores.mean() + weight * ((slopes - 1) ** 2).mean()",
    "classifier_loss": "-logits.softmax(1)[torch.arange(len(labels)), labels].mean()",
    "keep": "probabilities.max(1) > 0.5",
    "gradient_weight": "p ** (q - 1)",
    "purity": "100 * np.mean(pseudo == true)",
    "gap_in_errors": "(first.mean() - second.mean()) / np.sqrt(first.var(ddof=1) + second.var(ddof=1))",
    "choose": "table.h.idxmax()",
    "neighbours_only": "(-torch.cdist(A, rows) / temperature).softmax(1) @ means",
    "scaled": "((column - column.min()) / (column.max() - column.min())).fillna(0)",
    "twins": "sorted(attributes.index[attributes.duplicated()])",
    "doubtful": "names.nlargest(n, 'probability').file.tolist()",
    "n_runs": "sum(len(values) for values in grid.values())",
    "mean_h": "results.groupby('method').h.mean()",
    "winner": "results.method[results.validation_h.idxmax()]",
}


def with_claims(number):
    notebook = deepcopy(LESSONS[number])
    claims = ", ".join(f"{words!r}: bool({test})" for words, test in CLAIMS[number].items())
    notebook.cells.append(new_code_cell(f"zk.record(claims={{{claims}}})"))
    return notebook


def left_blank_then_slipped(number):
    notebook = without_solutions(deepcopy(LESSONS[number]))
    for exercise, checker in zip(notebook.cells[:-1], notebook.cells[1:], strict=True):
        if "exercise" in exercise.metadata.get("tags", []):
            slip = exercise.source.replace(
                BLANK, f"    return {SLIPS[ast.parse(exercise.source).body[0].name]}"
            )
            notebook.cells += [new_code_cell(slip), new_code_cell(checker.source)]
    return notebook


def executed(notebooks):
    """Run {name: (notebook, parameters)} two at a time."""
    jobs = [Job(name, nbformat.writes(notebook), given, {}) for name, (notebook, given) in notebooks.items()]
    return {outcome["id"]: outcome for outcome in run_here(jobs, 2)}


def verdicts(outcome):
    assert outcome["error"] is None
    return re.findall(r'"Exercise \d: ([a-z ]+)\. (.*)', outcome["notebook"])


def false_claims(outcome):
    assert outcome["error"] is None
    return [words for words, holds in outcome["recorded"]["claims"].items() if not holds]


@pytest.fixture(scope="module")
def runs():
    notebooks = {number: (with_claims(number), {}) for number in LESSONS}
    for number, lesson in LESSONS.items():
        quick = {"epochs": 1} if "\nepochs =" in lesson.cells[1].source else {}
        notebooks[f"blank {number}"] = left_blank_then_slipped(number), quick
    return executed(notebooks)


@pytest.mark.parametrize("number", LESSONS)
class TestEachLesson:
    def test_has_the_parts_of_a_lesson(self, number):
        cells = LESSONS[number].cells
        prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
        for part in ("By the end you can", "minutes.", "**Predict first:**", "## Takeaways", "## Sources"):
            assert part in prose
        assert [words for words in CLAIMS[number] if words not in prose] == []
        assert cells[1].metadata.tags == ["parameters"]
        assert not any(cell.get("outputs") for cell in cells)

    def test_runs_and_tells_the_truth(self, number, runs):
        assert false_claims(runs[number]) == []
        assert [verdict for verdict, _ in verdicts(runs[number])] == ["right"] * 3
        assert runs[number]["recorded"]["scores"]["h"] > 50

    def test_blanks_and_slips_get_hints(self, number, runs):
        found = verdicts(runs[f"blank {number}"])
        assert [verdict for verdict, _ in found] == ["not answered"] * 3 + ["not yet"] * 3
        assert not any("stopped with" in hint for _, hint in found)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("class_accuracy", "100 * np.mean([(predicted[true == c] == c).all() for c in np.unique(true)])"),
        ("ranking_loss", "np.maximum(0, 1 + scores[1:] - scores[0]).sum()"),
        ("miss", "np.linalg.norm(samples.mean() - prototype)"),
        ("penalised_choice", "(scores - seen).argmax(1)"),
        ("imagine", "generator(rows).repeat_interleave(n, 0)"),
        ("critic_loss", "fake_scores.mean() - real_scores.mean() + weight * (slopes - 1).abs().mean()"),
        ("classifier_loss", "-logits.log_softmax(1).amax(1).mean()"),
        (
            "gap_in_errors",
            "abs(first.mean() - second.mean()) / np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / 2)",
        ),
        ("scaled", "((column - column.min()) / (column.max() - column.min())).fillna(0.5)"),
        ("doubtful", "names.file[::-1][:n].tolist()"),
    ],
)
def test_a_near_miss_is_not_taken_for_right(name, answer, capsys):
    cells = [cell for lesson in LESSONS.values() for cell in without_solutions(deepcopy(lesson)).cells]
    (i,) = [i for i, cell in enumerate(cells) if cell.source.startswith(f"def {name}(")]
    code = cells[i].source.replace(BLANK, f"    return {answer}\n") + cells[i + 1].source
    exec(code, {"np": np, "pd": pd, "torch": torch, "check": check, "expect": expect})
    assert "not yet. Expected" in capsys.readouterr().out


@pytest.mark.full
@pytest.mark.parametrize("seed", [1, 2])
def test_the_prose_holds_for_other_seeds(seed):
    outcomes = executed({number: (with_claims(number), {"seed": seed}) for number in LESSONS})
    assert {number: false for number, outcome in outcomes.items() if (false := false_claims(outcome))} == {}


@pytest.mark.full
@pytest.mark.parametrize("name", ["CUB2010", "FLO"])
def test_the_lessons_run_on_photo_features(name, real_data):
    outcomes = executed({n: (lesson, {"dataset": str(real_data / name)}) for n, lesson in LESSONS.items()})
    assert {number: outcome["error"] for number, outcome in outcomes.items() if outcome["error"]} == {}


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: [1, 2], "shape (2,)"),
        (lambda: "3", "not yet"),
        (lambda: 3, "right"),
    ],
)
def test_a_check_never_raises(answer, shown, capsys):
    with check("Exercise"):
        expect(answer(), 3, "A hint.")
    assert shown in capsys.readouterr().out


def test_lab_writes_blanks_and_never_overwrites(tmp_path):
    assert command("lab", "my course", "--no-launch", cwd=tmp_path).returncode == 0
    first, second, *others = sorted((tmp_path / "my course").iterdir())
    assert len(others) == len(LESSONS) - 2
    assert "your code here" in first.read_text("utf-8")
    assert "2 * u * s" not in first.read_text("utf-8")
    first.write_text("my work")
    second.unlink()
    done = command("lab", "my course", "--no-launch", "--solutions", cwd=tmp_path)
    assert "Wrote 1 lessons" in done.stdout
    assert first.read_text() == "my work"
    assert "your code here" not in second.read_text("utf-8")


def test_on_photos_the_direction_of_the_map_matters(real_data):
    table = zk.compare(
        ["ridge_to_attributes", "ridge_to_features"], zk.load_dataset(real_data / "CUB2010"), 1
    )
    assert table.t1.diff().iloc[1] > 10
