#!/bin/sh
# Install the last commit outside the checkout, in three ways, and read a picture with each.
# Usage: install.sh PYTHON DESKTOP_PYTHON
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
    lenet5 verify modern | tail -n 1 | grep Passed
    lenet5 doctor | grep -E "^engine +native +$1"
    pip uninstall --quiet --yes lenet5-edge
}

pip install --quiet "git+file://$checkout"
check ok

git clone --quiet "$checkout" clone
pip install --quiet --no-compile build auditwheel patchelf twine
clone/tests/systems/wheel.sh clone dist
pip install --quiet dist/*manylinux*.whl
# The desktop's files cannot run here, so see that none is left out.
site=$(python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
git -C clone ls-files lenet5 lenet5_common edge_runtime training export | (cd "$site" && xargs ls >/dev/null)

# The manual's examples need the desktop's libraries, and take our packages from the wheel.
pip install --quiet --no-deps --target wheel dist/*manylinux*.whl
mkdir examples
(cd examples && "$2" "$checkout/tests/systems/manual.py" "$checkout/docs" "$work/wheel")

# A project's own folders of our names keep working.
mkdir -p project/training project/export
touch project/training/loop.py project/export/__init__.py project/export/tables.py
(
    cd project
    python -c 'import training.loop, export.tables, lenet5; lenet5.Reader()'
    python -m lenet5 export modern --out model 2>&1 | grep 'project/export hides'
)
check ok

CC=false pip install --quiet --no-cache-dir dist/*.tar.gz
check missing
