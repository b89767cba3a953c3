PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test benchmark validate

demo: .venv/installed
	@$(BIN)/canonica demo

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4

benchmark: .venv/installed-dev
	$(BIN)/pip install --quiet --editable '.[peers]'
	$(BIN)/python benchmarks/fit.py
	$(BIN)/python benchmarks/data.py
	$(BIN)/python benchmarks/resampling.py
	$(BIN)/python benchmarks/ordination.py
	$(BIN)/python benchmarks/variates.py
	$(BIN)/python benchmarks/nonlinear.py
	$(BIN)/python benchmarks/wide.py
	$(BIN)/python benchmarks/streaming.py
	$(BIN)/python benchmarks/report.py
	$(BIN)/python benchmarks/survey.py

validate: .venv/installed-dev
	$(BIN)/python validation/agreement.py
	$(BIN)/python validation/accuracy.py
	$(BIN)/python validation/error_rates.py
	$(BIN)/python validation/incomplete_rates.py
	$(BIN)/python validation/diagnostic_rates.py
	$(BIN)/python validation/resampling_rates.py
	$(BIN)/python validation/ordination_rates.py
	$(BIN)/python validation/nonlinear_rates.py
	$(BIN)/python validation/wide_rates.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch .venv/installed $@
