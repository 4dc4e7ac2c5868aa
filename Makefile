PYTHON ?= python3
BIN := .venv/bin
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

.PHONY: demo test lint compiled test-oldest test-arm docs bench figures

demo: .venv/installed
	$(BIN)/fewest demo

# PYTEST=--all-cases also runs every case of the slow sweeps.
test: .venv/installed-test
	$(MAKE) --jobs 2 lint compiled
	$(ONE_THREAD) $(BIN)/pytest -q -n 2 --dist loadfile $(PYTEST)

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Fills the cache of kernels, which the tests' workers would otherwise each compile.
compiled: .venv/installed-test
	$(ONE_THREAD) $(BIN)/fewest demo > /dev/null

# The tests on the oldest version of each dependency that pyproject.toml allows. A later pyparsing
# warns of how that matplotlib calls it.
OLDEST := .venv-oldest/bin
test-oldest: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-oldest
	$(BIN)/uv pip install --quiet --python $(OLDEST)/python --resolution lowest-direct \
		--editable '.[dask,pandas]'
	$(BIN)/uv pip install --quiet --python $(OLDEST)/python pytest pytest-xdist 'pyparsing<3.3'
	NUMBA_CACHE_DIR=$(CURDIR)/.venv-oldest/numba $(ONE_THREAD) \
		$(OLDEST)/pytest -q -n 2 --dist loadfile

# ARM_PYTHON runs an ARM Python that has the dependencies and pytest, as in
# ARM_PYTHON="qemu-aarch64 -cpu max -L ROOT ROOT/usr/bin/python3". ARM_CPU has SVE by default.
ARM_CPU ?= neoverse-v1
test-arm:
	$(if $(ARM_PYTHON),,$(error Set ARM_PYTHON to a command that runs an ARM Python))
	PYTHONPATH=src NUMBA_CPU_NAME=$(ARM_CPU) $(ARM_PYTHON) -m pytest -q --noconftest \
		-p no:cacheprovider -k "not uncompiled" tests/exact/test_kernels.py

docs: .venv/installed-docs
	$(BIN)/sphinx-build --fail-on-warning --fresh-env --quiet docs build/docs

# AREAS="exact selection" runs only those.
bench: .venv/installed-bench
	$(BIN)/python -m benchmarks.runner $(AREAS)

figures: .venv/installed-pandas
	$(BIN)/python -m benchmarks.paper_figures
	$(BIN)/python -m benchmarks.plot
	$(BIN)/python -m benchmarks.readme_figure

# uv is far quicker than pip, partly as it leaves bytecode to be written on first import.
unexport PYTHONDONTWRITEBYTECODE
$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[$*]'
	touch $@
