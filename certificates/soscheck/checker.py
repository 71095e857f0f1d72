"""From a file to a verdict: rule S2, and the rules that each kind of proof needs."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from . import model, summary
from .bounds import check_bounds, check_not_recovered
from .box import check_box, compute_range
from .derivation import check_derivation
from .description import format_description
from .document import load_json
from .facts import check_feasible, check_goal_fails, check_polynomial_statement, negate_fact
from .gram_proof import check_exact_gram
from .grammar import parse_certificate
from .identifiability import check_identifiability
from .limits import Budget
from .obstruction import check_no_proof
from .polynomial import Polynomial, evaluate, make_constant, subtract
from .program import check_feasibility, check_program_no_proof, check_program_statement
from .recovery import check_exact, check_stable
from .sdp import (
    check_dual_infeasible,
    check_primal_infeasible,
    check_sdp_bounds,
    check_sdp_statement,
)
from .tensor import Problem, build_problem, check_tensor_statement
from .verdict import Accepted, Declined, NeedsProbes, Rejected, require
from .written import check_written
from .written_text import describe_written

_CLAIMS: dict[type, str] = {
    model.Recovery: "exact",
    model.KernelRecovery: "exact",
    model.Stability: "stable",
    model.Bounds: "bounds",
    model.Minimum: "bounds",
    model.Attained: "bounds",
    model.NonRecovery: "not-recovered",
    model.Derivation: "proved",
    model.Refutation: "refuted",
    model.Box: "refuted",
    model.Obstruction: "no-proof",
    model.SdpBounds: "bounds",
    model.PrimalInfeasibility: "primal-infeasible",
    model.DualInfeasibility: "dual-infeasible",
    model.Feasibility: "feasible",
    model.ProgramObstruction: "no-proof",
}
_INAPPLICABLE = "this kind of proof does not apply to the statement"


def check(data: bytes, limit_factor: int = 1, *, deterministic: bool = False) -> Accepted:
    """Check the bytes of a certificate file.

    Raises `Rejected` or `Declined` unless its claim is proved.

    With `deterministic`, a proof that uses random probes is declined.
    """
    try:
        value, budget = load_json(data, limit_factor)
        certificate = parse_certificate(value)
        del value
        accepted = _check_certificate(certificate, budget, deterministic)
        return accepted._replace(summary=[*accepted.summary, *format_description(certificate)])
    except MemoryError:
        raise Declined("the machine has too little memory") from None


def _check_certificate(
    certificate: model.Certificate, budget: Budget, deterministic: bool
) -> Accepted:
    statement = certificate.statement
    if isinstance(statement, model.TensorStatement):
        check_tensor_statement(statement)
        check_claim(certificate)
        return _check_tensor_certificate(certificate, statement, budget, deterministic)
    if isinstance(statement, model.SdpStatement):
        check_sdp_statement(statement)
        check_claim(certificate)
        return _check_sdp_certificate(certificate, statement, budget)
    if isinstance(statement, model.ProgramStatement):
        check_program_statement(statement)
        check_claim(certificate)
        return _check_program_certificate(certificate, statement, budget)
    check_polynomial_statement(statement)
    check_claim(certificate)
    return _check_polynomial_certificate(certificate, statement, budget)


def _check_tensor_certificate(
    certificate: model.Certificate,
    statement: model.TensorStatement,
    budget: Budget,
    deterministic: bool,
) -> Accepted:
    require(
        certificate.written is None, "S2", "only a polynomial statement can have a written form"
    )
    check_program_applies(certificate.proof, statement)
    is_probabilistic = uses_probes(certificate.proof)
    if is_probabilistic and deterministic:
        raise NeedsProbes(
            "the proof rests on random probes, and a deterministic check was asked for"
        )
    problem = build_problem(statement)
    result = _check_tensor_proof(certificate.proof, problem, budget)
    lines = [*summary.describe_tensor_problem(problem), f"result      {result}"]
    if certificate.claim == "exact":
        lines.append(summary.describe_least_nuclear_norm(statement))
    if certificate.identifiability is not None:
        hidden_errors = check_identifiability(certificate.identifiability, statement, budget)
        lines.append(summary.describe_identifiability(certificate.identifiability, *hidden_errors))
    return Accepted(
        certificate.claim,
        [*lines, summary.PROBES_CAVEAT] if is_probabilistic else lines,
        not is_probabilistic,
    )


def uses_probes(proof: object) -> bool:
    """Whether the proof names `probes` for a test that is made (section 1)."""
    if isinstance(proof, model.Stability):
        proof = proof.recovery
    if isinstance(proof, model.Recovery):
        return bool(proof.terms) and any(
            isinstance(x, model.Probes) for x in (proof.dual.route, proof.jacobian_route)
        )
    if isinstance(proof, (model.Bounds, model.NonRecovery)) and isinstance(
        proof.lower.witness, model.Dual
    ):
        return isinstance(proof.lower.witness.route, model.Probes)
    return False


def check_claim(certificate: model.Certificate) -> None:
    """Rule S2: the claim is that of the proof's kind."""
    claim = _CLAIMS[type(certificate.proof)]
    require(certificate.claim == claim, "S2", f"the proof is one of the claim '{claim}'")


