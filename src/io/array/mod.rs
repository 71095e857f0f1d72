//! Binary files of arrays: NumPy's, SciPy's sparse ones, and MATLAB's.

mod dense;
mod mask;
mod matlab;
mod numpy;
mod scipy;
mod sparse;

pub use mask::Mask;
pub use numpy::{Archive, is_npz};

use super::limits::check_observed_cells;
use super::listing::Listing;
use super::{ReadOptions, Source};
use crate::{Result, Setting};
use dense::{Cell, Dense, Sentinels};
use itertools::Itertools;
use sparse::Sparse;

/// One array of a file.
enum Array {
    Dense(Dense),
    Sparse(Sparse),
}

/// Whether the file is of one of these formats.
pub fn is_array(source: &Source) -> bool {
    numpy::is_npy(source) || numpy::is_npz(source) || matlab::is_mat(source)
}

/// Returns the name of the array to read: the `requested` one, or the only one beside `reserved`.
fn choose_name<'a>(
    source: &Source,
    names: &[&'a str],
    requested: Option<&str>,
    reserved: Option<&str>,
) -> Result<&'a str> {
    let is_match =
        |name: &&str| requested.map_or(Some(*name) != reserved, |requested| *name == requested);
    let only = names.iter().copied().filter(is_match).exactly_one();
    only.map_err(|_| {
        source.build_error(format!("it holds the arrays {}", names.join(", ").escape_debug()))
    })
}

/// Reads the array that `choose` picks from the names in the file, with its name. A nameless array
/// needs no choice.
fn read_chosen_array(
    source: &Source,
    choose: impl for<'a> Fn(&[&'a str]) -> Result<&'a str>,
) -> Result<(Array, Option<String>)> {
    if numpy::is_npy(source) {
        return Ok((Array::Dense(numpy::read(source)?), None));
    }
    if matlab::is_mat(source) {
        return matlab::read(source, choose).map(|(array, name)| (array, Some(name)));
    }
    let mut archive = numpy::Archive::new(source)?;
    if scipy::is_sparse(&archive) {
        return Ok((Array::Sparse(scipy::read(source, &mut archive)?), None));
    }
    let names = archive.names();
    let name = choose(&names.iter().map(String::as_str).collect_vec())?;
    Ok((Array::Dense(archive.read_array(name)?), Some(name.into())))
}

/// Returns the entries of the array that `options` pick. Those that `mask` hides are never looked
/// at.
pub fn read(source: &Source, options: &ReadOptions, mask: Option<&Mask>) -> Result<Listing> {
    let reserved = mask.map(|mask| mask.get_name_in(source).unwrap_or("mask"));
    let (array, name) = read_chosen_array(source, |names| {
        choose_name(source, names, options.array.as_deref(), reserved).map_err(|error| {
            let error = error.with_remedy("to choose one", &[(Setting::Array, "NAME")]);
            match names.contains(&"mask") && mask.is_none() {
                true => error
                    .with_remedy(
                        "if its mask has 1 for missing, as in numpy.ma",
                        &[(Setting::Hidden, &source.name)],
                    )
                    .with_remedy("if it has 1 for observed", &[(Setting::Mask, &source.name)]),
                false => error,
            }
        })
    })?;
    let sentinels = Sentinels::new(&options.missing);
    let is_hidden = |position: &[usize]| mask.is_some_and(|mask| mask.is_hidden(position));
    let convert = |cell: Cell, position: &[usize]| {
        let cause = || {
            format!(
                "the value at {position:?}, counted from 0, is infinite; make it NaN if it is missing"
            )
        };
        cell.to_rational().ok_or_else(|| source.build_error(cause()))
    };
    let describe = |kind: &str, indefinite: &str| {
        name.as_ref().map_or(format!("{indefinite} {kind}"), |name| {
            format!("the {kind} {}", name.escape_debug())
        })
    };
    match array {
        Array::Dense(array) => {
            let mut position = vec![0; array.shape.len()];
            let is_observed = |offset: usize, position: &mut [usize]| {
                !array.get_cell(offset).is_missing(&sentinels) && {
                    array.unravel_offset(offset, position);
                    !is_hidden(position)
                }
            };
            let offsets = 0..array.count_cells();
            check_observed_cells(
                source,
                offsets.len(),
                offsets.clone().filter(|&offset| is_observed(offset, &mut position)),
            )?;
            let mut listing = Listing {
                is_dense: true,
                ..Listing::with_shape(&describe("array", "an"), &array.shape, 0)
            };
            for offset in offsets {
                if is_observed(offset, &mut position) {
                    listing.push(&position, Some(convert(array.get_cell(offset), &position)?), 0);
                }
            }
            Ok(listing)
        }
        Array::Sparse(Sparse { shape, positions, values }) => {
            let format = format!(
                "{}, whose stored entries are the observed ones",
                describe("sparse array", "a")
            );
            let mut listing = Listing::with_shape(&format, &shape, 0);
            for (offset, position) in positions.iter().enumerate() {
                let cell = Some(values.get_cell(offset))
                    .filter(|cell| !cell.is_missing(&sentinels) && !is_hidden(position));
                listing.push(position, cell.map(|cell| convert(cell, position)).transpose()?, 0);
            }
            listing.reject_duplicates(source, "call sum_duplicates() first if that is meant")?;
            Ok(listing)
        }
    }
}
