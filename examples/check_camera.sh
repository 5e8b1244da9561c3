#!/usr/bin/env bash
# check_camera.sh DATA COMMAND...
# The example finds, in each of two frames, what transformers finds in FP32 at the same size.
set -euo pipefail
frame=$1/coffee-300x200.rgb
shift

found=$(cat "$frame" "$frame" | "$@" "${ENC8_DETECTOR_MODEL:-detector.enc8}" 300 200 200)
echo "$found"

# expect LABEL X0 Y0 X1 Y1: each edge is within 6 pixels, in both frames.
expect() {
  awk -v label="$1" -v box="${*:2}" '
    index($0, ": " label " ") {
      near = split(box, edge)
      for (i = 1; i <= 4; i++) if (($(NF - 4 + i) - edge[i]) ^ 2 > 36) near = 0
      if (near) frames[$2] = 1
    }
    END { exit !(frames["0:"] && frames["1:"]) }' <<<"$found" || { echo "no $1 at ${*:2}"; exit 1; }
}
expect cup 85 12 210 129
expect spoon 160 39 212 156
expect "dining table" 0 0 300 200
