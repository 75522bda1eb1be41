BIN := .venv/bin
READY := .venv/.installed
SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11; do \
	$$python -c '$(SUPPORTED)' 2>/dev/null && echo $$python && break; done)

.PHONY: book gpu lab run signposts lint test test-fast lock

book: $(READY)
	$(BIN)/cnnbook build . $(if $(REPOSITORY),--repository '$(REPOSITORY)' --branch '$(or $(BRANCH),main)')

lab: $(READY)
	$(BIN)/jupyter lab --notebook-dir book book/contents.ipynb

# All chapters, or one: make run CHAPTER=first_cnn
run: $(READY)
	$(BIN)/cnnbook run . $(CHAPTER)

# Number the chapters again, after a change to _toc.yml or to a title.
signposts: $(READY)
	$(BIN)/python -m scripts.make_signposts

# NVIDIA's libraries, on Linux.
gpu: $(READY)
	$(BIN)/pip install --quiet --constraint requirements.txt --editable ".[gpu]"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-fast: lint
	$(BIN)/pytest -m "not slow"

# The slow tests build the book and read it in a browser. Notebooks run two at a time, because
# small networks gain little from a second core.
test: lint
	$(BIN)/pytest
	$(BIN)/pytest --nbval --nbval-current-env --numprocesses 2 --dist loadscope book

# Needs uv.
lock:
	uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --extra book --extra export --extra dev \
		--no-annotate --custom-compile-command "make lock" --output-file requirements.txt

$(READY): requirements.txt pyproject.toml
	@test -x $(BIN)/python || test -n "$(PYTHON)" || \
		{ echo "cnnbook needs Python 3.11, 3.12 or 3.13. Name yours: make PYTHON=..."; exit 1; }
	@test "$$(uname -sm)" != "Darwin x86_64" || \
		{ echo "TensorFlow is no longer made for Intel Macs, so run the chapters in Colab."; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
