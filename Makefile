PYTHON ?= python3
BIN := .venv/bin
AS_ROOT = $(shell [ "$$(id -u)" = 0 ] || echo sudo -n) env DEBIAN_FRONTEND=noninteractive
CONDA = $(firstword $(shell for name in micromamba mamba conda; do command -v $$name; done))

.PHONY: install install-gpu tesseract demo test check bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "fonds needs Python 3.11 or later: make PYTHON=python3.12")'
	@echo "Installing into .venv. The first time, this takes a few minutes."
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	find models search -name '*.nb[ci]' -delete
	$(BIN)/python -m compileall -q fonds lake models pipelines search dashboards
	$(BIN)/python -m fonds.precompile
	$(MAKE) --no-print-directory tesseract
	touch $@

# From the system's packages if that needs no password, and otherwise from conda-forge into .venv.
tesseract:
	@command -v tesseract >/dev/null || test -x .venv/tesseract/bin/tesseract \
	|| { command -v brew >/dev/null && brew install tesseract; } \
	|| { command -v apt-get >/dev/null && $(AS_ROOT) apt-get update -qq && $(AS_ROOT) apt-get install -y -qq tesseract-ocr; } \
	|| { test -n "$(CONDA)" && $(CONDA) create --yes --quiet --prefix .venv/tesseract --override-channels --channel conda-forge tesseract; } \
	|| echo "Tesseract could not be installed, so scanned pages will wait for it. Try: sudo apt-get install tesseract-ocr"

# faiss-gpu and faiss-cpu install the same module, so one has to go.
install-gpu: install
	$(BIN)/pip uninstall --quiet --yes faiss-cpu
	$(BIN)/pip install --quiet faiss-gpu
	$(BIN)/python -c 'import faiss, torch; print("GPUs: torch", torch.cuda.device_count(), "FAISS", faiss.get_num_gpus())'

demo: install
	$(BIN)/fonds demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# mypy and import-linter do not follow setuptools' package-dir, so they read a folder of links.
check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/linked && mkdir -p build/linked/fonds
	ln -s "$(CURDIR)"/fonds/* $(foreach part,lake models pipelines search dashboards,"$(CURDIR)/$(part)") build/linked/fonds
	cd build/linked && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p fonds
	cd build/linked && ../../$(BIN)/lint-imports ../../pyproject.toml --no-cache

bench: install
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python -m benchmarks $(ONLY)
