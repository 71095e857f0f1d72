//! An array of zeros and ones that says which entries are missing.

use super::dense::Dense;
use super::{Array, choose_name, is_array, read_chosen_array};
use crate::io::listing::Listing;
use crate::io::{ReadOptions, Source};
use crate::{Error, Result, Setting};
use itertools::Itertools;
use rustc_hash::FxHashSet;

enum Flags {
    Dense(Dense),
    /// The positions that hold 1.
    Sparse(FxHashSet<Vec<usize>>),
}

pub struct Mask {
    file_name: String,
    /// The name of its array in that file, if it has one.
    array_name: Option<String>,
    shape: Vec<usize>,
    flags: Flags,
    is_one_missing: bool,
}

impl Mask {
    /// Opens the mask that `options` give for the file `data`, if they give one.
    pub fn open(options: &ReadOptions, data: &Source) -> Result<Option<Self>> {
        let (path, is_one_missing) = match (&options.mask, &options.hidden) {
            (None, None) => return Ok(None),
            (Some(path), None) => (path, false),
            (None, Some(path)) => (path, true),
            (Some(_), Some(_)) => return Err(Error::input("only one mask can be given")),
        };
        let source = Source::open(path)?;
        let data_name = options.array.as_deref().filter(|_| source.bytes == data.bytes);
        Self::read(&source, options.mask_array.as_deref(), data_name, is_one_missing).map(Some)
    }

    /// Reads the `requested` array, or else the one named `mask`, or else the only one beside the
    /// data's.
    fn read(
        source: &Source,
        requested: Option<&str>,
        data_name: Option<&str>,
        is_one_missing: bool,
    ) -> Result<Self> {
        if !is_array(source) {
            return Err(source.build_error("a mask must be an .npy, .npz or .mat file"));
        }
        let (array, array_name) = read_chosen_array(source, |names| {
            let default = names.iter().copied().find(|name| name.eq_ignore_ascii_case("mask"));
            choose_name(source, names, requested.or(default), data_name).map_err(|error| {
                error.with_remedy("to choose the mask", &[(Setting::MaskArray, "NAME")])
            })
        })?;
        let build_error = |position: &[usize]| {
            source.build_error(format!("the mask at {position:?} is neither 1 nor 0"))
        };
        let find_invalid = |values: &Dense, count: usize| {
            (0..count).find(|&offset| !matches!(values.get_cell(offset).to_index(), Some(0 | 1)))
        };
        let (shape, flags) = match array {
            Array::Dense(array) => {
                if let Some(offset) = find_invalid(&array, array.count_cells()) {
                    let mut position = array.shape.clone();
                    array.unravel_offset(offset, &mut position);
                    return Err(build_error(&position));
                }
                (array.shape.clone(), Flags::Dense(array))
            }
            Array::Sparse(array) => {
                if let Some(offset) = find_invalid(&array.values, array.positions.len()) {
                    return Err(build_error(&array.positions[offset]));
                }
                let ones = array
                    .positions
                    .into_iter()
                    .enumerate()
                    .filter(|(offset, _)| array.values.get_cell(*offset).to_index() == Some(1));
                (array.shape, Flags::Sparse(ones.map(|(_, position)| position).collect()))
            }
        };
        Ok(Self { file_name: source.name.clone(), array_name, shape, flags, is_one_missing })
    }

    /// Returns the name of its array, if it was read from the file `source`.
    pub(super) fn get_name_in(&self, source: &Source) -> Option<&str> {
        self.array_name.as_deref().filter(|_| self.file_name == source.name)
    }

    /// A position outside the mask's shape is hidden. [`Self::apply`] then reports the shape.
    pub(super) fn is_hidden(&self, position: &[usize]) -> bool {
        let is_one = || match &self.flags {
            Flags::Dense(array) => array.get_cell_at(position).to_index() == Some(1),
            Flags::Sparse(ones) => ones.contains(position),
        };
        position.len() != self.shape.len()
            || position.iter().zip(&self.shape).any(|(index, length)| index >= length)
            || is_one() == self.is_one_missing
    }

    /// Marks the hidden entries of `listing`, whose shape is resolved, as missing.
    pub fn apply(&self, listing: &mut Listing) -> Result<()> {
        let shape = listing.axes.iter().map(|axis| axis.length).collect_vec();
        if self.shape != shape {
            return Err(Error::at(
                &self.file_name,
                format!("the mask has shape {:?}, the data {shape:?}", self.shape),
            ));
        }
        for entry in 0..listing.values.len() {
            if self.is_hidden(&listing.get_position(entry).collect_vec()) {
                listing.values[entry] = None;
            }
        }
        if listing.values.iter().all(Option::is_none) {
            let (meaning, setting) = if self.is_one_missing {
                ("observed", Setting::Mask)
            } else {
                ("missing", Setting::Hidden)
            };
            let error = Error::at(&self.file_name, "the mask leaves no entry");
            return Err(
                error.with_remedy(&format!("if 1 means {meaning}"), &[(setting, &self.file_name)])
            );
        }
        Ok(())
    }
}
