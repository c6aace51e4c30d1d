#!/bin/sh
# Run the runtime's and the application's tests in a new environment that has no TensorFlow.
# Usage: runtime.sh PYTHON PIP_ARGUMENTS...
set -eu
venv=$(mktemp -d)
trap 'rm -rf "$venv"' EXIT
"$1" -m venv "$venv"
shift
"$venv/bin/pip" install --quiet pytest hypothesis -e "$@"
"$venv/bin/pytest" tests/edge_runtime tests/application --ignore tests/edge_runtime/test_c.py \
    --ignore tests/application/test_real_data.py --ignore tests/application/test_released.py
