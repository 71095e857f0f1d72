"""From a statement as it is written to polynomial statements (section 6.5)."""

from __future__ import annotations

from enum import Enum
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from .expression import check_well_formed, fold_expression
from .facts import negate_fact
from .limits import Budget
from .model import (
    Comparison,
    Constant,
    Fact,
    Node,
    Objective,
    PolynomialStatement,
    Power,
    Variable,
    Written,
)
from .polynomial import (
    ONE,
    Polynomial,
    add,
    compute_size,
    make_constant,
    multiply,
    power,
    serialize_polynomial,
    subtract,
    to_lowest_terms,
)

FALSE = Fact(ONE.negated(), ">=")
_HALF = make_constant(Fraction(1, 2))
_REVERSED = {"<=": ">=", "<": ">"}


class Origin(Enum):
    """The part of a written statement that gives an obligation. The value describes its goal."""

    HYPOTHESIS_ALTERNATIVE = "an alternative of a hypothesis is defined"
    GOAL_ALTERNATIVE = "an alternative of the goal is defined"
    # An objective, or a list of the goal that has a single comparison.
    GOAL = "the goal is defined"
    TERM = "a term is defined"
    LIST = "an earlier list of the goal is true"


class Obligation(NamedTuple):
    """A statement to prove beside the main one. `Lowered.build_statement` expands it.

    The counts are the lengths of its prefixes of the variables, of the facts of the hypotheses and
    of the defining facts. `negations` follow those facts.
    """

    origin: Origin
    variable_count: int
    hypothesis_count: int
    defining_count: int
    negations: list[Fact]
    goal: Fact

    def is_refutable(self) -> bool:
        """Whether a counterexample to this obligation refutes the written statement."""
        return self.origin in (Origin.GOAL, Origin.LIST)


class Lowered(NamedTuple):
    """Every polynomial here is in lowest terms, as those of a file are, so equal ones compare
    equal.

    The defining facts begin at index `hypothesis_count` of the hypotheses of `main`.
    """

    main: PolynomialStatement
    hypothesis_count: int
    obligations: list[Obligation]

    def build_statement(self, obligation: Obligation) -> PolynomialStatement:
        """The polynomial statement of `obligation`."""
        facts, start = self.main.hypotheses, self.hypothesis_count
        return PolynomialStatement(
            self.main.variables[: obligation.variable_count],
            [
                *facts[: obligation.hypothesis_count],
                *facts[start : start + obligation.defining_count],
                *obligation.negations,
            ],
            obligation.goal,
        )


def lower_statement(written: Written, budget: Budget) -> Lowered:
    """The main statement and the obligations, once rule L1 holds."""
    check_well_formed(written, budget)
    lowering = _Lowering(len(written.variables), budget)
    for comparisons in written.hypotheses:
        lowering.add_hypothesis(comparisons)
    lists = [
        lowering.lower_goal_list(comparisons) for comparisons in written.get_goal_disjunctions()
    ]
    goal: Fact | Polynomial
    negations: list[Fact] = []
    if isinstance(written.goal, Objective):
        lowering.origin = Origin.GOAL
        goal = lowering.lower_expression(written.goal.nodes)
        if written.goal.direction == "maximize":
            goal = goal.negated()
    else:
        negations, goal = lists.pop()
    lowering.origin = Origin.TERM
    for term in written.terms:
        lowering.lower_expression(term.expression)
    for list_negations, list_goal in lists:
        lowering.add_obligation(Origin.LIST, list_negations, list_goal)
    prefix = "_" * (
        1 + max((len(name) - len(name.lstrip("_")) for name in written.variables), default=0)
    )
    names = [f"{prefix}{i + 1}" for i in range(lowering.variables - len(written.variables))]
    facts = [*lowering.hypotheses, *lowering.defining_facts, *negations]
    return Lowered(
        PolynomialStatement([*written.variables, *names], facts, goal),
        len(lowering.hypotheses),
        lowering.obligations,
    )


def _get_constant_value(p: Polynomial) -> Fraction | None:
    return None if p.degree() else Fraction(p.terms.get((), 0), p.denominator)


