"""From SymPy's trees to the certificate format's, and identities back. This is imported only when
SymPy is in use.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import sympy

from ._errors import InputError, LimitError
from ._symbols import assign_names, find_sign_relation

SIGNS = {"==": "=", "!=": "!=", ">=": ">=", ">": ">", "<=": "<=", "<": "<"}
MANY = {sympy.Add: "sum", sympy.Mul: "product", sympy.Min: "min", sympy.Max: "max"}
SERIES = {sympy.Sum: "sum", sympy.Product: "product"}
MAX_TERM_COUNT = (
    1_000_000  # The most terms that all the sums and products of a statement are expanded to.
)
MAX_CLAUSE_COUNT = 100_000  # The most clauses that one Or is distributed to.

Node = dict[str, Any]


def convert_number(number: Any) -> Any:
    """Return a number as a fraction. A float must equal the decimal that it prints as."""
    value = sympy.Rational(number)
    if number.is_Float and value != sympy.Rational(str(number)):
        text = repr(float(number)) if sympy.Float(float(number)) == number else str(number)
        if value != sympy.Rational(text):
            # A quotient such as 8/3 has become a float before SymPy saw it.
            short = Fraction(text).limit_denominator(1000)
            is_quotient = float(short) == float(number) and short != Fraction(text)
            meant = short if is_quotient else text
            raise InputError(
                f"the float {text} is not exactly that decimal; write sympy.Rational('{meant}')"
            )
    return value


def convert_expression(value: Any) -> Any:
    try:
        return sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        raise InputError(
            f"{value!r} is not a SymPy expression; text and SymPy cannot be mixed"
        ) from None


def find_real_roots(factors: Iterable[Any]) -> tuple[list[tuple[Any, Any]], list[Any]]:
    """Split `factors` into the bases and exponents that `real_root` wrote as sign(x)*Abs(x)**(1/n),
    and the rest.
    """
    roots, rest = [], list(factors)
    for factor in list(rest):
        sign, count = factor.as_base_exp()
        if not isinstance(sign, sympy.sign) or not (count.is_Integer and count > 0):
            continue
        modulus = sympy.Abs(sign.args[0]).as_coeff_Mul()[1]
        for other in rest:
            base, exponent = other.as_base_exp()
            if (
                base == modulus
                and exponent.is_Rational
                and exponent > 0
                and exponent.q % 2 == 1
                and (exponent.p - count) % 2 == 0
            ):
                roots.append((sign.args[0] / sympy.Abs(sign.args[0]).as_coeff_Mul()[0], exponent))
                rest = [kept for kept in rest if kept not in (factor, other)]
                break
    return roots, rest


def is_real_branch(tree: Any) -> bool:
    """Whether `tree` is a Piecewise whose first condition only says that something is real."""
    condition = tree.args[0].cond if isinstance(tree, sympy.Piecewise) else None
    if not isinstance(condition, sympy.Eq) or condition.rhs != 0:
        return False
    # SymPy divides the condition by a constant factor.
    signs = tree.args[0].expr.atoms(sympy.sign)
    ratios = (sympy.cancel(sympy.im(sign.args[0]) / condition.lhs) for sign in signs)
    return any(ratio.is_Number and ratio != 0 for ratio in ratios)


def list_hypotheses(assume: Any) -> list[Any]:
    """Return one assumption or several as a list of SymPy objects."""
    hypotheses = list(assume) if isinstance(assume, Iterable) else [assume]
    if any(hypothesis is False for hypothesis in hypotheses):
        raise InputError("an assumption is False; write Eq(a, b) for a == b")
    if any(hypothesis is True for hypothesis in hypotheses):
        raise InputError("an assumption is True; write Ne(a, b) for a != b")
    return list(map(convert_expression, hypotheses))


class NodeWriter:
    """Converts expressions and logic to the nodes of the certificate format."""

    def __init__(self) -> None:
        self.term_count = 0
        # Each symbol has one node, whose number is set once all symbols are known.
        self.variables: dict[Any, Node] = {}

    def list_clauses(self, claim: Any) -> list[list[Node]]:
        """Return lists of comparisons, in each of which at least one must be true."""
        if isinstance(claim, (sympy.Implies, sympy.Not, sympy.Equivalent, sympy.Xor)):
            claim = sympy.to_nnf(claim, simplify=False)
        if claim is sympy.true or claim is sympy.false:
            return [] if claim else [[]]
        if isinstance(claim, sympy.Rel):
            left, right = (list(self.emit_nodes(side)) for side in claim.args)
            return [[{"left": left, "sign": SIGNS[claim.rel_op], "right": right}]]
        if isinstance(claim, sympy.And):
            return [clause for part in claim.args for clause in self.list_clauses(part)]
        if isinstance(claim, sympy.Or):
            found: list[list[Node]] = [[]]
            for clauses in map(self.list_clauses, claim.args):
                if len(found) * len(clauses) > MAX_CLAUSE_COUNT:
                    raise LimitError(f"an Or expands to more than {MAX_CLAUSE_COUNT} clauses")
                found = [before + clause for clause in clauses for before in found]
            return found
        raise InputError(
            f"{claim} is not a comparison, nor an And, Or, Not or Implies of comparisons"
        )

    def emit_series(self, tree: Any) -> Iterator[Node]:
        """Yield a Sum or a Product over its outermost index."""
        *inner, (index, first, last) = tree.limits
        if not (first.is_Integer and last.is_Integer and first <= last + 1):
            raise InputError(f"the limits of {tree} must be whole numbers in ascending order")
        count = int(last - first) + 1
        self.term_count += count
        if self.term_count > MAX_TERM_COUNT:
            raise LimitError(f"the sums and products have more than {MAX_TERM_COUNT} terms")
        term = type(tree)(tree.function, *inner) if inner else tree.function
        for number in range(first, last + 1):
            yield from self.emit_nodes(term.subs(index, number))
        if count != 1:
            yield (
                {SERIES[type(tree)]: count}
                if count
                else {"number": str(int(isinstance(tree, sympy.Product)))}
            )

    def emit_nodes(self, tree: Any) -> Iterator[Node]:
        """Yield an expression in postfix order."""
        if isinstance(tree, sympy.Symbol) or (
            isinstance(tree, sympy.Indexed) and all(index.is_Integer for index in tree.indices)
        ):
            yield self.variables.setdefault(tree, {})
        elif isinstance(tree, (sympy.Rational, sympy.Float)):
            yield {"number": str(convert_number(tree))}
        elif isinstance(tree, sympy.Pow) and isinstance(tree.exp, (sympy.Rational, sympy.Float)):
            yield from self.emit_nodes(tree.base)
            exponent = convert_number(tree.exp)
            # SymPy's odd root of a negative number is not real. So it is the square of an even
            # root, undefined there.
            if exponent.q > 1 and exponent.q % 2 == 1 and not tree.base.is_nonnegative:
                yield {"power": f"1/{2 * exponent.q}"}
                exponent = 2 * exponent.p
            yield {"power": str(exponent)}
        elif type(tree) in MANY:
            roots, operands = find_real_roots(tree.args) if tree.is_Mul else ([], tree.args)
            for base, exponent in roots:
                yield from self.emit_nodes(base)
                yield {"power": str(exponent)}
            for operand in operands:
                yield from self.emit_nodes(operand)
            if len(roots) + len(operands) > 1:
                yield {MANY[type(tree)]: len(roots) + len(operands)}
        elif isinstance(tree, sympy.Abs):
            yield from self.emit_nodes(tree.args[0])
            yield {"apply": "abs"}
        elif type(tree) in SERIES:
            yield from self.emit_series(tree)
        elif isinstance(tree, sympy.Poly) and not tree.domain.is_FiniteField:
            yield from self.emit_nodes(tree.as_expr())
        elif is_real_branch(tree):
            yield from self.emit_nodes(tree.args[0].expr)
        else:
            raise InputError(
                f"{tree} is not made of real variables, fractions, + - * /, roots, Abs, Min and Max"
            )


class Translation(NodeWriter):
    """One statement, with its symbols in the order of their names."""

    def __init__(self, goal: Any, assume: Iterable[Any], sense: str | None) -> None:
        """`sense` is "minimize" or "maximize" if `goal` is an objective."""
        super().__init__()
        if isinstance(goal, bool) or (goal is sympy.true):
            raise InputError(
                f"the goal was evaluated to {goal} before soscert saw it; "
                "write Eq(a, b) for a == b, or Ge(a, b, evaluate=False), "
                "and sympy.false to prove that the assumptions are contradictory"
            )
        goal, hypotheses = convert_expression(goal), list_hypotheses(assume)
        while isinstance(goal, sympy.Implies):
            hypotheses.append(goal.args[0])
            goal = goal.args[1]
        clauses = [clause for hypothesis in hypotheses for clause in self.list_clauses(hypothesis)]
        asked = {sense: list(self.emit_nodes(goal))} if sense else self.convert_goal(goal)
        self.symbols = assign_names(list(self.variables))
        signs = []
        for number, symbol in enumerate(self.symbols.values()):
            self.variables[symbol]["variable"] = number
            if relation := find_sign_relation(symbol):
                signs.append(
                    [
                        {
                            "left": [self.variables[symbol]],
                            "sign": relation,
                            "right": [{"number": "0"}],
                        }
                    ]
                )
        self.json = json.dumps(
            {"variables": list(self.symbols), "hypotheses": signs + clauses, "goal": asked}
        )

    def convert_goal(self, goal: Any) -> dict[str, Any]:
        clauses = self.list_clauses(goal)
        if not clauses:
            raise InputError("the goal was evaluated to True before soscert saw it")
        return {"prove": clauses[0]} if len(clauses) == 1 else {"prove-all": clauses}


def identities(listed: str, symbols: dict[str, Any]) -> list[Any]:
    """Return each identity of a proof as a sum that has not been multiplied out."""

    def total(identity: dict[str, Any]) -> Any:
        names = [symbols.get(name, sympy.Symbol(name, real=True)) for name in identity["variables"]]

        def polynomial(terms: list[tuple[str, list[int]]]) -> Any:
            return sympy.Add(
                *(
                    sympy.Mul(Fraction(value), *(names[k] for k in factors))
                    for value, factors in terms
                )
            )

        def product(factors: list[Any]) -> Any:
            return sympy.Mul(*(polynomial(base) ** power for base, power in factors))

        return sympy.Add(*map(product, identity["terms"]))

    return [total(identity) for identity in json.loads(listed)]
