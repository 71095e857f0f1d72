"""One random labelled tensor, written in each way that other tools write such data, is read as
itself or refused.

A refusal must name a flag or a remedy, and the flags that are listed with the writer must then
resolve it. soscert and Rscript must be on the PATH.
"""

import itertools
import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import pandas as pd
import pyttb
import scipy.io
import scipy.sparse
import xarray as xr

LABELS = {
    "words": (
        ["New York", "#1", "Zürich", "a,b", "St. Ives"],
        ["IL-2", "il6", "TNF α", "p53"],
        ["hot", "cold", "mild"],
    ),
    "numerals": (
        ["2020.1", "2020.10", "2020.2", "2021.1", "2021.3"],
        ["1D1", "1E1", "2E1", "1F1"],
        ["1/2", "2/4", "1"],
    ),
    "years": ([2019, 2020, 2021, 2022, 2023], [10, 20, 50, 100], [0, 6, 12]),
    "floats": ([10.0, 20.0, 30.0, 40.0, 50.0], [0.0, 90.0, 180.0, 270.0], [0.5, 1.0, 2.5]),
    "counting": ([0, 1, 2, 3, 4], [0, 1, 2, 3], [0, 1, 2]),
    "dates": (
        [f"2024-01-0{day}" for day in range(1, 6)],
        ["2024-02", "2024-03", "2024-04", "2024-05"],
        list("xyz"),
    ),
}
NAMES = ["site", "gene", "time"]
LONG, WIDE = "--layout long --header yes", "--layout wide --header yes"
UNLABELLED = "--layout wide --header no --axes none"


def build_tensor(kind, axes, values, seed):
    """Return a DataArray of distinct values. Some are missing, but no fibre is."""
    rng = np.random.default_rng(seed)
    labels = LABELS[kind][:axes]
    shape = tuple(map(len, labels))
    array = rng.permutation(200)[: np.prod(shape)].reshape(shape) + (
        1.0 if values == "integers" else -50.25
    )
    for row in range(1, 3):
        array[(row, *[row] * (axes - 1))] = np.nan
    return xr.DataArray(array, coords=list(zip(NAMES, labels)), name="y")


def generate_pandas_writers(data):
    """Yield a name, a function that writes the file, and the flags that resolve any ambiguity in
    it.
    """
    series = data.to_series().dropna()
    names = list(data.dims)
    frame = series.reset_index()
    columns = f"{LONG} --value y --axes {','.join(names)}"
    yield "xarray", data.to_dataframe().to_csv, columns
    yield "series", series.to_csv, columns
    yield "nameless series", series.rename(None).to_csv, LONG
    yield "nameless first level", series.rename(None).rename_axis([None, *names[1:]]).to_csv, LONG
    yield "nameless levels", series.rename(None).rename_axis([None] * len(names)).to_csv, LONG
    yield "row numbers", frame.to_csv, columns
    yield "shuffled", frame.sample(frac=1, random_state=1).to_csv, columns
    yield "saved twice", frame.rename_axis("Unnamed: 0").reset_index().to_csv, columns
    yield (
        "no header",
        lambda path: frame.to_csv(path, index=False, header=False),
        "--layout long --header no --labels",
    )
    yield "value first", lambda path: frame[["y", *names]].to_csv(path, index=False), columns
    yield (
        "remark",
        lambda path: frame.assign(sd=np.arange(len(frame)) / 8).to_csv(path, index=False),
        columns,
    )
    for sep in "\t; |":
        yield (
            f"separator {sep!r}",
            lambda path, sep=sep: frame.to_csv(path, sep=sep, index=False),
            columns,
        )
    yield "quoted", lambda path: frame.to_csv(path, index=False, quoting=1), columns
    rows = ",".join(map(str, range(1, len(names))))
    wide = series.unstack()
    yield "unstack", wide.to_csv, f"{WIDE} --axes {rows}"
    yield (
        "nameless unstack",
        wide.rename_axis([None] * (len(names) - 1)).to_csv,
        f"{WIDE} --axes {rows}",
    )
    yield (
        "unstack with NA",
        lambda path: wide.to_csv(path, sep="\t", na_rep="NA"),
        f"{WIDE} --axes {rows}",
    )
    if len(names) == 2:
        yield "to_pandas", data.to_pandas().to_csv, f"{WIDE} --axes 1"
    else:
        yield (
            "pivot of two levels",
            frame.pivot(index="site", columns=names[1:], values="y").to_csv,
            "--layout wide",
        )


