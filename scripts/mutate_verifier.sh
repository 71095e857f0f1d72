#!/usr/bin/env bash
# Mutates the verifier's source, and fails unless the survivors are those of verifier/tests/equivalent.txt.
# It needs `cargo install cargo-mutants`, and passes its arguments to that.
set -euo pipefail
cd "$(dirname "$0")/.."

# The weights of cost.rs are estimates, which no test should pin. Some mutants allocate without end.
ulimit -v 8000000
mutate() {
    # Codes 2 and 3 tell of survivors and of mutants that hang.
    RUST_BACKTRACE=0 cargo mutants -p soscert-verifier -p soscert-algebra --test-package soscert-verifier --features schema --profile mutants --exclude cost.rs "$@" || [[ $? == [23] ]]
}
# The fixtures and the small tests are quick and catch nearly all. Every test then runs on the rest.
mutate --timeout 20 "$@" --cargo-arg=--test=fixtures -- -- recorded_verdicts
mutate --timeout 20 "$@" --iterate --cargo-arg=--{lib,test=arithmetic,test=matrices,test=statements}
mutate --timeout 60 "$@" --iterate

diff <(grep '^verifier/' verifier/tests/equivalent.txt | sort) <(sed -E 's/:[0-9]+:[0-9]+:/:/' mutants.out/missed.txt | sort)
echo "Every survivor is listed, with its reason."
