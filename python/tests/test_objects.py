"""Gram matrices, pseudo-expectations and the arrays of a tensor certificate."""

import itertools
import json
import pickle
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy

import soscert

CERTIFICATES = Path(__file__).resolve().parents[2] / "certificates"
x, y = sympy.symbols("x y")
MOTZKIN = x**4 * y**2 + x**2 * y**4 + 1 - 3 * x**2 * y**2


class StubNative:
    """A native certificate that holds a JSON fragment and given numerical moments."""

    def __init__(self, statement, proof, moments=()):
        self.document = {"statement": statement, "proof": proof}
        self.moment_items = moments
        self.call_count = 0

    def json(self):
        return json.dumps(self.document).encode()

    def moments(self, settings):
        self.call_count += 1
        return json.dumps(self.moment_items)


def encode_polynomial(*terms):
    return [[[str(coefficient), monomial] for coefficient, monomial in terms], "1"]


def encode_fact(*terms):
    return {"polynomial": encode_polynomial(*terms), "relation": ">="}


def encode_product(facts, monomials, rows):
    basis = [encode_polynomial((1, monomial)) for monomial in monomials]
    return {"facts": facts, "gram": {"basis": basis, "denominator": "1", "rows": rows}}


def encode_lemma(hypotheses, goal, margin, strict, products, steps=()):
    conclusion = {"margin": margin, "strict": strict, "products": products, "multiples": []}
    return {
        "name": "unused",
        "statement": {"variables": ["x"], "hypotheses": hypotheses, "goal": {"prove": goal}},
        "argument": {"steps": steps, "conclusion": conclusion},
    }


def expand_quadratic_form(block):
    return sympy.Add(
        *(
            sympy.expand(block.basis[row] * block.basis[column] * value)
            for (row, column), value in np.ndenumerate(block.matrix)
            if value
        )
    )


def compute_residual(blocks):
    """Return the target of `blocks` less the sum of their terms."""
    total = sum(block.multiplier * expand_quadratic_form(block) for block in blocks)
    return sympy.expand(blocks[0].target - total)


def check_squares(block):
    assert all(isinstance(value, Fraction) for value in block.matrix.flat)
    assert (block.matrix == block.matrix.T).all()
    assert all(isinstance(weight, Fraction) and weight > 0 for weight, _ in block.squares)
    total = sum(weight * root**2 for weight, root in block.squares)
    assert sympy.expand(total - expand_quadratic_form(block)) == 0


def complete_rank_one(*vectors):
    truth = np.array(1)
    for vector in vectors:
        truth = np.multiply.outer(truth, vector)
    mask = np.ones(truth.shape, dtype=bool)
    mask.flat[0] = False
    return truth, mask, soscert.complete(truth, mask=mask)


def evaluate_entry(expectation, position):
    factors = (
        vector[tuple(position[axis] for axis in axes)]
        for vector, axes in zip(expectation.vectors, expectation.axes)
    )
    return expectation(sympy.Mul(*factors))


@pytest.mark.parametrize(
    ("goal", "assume", "expected_target"),
    [
        (x**2 + y**2 >= 2 * x * y, [], (x - y) ** 2),
        (x + y <= 2, [x**2 + y**2 <= 1], 2 - x - y),
        (x**2 + 1 > x, [], x**2 + 1 - x),
        (x**3 + x > 0, [x > 0], x**3 + x),
        (MOTZKIN >= 0, [], MOTZKIN),
        (sympy.false, [x >= 1, x <= 0], -1),
    ],
)
def test_gram_matrices_sum_to_the_goal(goal, assume, expected_target):
    blocks = soscert.prove(goal, assume).gram_matrices
    assert {block.label for block in blocks} == {"conclusion"}
    assert sympy.expand(blocks[0].target - expected_target) == 0
    assert compute_residual(blocks) == 0
    for block in blocks:
        check_squares(block)
        assert block.to_numpy().dtype == np.float64


def test_residual_is_a_multiple_of_the_equation():
    blocks = soscert.prove(x + y <= 2, sympy.Eq(x**2 + y**2, 1)).gram_matrices
    assert blocks[0].target == 2 - x - y
    assert sympy.rem(compute_residual(blocks), x**2 + y**2 - 1, x) == 0