def check_program_applies(proof: object, statement: model.TensorStatement) -> None:
    """Rule S2: the program has the degree, the penalty and the axes that the proof needs."""
    if isinstance(proof, model.Bounds):
        needs_degree_4 = proof.upper is not None and isinstance(proof.upper.witness, model.Moments)
    else:
        require(
            statement.penalty is None,
            "S2",
            "only a proof of bounds applies to a statement with a penalty",
        )
        needs_degree_4 = type(proof) in (model.Stability, model.NonRecovery)
    require(statement.degree == 4 or not needs_degree_4, "S2", "this proof needs degree 4")
    require(
        len(statement.shape) == 3 or not isinstance(proof, model.NonRecovery),
        "S2",
        "this proof needs three axes",
    )


def _check_tensor_proof(proof: object, problem: Problem, budget: Budget) -> str:
    if isinstance(proof, model.Recovery):
        check_exact(proof, problem, budget)
        return f"the only optimum is the proof's tensor, with r = {len(proof.terms)}"
    if isinstance(proof, model.KernelRecovery):
        check_exact_gram(proof, problem, budget)
        return f"the only optimum is the proof's tensor, with r = {len(proof.terms)}"
    if isinstance(proof, model.Stability):
        check_stable(proof, problem, budget)
        delta = summary.format_fraction(proof.delta)
        radius = summary.format_bound(proof.radius, upper=True)
        return f"at misfit δ = {delta}, every minimiser is within {radius} of the proof's tensor"
    if isinstance(proof, model.Bounds):
        check_bounds(proof, problem, budget)
        return summary.format_bounds(
            proof.lower.value, "optimum", None if proof.upper is None else proof.upper.value
        )
    if isinstance(proof, model.NonRecovery):
        check_not_recovered(proof, problem, budget)
        upper, lower = (
            summary.format_bound(proof.upper.value, upper=True),
            summary.format_bound(proof.lower.value, upper=False),
        )
        return (
            f"the proof's tensor X matches the data and is not optimal: optimum ≤ {upper}, "
            f"and N(X) ≥ {lower}"
        )
    raise Rejected("S2", _INAPPLICABLE)


def _check_sdp_certificate(
    certificate: model.Certificate, statement: model.SdpStatement, budget: Budget
) -> Accepted:
    require(
        certificate.written is None, "S2", "only a polynomial statement can have a written form"
    )
    require(
        certificate.identifiability is None,
        "S2",
        "identifiability: expected a tensor statement, found an sdp statement",
    )
    proof = certificate.proof
    if isinstance(proof, model.SdpBounds):
        check_sdp_bounds(proof, statement, budget)
        result = summary.format_sdp_bounds(proof)
    elif isinstance(proof, model.PrimalInfeasibility):
        check_primal_infeasible(proof, statement, budget)
        result = "the primal is infeasible: no x makes S(x) positive semidefinite"
    elif isinstance(proof, model.DualInfeasibility):
        check_dual_infeasible(proof, statement, budget)
        result = "the dual is infeasible: no positive semidefinite Y meets the equations"
    else:
        raise Rejected("S2", _INAPPLICABLE)
    return Accepted(
        certificate.claim, [summary.describe_sdp_statement(statement), f"result      {result}"]
    )


def _check_program_certificate(
    certificate: model.Certificate, statement: model.ProgramStatement, budget: Budget
) -> Accepted:
    require(
        certificate.written is None, "S2", "only a polynomial statement can have a written form"
    )
    require(
        certificate.identifiability is None,
        "S2",
        "identifiability: expected a tensor statement, found a program statement",
    )
    proof = certificate.proof
    if isinstance(proof, model.Feasibility):
        degree, objective_value = check_feasibility(proof, statement, budget)
        result = (
            "every constraint holds at these values, "
            f"by a proof of degree {summary.format_integer(degree)}"
        )
        if statement.objective is not None and objective_value is not None:
            result += f", so {summary.format_objective_bound(statement.objective, objective_value)}"
        lines = [summary.describe_coefficient_values(statement.unknowns, proof.values)]
    elif isinstance(proof, model.ProgramObstruction):
        check_program_no_proof(proof.obstructions, statement, budget)
        result = summary.format_program_no_proof(proof.obstructions)
        lines = []
    else:
        raise Rejected("S2", _INAPPLICABLE)
    return Accepted(
        certificate.claim,
        [*summary.describe_program_statement(statement), *lines, f"result      {result}"],
    )


