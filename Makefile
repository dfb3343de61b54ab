PYTHON ?= python3
BIN := .venv/bin
# Container images often set this, and then each process that we start compiles our source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: fuzz test lint bench

fuzz: .venv/installed
	$(BIN)/lowerdiff run --time 30s --exit-zero

test: .venv/installed-dev
	$(BIN)/lowerdiff toolchain install
	$(BIN)/lowerdiff toolchain install --family spirv
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m bench

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
