"""What an exact or stable claim needs of empty slices and of folded axes: rules E0 and E7 (section
5.4).
"""

from __future__ import annotations

from math import prod

from .limits import Budget
from .model import TensorStatement, Term
from .rational import compute_max_bits
from .tensor import Problem
from .verdict import require


def find_occupied_indices(statement: TensorStatement) -> list[set[int]]:
    """For each axis, the indices that some entry has."""
    return [
        {position[axis] for position, _ in statement.entries}
        for axis in range(len(statement.shape))
    ]


def _count_occupied_indices(statement: TensorStatement) -> list[list[int]]:
    """For each role, the number of occupied indices on each of its axes."""
    occupied = find_occupied_indices(statement)
    return [[len(occupied[axis]) for axis in axes] for axes in statement.get_role_axes()]


def check_empty_slices(declared: list[int] | None, problem: Problem) -> None:
    """Rule E0: the unoccupied indices are as many as declared, and no other slice of a role is left
    out.
    """
    statement = problem.statement
    empty_counts = [
        statement.shape[axis] - len(indices)
        for axis, indices in enumerate(find_occupied_indices(statement))
    ]
    if declared is None:
        require(not any(empty_counts), "E0", "a slice holds no entry")
    else:
        require(
            declared == empty_counts,
            "E0",
            "empty_slices does not count the slices that hold no entry",
        )
    has_all_slices = problem.sides == [
        prod(counts) for counts in _count_occupied_indices(statement)
    ]
    require(
        has_all_slices,
        "E0",
        "a slice of the folded tensor holds no entry, though each of its indices is occupied",
    )


def check_terms_unfold(terms: list[Term], problem: Problem, budget: Budget) -> None:
    """Rule E7: every vector is an outer product over its role's axes. Rules E0 and S3 hold."""
    for role, counts in enumerate(_count_occupied_indices(problem.statement)):
        lengths = [count for count in counts if count > 1]
        if terms and len(lengths) > 1:
            require(
                problem.sides[2] > 1,
                "E7",
                "a role of a matrix has two axes with more than one occupied index",
            )
            for vector in (term.vectors[role] for term in terms):
                budget.charge_products(
                    4 * len(vector), compute_max_bits(vector), compute_max_bits(vector)
                )
                require(
                    is_outer_product(vector, lengths),
                    "E7",
                    "a term is not an outer product over all the axes",
                )


def is_outer_product(vector: list[int], lengths: list[int]) -> bool:
    """Whether a nonzero array of this shape, in lexicographic order, has rank one."""
    for length in lengths[:-1]:
        width = len(vector) // length
        pivot = next(index for index, x in enumerate(vector) if x)
        column = pivot % width
        row = vector[pivot - column : pivot - column + width]
        for index, x in enumerate(vector):
            offset = index % width
            if x * row[column] != vector[index - offset + column] * row[offset]:
                return False
        vector = row
    return True
