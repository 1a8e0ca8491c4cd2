PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
STOREFRONT := examples/instantsearch

.PHONY: install demo test test-slow lint

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

$(STOREFRONT)/node_modules/.installed: $(STOREFRONT)/package.json
	cd $(STOREFRONT) && npm install --no-package-lock --ignore-scripts --no-audit --no-fund
	touch $@

demo: install
	$(BIN)/floorwalker demo

test: install
	$(BIN)/pytest -q -m "not slow"

test-slow: install $(STOREFRONT)/node_modules/.installed
	$(BIN)/pytest -q -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
