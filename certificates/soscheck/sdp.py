"""Semidefinite programs: rules S1 and S3 of section 10, and rules M1 to M8."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from .limits import Budget
from .model import (
    DualInfeasibility,
    PrimalInfeasibility,
    SdpBounds,
    SdpLower,
    SdpStatement,
    SdpUpper,
)
from .rational import compute_max_bits, dot, inner_product, reduce_fraction, sum_fractions
from .sdp_matrix import (
    UPDATE_STEPS,
    Position,
    ScaledMatrix,
    SizeCounter,
    build_gram_matrix,
    combine_matrices,
    compute_squared_norm,
    extract_scaled_columns,
    is_component_definite,
    is_kernel_vector,
    restrict_to_face,
    scale_to_integers,
    split_components,
    transpose_columns,
)
from .verdict import require


def _is_ascending(indices: Sequence[int], start: int, end: int) -> bool:
    """Whether `indices` are strictly ascending, at least `start` and below `end`."""
    return all(x < y for x, y in zip([start - 1, *indices], [*indices, end]))


def check_sdp_statement(statement: SdpStatement) -> None:
    """Rule S1: m + 1 lower triangles, each with nonzero entries in ascending order."""
    side, expected_count = statement.side, len(statement.objective) + 1
    require(side >= 1, "S1", "side: expected at least 1, found 0")
    require(
        len(statement.matrices) == expected_count,
        "S1",
        f"matrices: expected {expected_count}, found {len(statement.matrices)}",
    )
    for index, entries in enumerate(statement.matrices):
        require(
            all(j <= i < side for i, j, _ in entries),
            "S1",
            f"matrix {index} has an entry outside the lower triangle of side {side}",
        )
        require(all(x for _, _, x in entries), "S1", f"matrix {index} lists a zero entry")
        require(
            all(x[:2] < y[:2] for x, y in zip(entries, entries[1:])),
            "S1",
            f"an entry of matrix {index} is repeated or out of order",
        )


def check_sdp_bounds(proof: SdpBounds, statement: SdpStatement, budget: Budget) -> None:
    """The proof `sdp-bounds`: rule S3 on both parts, then the lower part, then the upper."""
    lower, upper = proof
    require(
        lower is not None or upper is not None,
        "S3",
        "sdp-bounds: expected lower or upper, found neither",
    )
    if lower is not None:
        _check_lower_shape(lower, statement)
    if upper is not None:
        _check_upper_shape(upper, statement)
    matrices = _scale_matrices(statement, budget)
    if lower is not None:
        _check_lower(lower, statement.objective, matrices, budget)
    if upper is not None:
        _check_upper(upper, statement.objective, matrices, budget)


def check_primal_infeasible(
    proof: PrimalInfeasibility, statement: SdpStatement, budget: Budget
) -> None:
    """The proof `primal-infeasible`: rule M7, and a lower bound with c replaced by 0."""
    _check_lower_shape(proof.lower, statement)
    require(proof.lower.value > 0, "M7", "the value of primal-infeasible should be positive")
    objective = [Fraction(0)] * len(statement.objective)
    _check_lower(proof.lower, objective, _scale_matrices(statement, budget), budget)


def check_dual_infeasible(
    proof: DualInfeasibility, statement: SdpStatement, budget: Budget
) -> None:
    """The proof `dual-infeasible`: rule M7, and an upper bound with F₀ replaced by 0."""
    _check_upper_shape(proof.upper, statement)
    require(proof.upper.value < 0, "M7", "the value of dual-infeasible should be negative")
    homogeneous = statement._replace(matrices=[[], *statement.matrices[1:]])
    _check_upper(proof.upper, statement.objective, _scale_matrices(homogeneous, budget), budget)


def _scale_matrices(statement: SdpStatement, budget: Budget) -> list[ScaledMatrix]:
    counter = SizeCounter("the matrices of the program", budget)
    return [scale_to_integers(entries, counter, budget) for entries in statement.matrices]


def _check_upper_shape(upper: SdpUpper, statement: SdpStatement) -> None:
    """Rule S3 for an `SdpUpper`."""
    require(
        len(upper.point) == len(statement.objective),
        "S3",
        f"point: expected {len(statement.objective)} entries, found {len(upper.point)}",
    )
    require(upper.denominator > 0, "S3", "the denominator of the point should be positive")
    pivots = [pivot for pivot, _ in upper.kernel]
    require(
        _is_ascending(pivots, 0, statement.side),
        "S3",
        f"the pivots of the kernel should be strictly ascending and below {statement.side}",
    )
    pivot_set = set(pivots)
    for pivot, vector in upper.kernel:
        rows = [row for row, _ in vector]
        name = f"the kernel vector with pivot {pivot}"
        require(
            _is_ascending(rows, 0, statement.side),
            "S3",
            f"the rows of {name} should be strictly ascending and below {statement.side}",
        )
        require(all(x for _, x in vector), "S3", f"{name} lists a zero entry")
        require(pivot in rows, "S3", f"{name} has no entry in row {pivot}")
        require(
            all(row == pivot or row not in pivot_set for row in rows),
            "S3",
            f"{name} has an entry in the row of another pivot",
        )


def _check_lower_shape(lower: SdpLower, statement: SdpStatement) -> None:
    """Rule S3 for an `SdpLower`."""
    for index, column in enumerate(lower.face or []):
        require(
            _is_ascending([row for row, _ in column], 0, statement.side),
            "S3",
            f"the rows of face column {index} should be strictly ascending "
            f"and below {statement.side}",
        )
        require(all(x for _, x in column), "S3", f"face column {index} lists a zero entry")
    row_count = statement.side if lower.face is None else len(lower.face)
    require(
        len(lower.factor) == row_count,
        "S3",
        f"factor: expected {row_count} rows, found {len(lower.factor)}",
    )
    require(lower.denominator > 0, "S3", "the denominator of the factor should be positive")
    require(lower.shift >= 0, "S3", "the shift should not be negative")
    require(0 < lower.margin < 1, "S3", "the margin should be strictly between 0 and 1")
    equation_count = len(statement.objective)
    require(
        _is_ascending([i for i, _ in lower.dependent], 1, equation_count + 1),
        "S3",
        f"the dependent equations should be strictly ascending, from 1 to {equation_count}",
    )
    dependent = {i for i, _ in lower.dependent}
    for i, combination in lower.dependent:
        indices = [index for index, _ in combination]
        require(
            _is_ascending(indices, 1, equation_count + 1) and dependent.isdisjoint(indices),
            "S3",
            f"the combination for equation {i} should list independent equations "
            "in strictly ascending order",
        )
    require(
        _is_ascending([index for index, _ in lower.multipliers], 1, equation_count + 1),
        "S3",
        "the equations of the multipliers should be strictly ascending, "
        f"from 1 to {equation_count}",
    )


def _multiply_fractions(factors: Sequence[Fraction | int], budget: Budget) -> Fraction:
    """The exact product of `factors`."""
    bits = sum((abs(x.numerator) | x.denominator).bit_length() for x in factors)
    budget.charge_products(2, bits, bits)
    numerator = denominator = 1
    for factor in factors:
        numerator *= factor.numerator
        denominator *= factor.denominator
    return reduce_fraction(numerator, denominator, budget)


def _is_at_most(left: Fraction, right: Fraction, budget: Budget) -> bool:
    """Whether `left` ≤ `right`."""
    budget.charge_products(1, left.numerator.bit_length(), right.denominator.bit_length())
    budget.charge_products(1, right.numerator.bit_length(), left.denominator.bit_length())
    return left <= right


def _check_upper(
    upper: SdpUpper, objective: list[Fraction], matrices: list[ScaledMatrix], budget: Budget
) -> None:
    """Rules M8, M1 and M2."""
    point = [Fraction(x) for x in upper.point]
    # The entries of denominator·S(x). An index with no nonzero entry is a 1×1 component 0.
    terms = zip([Fraction(-upper.denominator), *point], matrices)
    slack = {(i, j): x for i, j, x in combine_matrices(terms, budget)}
    if upper.kernel:
        _check_kernel(upper, slack, budget)
    # The nonzero positions of S′.
    pivots = {pivot for pivot, _ in upper.kernel}
    for positions in split_components(filter(pivots.isdisjoint, slack)):
        counter = SizeCounter("a connected component of S(x)", budget)
        component = scale_to_integers([(i, j, slack[i, j]) for i, j in positions], counter, budget)
        require(
            is_component_definite(component.numerators, budget),
            "M1",
            f"S(x) is not shown definite on the component of index {positions[0][0]}",
        )
    scaled_value = _multiply_fractions([upper.value, upper.denominator], budget)
    require(
        _is_at_most(inner_product(objective, point, budget), scaled_value, budget),
        "M2",
        "the objective at the point exceeds the upper value",
    )


def _check_kernel(upper: SdpUpper, slack: dict[Position, Fraction], budget: Budget) -> None:
    """Rule M8, where `slack` is the lower triangle of a positive multiple of S(x)."""
    support = {row for _, vector in upper.kernel for row, _ in vector}
    columns = extract_scaled_columns(slack, support, budget)
    for pivot, vector in upper.kernel:
        require(
            is_kernel_vector(columns, vector, budget),
            "M8",
            f"S(x) does not map the kernel vector with pivot {pivot} to 0",
        )


class _ShiftedProduct:
    """W = LLᵀ + δI. An entry of LLᵀ is computed only if an inner product uses it, and only once."""

    def __init__(self, lower: SdpLower, budget: Budget) -> None:
        self.lower = lower
        self.budget = budget
        self.row_bits = [compute_max_bits(row) for row in lower.factor]
        self.squared_denominator = lower.denominator**2
        self.entries: dict[Position, int] = {}
        self.counter = SizeCounter("the product of the factor and its transpose", budget)

    def compute_inner_product(self, matrix: ScaledMatrix) -> Fraction:
        """The inner product of W with the numerators of `matrix`."""
        factor, budget = self.lower.factor, self.budget
        budget.charge_steps(10 * UPDATE_STEPS * (len(matrix.numerators) + 10))
        total = trace = 0
        for (i, j), value in matrix.numerators.items():
            bits = self.row_bits[i] + self.row_bits[j]
            if (i, j) not in self.entries:
                length = min(len(factor[i]), len(factor[j]))
                self.counter.reserve_numbers(1, bits)
                budget.charge_products(length, self.row_bits[i], self.row_bits[j])
                self.entries[i, j] = dot(factor[i], factor[j])
            budget.charge_products(1, bits, value.bit_length())
            total += self.entries[i, j] * (value if i == j else 2 * value)
            trace += value if i == j else 0
        return sum_fractions(
            [
                reduce_fraction(total, self.squared_denominator, budget),
                _multiply_fractions([self.lower.shift, trace], budget),
            ],
            budget,
        )

    def compute_difference(self, matrix: ScaledMatrix, value: Fraction) -> Fraction:
        """⟨`matrix`, W⟩ − `value`, times the denominator of `matrix`."""
        subtracted = _multiply_fractions([value, -matrix.denominator], self.budget)
        return sum_fractions([self.compute_inner_product(matrix), subtracted], self.budget)


def _check_lower(
    lower: SdpLower, objective: list[Fraction], matrices: list[ScaledMatrix], budget: Budget
) -> None:
    """Rules M3 to M6.

    Rules M4 to M6 are tested on the numerators of each matrix. They are invariant under multiplying
    a matrix, and its cₛ or `value`, by a positive number.
    """
    if lower.face is not None:
        face = transpose_columns(lower.face)
        face_bits = compute_max_bits(x for column in lower.face for _, x in column)
        counter = SizeCounter("the matrices restricted to the face", budget)
        matrices = [restrict_to_face(x, face, face_bits, counter, budget) for x in matrices]
    _check_dependent(lower, objective, matrices, budget)
    dependent = {i for i, _ in lower.dependent}
    independent = [s for s in range(1, len(matrices)) if s not in dependent]
    diagonal = _check_gram_margin(independent, matrices, lower.margin, budget)

    product = _ShiftedProduct(lower, budget)
    squared_shift = _multiply_fractions([lower.shift, lower.shift], budget)
    for s, squared_norm in zip(independent, diagonal):
        residual = product.compute_difference(matrices[s], objective[s - 1])
        require(
            _is_at_most(
                _multiply_fractions([len(independent), residual, residual], budget),
                _multiply_fractions([lower.margin, squared_shift, squared_norm], budget),
                budget,
            ),
            "M5",
            f"the residual of equation {s} is too large for the shift and the margin",
        )
    reduced_matrix, reduced_value = _subtract_multipliers(lower, objective, matrices, budget)
    gap = product.compute_difference(reduced_matrix, reduced_value)
    require(
        gap >= 0
        and _is_at_most(
            _multiply_fractions(
                [squared_shift, compute_squared_norm(reduced_matrix, budget)], budget
            ),
            _multiply_fractions([gap, gap], budget),
            budget,
        ),
        "M6",
        "the lower value exceeds the bound that the factor and the shift prove",
    )


def _subtract_multipliers(
    lower: SdpLower, objective: list[Fraction], matrices: list[ScaledMatrix], budget: Budget
) -> tuple[ScaledMatrix, Fraction]:
    """H and `value` − Σ zₛcₛ of rule M6, for `matrices` that are restricted to the face."""
    if not lower.multipliers:
        return matrices[0], lower.value
    terms = [(Fraction(1), matrices[0]), *((-z, matrices[s]) for s, z in lower.multipliers)]
    counter = SizeCounter("the matrix H of rule M6", budget)
    matrix = scale_to_integers(combine_matrices(terms, budget), counter, budget)
    offset = inner_product(
        [z for _, z in lower.multipliers], [objective[s - 1] for s, _ in lower.multipliers], budget
    )
    return matrix, sum_fractions([lower.value, -offset], budget)


def _check_dependent(
    lower: SdpLower, objective: list[Fraction], matrices: list[ScaledMatrix], budget: Budget
) -> None:
    """Rule M3, for `matrices` that are restricted to the face."""
    for i, combination in lower.dependent:
        terms = [(Fraction(-1), matrices[i]), *((a, matrices[s]) for s, a in combination)]
        require(
            not combine_matrices(terms, budget),
            "M3",
            f"the matrix of equation {i} differs from its combination",
        )
        combined = inner_product(
            [a for _, a in combination], [objective[s - 1] for s, _ in combination], budget
        )
        require(
            combined == objective[i - 1],
            "M3",
            f"the right-hand side of equation {i} differs from its combination",
        )


def _check_gram_margin(
    independent: list[int], matrices: list[ScaledMatrix], margin: Fraction, budget: Budget
) -> list[int]:
    """Rule M4. Returns the diagonal of G, for the numerators of the `independent` matrices."""
    for s in independent:
        require(bool(matrices[s].numerators), "M4", f"the matrix of equation {s} is 0 on the face")
    gram = build_gram_matrix([matrices[s] for s in independent], budget)
    scale, diagonal_scale = margin.denominator, margin.denominator - margin.numerator
    for positions in split_components(gram):
        bits = compute_max_bits(gram[position] for position in positions)
        counter = SizeCounter("a connected component of G − γD", budget)
        counter.reserve_numbers(len(positions), bits + scale.bit_length())
        budget.charge_products(len(positions), bits, scale.bit_length())
        component = {
            (s, t): gram[s, t] * (diagonal_scale if s == t else scale) for s, t in positions
        }
        require(
            is_component_definite(component, budget),
            "M4",
            "G − γD is not shown definite on the component of equation "
            f"{independent[positions[0][0]]}",
        )
    return [gram[s, s] for s in range(len(independent))]
