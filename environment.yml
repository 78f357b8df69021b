# From the project's folder: conda env create -f environment.yml
# The libraries come from PyPI, since conda-forge lags behind some of them.
name: zsl-kit
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.14
  - pip
  - pip: ["-c constraints.txt", "-e .[photos]"]
