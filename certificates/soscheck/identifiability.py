"""An `identifiability`: rule U1, and the errors after all of its passes (section 5.7)."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from .limits import LOOP_STEPS, Budget
from .magnitude import Magnitude, add_up, divide_up
from .model import Identifiability, TensorStatement
from .passes import Errors, apply_pass, check_length
from .rational import compute_max_bits, dot
from .summary import format_bound
from .unfolding import FactoredTensor, clear_denominators
from .verdict import Rejected, require


class HiddenErrors(NamedTuple):
    """Of `hidden_count` unobserved positions, `proved_count` have a finite error.

    `max_radius` bounds those errors, and is None if there are none.
    """

    proved_count: int
    hidden_count: int
    max_radius: Magnitude | None


def check_identifiability(
    proof: Identifiability, statement: TensorStatement, budget: Budget
) -> HiddenErrors:
    """Rules S3 and U1 to U4, for a well-formed statement."""
    _check_tensor_ranges(proof, statement.shape)
    tensor = FactoredTensor(proof.factors, budget)
    budget.charge_steps(3 * LOOP_STEPS * tensor.position_count)
    errors = _compute_initial_errors(proof, statement, tensor, budget)
    for pass_index in range(len(proof.passes)):
        apply_pass(proof, pass_index, tensor, errors, budget)
    for position, _ in statement.entries:
        errors[dot(position, tensor.strides)] = None
    return HiddenErrors(
        len(errors) - errors.count(None),
        len(errors) - len(statement.entries),
        max((error for error in errors if error is not None), default=None),
    )


def _check_tensor_ranges(proof: Identifiability, shape: list[int]) -> None:
    """Rule S3 for `noise`, `weights` and `factors`."""
    if proof.noise < 0:
        raise Rejected(
            "S3", f"noise: expected ε ≥ 0, found {format_bound(proof.noise, upper=True)}"
        )
    require(bool(proof.weights), "S3", "weights: expected at least 1 weight, found 0")
    for index, weight in enumerate(proof.weights):
        require(weight != 0, "S3", f"weights[{index}]: expected a nonzero weight, found 0")
    check_length(len(proof.factors), len(shape), "factors")
    for axis, vectors in enumerate(proof.factors):
        check_length(len(vectors), shape[axis], f"factors[{axis}]")
        for index, vector in enumerate(vectors):
            check_length(len(vector), len(proof.weights), f"factors[{axis}][{index}]")


def _compute_initial_errors(
    proof: Identifiability, statement: TensorStatement, tensor: FactoredTensor, budget: Budget
) -> Errors:
    """Rule U1. The error is ε + |X_p − y_p| at an observed position p, and ∞ elsewhere."""
    noise = proof.noise
    noise_bound = divide_up(noise.numerator, noise.denominator)
    noise_bits = compute_max_bits((noise.numerator, noise.denominator))
    weights, common = clear_denominators(proof.weights, budget)
    weight_bits, factor_bits = compute_max_bits([common, *weights]), sum(tensor.axis_bits)
    errors: Errors = [None] * tensor.position_count
    for position, value in statement.entries:
        value_bits = compute_max_bits((value.numerator, value.denominator))
        budget.charge_steps(200 * LOOP_STEPS)
        budget.charge_products(tensor.rank, weight_bits, factor_bits)
        budget.charge_products(6, weight_bits + factor_bits + value_bits, value_bits + noise_bits)
        entry = dot(weights, tensor.multiply_factors(enumerate(position), budget))
        numerator = abs(entry * value.denominator - value.numerator * common)
        denominator = common * value.denominator
        if numerator * noise.denominator > noise.numerator * denominator:
            budget.charge_products(2, numerator.bit_length(), denominator.bit_length())
            raise Rejected(
                "U1",
                f"position {position}: expected |X − y| ≤ ε = {format_bound(noise, upper=False)}, "
                f"found {format_bound(Fraction(numerator, denominator), upper=True)}",
            )
        errors[dot(position, tensor.strides)] = add_up(
            noise_bound, divide_up(numerator, denominator)
        )
    return errors
