#!/usr/bin/env bash
# use_pkg_config.sh CC LIBDIR MODEL CASES
# Builds the C app as a Makefile would, with the C compiler alone, and runs it: static, then shared.
set -euo pipefail
for package in enc8_text enc8_c; do
  read -ra flags < <(PKG_CONFIG_LIBDIR=$2/pkgconfig pkg-config --cflags --libs "$package >= 0.1")
  "$1" -std=c99 -pedantic-errors -DWITH_TEXT "$(dirname "$0")/app/c_app.c" "${flags[@]}" -o pkg_config_app
  LD_LIBRARY_PATH=$2 ./pkg_config_app "$3" "$4"
done
