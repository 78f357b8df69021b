"""Print pip constraints that hold each dependency at its lower bound: python -m scripts.lowest_versions

torch is left to constraints.txt, because PyPI's build of an older one brings gigabytes of CUDA.
"""

import re
import tomllib
from pathlib import Path


def lower_bounds() -> dict[str, str]:
    """Return the lowest version that pyproject.toml allows of each package that users install."""
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    requirements = [*project["dependencies"], *extras["photos"], *extras["cluster"]]
    return dict(re.findall(r"^([\w-]+)>=([\w.]+)", "\n".join(requirements), re.MULTILINE))


if __name__ == "__main__":
    for name, version in lower_bounds().items():
        if name != "torch":
            print(f"{name}=={version}")
