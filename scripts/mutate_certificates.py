"""Mutation testing of certificates: both checkers must agree on every mutant, and none may accept a
false claim.

    python3 scripts/mutate_certificates.py --count 100000
        needs numpy, scipy and scs for the oracle

Every kind of field of fixtures/accept is changed, in the statement and in the proof, with the first
and last elements of each list favoured. Some mutants stay valid, so each one that is accepted goes
to an oracle that shares no code with either checker. The run then repeats a part of itself with a
checker that accepts everything, and fails unless that is caught.

The `low`, `high` and `steps` of probes are left alone: with poor ones, correct checkers may differ
on a true claim.
"""

import argparse
import collections
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, Callable, Union

import oracle
import soscheck

ROOT = Path(__file__).resolve().parent.parent
KEYWORDS = [
    ">=",
    ">",
    "<=",
    "<",
    "=",
    "!=",
    "plain",
    "putinar",
    "products",
    "exact",
    "stable",
    "bounds",
    "proved",
    "refuted",
    "negative",
    "quotient",
    "abs",
    "x",
    "",
]
COUNTED_NODES = ["variable", "sum", "product", "min", "max"]
Checker = Callable[[bytes], bool]
Key = Union[str, int]


def walk_random_path(node: Any, rng: random.Random) -> Iterator[tuple[Any, Key]]:
    """Walk from the root to a leaf, and yield each container with the key that was taken."""
    while isinstance(node, (dict, list)) and node:
        last = len(node) - 1
        key = (
            rng.choice(list(node))
            if isinstance(node, dict)
            else rng.choice([0, last, rng.randint(0, last)])
        )
        yield node, key
        if key == "probes":
            return
        node = node[key]


def mutate_number(value: Fraction, rng: random.Random) -> Fraction:
    perturbation = Fraction(1, 10 ** rng.choice([1, 3, 6, 30]))
    factor = rng.choice(
        [
            Fraction(0),
            Fraction(-1),
            Fraction(2),
            Fraction(1, 2),
            Fraction(1000),
            1 + perturbation,
            1 - perturbation,
        ]
    )
    return rng.choice([value * factor, value * factor, value + 1, value - 1, value + perturbation])


def mutate_value(value: Any, rng: random.Random) -> Any:
    if rng.random() < 0.04:
        return rng.choice([None, True, 0, -1, 1.5, "0", "1", "01", "1/1", [], {}, [value], 2**64])
    if isinstance(value, int):
        return int(mutate_number(Fraction(value), rng))
    if isinstance(value, str):
        return (
            str(mutate_number(Fraction(value), rng))
            if value[-1:].isdigit() and value[0] in "-0123456789"
            else rng.choice(KEYWORDS)
        )
    if isinstance(value, list) and value:
        index = rng.choice([0, len(value) - 1, rng.randrange(len(value))])
        other_index = rng.randrange(len(value))
        swapped = list(value)
        swapped[index], swapped[other_index] = swapped[other_index], swapped[index]
        return rng.choice(
            [value[:index] + value[index + 1 :], value[: index + 1] + value[index:], swapped, []]
        )
    if isinstance(value, dict) and value:
        key = rng.choice(list(value))
        if key in COUNTED_NODES and rng.random() < 0.7:
            return {rng.choice(COUNTED_NODES): value[key]}
        return rng.choice(
            [
                {k: v for k, v in value.items() if k != key},
                {**value, "extra": 0},
                list(value.values()),
            ]
        )
    return rng.choice(["1", ["1"], [0]])


def generate_mutants(count: int, seed: int) -> Iterator[bytes]:
    rng = random.Random(seed)
    texts = [path.read_text() for path in sorted((ROOT / "fixtures" / "accept").glob("*.json"))]
    for text in rng.choices(texts, [1 / (2000 + len(text)) ** 2 for text in texts], k=count):
        certificate = json.loads(text)
        for _ in range(rng.choice([1, 1, 1, 2])):
            part = rng.choice(
                ["statement"] * 7
                + ["proof"] * 12
                + ["written"] * 10 * ("written" in certificate)
                + [""]
            )
            path = list(walk_random_path(certificate.get(part, certificate), rng))
            if path:
                container, key = path[-1] if rng.random() < 0.7 else rng.choice(path)
                container[key] = mutate_value(container[key], rng)
        yield json.dumps(certificate).encode()


def is_accepted_by_python(data: bytes) -> bool:
    try:
        soscheck.check(data)
    except (soscheck.Rejected, soscheck.Declined):
        return False
    return True


def make_rust_checker(program: str, mutant_path: Path) -> Checker:
    def is_accepted(data: bytes) -> bool:
        mutant_path.write_bytes(data)
        process = subprocess.run(
            [program, mutant_path], capture_output=True, check=False, timeout=60
        )
        if process.returncode not in (0, 1, 3):
            raise RuntimeError(f"the checker crashed on {data!r}: {process.stderr!r}")
        return process.returncode == 0

    return is_accepted


def compare_checkers(
    first: Checker, second: Checker, count: int, seed: int, show: bool
) -> collections.Counter[str]:
    counts: collections.Counter[str] = collections.Counter()
    for data in generate_mutants(count, seed):
        verdicts = [first(data), second(data)]
        outcomes = (
            ["disagreements"]
            if verdicts[0] != verdicts[1]
            else ["accepted" if verdicts[0] else "refused"]
        )
        if any(verdicts):
            outcomes.append(
                {True: "confirmed by the oracle", False: "false claims", None: "beyond the oracle"}[
                    oracle.check_claim(data)
                ]
            )
        if show and {"disagreements", "false claims"} & set(outcomes):
            print(outcomes, verdicts, data.decode())
        counts.update(outcomes)
    return counts


def main() -> int:
    # A certificate may hold longer numbers than Python converts by default.
    if sys.version_info >= (3, 11):
        sys.set_int_max_str_digits(0)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--count", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--checker", default="soscert-verify")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        rust = make_rust_checker(arguments.checker, Path(directory, "mutant.json"))
        counts = compare_checkers(
            rust, is_accepted_by_python, arguments.count, arguments.seed, show=True
        )
    print(f"{arguments.count} mutants:", dict(counts))
    control_counts = compare_checkers(
        lambda _: True, lambda _: True, 500, arguments.seed, show=False
    )
    print(
        f"Two checkers that accept everything are caught in {control_counts['false claims']} false "
        "claims of 500."
    )
    return int(
        counts["disagreements"] + counts["false claims"] > 0 or control_counts["false claims"] == 0
    )


if __name__ == "__main__":
    sys.exit(main())
