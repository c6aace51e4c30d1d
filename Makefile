PYTHON ?= python3
PYTHON314 ?= python3.14
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := runs/demo

# Without cached bytecode, each command would compile TensorFlow anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: wheel demo test lint test-oldest test-newest test-install test-arm test-camera test-home-assistant

$(VENV)/installed: pyproject.toml setup.py $(wildcard edge_runtime/c/*.[ch])
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile -e '.[dev]'
	touch $@

demo: $(VENV)/installed
	$(BIN)/lenet5 train --recipe modern --data demo/mnist-sample.npz --epochs 30 --out $(DEMO)/run --overwrite
	$(BIN)/lenet5 export $(DEMO)/run --out $(DEMO)/model --overwrite
	$(BIN)/lenet5 verify $(DEMO)/model --data demo/mnist-sample.npz --report $(DEMO)/report.html
	$(BIN)/python -m demo.clip $(DEMO)/clip.avi
	rm -rf $(DEMO)/annotated
	$(BIN)/lenet5 watch $(DEMO)/clip.avi --annotate $(DEMO)/annotated
	$(BIN)/python -m demo.scale $(DEMO)/scale.avi
	$(BIN)/lenet5 watch $(DEMO)/scale.avi --model display --roi 158,146,163,68 --annotate $(DEMO)/annotated
	@echo "Look at" $(DEMO)/annotated/* "and $(DEMO)/report.html"

# dist/ gets the source archive, and a manylinux wheel built from it.
wheel: $(VENV)/installed
	PATH=$(abspath $(BIN)):$$PATH tests/systems/wheel.sh . dist

test: $(VENV)/installed
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# A device's tests with Debian 12's versions and tflite-runtime, and under Python 3.14.
test-oldest:
	tests/systems/runtime.sh $(PYTHON) '.[tflite,mqtt,web,pdf,xlsx]' -c tests/systems/debian12.txt

test-newest:
	PYTEST_ADDOPTS='--ignore tests/edge_runtime/video/test_sources.py' \
		tests/systems/runtime.sh $(PYTHON314) '.[litert,onnx,heic,mqtt,web,pdf,xlsx]'

test-install: $(VENV)/installed
	tests/systems/install.sh $(PYTHON) $(abspath $(BIN))/python

test-arm: $(VENV)/installed
	LENET5_THOROUGH=1 $(BIN)/pytest tests/edge_runtime/test_c.py tests/export/test_c_writer.py
	tests/systems/arm.sh $(BIN)/python aarch64-litert armv7-tflite armv7-debian

test-camera:
	tests/systems/camera.sh $(PYTHON)

test-home-assistant: $(VENV)/installed
	tests/systems/home_assistant.sh $(PYTHON314) $(BIN)/python
