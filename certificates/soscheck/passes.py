"""One pass of an `identifiability`: rules U2 to U4, and the errors that it lowers (section 5.7)."""

from __future__ import annotations

from typing import Optional

from .inverse_norm import build_inverse_norm
from .limits import LOOP_STEPS, Budget
from .magnitude import ONE, ZERO, Magnitude, add_up, multiply_up, round_up
from .model import Basis, Identifiability, Pass, Update
from .summary import format_integer, format_magnitude
from .unfolding import FactoredTensor, Side, bound_coupling
from .verdict import Rejected, require

# The error of each position, by its offset. None is ∞.
Errors = list[Optional[Magnitude]]

LEVEL_BOUND = 1 << 20


def apply_pass(
    proof: Identifiability, pass_index: int, tensor: FactoredTensor, errors: Errors, budget: Budget
) -> None:
    """Check the pass at `pass_index`, and lower `errors` in place."""
    current_pass, location = proof.passes[pass_index], f"pass {pass_index}"
    rows, columns = _build_sides(current_pass, tensor, location, budget)
    coupling = bound_coupling(proof.weights, current_pass.bases, budget)
    for round_index, updates in enumerate(current_pass.rounds):
        side, other_side = (rows, columns) if round_index % 2 else (columns, rows)
        for update in updates:
            update_location = f"{location}, round {round_index}, {side.name} {update.line}"
            _check_update_ranges(update, side, other_side, tensor.rank, update_location)
            _apply_update(update, side, other_side, coupling, errors, update_location, budget)
    _lower_errors(rows, columns, coupling, errors, budget)


def _check_ascending(numbers: list[int], end: int, description: str) -> None:
    """Rule S3: `numbers` is strictly ascending and below `end`."""
    previous = -1
    for number in numbers:
        if number >= end:
            raise Rejected("S3", f"{description}: expected numbers below {end}, found {number}")
        if number <= previous:
            raise Rejected(
                "S3",
                f"{description}: expected strictly ascending order, "
                f"found {number} after {previous}",
            )
        previous = number


def check_length(actual: int, expected: int, description: str) -> None:
    """Rule S3: the list that `description` names has the `expected` length."""
    if actual != expected:
        raise Rejected("S3", f"{description}: expected length {expected}, found {actual}")


def _check_basis(basis: Basis, rank: int, description: str) -> None:
    """Rule S3: a basis is r×r, over a positive denominator."""
    if basis.denominator <= 0:
        raise Rejected(
            "S3",
            f"{description}: expected a positive denominator, "
            f"found {format_integer(basis.denominator)}",
        )
    check_length(len(basis.rows), rank, f"{description}, rows")
    for index, row in enumerate(basis.rows):
        check_length(len(row), rank, f"{description}, row {index}")


def _build_sides(
    current_pass: Pass, tensor: FactoredTensor, location: str, budget: Budget
) -> tuple[Side, Side]:
    """Rule S3 for `axes`, `bases` and `seed`. The rows and the columns as the pass begins."""
    axes, axis_count = current_pass.axes, len(tensor.shape)
    budget.charge_steps(10 * LOOP_STEPS * (axis_count + 100))
    _check_ascending(axes, axis_count, f"{location}, axes")
    require(
        0 < len(axes) < axis_count,
        "S3",
        f"{location}, axes: expected from 1 to {axis_count - 1} axes, found {len(axes)}",
    )
    row_basis, column_basis = current_pass.bases
    _check_basis(row_basis, tensor.rank, f"{location}, basis P")
    _check_basis(column_basis, tensor.rank, f"{location}, basis Q")
    rows = Side("row", tensor, axes, row_basis)
    columns = Side("column", tensor, sorted(set(range(axis_count)) - set(axes)), column_basis)
    check_length(len(current_pass.seed), tensor.rank, f"{location}, seed")
    _check_ascending(current_pass.seed, rows.line_count, f"{location}, seed")
    rows.radii.update(dict.fromkeys(current_pass.seed, ZERO))
    return rows, columns


def _check_update_ranges(
    update: Update, side: Side, other_side: Side, rank: int, location: str
) -> None:
    """Rule S3 for an update of a line of `side`."""
    _check_ascending([update.line], side.line_count, f"{location}, line")
    if update.level is not None and abs(update.level) >= LEVEL_BOUND:
        raise Rejected("S3", f"{location}: expected |level| < {LEVEL_BOUND}, found {update.level}")
    check_length(len(update.support), rank, f"{location}, support")
    _check_ascending(update.support, other_side.line_count, f"{location}, support")


def _apply_update(
    update: Update,
    side: Side,
    other_side: Side,
    coupling: Magnitude,
    errors: Errors,
    location: str,
    budget: Budget,
) -> None:
    """Rules U2 to U4, with λ = `coupling`. Sets the radius of the updated line of `side`."""
    budget.charge_steps(100 * LOOP_STEPS * (len(update.support) + 5))
    line = side.get_line(update.line, budget)
    vectors, radii, residuals = [], [], []
    for number in update.support:
        support_radius = other_side.radii.get(number)
        if support_radius is None:
            raise Rejected(
                "U2", f"{location}: expected a radius for {other_side.name} {number}, found none"
            )
        support_line = other_side.get_line(number, budget)
        error = errors[line.offset + support_line.offset]
        if error is None:
            raise Rejected(
                "U2", f"{location}: expected a finite error at {other_side.name} {number}, found ∞"
            )
        vectors.append(support_line.vector)
        radii.append(support_radius)
        residuals.append(add_up(error, multiply_up(line.norm, support_radius)))

    inverse_norm = build_inverse_norm(vectors, budget)
    if inverse_norm is None:
        raise Rejected(
            "U3",
            f"{location}: expected an invertible B for the support {update.support}, "
            "found one that is singular or too ill-conditioned to invert",
        )
    contraction = multiply_up(coupling, inverse_norm.bound_above(radii))
    if contraction >= ONE:
        raise Rejected(
            "U3",
            f"{location}: expected λ·N(ρ) < 1, found the bound {format_magnitude(contraction)}",
        )
    level = update.level
    radius = ZERO if level is None else round_up(32 + level % 32, level // 32)
    left_side = add_up(inverse_norm.bound_above(residuals), multiply_up(radius, contraction))
    if left_side > radius:
        raise Rejected(
            "U4",
            f"{location}: expected N(e + ν·ρ) + κ·λ·N(ρ) ≤ κ = {format_magnitude(radius)}, "
            f"found the bound {format_magnitude(left_side)}",
        )
    side.radii[update.line] = radius


def _lower_errors(
    rows: Side, columns: Side, coupling: Magnitude, errors: Errors, budget: Budget
) -> None:
    """Lower each error to ρ·(‖c‖ + λ·κ) + κ·‖u‖, where its row and its column have radii."""
    budget.charge_steps(60 * LOOP_STEPS * (len(rows.radii) + 1) * (len(columns.radii) + 1))
    column_terms = []
    for number, radius in columns.radii.items():
        column = columns.get_line(number, budget)
        norm = add_up(column.norm, multiply_up(coupling, radius))
        column_terms.append((column.offset, radius, norm))
    for number, row_radius in rows.radii.items():
        row = rows.get_line(number, budget)
        for column_offset, radius, norm in column_terms:
            error = add_up(multiply_up(row_radius, norm), multiply_up(radius, row.norm))
            offset = row.offset + column_offset
            previous = errors[offset]
            if previous is None or error < previous:
                errors[offset] = error
