#!/usr/bin/env bash
# Includes in lib/ point one way: a folder may use its own headers, the public ones, and those of earlier rows.
set -euo pipefail
cd "$(dirname "$0")/../lib"

layers=(
  "include"
  "base"
  "platform image"
  "kernels"
  "format"
  "nn"
  "stems heads"
  "tasks text"
  "c"
)

failed=0
refuse() {
  [[ -z $2 ]] || { printf '%s:\n%s\n' "$1" "$2"; failed=1; }
}

refuse "A folder has no row in $0" "$(comm -23 <(ls -d -- */ | tr -d / | sort) <(xargs -n 1 <<<"${layers[*]}" | sort))"
allowed=enc8
for layer in "${layers[@]}"; do
  for folder in $layer; do
    refuse "$folder includes what stands beside or above it" \
      "$(grep -rnE '#include "[a-z0-9_]+/' "$folder" | grep -vE "#include \"($allowed|$folder)/" || true)"
  done
  allowed+="|${layer// /|}"
done

refuse "Only platform may know the operating system" \
  "$(grep -rnE '#include <(sys/|pthread|unistd|sched|ctime|time\.h|chrono|thread>|cpuid|windows)' . | grep -v '^./platform/' || true)"
refuse "nn takes its operands as arguments" "$(grep -rnwE 'Inputs|Config&' nn --include='*.h' --include='*.cc' | grep -v '//' || true)"
refuse "The importers and the reference know nothing of the file format" \
  "$(grep -rnE 'schema::|_generated\.h' ../tools/{import,reference,vocabulary} || true)"
exit $failed
