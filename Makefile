PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check bench

demo: .venv/server.installed
	$(BIN)/floorwalker demo

test: .venv/dev.installed tests/web/node_modules
	$(BIN)/pytest -ra

check: .venv/dev.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: .venv/lab.installed
	$(if $(DATA),,$(error Name the data directory: make bench DATA=...))
	$(BIN)/python benchmarks/quality.py $(DATA)

tests/web/node_modules: tests/web/package.json
	npm install --prefix tests/web --no-package-lock --no-audit --no-fund --ignore-scripts
	touch $@

.venv/%.installed: pyproject.toml | $(BIN)/pip
	@echo "Installing into .venv. The first time takes a minute or two."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@

# Not python, which a venv that failed half way leaves behind.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("Python 3.14 or later is needed. Name one: make PYTHON=python3.14 ...")'
	$(PYTHON) -m venv .venv
