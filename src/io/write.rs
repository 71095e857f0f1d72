//! Writing fills, factors and observations.

use super::listing::{WideLayout, WideRow};
use super::number::{format_exact, parse};
use super::table::spelling;
use super::{Dataset, DecimalMark};
use crate::complete::{Completion, Fill, Observations};
use crate::exact::number::to_exact_rational;
use crate::{Error, Result, Setting};
use itertools::Itertools;
use npyz::WriterBuilder;
use num_traits::ToPrimitive;
use rayon::prelude::*;
use soscert_verifier::identifiability::cell_to_position;
use soscert_verifier::identifiability::position_to_cell;
use std::io::{Cursor, Write};
use std::path::Path;

/// The maximum number of entries of a fill that is written in full.
const MAX_CELLS: usize = 100_000_000;
/// Entries are computed in parallel, this many at a time.
const BATCH: usize = 1 << 16;

/// The format of a fill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FillFormat {
    /// An array of doubles, with NaN for a slice that was never observed.
    Npy,
    /// Indices and a value on each line. A slice that was never observed is left out.
    Tns,
    /// A table with this separator: wide if the data were, and otherwise long. A slice that was
    /// never observed has blank values.
    Table(u8),
}

fn write_npy(
    out: impl Write,
    shape: &[usize],
    values: impl IntoIterator<Item = f64>,
) -> std::io::Result<()> {
    let shape = shape.iter().map(|&length| length as u64).collect_vec();
    let mut writer =
        npyz::WriteOptions::new().default_dtype().shape(&shape).writer(out).begin_nd()?;
    writer.extend(values)?;
    writer.finish()
}

fn check_range(fill: &Fill) -> std::io::Result<()> {
    let cause = "the values are beyond the range of doubles; rescale the data";
    if fill.fits_doubles() { Ok(()) } else { Err(std::io::Error::other(cause)) }
}

/// The positions at which a fill is written: all, or the listed ones.
#[derive(Clone, Copy)]
struct Cells<'a> {
    data: &'a Dataset,
    fill: &'a Fill,
    listed: Option<&'a [Vec<usize>]>,
}

impl Cells<'_> {
    /// The shape of an array that holds them.
    fn get_shape(self) -> Vec<usize> {
        self.listed.map_or_else(
            || self.data.axes.iter().map(|axis| axis.length).collect(),
            |listed| vec![listed.len()],
        )
    }

    /// Returns the numeral of the entry at `position`. An observed value that the fill keeps loses
    /// no digit.
    fn format_entry(self, position: &[usize]) -> Option<String> {
        if let Some(exact) = self.fill.exact_entry(position) {
            return Some(format_exact(&exact));
        }
        let double = self.fill.entry(position)?;
        let text = format!("{double:?}");
        let entries = self.data.observations.entries();
        let found = self
            .fill
            .keeps_observations()
            .then(|| entries.binary_search_by_key(&position, |entry| &entry.position).ok());
        let Some(observed) = found.flatten().map(|entry| &entries[entry].value) else {
            return Some(text);
        };
        let is_lossless = || {
            to_exact_rational(double) == *observed
                || parse(&text, DecimalMark::Point).is_ok_and(|value| value == *observed)
        };
        Some(match observed.to_i64() {
            Some(integer) if observed.is_integer() && !self.fill.is_rounded() => {
                integer.to_string()
            }
            _ if self.fill.is_rounded() || is_lossless() => text,
            _ => format_exact(observed),
        })
    }

    fn map<T: Send>(self, value: impl Fn(Vec<usize>) -> T + Sync) -> impl Iterator<Item = T> {
        let count = self.get_shape().iter().product();
        (0..count).step_by(BATCH).flat_map(move |first| {
            let position = |cell: usize| {
                self.listed.map_or_else(
                    || cell_to_position(self.fill.shape(), cell),
                    |listed| listed[cell].clone(),
                )
            };
            (first..(first + BATCH).min(count))
                .into_par_iter()
                .with_min_len(2048)
                .map(position)
                .map(&value)
                .collect::<Vec<_>>()
        })
    }
}

