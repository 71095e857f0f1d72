"""An independent test of the claim of a small certificate, which ignores its proof.

Optima come from SCS, and polynomial claims are tested at exact sample points. It can miss a false
claim, but what it calls false is false, up to the solver's accuracy. A refutation is judged by its
point, and a box by a point that bisection or least squares finds in it. A written statement is
evaluated as it stands, at the sample points where its roots are rational, under both readings of an
undefined alternative (section 6.5). An attained value is judged by its point or box, and the values
of a program's unknowns at sample points. Claims about a semidefinite program, and `no-proof` for a
program with unknowns, are reduced to semidefinite feasibility.
"""

import functools
import itertools
import json
import math
import operator
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, Callable, Optional

import numpy as np
import scipy.optimize
import scipy.sparse
import scs
import semidefinite_oracle
from numpy.typing import NDArray

Array = NDArray[np.float64]
RELATIONS = {
    ">=": operator.ge,
    ">": operator.gt,
    "=": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    "<": operator.lt,
}
NEGATED_RELATIONS = {">=": "<", ">": "<=", "=": "!=", "!=": "="}
UNARY: dict[str, Callable[[Fraction], Fraction]] = {"negative": operator.neg, "abs": abs}
BINARY: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "sum": operator.add,
    "product": operator.mul,
    "min": min,
    "max": max,
}
SAMPLES = [
    Fraction(text)
    for text in [
        "0",
        "1",
        "-1",
        "2",
        "-2",
        "1/2",
        "3/5",
        "-4/5",
        "4/5",
        "3",
        "1/100",
        "101/100",
        "100",
    ]
]
TOLERANCE = 1e-5
MAX_SIDE = 40
MAX_EXPONENT = 64


class UndefinedRoot(Exception):
    """An even root of a negative number."""


class IrrationalRoot(Exception):
    """A root that was not found exactly, so that the point cannot be used as a sample."""


def evaluate_polynomial(polynomial: Any, point: tuple[Fraction, ...]) -> Fraction:
    terms, denominator = polynomial
    return sum(
        (
            math.prod((point[k] for k in m), start=Fraction(int(c), int(denominator)))
            for c, m in terms
        ),
        Fraction(0),
    )


def is_satisfied(fact: Any, point: tuple[Fraction, ...]) -> bool:
    return bool(RELATIONS[fact["relation"]](evaluate_polynomial(fact["polynomial"], point), 0))


def generate_sample_points(variable_count: int) -> Iterator[tuple[Fraction, ...]]:
    points = itertools.product(
        SAMPLES[: 13 if variable_count < 3 else 6], repeat=min(variable_count, 4)
    )
    return (point + (Fraction(1),) * (variable_count - len(point)) for point in points)


@functools.cache
def list_feasible_samples(variable_count: int, hypotheses: str) -> list[tuple[Fraction, ...]]:
    facts = json.loads(hypotheses)
    return [
        point
        for point in generate_sample_points(variable_count)
        if all(is_satisfied(fact, point) for fact in facts)
    ]


def find_point_in_box(box: Any, facts: Any) -> tuple[Fraction, ...]:
    """Solve the equations of a box in order, by bisection."""
    point = [Fraction(low) for low, _ in box["ends"]]
    for fact, variable in box["solved"]:
        low, high = map(Fraction, box["ends"][variable])
        at_low = evaluate_polynomial(facts[fact]["polynomial"], tuple(point))
        for _ in range(100 if at_low else 0):
            point[variable] = middle = (low + high) / 2
            low, high = (
                (middle, high)
                if evaluate_polynomial(facts[fact]["polynomial"], tuple(point)) * at_low > 0
                else (low, middle)
            )
    return tuple(point)


def find_point_in_coupled_box(box: Any, facts: Any) -> tuple[Fraction, ...]:
    """Solve the equations of a box together, by bounded least squares. `inverse` is not used."""
    ends = [(Fraction(low), Fraction(high)) for low, high in box["ends"]]

    def convert_to_point(unit_coordinates: Array) -> tuple[Fraction, ...]:
        return tuple(
            low + (high - low) * Fraction(coordinate)
            for (low, high), coordinate in zip(ends, unit_coordinates)
        )

    def compute_residuals(unit_coordinates: Array) -> list[float]:
        point = convert_to_point(unit_coordinates)
        return [
            float(evaluate_polynomial(facts[fact]["polynomial"], point))
            for fact, _ in box["solved"]
        ]

    solutions = [
        scipy.optimize.least_squares(
            compute_residuals, np.full(len(ends), start), bounds=(0, 1), gtol=1e-15
        )
        for start in (0.5, 0.1, 0.9)
    ]
    return convert_to_point(min(solutions, key=lambda solution: solution.cost).x)


