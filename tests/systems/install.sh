#!/bin/sh
# Install the last commit outside the checkout, in three ways, and read a picture with each.
# Usage: install.sh PYTHON
set -eu
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$1" -m venv venv
PATH=$work/venv/bin:$PATH

check() {
    if python -c 'import tensorflow' 2>/dev/null; then exit 1; fi
    test "$(lenet5 read "$checkout/docs/images/example.jpg")" = "$(printf '1998\n60000')"
    lenet5 verify modern | tail -n 1
    lenet5 doctor | grep -E "^engine +native +$1"
    pip uninstall --quiet --yes lenet5-edge
}

pip install --quiet "git+file://$checkout"
check ok

git clone --quiet "$checkout" clone
pip install --quiet build
python -m build --outdir dist clone >/dev/null  # The wheel is built from the source archive.
pip install --quiet dist/*.whl
check ok

CC=false pip install --quiet --no-cache-dir ./clone
check missing
