import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import sympy

import soscert

x, y = sympy.symbols("x y")


def test_a_lyapunov_function_is_found_and_its_identities_hold():
    program = soscert.Program([x, y])
    V = program.add_polynomial("V", degrees=range(2, 5))
    derivative = V.diff(x) * (-x + y**3) + V.diff(y) * (-y - x * y**2)
    program.add_constraint(x**2 + y**2 <= V, assume=[x**2 + y**2 <= 1])
    program.add_constraint(derivative <= -(x**2 + y**2) / 10, assume=x**2 + y**2 <= 1)
    solution = pickle.loads(pickle.dumps(program.solve()))
    assert solution and sympy.expand(solution.get_value("V") - solution.get_value(V)) == 0
    blocks = [block for block in solution.gram_matrices if block.label == "constraint 0"]
    terms = (b.multiplier * (np.array(b.basis) @ b.matrix @ np.array(b.basis)) for b in blocks)
    assert sympy.expand(sum(terms) - solution.get_value(V) + x**2 + y**2) == 0
    assert soscert.verify(solution, program.to_text()).claim == "feasible"
    with pytest.raises(soscert.Rejected):
        soscert.verify(solution, program.to_text().replace("<= 1", "<= 2"))


def test_objectives_matrices_and_signs_of_symbols():
    z = sympy.Symbol("end", nonnegative=True)
    program = soscert.Program([z])
    t = program.add_scalar("t")
    program.add_constraint(sympy.Matrix([[t, z], [z, t]]), assume=z <= 2)
    solution = program.solve(minimize=t)
    assert 2 <= solution.objective < 2.00001 and solution.get_value(t) == solution.objective
    assert program.solve(maximize=t).summary["cut_short"]


def test_a_bound_has_a_pseudo_expectation_at_its_minimiser():
    solution = soscert.solve_program("vars x; unknown t; require (x - 3)^2 + 1 >= t; maximize t")
    assert solution.pseudo_expectation(x) == pytest.approx(3, abs=1e-2)


def test_a_program_with_no_proof_has_no_values():
    solution = soscert.solve_program("vars x; unknown t; require t*x - 1 >= 0")
    assert solution.claim == "no-proof" and not solution and solution.objective is None
    assert solution.pseudo_expectation(x) == 0
    with pytest.raises(soscert.InputError):
        solution.get_value("t")


@pytest.mark.parametrize(
    "misuse",
    [
        lambda program, t: program.add_constraint(t >= y),
        lambda program, t: program.add_constraint(t >= 1 / x),
        lambda program, t: program.add_constraint(t == x),
        lambda program, t: program.add_constraint(t >= 0.1 * x),
        lambda program, t: program.add_constraint(sympy.Or(t >= x, t <= x**2)),
        lambda program, t: program.add_scalar("t"),
        lambda program, t: program.add_scalar("a; require"),
        lambda program, t: program.add_polynomial("p"),
        lambda program, t: program.solve(minimize=t, maximize=t),
    ],
)
def test_misuse_is_refused(misuse):
    program = soscert.Program([x])
    with pytest.raises(soscert.InputError):
        misuse(program, program.add_scalar("t"))


def test_maximize_bounds_a_supremum():
    result = soscert.maximize(x * y, assume=x**2 + y**2 <= 1)
    assert result.lower <= Fraction(1, 2) <= result.upper < 0.50001
    assert soscert.verify(result, x * y, assume=x**2 + y**2 <= 1).upper == result.upper
    with pytest.raises(soscert.Rejected):
        soscert.verify(result, "minimize -x*y", assume="x^2 + y^2 <= 1")


def test_given_gram_matrices_are_rounded():
    noise = 1e-7 * np.array([[1, -2], [3, 1]])
    definite = ([1, x], np.array([[2, 1], [1, 3]]) + noise)
    proof = soscert.certify_gram_matrices(3 * x**2 + 2 * x + 2 > 0, [definite])
    assert proof and np.allclose(proof.gram_matrices[-1].to_numpy()[1], [1, 3])
    singular = ([1, x], np.array([[1, -1], [-1, 1]]) + noise)
    assert soscert.certify_gram_matrices(x**2 + 1 >= 2 * x, [singular])
    terms = [([x - y], [[0.5000001]]), ([1], [[0.4999999]], 2 - x**2 - y**2)]
    assert soscert.certify_gram_matrices(x * y <= 1, terms, assume=x**2 + y**2 <= 2)
    assert soscert.certify_gram_matrices(x * y <= 1, terms[:1], assume=sympy.Eq(x**2 + y**2, 2))
    with pytest.raises(soscert.InputError, match="three digits"):
        soscert.certify_gram_matrices(x**2 + 5 >= 2 * x, [singular])
    with pytest.raises(soscert.Undecided):
        soscert.certify_gram_matrices(x**2 + 1 >= 4 * x, [([1, x], [[1, -2], [-2, 1]])])


def test_a_given_pseudo_distribution_is_rounded():
    moments = {1: 1.0, x: 0.4999999, x**2: 0.25}
    result = soscert.certify_pseudo_distribution(x**2 >= x, moments, degree=2)
    assert result.claim == "no-proof" and abs(result.pseudo_expectation(x) - 0.5) < 0.01
    with pytest.raises(soscert.Undecided):
        soscert.certify_pseudo_distribution(x**2 >= x, lambda m: sympy.S(m).subs(x, 2), degree=2)


def test_gram_matrices_are_exported_as_arrays(tmp_path):
    path = tmp_path / "gram.npz"
    arguments = ["export", "x^2 + x + 1 >= 0", "--to", "gram", "-o", str(path)]
    subprocess.run([sys.executable, "-m", "soscert", *arguments], check=True)
    arrays = np.load(path)
    terms = []
    for index in range(len(arrays["identity"])):
        basis = np.array([sympy.sympify(text) for text in arrays[f"basis_{index}"].tolist()])
        matrix = np.vectorize(sympy.Rational)(arrays[f"exact_{index}"].astype(object))
        assert np.allclose(matrix.astype(float), arrays[f"matrix_{index}"])
        terms.append(sympy.sympify(str(arrays[f"multiplier_{index}"])) * (basis @ matrix @ basis))
    assert len(terms) > 1 and sympy.expand(sum(terms)) == 0
