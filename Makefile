# Needs Python 3.11+, Rust and make. Python packages are installed in .venv.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

export VIRTUAL_ENV := $(CURDIR)/$(VENV)
export PYO3_PYTHON := $(CURDIR)/$(BIN)/python

.PHONY: demo test test-inspect test-torch test-oldest lint reference bench fuzz screenshot build
# Two runs of pip must not write to the environment at once.
.NOTPARALLEL:

demo: build
	$(BIN)/hitmiss compare examples/logistic.csv examples/bayes.csv
	$(BIN)/hitmiss slices examples/bayes.csv

test: $(VENV)/.group-test build
	cargo test --workspace
	$(BIN)/python -m pytest --doctest-modules python/hitmiss tests

# Inspect pins older versions of packages that the other tests use, so it has its own environment.
INSPECT := .venv-inspect
test-inspect: build
	$(PYTHON) -m venv $(INSPECT)
	$(BIN)/python -m pip --python $(INSPECT)/bin/python install --quiet --group inspect
	PYTHONPATH=$(CURDIR)/python $(INSPECT)/bin/python -m pytest tests/inputs/test_inspect_logs.py

test-torch: $(VENV)/.group-test $(VENV)/.group-torch build
	$(BIN)/python -m pytest tests -k 'torch or transformers'

# Tests with the lowest version of each dependency that pyproject.toml allows, but for Inspect, which
# cannot be installed beside the others.
OLDEST := .venv-oldest
define LOWEST_VERSIONS
import tomllib
project = tomllib.load(open("pyproject.toml", "rb"))["project"]
del project["optional-dependencies"]["inspect"]
for needed in sum(project["optional-dependencies"].values(), project["dependencies"]):
    print(needed.replace(">=", "=="))
endef
export LOWEST_VERSIONS
test-oldest:
	$(PYTHON) -m venv --clear $(OLDEST)
	$(OLDEST)/bin/python -c "$$LOWEST_VERSIONS" > $(OLDEST)/lowest.txt
	$(OLDEST)/bin/python -m pip install --quiet 'pip>=25.1'
	env -u PYO3_PYTHON -u VIRTUAL_ENV \
		$(OLDEST)/bin/python -m pip install --quiet --group oldest -r $(OLDEST)/lowest.txt .
	$(OLDEST)/bin/python -m pytest tests

# mypy reads the types of the libraries that the package can take its inputs from.
lint: $(VENV)/.group-lint $(VENV)/.group-test build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	cargo fmt --all --check
	cargo clippy --workspace --all-targets -- -D warnings
	cargo fmt --manifest-path rust/fuzz/Cargo.toml --check
	cargo clippy --manifest-path rust/fuzz/Cargo.toml --target-dir target --no-default-features \
		-- -D warnings

reference: build
	$(BIN)/python tests/helpers/surface.py > tests/surface.txt
	$(BIN)/python tests/helpers/api_page.py > docs/api.md

bench: $(VENV)/.group-bench build
	$(BIN)/python -m bench
	$(BIN)/python -m bench.publish

# Needs Chromium.
screenshot: $(VENV)/.group-test build
	$(BIN)/python examples/make_screenshot.py

# Needs nightly Rust and cargo-fuzz. The parsers are safe code, so they run without a sanitizer.
FUZZ_TARGETS ?= sniff delimited json conll tokenizer saved
FUZZ_SECONDS ?= 600
fuzz:
	for target in $(FUZZ_TARGETS); do \
		mkdir -p rust/fuzz/corpus/$$target && \
		cargo +nightly fuzz run --fuzz-dir rust/fuzz --sanitizer none --debug-assertions $$target \
			rust/fuzz/corpus/$$target rust/fuzz/seeds/$$target \
			-- -max_len=1200 -timeout=30 -max_total_time=$(FUZZ_SECONDS) || exit; \
	done

# Always runs, for cargo knows best what has changed.
build: $(VENV)/.tools
	$(BIN)/maturin develop --release

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'hitmiss needs Python 3.11 or newer: make PYTHON=/path/to/python' >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

# pip reads dependency groups from 25.1 on.
$(VENV)/.tools: | $(BIN)/python
	$(BIN)/python -m pip install --quiet 'pip>=25.1' 'maturin>=1.9.4,<2'
	@touch $@

$(VENV)/.group-%: pyproject.toml $(VENV)/.tools
	$(BIN)/python -m pip install --quiet --group $*
	@touch $@
