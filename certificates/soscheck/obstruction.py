"""The proof `no-proof` (section 6.4).

Denominators are positive, so rules D1, D2 and G1 apply Ẽ to numerators alone.
"""

from __future__ import annotations

from itertools import combinations_with_replacement

from .gram import check_semidefinite
from .limits import LOOP_STEPS, Budget
from .model import Fact, Obstruction, PolynomialStatement
from .polynomial import (
    ONE,
    Monomial,
    Polynomial,
    count_term_steps,
    multiply_factors,
    multiply_monomials,
    split_monomial,
)
from .rational import compute_max_bits
from .verdict import require


class Functional:
    """The linear map Ẽ."""

    def __init__(
        self, moments: list[int], variable_count: int, degree: int, budget: Budget
    ) -> None:
        # There are C(variables + degree, variables) monomials.
        count = 1
        for k in range(1, min(variable_count, degree) + 1):
            count = count * (max(variable_count, degree) + k) // k
            budget.check_size(count, "the list of monomials")
        require(len(moments) == count, "S3", f"there should be {count} moments")
        self.variables = variable_count
        self.budget = budget
        self.bits = compute_max_bits(moments)
        self.degree = degree if variable_count else 0
        budget.check_size(count * (1 + self.degree // 8), "the list of monomials")
        budget.charge_steps(count * count_term_steps(self.degree))
        self.values = {
            monomial: moments[index] for index, monomial in enumerate(self.list_monomials(degree))
        }

    def list_monomials(self, degree: int) -> list[Monomial]:
        """The monomials of at most this degree, in monomial order."""
        lengths = range(min(degree, self.degree) + 1)
        return [
            monomial
            for k in lengths
            for monomial in combinations_with_replacement(range(self.variables), k)
        ]

    def apply_to_multiples(self, polynomial: Polynomial, degree: int) -> dict[Monomial, int]:
        """Ẽ[p·m] times p's denominator, for each monomial m of at most this degree."""
        monomials = self.list_monomials(degree)
        count = len(monomials) * (1 + len(polynomial.terms))
        self.budget.charge_steps(count * count_term_steps(self.degree))
        self.budget.charge_products(count, self.bits, compute_max_bits(polynomial.terms.values()))
        return {
            m: sum(
                x * self.values[multiply_monomials(term, m)] for term, x in polynomial.terms.items()
            )
            for m in monomials
        }

    def apply_to_variables(self, polynomial: Polynomial) -> Polynomial:
        """Ẽ[p], as a polynomial in the coefficients of a program (section 11).

        The denominator is kept, since rule Q3 adds several such results.
        """
        count = len(polynomial.terms)
        self.budget.charge_steps(count * count_term_steps(polynomial.degree()))
        self.budget.charge_products(count, self.bits, compute_max_bits(polynomial.terms.values()))
        terms: dict[Monomial, int] = {}
        for monomial, numerator in polynomial.terms.items():
            variables, coefficients = split_monomial(monomial, self.variables)
            terms[coefficients] = terms.get(coefficients, 0) + numerator * self.values[variables]
        return Polynomial(
            {monomial: value for monomial, value in terms.items() if value}, polynomial.denominator
        )


def check_no_proof(
    proof: Obstruction, statement: PolynomialStatement, goal: Fact, budget: Budget
) -> None:
    """A `no-proof` proof: rule D1, rule G1 for each product, and rule D2."""
    functional = check_pseudo_distribution(
        proof, statement.hypotheses, len(statement.variables), goal.polynomial.degree(), budget
    )
    check_goal_separated(functional, goal)


def check_pseudo_distribution(
    proof: Obstruction,
    hypotheses: list[Fact],
    variable_count: int,
    goal_degree: int,
    budget: Budget,
) -> Functional:
    """Rules S3 and D1, and rule G1 for each product. Returns Ẽ."""
    functional = Functional(proof.moments, variable_count, max(proof.degree, goal_degree), budget)
    products = _list_products(proof, hypotheses, budget)
    check_equations_vanish(functional, hypotheses, proof.degree)
    polynomials = [fact.polynomial for fact in hypotheses]
    for index, (members, degree) in enumerate(products):
        product = multiply_factors(members, polynomials, ONE, budget)
        check_localised(
            functional, product, (proof.degree - degree) // 2, proof.kernels[index], budget
        )
    return functional


def _list_products(
    proof: Obstruction, hypotheses: list[Fact], budget: Budget
) -> list[tuple[tuple[int, ...], int]]:
    """Rule S3: there is one list of kernel vectors for each product.

    Returns the sets I, each with d_I.
    """
    inequalities = [
        (k, fact.polynomial.degree())
        for k, fact in enumerate(hypotheses)
        if fact.relation in (">=", ">")
    ]
    max_factor_count = {"plain": 0, "putinar": 1, "products": len(inequalities)}[proof.form]
    products: list[tuple[tuple[int, ...], int]] = [((), 0)]
    # Extending the sets in the order in which they were found lists them by size, and then
    # lexicographically.
    next_index = 0
    while next_index < len(products) <= len(proof.kernels):
        members, degree = products[next_index]
        next_index += 1
        if len(members) < max_factor_count:
            budget.charge_steps(4 * LOOP_STEPS * len(inequalities))
            last = members[-1] if members else -1
            products += [
                ((*members, k), degree + d)
                for k, d in inequalities
                if k > last and degree + d <= proof.degree
            ]
    require(
        len(products) == len(proof.kernels),
        "S3",
        "there should be one list of kernel vectors for each product",
    )
    return products


def check_equations_vanish(functional: Functional, hypotheses: list[Fact], degree: int) -> None:
    """Rule D1: Ẽ[e·m] = 0 for each equation e and each monomial m of degree at most D − deg e."""
    for index, (polynomial, relation) in enumerate(hypotheses):
        if relation == "=":
            values = functional.apply_to_multiples(
                polynomial, degree - polynomial.degree()
            ).values()
            require(
                not any(values), "D1", f"Ẽ does not vanish on the multiples of hypothesis {index}"
            )


def check_localised(
    functional: Functional,
    product: Polynomial,
    half_degree: int,
    kernel: list[list[int]],
    budget: Budget,
) -> None:
    """Rule G1, for the matrix of the Ẽ[h_I·m·m′]."""
    basis = functional.list_monomials(half_degree)
    budget.reserve_matrix(len(basis))
    budget.check_size(len(basis) ** 2 // 2, "a moment matrix")
    budget.charge_steps(len(basis) ** 2 * count_term_steps(len(basis[-1])) // 2)
    values = functional.apply_to_multiples(product, 2 * half_degree)
    lower = [
        [values[multiply_monomials(m, other)] for other in basis[: i + 1]]
        for i, m in enumerate(basis)
    ]
    check_semidefinite(lower, kernel, budget)


def check_goal_separated(functional: Functional, goal: Fact) -> None:
    """Rule D2: Ẽ[g] < 0, or for a goal with `=`, Ẽ[g] ≠ 0."""
    value = functional.apply_to_multiples(goal.polynomial, 0)[()]
    require(value != 0 if goal.relation == "=" else value < 0, "D2", "Ẽ does not separate the goal")
