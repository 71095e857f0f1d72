#!/usr/bin/env bash
# Records the gallery again, with the soscert that is on the PATH.
set -euo pipefail
cd "$(dirname "$0")"

# A refutation exits with 1, and a pseudo-distribution with 3. A recorded step prints a digest.
record() { { soscert record . --title "The soscert gallery" -- "$@" || true; } | grep '^  digest'; }

rm -rf data index.html manifest.json soscheck.pyz sweep.* ./*.json ./*.json.gz
record generate -o data/paper-degree-4.tns.gz --shape 8,8,8 --rank 2 --entries 300 --kind orthonormal --seed 1
record complete data/paper-degree-4.tns.gz -o paper-degree-4.json.gz --seed 1
record generate -o data/paper-degree-6.tns.gz --shape 3,3,3 --rank 2 --entries 26 --kind orthonormal --seed 2
record complete data/paper-degree-6.tns.gz --degree 6 -o paper-degree-6.json.gz --seed 2
record generate -o data/irrational-norms.tns.gz --shape 30,30,30 --rank 3 --entries 2950 --seed 1
record complete data/irrational-norms.tns.gz -o irrational-norms.json.gz --seed 1
record generate -o data/n-100.tns.gz --shape 100,100,100 --rank 3 --entries 18000 --seed 1
record complete data/n-100.tns.gz -o n-100.json.gz --seed 1
record generate -o data/probes.tns.gz --shape 150,150,150 --rank 2 --entries 26000 --seed 1
record complete data/probes.tns.gz -o probes.json.gz --seed 1
record generate -o data/order-4.tns.gz --shape 12,12,12,12 --rank 3 --entries 4000 --seed 1
record complete data/order-4.tns.gz -o order-4.json.gz --seed 1
record generate -o data/golfing.tns.gz --shape 24,24,24 --rank 2 --entries 5000 --kind orthonormal --seed 1
record golf data/golfing.tns.gz -o golfing.json.gz --seed 1
record generate -o data/matrix.tns.gz --shape 200,200 --rank 3 --entries 8000 --seed 1
record complete data/matrix.tns.gz -o matrix.json.gz --seed 1
record generate -o data/floats.npy.gz --shape 20,20,20 --rank 3 --entries 2400 --kind gaussian --seed 1
record complete data/floats.npy.gz -o floats.json.gz --seed 1
record generate -o data/unfolding.tns.gz --shape 16,16,16 --rank 2 --entries 560 --truth data/unfolding-truth.tns.gz --seed 1
record complete data/unfolding.tns.gz -o unfolding-degree-4-succeeds.json.gz --seed 1
record judge data/unfolding.tns.gz --truth data/unfolding-truth.tns.gz --unfold -o unfolding-fails.json.gz --seed 1
record generate -o data/correlated.tns.gz --shape 6,6,6 --rank 3 --entries 130 --kind positive --truth data/correlated-truth.tns.gz --seed 1
record judge data/correlated.tns.gz --truth data/correlated-truth.tns.gz -o correlated-not-recovered.json.gz --seed 1
record complete data/correlated.tns.gz --noise 0 -o correlated-by-rank.json.gz --seed 1
record generate -o data/separation.tns.gz --shape 4,4,4 --rank 20 --entries 64 --seed 1
record complete data/separation.tns.gz -o separation-degree-4.json.gz --seed 1
record complete data/separation.tns.gz --degree 6 -o separation-degree-6.json.gz --seed 1
record prove problems/lemma-4.7-printed-n2.sos -o lemma-4.7-printed-n2.json
record prove problems/lemma-4.7-corrected-n2.sos --degree 6 -o lemma-4.7-corrected-n2.json.gz
record prove problems/lemma-4.7-printed-n3.sos -o lemma-4.7-printed-n3.json
record prove problems/lemma-4.7-corrected-n3.sos --degree 6 -o lemma-4.7-corrected-n3.json.gz
record prove problems/lemma-4.7-structured.sos -o lemma-4.7-structured.json
record prove problems/lemma-4.5.sos --degree 6 -o lemma-4.5.json.gz
record prove problems/compressed-sensing.sos -o compressed-sensing.json.gz
record prove problems/motzkin.sos -o motzkin.json
record prove problems/motzkin.sos --form plain -o motzkin-no-plain-proof.json
record solve problems/five-cycle.dat-s -o five-cycle.json
record solve problems/infeasible.dat-s -o infeasible.json
record solve problems/lyapunov.sos -o lyapunov.json
record prove problems/camel.sos -o camel.json
record sweep --n 6,7,8 --methods degree4,unfolding --trials 2 -o sweep.csv --svg sweep.svg
