"""Programs with unknowns: the proofs `feasible` and `program-no-proof` (section 11)."""

from __future__ import annotations

from fractions import Fraction

from .derivation import Theorem, check_lemmas
from .facts import check_names
from .limits import Budget
from .model import Fact, Feasibility, Obstruction, ProgramStatement, Requirement
from .obstruction import check_pseudo_distribution
from .polynomial import (
    Polynomial,
    add,
    count_term_steps,
    evaluate,
    make_constant,
    split_monomial,
    substitute,
    subtract,
)
from .verdict import Rejected, require


def check_program_statement(statement: ProgramStatement) -> None:
    """Rule S1, for a program."""
    check_names([*statement.variables, *(unknown.name for unknown in statement.unknowns)])
    variable_count = len(statement.variables)
    total_count = variable_count + statement.count_coefficients()
    for index, (_, basis) in enumerate(statement.unknowns):
        require(
            all(element.has_variables_below(variable_count) for element in basis),
            "S1",
            f"the basis of unknown {index}: expected variable indices below {variable_count}",
        )
    for index, (hypotheses, goal) in enumerate(statement.constraints):
        require(
            all(fact.polynomial.has_variables_below(total_count) for fact in [*hypotheses, goal]),
            "S1",
            f"constraint {index}: expected variable indices below {total_count}",
        )
    if statement.objective is not None:
        monomials = statement.objective.polynomial.terms
        require(
            all(variable_count <= k < total_count for monomial in monomials for k in monomial),
            "S1",
            "objective: expected only coefficients, "
            f"whose indices are at least {variable_count} and below {total_count}",
        )


def _check_length(description: str, length: int, expected: int) -> None:
    require(length == expected, "S3", f"{description}: expected length {expected}, found {length}")


def check_feasibility(
    proof: Feasibility, statement: ProgramStatement, budget: Budget
) -> tuple[int, Fraction | None]:
    """A `feasible` proof: the argument of each lemma, and rule Q1.

    Returns the greatest degree of the arguments, and the value of the objective if there is one.
    """
    _check_length("values", len(proof.values), statement.count_coefficients())
    _check_length("lemmas", len(proof.lemmas), len(statement.constraints))
    theorems = check_lemmas(proof.lemmas, budget)
    substitution = [
        *(Polynomial({(k,): 1}) for k in range(len(statement.variables))),
        *map(make_constant, proof.values),
    ]
    for index, theorem in enumerate(theorems):
        check_lemma_matches(theorem, index, statement, substitution, budget)
    degree = max((theorem.degree for theorem in theorems), default=0)
    if statement.objective is None:
        return degree, None
    # By rule S1 the objective uses only the constant entries of `substitution`.
    return degree, evaluate(statement.objective.polynomial, substitution, budget)


def check_lemma_matches(
    theorem: Theorem,
    index: int,
    statement: ProgramStatement,
    substitution: list[Polynomial],
    budget: Budget,
) -> None:
    """Rule Q1: `theorem` states constraint `index` after `substitution`."""
    hypotheses, goal = statement.constraints[index]

    def check_fact(description: str, actual: Fact, expected: Fact) -> None:
        polynomial = substitute(expected.polynomial, substitution, budget)
        require(
            actual.relation == expected.relation
            and not subtract(actual.polynomial, polynomial, budget).terms,
            "Q1",
            f"{description} of lemma {index} differs from that of constraint {index} at the values",
        )

    require(
        theorem.statement.variables == statement.variables,
        "Q1",
        f"the variables of lemma {index} differ from those of the program",
    )
    lemma_hypotheses = theorem.statement.hypotheses
    require(
        len(lemma_hypotheses) == len(hypotheses),
        "Q1",
        f"the hypotheses of lemma {index}: "
        f"expected length {len(hypotheses)}, found {len(lemma_hypotheses)}",
    )
    for hypothesis_index, (actual, expected) in enumerate(zip(lemma_hypotheses, hypotheses)):
        check_fact(f"hypothesis {hypothesis_index}", actual, expected)
    check_fact("the goal", theorem.goal, goal)


def check_program_no_proof(
    obstructions: list[Obstruction], statement: ProgramStatement, budget: Budget
) -> None:
    """A `program-no-proof` proof: rule Q2, rules D1 and G1 for each inequality, and rule Q3."""
    variable_count = len(statement.variables)
    inequalities: list[tuple[list[Fact], Polynomial]] = []
    for index, constraint in enumerate(statement.constraints):
        check_constraint_affine(constraint, index, variable_count)
        hypotheses, (polynomial, relation) = constraint
        inequalities.append((hypotheses, polynomial))
        if relation == "=":
            inequalities.append((hypotheses, polynomial.negated()))
    _check_length("program-no-proof", len(obstructions), len(inequalities))
    expectations = []
    for obstruction, (hypotheses, polynomial) in zip(obstructions, inequalities):
        budget.charge_steps(len(polynomial.terms) * count_term_steps(polynomial.degree()))
        goal_degree = max(
            (len(split_monomial(monomial, variable_count)[0]) for monomial in polynomial.terms),
            default=0,
        )
        functional = check_pseudo_distribution(
            obstruction, hypotheses, variable_count, goal_degree, budget
        )
        expectations.append(functional.apply_to_variables(polynomial))
    check_negative_constant(add(expectations, budget), variable_count)


def check_constraint_affine(constraint: Requirement, index: int, variable_count: int) -> None:
    """Rule Q2: the goal has no `!=` and is affine in the coefficients, which no hypothesis has."""
    hypotheses, goal = constraint
    require(goal.relation != "!=", "Q2", f"the goal of constraint {index} has the relation !=")
    require(
        all(fact.polynomial.has_variables_below(variable_count) for fact in hypotheses),
        "Q2",
        f"a hypothesis of constraint {index} has a coefficient",
    )
    require(
        all(
            len(split_monomial(monomial, variable_count)[1]) <= 1
            for monomial in goal.polynomial.terms
        ),
        "Q2",
        f"the goal of constraint {index} has a degree above 1 in the coefficients",
    )


def check_negative_constant(total: Polynomial, variable_count: int) -> None:
    """Rule Q3: `total`, which is Σₖ Ẽₖ[gₖ], is a negative constant."""
    for monomial in total.terms:
        if monomial:
            index = monomial[0] - variable_count
            raise Rejected("Q3", f"the sum of the Ẽ[g] depends on coefficient {index}")
    require(total.terms.get((), 0) < 0, "Q3", "the sum of the Ẽ[g] is not negative")
