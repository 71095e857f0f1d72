import pickle
import re
from fractions import Fraction

import pytest
import sympy as sp

import soscert

a, b, x = sp.symbols("a b x")
p = sp.Symbol("p", positive=True)


def test_a_proof_is_rechecked_by_sympy():
    proof = soscert.prove(a / b + b / a >= 2, assume=[a > 0, b > 0])
    assert proof and proof.identities[-1] != 0
    assert all(sp.expand(identity) == 0 for identity in proof.identities)
    assert "Theorem main" in proof.to_coq() and "\\textbf{Proof.}" in proof.to_latex()
    assert "Theorem bound" in proof.to_coq(name="bound")
    assert "theorem bound" in proof.to_lean(name="bound")
    assert soscert.verify(proof, a / b + b / a >= 2, assume=[a > 0, b > 0]).claim == "proved"
    with pytest.raises(soscert.Rejected, match="S5"):
        soscert.verify(proof, a / b + b / a >= 2, assume=[a > 0])


def test_a_symbols_assumptions_are_honoured_and_shown():
    assert "p > 0" in repr(soscert.prove(p + 1 / p >= 2))
    refuted = soscert.prove(x + 1 / x >= 2, assume=sp.Ne(x, 0))
    assert not refuted and list(refuted.point) == [x] and refuted.point[x] < 0
    assert soscert.prove(sp.Or(x > 1, x < 0), sp.And(x**2 > x, sp.Or(a > 0, sp.Eq(a, 0))))
    assert soscert.prove(sp.Max(a, b) >= sp.Abs(a) / 2, a >= 0)
    assert soscert.prove(x**2 + 0.25 >= x)


def test_an_odd_root_is_sympys():
    assert soscert.prove(sp.cbrt(x) < 0, x < 0).claim == "refuted"
    assert soscert.prove("cbrt(x) < 0", "x < 0")
    assert soscert.prove(sp.cbrt(x) >= 2, x >= 8)


def test_minima_are_exact(tmp_path):
    least = soscert.minimize(x**2 - x / 3)
    assert (least.lower, least.upper, least.point) == (
        Fraction(-1, 36),
        Fraction(-1, 36),
        {x: Fraction(1, 6)},
    )
    assert pickle.loads(pickle.dumps(least)).point == least.point
    assert -1.045 < soscert.minimize("x^4 - 3*x + 1").lower < -1.044
    assert soscert.minimize("x", ["x >= 2", "x <= 3"]).point == {"x": 2}
    (tmp_path / "p.sos").write_text("assume x >= 2\nminimize x")
    assert soscert.minimize(tmp_path / "p.sos").lower == 2


@pytest.mark.parametrize(
    ("goal", "assume", "cause"),
    [
        (x**2 >= 0.1, [], "not exactly"),
        (x == x + 1, [], "evaluated"),
        (p > 0, [], "evaluated"),
        (x > 1, [x == 2], "Eq"),
        (x > 1, [x != 2], "Ne"),
        (sp.sin(x) <= 1, [], "sin"),
        (sp.Symbol("n", integer=True) ** 2 >= x, [], "honoured"),
        (p >= sp.Symbol("p"), [], "one name"),
        (x > 0, ["x > 1"], "mixed"),
        ("ab^2 >= 0", [], "line 1"),
    ],
)
def test_what_could_be_misread_is_refused(goal, assume, cause):
    with pytest.raises(soscert.InputError, match=cause):
        soscert.prove(goal, assume)


def test_a_limit_is_named_by_its_keyword():
    with pytest.raises(soscert.Undecided, match="time_limit"):
        soscert.prove("x^4*y^2 + x^2*y^4 + 1 >= 3*x^2*y^2", time_limit=0)


@pytest.mark.parametrize("text", ["1e-10", "0.1", "1.1e+30", "2.5e-100", "0.30000000000000004"])
def test_the_advice_for_a_float_names_that_float(text):
    x = sp.Symbol("x")
    with pytest.raises(soscert.InputError, match=re.escape(f"Rational('{text}')")):
        soscert.prove(x**2 + float(text) >= x / 2)


def test_a_denied_assumption_is_honoured_or_refused():
    for assumptions, goal in [
        ({"zero": False}, lambda z: z**2 > 0),
        ({"negative": False}, lambda z: z**3 + 1 > 0),
        ({"positive": False, "zero": False}, lambda z: z**3 < 0),
        ({"nonnegative": False}, lambda z: z**3 < 0),
    ]:
        assert soscert.prove(goal(sp.Symbol("z", **assumptions))), assumptions
    for assumptions in [
        {"integer": False},
        {"prime": False},
        {"finite": False},
        {"imaginary": True},
        {"even": False},
    ]:
        with pytest.raises(soscert.InputError, match="cannot be honoured"):
            soscert.prove(sp.Ge(sp.Symbol("z", **assumptions), 1, evaluate=False))


def test_sympys_usual_objects_are_read():
    first, second, alpha = sp.Symbol("x_{1}"), sp.Symbol("x_1"), sp.Symbol(r"\alpha")
    point = soscert.prove(first + alpha >= second).point
    assert point[first] + point[alpha] < point[second]
    w, (i, j, x, y) = sp.IndexedBase("w"), sp.symbols("i j x y")
    assert soscert.prove(
        sp.Sum(w[i] * w[j], (j, 1, 3), (i, 1, 3)) <= 3 * sp.Sum(w[i] ** 2, (i, 1, 3))
    )
    assert not soscert.prove(sp.Sum(w[i], (i, 1, 3)) ** 2 <= 2 * sp.Sum(w[i] ** 2, (i, 1, 3)))
    assert soscert.minimize(sp.Poly(x**2 - 2 * x)).lower == -1
    assert soscert.prove(sp.Implies(x > 1, x**3 > x))
    assert soscert.prove(y > 0, [sp.Implies(x > 0, y > x), sp.Not(sp.Or(x < 1, x > 2))])
    for real in [x, sp.Symbol("r", real=True)]:
        assert soscert.prove(sp.real_root(2 * real, 3) < -1, [real < -1])
        assert soscert.prove(sp.real_root(real - y, 3) > 0, [real > y])
        assert not soscert.prove(sp.Ge(sp.real_root(real, 5), 0, evaluate=False))
    with pytest.raises(soscert.InputError, match="limits"):
        soscert.prove(sp.Sum(i, (i, 1, x)) >= 0)
