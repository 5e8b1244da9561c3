#!/usr/bin/env bash
# check_symbols.sh NM LIBENC8 [LIBENC8_TEXT]
# Nothing in the archives can clash with an app's code, or be replaced by it to any effect. They need no C++ runtime and
# none of their dependencies.
set -euo pipefail
nm=$1
shift

# Each line is an object's number, a symbol's type and its name. Objects of one archive may share a name.
symbols() { "$nm" --demangle "$@" | awk '/:$/ {++object; next} NF {sub(/^[0-9a-f]* +/, ""); print object, $0}'; }

refuse() {
  if [[ -n $2 ]]; then
    printf '%s:\n%s\n' "$1" "$2"
    exit 1
  fi
}

defined=$(symbols --extern-only --defined-only "$@")
foreign=$(grep -v enc8 <<<"$defined" || true)
needed=$(symbols --undefined-only "$@" | cut -d ' ' -f 3- | grep -v enc8)
grep -q ' T enc8_session_run$' <<<"$defined"

# Any C++ object shares the standard library's templates with the app. Its fast math could change those about floats,
# apart from __copy_m, which is memmove.
refuse "global, and not enc8's" "$(grep -Ev '^[0-9]+ [WVu] ([^(]* )?(std|__gnu_cxx)::' <<<"$foreign")"
refuse "the app's copy could compute something else" "$(grep -Ew 'float|double' <<<"$foreign" | grep -v __copy_m)"
refuse "under a dependency's own name" "$(grep -E '\b(flatbuffers|hwy)::| (xnn_|utf8proc_|XXH)' <<<"$defined" |
  grep -Ev ' (xnn|utf8proc)_\w+_for_enc8$')"

# An object for an instruction set that some CPUs lack shares no inline function with other objects.
for target in avx2 avx_vnni avx512 avx512_vnni neon_dot neon_i8mm; do
  refuse "code for $target could run on a CPU without it" "$(awk -v own="(detail::|hwy_for_enc8_)$target::" '
    $0 ~ own {is_of_target[$1] = 1; next}
    $2 ~ /^[TW]$/ {shared[$1] = shared[$1] $0 "\n"}
    END {for (object in is_of_target) printf "%s", shared[object]}' <<<"$defined")"
done

refuse "left for the app to define" \
  "$(grep -E '::|^(operator|__cxa_|__gxx_|xnn_|pthreadpool_|utf8proc_|XXH)' <<<"$needed")"
# A thread pool's memory comes from posix_memalign.
refuse "the runtime uses the heap" "$(symbols --undefined-only "$1" | grep -E ' (malloc|calloc|realloc|mmap)$')"
