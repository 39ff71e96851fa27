PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: setup test lint lock

.venv/installed: requirements.lock
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps -r requirements.lock
	touch $@

setup: .venv/installed
	@tools/develop .venv

test: setup
	.venv/bin/pytest -q -n auto

lint: setup
	.venv/bin/ruff check . tools/conformance
	.venv/bin/ruff format --check . tools/conformance
	.venv/bin/mypy

lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --group dev \
		--no-header --no-annotate pyproject.toml -o requirements.lock