def generate_array_writers(array):
    observed = np.nonzero(~np.isnan(array))
    masked = np.ma.masked_invalid(array)
    sparse = scipy.sparse.coo_array((array[observed], observed), shape=array.shape)

    def make_writer(save):
        def write(path):
            with open(path, "wb") as file:
                save(file)

        return write

    yield "npy", make_writer(lambda file: np.save(file, np.asfortranarray(array, dtype="f4"))), ""
    yield "npz", make_writer(lambda file: np.savez_compressed(file, array)), ""
    yield (
        "numpy.ma",
        make_writer(lambda file: np.savez(file, data=masked.filled(7), mask=masked.mask)),
        "--hidden {}",
    )
    yield (
        "triples",
        make_writer(lambda file: np.savetxt(file, np.c_[(*observed, array[observed])])),
        "--layout long",
    )
    yield "coo", make_writer(lambda file: scipy.sparse.save_npz(file, sparse)), ""
    yield (
        "mat",
        make_writer(lambda file: scipy.io.savemat(file, {"X": array}, do_compression=True)),
        "",
    )
    yield (
        "mat of several",
        make_writer(lambda file: scipy.io.savemat(file, {"n": 3, "s": {"X": array}})),
        "--array s.X",
    )
    entries = pyttb.sptensor(np.transpose(observed), array[observed][:, None], array.shape)
    yield "sptensor", lambda path: pyttb.export_data(entries, str(path)), ""
    yield "tensor", lambda path: pyttb.export_data(pyttb.tensor(array), str(path)), ""
    if array.ndim == 2:
        yield "matrix", lambda path: pyttb.export_data(array, str(path)), "--order rows"
        for fmt, sep in itertools.product(["%.18e", "%g"], " ,"):
            yield (
                f"savetxt {fmt}{sep}",
                lambda path, fmt=fmt, sep=sep: np.savetxt(path, array, fmt, sep),
                UNLABELLED,
            )
        yield "frame", pd.DataFrame(array).to_csv, f"{WIDE} --axes 1"
        yield "frame alone", lambda path: pd.DataFrame(array).to_csv(path, index=False), WIDE
        yield (
            "no header",
            lambda path: pd.DataFrame(array).to_csv(path, header=False),
            f"{UNLABELLED[:-4]} 1",
        )
        for matrix in (sparse.tocsr(), sparse.tocsc(), scipy.sparse.coo_matrix(sparse)):
            yield (
                matrix.format,
                make_writer(lambda file, matrix=matrix: scipy.sparse.save_npz(file, matrix)),
                "",
            )
        yield (
            "sparse mat",
            make_writer(lambda file: scipy.io.savemat(file, {"S": sparse.tocsc()})),
            "",
        )
        for matrix in (sparse, array):
            yield (
                "mmwrite",
                make_writer(lambda file, matrix=matrix: scipy.io.mmwrite(file, matrix)),
                "",
            )


# Each expression writes the array x to the file f.
R_WRITERS = {
    "write.csv(long, f)": f"{LONG} --value Freq --axes AXES",
    "write.table(long, f)": f"{LONG} --value Freq --axes AXES",
    "write.table(long, f, sep = '\\t', row.names = FALSE)": f"{LONG} --value Freq --axes AXES",
    "write.csv2(na.omit(long), f)": f"{LONG} --value Freq --axes AXES",
    "{write.csv(long, f); write.csv(read.csv(f, colClasses = 'character'), f)}": (
        f"{LONG} --value Freq --axes AXES"
    ),
}
R_MATRIX_WRITERS = {
    "write.csv(x, f)": f"{WIDE} --axes 1",
    "write.csv2(x, f)": f"{WIDE} --axes 1",
    "write.table(x, f)": f"{WIDE} --axes 1",
    "write.table(x, f, col.names = NA, sep = '\\t')": f"{WIDE} --axes 1",
    "write.csv(unname(x), f)": f"{WIDE} --axes 1",
    "write.table(x, f, row.names = FALSE, col.names = FALSE)": UNLABELLED,
}


