PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test bench figures

demo: .venv/installed
	$(BIN)/fewest demo

test: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

# AREAS="exact selection" runs only those.
bench: .venv/installed-bench
	$(BIN)/python -m benchmarks.runner $(AREAS)

figures: .venv/installed
	$(BIN)/python -m benchmarks.paper_figures
	$(BIN)/python -m benchmarks.plot

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
