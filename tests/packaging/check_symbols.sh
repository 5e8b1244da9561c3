#!/usr/bin/env bash
# check_symbols.sh NM LIBENC8 [LIBENC8_TEXT]
# The archives define no global symbol but enc8's, and need no C++ runtime and none of their dependencies.
set -euo pipefail
nm=$1
shift

symbols() { "$nm" "$@" | awk 'NF > 1 {print $NF}'; }

refuse() {
  if [[ -n $2 ]]; then
    printf '%s:\n%s\n' "$1" "$2"
    exit 1
  fi
}

ours='^(enc8_|_ZNK?R?4enc8)'
defined=$(symbols --extern-only --defined-only "$@")
needed=$(symbols --undefined-only "$@" | grep -Ev "$ours")
grep -qx enc8_session_run <<<"$defined"

refuse "global, and not enc8's" "$(grep -Ev "$ours" <<<"$defined")"
refuse "left for the app to define" "$(grep -E '^(_Z|__cxa_|__gxx_|xnn_|pthreadpool_|utf8proc_|XXH)' <<<"$needed")"
# A thread pool's memory comes from posix_memalign.
refuse "the runtime uses the heap" "$(symbols --undefined-only "$1" | grep -Ex 'malloc|calloc|realloc|mmap')"