/// Writes `cells` as a wide table with this `separator` and `layout`.
fn write_wide(
    out: &mut dyn Write,
    separator: u8,
    layout: &WideLayout,
    cells: Cells,
) -> std::io::Result<()> {
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(out);
    for names in &layout.header {
        writer.write_record(names.iter().map(|name| spelling::escape_formula(name)))?;
    }
    let format_row = |row: &WideRow| {
        let mut texts = row.texts.iter().map(|text| spelling::escape_formula(text));
        let format_cell = |column: &Option<Vec<usize>>| {
            let Some(column) = column else { return texts.next().unwrap_or_default() };
            let position = cells.data.convert_position(&[&row.position[..], column].concat()).ok();
            // A row with no label and only blank cells would be read as a gap.
            let missing = if row.texts.is_empty() { "NA" } else { "" };
            position.and_then(|position| cells.format_entry(&position)).unwrap_or(missing.into())
        };
        layout.columns.iter().map(format_cell).collect_vec()
    };
    for batch in layout.rows.chunks(BATCH.div_ceil(layout.columns.len())) {
        batch
            .par_iter()
            .map(format_row)
            .collect::<Vec<_>>()
            .iter()
            .try_for_each(|row| writer.write_record(row))?;
    }
    writer.flush()
}

impl FillFormat {
    /// The format that a file name asks for. A further `.gz` is allowed. A stream, such as `-`,
    /// gets CSV.
    pub fn from_path(path: &Path) -> Result<Self> {
        match super::output::get_extension(path).as_deref() {
            Some("npy") => Ok(Self::Npy),
            Some("tns") => Ok(Self::Tns),
            Some("csv") => Ok(Self::Table(b',')),
            Some("tsv") => Ok(Self::Table(b'\t')),
            _ if super::output::is_stream(path) => Ok(Self::Table(b',')),
            _ => Err(Error::at(path.display(), "the name must end in .npy, .tns, .csv or .tsv")),
        }
    }

    /// Fails if a tensor of this shape is too large to write whole.
    pub fn check_size(shape: &[usize]) -> Result<()> {
        if shape.iter().map(|&length| length as f64).product::<f64>() > MAX_CELLS as f64 {
            let cause = format!(
                "a whole {} tensor is past the limit of {MAX_CELLS} entries",
                shape.iter().join("×")
            );
            return Err(Error::limit(cause)
                .with_remedy("for some positions", &[(Setting::Predict, "POSITIONS")])
                .with_remedy("for its factors", &[(Setting::Factors, "OUT")]));
        }
        Ok(())
    }

    /// Writes a fill, whole or at the listed positions, with the labels and the index base of its
    /// data.
    pub fn write(
        self,
        out: &mut dyn Write,
        data: &Dataset,
        fill: &Fill,
        listed: Option<&[Vec<usize>]>,
    ) -> std::io::Result<()> {
        if self == Self::Npy || !fill.is_exact() {
            check_range(fill)?;
        }
        let cells = Cells { data, fill, listed };
        if self == Self::Npy {
            return write_npy(
                out,
                &cells.get_shape(),
                cells.map(|position| fill.entry(position).unwrap_or(f64::NAN)),
            );
        }
        if let (Self::Table(separator), Some(layout), None) = (self, &data.layout, listed) {
            return write_wide(out, separator, layout, cells);
        }
        self.write_rows(
            out,
            data,
            &[],
            cells.map(|position| (cells.format_entry(&position).map(|text| [text]), position)),
        )
    }

    /// Writes a table that has each value of a fill, and then the ends of its interval. See
    /// [`Fill::interval`].
    pub fn write_intervals(
        self,
        out: &mut dyn Write,
        data: &Dataset,
        fill: &Fill,
        listed: Option<&[Vec<usize>]>,
        coverage: f64,
    ) -> std::io::Result<()> {
        check_range(fill)?;
        let cells =
            Cells { data, fill: if fill.is_exact() { &fill.to_doubles() } else { fill }, listed };
        let texts = |position: &[usize]| {
            let [lower, upper] = fill.interval(position, coverage)?.map(|end| format!("{end:?}"));
            Some([cells.format_entry(position)?, lower, upper])
        };
        self.write_rows(
            out,
            data,
            &["lower", "upper"],
            cells.map(|position| (texts(&position), position)),
        )
    }

