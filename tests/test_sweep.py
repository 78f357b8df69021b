"""Sweeps, as users run them."""

import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import psutil
import pytest
import torch
import yaml
from bs4 import BeautifulSoup
from conftest import COMMAND, command, wait_for
from nbformat.v4 import new_code_cell, new_notebook

import zsl_kit as zk
from zsl_kit.batch.lessons import lessons
from zsl_kit.batch.sweeps import store, workers
from zsl_kit.batch.sweeps.file import read_sweep
from zsl_kit.batch.sweeps.jobs import plan
from zsl_kit.batch.sweeps.summary import summarise
from zsl_kit.comparison import compare

BODY = """
import os, pathlib, time, zsl_kit as zk
with open("log", "a") as log:
    print(x, file=log)
if x == "slow" and not pathlib.Path("hurry").exists():
    pathlib.Path("pid.part").write_text(str(os.getpid()))
    os.replace("pid.part", "pid")
    time.sleep(100)
if x == "die":
    os._exit(1)
assert x != "raise", "my own slip"
zk.record(scores={"h": 10.0 + seed}, fingerprint=f"data {seed // 2}")
zk.record(got=repr((rate, flag, sizes)), parent=os.getppid())
"""

FIRST_IN_FIRST_OUT = """
import pathlib, time
pathlib.Path(f"{x} started").touch()
for _ in range(600):
    if not pathlib.Path("second started" if x == "first" else "first ended").exists():
        time.sleep(0.1)
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_notebook(BODY)


def write_notebook(body):
    parameters = new_code_cell(
        'x = "a"\nseed = 0\nrate = 0.1\nflag = True\nsizes = [1]', metadata={"tags": ["parameters"]}
    )
    nbformat.write(new_notebook(cells=[parameters, new_code_cell(body)]), "mine.ipynb")


def sweep_file(grid, notebook="mine.ipynb"):
    Path("sweep.yaml").write_text(f"notebook: {notebook}\ngrid: {grid}")
    return "sweep.yaml"


def started():
    return sorted(Path("log").read_text().split())


def gone(pid):
    deadline = time.monotonic() + 15
    while time.monotonic() < deadline:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.1)
    return False


def in_order(perform):
    """Start the second run while the first is under way, and let it end only once the first has."""

    def ordered(job_id, notebook, parameters, kernel):
        if parameters["x"] == "second":
            wait_for(Path("first started").absolute())
        outcome = perform(job_id, notebook, parameters, kernel)
        Path(f"{parameters['x']} ended").touch()
        return outcome

    return ordered


def test_its_numbers_are_those_of_python(hangul, page):
    file = sweep_file(
        "{dataset: [hangul], method: [eszsl, cvae], epochs: 1, learning_rate: [3e-3], seed: [0, 1]}",
        "experiment",
    )
    done = command("sweep", file, "--out", "out", "--jobs", "2", cwd=".")
    assert done.returncode == 0, done.stderr
    results = zk.load_results("out")
    pd.testing.assert_frame_equal(pd.read_csv("out/results.csv")[["method", "h"]], results[["method", "h"]])
    threads = torch.get_num_threads()
    torch.set_num_threads(int(results.threads[3]))
    try:
        model = zk.fit_on(zk.CVAE(epochs=1, learning_rate=3e-3, random_state=1), hangul)
        assert zk.evaluate(model, hangul).to_dict().items() <= results.iloc[3].to_dict().items()
    finally:
        torch.set_num_threads(threads)
    summary = Path("out/summary.md").read_text("utf-8")
    assert f"{results.h[:2].mean():.1f} ± {results.h[:2].std():.1f}" in summary
    assert max(path.stat().st_size for path in Path("out/runs").rglob("*.*")) < 500_000
    page.goto(Path("out/report.html").resolve().as_uri())
    page.wait_for_function("document.querySelectorAll('.js-plotly-plot .point').length == 10")


def test_values_arrive_as_they_look_and_text_stays_text():
    file = sweep_file(
        "{x: ['=1+1', '<i>a_b</i> | 5%'], rate: 1e-3, flag: false, sizes: [[1, 2]], seed: [0, 1, 2]}"
    )
    results = zk.sweep(file, "out", jobs=2)
    assert set(results.got) == {"(0.001, False, [1, 2])"}
    assert (results.x[0], pd.read_csv("out/results.csv").x[0]) == ("=1+1", "'=1+1")
    summary = Path("out/summary.md").read_text("utf-8")
    assert r"| \<i\>a_b\</i\> \| 5% | data 0 | 10.5 ± 0.7 | 2 |" in summary
    assert "| =1+1 | data 1 | 12.0 | 1 |" in summary
    assert r"a\_b\textless{}/i\textgreater{} \textbar{} 5\%" in Path("out/summary.tex").read_text()
    assert "<td>&lt;i&gt;a_b" in Path("out/report.html").read_text("utf-8")


def planned(grid, **overrides):
    (entries,) = plan(read_sweep(sweep_file(grid), overrides)[1])
    return [job for _, job in entries]


def test_yaml_reads_no_date_octal_or_time_into_a_value():
    jobs = planned("{x: [2024-01-05, 1:30, 1:30.5, 007], seed: 010}")
    assert [job.parameters for job in jobs] == [
        {"x": x, "seed": 10} for x in ("2024-01-05", "1:30", "1:30.5", "007")
    ]


def test_infinite_values_are_runs_of_their_own():
    results = zk.sweep(sweep_file("{rate: [.inf, -.inf]}"), "out", jobs=2)
    assert results.got.tolist() == ["(inf, True, [1])", "(-inf, True, [1])"]
    assert zk.load_results("out").rate.tolist() == [np.inf, -np.inf]


def test_a_grid_from_python_takes_ranges_tuples_and_arrays():
    jobs = planned("{x: a}", seed=range(2), rate=np.array([0.5, 1]), flag=(np.True_,))
    assert jobs == planned("{x: a, seed: [0, 1], rate: [0.5, 1.0], flag: true}")


def test_overlapping_runs_never_move_the_process_to_an_earlier_folder(monkeypatch):
    def sweep_in(folder):
        folder.mkdir()
        monkeypatch.chdir(folder)
        write_notebook(FIRST_IN_FIRST_OUT)
        return zk.sweep(sweep_file("{x: [first, second]}"), "out", jobs=2).status.tolist()

    earlier, later, visited, chdir = Path("earlier").resolve(), Path("later").resolve(), [], os.chdir
    monkeypatch.setattr(workers, "perform", in_order(workers.perform))
    assert sweep_in(earlier) == ["done", "done"]
    monkeypatch.setattr(os, "chdir", lambda path: (visited.append(Path(path)), chdir(path)))
    assert sweep_in(later) == ["done", "done"]
    assert earlier not in visited


def test_failures_are_kept_and_the_rest_goes_on():
    done = command("sweep", sweep_file("{x: [raise, die, a]}"), "--out", "out", cwd=".")
    results = zk.load_results("out")
    assert (done.returncode, results.status.tolist()) == (1, ["failed", "failed", "done"])
    assert "Cell 3 raised AssertionError: my own slip" in done.stdout
    assert "in cell 3" in results.error[1]
    page = BeautifulSoup(Path("out/report.html").read_text("utf-8"), "html.parser")
    links = {link["href"] for link in page("a")}
    notebooks = {path.relative_to("out").as_posix() for path in Path("out/runs").glob("*/*.ipynb")}
    assert links == notebooks | {"results.csv"}
    assert sum(link.endswith("failed.ipynb") for link in links) == 2
    failed = page.find("h2", string="Failed runs").find_next("tbody").tr
    assert [cell.text for cell in failed("td")] == [
        "x=raise",
        results.error[0],
        f"runs/{results.run[0]}/failed.ipynb",
    ]


def test_only_what_changed_runs_again():
    zk.sweep(sweep_file("{x: [a, b]}"), "out", jobs=2)
    assert len(zk.sweep(sweep_file("{rate: 0.1, x: [b, c]}"), "out")) == 2
    assert started() == ["a", "b", "c"]
    zk.sweep(sweep_file("{x: b, rate: 0.2}"), "out")
    write_notebook(BODY + "pass")
    zk.sweep(sweep_file("{x: c}"), "out")
    assert started() == ["a", "b", "b", "c", "c"]


MODULES = {
    "mine.py": "import zsl_kit as zk\nclass Mine(zk.SAE):\n    def later(self):\n        from tools import near",
    "tools/__init__.py": "",
    "tools/near.py": "from .deep.far import x",
    "tools/deep/far.py": "x = 1",
    "tools/unused.py": "",
    "src/elsewhere.py": "",
    "script.py": "",
}


@pytest.mark.parametrize(
    ("grid", "notebook", "watched"),
    [
        (
            "{method: 'mine:Mine'}",
            "experiment",
            {"mine.py", "tools/__init__.py", "tools/near.py", "tools/deep/far.py"},
        ),
        ("{x: a}", "mine.ipynb", {"src/elsewhere.py", "script.py"}),
    ],
)
def test_a_change_to_any_module_that_the_users_code_imports_is_a_new_run(
    grid, notebook, watched, monkeypatch
):
    monkeypatch.syspath_prepend(Path.cwd())
    write_notebook("import sys\nsys.path.append('src')\nimport elsewhere\n%run script.py")
    for name, code in MODULES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(code)

    def run_id():
        return plan(read_sweep(sweep_file(grid, notebook), {})[1])[0][0][1].id

    for name, code in MODULES.items():
        before = run_id()
        Path(name).write_text(f"{code}\nfixed = True")
        assert (run_id() != before) == (name in watched), name


def test_only_runs_of_our_own_code_share_a_kernel(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("sharing.py").write_text("import zsl_kit as zk\nclass Mine(zk.SAE): pass")
    (entries,) = plan(read_sweep(sweep_file("{method: [sae, 'sharing:Mine']}", "experiment"), {})[1])
    assert [job.shares_kernel for _, job in entries] == [True, False]
    assert not planned("{x: a}")[0].shares_kernel


def test_class_splits_give_what_compare_gives_and_every_format_says_what_the_scores_are(toy):
    zk.course.write_example(toy, Path("own"))
    zk.sweep(sweep_file("{dataset: own, method: [sae, kriging], split: [0, 1, 2]}", "experiment"), "out")
    row = compare(["sae", "kriging"], zk.load_dataset("own"), splits=3).loc["kriging"]
    for name in ("summary.md", "summary.tex", "report.html"):
        text = Path("out", name).read_text("utf-8")
        assert f"{row.h_diff:+.1f} ({row.h_diff_low:+.1f} to {row.h_diff_high:+.1f})" in text
        assert "Protocol: estimated, not tested" in text
        assert "dataset = own" in text
    assert zk.load_results("out").protocol.str.startswith("estimated").all()


def test_changed_data_is_a_new_run(toy):
    zk.course.write_example(toy, Path("own"))
    file = sweep_file("{dataset: own, method: eszsl}", "experiment")
    first = zk.sweep(file, dry_run=True).run[0]
    lines = Path("own/features.csv").read_text().splitlines()
    Path("own/features.csv").write_text("\n".join(lines[:-1]))
    assert zk.sweep(file, dry_run=True).run[0] != first


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_sweep_leaves_no_kernel_and_resumes(stop):
    arguments = ["sweep", sweep_file("{x: [a, slow, b]}"), "--out", "out"]
    process = subprocess.Popen(
        [*COMMAND, *arguments], preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    )
    try:
        wait_for(Path("pid"))
        assert "Another sweep is writing" in command(*arguments, cwd=".").stderr
        process.send_signal(getattr(signal, stop))
        assert process.wait(30) != 0
    finally:
        process.kill()
    assert gone(int(Path("pid").read_text()))
    Path("hurry").touch()
    assert command(*arguments, cwd=".").returncode == 0
    assert started() == ["a", "b", "slow", "slow"]


def test_a_cluster_outlives_a_killed_worker(tmp_path):
    pytest.importorskip("distributed")
    dask, processes = [sys.executable, "-m", "dask"], []
    options = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        str(tmp_path / "address"),
    ]
    (elsewhere := tmp_path / "elsewhere").mkdir()
    try:
        processes.append(subprocess.Popen([*dask, "scheduler", "--port", "0", *options]))
        wait_for(tmp_path / "address")
        worker = [*dask, "worker", "--no-nanny", "--nthreads", "1", *options]
        processes += [subprocess.Popen(worker, cwd=elsewhere) for _ in range(2)]
        address = json.loads(Path("address").read_text())["address"]
        file = sweep_file("{x: [a, slow, b, c]}")
        processes.append(
            sweep := subprocess.Popen([*COMMAND, "sweep", file, "--out", "out", "--scheduler", address])
        )
        wait_for(elsewhere / "pid")
        (elsewhere / "hurry").touch()
        psutil.Process(kernel := int((elsewhere / "pid").read_text())).parent().kill()
        assert sweep.wait(120) == 0
    finally:
        for process in processes:
            process.kill()
    results = zk.load_results("out")
    assert results.h.tolist() == [10] * 4
    assert set(results.parent) <= {process.pid for process in processes[1:3]}
    assert not (elsewhere / "out").exists()
    assert gone(kernel)


def test_jobs_share_the_cores_and_take_turns_at_the_gpus(monkeypatch):
    monkeypatch.setattr(workers, "cpu_count", lambda **_: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    found = [(s["OMP_NUM_THREADS"], s["CUDA_VISIBLE_DEVICES"]) for s in workers.shares(3, ["4", "5"])]
    assert found == [("2", "4"), ("2", "5"), ("2", "4")]


@pytest.mark.parametrize(
    ("grid", "notebook", "message"),
    [
        ("{seeds: [0]}", "mine.ipynb", "Did you mean 'seed'"),
        ("{rate: [fast]}", "mine.ipynb", "rate must be a number"),
        ("{seed: [0.5]}", "mine.ipynb", "whole number"),
        ("{seed: '0, 1, 2'}", "mine.ipynb", "in square brackets"),
        ("{rate: 1j}", "mine.ipynb", "rate must be a number.*'1j'"),
        ("{seed: []}", "mine.ipynb", "no values"),
        ("{seed: 1, seed: 2}", "mine.ipynb", "given twice"),
        ("{seed: [0}", "mine.ipynb", "not valid YAML"),
        ("{seed: 0}\ngird: 1", "mine.ipynb", "Did you mean 'grid'"),
        ("{seed: 0}", "experimnet", "Did you mean 'experiment'"),
        ("{epochs: [a]}", "05-ib-vae", "epochs must be a number"),
        ("{method: [eszsl, dgid]}", "experiment", "Did you mean 'dgdi'"),
        ("{method: [eszsl, dgdi], epoch: 3}", "experiment", "Did you mean 'epochs'"),
        ("{method: dgdi, epochs: [3, -1]}", "experiment", "epochs must be a whole number"),
        ("{method: eszsl, preset: CUB}", "experiment", "preset has no effect"),
        ("{method: eszsl, transductive: self_training}", "experiment", "wraps an IBVAE"),
        ("{split: [0, -1]}", "experiment", "split must be a whole number"),
        ("{dataset: hangool}", "experiment", "Did you mean 'hangul'"),
    ],
)
def test_mistakes_are_found_before_anything_runs(grid, notebook, message):
    with pytest.raises(zk.InputError, match=message):
        zk.sweep(sweep_file(grid, notebook), "out")
    assert not Path("out").exists()


def test_other_peoples_results_are_not_overwritten():
    Path("results.csv").write_text("mine")
    with pytest.raises(zk.InputError, match="results.csv"):
        zk.sweep(sweep_file("{x: a}"), ".")
    assert Path("results.csv").read_text() == "mine"


def pretend(entries, recorded):
    for _, job in entries:
        store.keep(
            Path(), {"id": job.id, "error": None, "seconds": 1, "notebook": "", "recorded": recorded(job)}
        )


def test_the_winner_is_picked_on_held_out_scores():
    _, parts = read_sweep(sweep_file("{x: [a, b]}"), {})
    (entries,) = plan(parts)
    scores = {
        "a": {"scores": {"h": 90}, "validation": {"h": 10}},
        "b": {"scores": {"h": 20}, "validation": {"h": 30}},
    }
    pretend(entries, lambda job: scores[job.values["x"]])
    assert summarise(parts[0], entries, Path()).notes[0].endswith("x = b.")


def test_what_all_rows_share_is_said_and_the_winners_score_is_plotted():
    grid = "{method: gaussian, transductive: clustering, rounds: [1, 2]}"
    _, parts = read_sweep(sweep_file(grid, "experiment"), {})
    (entries,) = plan(parts)
    scores = {
        "scores": {"h": 94.2},
        "validation": {"h": 50},
        "baseline": {"t1": 80, "h": 70},
        "uses_names": True,
    }
    pretend(entries, lambda job: scores | {"protocol": "transductive, mixed pool"})
    section = summarise(parts[0], entries, Path())
    assert "method = gaussian, transductive = clustering" in section.legend
    assert "Protocol: transductive, mixed pool." in section.legend
    assert [title["text"] for title in section.charts[0]["layout"]["annotations"]] == ["H", "held-out H"]
    assert section.table["untrained H"].tolist() == ["70.0", "70.0"]
    assert "pretraining" in section.notes[-1]


def test_a_split_in_the_users_own_notebook_is_not_averaged_over():
    nbformat.write(
        new_notebook(cells=[new_code_cell("split = 'a'", metadata={"tags": ["parameters"]})]), "mine.ipynb"
    )
    _, parts = read_sweep(sweep_file("{split: [train, test]}"), {})
    (entries,) = plan(parts)
    pretend(entries, lambda job: {"loss": len(job.values["split"])})
    assert summarise(parts[0], entries, Path()).table.loss.tolist() == ["5", "4"]


def test_different_settings_are_never_averaged_as_seeds():
    grid = "{method: cvae, settings: [{epochs: 1}, {epochs: 2, hidden: 8}], seed: [0, 1]}"
    _, parts = read_sweep(sweep_file(grid, "experiment"), {})
    (entries,) = plan(parts)
    pretend(entries, lambda job: {"scores": {"h": 10 * job.values["epochs"] + 2 * job.values["seed"]}})
    assert summarise(parts[0], entries, Path()).table.to_dict("records") == [
        {"epochs": "1", "hidden": "", "H": "11.0 ± 1.4", "seeds": "2"},
        {"epochs": "2", "hidden": "8", "H": "21.0 ± 1.4", "seeds": "2"},
    ]


@pytest.mark.parametrize("paper", ["ibvae-paper", "dgdi-paper"])
def test_the_papers_check_out_at_both_settings(paper):
    compact, published = (zk.sweep(paper, grid=grid, dry_run=True) for grid in ({}, {"preset": "CUB"}))
    assert set(compact.run) & set(published.run) == set(published.run[published.preset.isna()])
    for name, part in yaml.safe_load((zk.batch.sweeps.file.PAPERS / f"{paper}.yaml").read_text())[
        "parts"
    ].items():
        assert "table" in part or part.get("published", {}).keys() <= part.get("rows", {}).keys(), name


@pytest.mark.parametrize(
    ("dataset", "declared", "shown"),
    [("cub", None, "57.6"), ("hangul", None, None), ("own", None, None), ("own", "FLO", "71.4")],
)
def test_published_numbers_stand_only_beside_published_features(dataset, declared, shown, toy):
    zk.course.write_example(toy, Path("own"))
    part = read_sweep("dgdi-paper", {"dataset": dataset, "seed": 0})[1][0]
    (entries,) = plan([part])
    pretend(entries, lambda job: {"scores": {"h": 1.0}})
    table = summarise(part, entries, Path(), declared).table.set_index("")
    assert table.loc["DGDI with self-learning"].get("H, paper") == shown
    assert not table.loc["DGDI, inductive"].get("H, paper")


def test_the_papers_analyses_reach_the_report():
    grid = {"epochs": 1, "seed": 0, "classes": 4}
    zk.sweep("ibvae-paper", "out", only=["Table 8", "Figure 7"], grid=grid)
    assert "| 1.0 | " in Path("out/summary.md").read_text("utf-8")
    assert '"generated"' in Path("out/report.html").read_text("utf-8")


def test_results_of_every_release_still_load():
    results = zk.load_results(Path(__file__).parent / "stored/format_1/sweep")
    assert results[["method", "seed", "status"]].to_numpy().tolist() == [["eszsl", 0, "done"]]
    assert results.h[0] == pytest.approx(83.45, abs=0.01)


@pytest.mark.parametrize("recorded", [{}, {"loss": 0.25, "note": "a", "curve": [1, 2]}])
def test_a_notebook_need_not_record_scores(recorded):
    _, parts = read_sweep(sweep_file("{x: [a, b], seed: [0, 1]}"), {})
    (entries,) = plan(parts)
    pretend(entries, lambda job: recorded)
    row = summarise(parts[0], entries, Path()).table.iloc[0].to_dict()
    assert row == {"x": "a", "seeds": "2"} | ({"loss": "0.25 ± 0"} if recorded else {})


def test_every_lesson_can_be_swept():
    for lesson in lessons():
        assert len(zk.sweep(sweep_file("{seed: [0, 1]}", lesson.stem), dry_run=True)) == 2
