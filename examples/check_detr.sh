#!/usr/bin/env bash
# check_detr.sh EXAMPLE ENC8 DATA
# The example, with its built-in model, writes the very floats that the program gets from detr.enc8.
set -euo pipefail
features=$3/detr-features.npy
padding=$3/detr-padding.npy

"$1" "$features" "$padding" >encoded.f32
"$2" run detr.enc8 --input "$features" --key-padding-mask "$padding" --sine-pos 25x29 -o encoded.npy
tail --bytes $((725 * 2 * 256 * 4)) encoded.npy | cmp - encoded.f32
