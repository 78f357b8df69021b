PYTHON ?= python3
CONSTRAINTS ?= constraints.txt
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo lab test test-full lint benchmark figures site

demo: $(READY)
	$(BIN)/zsl-kit run --dataset hangul

lab: $(READY)
	$(BIN)/zsl-kit lab course

test: lint
	$(BIN)/pytest

test-full: lint
	$(BIN)/pytest -m ""

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(READY)
	$(BIN)/python -m benchmarks.step
	$(BIN)/python -m benchmarks

figures: $(READY)
	$(BIN)/python -m scripts.make_figures

site: $(READY)
	$(BIN)/python -m scripts.build_site

$(READY): pyproject.toml $(CONSTRAINTS)
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install $(addprefix -c ,$(CONSTRAINTS)) -e ".[dev]"
	touch $@
