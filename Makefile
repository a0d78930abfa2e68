PYTHON ?= python3
BIN := .venv/bin

.PHONY: report report-zh report-full notebooks refresh test lint bench

report: .venv/ready
	$(BIN)/bp-lab report

report-zh: .venv/ready
	$(BIN)/bp-lab report --language zh --out exported/zh

report-full: .venv/ready
	$(BIN)/bp-lab report --full

notebooks: .venv/ready
	$(BIN)/bp-lab notebooks

# Store fresh outputs in the notebooks. No other target writes to them.
refresh: .venv/ready
	$(BIN)/bp-lab refresh

test: .venv/ready-test
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile

lint: .venv/ready-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: .venv/ready-bench
	$(BIN)/python benchmarks/run.py

.venv/ready: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "bp-lab needs Python 3.11 or later: make PYTHON=python3.12")'
	@$(BIN)/python -m pip --version >/dev/null 2>&1 || $(PYTHON) -m venv --clear .venv
	@echo "Installing packages; the first time, this takes a few minutes. If it fails, run make again."
	$(BIN)/python -m pip install --editable .
	@touch $@

.venv/ready-%: .venv/ready
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
