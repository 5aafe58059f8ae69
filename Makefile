# Every target sets up .venv first. For a GPU, name torch's build: make train TORCH=cu130
# Where the pinned versions have no wheels, as on macOS 13, let pip choose: make train TORCH=any
PYTHON ?= $(if $(wildcard .venv/ready-*),.venv/bin/python,python3)
TORCH ?= cpu
CONFIG ?= configs/ppo.yaml
ARGS ?=

BIN := .venv/bin
PINS := $(if $(filter any,$(TORCH)),,--constraint constraints.txt)
VERSION := $(shell $(PYTHON) -c "import sys; print('%d.%d' % sys.version_info[:2])")
READY := .venv/ready-$(TORCH)-$(VERSION)
DEV := $(READY)-dev
PYTEST := $(BIN)/pytest -n auto --dist worksteal
BENCHMARKS := $(filter-out %/report.py,$(wildcard benchmarks/*.py))

.PHONY: train play test test-all lint wheel-check oldest-check benchmark setup

train: $(READY)
	$(BIN)/python train.py $(CONFIG) $(ARGS)

play: $(READY)
	$(BIN)/battleship play $(ARGS)

test: $(DEV)
	$(PYTEST) -m "not slow" $(ARGS)

# Also the slow tests, and the property tests again with more examples.
test-all: test
	$(PYTEST) -m "slow or hypothesis" --hypothesis-profile=thorough $(ARGS)

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel-check: $(DEV)
	scripts/check_wheel.sh $(ARGS)

oldest-check: $(DEV)
	$(BIN)/python scripts/check_oldest.py $(or $(ARGS),-n auto --dist worksteal)

benchmark: $(DEV)
	for script in $(BENCHMARKS); do $(BIN)/python $$script $(ARGS) || exit; done
	$(BIN)/python benchmarks/report.py

# The other targets compile each kernel when they first need it.
setup: $(READY)
	@echo "Compiling the kernels that play and evaluation use. They are kept for later runs."
	$(BIN)/battleship tournament hunt parity density expert ppo league --games 2 >/dev/null
	$(BIN)/python -c "import battleship_agents as a, battleship_env as e; a.posterior(e.Game().observation(0))"

$(READY): pyproject.toml constraints.txt
	@echo "Installing the project and its dependencies into .venv."
	$(PYTHON) scripts/install.py $(TORCH)
	$(BIN)/python -m pip install --quiet $(PINS) --editable .
	rm -f .venv/ready-*
	touch $@

$(DEV): $(READY)
	@echo "Installing the extras and the development tools."
	$(BIN)/python -m pip install --quiet $(PINS) --editable ".[dev,cluster,export,jax,llm]"
	touch $@
