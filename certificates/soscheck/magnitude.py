"""Upper bounds on nonnegative numbers of any size, with MANTISSA_BITS bits of relative precision.

Every operation rounds up, and a result that is zero stays exactly zero.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import isqrt
from typing import NewType

# mantissa·2^exponent, packed as ((exponent + _BIAS) << MANTISSA_BITS) + mantissa. A nonzero
# mantissa has exactly MANTISSA_BITS bits, so packed values are ordered as the numbers are.
Magnitude = NewType("Magnitude", int)

MANTISSA_BITS = 64
_MASK = (1 << MANTISSA_BITS) - 1
# Exponents are at most a small multiple of the file size in bits, which is far below this.
_BIAS = 1 << 50

ZERO = Magnitude(0)


def round_up(value: int, exponent: int = 0) -> Magnitude:
    """The least magnitude that is at least value·2^exponent, for value ≥ 0."""
    if not value:
        return ZERO
    shift = value.bit_length() - MANTISSA_BITS
    mantissa = -(-value >> shift) if shift > 0 else value << -shift
    if mantissa > _MASK:
        mantissa, shift = mantissa >> 1, shift + 1
    return Magnitude(((exponent + shift + _BIAS) << MANTISSA_BITS) + mantissa)


ONE = round_up(1)


def unpack_magnitude(value: Magnitude) -> tuple[int, int]:
    """The mantissa and the exponent. ZERO has a lower exponent than any other value."""
    return value & _MASK, (value >> MANTISSA_BITS) - _BIAS


def convert_to_fraction(value: Magnitude) -> Fraction:
    """The exact value."""
    mantissa, exponent = unpack_magnitude(value)
    return mantissa * Fraction(2) ** exponent if mantissa else Fraction(0)


def divide_up(numerator: int, denominator: int) -> Magnitude:
    """An upper bound on numerator/denominator, for numerator ≥ 0 and denominator > 0."""
    shift = MANTISSA_BITS + 1 + denominator.bit_length() - numerator.bit_length()
    scaled = -numerator << shift if shift >= 0 else -numerator >> -shift
    return round_up(-(scaled // denominator), -shift)


def add_up(left: Magnitude, right: Magnitude) -> Magnitude:
    """An upper bound on left + right."""
    if left < right:
        left, right = right, left
    exponent = left >> MANTISSA_BITS
    shift = min(exponent - (right >> MANTISSA_BITS), MANTISSA_BITS)
    return round_up((left & _MASK) - (-(right & _MASK) >> shift), exponent - _BIAS)


def multiply_up(left: Magnitude, right: Magnitude) -> Magnitude:
    """An upper bound on left·right."""
    return round_up(
        (left & _MASK) * (right & _MASK),
        (left >> MANTISSA_BITS) + (right >> MANTISSA_BITS) - 2 * _BIAS,
    )


def bound_square_root(square: Magnitude) -> Magnitude:
    """An upper bound on √square."""
    if square == ZERO:
        return ZERO
    mantissa, exponent = unpack_magnitude(square)
    shift = MANTISSA_BITS + (exponent - MANTISSA_BITS) % 2
    return round_up(isqrt((mantissa << shift) - 1) + 1, (exponent - shift) // 2)


def align_magnitudes(values: Sequence[Magnitude]) -> tuple[list[int], int]:
    """Integers and one exponent, with values[k] ≤ integers[k]·2^exponent for every k."""
    _, common_exponent = unpack_magnitude(max(values))
    return [
        -(-mantissa >> min(common_exponent - exponent, MANTISSA_BITS))
        for mantissa, exponent in map(unpack_magnitude, values)
    ], common_exponent