def _check_polynomial_certificate(
    certificate: model.Certificate, statement: model.PolynomialStatement, budget: Budget
) -> Accepted:
    require(
        certificate.identifiability is None,
        "S2",
        "identifiability: expected a tensor statement, found a polynomial statement",
    )
    written, proof = certificate.written, certificate.proof
    if written is None:
        result = _check_polynomial_proof(
            proof, statement, statement.variables, "the goal fails", "minimize", budget
        )
        return Accepted(
            certificate.claim,
            [*summary.describe_polynomial_statement(statement), f"result      {result}"],
        )
    is_definedness, list_lemma_indices = check_written(
        written, statement, certificate.claim, proof, budget
    )
    subject = "the objective" if isinstance(written.goal, model.Objective) else "the goal"
    failure = f"{subject} is undefined" if is_definedness else "the goal fails"
    direction = written.goal.direction if isinstance(written.goal, model.Objective) else "minimize"
    result = _check_polynomial_proof(
        proof, statement, written.variables, failure, direction, budget, list_lemma_indices
    )
    lines = describe_written(written, budget)
    if isinstance(proof, model.Obstruction):
        # This claim is about the form of the polynomials, which the written statement does not
        # show.
        lines += [
            f"lowered     {line}" for line in summary.describe_polynomial_statement(statement)[1:]
        ]
    elif isinstance(proof, model.Attained):
        # Rule L3 does not apply, so the objective may be undefined at other feasible points.
        lines.append("defined     the objective is shown to be defined only at the proof's point")
    elif certificate.claim != "refuted":
        lines.append(
            f"defined     {subject} is defined wherever the hypotheses are defined and true"
        )
    return Accepted(certificate.claim, [*lines, f"result      {result}"])


def _check_polynomial_proof(
    proof: object,
    statement: model.PolynomialStatement,
    names: list[str],
    failure: str,
    direction: str,
    budget: Budget,
    list_lemma_indices: Sequence[int] = (),
) -> str:
    """The result as text.

    A counterexample is shown by its coordinates in `names`, as a point where `failure`. Bounds
    are shown for the written `direction`, which is `minimize` or `maximize`. The lemmas at
    `list_lemma_indices` count towards the degree of a derivation.
    """
    goal = statement.goal
    if isinstance(goal, Polynomial):
        if isinstance(proof, model.Minimum):
            upper = _check_minimum(proof, statement, goal, budget)
            return summary.format_optimum_bounds(direction, proof.lower, upper)
        if isinstance(proof, model.Attained):
            require(
                (proof.point is None) != (proof.box is None),
                "S3",
                "attained: expected exactly one of point and box",
            )
            upper = _check_upper_bound(proof, statement, goal, budget)
            return summary.format_optimum_bounds(direction, None, upper)
    elif isinstance(proof, model.Derivation):
        degree = check_derivation(proof, statement, goal, budget, list_lemma_indices)
        return (
            "the goal holds wherever the hypotheses do, "
            f"by a proof of degree {summary.format_integer(degree)}"
        )
    elif isinstance(proof, model.Refutation):
        check_goal_fails(check_feasible(proof.point, statement, budget), goal, budget)
        return f"the hypotheses hold and {failure} at {summary.format_point(proof.point, names)}"
    elif isinstance(proof, model.Box):
        check_box(
            proof, [*statement.hypotheses, negate_fact(goal)], len(statement.variables), budget
        )
        return f"the hypotheses hold and {failure} at {summary.format_box(proof.ends, names)}"
    elif isinstance(proof, model.Obstruction) and goal.relation != "!=":
        check_no_proof(proof, statement, goal, budget)
        return (
            f"no identity of form {proof.form} and degree {proof.degree} proves the goal, "
            "which may still be true"
        )
    raise Rejected("S2", _INAPPLICABLE)


def _check_minimum(
    proof: model.Minimum,
    statement: model.PolynomialStatement,
    objective: Polynomial,
    budget: Budget,
) -> Fraction | None:
    """Check both bounds, and return the upper one if the proof has a point or a box."""
    require(
        proof.point is None or proof.box is None,
        "S3",
        "a minimum should not have both a point and a box",
    )
    goal = model.Fact(subtract(objective, make_constant(proof.lower), budget), ">=")
    check_derivation(proof.derivation, statement, goal, budget)
    return _check_upper_bound(proof, statement, objective, budget)


def _check_upper_bound(
    proof: model.Minimum | model.Attained,
    statement: model.PolynomialStatement,
    objective: Polynomial,
    budget: Budget,
) -> Fraction | None:
    """Check the proof's point or box, and return its upper bound, or None if it has neither."""
    if proof.point is not None:
        return evaluate(objective, check_feasible(proof.point, statement, budget), budget)
    if proof.box is not None:
        check_box(proof.box, statement.hypotheses, len(statement.variables), budget)
        return compute_range(objective, proof.box.ends, budget)[1]
    return None
