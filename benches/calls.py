"""Time every call of the Python package on a small and a large input, and on one of ten times that
size.

    python3 benches/calls.py [--seed N]      needs the package, as `pip install .` builds it

The inputs are drawn from the seed. Each time is the least of three runs, or one run if that takes
over a second.
"""

import argparse
import itertools
import time
from typing import Callable

import numpy as np
from common import print_header, print_row

import soscert


def time_call(call: Callable[[], object], max_runs: int = 3) -> str:
    times: list[float] = []
    while len(times) < max_runs and sum(times) < 1:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return f"{1000 * min(times):,.1f} ms"


def time_array_calls(n: int, rng: np.random.Generator) -> dict[str, str]:
    truth = np.einsum(
        "ir,jr,kr->ijk", *(rng.integers(-9, 10, size=(n, 2)) for _ in range(3))
    ).astype(float)
    hidden = rng.random(truth.shape) > 16 / n**1.5 + 0.05
    array, noisy = (
        np.where(hidden, np.nan, values)
        for values in (truth, truth + 20 * rng.normal(size=truth.shape))
    )
    result, estimate = soscert.complete(array), soscert.complete(noisy)
    # A result caches its computed properties, so each is timed once.
    return {
        "`complete`, of low rank": time_call(lambda: soscert.complete(array)),
        "`complete`, with noise": time_call(lambda: soscert.complete(noisy)),
        "`fill`": time_call(lambda: result.fill, 1),
        "`exact_fill`": time_call(lambda: result.exact_fill, 1),
        "`cp`": time_call(lambda: result.cp, 1),
        "`at`, in every hole": time_call(lambda: estimate.at(np.argwhere(hidden))),
        "`intervals`": time_call(estimate.intervals),
        "`to_html`": time_call(estimate.to_html),
        "`verify`, with `problem`": time_call(
            lambda: soscert.verify(result.certificate.to_bytes(), problem=array)
        ),
    }


def time_polynomial_calls(variables: int, rng: np.random.Generator) -> dict[str, str]:
    names = [f"x{k}" for k in range(variables)]
    products = [
        "*".join(pair) for pair in itertools.combinations_with_replacement(["1", *names], 2)
    ]
    squares = [
        "(" + "+".join(f"{rng.integers(-9, 10)}*{product}" for product in products) + ")^2"
        for _ in range(4)
    ]
    text = "+".join([*squares, *(f"{name}^4" for name in names), "1"])
    proof = soscert.prove(f"{text} >= x0*x1")
    return {
        "`prove`": time_call(lambda: soscert.prove(f"{text} >= x0*x1")),
        "`minimize`": time_call(lambda: soscert.minimize(f"{text} + x0")),
        **{
            f"`{name}`": time_call(getattr(proof.certificate, name))
            for name in ("to_text", "to_latex", "to_coq", "to_lean", "to_sdpa", "to_gram")
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=79)
    rng = np.random.default_rng(parser.parse_args().seed)
    print_header("Call", "Sizes", "Small", "Large", "Ten times")
    for unit, sizes, measure in (
        ("n", (8, 23, 50), time_array_calls),
        ("variables", (3, 7, 13), time_polynomial_calls),
    ):
        columns = [measure(size, rng) for size in sizes]
        for name in columns[0]:
            print_row(
                name, f"{unit} {' / '.join(map(str, sizes))}", *(column[name] for column in columns)
            )


if __name__ == "__main__":
    main()
