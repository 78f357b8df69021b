"""The files that say what to install agree with each other."""

import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_make_pip_and_conda_ask_for_one_python():
    version = (ROOT / ".python-version").read_text().strip()
    assert PROJECT["requires-python"] == f">={version}"
    assert f"python={version}" in yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]


def test_the_pinned_torch_is_one_that_the_project_allows():
    name, version = (ROOT / "constraints.txt").read_text().splitlines()[-1].split("==")
    (needed,) = [each for each in map(Requirement, PROJECT["dependencies"]) if each.name == name]
    assert version in needed.specifier
