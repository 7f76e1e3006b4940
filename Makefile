# Each target does its own set-up, in a venv for the chosen Python:  make test PYTHON=python3.8
PYTHON ?= python3
# The simulated board of the demo:  make demo BOARD=orin-nano
BOARD = tx2
# RIG=0 leaves out the tests that boot a QEMU guest.
RIG ?= 1
# COVERAGE=1 also reports which lines of the agent and the runner ran. It needs Python 3.12.
COVERAGE ?= 0

VENV := .venv-$(shell "$(PYTHON)" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
BIN := $(VENV)/bin
MEASURES := $(filter 1,$(COVERAGE))
INSTALL := $(BIN)/python -m pip install --quiet
# One test at a time, because a GPU gives its counters to one profiler.
LIVE := $(BIN)/pytest -m live tests/live

# The tests start sweeper thousands of times, and each would compile it anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test live lint rig-image

demo: $(VENV)/.demo
	$(BIN)/sweeper demo --board $(BOARD)

test: $(VENV)/.test
	$(if $(MEASURES),$(BIN)/coverage erase)
	$(BIN)/$(if $(MEASURES),coverage run -m )pytest -n 4 --dist worksteal -m "not rig and not live"
	$(if $(MEASURES),$(BIN)/coverage combine --quiet && $(BIN)/coverage report)
	$(if $(filter 0,$(RIG)),,$(BIN)/pytest -n 2 --dist worksteal -m rig)
	$(LIVE)

# On a real GPU, with the real ncu. It skips elsewhere.
live: $(VENV)/.test
	$(LIVE)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict sweeper
	$(BIN)/lint-imports --no-cache

rig-image: $(VENV)/.pip
	$(BIN)/python -m tests.rig.image

$(VENV)/.test: EXTRAS := [test,pandas,parquet,labgrid]
$(VENV)/.lint: EXTRAS := [lint]
$(VENV)/.demo $(VENV)/.test $(VENV)/.lint: $(VENV)/.pip pyproject.toml
	$(INSTALL) --editable ".$(EXTRAS)"
	@touch $@

$(VENV)/.pip:
	@"$(PYTHON)" -c 'import sys; sys.exit(sys.version_info < (3, 8))' || { \
	  echo "sweeper needs Python 3.8 or later. Name one, as in: make $(MAKECMDGOALS) PYTHON=python3.8"; exit 1; } >&2
	@"$(PYTHON)" -c 'import ensurepip, venv' 2>/dev/null || { \
	  echo "$(PYTHON) cannot make a venv. Try: sudo apt install $(VENV:.venv-%=python%-venv)"; exit 1; } >&2
	"$(PYTHON)" -m venv $(VENV)
	$(INSTALL) --upgrade pip
	@touch $@