def has_feasible_point(box: Any, facts: Any) -> bool:
    is_coupled = box.get("inverse") is not None and box["solved"]
    point = (find_point_in_coupled_box if is_coupled else find_point_in_box)(box, facts)
    return all(
        abs(evaluate_polynomial(fact["polynomial"], point)) < TOLERANCE
        if fact["relation"] == "="
        else is_satisfied(fact, point)
        for fact in facts
    )


def check_polynomial_claim(statement: Any, kind: str, proof: Any) -> Optional[bool]:
    hypotheses = statement["hypotheses"]
    goal = statement["goal"]
    samples = list_feasible_samples(len(statement["variables"]), json.dumps(hypotheses))
    if kind == "proved":
        return all(is_satisfied(goal["prove"], point) for point in samples)
    if kind in ("minimum", "attained"):
        if proof.get("box") is not None and not has_feasible_point(proof["box"], hypotheses):
            return False
        if proof.get("point") is not None:
            point = tuple(map(Fraction, proof["point"]))
            if not all(is_satisfied(fact, point) for fact in hypotheses):
                return False
        if kind == "attained":
            return None if proof.get("point") is None and proof.get("box") is None else True
        return all(
            evaluate_polynomial(goal["minimize"], point) >= Fraction(proof["lower"])
            for point in samples
        )
    if kind == "refuted":
        point = tuple(map(Fraction, proof))
        return all(is_satisfied(fact, point) for fact in hypotheses) and not is_satisfied(
            goal["prove"], point
        )
    if kind == "refuted-in-box":
        negation = {**goal["prove"], "relation": NEGATED_RELATIONS[goal["prove"]["relation"]]}
        return has_feasible_point(proof, [*hypotheses, negation])
    return None


def compute_real_power(base: Fraction, exponent: Fraction) -> Fraction:
    k = exponent.denominator
    if max(k, abs(exponent.numerator)) > MAX_EXPONENT:
        raise OverflowError("the power is too large to try")
    if base < 0 and k % 2 == 0:
        raise UndefinedRoot
    if k > 1:
        root = Fraction(round(abs(base.numerator) ** (1 / k)), round(base.denominator ** (1 / k)))
        if root**k != abs(base):
            raise IrrationalRoot
        base = -root if base < 0 else root
    return base**exponent.numerator


def evaluate_expression(nodes: Any, point: tuple[Fraction, ...]) -> Fraction:
    """Evaluate an expression directly, with no lowering."""
    stack: list[Fraction] = []
    for node in nodes:
        ((key, argument),) = node.items()
        if key == "number":
            stack.append(Fraction(argument))
        elif key == "variable":
            stack.append(point[argument])
        elif key == "power":
            stack.append(compute_real_power(stack.pop(), Fraction(argument)))
        elif key == "apply" and argument == "quotient":
            divisor = stack.pop()
            stack.append(stack.pop() / divisor)
        elif key == "apply":
            stack.append(UNARY[argument](stack.pop()))
        else:
            stack.append(functools.reduce(BINARY[key], [stack.pop() for _ in range(argument)]))
    (result,) = stack
    return result


def evaluate_comparison(comparison: Any, point: tuple[Fraction, ...]) -> Optional[bool]:
    """Return whether `comparison` is true at `point`, or None if it is undefined there."""
    try:
        left, right = (evaluate_expression(comparison[side], point) for side in ("left", "right"))
    except (UndefinedRoot, ZeroDivisionError):
        return None
    return bool(RELATIONS[comparison["sign"]](left, right))


def evaluate_disjunction(
    comparisons: Any, point: tuple[Fraction, ...], *, strict: bool = True
) -> bool:
    """Return whether some comparison is true and, if `strict`, every comparison is defined."""
    truths = [evaluate_comparison(comparison, point) for comparison in comparisons]
    return any(truths) and not (strict and None in truths)


