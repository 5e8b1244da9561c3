#!/usr/bin/env bash
# check_size.sh PROGRAM
set -euo pipefail
limit=400000
size=$(stat --format %s "$1")
echo "A stripped program that loads and runs a model: $size bytes, of at most $limit"
((size <= limit))
