//! From any data file to observations, keeping what is needed to write results in the user's own
//! terms.

use super::array::{self, Mask};
use super::limits::{check_entry_count, check_text_size};
use super::listing::{Axis, Listing, Reading, WideLayout, build_plain_axis};
use super::number::format_exact;
use super::{ReadOptions, Source, Unlisted, header_formats, table, unsupported_format};
use crate::complete::Observations;
use crate::model::{Rational, whole};
use crate::{Error, Result};
use itertools::Itertools;
use rayon::prelude::*;
use soscert_verifier::tensor::is_inside;
use std::collections::HashSet;

/// The maximum number of axes longer than 1. A table that gives more is far more likely to be a
/// misread matrix.
const MAX_AXES: usize = 16;

/// Observations, and how the file that held them names things.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// The observed entries.
    pub observations: Observations,
    /// The file's axes.
    pub axes: Vec<Axis>,
    /// The name of the value column, or nothing.
    pub value_name: String,
    /// The first index in the file, 0 or 1.
    pub base: usize,
    /// How the file was understood.
    pub reading: Reading,
    /// The file's axes that are those of the observations. The others have length 1.
    pub(super) kept_axes: Vec<usize>,
    pub(super) layout: Option<WideLayout>,
}

/// Returns the indices of those `axes` of a file that its observations have.
pub(super) fn list_kept_axes(axes: &[Axis]) -> Vec<usize> {
    (0..axes.len()).filter(|&axis| axes.len() <= 3 || axes[axis].length > 1).collect()
}

/// Returns the axes of the observations, for a file with these `axes`.
pub(super) fn select_observed_axes(axes: &[Axis]) -> Vec<Axis> {
    let kept = list_kept_axes(axes).into_iter().map(|axis| axes[axis].clone());
    kept.pad_using(3, |_| build_plain_axis(1)).collect()
}

fn require_inside(position: &[usize], shape: &[usize]) -> Result<()> {
    is_inside(position, shape).then_some(()).ok_or_else(|| {
        Error::input(format!("the position {position:?} lies outside the shape {shape:?}"))
    })
}

impl Dataset {
    /// Observations with no names, whose indices count from 1.
    pub fn from_observations(observations: Observations) -> Self {
        Self {
            axes: observations.shape().iter().copied().map(build_plain_axis).collect(),
            kept_axes: (0..observations.shape().len()).collect(),
            observations,
            value_name: String::new(),
            base: 1,
            reading: Reading::default(),
            layout: None,
        }
    }

    /// Entries whose positions count from 0, taken as an array of this shape would be. `name` is
    /// what errors call them.
    pub fn from_entries(
        name: &str,
        shape: &[usize],
        entries: impl IntoIterator<Item = (Vec<usize>, Rational)>,
    ) -> Result<Self> {
        let source = Source::new(name, std::io::empty())?;
        let mut listing = Listing::with_shape("entries", shape, 0);
        for (position, value) in entries {
            require_inside(&position, shape)?;
            check_entry_count(name, listing.values.len() + 1)?;
            listing.push(&position, Some(value), listing.lines.len() + 1);
        }
        listing.resolve_shape(&source, None)?;
        Self::from_listing(&source, listing, 0)
    }

    /// Reads data in any format. The format is found from the contents.
    pub fn read(source: &Source, options: &ReadOptions) -> Result<Self> {
        unsupported_format::reject_unsupported_format(source)?;
        let mask = Mask::open(options, source)?;
        let mut listing = if array::is_array(source) {
            array::read(source, options, mask.as_ref())?
        } else {
            let text = source.decode_text()?;
            check_text_size(source, &text)?;
            header_formats::read(source, &text, options)?
                .map_or_else(|| table::read(source, &text, options), Ok)?
        };
        check_entry_count(&source.name, listing.values.iter().flatten().count())?;
        let base = listing.resolve_shape(source, options.shape.as_deref())?;
        if options.unlisted == Unlisted::Zero && !listing.is_dense {
            add_unlisted_zeros(source, &mut listing)?;
        }
        mask.iter().try_for_each(|mask| mask.apply(&mut listing))?;
        Self::from_listing(source, listing, base)
    }

