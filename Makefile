PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check

.PHONY: install vulkan demo test test-slow lint references lock

# Each stage is a process, which PYTHONDONTWRITEBYTECODE would have compile the package anew.
install: .venv/installed
	@$(BIN)/python -m compileall -q workflow/jostle

# torch picks its own CUDA libraries, if its build has any. All else is exactly the lock file.
.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 13) or sys.exit("Jostle needs Python 3.11 or 3.12. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(PIP) --constraint requirements.lock torch
	$(PIP) --no-deps --requirement requirements.lock
	$(PIP) --no-deps --editable .
	touch $@

# For SAPIEN's pictures on a machine without a GPU. Jostle finds the driver there by itself.
vulkan: .venv/lavapipe/installed

.venv/lavapipe/installed: envs/lavapipe.yaml | .venv/installed
	@conda=$$(command -v micromamba || command -v conda) || { echo "make vulkan needs micromamba or conda on the PATH."; exit 1; }; \
		rm -rf $(@D) && "$$conda" env create --quiet --yes --prefix "$(CURDIR)/$(@D)" --file $<
	touch $@

demo: install
	$(BIN)/snakemake --cores all

test: install
	$(BIN)/pytest --numprocesses auto --dist worksteal -m "not slow"

test-slow: install
	$(BIN)/pytest --numprocesses auto --dist loadfile -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

references: install
	$(BIN)/python scripts/write_references.py

# Needs uv. evdev, which robosuite wants for keyboards, is left out: it needs a compiler.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --quiet \
		--no-header --no-annotate --output-file requirements.lock
	sed -i -E '/^(cuda-|nvidia-|triton|evdev)/d' requirements.lock
