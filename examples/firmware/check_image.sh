#!/usr/bin/env bash
# check_image.sh NM OBJDUMP FIRMWARE
# The firmware has no allocator, and its code and constants, without the model and the samples, fit the limit.
set -euo pipefail
nm=$1 objdump=$2 firmware=$3
limit=96000

symbols=$("$nm" --demangle "$firmware")
grep -q 'Session::classify' <<<"$symbols"
if grep -E 'malloc|calloc|memalign|sbrk|operator new' <<<"$symbols"; then exit 1; fi

code=0
while read -r name size; do
  printf '%-12s %6d\n' "$name" $((16#$size))
  [[ $name == @(.model|.samples|.stack|.bss) ]] || code=$((code + 16#$size))
done < <("$objdump" --section-headers --wide "$firmware" | awk '/ALLOC/ {print $2, $3}')
echo "Code and constants: $code bytes, of at most $limit"
((code > 0 && code <= limit))
