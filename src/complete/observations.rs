//! The input of a completion.

use crate::impute::Range;
use crate::model::{Rational, to_float};
use crate::{Error, Result, Setting};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use soscert_verifier::format::{Entry, Role, TensorStatement};
use soscert_verifier::tensor::is_inside;

/// Exact values at some positions of a tensor. Positions count from 0.
///
/// There are at least three axes: a shape with fewer gets further axes of length 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Observations {
    shape: Vec<usize>,
    entries: Vec<Entry>,
}

impl Observations {
    /// Fails if there are no entries, if one lies outside the shape, or if a position has two
    /// values.
    pub fn new(
        shape: impl Into<Vec<usize>>,
        entries: impl IntoIterator<Item = (impl Into<Vec<usize>>, Rational)>,
    ) -> Result<Self> {
        let mut shape = shape.into();
        let padding_axes = 3usize.saturating_sub(shape.len());
        shape.extend(std::iter::repeat_n(1, padding_axes));
        let entry = |mut position: Vec<usize>, value| {
            position.extend(std::iter::repeat_n(0, padding_axes));
            Entry { position, value }
        };
        let mut entries: Vec<Entry> =
            entries.into_iter().map(|(position, value)| entry(position.into(), value)).collect();
        entries.sort_by(|first, second| first.position.cmp(&second.position));
        entries.dedup();
        if let Some([first, second]) =
            entries.array_windows().find(|[first, second]| first.position == second.position)
        {
            return Err(Error::at(
                format!("position {:?}", first.position),
                format!("it has the two values {} and {}", first.value, second.value),
            ));
        }
        if let Some(Entry { position, .. }) =
            entries.iter().find(|entry| !is_inside(&entry.position, &shape))
        {
            return Err(Error::at(
                format!("position {position:?}"),
                format!("it lies outside the shape {shape:?}"),
            ));
        }
        if entries.is_empty() {
            return Err(Error::input("there are no observed entries"));
        }
        let observations = Self { shape, entries };
        let length = |role: &Role| {
            role.axes()
                .iter()
                .try_fold(1, |n: usize, &axis| n.checked_mul(observations.shape[axis]))
        };
        if observations.shape.len() > 3
            && observations.roles().iter().any(|role| length(role).is_none())
        {
            return Err(Error::limit(
                "the shape is past the limit of 2^64 slices in each of three groups of axes",
            ));
        }
        Ok(observations)
    }

    /// The observations of a statement.
    pub fn of(statement: &TensorStatement) -> Result<Self> {
        Self::new(
            &statement.shape[..],
            statement
                .entries
                .iter()
                .map(|Entry { position, value }| (&position[..], value.clone())),
        )
    }

    /// The lengths of the axes.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The entries, in ascending order of position.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The indices of an axis that some entry has, in ascending order.
    pub fn find_occupied_indices(&self, axis: usize) -> Vec<usize> {
        self.entries
            .iter()
            .map(|entry| entry.position[axis])
            .collect::<FxHashSet<_>>()
            .into_iter()
            .sorted_unstable()
            .collect()
    }

    /// Whether every slice holds an entry.
    pub fn covers_every_slice(&self) -> bool {
        self.shape
            .iter()
            .enumerate()
            .all(|(axis, &length)| self.find_occupied_indices(axis).len() == length)
    }

    /// Fails unless `range` is an interval that holds every entry.
    pub(super) fn require_within(&self, range: Range) -> Result<()> {
        let Range { low, high } = range;
        if low.partial_cmp(&high).is_none_or(|order| order.is_ge()) {
            return Err(Error::input(format!(
                "the range must go from a number to a greater one, and not from {low} to {high}"
            )));
        }
        let Some(Entry { position, value }) =
            self.entries.iter().find(|entry| !range.contains(to_float(&entry.value)))
        else {
            return Ok(());
        };
        let value = to_float(value);
        let cause = format!(
            "the value {value} at {position:?} lies outside the range from {low} to {high} (positions count from 0)"
        );
        Err(Error::input(cause).with_remedy(
            "if it stands for a missing one",
            &[(Setting::Missing, &value.to_string())],
        ))
    }

    /// The axes assigned to x, y and z.
    ///
    /// Each axis, from the longest, joins the role that is shortest so far: even roles need the
    /// fewest entries. The longest role is then x, which gives the smallest matrices.
    pub fn roles(&self) -> [Role; 3] {
        let lengths = (0..self.shape.len())
            .map(|axis| self.find_occupied_indices(axis).len() as f64)
            .collect_vec();
        let length = |axes: &Vec<usize>| axes.iter().map(|&axis| lengths[axis]).product::<f64>();
        let mut groups: [Vec<usize>; 3] = Default::default();
        for axis in (0..lengths.len()).sorted_by(|&a, &b| lengths[b].total_cmp(&lengths[a])) {
            let shortest = groups
                .iter_mut()
                .min_by(|a, b| length(a).total_cmp(&length(b)).then(a.len().cmp(&b.len())));
            shortest.into_iter().for_each(|group| group.push(axis));
        }
        groups.sort_by(|a, b| length(b).total_cmp(&length(a)));
        groups.map(|axes| match axes[..] {
            [axis] => Role::Axis(axis),
            _ => Role::Axes(axes.into_iter().sorted().collect()),
        })
    }

    /// The program of this degree on these data.
    pub fn statement(&self, degree: usize) -> TensorStatement {
        TensorStatement {
            shape: self.shape.clone(),
            roles: self.roles(),
            degree,
            penalty: None,
            entries: self.entries.clone(),
        }
    }
}
