"""A statement as it is written, as text."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from .expression import fold_expression
from .limits import Budget
from .model import Comparison, Constant, Node, Objective, Power, Variable, Written
from .summary import escape_name, format_fraction


class _Precedence(IntEnum):
    """The precedence of a text's outermost operator, lowest first.

    A NEGATIVE is a minus sign before a PRODUCT or higher.
    """

    SUM = 0
    NEGATIVE = 1
    PRODUCT = 2
    POWER = 3
    ATOM = 4


class _Text(NamedTuple):
    text: str
    precedence: _Precedence

    def parenthesize_below(self, precedence: _Precedence) -> str:
        """The text, in parentheses if its precedence is below `precedence`."""
        return self.text if self.precedence >= precedence else f"({self.text})"


def _format_node(node: Node, operands: list[_Text], names: list[str]) -> _Text:
    if isinstance(node, Constant):
        unsigned = _Precedence.PRODUCT if node.value.denominator > 1 else _Precedence.ATOM
        return _Text(
            format_fraction(node.value), _Precedence.NEGATIVE if node.value < 0 else unsigned
        )
    if isinstance(node, Variable):
        return _Text(names[node.number], _Precedence.ATOM)
    first, *others = operands
    if isinstance(node, Power):
        exponent = _format_node(Constant(node.exponent), [], names)
        base = first.parenthesize_below(_Precedence.ATOM)
        return _Text(f"{base}^{exponent.parenthesize_below(_Precedence.ATOM)}", _Precedence.POWER)
    if node.name in ("abs", "min", "max"):
        return _Text(
            f"{node.name}({', '.join(operand.text for operand in operands)})", _Precedence.ATOM
        )
    if node.name == "negative":
        return _Text(f"-{first.parenthesize_below(_Precedence.PRODUCT)}", _Precedence.NEGATIVE)
    if not others:
        return first
    if node.name == "sum":
        terms = (
            f" - {term.text[1:]}"
            if term.precedence == _Precedence.NEGATIVE
            else f" + {term.parenthesize_below(_Precedence.PRODUCT)}"
            for term in others
        )
        return _Text(first.text + "".join(terms), _Precedence.SUM)
    factors = [
        first.parenthesize_below(_Precedence.PRODUCT),
        *(factor.parenthesize_below(_Precedence.POWER) for factor in others),
    ]
    return _Text(("*" if node.name == "product" else "/").join(factors), _Precedence.PRODUCT)


def describe_written(written: Written, budget: Budget) -> list[str]:
    """The whole statement, which meets rule L1.

    `terms` are omitted, since they are no part of the claim.
    """
    names = list(map(escape_name, written.variables))
    goal = written.goal

    def visit_node(node: Node, operands: list[_Text]) -> _Text:
        # Each level of nesting copies the text below it.
        budget.charge_steps(sum(len(operand.text) for operand in operands))
        return _format_node(node, operands, names)

    def format_expression(nodes: list[Node]) -> str:
        return fold_expression(nodes, visit_node).text

    def format_disjunction(comparisons: list[Comparison]) -> str:
        return (
            " or ".join(
                f"{format_expression(left)} {sign} {format_expression(right)}"
                for left, sign, right in comparisons
            )
            or "false"
        )

    def format_conjunction(disjunctions: list[list[Comparison]]) -> str:
        return " and ".join(
            f"({format_disjunction(comparisons)})"
            if len(comparisons) > 1 and len(disjunctions) > 1
            else format_disjunction(comparisons)
            for comparisons in disjunctions
        )

    labels = written.labels or [""] * len(written.hypotheses)
    return [
        f"variables   {', '.join(names) or 'none'}",
        *(
            f"assume      {format_disjunction(hypothesis)}"
            + (f"  [{escape_name(label)}]" if label else "")
            for hypothesis, label in zip(written.hypotheses, labels)
        ),
        f"{goal.direction}    {format_expression(goal.nodes)}"
        if isinstance(goal, Objective)
        else f"goal        {format_conjunction(written.get_goal_disjunctions())}",
    ]
