"""Statements and numbers as text."""

from __future__ import annotations

from collections import Counter
from fractions import Fraction
from math import ceil, floor, prod

from .folding import find_occupied_indices
from .magnitude import Magnitude, convert_to_fraction
from .model import (
    FORMS,
    Fact,
    Identifiability,
    Obstruction,
    PolynomialStatement,
    ProgramObjective,
    ProgramStatement,
    SdpBounds,
    SdpStatement,
    TensorStatement,
    Unknown,
)
from .polynomial import ONE, Polynomial
from .probes import SECURITY_BITS
from .tensor import Problem

SIGNIFICANT_DIGITS = 12
_CHUNK_DIGITS = 600
_MAX_RANGES = 20

PROBES_CAVEAT = (
    "check       by random probes: "
    f"a false claim passes with probability at most 2^-{SECURITY_BITS}"
)

# The Greek homoglyphs of Latin letters, and the one unassigned code point in their range.
_ESCAPES = {
    code: f"\\u{{{code:x}}}"
    for code in (
        0x391,
        0x392,
        0x395,
        0x396,
        0x397,
        0x399,
        0x39A,
        0x39C,
        0x39D,
        0x39F,
        0x3A1,
        0x3A2,
        0x3A4,
        0x3A5,
        0x3A7,
        0x3BF,
    )
}


def escape_name(name: str) -> str:
    """A variable's name, with homoglyphs escaped.

    No name holds a backslash, so distinct names stay so.
    """
    return name.translate(_ESCAPES)


def format_integer(value: int) -> str:
    """An integer of any length.

    The interpreter may refuse to convert more than 640 digits at once.
    """
    magnitude = abs(value)
    chunks = []
    base = 10**_CHUNK_DIGITS
    while magnitude >= base:
        magnitude, chunk = divmod(magnitude, base)
        chunks.append(str(chunk).zfill(_CHUNK_DIGITS))
    return ("-" if value < 0 else "") + str(magnitude) + "".join(reversed(chunks))


def format_fraction(value: Fraction) -> str:
    """A rational number in full."""
    return format_integer(value.numerator) + (
        f"/{format_integer(value.denominator)}" if value.denominator > 1 else ""
    )


def format_bound(value: Fraction, *, upper: bool) -> str:
    """A bound in full if it is short, and otherwise as a decimal that is rounded so that it stays a
    bound.
    """
    if abs(value.numerator) * value.denominator < 10**SIGNIFICANT_DIGITS:
        return format_fraction(value)
    magnitude = (value.numerator.bit_length() - value.denominator.bit_length()) * 30103 // 100000
    exponent = magnitude - SIGNIFICANT_DIGITS + 1
    shifted = value / Fraction(10) ** exponent
    text = str(abs(ceil(shifted) if upper else floor(shifted)))
    sign = "-" if value < 0 else ""
    point = len(text) + exponent
    if 0 < point < len(text):
        return f"{sign}{text[:point]}.{text[point:]}"
    return f"{sign}{text[0]}.{text[1:]}e{point - 1}"


def format_magnitude(value: Magnitude) -> str:
    """An upper bound on `value`."""
    return format_bound(convert_to_fraction(value), upper=True)


def format_bounds(lower: Fraction | None, quantity: str, upper: Fraction | None) -> str:
    """lower ≤ quantity ≤ upper, without a bound that is None."""
    prefix = "" if lower is None else f"{format_bound(lower, upper=False)} ≤ "
    suffix = "" if upper is None else f" ≤ {format_bound(upper, upper=True)}"
    return prefix + quantity + suffix


def format_optimum_bounds(direction: str, lower: Fraction | None, upper: Fraction | None) -> str:
    """Bounds on the optimum, from `lower` and `upper` on the infimum of the main statement.

    If `direction` is `maximize`, that infimum is the negative of the written objective's supremum.
    """
    quantity = "infimum"
    if direction == "maximize":
        quantity = "supremum"
        lower, upper = (None if bound is None else -bound for bound in (upper, lower))
    return format_bounds(lower, quantity, upper)


