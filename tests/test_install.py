"""The files that say what to install agree with each other."""

from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from scripts.lowest_versions import lower_bounds

ROOT = Path(__file__).parents[1]
CONDA_NAMES = {"nbconvert-core": "nbconvert", "pytorch": "torch", "huggingface_hub": "huggingface-hub"}


def test_conda_has_the_same_lower_bounds_as_pip():
    entries = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    requirements = [Requirement(entry) for entry in entries if isinstance(entry, str)]
    bounds = {
        CONDA_NAMES.get(each.name, each.name): limit.version
        for each in requirements
        for limit in each.specifier
        if limit.operator == ">=" and each.name != "python"
    }
    assert bounds.items() <= lower_bounds().items()
    assert lower_bounds().keys() - bounds.keys() <= {"pymatreader", "distributed"}  # left to pip


@pytest.mark.parametrize(("system", "allowed"), [("linux", False), ("win32", False), ("darwin", True)])
def test_only_macos_may_fall_back_to_an_older_torch(system, allowed):
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    (pin,) = [each for each in map(Requirement, lines) if each.marker.evaluate({"sys_platform": system})]
    assert (f"{lower_bounds()['torch']}.0" in pin.specifier) == allowed
