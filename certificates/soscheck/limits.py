"""Limits on memory and time (section 8).

They depend on the file alone, never on the machine or on NumPy.
"""

from __future__ import annotations

from fractions import Fraction

from .verdict import Declined

MAX_JSON_BYTES = 1 << 28
MAX_MANIFEST_BYTES = 1 << 24
MAX_MATRIX_SIDE = 16_384
MAX_OBJECT_SIZE = 1 << 23
MAX_PROBE_STEPS = 4096
MAX_CROSSED_ENTRIES = 1 << 26
MAX_PROBE_SIDE = 1 << 21
MAX_MAP_ENTRIES = 1 << 24
MAX_NESTING = 1024
MAX_EXPONENT = 32_768
MAX_STEPS = 3 * 10**11

# The steps charged for one pass of an inner loop that the interpreter runs.
LOOP_STEPS = 50


def count_words(bits: int) -> int:
    """The length of a number in the interpreter's 30-bit digits.

    Products and gcds cost about its square.
    """
    return bits // 30 + 1


class Budget:
    """The step count and size limits of one check. Work is charged before it is done."""

    def __init__(self, counted_bytes: int, factor: int) -> None:
        self.factor = factor
        self.step_limit = factor * min(10**9 + 500_000 * counted_bytes, MAX_STEPS)
        self.steps = 0

    def charge_steps(self, steps: int) -> None:
        """Add `steps` to the count, and decline if it exceeds `step_limit`."""
        self.steps += steps
        if self.steps > self.step_limit:
            raise Declined(f"the number of steps is past the limit of {self.step_limit}")

    def charge_products(self, count: int, left_bits: int, right_bits: int) -> None:
        """Charge for products, quotients or gcds of numbers of the given lengths."""
        self.charge_steps(
            count * (LOOP_STEPS + 3 * count_words(left_bits) * count_words(right_bits))
        )

    def check_size(self, element_count: int, description: str) -> None:
        """Decline if a derived object of `element_count` numbers exceeds MAX_OBJECT_SIZE."""
        if element_count > MAX_OBJECT_SIZE * self.factor:
            raise Declined(
                f"the size of {description} is past the limit of {MAX_OBJECT_SIZE * self.factor}"
            )

    def check_nesting(self, depth: int) -> None:
        """Decline if the `depth` of a written expression exceeds MAX_NESTING."""
        if depth > MAX_NESTING * self.factor:
            raise Declined(
                f"the nesting of an expression, {depth}, "
                f"is past the limit of {MAX_NESTING * self.factor}"
            )

    def check_exponent(self, exponent: Fraction) -> None:
        """Decline if the numerator or denominator of `exponent` exceeds MAX_EXPONENT."""
        if max(abs(exponent.numerator), exponent.denominator) > MAX_EXPONENT * self.factor:
            raise Declined(
                "the numerator or denominator of a power is past the limit of "
                f"{MAX_EXPONENT * self.factor}"
            )

    def reserve_matrix(self, side: int) -> None:
        """Charge for building a symmetric matrix and factoring it once in machine integers."""
        if side > MAX_MATRIX_SIDE * self.factor:
            raise Declined(
                f"the side of a matrix, {side}, "
                f"is past the limit of {MAX_MATRIX_SIDE * self.factor}"
            )
        self.charge_steps(side**3 // 6 + 4 * LOOP_STEPS * side**2)

    def reserve_probes(self, side: int, steps: int, entries: int, crossed: int = 0) -> None:
        """Charge for a test by probes, whose maps have `entries` that are applied twice a step and
        `crossed` once.
        """
        for description, size, limit in (
            # Columns are numbered in 32 bits, whatever the factor.
            (
                "the length of the vectors in a test by probes",
                side,
                min(MAX_PROBE_SIDE * self.factor, (1 << 31) - 1),
            ),
            ("the number of steps of a test by probes", steps, MAX_PROBE_STEPS * self.factor),
            (
                "the number of entries that probes multiply by",
                entries,
                MAX_MAP_ENTRIES * self.factor,
            ),
            (
                "the number of pairs of entries within slices of x",
                crossed,
                MAX_CROSSED_ENTRIES * self.factor,
            ),
        ):
            if size > limit:
                raise Declined(f"{description}, {size}, is past the limit of {limit}")
        self.charge_steps(2 * LOOP_STEPS * (steps + 4) * (2 * entries + crossed + 100 * side))
