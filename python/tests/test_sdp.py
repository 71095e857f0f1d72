from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse

import soscert


def test_the_largest_eigenvalue_is_enclosed(tmp_path):
    matrix = np.array([[2.0, 1.0], [1.0, 2.0]])
    dense = soscert.solve_sdp([1], [matrix, np.eye(2)])
    assert dense.lower <= 3 <= dense.upper and dense.upper - dense.lower < 1e-8
    sparse = soscert.solve_sdp([1], [scipy.sparse.csr_array(matrix), scipy.sparse.eye_array(2)])
    assert sparse.to_bytes() == dense.to_bytes()
    path = tmp_path / "program.dat-s"
    path.write_text(dense.to_sdpa())
    assert soscert.solve_sdp(path).to_bytes() == dense.to_bytes()
    assert soscert.verify(dense, str(path)).claim == "bounds"


def test_blocks_may_be_diagonal_and_exact():
    third = np.array([Fraction(1, 3)], dtype=object)
    result = soscert.solve_sdp([1], [[-np.eye(2), third], [np.eye(2), np.ones(1)]])
    assert result.lower <= Fraction(1, 3) <= result.upper < 0.3334
    assert soscert.solve_sdp([0], [np.ones(2), np.array([1, -1])]).claim == "primal-infeasible"


@pytest.mark.parametrize(
    "matrices",
    [
        None,
        [np.eye(2)],
        [np.eye(2), np.eye(3)],
        [np.eye(2), np.triu(np.ones((2, 2)))],
        [np.eye(2), np.full((2, 2), np.nan)],
        [np.eye(2), [[1, 0], [0, 1]]],
    ],
)
def test_invalid_matrices_are_refused(matrices):
    with pytest.raises(soscert.InputError):
        soscert.solve_sdp([1], matrices)


def test_a_solution_in_arrays_is_certified_and_a_gap_is_reached():
    matrices = [np.array([[0, -1], [-1, 1]]), np.eye(2)]
    given = soscert.solve_sdp([1], matrices, solution=([2.0], np.eye(2) / 2))
    assert given.upper == 2 and 0.4999 < given.lower <= 0.5
    result = soscert.solve_sdp([1], matrices, solution=([2.0], np.eye(2) / 2), gap=1e-30)
    assert result.lower**2 - result.lower < 1 < result.upper**2 - result.upper
    assert result.upper - result.lower < 2e-30
