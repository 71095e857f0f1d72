"""Saving, loading and pickling results, their labels, and artifacts."""

import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import sympy
import xarray as xr

import soscert


def make_copies(result, directory):
    soscert.save(result, directory / "result.zip")
    return [soscert.load(directory / "result.zip"), pickle.loads(pickle.dumps(result))]


def make_noisy_array(shape):
    random = np.random.default_rng(1)
    grid = np.meshgrid(*(np.linspace(0, 2, length) for length in shape), indexing="ij")
    array = np.sin(sum(grid)) + 0.05 * random.normal(size=shape)
    return np.where(random.random(shape) < 0.8, array, np.nan)


def make_table():
    days = pd.date_range("2020-01-01", periods=30, name="day", tz="UTC")
    genes = pd.CategoricalIndex(list("ABCDEF"), name="gene")
    return pd.DataFrame(make_noisy_array((30, 6)), days, genes)


def make_data_array():
    coordinates = {"site": list("abcdefgh"), "height": ("site", np.arange(8.0), {"unit": "m"})}
    values = make_noisy_array((8, 7, 6))
    return xr.DataArray(values, coordinates, ["site", "j", "k"], "level", {"source": "test"})


@pytest.mark.parametrize(
    "make_data",
    [
        lambda: soscert.generate((8, 8, 8), 2, 300, kind="orthonormal", exact=True)[0],
        lambda: soscert.generate((8, 8, 8), 2, 300, kind="gaussian")[0],
        lambda: soscert.generate((6, 6, 6), 3, 130, kind="positive", seed=1)[0],
        make_table,
        lambda: make_table().stack().dropna().rename("level"),
        make_data_array,
    ],
)
def test_a_completion_is_whole_after_saving_or_pickling(make_data, tmp_path):
    result = soscert.complete(make_data())
    for copy in make_copies(result, tmp_path):
        assert (copy.summary, repr(copy)) == (result.summary, repr(result))
        assert copy.to_html() == result.to_html()
        assert copy.certificate.to_bytes() == result.certificate.to_bytes()
        assert type(copy.fill) is type(result.fill) and repr(copy.fill) == repr(result.fill)
        for read in [
            lambda x: [x.fill, x.undetermined, *x.cp[1]],
            lambda x: [*x.intervals(0.73), *x.get_proved_intervals()],
        ]:
            for found, expected in zip(read(copy), read(result)):
                np.testing.assert_array_equal(found, expected)
        assert np.array_equal(copy.exact_fill, result.exact_fill)


def test_other_results_are_whole_after_saving_or_pickling(tmp_path):
    x, y = sympy.Symbol("x", positive=True), sympy.IndexedBase("y", real=True)[1]
    program = soscert.Program([x])
    level = program.add_scalar("t")
    program.add_constraint(x**4 - x >= level)
    observed, truth = soscert.generate((6, 6, 6), 1, 150, kind="gaussian")
    for result, read in [
        (soscert.prove(x + y >= 1), lambda proof: proof.point),
        (soscert.prove(x**2 + 1 >= x), lambda proof: proof.identities),
        (program.solve(maximize=level), lambda solution: solution.get_value(level * x)),
        (soscert.solve_sdp([1], [np.eye(2), np.eye(2)]), lambda bounds: bounds.summary),
        (soscert.judge(observed, truth), lambda judgement: judgement.is_rounded),
        (soscert.sweep(6, methods="degree4", density=10, trials=1), lambda sweep: sweep.rows),
    ]:
        for copy in make_copies(result, tmp_path):
            assert (type(copy), repr(copy), read(copy)) == (
                type(result),
                repr(result),
                read(result),
            )


def test_a_loaded_certificate_is_checked_again(tmp_path):
    soscert.save(soscert.prove("x^2 + 1 > 0"), tmp_path / "a.zip")
    with (
        zipfile.ZipFile(tmp_path / "a.zip") as old,
        zipfile.ZipFile(tmp_path / "b.zip", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'"proved"', b'"refuted"', 1))
    with pytest.raises(soscert.Rejected):
        soscert.load(tmp_path / "b.zip")
    with pytest.raises(soscert.InputError, match="not a result"):
        soscert.load(__file__)


def test_a_certificate_has_the_labels_of_its_data(tmp_path):
    table = pd.DataFrame([[1, 2], [2, 4], [3, None]], list("ABC"), ["u", "v"]).rename_axis("gene")
    soscert.complete(table, seed=5).certificate.save(tmp_path / "c.json", note="mine")
    loaded = soscert.verify(tmp_path / "c.json", table.iloc[::-1])
    assert loaded.axes == [("gene", list("ABC")), ("", ["u", "v"])]
    assert (loaded.description["seed"], loaded.description["note"]) == (5, "mine")
    assert loaded.labelled_fill["B", "v"] == pytest.approx(4)
    with pytest.raises(soscert.Rejected, match="label"):
        soscert.verify(loaded, table.rename({"A": "Z"}))


def test_an_artifact_is_checked_by_python_alone(tmp_path):
    artifact = tmp_path / "artifact"
    (tmp_path / "figure.png").write_bytes(b"picture")
    np.save(tmp_path / "data.npy", soscert.generate((6, 6, 6), 1, 150)[0])
    soscert.record(artifact, ["complete", tmp_path / "data.npy"], attach=tmp_path / "figure.png")
    summary = soscert.record(artifact, "prove 'x^2 >= x'", note="A counterexample")
    assert summary["claim"] == "refuted"
    with pytest.raises(soscert.InputError, match="absent"):
        soscert.record(artifact, "complete absent.csv")

    def run_checker(*command):
        return subprocess.run([sys.executable, *command], capture_output=True, text=True)

    assert summary["digest"] in run_checker("-I", "-S", artifact / "soscheck.pyz").stdout
    for path in filter(lambda path: path.is_file(), artifact.rglob("*")):
        contents = path.read_bytes()
        path.write_bytes(contents + b" ")
        # Under -I, this is the checker that the wheel has installed.
        assert run_checker("-I", "-m", "soscheck", artifact).returncode == 1, path
        path.write_bytes(contents)
