"""Boxes that hold a point at which some facts are true (section 6.3)."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from .limits import Budget
from .model import Box, Fact
from .polynomial import Polynomial, add, count_term_steps, make_constant, multiply, substitute
from .rational import compute_max_bits
from .verdict import require

Interval = tuple[Fraction, Fraction]


def _get_bit_length(interval: Interval) -> int:
    return compute_max_bits(part for end in interval for part in (end.numerator, end.denominator))


def _charge_interval_operation(left: Interval, right: Interval, budget: Budget) -> None:
    """Charge for a sum or a product of two intervals, with its gcds and comparisons."""
    bits = _get_bit_length(left) + _get_bit_length(right)
    budget.charge_steps(10 * count_term_steps(0))
    budget.charge_products(8, bits, bits)


def compute_range(polynomial: Polynomial, ends: Sequence[Interval], budget: Budget) -> Interval:
    """The range, term by term and factor by factor."""
    total = (Fraction(0), Fraction(0))
    for monomial, numerator in polynomial.terms.items():
        budget.charge_products(2, numerator.bit_length(), polynomial.denominator.bit_length())
        coefficient = Fraction(numerator, polynomial.denominator)
        term = (coefficient, coefficient)
        for variable in monomial:
            _charge_interval_operation(term, ends[variable], budget)
            products = [x * y for x in term for y in ends[variable]]
            term = (min(products), max(products))
        _charge_interval_operation(total, term, budget)
        total = (total[0] + term[0], total[1] + term[1])
    return total


def check_box(box: Box, facts: list[Fact], variable_count: int, budget: Budget) -> None:
    """Rules S3 and R3 to R5: the facts all hold at one point of the box."""
    require(
        len(box.ends) == variable_count, "S3", "a box should have one interval for each variable"
    )
    require(
        all(low <= high for low, high in box.ends), "S3", "the ends of an interval are out of order"
    )
    in_range = all(fact < len(facts) and variable < variable_count for fact, variable in box.solved)
    require(in_range, "S3", "a pair names a fact or a variable that does not exist")
    check_pairs(box, facts)
    if box.inverse is None:
        check_sign_changes(box, facts, budget)
    else:
        check_faces(box, box.inverse, facts, budget)
    check_unsolved(box, facts, budget)


def check_pairs(box: Box, facts: list[Fact]) -> None:
    """The part of rule R3 that applies with or without an `inverse`."""
    solved_variables = {variable for _, variable in box.solved}
    require(len(solved_variables) == len(box.solved), "R3", "a variable is solved twice")
    for variable, (low, high) in enumerate(box.ends):
        require(
            variable in solved_variables or low == high,
            "R3",
            f"variable {variable} is not solved, and its ends differ",
        )
    for index, _ in box.solved:
        require(
            facts[index].relation == "=", "R3", f"fact {index} is solved, and is not an equation"
        )


def check_sign_changes(box: Box, facts: list[Fact], budget: Budget) -> None:
    """Rule R3 without an `inverse`: each pair's equation changes sign along its variable, once the
    variables before it are fixed.
    """
    later_variables = {variable for _, variable in box.solved}
    ends = list(box.ends)
    for index, variable in box.solved:
        later_variables.remove(variable)
        polynomial = facts[index].polynomial
        require(
            all(map(later_variables.isdisjoint, polynomial.terms)),
            "R3",
            f"fact {index} has a variable of a later pair",
        )
        ranges = []
        for end in box.ends[variable]:
            ends[variable] = (end, end)
            ranges.append(compute_range(polynomial, ends, budget))
        ends[variable] = box.ends[variable]
        first, second = ranges
        changes_sign = first[1] <= 0 <= second[0] or second[1] <= 0 <= first[0]
        require(
            changes_sign,
            "R3",
            f"fact {index} is not shown to change sign along variable {variable}",
        )


def check_faces(box: Box, inverse: list[list[Fraction]], facts: list[Fact], budget: Budget) -> None:
    """Rules S3 and R5: component i of g(t) = `inverse`·f(centre + t) is negative on the lower face
    of the variable of pair i, and positive on its upper face.
    """
    pair_count = len(box.solved)
    require(
        len(inverse) == pair_count and all(len(row) == pair_count for row in inverse),
        "S3",
        f"inverse: expected {pair_count} rows of length {pair_count}",
    )
    translation: list[Polynomial] = []
    offsets: list[Interval] = []
    for variable, interval in enumerate(box.ends):
        _charge_interval_operation(interval, interval, budget)
        low, high = interval
        radius = (high - low) / 2
        # Every term with an offset in [0, 0] has the range [0, 0], so that offset is omitted.
        offset = Polynomial({(variable,): 1} if radius else {})
        translation.append(add([make_constant(low + radius), offset], budget))
        offsets.append((-radius, radius))
    centred = [substitute(facts[index].polynomial, translation, budget) for index, _ in box.solved]
    for row_index, (row, (_, variable)) in enumerate(zip(inverse, box.solved)):
        component = add(
            (multiply(make_constant(entry), f, budget) for entry, f in zip(row, centred) if entry),
            budget,
        )
        low, high = offsets[variable]
        offsets[variable] = (low, low)
        require(
            compute_range(component, offsets, budget)[1] < 0,
            "R5",
            f"component {row_index} is not shown to be negative "
            f"on the lower face of variable {variable}",
        )
        offsets[variable] = (high, high)
        require(
            compute_range(component, offsets, budget)[0] > 0,
            "R5",
            f"component {row_index} is not shown to be positive "
            f"on the upper face of variable {variable}",
        )
        offsets[variable] = (low, high)


def check_unsolved(box: Box, facts: list[Fact], budget: Budget) -> None:
    """Rule R4: each fact that is in no pair holds throughout its range."""
    solved = {index for index, _ in box.solved}
    for index, (polynomial, relation) in enumerate(facts):
        if index not in solved:
            low, high = compute_range(polynomial, box.ends, budget)
            holds = {
                ">=": low >= 0,
                ">": low > 0,
                "=": low == high == 0,
                "!=": low > 0 or high < 0,
            }[relation]
            require(holds, "R4", f"fact {index} is not shown to hold throughout the box")
