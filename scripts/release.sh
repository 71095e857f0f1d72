#!/usr/bin/env bash
# Builds dist/soscert-VERSION-TARGET.tar.gz, the wheel and the sdist, and runs the main job from copies of the first two.
set -euo pipefail
cd "$(dirname "$0")/.."

# The checker is built alone, so that it has none of the features that the rest turns on.
cargo build --release --locked -p soscert
cargo build --release --locked -p soscert-verifier
built=${CARGO_TARGET_DIR:-target}/release
name=soscert-$("$built/soscert" --version | cut -d' ' -f2)-$(rustc -vV | sed -n 's/^host: //p')
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

stage=$scratch/stage/$name
mkdir -p "$stage"/{bin,share/man/man1,share/completions} dist
git archive HEAD README.md SPEC.md CHANGELOG.md CITATION.cff LICENSE docs certificates fixtures examples formal | tar -x -C "$stage"
cp "$built"/{soscert,soscert-verify} "$stage/bin"
"$built/soscert" print man > "$stage/share/man/man1/soscert.1"
for shell in bash zsh fish; do
    "$built/soscert" print "$shell" > "$stage/share/completions/soscert.$shell"
done
tar -czf "dist/$name.tar.gz" -C "$scratch/stage" "$name"

tar -xzf "dist/$name.tar.gz" -C "$scratch"
(cd "$scratch/$name" && bin/soscert complete fixtures/data/observed.tns -o cert.json --require exact && bin/soscert-verify cert.json)

python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet 'maturin>=1.9.4,<2'
"$scratch/venv/bin/maturin" build --release --out "$scratch/python"
"$scratch/venv/bin/maturin" sdist --out "$scratch/python"
"$scratch/venv/bin/pip" install --quiet "$scratch"/python/*.whl
"$scratch/venv/bin/soscert" complete fixtures/data/observed.tns --require exact
cp "$scratch"/python/* dist
ls dist