def format_point(point: list[Fraction], names: list[str]) -> str:
    """The coordinates of a point that have these names, which are its first ones."""
    return format_box([(value, value) for value in point], names)


def format_box(ends: list[tuple[Fraction, Fraction]], names: list[str]) -> str:
    """A point of a box, by the intervals that have these names, which are its first ones."""
    ends = ends[: len(names)]
    text = ", ".join(
        f"{escape_name(name)} = {format_fraction(low)}"
        if low == high
        else format_bounds(low, escape_name(name), high)
        for name, (low, high) in zip(names, ends)
    )
    return (
        f"some point with {text}"
        if any(low != high for low, high in ends)
        else text or "the only point"
    )


def _format_polynomial(polynomial: Polynomial, names: list[str]) -> str:
    parts = []
    for monomial, numerator in reversed(polynomial.terms.items()):
        factors = [
            names[k] + (f"^{exponent}" if exponent > 1 else "")
            for k, exponent in Counter(monomial).items()
        ]
        if abs(numerator) != 1 or not factors:
            factors.insert(0, format_integer(abs(numerator)))
        parts.append(("- " if numerator < 0 else "+ ") + "*".join(factors))
    text = " ".join(parts).removeprefix("+ ") or "0"
    return (
        text
        if polynomial.denominator == 1
        else f"({text})/{format_integer(polynomial.denominator)}"
    )


def _format_fact(fact: Fact, names: list[str]) -> str:
    return f"{_format_polynomial(fact.polynomial, names)} {fact.relation} 0"


def describe_polynomial_statement(statement: PolynomialStatement) -> list[str]:
    """The whole statement."""
    names = list(map(escape_name, statement.variables))
    goal = statement.goal
    return [
        f"variables   {', '.join(names) or 'none'}",
        *(f"assume      {_format_fact(fact, names)}" for fact in statement.hypotheses),
        f"goal        {_format_fact(goal, names)}"
        if isinstance(goal, Fact)
        else f"minimize    {_format_polynomial(goal, names)}",
    ]


def _list_coefficient_names(unknowns: list[Unknown]) -> list[str]:
    """A scalar's own name, and otherwise name[j] for the coefficient of basis polynomial j.

    No well-formed name contains a bracket, so the results are distinct from all other names.
    """
    return [
        escape_name(name) + ("" if basis == [ONE] else f"[{index}]")
        for name, basis in unknowns
        for index in range(len(basis))
    ]


def _format_unknown(unknown: Unknown, names: list[str]) -> str:
    name = escape_name(unknown.name)
    if unknown.basis == [ONE]:
        return name
    terms = (
        f"{coefficient}*({_format_polynomial(element, names)})"
        for coefficient, element in zip(_list_coefficient_names([unknown]), unknown.basis)
    )
    return f"{name} = {' + '.join(terms) or '0'}"


def describe_program_statement(statement: ProgramStatement) -> list[str]:
    """The whole statement.

    Constraints are printed in the coefficients, since no rule relates them to the bases.
    """
    variable_names = list(map(escape_name, statement.variables))
    names = variable_names + _list_coefficient_names(statement.unknowns)
    lines = [f"variables   {', '.join(variable_names) or 'none'}"]
    lines += [f"unknown     {_format_unknown(unknown, names)}" for unknown in statement.unknowns]
    for hypotheses, goal in statement.constraints:
        antecedent = ", ".join(_format_fact(fact, names) for fact in hypotheses)
        prefix = f"{antecedent} |- " if hypotheses else ""
        lines.append(f"constraint  {prefix}{_format_fact(goal, names)}")
    if statement.objective is not None:
        direction, polynomial = statement.objective
        lines.append(f"{direction}    {_format_polynomial(polynomial, names)}")
    return lines


def describe_coefficient_values(unknowns: list[Unknown], values: list[Fraction]) -> str:
    """The value of each coefficient of `unknowns`, in full."""
    assignments = (
        f"{name} = {format_fraction(value)}"
        for name, value in zip(_list_coefficient_names(unknowns), values)
    )
    return f"values      {', '.join(assignments) or 'none'}"