def test_each_step_has_a_separate_identity():
    proof = soscert.prove(x / y + y / x >= 2, [x > 0, y > 0])
    first, second = sympy.symbols("_1 _2", real=True)
    identities = [
        list(blocks) for _, blocks in itertools.groupby(proof.gram_matrices, lambda b: b.label)
    ]
    assert len(identities) > 1 and identities[-1][0].label == "conclusion"
    for blocks in identities:
        residual = compute_residual(blocks)
        assert any(
            sympy.cancel(residual.subs({first: 1 / a, second: 1 / b})) == 0
            for a, b in [(x, y), (y, x)]
        )


def test_minimum_has_the_objective_less_its_bound():
    result = soscert.minimize(x**4 - 3 * x + 1)
    assert result.gram_matrices[0].target == x**4 - 3 * x + 1 - result.lower
    assert compute_residual(result.gram_matrices) == 0


def test_squares_skip_zero_pivots():
    factor = np.array([[0, 0], [1, 2], [2, 4], [1, 5]], dtype=object)
    block = soscert.GramMatrix([x, y, x * y, x**2], factor @ factor.T * Fraction(1, 3), 1, "", 0)
    assert len(block.squares) == 2
    check_squares(block)


def test_feasible_program_has_matrices_and_lazy_moments():
    square = encode_fact((1, [0, 0]))
    use = {"lemma": 0, "substitution": [encode_polynomial((1, []), (1, [0]))], "premises": []}
    lemmas = [
        encode_lemma([], square, "2", [0], [encode_product([], [[0]], [["2"]])]),
        # x + (x + 1)^2 >= 0 if x >= 0, by the first lemma.
        encode_lemma(
            [encode_fact((1, [0]))],
            encode_fact((1, []), (3, [0]), (1, [0, 0])),
            "3",
            [1],
            [encode_product([0], [[]], [["3"]]), encode_product([2], [[]], [["3"]])],
            [{"use": use}],
        ),
    ]
    item = {"variables": ["x"], "degree": 2, "moments": [[[], 1.0], [[0, 0], 0.25]]}
    native = StubNative({"program": {}}, {"feasible": {"lemmas": lemmas}}, [item, item])
    certificate = soscert.Certificate(native, {"x": x})
    blocks = certificate.gram_matrices
    assert [block.label for block in blocks] == ["constraint 0", "constraint 1", "constraint 1"]
    assert [block.multiplier for block in blocks] == [1, x, (x + 1) ** 2]
    assert compute_residual(blocks[:1]) == compute_residual(blocks[1:]) == 0
    assert native.call_count == 0

    expectation = pickle.loads(pickle.dumps(certificate.pseudo_expectations[1]))
    assert expectation((x + 1) ** 2) == 1.25
    assert expectation.moment_matrix(1).dtype == np.float64
    assert expectation.moment_matrix(1).tolist() == [[1, 0], [0, 0.25]]
    with pytest.raises(soscert.InputError, match="has 2 pseudo-expectations"):
        _ = certificate.pseudo_expectation
    assert native.call_count == 1


def test_obstructions_of_a_program_have_a_common_scale():
    obstructions = [{"degree": 0, "moments": ["1", "2"]}, {"degree": 0, "moments": ["3", "-8"]}]
    native = StubNative({"program": {"variables": ["x"]}}, {"program-no-proof": obstructions})
    first, second = soscert.Certificate(native).pseudo_expectations
    assert (first(1), first(x), second(1), second(x)) == (0.25, 0.5, 0.75, -2)
    assert first.degree == 1


def test_numerical_moments_locate_a_minimiser():
    result = soscert.minimize((x - 1) ** 2 + (y + 2) ** 2 + 3)
    expectation = result.pseudo_expectation
    assert [expectation(item) for item in (1, x, y)] == pytest.approx([1, 1, -2], abs=1e-2)


