"""The part of oracle.py that reduces claims to semidefinite feasibility problems.

A problem is reported feasible only if a rounded solution from SCS is feasible in exact arithmetic.
It is reported infeasible if its equations are inconsistent, or if its data are well scaled and SCS
finds a least eigenvalue that is negative beyond the tolerance.
"""

import collections
import itertools
import math
from fractions import Fraction
from typing import Any, Optional

import numpy as np
import scipy.sparse
import scs

# Coefficients by variable index. The key CONSTANT holds the constant term.
AffineForm = dict[int, Fraction]
# The nonzero entries of a symmetric matrix are given by (row, column), with column <= row.
Block = tuple[int, dict[tuple[int, int], AffineForm]]
Monomial = tuple[int, ...]
Terms = list[tuple[Monomial, Fraction]]

CONSTANT = -1
TOLERANCE = 1e-5
MAX_MAGNITUDE = 10**4
MAX_SIDE = 12
MAX_DEGREE = 8
MAX_HYPOTHESIS_COUNT = 8
MAX_MONOMIAL_COUNT = 70
MAX_VARIABLE_COUNT = 200
ROUNDING_DENOMINATORS = (1, 100, 10**6)


class FeasibilityProblem:
    """Affine forms that must be 0, and affine matrices that must be positive semidefinite."""

    def __init__(self) -> None:
        self.variable_count = 0
        self.equations: list[AffineForm] = []
        self.blocks: list[Block] = []

    def add_variable(self) -> int:
        if self.variable_count == MAX_VARIABLE_COUNT:
            raise OverflowError(f"the problem has more than {MAX_VARIABLE_COUNT} variables")
        self.variable_count += 1
        return self.variable_count - 1

    def add_matrix_variable(self, side: int) -> dict[tuple[int, int], int]:
        """Add a positive semidefinite matrix, and return the variables of its lower triangle."""
        variables = {(i, j): self.add_variable() for i in range(side) for j in range(i + 1)}
        self.blocks.append((side, {entry: {k: Fraction(1)} for entry, k in variables.items()}))
        return variables

    def add_inequality(self, form: AffineForm) -> None:
        """Require `form` >= 0."""
        self.blocks.append((1, {(0, 0): form}))


def substitute_variables(form: AffineForm, substitutions: dict[int, AffineForm]) -> AffineForm:
    result: AffineForm = collections.defaultdict(Fraction)
    for variable, coefficient in form.items():
        for key, value in substitutions.get(variable, {variable: Fraction(1)}).items():
            result[key] += coefficient * value
    return {key: value for key, value in result.items() if value}


def solve_equations(equations: list[AffineForm]) -> Optional[dict[int, AffineForm]]:
    """Return each pivot variable in terms of the free ones, or None if there is no solution."""
    solved: dict[int, AffineForm] = {}
    for equation in equations:
        form = substitute_variables(equation, solved)
        variables = [key for key in form if key != CONSTANT]
        if not variables:
            if form:
                return None
            continue
        pivot = max(variables, key=lambda key: abs(form[key]))
        solution = {pivot: {k: -value / form[pivot] for k, value in form.items() if k != pivot}}
        solved = {k: substitute_variables(old, solution) for k, old in solved.items()} | solution
    return solved


def is_positive_semidefinite(block: Block, point: dict[int, Fraction]) -> bool:
    """Test `block` at `point` by exact elimination."""
    side, entries = block
    matrix = [[Fraction(0)] * side for _ in range(side)]
    for (i, j), form in entries.items():
        matrix[i][j] = matrix[j][i] = sum((c * point[k] for k, c in form.items()), Fraction(0))
    for k, row in enumerate(matrix):
        if row[k] < 0 or (row[k] == 0 and any(row[k:])):
            return False
        for i in range(k + 1, side):
            if row[i]:
                matrix[i] = [a - row[i] / row[k] * b for a, b in zip(matrix[i], row)]
    return True


