PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
# Python programs without an ending, which ruff does not find by itself.
SCRIPTS = $(shell grep -rlI '^\#!.*python' tools)

.PHONY: setup demo demo-openstack demo-down dist test conformance e2e lint lock

.venv/installed: requirements.lock
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps -r requirements.lock
	touch $@

setup: .venv/installed
	@tools/develop .venv

demo: setup
	.venv/bin/ansible-playbook site.yml

demo-openstack: setup
	.venv/bin/ansible-playbook site.yml -e groundwork_example=openstack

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

conformance: setup
	.venv/bin/python tools/conformance --cli .venv/bin/groundwork tests/conformance

# These need root.
e2e: setup
	.venv/bin/pytest -q -n 2 --dist loadfile --durations 10 tests/e2e

lint: setup
	.venv/bin/ruff check . $(SCRIPTS)
	.venv/bin/ruff format --check . $(SCRIPTS)
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache
	.venv/bin/ansible-lint --offline

lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --group dev \
		--no-header --no-annotate pyproject.toml -o requirements.lock
