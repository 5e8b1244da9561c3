#!/usr/bin/env bash
# zig.sh ZIG cc|c++ ARGUMENTS...: Zig's Clang for macOS on ARM, taking the flags that Apple's takes.
zig=$1 driver=$2
shift 2
# enc8 needs no C++ runtime, and Zig would spend most of a minute on building one.
[[ " $* " == *" -c "* ]] || driver=cc
# Zig knows CPUs, and not architectures.
exec "$zig" "$driver" -target aarch64-macos "${@/#-march=armv8.2-a/-mcpu=apple_m1}"
