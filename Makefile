PYTHON ?= python3
BIN := .venv/bin
PEERS := benchmarks/.work/peers

.PHONY: install demo test lint sigir2017 ecir2015 bench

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

demo: .venv/.installed
	$(BIN)/recsys run configs/demo.yaml

test: .venv/.developing
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

sigir2017 ecir2015: .venv/.installed
	$(BIN)/recsys reproduce $@

# Some groups only: make bench ONLY="small large"
bench: .venv/.developing $(PEERS)/.installed
	$(BIN)/python benchmarks/run.py $(ONLY)
