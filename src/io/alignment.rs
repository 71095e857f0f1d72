//! Numbering the labels of a data file as a certificate does.

use super::Dataset;
use super::listing::Axis;
use super::number::parse_with_either_mark;
use super::table::label_order::sort_labels_as_text;
use super::table::spelling::compute_key;
use crate::complete::Observations;
use itertools::Itertools;
use soscert_verifier::format_ordinal;
use std::collections::HashMap;

/// Returns what the spellings of one label have in common: a number, or its words in lower case.
fn compute_label_key(label: &str) -> String {
    parse_with_either_mark(label).map_or_else(|| compute_key(label), |number| number.to_string())
}

/// Returns the index in `given` of each of the `stated` labels, or how the two lists differ.
fn match_labels(given: &[String], stated: &[String]) -> Result<Vec<usize>, String> {
    if given == stated {
        return Ok((0..given.len()).collect());
    }
    let list_keys = |labels: &[String]| labels.iter().map(|x| compute_label_key(x)).collect_vec();
    let spellings = [[given, stated].map(list_keys), [given, stated].map(<[_]>::to_vec)];
    let [given_keys, stated_keys] = (spellings.into_iter())
        .find(|lists| lists.iter().all(|keys| keys.iter().all_unique()))
        .ok_or("the labels differ, and some are repeated")?;
    let indices: HashMap<_, _> = given_keys.iter().zip(0..).collect();
    let find_index = |(key, label)| {
        let cause = || format!("the certificate has the label {label:?}, which the data lack");
        indices.get(key).copied().ok_or_else(cause)
    };
    let order: Vec<usize> = stated_keys.iter().zip(stated).map(find_index).try_collect()?;
    let sorted = order.iter().copied().sorted().chain([given.len()]);
    match sorted.enumerate().find(|(expected, index)| expected != index) {
        Some((index, _)) => {
            Err(format!("the data have the label {:?}, which the certificate lacks", given[index]))
        }
        None => Ok(order),
    }
}

impl Dataset {
    /// Returns the data with their slices reordered. `orders` has the old index of each new slice,
    /// for each axis of the file.
    fn reorder_slices(&self, orders: &[Vec<usize>]) -> Option<Self> {
        let mut axes = self.axes.clone();
        for (Axis { labels, .. }, order) in axes.iter_mut().zip(orders) {
            let reorder = |old: Vec<String>| order.iter().map(|&k| old[k].clone()).collect();
            *labels = labels.take().map(reorder);
        }
        let invert = |order: &Vec<usize>| (0..order.len()).sorted_by_key(|&k| order[k]);
        let renumberings = orders.iter().map(|order| invert(order).collect_vec()).collect_vec();
        let renumber = |position: &[usize]| {
            let slices = self.kept_axes.iter().zip(position);
            let indices = slices.map(|(&axis, &slice)| renumberings[axis][slice]);
            indices.pad_using(3, |_| 0).collect_vec()
        };
        let entries = self.observations.entries().iter();
        let entries = entries.map(|entry| (renumber(&entry.position), entry.value.clone()));
        let observations = Observations::new(self.observations.shape(), entries).ok()?;
        Some(Self { observations, axes, layout: None, ..self.clone() })
    }

    /// Returns the data of a long table with its labels sorted as text, which is how a certificate
    /// with no labels may number them.
    pub(super) fn sort_labels_as_text(&self) -> Option<Self> {
        let sort = |axis: &Axis| {
            let labels = axis.labels.as_ref().filter(|_| self.layout.is_none())?;
            Some(sort_labels_as_text(&labels.iter().map(String::as_str).collect_vec()))
        };
        self.reorder_slices(&self.axes.iter().map(sort).collect::<Option<Vec<_>>>()?)
    }

    /// Returns the data with their labels in the order of the `stated` axes of the observations, or
    /// `None` if they have that order. The error says how the labels differ.
    pub(super) fn align_labels(&self, stated: &[Axis]) -> Result<Option<Self>, String> {
        let mut orders = self.axes.iter().map(|axis| (0..axis.length).collect_vec()).collect_vec();
        for (&axis, stated) in self.kept_axes.iter().zip(stated) {
            let Axis { name, labels, .. } = &self.axes[axis];
            if let (Some(given), Some(stated)) = (labels, &stated.labels) {
                let ordinal = format!("the {} axis", format_ordinal(axis));
                let name = if name.is_empty() { ordinal } else { format!("{name:?}") };
                orders[axis] =
                    match_labels(given, stated).map_err(|cause| format!("on {name}, {cause}"))?;
            }
        }
        let is_aligned = orders.iter().all(|order| order.is_sorted());
        Ok((!is_aligned).then(|| self.reorder_slices(&orders)).flatten())
    }
}
