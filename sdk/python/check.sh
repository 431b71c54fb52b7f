#!/usr/bin/env bash
# Lints, type-checks and tests the Python SDK in a virtual environment of its own. PYTHON picks the interpreter.
set -euo pipefail
cd "$(dirname "$0")"
python=${PYTHON:-python3}
venv=../../.cache/venv-$("$python" -c 'import platform; print(platform.python_version())')

if ! cat requirements-dev.txt pyproject.toml | cmp -s - "$venv/installed"; then
  "$python" -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check -r requirements-dev.txt -e .
  cat requirements-dev.txt pyproject.toml >"$venv/installed"
fi

"$venv/bin/ruff" format --config pyproject.toml --check . ../../examples/sdk-python ../../bench
"$venv/bin/ruff" check --config pyproject.toml . ../../examples/sdk-python ../../bench
"$venv/bin/mypy"
"$venv/bin/pytest" -q "$@"
