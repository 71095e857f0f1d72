from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import tensorly
import xarray as xr

import soscert


def test_every_container_gives_one_certificate(planted):
    truth, seen = planted
    holes = np.where(seen, truth, np.nan)
    forms = [
        (holes, None),
        (np.asfortranarray(holes).astype(">f4"), None),
        (holes.astype(np.longdouble), None),
        (holes.tolist(), None),
        (truth.astype(np.int16), seen),
        (np.where(seen, truth, np.inf), seen.astype(int)),
        (np.ma.array(truth, mask=~seen), None),
        ([list(plane) for plane in np.ma.array(np.where(seen, truth, -999), mask=~seen)], None),
        (np.where(seen, truth.astype(object), None), None),
        (soscert.Entries(np.argwhere(seen)[::-1], truth[seen][::-1], truth.shape), None),
        (scipy.sparse.coo_array((truth[seen], np.nonzero(seen)), truth.shape), None),
    ]
    results = [soscert.complete(*form) for form in forms]
    assert len({result.certificate.to_bytes() for result in results}) == 1
    assert all(result.claim == "exact" and (result.fill == truth).all() for result in results)
    assert np.allclose(tensorly.cp_to_tensor(results[0].cp), truth)
    assert list(results[0].at([[1, 2, 3]])) == [truth[1, 2, 3]]


def test_whole_numbers_and_fractions_stay_exact(planted):
    truth, seen = planted
    for scale in (Fraction(1, 3), 2**52 + 1):
        exact = truth.astype(object) * scale
        assert (soscert.complete(exact, seen).exact_fill == exact).all()
    assert (soscert.complete(truth * (2**52 + 1), seen).exact_fill == exact).all()


@pytest.mark.parametrize("shape", [(30, 25), (6, 6, 6, 6), (9, 1, 8, 7)])
def test_any_order(shape):
    random = np.random.default_rng(2)
    truth = tensorly.cp_to_tensor(
        (None, [random.integers(1, 5, (n, 1)).astype(float) for n in shape])
    )
    result = soscert.complete(truth, random.random(shape) < 0.8)
    assert (result.exact_fill == truth).all()
    assert np.allclose(tensorly.cp_to_tensor(result.cp), truth)


def test_labels_come_back(planted):
    truth, seen = planted
    coords = {name: [f"{name}{20 - k}" for k in range(n)] for name, n in zip("uvw", truth.shape)}
    whole = xr.DataArray(truth.astype(float), coords, name="level")
    array = whole.where(seen)
    xr.testing.assert_identical(soscert.complete(array).fill, whole)
    xr.testing.assert_identical(
        soscert.complete(whole, array.notnull().transpose().sortby("u")).fill, whole
    )
    series, full = array.to_series().dropna(), whole.to_series().sort_index()
    assert soscert.complete(series).fill.sort_index().equals(full)
    long = soscert.complete(series.reset_index().sample(frac=1, random_state=0), value="level")
    in_natural_order = whole[::-1, ::-1, ::-1].to_series()
    assert long.fill.equals(in_natural_order) and soscert.verify(long, series).claim == "exact"
    assert "u, v, w" in repr(long)
    wide = array.to_series().unstack()
    pd.testing.assert_frame_equal(
        soscert.complete(wide.astype("Int64")).fill, whole.to_series().unstack()
    )


def test_measured_data(planted):
    truth, seen = planted
    measured = truth + np.random.default_rng(3).normal(size=truth.shape)
    result = soscert.complete(measured, seen, noisy=True, rank=2)
    lower, upper = result.intervals(0.9)
    assert (
        result.claim == "bounds" and result.exact_fill is None and 0 < result.held_back_error < 0.05
    )
    assert 0.8 < ((lower <= measured) & (measured <= upper))[~seen].mean() < 0.97
    assert result.cp[0].shape == (2,) and "<svg" in result.to_html()
    assert result.certificate.lower <= result.certificate.upper


def test_undetermined_entries_the_range_and_the_order_of_labels():
    sums = np.add.outer(np.arange(1.0, 13), np.arange(1.0, 13))
    sums[0, 1:] = np.nan
    result = soscert.complete(pd.DataFrame(sums), range=(0, 30))
    assert (
        result.undetermined.equals(pd.DataFrame(np.isnan(sums)))
        and result.summary["undetermined_count"] == 11
    )
    assert [end.loc[0, 11] for end in result.intervals()] == [0, 30]
    days = [f"day{number}" for number in range(1, 13)]
    assert (
        list(soscert.complete(pd.Series(sums[1], days).sort_index()).fill.index.get_level_values(0))
        == days
    )


