#!/usr/bin/env bash
# use_pkg_config.sh CC LIBDIR MODEL CASES
# Builds the C app as a Makefile would, with the C compiler alone, and runs it.
set -euo pipefail
read -ra flags < <(PKG_CONFIG_LIBDIR=$2/pkgconfig pkg-config --cflags --libs 'enc8_text >= 0.1')
"$1" -std=c99 -pedantic-errors -DWITH_TEXT "$(dirname "$0")/app/c_app.c" "${flags[@]}" -o pkg_config_app
./pkg_config_app "$3" "$4"
