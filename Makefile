PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: setup demo demo-down dist test lint lock

.venv/installed: requirements.lock
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps -r requirements.lock
	touch $@

setup: .venv/installed
	@tools/develop .venv

demo: setup
	.venv/bin/ansible-playbook site.yml

demo-down: setup
	.venv/bin/groundwork lab down

# The Galaxy tarball is made from the source distribution, so that one allow-list serves every package.
dist: setup
	rm -rf dist
	python -m hatchling build
	tar -xzf dist/groundwork_infra-*.tar.gz -C dist
	ansible-galaxy collection build --output-path dist dist/groundwork_infra-*/
	rm -r dist/groundwork_infra-*/

test: setup
	.venv/bin/pytest -q -n auto

lint: setup
	.venv/bin/ruff check . tools/conformance
	.venv/bin/ruff format --check . tools/conformance
	.venv/bin/mypy

lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --group dev \
		--no-header --no-annotate pyproject.toml -o requirements.lock
