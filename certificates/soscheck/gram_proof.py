"""Explicit Gram matrices, and the proof `exact-gram` (section 5.5)."""

from __future__ import annotations

from fractions import Fraction
from itertools import combinations, combinations_with_replacement

from .definite import is_definite
from .folding import check_empty_slices, check_terms_unfold
from .gram import check_gram_shape, expand_sum_of_squares
from .limits import Budget
from .model import GramProof, KernelRecovery, Term
from .polynomial import Polynomial, combine_linearly, multiply
from .rational import compute_max_bits, dot, inner_product, reduce_fraction
from .tensor import (
    Problem,
    bound_weight_sum_above,
    check_data_matched,
    check_terms,
    evaluate_outer_product,
)
from .verdict import require


def check_exact_gram(proof: KernelRecovery, problem: Problem, budget: Budget) -> None:
    """An `exact-gram` proof: rules E0, E1, E7 and K1 to K4."""
    check_empty_slices(None, problem)
    check_terms(proof.terms, problem.sides)
    check_data_matched(proof.terms, problem.positions, problem.values, budget)
    check_terms_unfold(proof.terms, problem, budget)
    check_tight(proof, extract_gram_tensor(proof.gram, problem, budget), problem, budget)
    check_independent(proof.terms, problem, budget)


def extract_gram_tensor(proof: GramProof, problem: Problem, budget: Budget) -> list[Fraction]:
    """The tensor T on Ω that a `GramProof` gives, by rules G1, K1 and K2."""
    check_bases(proof, problem)
    for block in proof.blocks:
        check_gram_shape(block)
    return check_identity(
        [expand_sum_of_squares(block, budget) for block in proof.blocks],
        proof.sphere,
        problem,
        budget,
    )


def _get_variable_ranges(problem: Problem) -> tuple[range, range, range]:
    n1, n2, n3 = problem.sides
    return range(n1), range(n1, n1 + n2), range(n1 + n2, n1 + n2 + n3)


def check_bases(proof: GramProof, problem: Problem) -> None:
    """Rule K1: the first block has the program's basis, and the rest stays within the program's
    degree.
    """
    require(bool(proof.blocks), "K1", "there should be a first block")
    n1, n2, n3 = problem.sides
    xs, ys, zs = _get_variable_ranges(problem)
    basis = proof.blocks[0].basis
    is_quartic = problem.statement.degree == 4
    side = n2 * n3 + (n1 if is_quartic else n1 * n2 * (n2 + 1) // 2)
    require(len(basis) == side, "K1", f"the first block should have side {side}")
    monomials: list[tuple[int, ...]] = [(y, z) for y in ys for z in zs]
    if is_quartic:
        monomials[:0] = [(x,) for x in xs]
        require(
            len(proof.blocks) == 1 and not proof.sphere.terms,
            "K1",
            "degree 4 has one block, and no sphere",
        )
    else:
        monomials += [(x, *pair) for x in xs for pair in combinations_with_replacement(ys, 2)]
        require(
            problem.sides == problem.compute_full_sides(),
            "K1",
            "at degree 6 every slice should hold an entry",
        )
        degree_limits = [(proof.sphere, 4)] + [
            (element, 3) for block in proof.blocks[1:] for element in block.basis
        ]
        is_within_limits = all(
            part.degree() <= degree and part.has_variables_below(n1 + n2 + n3)
            for part, degree in degree_limits
        )
        require(
            is_within_limits,
            "K1",
            "a further block or the sphere goes beyond the program's degree or variables",
        )
    expected = [Polynomial({monomial: 1}) for monomial in monomials]
    require(basis == expected, "K1", "the first block does not have the program's basis")


def check_identity(
    squares: list[Polynomial], sphere: Polynomial, problem: Problem, budget: Budget
) -> list[Fraction]:
    """Rule K2: the objective less the squares is 2T(x, y, z), for a tensor T on Ω, which is
    returned.
    """
    xs, ys, zs = _get_variable_ranges(problem)
    parts = [(1, Polynomial({(x, x): 1 for x in xs})), *((-1, square) for square in squares)]
    if problem.statement.degree == 4:
        parts.append((1, Polynomial({(y, y, z, z): 1 for y in ys for z in zs})))
    else:
        constraint = Polynomial({(): -1, **{(y, y): 1 for y in ys}})
        parts += [
            (1, Polynomial({(z, z): 1 for z in zs})),
            (-1, multiply(sphere, constraint, budget)),
        ]
    remainder = combine_linearly(parts, budget)
    observed = [(xs[a], ys[b], zs[c]) for a, b, c in problem.positions]
    require(
        remainder.terms.keys() <= set(observed),
        "K2",
        "the identity leaves a monomial that is not an observed position",
    )
    return [
        reduce_fraction(remainder.terms.get(monomial, 0), 2 * remainder.denominator, budget)
        for monomial in observed
    ]


def check_tight(
    proof: KernelRecovery, tensor: list[Fraction], problem: Problem, budget: Budget
) -> None:
    """Rule K3: ⟨T, y⟩ ≥ Σλᵢ, and the first block lists at most r kernel vectors."""
    is_attained = inner_product(tensor, problem.values, budget) >= bound_weight_sum_above(
        proof.terms, budget
    )
    require(is_attained, "K3", "⟨T, y⟩ falls short of Σλᵢ")
    is_kernel_small = len(proof.gram.blocks[0].kernel) <= len(proof.terms)
    require(is_kernel_small, "K3", "the first block lists more kernel vectors than there are terms")


def check_independent(terms: list[Term], problem: Problem, budget: Budget) -> None:
    """Rule K4: the vᵢ are independent, no two wᵢ are parallel, the terms are independent on Ω."""
    ys, zs = [term.vectors[1] for term in terms], [term.vectors[2] for term in terms]
    require(
        len(ys) <= problem.sides[1] and _are_independent(ys, budget),
        "K4",
        "the y vectors are not shown independent",
    )
    bits = max(map(compute_max_bits, zs), default=0)
    budget.charge_products(2 * len(zs) ** 2 * (problem.sides[2] + 2), bits, bits)
    has_parallel_pair = any(
        dot(first, second) ** 2 == dot(first, first) * dot(second, second)
        for first, second in combinations(zs, 2)
    )
    require(not has_parallel_pair, "K4", "two z vectors are parallel")
    budget.check_size(len(terms) * len(problem.positions), "the terms' entries")
    entries = [evaluate_outer_product(term, problem.positions, budget) for term in terms]
    require(
        _are_independent(entries, budget),
        "K4",
        "the terms are not shown independent on the observed positions",
    )


def _are_independent(vectors: list[list[int]], budget: Budget) -> bool:
    budget.reserve_matrix(len(vectors))
    bits = max(map(compute_max_bits, vectors), default=0)
    budget.charge_products(len(vectors) * sum(map(len, vectors)), bits, bits)
    return is_definite(
        [[dot(x, y) for y in vectors[: i + 1]] for i, x in enumerate(vectors)], budget
    )
