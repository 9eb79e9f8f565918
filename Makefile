PYTHON ?= python3
BIN := .venv/bin

.PHONY: install install-gpu demo test check bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "fonds needs Python 3.11 or later: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	find models search -name '*.nb[ci]' -delete
	$(BIN)/python -m fonds.precompile
	touch $@

# faiss-gpu and faiss-cpu install the same module, so one has to go.
install-gpu: install
	$(BIN)/pip uninstall --quiet --yes faiss-cpu
	$(BIN)/pip install --quiet faiss-gpu
	$(BIN)/python -c 'import faiss, torch; print("GPUs: torch", torch.cuda.device_count(), "FAISS", faiss.get_num_gpus())'

demo: install
	$(BIN)/fonds demo

test: install
	$(BIN)/pytest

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
	for name in sheets haystack scale permutations calibration boxes commands; do $(BIN)/python -m benchmarks.$$name || exit 1; done
