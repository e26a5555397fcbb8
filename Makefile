PYTHON ?= python3
BIN := .venv/bin
export DENO_NO_UPDATE_CHECK := 1

.PHONY: site test suite quick fuzz lint format browser workflows schema samples benchmark clean

site: .venv/.run
	$(BIN)/perfsite build inputs/ -o site/

# Lint runs while the browser is installed and the tests start.
test: .venv/.dev
	$(MAKE) --jobs 2 lint suite

# Many tests start perfsite anew, so it is compiled once, even where Python is told to keep no bytecode.
# The files go in their own order, which puts the slow ones of the browser early and quick ones last.
suite: browser
	$(BIN)/python -m compileall -q generator
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

quick: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/pytest --numprocesses 2 tests/analysis tests/formats tests/link tests/relate tests/render

fuzz: .venv/.dev
	HYPOTHESIS_PROFILE=long $(BIN)/pytest --numprocesses auto tests/runtimes/test_mutations.py tests/relate

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deno lint
	$(BIN)/deno fmt --check
	$(BIN)/deno check themes/default/*.js themes/default/scripts/*.js

format: .venv/.dev
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .
	$(BIN)/deno fmt --quiet

browser: .venv/.dev
	$(BIN)/python tools/ensure_browser.py

workflows:
	actionlint .github/workflows/*.yml docs/workflows/*.yml

schema: .venv/.dev
	$(BIN)/python tools/json_schema.py > docs/schema.json

samples: .venv/.dev
	$(BIN)/python tools/record_samples.py inputs/
	$(BIN)/python tools/synthetic_engine.py inputs/synthetic-engine/
	$(BIN)/python tools/synthetic_traces.py inputs/synthetic-gpu/

benchmark: browser
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/pages.py
	$(BIN)/python benchmarks/verdict.py
	$(BIN)/python benchmarks/history.py

clean:
	rm -rf .venv dist

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "perfsite needs Python 3.11 or later: run make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# pip would compile on one core, and the libraries' own tests too.
.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[dev]'
	-$(BIN)/python -m compileall -q -j 0 -x /tests/ .venv/lib
	touch $@ .venv/.run
