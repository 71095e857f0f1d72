"""Every container and every file format gives one certificate, or a refusal with its cause."""

import gzip
import json
import multiprocessing
import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
import scipy.io
import scipy.sparse
import tensorly
import xarray

import soscert

COMMAND = Path(sys.executable).with_name("soscert")


def strip_description(certificate):
    """Return all but the last member, which has the labels and options of one container."""
    return certificate.split(b',"description":')[0]


def run(directory, *arguments):
    return subprocess.run([COMMAND, *arguments], capture_output=True, text=True, cwd=directory)


def draw_tensor(seed):
    """Return a matrix or a 3-tensor of rank 1 with some zeros and holes, and labels that text order
    would shuffle.
    """
    generator = np.random.default_rng(seed)
    shape = generator.integers(10, 14, 2 + seed % 2)
    truth = np.prod(
        np.meshgrid(*(generator.integers(-5, 6, n) / 4 for n in shape), indexing="ij"), axis=0
    )
    given = np.where(generator.random(shape) < 0.8, truth, np.nan)
    return given, {
        name: [f"{name}{k + 1}" for k in range(n)] for name, n in zip(["site", "day", "gas"], shape)
    }


def build_long_frame(given, labels, seed):
    series = pd.Series(
        given.ravel(), pd.MultiIndex.from_product(labels.values(), names=labels), name="y"
    )
    return series.dropna().sample(frac=1, random_state=seed).reset_index()


def build_wide_frame(given, labels):
    *rows, columns = labels
    index = pd.MultiIndex.from_product([labels[name] for name in rows], names=rows)
    return pd.DataFrame(given.reshape(len(index), -1), index, labels[columns])


def build_coo(given):
    return scipy.sparse.coo_array(
        (given[~np.isnan(given)], np.nonzero(~np.isnan(given))), given.shape
    )


