# Every target first installs what it needs into .venv.

PYTHON ?= $(firstword $(shell for each in python3 python3.13 python3.12 python3.11; do \
	$$each -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null && echo $$each; done))
CORES ?= all
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes \
	--no-header --no-annotate
EXTENSIONS ?= $(filter-out bias_anomaly six_estimators effective_ratio efficiency, \
	$(basename $(notdir $(wildcard workflow/studies/*.yaml))))

.PHONY: reproduce setup extensions test test-install test-cluster lint benchmark lock
.NOTPARALLEL:

reproduce: setup  # both papers
	$(BIN)/slopewise reproduce --out results --cores $(CORES)

setup: .venv/installed

extensions: setup  # the studies that go beyond the papers
	set -e; for study in $(EXTENSIONS); do \
		$(BIN)/slopewise simulate workflow/studies/$$study.yaml \
			--out results/extensions/$$study --cores $(CORES); \
	done

test: setup
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-install: setup  # from a wheel and from git, on the oldest and the newest Python
	tests/install/run.sh $(BIN)/uv 3.11:wheel 3.13:git

test-cluster: setup  # needs root and Slurm; see docs/clusters.md
	tests/cluster/run.sh $(BIN)/slopewise

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check workflow

benchmark: .venv/installed-benchmark
	$(BIN)/python benchmarks/run.py

lock: $(BIN)/uv  # after a change to the dependencies in pyproject.toml
	$(LOCK) --extra dev pyproject.toml -o envs/requirements.txt
	$(LOCK) --extra benchmark pyproject.toml -c envs/requirements.txt -o envs/benchmark.txt
	echo uv | $(LOCK) - -o envs/installer.txt

$(BIN)/uv:
	$(if $(PYTHON),,$(error slopewise needs Python 3.11 or newer; name one with PYTHON=...))
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r envs/installer.txt

.venv/installed: envs/requirements.txt pyproject.toml | $(BIN)/uv
	$(INSTALL) --require-hashes -r envs/requirements.txt
	$(INSTALL) --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-benchmark: envs/benchmark.txt .venv/installed
	$(INSTALL) --require-hashes -r envs/benchmark.txt
	touch $@