def maximize_least_eigenvalue(blocks: list[Block]) -> Optional[tuple[float, dict[int, float]]]:
    """Return the greatest t <= 1 with every block - tI positive semidefinite, and its point.

    Return None if SCS does not converge.
    """
    keys = {key for _, entries in blocks for form in entries.values() for key in form}
    variables = sorted(keys - {CONSTANT})
    # Each row holds a constant, the coefficients of the variables, and the coefficient of t.
    rows = [[1.0, *(0.0 for _ in variables), -1.0]]
    for side, entries in blocks:
        for j, i in itertools.combinations_with_replacement(range(side), 2):
            form = entries.get((i, j), {})
            weight = 1.0 if i == j else math.sqrt(2)
            row = [weight * float(form.get(key, 0)) for key in [CONSTANT, *variables]]
            rows.append([*row, -float(i == j)])
    table = np.array(rows)
    data = {
        "A": scipy.sparse.csc_matrix(-table[:, 1:]),
        "b": table[:, 0].copy(),
        "c": table[0, 1:].copy(),
    }
    cones = {"l": 1, "s": [side for side, _ in blocks]}
    solution = scs.solve(data, cones, eps_abs=1e-9, eps_rel=1e-9, max_iters=5000, verbose=False)
    if solution["info"]["status"] != "solved":
        return None
    return float(solution["x"][-1]), dict(zip(variables, map(float, solution["x"])))


def decide_feasibility(problem: FeasibilityProblem) -> Optional[bool]:
    """Return whether `problem` is feasible, or None if that is numerically undecided."""
    solved = solve_equations(problem.equations)
    if solved is None:
        return False
    blocks = [
        (side, {entry: substitute_variables(form, solved) for entry, form in entries.items()})
        for side, entries in problem.blocks
    ]
    solution = maximize_least_eigenvalue(blocks)
    if solution is None:
        return None
    eigenvalue, values = solution
    for denominator in ROUNDING_DENOMINATORS:
        point = {k: Fraction(value).limit_denominator(denominator) for k, value in values.items()}
        point[CONSTANT] = Fraction(1)
        if all(is_positive_semidefinite(block, point) for block in blocks):
            return True
    magnitudes = [
        abs(value) for _, entries in blocks for form in entries.values() for value in form.values()
    ]
    # With badly scaled data, every feasible point may be too large for SCS to find.
    is_well_scaled = all(1 / MAX_MAGNITUDE <= value <= MAX_MAGNITUDE for value in magnitudes)
    scale = max([Fraction(1), *magnitudes])
    return False if is_well_scaled and eigenvalue < -TOLERANCE * scale else None


def negate_verdict(verdict: Optional[bool]) -> Optional[bool]:
    return None if verdict is None else not verdict


def build_primal_problem(statement: Any, upper: Optional[Fraction]) -> FeasibilityProblem:
    """Require S(x) positive semidefinite, and an objective of at most `upper` if it is given."""
    problem = FeasibilityProblem()
    objective = {problem.add_variable(): -Fraction(c) for c in statement["objective"]}
    entries: dict[tuple[int, int], AffineForm] = collections.defaultdict(dict)
    for key, matrix in zip([CONSTANT, *objective], statement["matrices"]):
        for i, j, value in matrix:
            entries[i, j][key] = -Fraction(value) if key == CONSTANT else Fraction(value)
    problem.blocks.append((statement["side"], entries))
    if upper is not None:
        problem.add_inequality({**objective, CONSTANT: upper})
    return problem


def build_dual_problem(statement: Any, lower: Optional[Fraction]) -> FeasibilityProblem:
    """Require a dual feasible Y, and an objective of at least `lower` if it is given."""
    problem = FeasibilityProblem()
    variables = problem.add_matrix_variable(statement["side"])
    objective, *forms = (
        {variables[i, j]: Fraction(value) * (1 if i == j else 2) for i, j, value in matrix}
        for matrix in statement["matrices"]
    )
    for form, c in zip(forms, statement["objective"]):
        problem.equations.append({**form, CONSTANT: -Fraction(c)})
    if lower is not None:
        problem.add_inequality({**objective, CONSTANT: -lower})
    return problem


def check_sdp_claim(statement: Any, claim: str, proof: Any) -> Optional[bool]:
    """Judge `claim`. Only the `value` of each bound is read from `proof`."""
    if not 1 <= statement["side"] <= MAX_SIDE:
        return None
    if claim == "primal-infeasible":
        return negate_verdict(decide_feasibility(build_primal_problem(statement, None)))
    if claim == "dual-infeasible":
        return negate_verdict(decide_feasibility(build_dual_problem(statement, None)))
    if claim != "bounds":
        return None
    verdicts = {
        decide_feasibility(build_problem(statement, Fraction(proof[key]["value"])))
        for key, build_problem in [("lower", build_dual_problem), ("upper", build_primal_problem)]
        if proof.get(key) is not None
    }
    if False in verdicts:
        return False
    return True if verdicts == {True} else None


