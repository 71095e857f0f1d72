"""Written expressions as programs for a stack (section 6.5)."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

from .facts import check_names
from .limits import LOOP_STEPS, Budget
from .model import Conjunction, Node, Objective, Operation, Power, Variable, Written
from .verdict import require

T = TypeVar("T")


def fold_expression(nodes: list[Node], visit: Callable[[Node, list[T]], T]) -> T:
    """Run an expression, where `visit` gives the value of a node from those of its operands.

    Rule L1 for the stack.
    """
    stack: list[T] = []
    for node in nodes:
        count = 1 if isinstance(node, Power) else 0
        if isinstance(node, Operation):
            count = node.operands
            require(count >= 1, "L1", f"a {node.name} should have at least one value")
        require(count <= len(stack), "L1", "a node of an expression lacks its values")
        start = len(stack) - count
        stack[start:] = [visit(node, stack[start:])]
    require(len(stack) == 1, "L1", f"an expression should leave one value, and leaves {len(stack)}")
    return stack[0]


def _iterate_expressions(written: Written) -> Iterator[list[Node]]:
    if isinstance(written.goal, Objective):
        yield written.goal.nodes
    for term in written.terms:
        yield term.expression
    for comparisons in [*written.hypotheses, *written.get_goal_disjunctions()]:
        for comparison in comparisons:
            yield comparison.left
            yield comparison.right


def check_well_formed(written: Written, budget: Budget) -> None:
    """Rule L1, and the limits on nesting and on powers."""
    check_names(written.variables, "L1")
    if isinstance(written.goal, Conjunction):
        list_count = len(written.goal.disjunctions)
        require(list_count >= 2, "L1", f"prove-all: expected at least 2 lists, found {list_count}")
    if written.labels is not None:
        require(
            len(written.labels) == len(written.hypotheses),
            "L1",
            f"labels: expected length {len(written.hypotheses)}, found {len(written.labels)}",
        )
    names = [*(written.labels or []), *(term.name for term in written.terms)]
    check_names([name for name in names if name], "L1")

    def compute_depth(node: Node, operands: list[int]) -> int:
        if isinstance(node, Variable):
            require(
                node.number < len(written.variables),
                "L1",
                f"variable {node.number} is not a written one",
            )
        elif isinstance(node, Power):
            budget.check_exponent(node.exponent)
        return 1 + max(operands, default=0)

    for nodes in _iterate_expressions(written):
        budget.charge_steps(40 * LOOP_STEPS * len(nodes))
        budget.check_nesting(fold_expression(nodes, compute_depth))
