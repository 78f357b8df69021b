"""The lessons: they run, their prose is true, and their exercises judge rightly."""

import ast
import re
import socket
from copy import deepcopy
from itertools import pairwise

import nbformat
import numpy as np
import pytest
import torch
from conftest import command
from lesson_facts import CLAIMS, SLIPS
from nbformat.v4 import new_code_cell

import zsl_kit as zk
from zsl_kit.batch.lessons import BLANK, copy_experiment, lessons, without_solutions
from zsl_kit.batch.sweeps.jobs import Job
from zsl_kit.batch.sweeps.workers import run_here
from zsl_kit.course import Tensors, call, check, expect, workspace

LESSONS = {path.name[:2]: nbformat.read(path, 4) for path in lessons()}
WITH_PHOTOS = [number for number, lesson in LESSONS.items() if lesson.metadata.get("downloads")]
OFFLINE = [number for number in LESSONS if number not in WITH_PHOTOS]


def exercises(number):
    """Yield each exercise's name, its solution, and the cell that checks it."""
    for cell, checker in pairwise(LESSONS[number].cells):
        if "solution" in cell.metadata.get("tags", []):
            yield ast.parse(cell.source).body[0].name, cell, checker


def as_a_learner(number):
    """Return a lesson that runs through with every blank left blank, then slips, then solves, then tests its claims."""
    notebook = without_solutions(deepcopy(LESSONS[number]))
    blanks = [cell.source for cell in notebook.cells if "exercise" in cell.metadata.get("tags", [])]
    for blank, (name, solution, checker) in zip(blanks, exercises(number), strict=True):
        for answer in (
            *(blank.replace(BLANK, f"    return {slip}") for slip in SLIPS[name]),
            solution.source,
        ):
            notebook.cells += [new_code_cell(answer), new_code_cell(checker.source)]
    claims = ", ".join(f"{words!r}: bool({test})" for words, test in CLAIMS[number].items())
    notebook.cells.append(new_code_cell(f"import numpy as np\nzk.record(claims={{{claims}}})"))
    return notebook


def executed(notebooks, **parameters):
    """Run {name: notebook}, two at a time."""
    jobs = [Job(name, nbformat.writes(notebook), parameters, {}) for name, notebook in notebooks.items()]
    return {outcome["id"]: outcome for outcome in run_here(jobs, 2)}


def outputs(outcome):
    return [
        output for cell in nbformat.reads(outcome["notebook"], 4).cells for output in cell.get("outputs", [])
    ]


def assert_sound(number, outcome):
    assert outcome["error"] is None
    assert [words for words, holds in outcome["recorded"]["claims"].items() if not holds] == []
    assert outcome["recorded"]["scores"]["t1"] > 50

    wanted = [("not answered", "") for _ in exercises(number)]
    for name, _, _ in exercises(number):
        wanted += [*(("not yet", hint) for hint in SLIPS[name].values()), ("right", "")]
    found = [
        (o.metadata.verdict, o.data["text/plain"])
        for o in outputs(outcome)
        if "verdict" in o.get("metadata", {})
    ]
    for (verdict, words), (given, text) in zip(wanted, found, strict=True):
        assert (given, words in text) == (verdict, True), text


@pytest.fixture(scope="module")
def runs():
    return executed({number: as_a_learner(number) for number in OFFLINE})


@pytest.mark.parametrize("number", LESSONS)
def test_has_the_parts_of_a_lesson(number):
    cells = LESSONS[number].cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    for part in (
        "By the end you can",
        "minutes.",
        "**Predict first:**",
        "<details>",
        "## Takeaways",
        "](https://",
    ):
        assert part in prose
    assert [words for words in CLAIMS[number] if words not in prose] == []
    assert cells[1].metadata.tags == ["parameters"]
    assert not any(cell.get("outputs") for cell in cells)
    assert any(
        re.search(r"plots\.show|draw\(|show\w*\(", checker.source) for _, _, checker in exercises(number)
    )
    assert not any(re.search(r"\w\._[a-z]", cell.source) for cell in cells if cell.cell_type == "code")


@pytest.mark.parametrize("number", OFFLINE)
def test_runs_tells_the_truth_and_gives_fitting_hints(number, runs):
    assert_sound(number, runs[number])


def test_the_warning_that_lesson_7_explains_appears(runs):
    assert any("Warning:" in output.get("text", "") for output in outputs(runs["07"]))