def format_objective_bound(objective: ProgramObjective, value: Fraction) -> str:
    """The bound on the optimum from a feasible point at which `objective` equals `value`."""
    if objective.direction == "minimize":
        return format_bounds(None, "infimum", value)
    return format_bounds(value, "supremum", None)


def format_program_no_proof(obstructions: list[Obstruction]) -> str:
    """The claim for the least form and the least degree in the nonempty list `obstructions`.

    An identity of that form and degree is also one of every other form and degree in the list.
    """
    form = min((obstruction.form for obstruction in obstructions), key=FORMS.index)
    degree = min(obstruction.degree for obstruction in obstructions)
    return (
        f"for no values of the unknowns do identities of form {form} and degree {degree} "
        "prove every constraint; the program may still be feasible"
    )


def describe_sdp_statement(statement: SdpStatement) -> str:
    """The dimensions of a semidefinite program."""
    return (
        f"program     semidefinite, with side n = {statement.side}, "
        f"m = {len(statement.objective)} and {sum(map(len, statement.matrices))} listed entries"
    )


def format_sdp_bounds(proof: SdpBounds) -> str:
    """lower ≤ dual optimum ≤ primal optimum ≤ upper, without a bound that is absent."""
    parts = ["dual optimum", "primal optimum"]
    if proof.lower is not None:
        parts.insert(0, format_bound(proof.lower.value, upper=False))
    if proof.upper is not None:
        parts.append(format_bound(proof.upper.value, upper=True))
    return " ≤ ".join(parts)


def _list_empty_ranges(occupied: set[int], length: int) -> list[str]:
    """The runs of indices that are not occupied."""
    runs = []
    start = 0
    for index in [*sorted(occupied), length]:
        if index > start:
            runs.append(str(start) if index == start + 1 else f"{start}-{index - 1}")
        start = index + 1
    return runs


def _describe_empty_slices(problem: Problem) -> list[str]:
    statement = problem.statement
    lines = []
    occupied = find_occupied_indices(statement)
    for axis, length in enumerate(statement.shape):
        if runs := _list_empty_ranges(occupied[axis], length):
            listed = ", ".join(runs[:_MAX_RANGES]) + (", ..." if len(runs) > _MAX_RANGES else "")
            count = length - len(occupied[axis])
            lines.append(
                f"{count} of {length} slices along axis {axis} ({listed}, counting from 0)"
            )
    for role, axes in enumerate(statement.get_role_axes()):
        if missing_count := prod(len(occupied[axis]) for axis in axes) - problem.sides[role]:
            lines.append(
                f"{missing_count} of the combinations of occupied indices along axes {axes}"
            )
    return [f"left out    {line}: nothing is observed or recovered there" for line in lines]


def describe_least_nuclear_norm(statement: TensorStatement) -> str:
    """What an exact claim says about the tensor as it was before folding."""
    return f"therefore   it is the only completion of least {len(statement.shape)}-way nuclear norm"


def describe_identifiability(
    proof: Identifiability, proved_count: int, hidden_count: int, max_radius: Magnitude | None
) -> str:
    """What an identifiability proves about the hidden positions.

    A long `noise` is rounded down, since the errors also hold for any smaller noise.
    """
    return (
        f"identified  at rank ≤ {len(proof.weights)} and noise "
        f"{format_bound(proof.noise, upper=False)}, "
        f"{proved_count} of {hidden_count} hidden positions have a finite error"
    ) + ("" if max_radius is None else f", at most {format_magnitude(max_radius)}")


def describe_tensor_problem(problem: Problem) -> list[str]:
    """The shape, the slices that hold no entry, and the program."""
    statement = problem.statement
    penalty = "" if statement.penalty is None else f", penalty {format_fraction(statement.penalty)}"
    return [
        (
            f"tensor      {'×'.join(map(str, statement.shape))}, "
            f"with {len(statement.entries)} observed entries"
        ),
        *_describe_empty_slices(problem),
        f"program     degree {statement.degree}{penalty}, with roles {statement.roles} as x, y, z",
    ]
