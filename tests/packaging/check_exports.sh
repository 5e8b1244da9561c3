#!/usr/bin/env bash
# check_exports.sh NM OBJDUMP LIBENC8_C HEADERS...
# The shared library exports the functions that the C headers declare and nothing else, and needs no C++ runtime.
set -euo pipefail
nm=$1 objdump=$2 library=$3
shift 3

diff <(sed 's|//.*||' "$@" | grep -oP '\benc8_\w+(?=\()' | sort -u) \
  <("$nm" --dynamic --defined-only --format=just-symbols "$library" | sort)
! "$objdump" --private-headers "$library" | grep -E 'NEEDED.*c\+\+'
