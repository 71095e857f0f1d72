"""Polynomial statements, and points that meet them (sections 6.1 and 6.3)."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fractions import Fraction

from .limits import Budget
from .model import Fact, PolynomialStatement
from .polynomial import Polynomial, evaluate, make_constant
from .verdict import require

_NAME = re.compile("(?![0-9])[A-Za-z0-9_'\u0391-\u03c9\u2080-\u2089]{1,64}")


def check_names(names: list[str], rule: str = "S1") -> None:
    """Rule S1, or L1 for a written statement: names are well formed and distinct."""
    require(all(map(_NAME.fullmatch, names)), rule, "a name is not well formed")
    require(len(set(names)) == len(names), rule, "a name is repeated")


def check_polynomial_statement(statement: PolynomialStatement) -> None:
    """Rule S1, for polynomials."""
    check_names(statement.variables)
    goal = statement.goal.polynomial if isinstance(statement.goal, Fact) else statement.goal
    polynomials = [goal, *(fact.polynomial for fact in statement.hypotheses)]
    is_in_range = all(
        polynomial.has_variables_below(len(statement.variables)) for polynomial in polynomials
    )
    require(is_in_range, "S1", "the statement uses a variable that has no name")


def check_variables(polynomials: Iterable[Polynomial], variable_count: int) -> None:
    """Rule S3: a polynomial in an argument uses only the variables of the argument's statement."""
    is_in_range = all(polynomial.has_variables_below(variable_count) for polynomial in polynomials)
    require(is_in_range, "S3", "an argument uses a variable that its statement does not have")


def negate_fact(fact: Fact) -> Fact:
    """The fact that holds exactly where this one does not."""
    if fact.relation in ("=", "!="):
        return Fact(fact.polynomial, "!=" if fact.relation == "=" else "=")
    return Fact(fact.polynomial.negated(), ">" if fact.relation == ">=" else ">=")


def _holds_at(fact: Fact, point: list[Polynomial], budget: Budget) -> bool:
    value = evaluate(fact.polynomial, point, budget)
    return {">=": value >= 0, ">": value > 0, "=": value == 0, "!=": value != 0}[fact.relation]


def check_feasible(
    coordinates: list[Fraction], statement: PolynomialStatement, budget: Budget
) -> list[Polynomial]:
    """Rule R1: the point meets every hypothesis.

    Returns its coordinates as constant polynomials.
    """
    require(
        len(coordinates) == len(statement.variables),
        "S3",
        "a point should have one coordinate for each variable",
    )
    point = list(map(make_constant, coordinates))
    for index, hypothesis in enumerate(statement.hypotheses):
        require(
            _holds_at(hypothesis, point, budget),
            "R1",
            f"the point does not meet hypothesis {index}",
        )
    return point


def check_goal_fails(point: list[Polynomial], goal: Fact, budget: Budget) -> None:
    """Rule R2: the goal does not hold at the point."""
    require(not _holds_at(goal, point, budget), "R2", "the goal holds at the point")