    /// Writes each position with its value, and with the numbers of the `extra_columns` columns.
    fn write_rows<const N: usize>(
        self,
        out: &mut dyn Write,
        data: &Dataset,
        extra_columns: &[&str],
        rows: impl Iterator<Item = (Option<[String; N]>, impl AsRef<[usize]>)>,
    ) -> std::io::Result<()> {
        let mut writer = csv::WriterBuilder::new()
            .delimiter(if let Self::Table(separator) = self { separator } else { b' ' })
            .from_writer(out);
        let base = if data.is_labelled() { 1 } else { data.base };
        let names = |axis: &super::Axis| match &axis.labels {
            Some(labels) if self != Self::Tns => {
                labels.iter().map(|label| spelling::escape_formula(label)).collect_vec()
            }
            _ => (0..axis.length).map(|index| (index + base).to_string()).collect(),
        };
        let names = data.axes.iter().map(names).collect_vec();
        if self != Self::Tns {
            let named = |name: &str, default: String| {
                if name.is_empty() { default } else { spelling::escape_formula(name) }
            };
            // A column named `axis` is read as indices, so one of labels gets another name.
            let stem = if data.is_labelled() { "label" } else { "axis" };
            let header =
                data.axes.iter().enumerate().map(|(axis_index, axis)| {
                    named(&axis.name, format!("{stem}{}", axis_index + 1))
                });
            writer.write_record(
                header
                    .chain([named(&data.value_name, "value".into())])
                    .chain(extra_columns.iter().map(|&name| name.into())),
            )?;
        }
        for (value, position) in rows.filter(|(value, _)| value.is_some() || self != Self::Tns) {
            let position = data.restore_position(position.as_ref());
            writer.write_record(
                names.iter().zip(position).map(|(names, index)| names[index].as_str()).chain(
                    value.as_ref().map_or([""; N], |texts| texts.each_ref().map(String::as_str)),
                ),
            )?;
        }
        writer.flush()
    }
}

/// Returns whether each cell of a fill is undetermined, in row-major order or at the `listed`
/// positions.
pub fn list_undetermined(data: &Dataset, fill: &Fill, listed: Option<&[Vec<usize>]>) -> Vec<bool> {
    Cells { data, fill, listed }.map(|position| fill.is_undetermined(position)).collect()
}

/// Writes observations exactly, with indices from 1. An .npy file holds the nearest doubles, and
/// NaN elsewhere.
pub fn write_observations(
    out: &mut dyn Write,
    format: FillFormat,
    observations: Observations,
) -> std::io::Result<()> {
    write_entries(out, format, &Dataset::from_observations(observations))
}

/// Writes the observations of `data` as [`write_observations`] does, but with their labels.
pub fn write_entries(
    out: &mut dyn Write,
    format: FillFormat,
    data: &Dataset,
) -> std::io::Result<()> {
    let shape = data.observations.shape();
    let entries = data.observations.entries();
    if format == FillFormat::Npy {
        let mut values = vec![f64::NAN; shape.iter().product()];
        entries.iter().for_each(|entry| {
            values[position_to_cell(shape, &entry.position)] = crate::model::to_float(&entry.value)
        });
        return write_npy(out, shape, values);
    }
    format.write_rows(
        out,
        data,
        &[],
        entries.iter().map(|entry| (Some([format_exact(&entry.value)]), &entry.position)),
    )
}

