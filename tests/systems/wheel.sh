#!/bin/sh
# Build the source archive and, from it, a manylinux wheel. Needs build, auditwheel, patchelf and twine.
# Usage: wheel.sh CHECKOUT OUT
set -eu
built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT
python -m build --outdir "$built" "$1" >/dev/null
auditwheel repair --wheel-dir "$2" "$built"/*.whl
cp "$built"/*.tar.gz "$2"
twine check --strict "$2"/*
