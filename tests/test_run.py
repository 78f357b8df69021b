"""The command and the experiment notebook, as users call them."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import nbformat
import numpy as np
import pytest
from conftest import command, fit, wait_for

import zsl_kit as zk
from zsl_kit.batch.kernels import Kernel, Kernels
from zsl_kit.batch.notebook import NOTEBOOKS, execute
from zsl_kit.batch.record import recorded
from zsl_kit.batch.values import assignments
from zsl_kit.methods.build import build_model

OWN = """
import os, pathlib, zsl_kit as zk

class Endless(zk.CVAE):
    epochs: int = 100_000

    def batch(self, *args):
        pathlib.Path("started").write_text(str(os.getpid()))
        return super().batch(*args)
"""


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    settings = ["--set", "epochs=1", "--set", "learning_rate=3e-3", "--set", "hidden=64"]
    done = command("run", "--method", "dgdi", "--seed", "2", *settings, "--out", "runs/first", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "runs/first"


def test_a_run_equals_the_same_fit_in_python(first, hangul):
    assert {path.name for path in first.iterdir()} == {
        "experiment.ipynb",
        "report.html",
        "model.safetensors",
        "result.json",
    }
    result = json.loads((first / "result.json").read_text())
    model = fit(zk.DGDI(epochs=1, learning_rate=3e-3, hidden=64, random_state=2), hangul)
    assert result["scores"] == zk.evaluate(model, hangul).to_dict()
    assert result["scores"] == zk.evaluate(zk.load_model(first / "model.safetensors"), hangul).to_dict()
    assert result["validation"] == model.validation_.to_dict()
    assert (result["seed"], result["settings"], result["fingerprint"]) == (
        2,
        model.get_params(),
        hangul.fingerprint,
    )
    assert (result["device"], result["versions"]["numpy"]) == (model.device_, np.__version__)
    assert result["fit_seconds"] > 0


def test_the_report_draws_offline(first, page):
    outside = []
    page.on("request", lambda request: request.url.startswith("http") and outside.append(request.url))
    page.goto((first / "report.html").as_uri())
    page.wait_for_function("document.querySelectorAll('.js-plotly-plot .main-svg .infolayer').length == 6")
    assert "chance" in page.inner_text("table")
    assert outside == []
    assert (first / "experiment.ipynb").stat().st_size < 1_000_000


def test_an_earlier_run_is_never_overwritten(first):
    before = {path: path.read_bytes() for path in first.iterdir()}
    done = command("run", "--out", ".", cwd=first)
    assert done.returncode == 1
    assert "earlier run" in done.stderr
    assert before == {path: path.read_bytes() for path in first.iterdir()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--method", "dgid"], "Did you mean 'dgdi'"),
        (["--set", "epochs"], "NAME=VALUE"),
        (["--method", "cvae", "--set", "learning_rate=1e3"], "diverged"),
    ],
)
def test_bad_input_is_one_message_and_leaves_nothing(arguments, message, tmp_path):
    done = command("run", *arguments, "--out", "out", cwd=tmp_path)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_kernel_that_starts_after_the_stop_does_no_work(tmp_path):
    cell = nbformat.v4.new_code_cell(f"open({str(tmp_path / 'worked')!r}, 'w').close()")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "in.ipynb")
    with Kernels() as kernels:
        pass
    with closing(Kernel(group=kernels)) as kernel, pytest.raises(RuntimeError, match="Kernel died"):
        execute(tmp_path / "in.ipynb", tmp_path / "out.ipynb", {}, kernel=kernel)
    assert not (tmp_path / "worked").exists()


def test_a_kernel_that_is_used_again_starts_afresh(tmp_path):
    code = "import os, warnings; warnings.warn('again'); x = globals().get('x', 0) + 1; print(os.getpid(), x)"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]), tmp_path / "in.ipynb")
    with closing(Kernel()) as kernel:
        cells = [
            execute(tmp_path / "in.ipynb", tmp_path / "out.ipynb", {}, kernel=kernel).cells[-1] for _ in "ab"
        ]
    first, second = ({out.name: out.text for out in cell.outputs} for cell in cells)
    assert first["stdout"] == second["stdout"]
    assert "again" in second["stderr"]
    assert cells[1].execution_count == 1


@pytest.mark.parametrize("name", ["{seed}.ipynb", "-1.ipynb"])
def test_any_file_name_is_taken_as_it_is(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("6 * 7")]), name)
    execute(Path(name), Path(f"{name}.ipynb"), {"seed": 0})
    assert nbformat.read(f"{name}.ipynb", 4).cells[-1].outputs[0].data["text/plain"] == "42"


def test_a_temporary_folder_may_be_too_deep_for_a_socket(tmp_path, monkeypatch):
    (deep := tmp_path / ("x" * 100)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("6 * 7")]), deep / "in.ipynb")
    assert execute(deep / "in.ipynb", deep / "out.ipynb", {}).cells[-1].outputs[0].data["text/plain"] == "42"


def test_interrupting_a_notebook_leaves_the_kernel_usable(tmp_path):
    from jupyter_client.manager import start_new_kernel

    (tmp_path / "own.py").write_text(OWN)
    manager, client = start_new_kernel(cwd=tmp_path)
    try:
        client.execute(
            "import own, torch, zsl_kit as zk; data = zk.load_dataset(); state = torch.get_rng_state();"
            "model = own.Endless(); zk.fit_on(model, data)"
        )
        wait_for(tmp_path / "started")
        manager.interrupt_kernel()
        while (reply := client.get_shell_msg(timeout=60))["msg_type"] != "execute_reply":
            pass  # a kernel that was slow to start has answered more than one greeting
        assert reply["content"]["ename"] == "KeyboardInterrupt"
        after = (
            "assert not hasattr(model, 'classes_') and torch.equal(state, torch.get_rng_state());"
            "assert torch.is_grad_enabled(); zk.fit_on(model.set_params(epochs=1, calibrate=False), data)"
        )
        time.sleep(1)  # a kernel drops the requests that arrive just after an error
        assert client.execute_interactive(after, timeout=120)["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_bare_papermill_with_text_parameters_writes_no_files(tmp_path):
    parameters = [
        "-p",
        "method",
        "gaussian",
        "-p",
        "transductive",
        "clustering",
        "-p",
        "settings",
        "{ridge: 1e-1, rounds: 2}",
    ]
    arguments = [sys.executable, "-m", "papermill", NOTEBOOKS / "experiment.ipynb", "out.ipynb", *parameters]
    subprocess.run(arguments, cwd=tmp_path, check=True, capture_output=True)
    assert [path.name for path in tmp_path.iterdir()] == ["out.ipynb"]
    result = recorded(nbformat.read(tmp_path / "out.ipynb", 4))
    assert (result["settings"]["ridge"], result["settings"]["rounds"]) == (0.1, 2)
    assert result["protocol"] == "transductive, mixed pool, which was the test set"
    assert result["inductive_scores"] != result["scores"]
    assert "before the pool" in (tmp_path / "out.ipynb").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"settings": assignments(["epoch=5"])}, "Did you mean 'epochs'"),
        ({"settings": assignments(["epochs=five"])}, "epochs must be a whole number"),
        ({"settings": assignments(["device=cuda:99"])}, "device='cpu'"),
        ({"settings": {"random_state": 1}}, "options seed"),
        ({"preset": "CUBS"}, "Did you mean 'CUB'"),
        ({"method": "eszsl", "preset": "CUB"}, "no presets"),
        ({"method": "nowhere:Thing"}, "Could not load"),
        ({"transductive": "self_training"}, "wraps an IBVAE"),
        ({"pool": "unseen"}, "without a transductive"),
    ],
)
def test_options_are_checked_before_any_work(arguments, message):
    with pytest.raises(zk.InputError, match=message):
        build_model(**{"method": "dgdi"} | arguments)


def test_importing_the_package_and_the_command_loads_nothing_heavy():
    code = "import sys, zsl_kit.cli; sys.exit(bool({'torch', 'numpy', 'pandas', 'papermill'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_predicting_does_not_wait_for_the_imports_of_training():
    code = "import sys, zsl_kit.prediction, zsl_kit.methods.build; sys.exit('scipy.stats' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