def test_offline_the_photo_lessons_stop_with_a_message(monkeypatch):
    with socket.socket() as closed:  # a port of our own, on which nothing listens
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ZSL_KIT_ARCHIVE", f"http://127.0.0.1:{closed.getsockname()[1]}/grocery.zip")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        outcomes = executed({number: LESSONS[number] for number in WITH_PHOTOS})
    assert sorted(outcomes) == ["09", "11"]
    for outcome in outcomes.values():
        ((shown,),) = [output.traceback for output in outputs(outcome) if output.output_type == "error"]
        assert "cannot go on without its photos. Could not download" in shown


@pytest.mark.full
def test_the_lessons_on_photos(real_data, monkeypatch):
    monkeypatch.setenv("ZSL_KIT_ARCHIVE", str(real_data / "grocery.zip"))
    for number in WITH_PHOTOS:  # in turn, so that the second finds the features in the cache
        assert_sound(number, executed({number: as_a_learner(number)})[number])


@pytest.mark.full
@pytest.mark.parametrize("seed", [1, 2])
def test_the_prose_holds_for_other_seeds(seed):
    for number, outcome in executed({number: as_a_learner(number) for number in OFFLINE}, seed=seed).items():
        assert_sound(number, outcome)


@pytest.mark.full
@pytest.mark.parametrize("name", ["CUB2010", "FLO"])
def test_the_lessons_run_on_photo_features(name, real_data):
    for outcome in executed(
        {number: LESSONS[number] for number in OFFLINE}, dataset=str(real_data / name)
    ).values():
        assert outcome["error"] is None
        assert {o.metadata.verdict for o in outputs(outcome) if "verdict" in o.get("metadata", {})} == {
            "right"
        }


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: [1, 2], "Expected: 3. Got: [1, 2]. A hint."),
        (lambda: [1, [2, 3]], "not yet"),
        (lambda: "3", "Got: '3'"),
        (lambda: np.nan, "Got: nan"),
        (lambda: np.zeros((9, 9)), "shape (9, 9)"),
        (lambda: 0.03, "Multiply by 100"),
        (lambda: -3, "sign"),
        (lambda: 9, "That is the square."),
        (lambda: misspelt, "does not know 'misspelt'"),  # noqa: F821
        (lambda: None, "not answered"),
        (lambda: 3, "right"),
        (lambda: torch.tensor(3.0, requires_grad=True), "right"),
    ],
)
def test_a_check_never_raises(answer, shown, capsys):
    with check("Exercise"):
        expect(call(answer), 3, "A hint.", (9, "That is the square."))
    with check("Exercise"):
        expect(answer(), 3, "A hint.", (9, "That is the square."))
    assert [shown in line for line in capsys.readouterr().out.splitlines()] == [True, True]


def test_a_check_shows_the_input_and_keeps_it_from_harm(capsys):
    def doubled(values):
        values *= 3
        return values

    values = np.array([1.0, 2])
    with check("Exercise"):
        expect(call(doubled, values), [2, 4], "A hint.")
        pytest.fail("A wrong answer must not be put to work.")
    assert "Input: doubled(values=[1.0, 2.0]). Expected: [2, 4]. Got: [3.0, 6.0]." in capsys.readouterr().out
    assert values.tolist() == [1, 2]


def test_tensors_number_the_classes_and_score_as_the_library_does(toy):
    task = Tensors(toy, width=8, spread=2.0)
    assert task.x.std(0).tolist() == pytest.approx([2] * 8, rel=1e-2)
    assert task.names[task.y_test].tolist() == toy.test.y.tolist()
    model = zk.fit_on(zk.RidgeToFeatures(penalty=1.0, preprocess=None, calibrate=False), task.data)
    logits = model.decision_function(task.data.test.X)[:, np.searchsorted(model.classes_, task.names)]
    scores = zk.evaluate(model, task.data)
    assert task.score(torch.tensor(logits)) == pytest.approx({"T1": scores.t1, "AUSUC": scores.ausuc})


def test_a_lessons_files_never_replace_a_learners(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy_experiment(workspace("lesson")).write_text("my work")
    assert copy_experiment(workspace("lesson")).read_text() == "my work"
    assert (tmp_path / "lesson" / "experiment.ipynb").exists()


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