@pytest.mark.parametrize("seed", range(4))
def test_every_container_and_format_gives_the_same_certificate(seed, tmp_path):
    given, labels = draw_tensor(seed)
    observed, long, wide = (
        ~np.isnan(given),
        build_long_frame(given, labels, seed),
        build_wide_frame(given, labels),
    )
    padded, coo = np.nan_to_num(given, nan=99), build_coo(given)
    expected = soscert.complete(given).certificate.to_bytes()
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as dataset:
        for name, length in zip(labels, given.shape):
            dataset.createDimension(name, length)
        variable = dataset.createVariable("y", "f8", tuple(labels))
        variable[...] = np.ma.masked_invalid(given)
        slices = [
            dataset.createVariable(f"y{k}", "f8", tuple(labels)[1:]) for k in range(len(given))
        ]
        for k, part in enumerate(slices):
            part[...] = np.ma.masked_invalid(given[k])
        containers = [
            (np.asfortranarray(given.astype(">f4")), {}),
            (np.where(observed, given, None).tolist(), {}),
            (np.ma.array(padded, mask=~observed), {}),
            (list(np.ma.array(padded, mask=~observed)), {}),
            (padded, {"mask": observed}),
            (padded, {"mask": scipy.sparse.coo_array(observed)}),
            (soscert.Entries(np.argwhere(observed), given[observed], given.shape), {}),
            (coo, {}),
            (xarray.DataArray(given, labels, list(labels)), {}),
            (variable, {}),
            (slices, {}),
            (long, {"value": "y"}),
            (long.set_index(list(labels))["y"], {}),
            (long.set_index("site"), {"value": "y"}),
            (long.assign(weight=0.5).set_index(list(labels)), {"value": "y", "axes": list(labels)}),
            (wide, {}),
            *(
                [(coo.tocsr(), {}), (scipy.sparse.csc_matrix(coo), {}), (pd.DataFrame(given), {})]
                if seed % 2 == 0
                else []
            ),
        ]
        for number, (container, options) in enumerate(containers):
            found = soscert.complete(container, **options).certificate.to_bytes()
            assert strip_description(found) == strip_description(expected), number

    np.save(tmp_path / "a.npy", given)
    np.savez_compressed(tmp_path / "a.npz", data=padded, seen=observed)
    scipy.io.savemat(tmp_path / "a.mat", {"X": padded, "W": observed}, do_compression=seed > 1)
    scipy.sparse.save_npz(tmp_path / "sparse.npz", coo)
    long.to_csv(tmp_path / "long.csv")
    long.to_csv(tmp_path / "long.tsv", sep="\t", index=False, decimal=",")
    wide.to_csv(tmp_path / "wide.csv")
    lines = (
        " ".join(map(str, [*(position + 1), given[tuple(position)]]))
        for position in np.argwhere(observed)
    )
    (tmp_path / "a.tns.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    files = ["a.npy", "sparse.npz", "long.csv", "long.tsv", "wide.csv", "a.tns.gz"]
    files += ["a.npz --array data --mask a.npz", "a.mat --mask a.mat --mask-array W"]
    if seed % 2 == 0:
        scipy.io.mmwrite(tmp_path / "a.mtx", coo)
        scipy.io.savemat(tmp_path / "mask.mat", {"W": scipy.sparse.csc_array(observed)})
        files += ["a.mtx", "a.mat --array X --mask mask.mat"]
    for arguments in files:
        done = run(tmp_path, "complete", *arguments.split(), "-o", "c.json")
        assert done.returncode == 0, (arguments, done.stderr)
        found = (tmp_path / "c.json").read_bytes()
        assert strip_description(found) == strip_description(expected), arguments


def test_what_would_be_misread_is_refused_with_its_cause():
    given, labels = draw_tensor(0)
    long, wide, coo = (
        build_long_frame(given, labels, 0),
        build_wide_frame(given, labels),
        build_coo(given),
    )
    numbered = pd.DataFrame(np.column_stack([coo.row, coo.col, coo.data]))
    for container, options, cause in [
        (coo.tobsr(), {}, "format bsr.*coo_array"),
        (coo.todia(), {}, "format dia"),
        (scipy.sparse.coo_array(([1, 2], ([0, 0], [1, 1]))), {}, "stored twice"),
        (polars.DataFrame(numbered.to_numpy()), {}, "polars.DataFrame.*to_pandas"),
        (polars.DataFrame(numbered.to_numpy()), {"value": "column_2"}, "polars.DataFrame"),
        (pyarrow.Table.from_pandas(numbered), {}, "pyarrow.Table"),
        (numbered, {}, "value = COLUMN"),
        (
            long.assign(stamp=np.arange(len(long))),
            {"value": "y"},
            "'stamp' may hold labels or other values",
        ),
        (
            long.assign(count=1 + np.arange(len(long)) % 3).set_index(list(labels)),
            {"value": "y"},
            "'count' may hold",
        ),
        ([wide, wide.iloc[::-1]], {}, "pandas.DataFrame.*concat"),
        (given, {"mask": wide.notna()}, "pandas.DataFrame"),
        (xarray.Dataset({"y": (tuple(labels), given)}), {}, "xarray.Dataset"),
        (tensorly.random.random_cp((3, 3, 3), 2), {}, "CPTensor"),
        ({"a": [1, 2]}, {}, "builtins.dict"),
    ]:
        with pytest.raises(soscert.InputError, match=cause):
            soscert.complete(container, **options)


def test_advice_names_only_keywords_that_exist():
    given = np.random.default_rng(0).normal(size=(6, 5, 4))
    given[:, 2] = np.nan
    try:
        text = str(soscert.complete(given, noisy=True))
    except soscert.InputError as error:
        text = str(error)
    assert "slice" in text and "labels =" not in text


def test_a_mat_file_names_its_array_and_a_cell_counts_as_a_choice(tmp_path):
    cell = np.empty(2, dtype=object)
    cell[:] = [np.eye(2), np.eye(3)]
    scipy.io.savemat(tmp_path / "a.mat", {"X": cell, "time": np.arange(5.0)})
    assert "it holds the arrays X, time" in run(tmp_path, "complete", "a.mat").stderr
    assert "X is a cell array" in run(tmp_path, "complete", "a.mat", "--array", "X").stderr
    assert "the array time" in run(tmp_path, "complete", "a.mat", "--array", "time").stdout
    logical = Path(scipy.io.matlab.__file__).with_name("tests") / "data" / "logical_sparse.mat"
    assert json.loads(run(tmp_path, "complete", logical, "--json").stdout)["entries"] == 5


@pytest.mark.skipif(
    sys.platform != "linux", reason="elsewhere the limit on address space is not enforced"
)
def test_too_many_entries_are_refused_within_two_gigabytes():
    script = """
import os, resource
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
import numpy as np, pandas, soscert
ones = np.ones((1000, 1000, 100), "u1")
huge = np.broadcast_to(1.0, (10**4,) * 3)
for data, mask in [(ones, None), (ones, ones), (huge, None), (pandas.Series(ones.ravel()), None)]:
    try:
        soscert.complete(data, mask)
    except soscert.LimitError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.count("past the limit of 6000000") == 4, done.stderr


def compute_fill(seed):
    return soscert.complete(draw_tensor(seed)[0]).fill


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere fork is not safe")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_can_call():
    expected = compute_fill(1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(
            pool.apply_async(compute_fill, [1]).get(timeout=120), expected
        )


def test_verify_takes_a_time_limit_and_save_a_fitting_name(tmp_path):
    with pytest.raises(soscert.LimitError, match="time_limit"):
        soscert.verify(
            Path(__file__).resolve().parents[2] / "certificates" / "n-100.json.gz", time_limit=0
        )
    with pytest.raises(soscert.InputError, match="must end in"):
        soscert.prove("x^2 >= 0").save(tmp_path / "c.npz")
