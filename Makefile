# Needs only Python 3.14+ and make. Everything else is installed on first use.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint requirements.lock

.PHONY: run test lint drill bench vendor lock

run: .venv/.installed
	$(BIN)/footfall serve $(ARGS)

test: lint
	$(BIN)/pytest $(ARGS)

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint
	npm run --silent types

drill: .venv/.developing
	$(BIN)/python -m tests.drill $(ARGS)

bench: .venv/.developing
	scripts/need.sh wrk
	$(BIN)/python -m benchmarks $(ARGS)

vendor: .venv/.developing
	scripts/vendor.sh

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.14 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml --output-file requirements.lock $(ARGS)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/.installed: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --compile-bytecode --editable .
	@touch $@

.venv/.developing: .venv/.installed package-lock.json
	$(INSTALL) --compile-bytecode --editable '.[geo]' --group dev
	scripts/need.sh chromium curl nginx npm openssl
	command -v firefox > /dev/null || scripts/need.sh firefox-esr
	npm ci --silent
	@touch $@
