#!/usr/bin/env bash
# Regenerates docs/phase.csv and docs/phase.svg. It resumes from the CSV, so delete that file to start afresh.
set -euo pipefail
cd "$(dirname "$0")/.."
sweep() { ${SOSCERT:-cargo run --release --quiet --} sweep -o docs/phase.csv --svg docs/phase.svg --rank 2 --trials 6 "$@"; }

# Each method is tried only near its own threshold, and that of the unfolding moves with n.
for grid in 10:6,8,10,12,15 14:8,10,12,15,19 20:10,13,16,20,25 28:14,18,22,27,34 40:19,24,30,37,46 60:26,33,41,51,64; do
    sweep --n "${grid%:*}" --methods unfolding --density "${grid#*:}"
    sweep --n "${grid%:*}" --methods golfing --density 5,7,9,12,16
    sweep --n "${grid%:*}" --methods degree4 --density 2,2.6,3.3,4.2,5.4
    sweep --n "${grid%:*}" --methods rank --density 1.6,2,2.6,3.3,4.2,5.4
done

# At these sizes only degree 4 has a threshold within reach, and its proofs are by probes.
sweep --n 150,300 --methods degree4 --density 2.6,3.3,4.2,5.4,7