def test_no_proof_has_an_exact_pseudo_expectation():
    result = soscert.prove(MOTZKIN >= 0, degree=6, form="plain")
    expectation = result.pseudo_expectation
    assert (expectation.degree, expectation.variables, result.gram_matrices) == (6, [x, y], [])
    assert expectation(Fraction(1, 3)) == Fraction(1, 3)
    assert isinstance(expectation(MOTZKIN), Fraction) and expectation(MOTZKIN) < 0
    assert expectation(sympy.Poly(MOTZKIN)) == soscert.verify(result).pseudo_expectation(MOTZKIN)
    assert expectation(sympy.sqrt(2)) == pytest.approx(2**0.5)
    assert expectation.list_monomials(2) == [1, x, y, x**2, x * y, y**2]
    assert sympy.Matrix(expectation.moment_matrix(3)).is_positive_semidefinite
    assert expectation.moment_matrix([x, y + 1], 1 - x)[0, 1] == expectation((1 - x) * x * (y + 1))


def test_pseudo_expectation_refuses_invalid_arguments():
    expectation = soscert.verify(CERTIFICATES / "motzkin-no-plain-proof.json").pseudo_expectation
    for argument, message in [
        (x**7, "degree 7"),
        (sympy.Symbol("t"), "t is not one of"),
        (1 / x, "not a real polynomial"),
        (sympy.I * x, "not a real polynomial"),
        (x >= 0, "not a polynomial"),
        ("x", "not a SymPy expression"),
    ]:
        with pytest.raises(soscert.InputError, match=message):
            expectation(argument)
    for arguments, message in [
        ((4,), "degree 8"),
        ((3, x), "degree 7"),
        ((-1,), "negative"),
        ((x,), "integer or a list"),
    ]:
        with pytest.raises(soscert.InputError, match=message):
            expectation.moment_matrix(*arguments)


def test_claims_without_an_object_say_so():
    refuted = soscert.prove(x**2 >= x)
    assert refuted.gram_matrices == refuted.pseudo_expectations == []
    with pytest.raises(soscert.InputError, match="`refuted` certificate has no pseudo"):
        _ = refuted.pseudo_expectation
    with pytest.raises(soscert.InputError, match="about a tensor has `fill`"):
        _ = refuted.fill


@pytest.mark.parametrize(
    "vectors",
    [
        ([1, 2, 2, 4], [2, 3, 6], [3, 4]),
        ([3, 4], [1, 2, 3], [1, 1, 2, 3]),
        ([1, 2, 2], [1, 3, 2, 5]),
        ([1, 2], [1], [2, 3], [1, 2, 2], [3, 4]),
    ],
)
def test_objects_of_a_completion(vectors):
    truth, mask, result = complete_rank_one(*vectors)
    assert result.claim == "exact"
    assert result.entries.positions.tolist() == np.argwhere(mask).tolist()
    assert result.entries.values.tolist() == truth[mask].tolist()
    assert not result.dual_tensor[~mask].any()
    assert np.sum(result.dual_tensor * truth) == pytest.approx(np.linalg.norm(truth))

    loaded = soscert.verify(result)
    np.testing.assert_allclose(loaded.fill.reshape(truth.shape), truth)
    expectation = loaded.pseudo_expectation
    for position, expected in np.ndenumerate(truth.reshape(loaded.fill.shape)):
        assert evaluate_entry(expectation, position) == expected
    u_norm, v_norm, w_norm = (np.sum(vector**2) for vector in expectation.roles)
    assert expectation(v_norm) == pytest.approx(1)
    assert expectation(u_norm + w_norm) == pytest.approx(2 * np.linalg.norm(truth))

    (block,) = result.gram_matrices
    assert compute_residual([block]) == 0
    check_squares(block)
    assert expectation(block.target) == pytest.approx(0, abs=1e-3)


def test_empty_slices_keep_their_indices():
    truth = np.einsum("i,j,k->ijk", [3, 0, 4], [0, 1, 2], [1, 1])
    result = soscert.complete(truth, mask=truth != 0)
    np.testing.assert_allclose(result.certificate.fill, truth)
    for position, expected in np.ndenumerate(truth):
        assert evaluate_entry(result.pseudo_expectation, position) == expected
    names = {symbol.name for symbol in result.gram_matrices[0].target.free_symbols}
    assert names == {"x_0", "x_2", "y_1", "y_2", "z_0", "z_1"}


def test_zero_data_have_zero_objects():
    result = soscert.complete(np.zeros((2, 2, 2)))
    assert not result.certificate.fill.any() and not result.dual_tensor.any()
    u, v, _ = result.pseudo_expectation.roles
    assert (result.pseudo_expectation(u @ u), result.pseudo_expectation(v @ v)) == (0, 1)


