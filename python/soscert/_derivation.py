"""The Gram matrices of a proof about polynomials (SPEC sections 6.2, 6.3 and 11). This is imported
only when SymPy is in use.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from ._gram import GramMatrix, decode_matrix
from ._numbers import parse_number
from ._polynomials import decode_polynomial, resolve_symbols

NEGATED_RELATIONS = {">=": ">", ">": ">=", "=": "!=", "!=": "="}


@dataclass(frozen=True)
class Fact:
    """A SymPy polynomial, and its relation to 0."""

    polynomial: Any
    relation: str

    def negate(self) -> Fact:
        sign = -1 if self.relation in (">=", ">") else 1
        return Fact(sign * self.polynomial, NEGATED_RELATIONS[self.relation])


def decode_fact(fact: Any, variables: Sequence[Any]) -> Fact:
    return Fact(decode_polynomial(fact["polynomial"], variables), fact["relation"])


def evaluate_constant(product: Any) -> Fraction | None:
    """Return b^T M b for a product of a `Contradiction`, or None unless b is constant."""
    basis = product["gram"]["basis"]
    if any(monomial for terms, _ in basis for _, monomial in terms):
        return None
    constants = [decode_polynomial(item, []) for item in basis]
    vector = np.array([Fraction(int(value.p), int(value.q)) for value in constants], dtype=object)
    return Fraction(vector @ decode_matrix(product["gram"]) @ vector)


def list_contradiction_matrices(
    contradiction: Any, facts: Sequence[Fact], goal_index: int, variables: Sequence[Any], label: str
) -> list[GramMatrix]:
    """Solve the identity of `contradiction` for one term, and return the others.

    That term is a constant times the negated goal `facts[goal_index]` if there is one, and
    otherwise the positive term.
    """
    margin = parse_number(contradiction["margin"])
    strict_indices = [
        index
        for index in contradiction["strict"]
        for _ in range(2 if facts[index].relation == "!=" else 1)
    ]
    # Each term has its fact indices, its basis and its matrix.
    terms = [(strict_indices, [sympy.Integer(1)], np.array([[margin]], dtype=object))]
    solved_index, divisor = 0, margin
    for product in contradiction["products"]:
        gram = product["gram"]
        if not gram["basis"]:
            continue
        is_goal_term = product["facts"] == [goal_index] and terms[solved_index][0] != [goal_index]
        if is_goal_term and (constant := evaluate_constant(product)):
            solved_index, divisor = len(terms), constant
        basis = [decode_polynomial(item, variables) for item in gram["basis"]]
        terms.append((product["facts"], basis, decode_matrix(gram)))

    def multiply_facts(indices: Sequence[int]) -> Any:
        return sympy.Mul(*(facts[index].polynomial for index in indices))

    target = -multiply_facts(terms.pop(solved_index)[0])
    return [
        GramMatrix(basis, matrix / divisor, multiply_facts(indices), label, target)
        for indices, basis, matrix in terms
    ]


def iter_argument_matrices(
    statement: Any,
    argument: Any,
    lemmas: Sequence[Any],
    symbols: Mapping[str, Any],
    name: str | None = None,
    lower: Fraction | None = None,
) -> Iterator[GramMatrix]:
    """Yield the matrices of each step of `argument`, and then those of its conclusion.

    `name` labels a lemma or a constraint. `lower` is the bound if `statement` asks for a minimum.
    """
    variables = resolve_symbols(statement["variables"], symbols)
    if lower is None:
        goal = decode_fact(statement["goal"]["prove"], variables)
    else:
        goal = Fact(decode_polynomial(statement["goal"]["minimize"], variables) - lower, ">=")
    facts = [*(decode_fact(fact, variables) for fact in statement["hypotheses"]), goal.negate()]
    for index, step in enumerate(argument["steps"]):
        if deduction := step.get("deduce"):
            fact = decode_fact(deduction["fact"], variables)
            yield from list_contradiction_matrices(
                deduction["contradiction"],
                [*facts, fact.negate()],
                len(facts),
                variables,
                f"{name}, step {index}" if name else f"step {index}",
            )
        else:
            values = [decode_polynomial(item, variables) for item in step["use"]["substitution"]]
            fact = decode_fact(lemmas[step["use"]["lemma"]]["statement"]["goal"]["prove"], values)
        facts.append(fact)
    yield from list_contradiction_matrices(
        argument["conclusion"], facts, len(statement["hypotheses"]), variables, name or "conclusion"
    )


def list_gram_matrices(document: Any, symbols: Mapping[str, Any]) -> list[GramMatrix]:
    """Return the matrices of a certificate whose proof is `proved`, `minimum` or `feasible`."""
    ((kind, proof),) = document["proof"].items()
    derivation = proof["derivation"] if kind == "minimum" else proof
    lemmas = derivation["lemmas"]
    matrices: list[GramMatrix] = []
    for index, lemma in enumerate(lemmas):
        name = f"constraint {index}" if kind == "feasible" else f"lemma {lemma['name']}"
        matrices += iter_argument_matrices(
            lemma["statement"], lemma["argument"], lemmas, symbols, name
        )
    if kind != "feasible":
        lower = parse_number(proof["lower"]) if kind == "minimum" else None
        matrices += iter_argument_matrices(
            document["statement"]["polynomial"],
            derivation["argument"],
            lemmas,
            symbols,
            lower=lower,
        )
    return matrices
