"""Derivations: the proof `proved`, and the lower bound of `minimum` (section 6.2)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .facts import check_names, check_polynomial_statement, check_variables, negate_fact
from .gram import expand_sum_of_squares
from .limits import Budget
from .model import (
    Argument,
    Contradiction,
    Deduction,
    Derivation,
    Fact,
    Lemma,
    PolynomialStatement,
    Use,
)
from .polynomial import (
    Polynomial,
    add,
    make_constant,
    multiply,
    multiply_factors,
    substitute,
    subtract,
)
from .verdict import Rejected, require
from .written import check_written_lemmas

_IMPLIED_BY = {">=": (">=", ">", "="), ">": (">",), "=": ("=",), "!=": ("!=", ">")}


class Theorem(NamedTuple):
    """A lemma whose argument is valid, with the degree of its proof."""

    statement: PolynomialStatement
    goal: Fact
    degree: int


class Facts:
    """The numbered list of an argument.

    The degrees are only reported, and no rule depends on them.
    """

    def __init__(self) -> None:
        self.polynomials: list[Polynomial] = []
        self.relations: list[str] = []
        self.degrees: list[int] = []

    def append(self, fact: Fact, degree: int | None = None) -> None:
        """Add a fact. Unless it was derived, it has the degree of its polynomial."""
        self.polynomials.append(fact.polynomial)
        self.relations.append(fact.relation)
        self.degrees.append(fact.polynomial.degree() if degree is None else degree)

    def remove_last(self) -> None:
        """Discharge an assumption."""
        del self.polynomials[-1], self.relations[-1], self.degrees[-1]


def check_derivation(
    derivation: Derivation,
    statement: PolynomialStatement,
    goal: Fact,
    budget: Budget,
    list_lemma_indices: Sequence[int] = (),
) -> int:
    """Every lemma, and then the final argument for this goal.

    Returns the degree of the proof: the maximum over the final argument and the lemmas at
    `list_lemma_indices`, which prove the earlier lists of a written goal `prove-all`.
    """
    theorems = check_lemmas(derivation.lemmas, budget)
    degree = _check_argument(derivation.argument, statement, goal, theorems, budget)
    return max([degree, *(theorems[index].degree for index in list_lemma_indices)])


def check_lemmas(lemmas: list[Lemma], budget: Budget) -> list[Theorem]:
    """The argument of each lemma, which may use the lemmas before it, and rule L4."""
    check_names([lemma.name for lemma in lemmas])
    theorems: list[Theorem] = []
    for _, lemma, _, argument in lemmas:
        check_polynomial_statement(lemma)
        if not isinstance(lemma.goal, Fact):
            raise Rejected("S2", "a lemma should have a goal to prove")
        theorems.append(
            Theorem(
                lemma, lemma.goal, _check_argument(argument, lemma, lemma.goal, theorems, budget)
            )
        )
    check_written_lemmas(lemmas, budget)
    return theorems


def _check_argument(
    argument: Argument,
    statement: PolynomialStatement,
    goal: Fact,
    theorems: list[Theorem],
    budget: Budget,
) -> int:
    variable_count = len(statement.variables)
    facts = Facts()
    for fact in [*statement.hypotheses, negate_fact(goal)]:
        facts.append(fact)
    for step in argument.steps:
        if isinstance(step, Deduction):
            check_variables([step.fact.polynomial], variable_count)
            facts.append(negate_fact(step.fact))
            degree = _check_contradiction(step.contradiction, facts, variable_count, budget)
            facts.remove_last()
            facts.append(step.fact, degree)
        else:
            _apply_lemma(step, check_lemma_precedes(step, theorems), facts, variable_count, budget)
    return _check_contradiction(argument.conclusion, facts, variable_count, budget)


def _check_contradiction(
    contradiction: Contradiction, facts: Facts, variable_count: int, budget: Budget
) -> int:
    check_variables(
        (element for part in contradiction.products for element in part.gram.basis), variable_count
    )
    check_variables((part.multiplier for part in contradiction.multiples), variable_count)
    check_cited(contradiction.strict, (">", "!="), facts)
    check_cited(
        [index for part in contradiction.products for index in part.facts], (">=", ">"), facts
    )
    check_cited([part.fact for part in contradiction.multiples], ("=",), facts)
    check_margin(contradiction)
    return check_sum_vanishes(contradiction, facts, budget)


def check_cited(indices: list[int], relations: tuple[str, ...], facts: Facts) -> None:
    """Rule P1: every number is that of a fact in the list, which has one of these relations."""
    for index in indices:
        require(index < len(facts.relations), "P1", f"there is no fact {index}")
        require(
            facts.relations[index] in relations,
            "P1",
            f"fact {index} should have {' or '.join(relations)}",
        )


def check_margin(contradiction: Contradiction) -> None:
    """Rule P2: the margin is positive."""
    require(contradiction.margin > 0, "P2", "the margin should be positive")


def check_sum_vanishes(contradiction: Contradiction, facts: Facts, budget: Budget) -> int:
    """Rule P3: the identity holds. Returns the greatest degree of its terms."""
    positive = contradiction.strict + [
        index for index in contradiction.strict if facts.relations[index] == "!="
    ]
    parts = [
        multiply_factors(positive, facts.polynomials, make_constant(contradiction.margin), budget)
    ]
    degree = sum(facts.degrees[index] for index in positive)
    for indices, gram in contradiction.products:
        squares = expand_sum_of_squares(gram, budget)
        parts.append(multiply_factors(indices, facts.polynomials, squares, budget))
        degree = max(degree, squares.degree() + sum(facts.degrees[index] for index in indices))
    for index, multiplier in contradiction.multiples:
        parts.append(multiply(multiplier, facts.polynomials[index], budget))
        degree = max(degree, multiplier.degree() + facts.degrees[index])
    require(
        not add(parts, budget).terms, "P3", "the terms of a contradiction do not add up to zero"
    )
    return degree


def check_lemma_precedes(step: Use, theorems: list[Theorem]) -> Theorem:
    """Rule P4: the lemma has been proved already."""
    require(step.lemma < len(theorems), "P4", f"lemma {step.lemma} does not come before its use")
    return theorems[step.lemma]


def check_premises(step: Use, theorem: Theorem, facts: Facts, budget: Budget) -> None:
    """Rule P5: each premise is the lemma's hypothesis after substitution, with a relation that
    implies its own.
    """
    check_cited(step.premises, tuple(_IMPLIED_BY), facts)
    for position, index in enumerate(step.premises):
        hypothesis = theorem.statement.hypotheses[position]
        expected = substitute(hypothesis.polynomial, step.substitution, budget)
        is_equal = not subtract(expected, facts.polynomials[index], budget).terms
        implies = facts.relations[index] in _IMPLIED_BY[hypothesis.relation]
        require(
            is_equal and implies,
            "P5",
            f"fact {index} is not hypothesis {position} of lemma {step.lemma}",
        )


def _apply_lemma(
    step: Use, theorem: Theorem, facts: Facts, variable_count: int, budget: Budget
) -> None:
    lemma = theorem.statement
    require(
        len(step.substitution) == len(lemma.variables),
        "S3",
        "each variable of a lemma needs one polynomial",
    )
    require(
        len(step.premises) == len(lemma.hypotheses),
        "S3",
        "each hypothesis of a lemma needs one premise",
    )
    check_variables(step.substitution, variable_count)
    check_premises(step, theorem, facts, budget)
    degree = theorem.degree * max((value.degree() for value in step.substitution), default=0)
    degree += sum(
        max(0, facts.degrees[index] - facts.polynomials[index].degree()) for index in step.premises
    )
    facts.append(
        Fact(substitute(theorem.goal.polynomial, step.substitution, budget), theorem.goal.relation),
        degree,
    )
