PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: run test test-postgres install lint bench lock

run: install
	$(BIN)/python manage.py serve --demo --port $(PORT)

test: install
	$(BIN)/python -m pytest -q -n auto $(ARGS)

# The same tests, on a PostgreSQL that is started for them.
test-postgres: install
	$(BIN)/python -m tests.servers $(MAKE) test

install: .venv/.installed

.venv/.installed: requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps -r requirements.txt
	touch $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

# Needs Linux, PostgreSQL and Redis, and Python 3.12 or later for Harbor's viewer.
HARBOR_PYTHON ?= python3.12
HARBOR ?= .venv-harbor/bin/harbor
bench: install $(HARBOR)
	HARBOR=$(HARBOR) $(BIN)/python -m benchmarks $(ARGS)

.venv-harbor/bin/harbor:
	$(HARBOR_PYTHON) -m venv .venv-harbor
	.venv-harbor/bin/pip install --quiet 'harbor==0.26.*'

# Needs uv. The output names no package index, so it installs from any mirror.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --group dev --no-annotate \
		--custom-compile-command "make lock" pyproject.toml -o requirements.txt
