# TensorFlow and ONNX Runtime have no build for a later Python.
PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
SPECIES ?= C.elegans
# Relative, since the folder's own path may hold a space.
BIN := .venv/bin
INSTALLED := .venv/installed
DEV := .venv/installed-dev
UV := $(BIN)/uv
UV_INSTALL := $(UV) pip install --quiet --compile-bytecode --python $(BIN)/python
READ_CHAMPION := $(BIN)/python -c "import json, sys; print(json.loads(sys.stdin.read() or sys.exit(1))['champion'])"

export PATH := $(CURDIR)/$(BIN):$(PATH)
export MLFLOW_DISABLE_TELEMETRY ?= true
export ORT_DISABLE_TELEMETRY ?= 1

.PHONY: install demo run ui serve test test-cluster lint bench lock

install: $(INSTALLED)

$(UV):
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

$(INSTALLED): requirements.txt pyproject.toml | $(UV)
	$(UV_INSTALL) -r requirements.txt --constraint requirements-dev.txt -e ".[bigwig]"
	$(BIN)/python -c "import fourmc; fourmc.load('E.coli').call([])"  # Compiles the scoring kernel, once.
	touch $@

$(DEV): $(INSTALLED) requirements-dev.txt
	$(UV_INSTALL) -r requirements-dev.txt
	touch $@

demo: $(INSTALLED)
	$(BIN)/fourmc data simulate demo
	$(BIN)/fourmc methylome simulated --species simulated --calls demo/simulated.gff --genome demo/simulated.fasta \
		--trials 3 --folds 2 --set epochs=5 --output demo
	$(BIN)/fourmc scan demo/simulated.fasta --model E.coli --output demo/sites-by-E.coli-model.bed
	@echo
	@echo "Read the report:  demo/report.html"
	@echo "Open the UI:      make ui"
	@echo "Serve the model:  make serve SPECIES=simulated"

run: $(INSTALLED)
	$(BIN)/mlflow run . --env-manager local -P species="$(SPECIES)" \
		--experiment-name "$(SPECIES)" --run-name "the whole loop on $(SPECIES)"

# Each has a port of its own, and neither is 5000, which macOS takes.
ui: export MLFLOW_PORT ?= 5001
serve: export MLFLOW_PORT ?= 5002

ui: $(INSTALLED)
	@$(BIN)/python -m fourmc.tracking.ui
	$(BIN)/mlflow ui

serve: $(INSTALLED)
	@# Registers the shipped model if there is no champion, and mends the store's paths if the folder has moved.
	champion=$$($(BIN)/fourmc promote --species "$(SPECIES)" --keep --json | $(READ_CHAMPION)) && \
		$(BIN)/mlflow models serve -m "$$champion" --env-manager local

test: $(DEV)
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

test-cluster: $(DEV)
	$(BIN)/pytest -m cluster

lint: $(DEV)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(DEV)
	$(BIN)/python -m benchmarks $(ONLY)

LOCK := $(UV) pip compile --quiet --upgrade --universal --python-version $(PYTHON_VERSION) --no-header --no-annotate \
	pyproject.toml
lock: $(UV)
	$(LOCK) -o requirements.txt
	$(LOCK) --extra bigwig --extra cluster --extra dev --constraint requirements.txt -o requirements-dev.txt
	sed -i.old "s/^# requirements.txt .*/# requirements.txt $$(openssl sha256 -r requirements.txt | cut -d' ' -f1)/" conda.yaml
	rm conda.yaml.old
