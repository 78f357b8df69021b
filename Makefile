PYTHON ?= python$(shell cat .python-version)
CONSTRAINTS ?= constraints.txt
BIN := .venv/bin
READY := .venv/.ready
# A worker for each core, with one thread each. A file stays with one worker, which fits its models once.
PYTEST := -m pytest -n auto --maxprocesses 8 --dist loadfile
ONE_THREAD := OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 NUMBA_NUM_THREADS=1

.PHONY: demo lab test test-full lint benchmark figures site

demo: $(READY)
	$(BIN)/zsl-kit run --dataset hangul

lab: $(READY)
	$(BIN)/zsl-kit lab course

test: lint
	$(ONE_THREAD) $(BIN)/python $(PYTEST)

# The long tests share no models, so any free worker takes the next one.
test-full: test
	$(ONE_THREAD) $(BIN)/python $(PYTEST) -m full --dist worksteal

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

$(READY): pyproject.toml .python-version $(CONSTRAINTS)
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --no-compile $(addprefix -c ,$(CONSTRAINTS)) -e ".[dev]"
	touch $@