def test_a_certificate_is_about_its_data_alone(planted, tmp_path):
    truth, seen = planted
    certificate, path = soscert.complete(truth, seen).certificate, tmp_path / "c.json.gz"
    certificate.save(path)
    np.save(tmp_path / "data.npy", np.where(seen, truth, np.nan))
    assert soscert.verify(path, problem=truth, mask=seen).to_bytes() == certificate.to_bytes()
    assert soscert.verify(path, problem=tmp_path / "data.npy").claim == "exact"
    with pytest.raises(soscert.Rejected, match="S5"):
        soscert.verify(path, problem=truth + 1, mask=seen)
    with pytest.raises(soscert.Rejected):
        soscert.verify(certificate.to_bytes().replace(b'"exact"', b'"stable"', 1))


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (np.full((2, 2), np.nan), {}, "observed"),
        ([[1, 2], [3]], {}, "not an array"),
        (np.ones((2, 2), complex), {}, "real numbers"),
        ([[1, np.inf]], {}, "finite"),
        ([[1, "2", None]], {}, "finite"),
        (np.ones((2, 2)), {"mask": np.ones(2)}, "shape"),
        (np.ones((2, 2)), {"mask": np.zeros((2, 2))}, "observed"),
        (np.ones((2, 2)), {"degree": 5}, "degree"),
        (np.ones((2, 2)), {"time_limit": -1}, "time_limit"),
        (soscert.Entries([[0, 2]], [1], (2, 2)), {}, "outside"),
        (soscert.Entries([[0, 1], [0, 1]], [1, 2], (2, 2)), {}, "value 2"),
        (pd.DataFrame({"i": [0, 1], "j": [0, 1], "v": [1, 2]}), {}, "value = COLUMN"),
        (pd.DataFrame({"i": [0, 1], "w": [0.5, 1], "v": [1, 2]}), {"value": "v"}, "axes ="),
        (pd.Series([1, 2], ["a", "a"]), {}, "'a' twice"),
        ("data.npy", {}, "load the file"),
    ],
)
def test_bad_input_names_its_cause(data, options, cause):
    with pytest.raises(soscert.InputError, match=cause) as raised:
        soscert.complete(data, **options)
    assert "--" not in str(raised.value)


def test_proved_intervals_hold_the_truth(planted):
    truth, seen = planted
    measured = truth + 1e-9 * np.random.default_rng(4).choice([-1, 1], truth.shape)
    assert soscert.complete(truth, seen).identifiability["max_radius"] == 0
    result = soscert.complete(measured, seen, noise=1.001e-9)
    lower, upper = result.get_proved_intervals()
    assert np.all((lower <= truth) & (truth <= upper))
    assert result.identifiability["proved_count"] == np.isfinite(upper[~seen]).sum() > 0
    assert "DETERMINED BY RANK" in repr(result)
    assert np.array_equal(result.get_proved_intervals(np.argwhere(~seen))[0], lower[~seen])


def test_a_cp_tensor_is_certified():
    random = np.random.default_rng(2)
    factors = [3 + random.normal(size=(length, 3)) for length in (10, 9, 8)]
    weights = np.array([1.0, -2.0, 0.5])
    truth = tensorly.cp_to_tensor((weights, factors))
    seen = random.random(truth.shape) < 0.6
    rough = [factor + 1e-3 * random.normal(size=factor.shape) for factor in factors]
    start = tensorly.cp_tensor.CPTensor((weights, rough))
    result = soscert.complete(truth, seen, initial_factors=start, noise=1e-12)
    lower, upper = result.get_proved_intervals()
    assert result.identifiability["rank"] == 3 and (upper - lower).max() < 1e-7
    assert np.all((lower <= truth) & (truth <= upper))
    for invalid in (factors, (weights, factors[:2]), (weights[:2], factors), (None, "abc"), 3):
        with pytest.raises(soscert.InputError, match="initial_factors"):
            soscert.complete(truth, seen, initial_factors=invalid)


def test_measuring_the_next_positions_completes_the_proof():
    observed, truth = soscert.generate((12, 10), 2, 100, kind="positive")
    observed[3] = np.nan
    positions = soscert.complete(observed).measure_next
    assert positions.shape == (2, 2) and set(positions[:, 0]) == {3}
    observed[tuple(positions.T)] = truth[tuple(positions.T)]
    result = soscert.complete(observed)
    assert np.array_equal(result.get_proved_intervals()[0], truth)
    assert result.measure_next.shape == (0, 2)