def is_counterexample(
    written: Any, goal_lists: Any, point: tuple[Fraction, ...], *, strict: bool
) -> Optional[bool]:
    """Return whether the hypotheses hold at `point` and one of `goal_lists` does not, or None if a
    root is irrational.
    """
    is_true = functools.partial(evaluate_disjunction, point=point, strict=strict)
    try:
        return all(map(is_true, written["hypotheses"])) and not all(map(is_true, goal_lists))
    except IrrationalRoot:
        return None


def get_minimized_expression(written: Any) -> Any:
    """Return the written objective, negated if the goal is `maximize`."""
    goal = written["goal"]
    return [*goal["maximize"], {"apply": "negative"}] if "maximize" in goal else goal["minimize"]


def check_written_upper_bound(written: Any, statement: Any, proof: Any) -> Optional[bool]:
    """Return whether `proof["point"]` meets the written hypotheses, with a written objective that
    is defined and at most the value of the objective of `statement`.

    Return None if the proof has no point, or a root is irrational.
    """
    if proof.get("point") is None:
        return None
    point = tuple(map(Fraction, proof["point"]))
    upper = evaluate_polynomial(statement["goal"]["minimize"], point)
    bound = {"left": get_minimized_expression(written), "sign": "<=", "right": [{"number": upper}]}
    try:
        return all(
            evaluate_disjunction(comparisons, point[: len(written["variables"])])
            for comparisons in [*written["hypotheses"], [bound]]
        )
    except IrrationalRoot:
        return None


def check_written_claim(written: Any, statement: Any, kind: str, proof: Any) -> Optional[bool]:
    if kind == "attained":
        return check_written_upper_bound(written, statement, proof)
    if kind == "minimum" and check_written_upper_bound(written, statement, proof) is False:
        return False
    variable_count = len(written["variables"])
    goal = written["goal"]
    goal_lists = [goal["prove"]] if "prove" in goal else goal.get("prove-all")
    if goal_lists is None:
        # An objective must be at least the lower bound. A refutation says that it is undefined, so
        # not equal to itself.
        objective = get_minimized_expression(written)
        right = [{"number": proof["lower"]}] if kind == "minimum" else objective
        goal_lists = [[{"left": objective, "sign": ">=", "right": right}]]
    if kind == "refuted":
        point = tuple(map(Fraction, proof[:variable_count]))
        return is_counterexample(written, goal_lists, point, strict=True) and is_counterexample(
            written, goal_lists, point, strict=False
        )
    if kind in ("proved", "minimum"):
        return not any(
            is_counterexample(written, goal_lists, point, strict=strict)
            for strict in (True, False)
            for point in generate_sample_points(variable_count)
        )
    return None


def check_program_claim(statement: Any, claim: str, proof: Any) -> Optional[bool]:
    if claim == "no-proof":
        return semidefinite_oracle.check_no_proof_claim(statement, proof)
    if claim != "feasible":
        return None
    values = tuple(map(Fraction, proof["values"]))
    return all(
        is_satisfied(constraint["goal"], point + values)
        for point in generate_sample_points(len(statement["variables"]))
        for constraint in statement["constraints"]
        if all(is_satisfied(fact, point + values) for fact in constraint["hypotheses"])
    )


@functools.cache
def solve_relaxation(
    dims: tuple[int, ...], entries: tuple[tuple[tuple[int, ...], float], ...], penalty: float
) -> tuple[float, Array]:
    """Return the degree-4 optimum and a completion, for data of norm 1.

    With no penalty they are constraints.
    """
    n1, n2, n3 = dims
    basis = [(a,) for a in range(n1)] + [
        (n1 + b, n1 + n2 + c) for b in range(n2) for c in range(n3)
    ]
    monomial_indices: dict[tuple[int, ...], int] = {}
    pairs = [(left, right) for j, right in enumerate(basis) for left in basis[j:]]
    columns = [
        monomial_indices.setdefault(tuple(sorted(left + right)), len(monomial_indices))
        for left, right in pairs
    ]
    weights = [-1.0 if left == right else -math.sqrt(2) for left, right in pairs]
    cone = scipy.sparse.csc_matrix((weights, (range(len(pairs)), columns)))
    entry_indices = [
        [[monomial_indices[a, n1 + b, n1 + n2 + c] for c in range(n3)] for b in range(n2)]
        for a in range(n1)
    ]
    sampling_matrix = scipy.sparse.identity(len(monomial_indices), format="csr")[
        [entry_indices[a][b][c] for (a, b, c), _ in entries]
    ]
    observed = np.array([y for _, y in entries])
    trace = np.zeros(len(monomial_indices))
    trace[[monomial_indices[tuple(sorted(m + m))] for m in basis]] = 0.5
    if penalty:
        data = {
            "P": (sampling_matrix.T @ sampling_matrix).tocsc(),
            "A": cone,
            "b": np.zeros(len(pairs)),
            "c": penalty * trace - sampling_matrix.T @ observed,
        }
    else:
        data = {
            "A": scipy.sparse.vstack([sampling_matrix, cone], format="csc"),
            "b": np.r_[observed, np.zeros(len(pairs))],
            "c": trace,
        }
    cones = {"z": 0 if penalty else len(entries), "s": [len(basis)]}
    solution = scs.solve(data, cones, eps_abs=1e-8, eps_rel=1e-8, max_iters=20000, verbose=False)
    return solution["info"]["pobj"] + (observed @ observed / 2 if penalty else 0), solution["x"][
        np.array(entry_indices)
    ]


