"""Exact arithmetic on the sparse symmetric matrices of a semidefinite program (section 10)."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from .definite import is_definite
from .limits import LOOP_STEPS, Budget, count_words
from .model import SdpEntries
from .rational import compute_common_denominator, compute_max_bits, sum_quotients

# The (row, column) of an entry of a lower triangle.
Position = tuple[int, int]

# The nonempty rows of a sparse matrix, each as its (column, value) pairs.
SparseRows = dict[int, list[tuple[int, int]]]

# The steps charged for one update of a dictionary entry.
UPDATE_STEPS = 4 * LOOP_STEPS

# A dictionary entry, with its key, counts as this many numbers.
ENTRY_SIZE = 2


class ScaledMatrix(NamedTuple):
    """A symmetric matrix, as the nonzero numerators of its lower triangle over one denominator."""

    numerators: dict[Position, int]
    denominator: int


class SizeCounter:
    """The size of a derived object that is built in parts. Long numbers count by their length."""

    def __init__(self, description: str, budget: Budget) -> None:
        self.description = description
        self.budget = budget
        self.size = 0

    def reserve_numbers(self, count: int, bits: int) -> None:
        """Add `count` numbers of length `bits`, and decline if the total exceeds the limit."""
        self.size += count * (ENTRY_SIZE + count_words(bits) // 8)
        self.budget.check_size(self.size, self.description)


def scale_to_integers(entries: SdpEntries, counter: SizeCounter, budget: Budget) -> ScaledMatrix:
    """The matrix with these `entries`, over their least common denominator."""
    denominator = compute_common_denominator((x.denominator for _, _, x in entries), budget)
    entry_bits = compute_max_bits(abs(x.numerator) | x.denominator for _, _, x in entries)
    counter.reserve_numbers(len(entries), denominator.bit_length() + entry_bits)
    budget.charge_products(2 * len(entries), denominator.bit_length(), entry_bits)
    return ScaledMatrix(
        {(i, j): x.numerator * (denominator // x.denominator) for i, j, x in entries}, denominator
    )


def transpose_columns(columns: Iterable[Iterable[tuple[int, int]]]) -> SparseRows:
    """The rows of the matrix whose `columns` list (row, value) pairs."""
    rows: SparseRows = {}
    for column, entries in enumerate(columns):
        for row, value in entries:
            rows.setdefault(row, []).append((column, value))
    return rows


def restrict_to_face(
    matrix: ScaledMatrix, face: SparseRows, face_bits: int, counter: SizeCounter, budget: Budget
) -> ScaledMatrix:
    """VᵀFV, where F is `matrix`, and V has the rows `face` with entries of at most `face_bits`."""
    rows: SparseRows = {}
    for (i, j), value in matrix.numerators.items():
        if i in face and j in face:
            rows.setdefault(i, []).append((j, value))
            if i != j:
                rows.setdefault(j, []).append((i, value))
    matrix_bits = compute_max_bits(matrix.numerators.values())
    sums: dict[Position, int] = {}
    for i, entries in rows.items():
        product_count = sum(len(face[j]) for j, _ in entries)
        budget.charge_steps(UPDATE_STEPS * product_count)
        budget.charge_products(product_count, matrix_bits, face_bits)
        # Row i of FV. Its size is at most that of V times the length of an entry of F.
        budget.check_size(
            product_count * (count_words(matrix_bits) // 8), "a row of long numbers in a product"
        )
        product_row: dict[int, int] = {}
        for j, value in entries:
            for column, weight in face[j]:
                product_row[column] = product_row.get(column, 0) + value * weight
        product_count = len(face[i]) * len(product_row)
        # About half of these products are distinct entries of the lower triangle.
        budget.check_size(ENTRY_SIZE * product_count // 2, counter.description)
        budget.charge_steps(UPDATE_STEPS * product_count)
        budget.charge_products(product_count, matrix_bits + face_bits, face_bits)
        for row, weight in face[i]:
            counter.reserve_numbers(
                sum(column <= row and (row, column) not in sums for column in product_row),
                matrix_bits + 2 * face_bits,
            )
            for column, value in product_row.items():
                if column <= row:
                    sums[row, column] = sums.get((row, column), 0) + weight * value
    return ScaledMatrix({position: x for position, x in sums.items() if x}, matrix.denominator)


def combine_matrices(terms: Iterable[tuple[Fraction, ScaledMatrix]], budget: Budget) -> SdpEntries:
    """The nonzero entries of Σ coefficient·matrix over `terms`."""
    counter = SizeCounter("a linear combination of matrices", budget)
    quotients: dict[Position, list[tuple[int, int]]] = {}
    for coefficient, matrix in terms:
        if not coefficient:
            continue
        count = len(matrix.numerators)
        coefficient_bits = (abs(coefficient.numerator) | coefficient.denominator).bit_length()
        matrix_bits = compute_max_bits([matrix.denominator, *matrix.numerators.values()])
        counter.reserve_numbers(count, coefficient_bits + matrix_bits)
        budget.charge_steps(4 * UPDATE_STEPS * count)
        budget.charge_products(count + 1, coefficient_bits, matrix_bits)
        numerator, denominator = coefficient.numerator, coefficient.denominator * matrix.denominator
        for position, value in matrix.numerators.items():
            quotients.setdefault(position, []).append((numerator * value, denominator))
    budget.charge_steps(20 * UPDATE_STEPS * len(quotients))
    return [
        (i, j, total)
        for (i, j), parts in quotients.items()
        if (total := sum_quotients(parts, budget))
    ]


def extract_scaled_columns(
    entries: Mapping[Position, Fraction], indices: Container[int], budget: Budget
) -> SparseRows:
    """The columns with these `indices` of the symmetric matrix with lower triangle `entries`.

    Each column lists (row, value) pairs. Each row is multiplied by its least common denominator,
    which preserves the kernel.
    """
    budget.charge_steps(4 * UPDATE_STEPS * len(entries))
    rows: dict[int, SdpEntries] = {}
    for (i, j), value in entries.items():
        if j in indices:
            rows.setdefault(i, []).append((i, j, value))
        if i != j and i in indices:
            rows.setdefault(j, []).append((j, i, value))
    budget.charge_steps(10 * UPDATE_STEPS * len(rows))
    counter = SizeCounter("the columns that multiply the kernel vectors", budget)
    columns: SparseRows = {}
    for row in rows.values():
        for (i, j), numerator in scale_to_integers(row, counter, budget).numerators.items():
            columns.setdefault(j, []).append((i, numerator))
    return columns


def is_kernel_vector(
    columns: SparseRows, vector: Sequence[tuple[int, int]], budget: Budget
) -> bool:
    """Whether the matrix with these `columns` maps `vector`, as (row, value) pairs, to 0."""
    terms = [(columns[j], weight) for j, weight in vector if j in columns]
    product_count = sum(len(column) for column, _ in terms)
    budget.charge_steps(UPDATE_STEPS * (2 * product_count + len(vector) + 10))
    matrix_bits = compute_max_bits(x for column, _ in terms for _, x in column)
    vector_bits = compute_max_bits(weight for _, weight in terms)
    budget.charge_products(product_count, matrix_bits, vector_bits)
    product = {i: 0 for column, _ in terms for i, _ in column}
    counter = SizeCounter("the product of a matrix and a kernel vector", budget)
    counter.reserve_numbers(len(product), matrix_bits + vector_bits)
    for column, weight in terms:
        for i, value in column:
            product[i] += value * weight
    return not any(product.values())


def compute_squared_norm(matrix: ScaledMatrix, budget: Budget) -> int:
    """The squared Frobenius norm of the numerators of `matrix`."""
    bits = compute_max_bits(matrix.numerators.values())
    budget.charge_products(2 * len(matrix.numerators), bits, bits)
    return sum(x * x * (1 if i == j else 2) for (i, j), x in matrix.numerators.items())


def build_gram_matrix(matrices: Sequence[ScaledMatrix], budget: Budget) -> dict[Position, int]:
    """The nonzero inner products of the numerators of `matrices`, as a lower triangle."""
    occurrences: dict[Position, list[tuple[int, int]]] = {}
    counter = SizeCounter("the Gram matrix of the equations", budget)
    gram: dict[Position, int] = {}
    max_bits = 0
    for s, matrix in enumerate(matrices):
        bits = compute_max_bits(matrix.numerators.values())
        max_bits = max(max_bits, bits)
        product_count = 0
        for position, value in matrix.numerators.items():
            occurrences.setdefault(position, []).append((s, value))
            product_count += len(occurrences[position])
        budget.charge_steps(LOOP_STEPS * product_count + 2 * UPDATE_STEPS * len(matrix.numerators))
        budget.charge_products(product_count, bits, max_bits)
        budget.check_size(
            min(product_count, s + 1) * (count_words(bits + max_bits) // 8), counter.description
        )
        row: dict[int, int] = {}
        for (i, j), value in matrix.numerators.items():
            weighted = value if i == j else 2 * value
            for t, other in occurrences[i, j]:
                row[t] = row.get(t, 0) + weighted * other
        counter.reserve_numbers(len(row), compute_max_bits(row.values()))
        budget.charge_steps(4 * UPDATE_STEPS * len(row))
        gram.update(((s, t), x) for t, x in row.items() if x)
    return gram


def split_components(positions: Iterable[Position]) -> Iterator[list[Position]]:
    """The `positions`, grouped by connected component of the graph whose edges they are."""
    edges = list(positions)
    parents = {index: index for edge in edges for index in edge}

    def find_root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for i, j in edges:
        parents[find_root(i)] = find_root(j)
    components: dict[int, list[Position]] = {}
    for edge in edges:
        components.setdefault(find_root(edge[0]), []).append(edge)
    return iter(components.values())


def is_component_definite(entries: Mapping[Position, int], budget: Budget) -> bool:
    """Whether the matrix with these `entries` is shown definite on the indices that they use."""
    indices = sorted({index for position in entries for index in position})
    if any(entries.get((index, index), 0) <= 0 for index in indices):
        return False
    side = len(indices)
    if side == 1:
        return True
    budget.reserve_matrix(side)
    budget.check_size(side**2 // 8, "a connected component of a matrix")
    local_indices = {index: local_index for local_index, index in enumerate(indices)}
    lower = [[0] * (i + 1) for i in range(side)]
    for (i, j), value in entries.items():
        lower[local_indices[i]][local_indices[j]] = value
    return is_definite(lower, budget)
