//! Finds the cells whose sign the mask leaves open, whatever the values and the rank.
//!
//! Negating one term's vectors on a set of slices changes no entry if each entry lies in an even
//! number of them. Such sets are the kernel of the mask's incidence matrix over GF(2). Blocks with
//! no link between them are one example.

use super::entries::Mask;
use crate::control::Random;
use itertools::Itertools;
use rand::RngExt;

/// A subspace of the vectors of 128 bits.
#[derive(Debug, Default)]
struct Span {
    /// A basis in which no vector has the leading bit of an earlier one.
    basis: Vec<u128>,
}

impl Span {
    /// Returns the representative of `vector` modulo the subspace.
    fn reduce(&self, vector: u128) -> u128 {
        self.basis.iter().fold(vector, |vector, element| vector.min(vector ^ element))
    }

    fn insert(&mut self, vector: u128) {
        let remainder = self.reduce(vector);
        self.basis.extend((remainder != 0).then_some(remainder));
    }
}

#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct SignAmbiguity {
    /// For each axis and nonempty slice, whether each of 128 random sets of that kind contains it.
    labels: Vec<Vec<Option<u128>>>,
}

fn sum_labels(labels: &[Vec<Option<u128>>], index: &[u32]) -> Option<u128> {
    labels
        .iter()
        .zip(index)
        .try_fold(0, |sum, (labels, &slice)| Some(sum ^ labels[slice as usize]?))
}

impl SignAmbiguity {
    /// Returns the ambiguity of `mask`, if it has any.
    pub fn find(mask: &Mask, random: &mut Random) -> Option<Self> {
        // An entry with one unlabelled slice decides its label. When there is none, a slice gets a
        // random label.
        let mut labels = mask.lengths.iter().map(|&length| vec![None; length]).collect_vec();
        let mut unlabelled_counts = vec![mask.order() as u8; mask.len()];
        let mut pending = Vec::new();
        for seed in 0..mask.len() {
            while let Some(entry) = pending.pop().or((unlabelled_counts[seed] > 0).then_some(seed))
            {
                let index = mask.index(entry);
                let get_label = |axis: usize| labels[axis][index[axis] as usize];
                let Some(axis) = (0..mask.order()).find(|&axis| get_label(axis).is_none()) else {
                    continue;
                };
                let known =
                    (0..mask.order()).filter_map(get_label).fold(0u128, |sum, label| sum ^ label);
                labels[axis][index[axis] as usize] =
                    Some(if unlabelled_counts[entry] == 1 { known } else { random.random() });
                for &member in &mask.slices[axis][index[axis] as usize] {
                    unlabelled_counts[member as usize] -= 1;
                    pending.extend(
                        (unlabelled_counts[member as usize] == 1).then_some(member as usize),
                    );
                }
            }
        }
        // The remaining entries are constraints on the random labels.
        let mut constraints = Span::default();
        (0..mask.len())
            .filter_map(|entry| sum_labels(&labels, mask.index(entry)))
            .for_each(|sum| constraints.insert(sum));
        labels.iter_mut().flatten().flatten().for_each(|label| *label = constraints.reduce(*label));
        labels.iter().any(|labels| !labels.iter().flatten().all_equal()).then_some(Self { labels })
    }

    pub fn is_ambiguous(&self, index: &[u32]) -> bool {
        sum_labels(&self.labels, index).is_some_and(|sum| sum != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::impute::entries::Entries;

    fn find(lengths: &[usize], indices: &[u32]) -> Option<SignAmbiguity> {
        let entries =
            Entries::new(lengths.into(), indices.into(), vec![0.0; indices.len() / lengths.len()]);
        SignAmbiguity::find(&entries, &mut crate::Control::default().create_rng(0))
    }

    #[test]
    fn unlinked_blocks_and_a_parity_pattern_are_ambiguous_until_one_entry_links_them() {
        let blocks = find(&[3, 3], &[0, 0, 0, 1, 1, 0, 2, 2]).unwrap();
        assert!(blocks.is_ambiguous(&[0, 2]) && !blocks.is_ambiguous(&[1, 1]));
        assert!(find(&[3, 3], &[0, 0, 0, 1, 1, 0, 1, 2, 2, 2]).is_none());
        let even = [0, 0, 0, 0, 1, 1, 1, 0, 1, 1, 1, 0];
        assert!(find(&[2; 3], &even).unwrap().is_ambiguous(&[1, 1, 1]));
        assert!(find(&[2; 3], &[&even[..], &[1, 1, 1]].concat()).is_none());
    }
}
