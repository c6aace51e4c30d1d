#!/bin/sh
# Run the runtime's and the application's tests in a new environment that has no TensorFlow.
# Usage: runtime.sh PYTHON PIP_ARGUMENTS...
set -eu
venv=$(mktemp -d)
trap 'rm -rf "$venv"' EXIT
"$1" -m venv "$venv"
shift
"$venv/bin/pip" install --quiet --no-compile pytest hypothesis -e "$@"
# The slow tests, of real data, sizes, outages and kills, run once: in `make test`.
env -u LENET5_SHARED "$venv/bin/pytest" tests/edge_runtime tests/common tests/application \
    --ignore tests/edge_runtime/test_c.py --ignore tests/application/service/test_frames.py \
    --ignore tests/application/test_python_interface.py \
    -k 'not (48_megapixels or kills or bench or past_the_limit or shared or real_data or released)'
