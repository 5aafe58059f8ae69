# Every target sets up .venv first. For a GPU, name torch's build: make train TORCH=cu130
PYTHON ?= python3
TORCH ?= cpu
CONFIG ?= configs/ppo.yaml
ARGS ?=

BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
READY := .venv/ready-$(TORCH)

.PHONY: train play test lint wheel-check benchmark setup

train: $(READY)
	$(BIN)/python train.py $(CONFIG) $(ARGS)

play: $(READY)
	$(BIN)/battleship play $(ARGS)

test: $(READY)
	$(BIN)/pytest -n auto $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

wheel-check: $(READY)
	scripts/check_wheel.sh

benchmark: $(READY)
	for script in benchmarks/*.py; do $(BIN)/python $$script || exit; done

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python scripts/install_torch.py $(TORCH)
	$(PIP) --editable ".[dev,cluster,export]"
	rm -f .venv/ready-*
	touch $@