@pytest.mark.parametrize(
    "name",
    ["floats", "paper-degree-4", "paper-degree-6", "separation-degree-4", "separation-degree-6"],
)
def test_arrays_of_a_loaded_certificate(name):
    certificate = soscert.verify(CERTIFICATES / f"{name}.json.gz")
    observed = tuple(certificate.entries.positions.T)
    values = certificate.entries.values.astype(float)
    np.testing.assert_allclose(certificate.fill[observed], values, atol=1e-2 * abs(values).max())
    expectation = certificate.pseudo_expectation
    assert evaluate_entry(expectation, (0, 1, 2)) == pytest.approx(certificate.fill[0, 1, 2])
    u_norm, v_norm, w_norm = (vector @ vector for vector in expectation.roles)
    objective = expectation(u_norm + v_norm * w_norm) / 2
    expected_lower = float(certificate.lower if certificate.claim == "bounds" else objective)
    expected_upper = float(certificate.upper if certificate.claim == "bounds" else objective)
    assert certificate.dual_tensor[observed] @ values == pytest.approx(expected_lower)
    assert objective == pytest.approx(expected_upper, rel=1e-2)


def test_degree_6_identity_holds_on_the_sphere():
    certificate = soscert.verify(CERTIFICATES / "paper-degree-6.json.gz")
    u, v, w = certificate.pseudo_expectation.roles
    unit_vector = [sympy.Rational(value, 7) for value in (2, 3, 6)]
    point = dict(zip([*u, *v, *w], [2, -3, 5, *unit_vector, 7, 1, -4]))
    total = 0
    for block in certificate.gram_matrices:
        values = np.array([item.xreplace(point) for item in block.basis])
        total += values @ block.matrix @ values
    assert total == certificate.gram_matrices[0].target.xreplace(point)


def test_moments_witness_covers_only_its_matrix():
    certificate = soscert.verify(CERTIFICATES / "separation-degree-4.json.gz")
    expectation = certificate.pseudo_expectation
    matrix = expectation.moment_matrix(certificate.gram_matrices[0].basis)
    assert np.linalg.eigvalsh(matrix)[0] > -1e-9
    with pytest.raises(soscert.InputError, match=r"not \(1, 0, 0\)"):
        expectation(expectation.roles[0][0])
    with pytest.raises(soscert.InputError, match="only a lower bound"):
        _ = certificate.to_gram().fill


def test_not_recovered_describes_the_planted_tensor():
    certificate = soscert.verify(CERTIFICATES / "correlated-not-recovered.json.gz")
    document = json.loads(certificate.to_bytes())
    lower = Fraction(document["proof"]["not-recovered"]["lower"]["value"])
    assert np.sum(certificate.dual_tensor * certificate.fill) == pytest.approx(float(lower))
    assert certificate.gram_matrices == []


@pytest.mark.parametrize("is_cached", [False, True])
def test_objects_survive_pickling(is_cached):
    a = sympy.IndexedBase("a")
    proof = soscert.prove(a[0] ** 2 + a[1] ** 2 >= a[0] * a[1])
    no_proof = soscert.prove(a[0] ** 3 >= 0, a[0] >= 0, degree=2)
    tensor = complete_rank_one([1, 2, 3], [1, 2], [3, 4])[2].certificate

    def collect_values(proof, no_proof, tensor):
        return [
            [(block.basis, block.squares) for block in proof.gram_matrices + tensor.gram_matrices],
            no_proof.pseudo_expectation(a[0] ** 3),
            tensor.pseudo_expectation.moment_matrix(1).tolist(),
            [array.tolist() for array in (tensor.fill, tensor.dual_tensor, tensor.entries.values)],
        ]

    results = (proof.certificate, no_proof, tensor)
    if is_cached:
        collect_values(*results)
    copies = pickle.loads(pickle.dumps(results))
    assert collect_values(*copies) == collect_values(*results)
    assert copies[0].gram_matrices[0].target.has(a[0])


def test_arrays_do_not_import_sympy():
    code = (
        "import soscert, sys; result = soscert.complete([[1, 2], [2, 4]]); "
        "result.entries, result.dual_tensor, result.certificate.fill; "
        "assert 'sympy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
