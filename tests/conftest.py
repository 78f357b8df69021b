import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import zsl_kit as zk

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

COMMAND = [sys.executable, "-c", "from zsl_kit.cli import app; app()"]
SMALL = {
    "epochs": 12,
    "batch_size": 32,
    "learning_rate": 5e-3,
    "hidden": 48,
    "latent": 12,
    "visual_encoder_hidden": 48,
    "attribute_encoder_hidden": 48,
    "attribute_decoder_hidden": 48,
    "visual_decoder_hidden": 48,
    "seen_samples": 30,
    "unseen_samples": 30,
    "device": "cpu",
    "verbose": False,
}


def command(*arguments, cwd):
    return subprocess.run([*COMMAND, *arguments], cwd=cwd, capture_output=True, text=True, timeout=300)


def wait_for(path):
    deadline = time.monotonic() + 120
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def small(name, **settings):
    """A method shrunk until it fits the toy data in a moment."""
    model = zk.METHODS[name]()
    return model.set_params(**{k: v for k, v in SMALL.items() if k in model.get_params()} | settings)


def fit(model, data, **extra):
    return model.fit(data.train.X, data.train.y, data.attributes, origin=data.origin, **extra)


def make_toy(seed=0, classes=25, unseen=5, per_class=16, width=40, traits=6, noise=0.35, surprise=0.0):
    """Class means are linear in the attributes, but for `surprise`. The last classes are unseen."""
    rng = np.random.default_rng(seed)
    names = np.array([f"c{i:02}" for i in range(classes)])
    table = pd.DataFrame(rng.random((classes, traits)), names, [f"trait {i}" for i in range(traits)])
    means = (table.to_numpy() - 0.5) @ rng.normal(size=(traits, width))
    means += surprise * rng.normal(size=means.shape)

    def samples(n_classes):
        y = np.repeat(np.arange(n_classes), per_class)
        return means[y] + noise * rng.normal(size=(len(y), width)), names[y]

    return zk.Dataset.from_arrays(*samples(classes - unseen), table, *samples(classes), name="toy")


@pytest.fixture(scope="session", autouse=True)
def not_the_users_cache(tmp_path_factory):
    """For kernels that start in a module's fixtures, before own_cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ZSL_KIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ZSL_KIT_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def toy():
    return make_toy()


@pytest.fixture(scope="session")
def hangul():
    return zk.load_dataset("hangul")


@pytest.fixture(scope="session")
def real_data():
    if "ZSL_KIT_TEST_DATA" not in os.environ:
        pytest.skip("ZSL_KIT_TEST_DATA is not set")
    return Path(os.environ["ZSL_KIT_TEST_DATA"])


@pytest.fixture(scope="session")
def browser():
    from scripts import lab_driver

    if not lab_driver.find_chromium():
        (pytest.fail if os.environ.get("ZSL_KIT_REQUIRE_BROWSER") else pytest.skip)("no chromium on PATH")
    with lab_driver.chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1366, "height": 900}) as context:
        yield context.new_page()
