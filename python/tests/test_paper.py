from fractions import Fraction

import numpy as np
import pytest

import soscert


def test_generate_gives_doubles_or_fractions():
    observed, truth = soscert.generate((5, 4, 3), 2, 30, kind="orthonormal", seed=3)
    seen = ~np.isnan(observed)
    assert seen.sum() == 30 and np.array_equal(observed[seen], truth[seen])
    exact, exact_truth = soscert.generate((5, 4, 3), 2, 30, kind="orthonormal", seed=3, exact=True)
    assert set(exact[~seen]) == {None} and np.array_equal(exact_truth.astype(float), truth)
    assert sum(value**2 for value in exact_truth.flat) == Fraction(5)


def test_judge_takes_the_factors_of_a_qr_factorisation():
    random = np.random.default_rng(0)
    factors = [np.linalg.qr(random.normal(size=(10, 2)))[0] for _ in range(3)]
    truth = np.einsum("ir,jr,kr->ijk", *factors)
    keys = random.random(truth.shape)
    recovered = soscert.judge(truth, truth, mask=keys < 0.7)
    assert (recovered.claim, recovered.is_rounded) == ("stable", False)
    missed = soscert.judge(truth, truth, mask=keys < 0.1)
    assert missed.claim == "not-recovered" and repr(missed).startswith("ROUNDED")


def test_sweep_counts_each_cell():
    result = soscert.sweep(8, methods=["degree4", "rank"], entries=[40, 400], trials=2)
    counts = [(row["method"], row["entries"], row["certified"]) for row in result.rows]
    assert counts == [("degree4", 40, 0), ("degree4", 400, 2), ("rank", 40, 0), ("rank", 400, 2)]
    assert result.svg.startswith("<svg") and len(result.fits) == 2


@pytest.mark.parametrize(
    "call",
    [
        lambda: soscert.generate((5,), 1, 3),
        lambda: soscert.generate((5, 5), -1, 3),
        lambda: soscert.generate((5, 5.5), 1, 3),
        lambda: soscert.generate((5, 5), 1, 26),
        lambda: soscert.generate((5, 5), 1, 3, kind="cubic"),
        lambda: soscert.judge(np.ones((3, 3, 3)), np.ones((3, 3))),
        lambda: soscert.sweep(1),
        lambda: soscert.sweep(4, methods="guess"),
    ],
)
def test_invalid_arguments_are_refused(call):
    with pytest.raises(soscert.InputError):
        call()
