//! Turning a column of labels into slice numbers.

use super::body::Column;
use super::spelling::{compute_key, normalise, unescape_label};
use crate::io::listing::{Axis, Reading};
use crate::io::number::parse_with_either_mark;
use itertools::Itertools;

/// The slices of one axis.
pub struct Numbered {
    length: usize,
    labels: Option<Vec<String>>,
    /// The slice of each cell.
    pub slices: Vec<usize>,
}

impl Numbered {
    /// One slice for each of this many cells, with no labels.
    pub fn from_length(length: usize) -> Self {
        Self { length, labels: None, slices: (0..length).collect() }
    }

    /// The axis, with no name yet, and the slice of each cell.
    pub fn into_axis(self) -> (Axis, Vec<usize>) {
        (Axis { name: String::new(), length: self.length, labels: self.labels }, self.slices)
    }

    /// Gives each group of a column's texts one slice, named by its commonest spelling.
    fn new(column: &Column, groups: &[Vec<usize>]) -> Self {
        let mut slice_of = vec![0; column.texts.len()];
        let mut use_counts = vec![0; column.texts.len()];
        groups
            .iter()
            .enumerate()
            .for_each(|(slice, group)| group.iter().for_each(|&text| slice_of[text] = slice));
        column.codes.iter().for_each(|&code| use_counts[code as usize] += 1);
        let name = |group: &Vec<usize>| {
            let spellings = group.iter().map(|&text| {
                (std::cmp::Reverse(use_counts[text]), unescape_label(column.texts[text]))
            });
            spellings.min().map_or(String::new(), |(_, name)| name.into())
        };
        let slices = column.codes.iter().map(|&code| slice_of[code as usize]).collect();
        Self { length: groups.len(), labels: Some(groups.iter().map(name).collect()), slices }
    }
}

/// The numbers of a column's texts, in groups that have the same `key`, in the order of their first
/// rows.
fn group_texts<Key: std::hash::Hash + Eq>(
    column: &Column,
    key: impl Fn(&str) -> Key,
) -> Vec<Vec<usize>> {
    (0..column.texts.len())
        .into_group_map_by(|&text| key(unescape_label(column.texts[text])))
        .into_values()
        .sorted()
        .collect()
}

/// Numbers the labels of columns that together give positions, in the order that `sort` gives for
/// their texts.
///
/// Labels that [`normalise`] makes equal are one label, unless some position occurs with both. The
/// reading is told which were merged, and which were kept apart although they have one
/// [`compute_key`] or are one number.
pub fn number_labels(
    columns: &[&Column],
    sort: impl Fn(&[&str]) -> Vec<usize>,
    reading: &mut Reading,
) -> Vec<Numbered> {
    let numbered = |key: fn(&str) -> String| {
        let number = |column: &&Column| {
            let mut groups = group_texts(column, key);
            let order = sort(
                &groups.iter().map(|group| unescape_label(column.texts[group[0]])).collect_vec(),
            );
            let groups =
                order.into_iter().map(|group| std::mem::take(&mut groups[group])).collect_vec();
            (Numbered::new(column, &groups), groups)
        };
        columns.iter().map(number).unzip::<_, _, Vec<_>, Vec<_>>()
    };
    let count_distinct_positions = |axes: &[Numbered]| {
        (0..columns[0].codes.len())
            .map(|row| axes.iter().map(|axis| axis.slices[row]).collect_vec())
            .unique()
            .count()
    };
    let (mut axes, mut merged) = numbered(normalise);
    if merged.iter().flatten().any(|group| group.len() > 1) {
        let unmerged = numbered(|label| label.into());
        if count_distinct_positions(&unmerged.0) > count_distinct_positions(&axes) {
            (axes, merged) = unmerged;
        }
    }
    for (column, (merged, axis)) in columns.iter().zip(merged.iter().zip(&axes)) {
        let spellings = |column: &Column, groups: &[Vec<usize>]| {
            let merged_groups = groups.iter().filter(|group| group.len() > 1);
            merged_groups
                .map(|group| group.iter().map(|&text| column.texts[text].to_string()).collect())
                .collect_vec()
        };
        reading.merged.extend(spellings(column, merged));
        let kept = Column::new(axis.labels.iter().flatten().map(String::as_str));
        let value = |label: &str| {
            parse_with_either_mark(label)
                .map_or_else(|| compute_key(label), |value| value.to_string())
        };
        reading.alike.extend(spellings(&kept, &group_texts(&kept, value)));
    }
    axes
}