def build_tensor(terms: Any, dims: tuple[int, ...]) -> Array:
    total = np.zeros(dims)
    for term in terms:
        total += float(Fraction(term["weight"])) * np.einsum(
            "a,b,c->abc", *(np.array(v, float) for v in term["vectors"])
        )
    return total


def check_tensor_claim(statement: Any, kind: str, proof: Any) -> Optional[bool]:
    roles = statement["roles"]
    if len(statement["shape"]) > 3:
        return None
    slices = [sorted({position[axis] for position, _ in statement["entries"]}) for axis in roles]
    entries = [
        (
            tuple(slices[role].index(position[axis]) for role, axis in enumerate(roles)),
            float(Fraction(y)),
        )
        for position, y in statement["entries"]
    ]
    dims = tuple(map(len, slices))
    if dims[0] + dims[1] * dims[2] > MAX_SIDE:
        return None
    norm = math.hypot(*(y for _, y in entries)) or 1.0
    penalty = float(Fraction(statement.get("penalty") or 0))
    optimum, completion = solve_relaxation(
        dims, tuple((position, y / norm) for position, y in entries), penalty / norm
    )
    optimum, slack = (
        optimum * norm ** (2 if penalty else 1),
        TOLERANCE * norm ** (2 if penalty else 1),
    )
    if kind in ("bounds", "not-recovered"):
        below_upper = (
            proof.get("upper") is None or optimum <= Fraction(proof["upper"]["value"]) + slack
        )
        if kind == "not-recovered":
            truth = build_tensor(proof["terms"], tuple(statement["shape"][axis] for axis in roles))
            planted_norm = (
                norm
                * solve_relaxation(
                    truth.shape,
                    tuple((position, y / norm) for position, y in np.ndenumerate(truth)),
                    0.0,
                )[0]
            )
            return bool(
                below_upper
                and planted_norm + slack >= Fraction(proof["lower"]["value"])
                and planted_norm > optimum
            )
        # The degree-6 optimum is only known to be at least the degree-4 one.
        above_lower = optimum + slack >= Fraction(proof["lower"]["value"])
        return bool(below_upper) and (
            bool(above_lower) or (None if statement["degree"] == 6 else False)
        )
    distance = np.linalg.norm(
        build_tensor(proof.get("recovery", proof)["terms"], dims) - norm * completion
    )
    return bool(distance <= float(Fraction(proof.get("radius", 0))) + 100 * slack)


def check_claim(data: bytes) -> Optional[bool]:
    """Return whether the claim seems true, or None if it is too large, malformed, folded,
    numerically undecided, or `no-proof` for a polynomial statement.
    """
    try:
        certificate = json.loads(data)
        ((family, statement),), ((kind, proof),) = (
            certificate["statement"].items(),
            certificate["proof"].items(),
        )
        if family == "tensor":
            return check_tensor_claim(statement, kind, proof)
        if family == "sdp":
            return semidefinite_oracle.check_sdp_claim(statement, certificate["claim"], proof)
        if family == "program":
            return check_program_claim(statement, certificate["claim"], proof)
        if certificate.get("written") is not None:
            verdict = check_written_claim(certificate["written"], statement, kind, proof)
            if verdict is False or kind in ("proved", "refuted"):
                return verdict
        return check_polynomial_claim(statement, kind, proof)
    except (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError, ValueError):
        return None
