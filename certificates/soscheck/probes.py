"""Positive definiteness of an operator, by random probes (section 3).

M is ((L + g)I − 2A)/(L − g) with every map and scalar in it rounded, which leaves it exactly
symmetric. The bits b and the number k of probes are chosen from bounds on the errors, before
anything is drawn.
"""

from __future__ import annotations

import os
from array import array
from fractions import Fraction
from math import ceil, isqrt, prod
from typing import NamedTuple

from . import accelerator
from .lanes import ENTRY_BITS, Block, Lanes, PlainLanes, Vectors
from .linear_map import LinearMap, Operator, make_scalar_map
from .model import Probes
from .rational import bound_root_above, dot
from .verdict import require

SECURITY_BITS = 128
MAX_PROBES = 32

# Rounding adds at most √2·2^−ROOM_BITS to p.
GUARD_BITS = 13


class Plan(NamedTuple):
    """M, as a sum of products of maps, and the b, R, k and p of section 3."""

    products: list[list[LinearMap]]
    bits: int
    radius: int
    probe_count: int
    probability: Fraction


def check_probes(probes: Probes) -> None:
    """Rule S3: 0 < g < L and d ≥ 1."""
    require(
        0 < probes.low < probes.high and probes.steps >= 1,
        "S3",
        "probes need 0 < low < high, and a step",
    )


def is_operator_definite(operator: Operator, probes: Probes) -> bool:
    """Whether the test holds.

    Unless the operator is definite, the probability of that is at most 2^−SECURITY_BITS.

    The caller has applied `check_probes`, and has reserved the work.
    """
    plan = plan_test(operator, probes)
    if plan is None:
        return False
    start = [_draw_probe(operator.side, plan.bits) for _ in range(plan.probe_count)]
    try:
        if accelerator.use_numpy(operator.side):
            from .int64_lanes import Int64Lanes

            end = iterate_chebyshev(Int64Lanes(), plan.products, start, probes.steps)
        else:
            end = iterate_chebyshev(PlainLanes(), plan.products, start, probes.steps)
    except OverflowError:
        return False
    return all(dot(y, y) <= plan.radius**2 for y in end)


def plan_test(operator: Operator, probes: Probes) -> Plan | None:
    """The parameters of a test with pᵏ ≤ 2^−SECURITY_BITS, or None if the steps or the precision
    are insufficient.
    """
    alpha = (probes.high + probes.low) / (probes.high - probes.low)
    beta = 2 / (probes.high - probes.low)
    products = [[make_scalar_map(alpha - beta * operator.identity)]]
    products += [[*maps, make_scalar_map(-beta * weight)] for weight, maps in operator.summands]
    if any(part.row_sum.bit_length() > 60 for maps in products for part in maps):
        return None
    error = sum(
        prod(x.norm + x.error for x in maps) - prod(x.norm for x in maps) for maps in products
    )
    mu = Fraction(min(int((alpha - error) * (1 << 48)), 1 << 96), 1 << 48)
    if mu <= 1:
        return None
    root_side = isqrt(operator.side) + 1
    # A step doubles the rounded product with M.
    delta = 2 * sum(_bound_rounding_error(maps, operator.side) for maps in products)
    noise = delta / (mu - 1) + Fraction(root_side, 2)
    bits = ceil(noise).bit_length() + GUARD_BITS
    radius = root_side << bits
    # p, with 17/12 for √2, rounded up to 64 bits.
    exact = (
        Fraction(17, 12) * (radius / _bound_chebyshev_below(mu, probes.steps) + noise) / (1 << bits)
    )
    probability = Fraction(ceil(exact * (1 << 64)), 1 << 64)
    count = next(
        (k for k in range(1, MAX_PROBES + 1) if probability**k * (1 << SECURITY_BITS) <= 1), None
    )
    return (
        None
        if count is None or bits >= ENTRY_BITS
        else Plan(products, bits, radius, count, probability)
    )


def _bound_rounding_error(maps: list[LinearMap], side: int) -> Fraction:
    """A bound on the norm of the error in applying the maps in turn, each of which rounds every
    entry down.
    """
    error = Fraction(0)
    for part in maps:
        error = error * part.norm + bound_root_above(
            side if isinstance(part.rows, int) else len(part.rows)
        )
    return error


def _bound_chebyshev_below(x: Fraction, degree: int) -> Fraction:
    """A lower bound on T_degree(x) for x > 1.

    It is exact below 2⁶⁴, and T grows with the degree.
    """
    previous = 1
    current = x.numerator
    denominator = x.denominator
    for _ in range(degree - 1):
        if current >> 64 >= denominator:
            break
        previous, current = current, 2 * x.numerator * current - x.denominator**2 * previous
        denominator *= x.denominator
    return Fraction(current, denominator)


def _draw_probe(side: int, bits: int) -> list[int]:
    """Independent integers, uniform in [−2^bits, 2^bits), from the operating system."""
    return [x >> 63 - bits for x in array("q", os.urandom(8 * side))]


def iterate_chebyshev(
    lanes: Lanes[Block], products: list[list[LinearMap]], start: Vectors, steps: int
) -> Vectors:
    """y_d for each y₀ in `start`. Raises OverflowError if an entry may exceed 2^ENTRY_BITS."""
    chains = [[(part, lanes.make_multiplier(part)) for part in maps] for maps in products]

    def apply_chain(index: int, block: Block) -> Block:
        for part, multiply_block in chains[index]:
            bits = lanes.get_entry_bits(block)
            if bits + max(0, part.row_sum.bit_length() - part.bits) > ENTRY_BITS:
                raise OverflowError
            block = multiply_block(block, bits)
        return block

    previous = lanes.to_block(start)
    current = lanes.combine_blocks(
        [(1, apply_chain(index, previous)) for index in range(len(chains))]
    )
    for _ in range(steps - 1):
        doubled = [(2, apply_chain(index, current)) for index in range(len(chains))]
        previous, current = current, lanes.combine_blocks([*doubled, (-1, previous)])
    return lanes.to_vectors(current)
