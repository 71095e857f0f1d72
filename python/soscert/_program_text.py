"""Writing a program of SymPy expressions in the .sos language."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import sympy

from ._errors import InputError, LimitError
from ._symbolic import Node, NodeWriter, convert_expression, list_hypotheses
from ._symbols import assign_names, find_sign_relation

MAX_COEFFICIENT_COUNT = 10_000  # The language allows no more variables.
RESERVED = re.compile("vars|assume|prove|minimi[sz]e|lemma|end|have|use|by|false|and|or", re.I)
OPERATORS = {"sum": " + ", "product": "*"}


class ProgramText(NodeWriter):
    def __init__(self, variables: Sequence[Any]) -> None:
        super().__init__()
        if not all(isinstance(item, (sympy.Symbol, sympy.Indexed)) for item in variables):
            raise InputError("the variables of a program must be SymPy symbols")
        # The symbol of each variable and coefficient, by its name in the text.
        self.symbols: dict[str, Any] = {}
        names = {symbol: name for name, symbol in assign_names(variables).items()}
        for symbol in dict.fromkeys(variables):
            is_reserved = bool(RESERVED.fullmatch(names[symbol]))
            self.add_symbol(names[symbol] + "'" * is_reserved, symbol)
        self.lines = ["vars " + ", ".join(self.symbols)]
        for name, symbol in self.symbols.items():
            if relation := find_sign_relation(symbol):
                self.lines.append(f"assume {name} {relation} 0")
        self.unkncoefficient_names: set[str] = set()

    def add_symbol(self, name: str, symbol: Any) -> None:
        self.symbols[name] = symbol
        self.variables[symbol] = {"name": name}

    def format_nodes(self, nodes: Iterable[Node]) -> str:
        stack: list[str] = []
        for node in nodes:
            if not node:
                symbol = next(key for key, value in self.variables.items() if not value)
                self.variables = {key: value for key, value in self.variables.items() if value}
                raise InputError(f"{symbol} is neither a variable nor an unknown of the program")
            ((kind, value),) = node.items()
            if kind in OPERATORS:
                stack[-value:] = [f"({OPERATORS[kind].join(stack[-value:])})"]
            elif kind == "power" and str(value).isdigit():
                stack[-1] = f"({stack[-1]}^{value})"
            elif kind in ("name", "number"):
                stack.append(value if kind == "name" or value.isdigit() else f"({value})")
            else:
                raise InputError("a program may have only polynomials")
        return stack[0]

    def format_expression(self, expression: Any) -> str:
        return self.format_nodes(self.emit_nodes(convert_expression(expression)))

    def format_comparisons(self, claims: Iterable[Any]) -> str:
        clauses = [clause for claim in claims for clause in self.list_clauses(claim)]
        if any(len(clause) != 1 for clause in clauses):
            raise InputError("a constraint may have no Or, and nothing that is false")
        return ", ".join(
            f"{self.format_nodes(item['left'])} {item['sign']} {self.format_nodes(item['right'])}"
            for (item,) in clauses
        )

    @staticmethod
    def check_size(variable_count: int, degrees: Iterable[int]) -> None:
        if any(degree < 0 for degree in degrees):
            raise InputError("a degree cannot be negative")
        count = sum(math.comb(max(variable_count + degree - 1, 0), degree) for degree in degrees)
        if count > MAX_COEFFICIENT_COUNT:
            raise LimitError(f"an unknown may have at most {MAX_COEFFICIENT_COUNT} monomials")

    def add_unknown(self, name: str, basis: list[Any] | None) -> Any:
        """Add a scalar, or a combination of `basis`, and return it."""
        if not re.fullmatch(r"[A-Za-zΑ-ω][A-Za-z0-9_Α-ω]{0,55}", name) or RESERVED.fullmatch(name):
            raise InputError(f"{name!r} cannot name an unknown; use letters, digits and _")
        if basis == []:
            raise InputError(f"{name} would have no coefficient")
        if basis is None or basis == [1]:
            names, basis, line = [name], [1], f"unknown {name}"
        else:
            names = [f"{name}_{number}" for number in range(1, len(basis) + 1)]
            line = f"unknown {name} = span({', '.join(map(self.format_expression, basis))})"
        if taken := {name, *names} & {*self.symbols, *self.unkncoefficient_names}:
            raise InputError(f"the name {min(taken)} is taken")
        self.lines.append(line)
        self.unkncoefficient_names.add(name)
        for coefficient_name in names:
            self.add_symbol(coefficient_name, sympy.Symbol(coefficient_name, real=True))
        return sympy.Add(*(self.symbols[key] * element for key, element in zip(names, basis)))

    def add_constraint(self, goal: Any, assume: Any) -> None:
        hypotheses = self.format_comparisons(list_hypotheses(assume))
        if isinstance(goal, sympy.MatrixBase):
            rows = (", ".join(map(self.format_expression, row)) for row in goal.tolist())
            text = f"[{', '.join(f'[{row}]' for row in rows)}] >= 0"
        elif isinstance(goal, bool):
            raise InputError(f"the goal was evaluated to {goal}; write Eq(a, b) for a == b")
        else:
            goal = convert_expression(goal)
            text = "0 >= 1" if goal is sympy.false else self.format_comparisons([goal]) or "0 >= 0"
        self.lines.append(f"require {hypotheses} |- {text}" if hypotheses else f"require {text}")

    def format(self, minimize: Any, maximize: Any) -> str:
        objectives = {"minimize": minimize, "maximize": maximize}
        asked = [f"{k} {self.format_expression(x)}" for k, x in objectives.items() if x is not None]
        if len(asked) > 1:
            raise InputError("give either minimize or maximize")
        return "\n".join([*self.lines, *asked, ""])
