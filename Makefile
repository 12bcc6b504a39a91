PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: run test install lint lock

run: install
	$(BIN)/python manage.py serve --demo --port $(PORT)

test: install
	$(BIN)/python -m pytest -q -n auto $(ARGS)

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

# Needs uv. The output names no package index, so it installs from any mirror.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --group dev --no-annotate \
		--custom-compile-command "make lock" pyproject.toml -o requirements.txt