class _Lowering:
    """The new variables, the facts and the obligations so far."""

    def __init__(self, variables: int, budget: Budget) -> None:
        self.variables = variables
        self.hypotheses: list[Fact] = []
        self.defining_facts: list[Fact] = []
        self.obligations: list[Obligation] = []
        # The origin of the obligations that operations add, or None if they add none.
        self.origin: Origin | None = None
        self._budget = budget
        self._variable_cache: dict[str, Polynomial] = {}
        self._size = 0

    def add_obligation(self, origin: Origin, negations: list[Fact], goal: Fact) -> None:
        """Append an obligation over the variables and the facts so far."""
        counts = self.variables, len(self.hypotheses), len(self.defining_facts)
        self.obligations.append(Obligation(origin, *counts, negations, goal))

    def add_hypothesis(self, comparisons: list[Comparison]) -> None:
        """Append the one fact of a hypothesis."""
        # A single comparison holds only where it is defined, so its conditions need no proof.
        self.origin = Origin.HYPOTHESIS_ALTERNATIVE if len(comparisons) > 1 else None
        self.hypotheses.append(self._combine_alternatives(self._lower_comparisons(comparisons)))

    def lower_goal_list(self, comparisons: list[Comparison]) -> tuple[list[Fact], Fact]:
        """The negations of the facts of all `comparisons` but the last, and the last one's fact."""
        self.origin = Origin.GOAL_ALTERNATIVE if len(comparisons) > 1 else Origin.GOAL
        *alternatives, goal = self._lower_comparisons(comparisons) or [FALSE]
        return list(map(negate_fact, alternatives)), goal

    def _combine_alternatives(self, facts: list[Fact]) -> Fact:
        if len(facts) < 2:
            return facts[0] if facts else FALSE
        product = ONE
        for factor, relation in facts:
            if relation != "=":
                slack = self._add_variable()
                self.defining_facts.append(Fact(slack, relation))
                factor = subtract(factor, slack, self._budget)
            product = self._multiply(product, factor)
        return Fact(product, "=")

    def _lower_comparisons(self, comparisons: list[Comparison]) -> list[Fact]:
        """The fact of each comparison in a list."""
        facts = []
        for left, sign, right in comparisons:
            difference = self._subtract(self.lower_expression(left), self.lower_expression(right))
            facts.append(
                Fact(difference.negated(), _REVERSED[sign])
                if sign in _REVERSED
                else Fact(difference, sign)
            )
        return facts

    def lower_expression(self, nodes: list[Node]) -> Polynomial:
        """The polynomial of an expression."""
        return fold_expression(
            nodes, lambda node, operands: self._reduce_and_count(self._lower_node(node, operands))
        )

    def _lower_node(self, node: Node, operands: list[Polynomial]) -> Polynomial:
        if isinstance(node, Constant):
            return make_constant(node.value)
        if isinstance(node, Variable):
            return Polynomial({(node.number,): 1})
        if isinstance(node, Power):
            return self._lower_power(operands[0], node.exponent)
        if node.name == "sum":
            return add(operands, self._budget)
        if node.name == "product":
            return reduce(self._multiply, operands)
        if node.name == "negative":
            return operands[0].negated()
        if node.name == "quotient":
            return self._multiply(operands[0], self._lower_reciprocal(operands[1]))
        if node.name == "abs":
            return self._lower_absolute_value(operands[0])
        return reduce(
            lambda p, q: self._lower_extremum(p, q, is_minimum=node.name == "min"), operands
        )

    def _lower_power(self, p: Polynomial, exponent: Fraction) -> Polynomial:
        if exponent.denominator > 1:
            p = self._lower_root(p, exponent.denominator)
        if exponent < 0:
            p = self._lower_reciprocal(p)
        return power(p, abs(exponent.numerator), self._budget) if exponent else ONE

    def _lower_extremum(self, p: Polynomial, q: Polynomial, *, is_minimum: bool) -> Polynomial:
        distance = self._lower_absolute_value(self._subtract(p, q))
        return self._multiply(
            add([p, q, distance.negated() if is_minimum else distance], self._budget), _HALF
        )

    def _lower_reciprocal(self, p: Polynomial) -> Polynomial:
        if value := _get_constant_value(p):
            return make_constant(1 / value)
        v, is_new = self._get_or_add_variable("reciprocal", p, Fact(p, "!="))
        if is_new:
            self.defining_facts.append(Fact(self._subtract(self._multiply(v, p), ONE), "="))
        return v

    def _lower_root(self, p: Polynomial, k: int) -> Polynomial:
        value = _get_constant_value(p)
        always_defined = k % 2 == 1 or (value is not None and value >= 0)
        v, is_new = self._get_or_add_variable(
            f"root {k}", p, None if always_defined else Fact(p, ">=")
        )
        if is_new:
            self.defining_facts.append(Fact(self._subtract(power(v, k, self._budget), p), "="))
            if k % 2 == 0:
                self.defining_facts.append(Fact(v, ">="))
        return v

    def _lower_absolute_value(self, p: Polynomial) -> Polynomial:
        if (value := _get_constant_value(p)) is not None:
            return make_constant(abs(value))
        v, is_new = self._get_or_add_variable("abs", p, None)
        if is_new:
            self.defining_facts += [
                Fact(self._subtract(self._multiply(v, v), self._multiply(p, p)), "="),
                Fact(v, ">="),
            ]
        return v

    def _get_or_add_variable(
        self, operation: str, p: Polynomial, condition: Fact | None
    ) -> tuple[Polynomial, bool]:
        """The variable of an operation on p, and whether it is new.

        A condition is one that might fail.
        """
        key = f"{operation} {serialize_polynomial(p, self._budget)}"
        if key in self._variable_cache:
            return self._variable_cache[key], False
        if condition is not None and self.origin is not None:
            self.add_obligation(self.origin, [], condition)
        self._variable_cache[key] = self._add_variable()
        return self._variable_cache[key], True

    def _add_variable(self) -> Polynomial:
        self.variables += 1
        return Polynomial({(self.variables - 1,): 1})

    def _multiply(self, p: Polynomial, q: Polynomial) -> Polynomial:
        return self._reduce_and_count(multiply(p, q, self._budget))

    def _subtract(self, p: Polynomial, q: Polynomial) -> Polynomial:
        return self._reduce_and_count(subtract(p, q, self._budget))

    def _reduce_and_count(self, p: Polynomial) -> Polynomial:
        """p in lowest terms.

        All such results count as one object, since the stack could hold them all at once.
        """
        self._size += compute_size(p)
        self._budget.check_size(self._size, "the polynomials of the written statement")
        return to_lowest_terms(p, self._budget)