def group_values_by_slice(entries):
    """Return, for each axis, the sets of values that share a slice.

    Distinct values make this the whole tensor.
    """
    axes = (column for column in entries.columns[:-1] if entries[column].nunique() > 1)
    return [
        {frozenset(group) for _, group in entries.iloc[:, -1].groupby(entries[axis])}
        for axis in axes
    ]


class RoundTrip(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.outcomes = []

    def tearDown(self):
        self.assertGreater(
            self.outcomes.count("read"), 2 * self.outcomes.count("refused"), "too many refusals"
        )

    def check_round_trip(self, path, data, flags):
        def export_entries(*flags):
            command = ["soscert", "export", path, "--to", "entries", "-o", "-", "--json", *flags]
            return subprocess.run(command, capture_output=True, text=True, timeout=60)

        process = export_entries()
        self.outcomes.append("refused" if process.returncode else "read")
        if process.returncode:
            self.assertRegex(process.stderr, "^error: .*give --")
            process = export_entries(*flags.format(path).split())
        self.assertEqual(process.returncode, 0, process.stderr)
        actual = pd.DataFrame([line.split(",") for line in process.stdout.splitlines()[1:]]).astype(
            float
        )
        context = f"{process.stderr}\n{path.read_bytes()[:300]}"
        self.assertEqual(
            json.loads(process.stderr)["shape"][: data.ndim], list(data.shape), context
        )
        self.assertTrue(
            group_values_by_slice(actual)
            == group_values_by_slice(data.to_series().dropna().reset_index()),
            context,
        )

    def generate_tensors(self, kinds):
        for seed, (kind, axes, values) in enumerate(
            itertools.product(kinds, [2, 3], ["integers", "fractions"])
        ):
            yield f"{kind}, {axes} axes, {values}", build_tensor(kind, axes, values, seed)

    def test_pandas_and_xarray(self):
        for case, data in self.generate_tensors(LABELS):
            for name, write, flags in generate_pandas_writers(data):
                with self.subTest(f"{case}: {name}"):
                    write(self.directory / "data.csv")
                    self.check_round_trip(self.directory / "data.csv", data, flags)

    def test_numpy_scipy_and_pyttb(self):
        for case, data in self.generate_tensors(["counting"]):
            for name, write, flags in generate_array_writers(data.values):
                with self.subTest(f"{case}: {name}"):
                    write(self.directory / "data")
                    self.check_round_trip(self.directory / "data", data, flags)

    def test_r(self):
        for case, data in self.generate_tensors(LABELS):
            writers = {**R_WRITERS, **(R_MATRIX_WRITERS if data.ndim == 2 else {})}
            names = (
                f"{axis} = c({json.dumps(list(map(str, data[axis].values)))[1:-1]})"
                for axis in data.dims
            )
            values = ", ".join(map(str, data.values.ravel(order="F"))).replace("nan", "NA")
            script = [f"x <- array(c({values}), c{data.shape}, list({', '.join(names)}))"]
            script += ["long <- as.data.frame.table(x)"]
            script += [f"f <- '{number}.csv'; {writer}" for number, writer in enumerate(writers)]
            subprocess.run(
                ["Rscript", "-"], input="\n".join(script), text=True, cwd=self.directory, check=True
            )
            for number, (writer, flags) in enumerate(writers.items()):
                with self.subTest(f"{case}: {writer}"):
                    self.check_round_trip(
                        self.directory / f"{number}.csv",
                        data,
                        flags.replace("AXES", ",".join(data.dims)),
                    )
