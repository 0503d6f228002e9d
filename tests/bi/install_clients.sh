#!/bin/sh
# The clients of test_clients.py, each in an environment of its own: they need an older DuckDB than trainhouse does.
set -eu
clients="$(dirname "$0")/../../.tools/clients"

client() {
    folder="$clients/$1"
    shift
    "${PYTHON:-python3}" -m venv "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check --only-binary duckdb "$@"
}

client oldest 'duckdb==1.1.*' 'sqlalchemy==1.4.*' duckdb-engine
client newest 'duckdb<2' 'sqlalchemy>=2' duckdb-sqlalchemy
