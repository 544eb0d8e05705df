PYTHON ?= python3
BIN := .venv/bin
PEERS := benchmarks/.work/peers
RELEASE := benchmarks/.work/release
PAPERS := sigir2017 ecir2015 sigir2018 recsys2020 tois2021 umap2022 recsys2023

.PHONY: install demo test lint bench $(PAPERS)

install: .venv/.installed

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.developing: .venv/.installed
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

$(PEERS)/.installed: benchmarks/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --requirement $<
	touch $@

# The first release, which some benchmarks race. It comes from this clone's history.
$(RELEASE)/.installed:
	$(PYTHON) -m venv $(RELEASE)
	$(RELEASE)/bin/python -m pip install --quiet "git+file://$(CURDIR)@f64e0e1"
	touch $@

demo: .venv/.installed
	$(BIN)/recsys run configs/demo.yaml

test: .venv/.developing
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(PAPERS): .venv/.installed
	$(BIN)/recsys reproduce $@

# Some groups only: make bench ONLY="small large"
bench: .venv/.developing $(PEERS)/.installed $(RELEASE)/.installed
	$(BIN)/python benchmarks/run.py $(ONLY)
