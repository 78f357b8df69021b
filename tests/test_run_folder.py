"""However a run ends, its folder holds a whole run or is free for another."""

import errno
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from conftest import command, wait_for

import zsl_kit as zk
from zsl_kit.batch import folder, report
from zsl_kit.batch.experiment import check_can_keep
from zsl_kit.batch.folder import MODEL, RESULT, workplace
from zsl_kit.batch.run import run

WHOLE = {"experiment.ipynb", "report.html", "model.safetensors", "result.json"}
OWN = """
import os, pathlib, time, zsl_kit as zk

class Broken(zk.Kriging):
    def fit(self, *args, **options):
        raise RuntimeError("my own slip")

class Dying(zk.Kriging):
    def fit(self, *args, **options):
        os._exit(1)

class Slow(zk.Kriging):
    def fit(self, *args, **options):
        if not pathlib.Path("hurry").exists():
            pathlib.Path("started").touch()
            time.sleep(100)
        return super().fit(*args, **options)
"""

# As on a busy machine, clearing up after a kernel outlasts nbclient's check, once a second, that it lives.
SLOW_TO_CLEAR_UP = """
import asyncio
from jupyter_client.provisioning import LocalProvisioner
from zsl_kit.cli import app

LocalProvisioner.cleanup = lambda self, restart=False: asyncio.sleep(1.2)
app()
"""
SLOW_RUN = ["run", "--dataset", "own-data", "--method", "own:Slow", "--out", "out"]
posix = pytest.mark.skipif(os.name != "posix", reason="sends signals")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, toy):
    monkeypatch.chdir(tmp_path)
    Path("own.py").write_text(OWN)
    zk.course.write_example(toy, Path("own-data"))


def held(path="out"):
    return {file.name for file in Path(path).iterdir()}


@pytest.fixture
def live_run():
    # A test run in the background inherits an ignored SIGINT; a terminal's command does not.
    as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    arguments = [sys.executable, "-c", SLOW_TO_CLEAR_UP, *SLOW_RUN]
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, text=True, preexec_fn=as_in_a_terminal
    ) as process:
        try:
            wait_for(Path("started"))
            yield process
        finally:
            process.kill()


@posix
def test_ctrl_c_stops_the_command_and_its_kernel(live_run):
    live_run.send_signal(signal.SIGINT)
    _, errors = live_run.communicate(timeout=60)  # the kernel holds this pipe open while it lives
    assert live_run.returncode == 130
    assert "Traceback" not in errors
    assert not Path("out").exists()


@posix
def test_a_live_run_is_named_as_such_and_a_killed_one_can_be_repeated(live_run):
    with pytest.raises(zk.InputError, match="Another run is writing to out right now") as refusal:
        run(Path("out"))
    assert "remove" not in str(refusal.value)
    live_run.kill()
    live_run.communicate(timeout=60)
    Path("hurry").touch()
    done = command(*SLOW_RUN, cwd=".")
    assert done.returncode == 0, done.stderr
    assert held() == WHOLE


@pytest.mark.parametrize(
    ("method", "message"), [("own:Broken", "my own slip"), ("own:Dying", "out of memory")]
)
def test_a_failure_keeps_its_notebook(method, message):
    done = command("run", "--dataset", "own-data", "--method", method, "--out", "out", cwd=".")
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert held() == {"failed.ipynb"}


def test_a_disk_that_fills_after_the_training_loses_no_model_and_blocks_no_retry(monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(report, "write_whole", full)
    with pytest.raises(OSError, match="No space left.*trained model is kept in"):
        run(Path("out"), dataset="own-data", method="kriging")
    (kept,) = Path("out").glob(f"*/{MODEL}")
    assert isinstance(zk.load_model(kept), zk.Kriging)
    with workplace("out", tuple(WHOLE)) as work:
        (work / RESULT).touch()
    assert held() == {RESULT}


def test_a_run_that_is_stopped_while_its_files_move_is_made_whole(monkeypatch):
    replace = Path.replace

    def stop_at_the_result(path, target):
        if path.name == RESULT:
            raise KeyboardInterrupt
        return replace(path, target)

    with (
        monkeypatch.context() as patch,
        pytest.raises(KeyboardInterrupt),
        workplace("out", (MODEL, RESULT)) as work,
    ):
        (work / MODEL).touch()
        (work / RESULT).touch()
        patch.setattr(Path, "replace", stop_at_the_result)
    assert RESULT not in held()
    with pytest.raises(zk.InputError, match="earlier run"):
        run(Path("out"))
    assert held() == {MODEL, RESULT}


@pytest.mark.parametrize("name", sorted(WHOLE))
def test_a_file_that_is_there_is_never_replaced(name):
    Path(name).write_text("mine")
    with pytest.raises(zk.InputError, match=name):
        run(Path())
    assert Path(name).read_text() == "mine"


class Unsavable(zk.CVAE):
    def _fit(self, *args):
        super()._fit(*args)
        self.callback_ = len


def test_a_model_that_cannot_be_saved_is_found_out_before_its_training(toy):
    with pytest.raises(zk.InputError, match="Cannot save.*callback_"):
        check_can_keep(Unsavable(epochs=10**6, hidden=8), toy, "out")
    assert held() == set()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_found_out_before_the_training(toy, monkeypatch):
    monkeypatch.setattr(folder, "TemporaryFile", lambda dir: Path("/dev/full").open("wb"))  # noqa: SIM115
    with pytest.raises(zk.InputError, match=r"Cannot write about \d+ MB to out \(No space left"):
        check_can_keep(zk.SAE(), toy, "out")
