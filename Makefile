PYTHON ?= python3
BIN := .venv/bin
# Torch holds some packages back, so the tests that need it have an environment of their own.
ALL := .venv-all/bin
SOURCE := docmill etl_assets resources
# Outside the checkout: under root, Postgres runs as another user, who may not be able to enter it.
SERVERS ?= /tmp/docmill-servers

.PHONY: install environments demo test test-all lint docs bench

install: .venv/base

environments: .venv/dev .venv-all/ready $(SERVERS)/ready

demo: .venv/base
	$(BIN)/docmill sync --project examples examples/docs
	$(BIN)/docmill search --project examples -k 3 "how do I roll back a transaction"

test: .venv/dev
	$(BIN)/pytest -m "not slow" -n auto --dist loadfile

# Also real servers, a browser and torch. Needs micromamba, and Chromium on PATH.
test-all: test environments
	PATH="$(CURDIR)/$(ALL):$(SERVERS)/bin:$$PATH" $(ALL)/pytest -m slow -rfEs -n 2 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev
	$(BIN)/python docs/generate.py

bench: environments
	SERVERS=$(SERVERS) $(BIN)/python benchmarks/all.py

$(BIN)/pip $(ALL)/pip:
	$(PYTHON) -m venv $(dir $(@D))

.venv/base: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e .
	$(BIN)/python -m compileall -q $(SOURCE)
	touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	$(BIN)/python -m compileall -q $(SOURCE)
	touch .venv/base $@

.venv-all/ready: pyproject.toml constraints-all.txt | $(ALL)/pip
	$(ALL)/pip install -q -c constraints-all.txt -e '.[dev,celery,sentence-transformers]' 'transformers[serving]'
	touch $@

$(SERVERS)/ready:
	umask 022 && micromamba create -q -y -p $(SERVERS) -c conda-forge postgresql pgvector redis-server seaweedfs
	touch $@