def parse_terms(polynomial: Any) -> Terms:
    terms, denominator = polynomial
    return [(tuple(monomial), Fraction(int(c), int(denominator))) for c, monomial in terms]


def compute_degree(terms: Terms) -> int:
    return max((len(monomial) for monomial, _ in terms), default=0)


def list_monomials(variable_count: int, degree: int) -> list[Monomial]:
    return [
        monomial
        for length in range(degree + 1)
        for monomial in itertools.combinations_with_replacement(range(variable_count), length)
    ]


def add_identity(
    problem: FeasibilityProblem,
    variable_count: int,
    goal: Terms,
    hypotheses: Any,
    form: str,
    degree: int,
) -> None:
    """Require an identity of SPEC section 6.4 for `goal`, which is affine in the coefficients.

    Coefficient k of the program is variable k of `problem`.
    """
    if (
        degree > MAX_DEGREE
        or len(hypotheses) > MAX_HYPOTHESIS_COUNT
        or math.comb(variable_count + degree, degree) > MAX_MONOMIAL_COUNT
    ):
        raise OverflowError(f"an identity of degree {degree} exceeds the oracle's size limits")
    residual: dict[Monomial, AffineForm] = collections.defaultdict(
        lambda: collections.defaultdict(Fraction)
    )

    def add_product(variable: int, monomial: Monomial, weight: int, factors: list[Terms]) -> None:
        for terms in itertools.product(*factors):
            product = tuple(sorted(itertools.chain(monomial, *(m for m, _ in terms))))
            residual[product][variable] += weight * math.prod(c for _, c in terms)

    for monomial, c in goal:
        # Unpacking raises ValueError if the monomial is not affine in the coefficients.
        (key,) = [k - variable_count for k in monomial if k >= variable_count] or [CONSTANT]
        residual[tuple(k for k in monomial if k < variable_count)][key] -= c
    inequalities = []
    for fact in hypotheses:
        terms = parse_terms(fact["polynomial"])
        if any(k >= variable_count for monomial, _ in terms for k in monomial):
            raise ValueError("a hypothesis contains a coefficient")
        if fact["relation"] == "=":
            for monomial in list_monomials(variable_count, degree - compute_degree(terms)):
                add_product(problem.add_variable(), monomial, 1, [terms])
        elif fact["relation"] != "!=":
            inequalities.append(terms)
    max_factor_count = {"plain": 0, "putinar": 1, "products": len(inequalities)}[form]
    for factor_count in range(max_factor_count + 1):
        for factors in map(list, itertools.combinations(inequalities, factor_count)):
            half_degree = (degree - sum(map(compute_degree, factors))) // 2
            if basis := list_monomials(variable_count, half_degree):
                for (i, j), variable in problem.add_matrix_variable(len(basis)).items():
                    add_product(variable, basis[i] + basis[j], 1 if i == j else 2, factors)
    problem.equations += residual.values()


def check_no_proof_claim(statement: Any, obstructions: Any) -> Optional[bool]:
    """Search for the identities that the claim excludes.

    Only the `form` and the `degree` of each obstruction are read.
    """
    inequalities = [
        (constraint, sign)
        for constraint in statement["constraints"]
        for sign in {">=": [1], ">": [1], "=": [1, -1]}[constraint["goal"]["relation"]]
    ]
    if len(inequalities) != len(obstructions):
        return None
    problem = FeasibilityProblem()
    for _ in range(sum(len(unknown["basis"]) for unknown in statement["unknowns"])):
        problem.add_variable()
    for (constraint, sign), obstruction in zip(inequalities, obstructions):
        add_identity(
            problem,
            len(statement["variables"]),
            [(m, sign * c) for m, c in parse_terms(constraint["goal"]["polynomial"])],
            constraint["hypotheses"],
            obstruction["form"],
            obstruction["degree"],
        )
    return negate_verdict(decide_feasibility(problem))
