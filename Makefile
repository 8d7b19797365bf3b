PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL = $(BIN)/python -m pip install --quiet

.PHONY: demo lab test lint refresh benchmark

demo: .venv/.course
	$(BIN)/course demo

lab: .venv/.course
	$(BIN)/course lab

test: .venv/.test
	$(BIN)/python -m pytest -n auto

lint: .venv/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

refresh: .venv/.course
	$(BIN)/course refresh

benchmark: .venv/.test
	status=0; export PATH="$$PWD/$(BIN):$$PATH"; python -m benchmarks.marking || status=1; \
	for name in grading library lectures report; do python benchmarks/$$name.py || status=1; done; \
	exit $$status

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("This needs Python 3.11 or newer: try make PYTHON=python3.12.")'
	$(PYTHON) -m venv .venv

.venv/.course: pyproject.toml | $(BIN)/python
	$(PIP_INSTALL) --editable .
	touch $@

.venv/.test: pyproject.toml | $(BIN)/python
	$(PIP_INSTALL) --editable '.[site,test,lint]'
	touch $@ .venv/.course
