#!/bin/sh
# Test `lenet5 watch --mqtt` against Home Assistant's own core and a real Mosquitto.
# Usage: home_assistant.sh PYTHON314 PYTHON   where PYTHON has lenet5-edge[mqtt,desktop].
set -eu
venv=build/home-assistant
wanted=tests/systems/home_assistant.txt
if ! cmp -s $wanted $venv/installed || ! $venv/bin/python --version >/dev/null 2>&1; then
    "$1" -m venv --clear $venv
    $venv/bin/pip install --quiet --no-compile -r $wanted
    cp $wanted $venv/installed
fi
PYTHONPATH=. timeout 600 $venv/bin/python tests/systems/home_assistant.py "$2"
