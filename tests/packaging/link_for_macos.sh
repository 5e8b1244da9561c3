#!/usr/bin/env bash
# link_for_macos.sh ZIG BUILD
# Links the C app to the static libraries that the preset `macos` built, and to the shared one. Nothing here can run them.
set -euo pipefail
zig=$1 build=$2
root=$(dirname "$0")/../..

link() {
  "$root/toolchains/zig.sh" "$zig" cc -DWITH_TEXT -I"$root/lib/include" "$root/tests/packaging/app/c_app.c" "$@"
}
link "$build"/lib/{text/libenc8_text.a,libenc8.a} -Wl,-dead_strip -o "$build/c_app"
link "$build/lib/libenc8_c.dylib" -o "$build/shared_app"
grep -q hw.optional.arm.FEAT_I8MM "$build/c_app"
