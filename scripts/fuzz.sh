#!/usr/bin/env bash
# Fuzzes the certificate, .sos and data readers at once, for ten minutes or $1 seconds. Needs cargo-fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."

fuzz() {
    mkdir -p "fuzz/corpus/$1"
    cargo fuzz run --sanitizer none "$1" "fuzz/corpus/$1" "${@:2}" -- -max_total_time="$seconds" -max_len=4096 -timeout=60
}
seconds=${1:-600}
cargo fuzz build --sanitizer none
fuzz certificate fixtures/accept fixtures/reject &
fuzz sos certificates/problems &
fuzz data fixtures/data &
wait -n && wait -n && wait -n