    fn from_listing(source: &Source, listing: Listing, base: usize) -> Result<Self> {
        let Listing { axes, value_name, reading, layout, positions, mut values, lines, .. } =
            listing;
        let kept_axes = list_kept_axes(&axes);
        if kept_axes.len() > MAX_AXES {
            let error = source.build_error(format!(
                "read as {}, the data have {} axes longer than 1, past the limit of {MAX_AXES}",
                reading.format,
                kept_axes.len()
            ));
            return Err(if reading.axes.is_empty() { error } else { table::advise_columns(error) });
        }
        let shape = kept_axes.iter().map(|&axis| axes[axis].length).collect_vec();
        let position = |entry: usize| {
            kept_axes.iter().map(|&axis| &positions[axis]).map(move |column| column[entry])
        };
        let mut order = values.iter().positions(Option::is_some).collect_vec();
        order.par_sort_by(|&first, &second| position(first).cmp(position(second)));
        let conflicts = |&(&first, &second): &(&usize, &usize)| {
            position(first).eq(position(second)) && values[first] != values[second]
        };
        if let Some((&first, &second)) = order.iter().tuple_windows().find(conflicts) {
            let [second_value, first_value] =
                [second, first].map(|entry| values[entry].iter().map(format_exact).join(""));
            let cause = format!(
                "this position has the value {second_value} here and {first_value} on line {}",
                lines[first]
            );
            let error = source.build_line_error(
                lines[second],
                format!("{cause}, in what was read as {}", reading.format),
            );
            return Err(if reading.axes.is_empty() { error } else { table::advise_columns(error) });
        }
        // The listed values are freed before the positions take their memory.
        drop(lines);
        let mut entries = Vec::with_capacity(order.len());
        entries.extend(order.iter().filter_map(|&entry| Some((Vec::new(), values[entry].take()?))));
        drop(values);
        for ((indices, _), entry) in entries.iter_mut().zip(order) {
            indices.reserve_exact(kept_axes.len().max(3));
            indices.extend(position(entry));
        }
        let observations =
            Observations::new(shape, entries).map_err(|error| source.build_error(error))?;
        Ok(Self { observations, axes, value_name, base, reading, kept_axes, layout })
    }

    /// Returns the same data, whose fill is written as a long table even if they were read from a
    /// wide one.
    pub fn into_long_layout(self) -> Self {
        Self { layout: None, ..self }
    }

    /// The axes of the observations.
    pub fn get_observed_axes(&self) -> Vec<Axis> {
        select_observed_axes(&self.axes)
    }

    /// A position on the file's axes, counted from 0, as one on those of the observations.
    pub fn convert_position(&self, position: &[usize]) -> Result<Vec<usize>> {
        require_inside(position, &self.axes.iter().map(|axis| axis.length).collect_vec())?;
        Ok(self.kept_axes.iter().map(|&axis| position[axis]).pad_using(3, |_| 0).collect())
    }

    /// Returns a `position` of the observations as one on the file's axes, counted from 0.
    pub fn restore_position(&self, position: &[usize]) -> Vec<usize> {
        let mut restored = vec![0; self.axes.len()];
        self.kept_axes.iter().zip(position).for_each(|(&axis, &index)| restored[axis] = index);
        restored
    }

    /// Whether positions in the file are labels.
    pub fn is_labelled(&self) -> bool {
        self.axes.iter().any(|axis| axis.labels.is_some())
    }
}

/// Adds a zero at every position that is not listed.
fn add_unlisted_zeros(source: &Source, listing: &mut Listing) -> Result<()> {
    let shape = listing.axes.iter().map(|axis| axis.length).collect_vec();
    check_entry_count(
        &source.name,
        shape.iter().fold(1, |size: usize, &length| size.saturating_mul(length)),
    )?;
    let listed: HashSet<Vec<usize>> =
        (0..listing.values.len()).map(|entry| listing.get_position(entry).collect()).collect();
    let positions = shape.into_iter().map(|length| 0..length).multi_cartesian_product();
    positions
        .filter(|position| !listed.contains(position))
        .for_each(|position| listing.push(&position, Some(whole(0)), 0));
    Ok(())
}
