# Each target does its own set-up. All that is needed is Python 3.11+ and make.

PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)
PORT ?= 8000
WORKERS ?= 2
DATABASE ?= sqlite
LEFT_OUT := real_model or release

# Node is optional: it checks the browser code and brings the accessibility tests their rules.
NODE_MODULES := $(if $(shell command -v npm),node_modules)

# With this set, each process that a test starts would compile all that it imports again.
unexport PYTHONDONTWRITEBYTECODE

VENV := .venv
BIN := $(VENV)/bin
MANAGE := $(BIN)/python manage.py

.PHONY: help demo worker test test-all test-model test-release bench lint format

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-14s%s\n", $$1, $$2}' Makefile

demo: $(VENV)/with-postgres ## Serve the sample CRM and its copilot (PORT=8000)
	@echo "Preparing the database ..."
	@$(MANAGE) migrate --verbosity 0
	@$(MANAGE) seed_demo --verbosity 0
	@if [ "$$($(MANAGE) serve_demo --print-provider)" = local ]; then \
		$(MAKE) --silent $(VENV)/with-local || echo "Could not install the model's runtime."; fi
	@exec $(MANAGE) serve_demo --port $(PORT)

worker: $(VENV)/with-postgres ## Run Celery's worker and beat (needs REDIS_URL)
	@$(BIN)/python -c 'from config.settings import REDIS_URL; \
		raise SystemExit(0 if REDIS_URL else "A worker needs Redis: set REDIS_URL in .env.")'
	$(BIN)/celery --app config worker --beat --loglevel INFO

test: LEFT_OUT += or live
test: test-all ## Run the tests that start no site and no browser

test-all: $(VENV)/with-postgres $(VENV)/with-oauth $(VENV)/with-dev $(NODE_MODULES) ## The same, and those that do (DATABASE=sqlite, postgresql or both)
	@status=0; for database in $(DATABASE); do \
		echo "Testing on $$database"; \
		$(BIN)/pytest --database=$$database -m "not ($(LEFT_OUT))" \
			--numprocesses $(WORKERS) $(ARGS) || status=1; \
	done; \
	exit $$status

test-model: $(VENV)/with-postgres $(VENV)/with-dev $(VENV)/with-local ## Test with the real local model
	$(BIN)/pytest -m real_model --timeout 1800 $(ARGS)

test-release: $(VENV)/with-postgres $(VENV)/with-oauth $(VENV)/with-dev ## Install the wheel, and from git, into empty environments
	$(BIN)/pytest -m release tests/release --numprocesses $(WORKERS) --timeout 1800 $(ARGS)

bench: $(VENV)/with-postgres $(VENV)/with-dev ## Measure a turn beside its baselines (needs PostgreSQL)
	$(BIN)/python -m benchmarks.turns $(ARGS)

lint: $(VENV)/with-postgres $(VENV)/with-oauth $(VENV)/with-dev $(NODE_MODULES) ## Check style, types, imports and migrations
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DATABASE_URL=sqlite://:memory: $(MANAGE) makemigrations --check --dry-run
	$(if $(NODE_MODULES),npm run check,@echo "Skipped the browser code's checks: npm is not installed.")

format: $(VENV)/with-dev ## Apply ruff's fixes and layout
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

node_modules: package.json
	npm install --no-audit --no-fund
	@touch $@

$(BIN)/pip:
	@$(or $(PYTHON),$(error Python 3.11 or later was not found. Name it: make PYTHON=/path/to/python)) \
		-m venv $(VENV)

# A stamp for each of pyproject.toml's extras, so that each is installed only when needed.
# Most modules are never imported, so compiling them all would only double the wait.
$(VENV)/with-%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing the project with its extra \"$*\" into $(VENV) ..."
	@$(BIN)/pip install --quiet --disable-pip-version-check --no-compile \
		-c constraints.txt --editable ".[$*]"
	@touch $@