/// Writes an .npz file with the arrays `weights`, `factor_0`, `factor_1`, …: one factor for each
/// axis of the data.
pub fn write_factors(out: &mut dyn Write, data: &Dataset, fill: &Fill) -> std::io::Result<()> {
    check_range(fill)?;
    let mut weights = fill.weights();
    let rank = weights.len();
    // An axis that the data lack has vectors ±1, whose signs go to the weights.
    for axis in data.kept_axes.len()..3 {
        weights.iter_mut().zip(fill.factor(axis)).for_each(|(weight, sign)| *weight *= sign);
    }
    // The zero tensor is written as one term of weight 0, because TensorLy has no rank 0.
    let mut arrays = vec![(
        "weights".to_string(),
        vec![rank.max(1)],
        Array::Doubles(if rank == 0 { vec![0.0] } else { weights }),
    )];
    for (axis_index, axis) in data.axes.iter().enumerate() {
        let kept = data.kept_axes.iter().position(|&kept| kept == axis_index).filter(|_| rank > 0);
        let values =
            kept.map_or_else(|| vec![1.0; axis.length * rank.max(1)], |kept| fill.factor(kept));
        arrays.push((
            format!("factor_{axis_index}"),
            vec![axis.length, rank.max(1)],
            Array::Doubles(values),
        ));
    }
    write_npz(out, arrays)
}

/// Writes an .npz file with the arrays `lower` and `upper`, whole or at the listed positions. See
/// [`Fill::interval`].
pub fn write_intervals(
    out: &mut dyn Write,
    data: &Dataset,
    fill: &Fill,
    listed: Option<&[Vec<usize>]>,
    coverage: f64,
) -> std::io::Result<()> {
    write_ends(out, &Cells { data, fill, listed }, |position| {
        fill.interval(position, coverage).unwrap_or([f64::NAN; 2])
    })
}

/// Writes an .npz file with the arrays `lower` and `upper`, whole or at the listed positions. See
/// [`Completion::get_proved_interval`].
pub fn write_proved_intervals(
    out: &mut dyn Write,
    data: &Dataset,
    completion: &Completion,
    listed: Option<&[Vec<usize>]>,
) -> std::io::Result<()> {
    let cells = Cells { data, fill: &completion.fill, listed };
    write_ends(out, &cells, |position| completion.get_proved_interval(position))
}

fn write_ends(
    out: &mut dyn Write,
    cells: &Cells,
    get_ends: impl Fn(&[usize]) -> [f64; 2] + Sync,
) -> std::io::Result<()> {
    check_range(cells.fill)?;
    let (lower, upper) = cells.map(|position| get_ends(&position).into()).unzip();
    write_npz(
        out,
        vec![
            ("lower".into(), cells.get_shape(), Array::Doubles(lower)),
            ("upper".into(), cells.get_shape(), Array::Doubles(upper)),
        ],
    )
}

/// The entries of an array, in row-major order.
pub(super) enum Array {
    Doubles(Vec<f64>),
    Texts(Vec<String>),
}

fn write_texts(out: impl Write, shape: &[usize], texts: &[String]) -> std::io::Result<()> {
    let width = texts.iter().map(|text| text.chars().count()).fold(1, usize::max);
    let dtype = npyz::DType::Plain(format!("<U{width}").parse().map_err(std::io::Error::other)?);
    let shape = shape.iter().map(|&length| length as u64).collect_vec();
    let mut writer =
        npyz::WriteOptions::<str>::new().dtype(dtype).shape(&shape).writer(out).begin_nd()?;
    texts.iter().try_for_each(|text| writer.push(text))?;
    writer.finish()
}

/// Writes an .npz file. Each of `arrays` has a name and a shape.
pub(super) fn write_npz(
    out: &mut dyn Write,
    arrays: Vec<(String, Vec<usize>, Array)>,
) -> std::io::Result<()> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, shape, values) in arrays {
        archive.start_file(
            format!("{name}.npy"),
            zip::write::SimpleFileOptions::default()
                .compression_method(zip::CompressionMethod::Stored),
        )?;
        match values {
            Array::Doubles(values) => write_npy(&mut archive, &shape, values)?,
            Array::Texts(texts) => write_texts(&mut archive, &shape, &texts)?,
        }
    }
    out.write_all(archive.finish()?.get_ref())
}
