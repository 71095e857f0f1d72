//! How far a cell is from the observations. A hole is judged by the held-out entries of the nearest
//! depth.

use super::pattern::Pattern;
use crate::impute::entries::Mask;

tuning! {
    /// A difference in extrapolation counts as this many levels of distance or thinness.
    extrapolation_levels: u32 = 2,
    /// An empty fibre counts as this many, since no method predicts its level from the fibre
    /// itself.
    fibre_levels: u32 = 8,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Depth {
    /// Whether the cell lies in an empty fibre along the axis where whole fibres are missing.
    pub is_in_empty_fibre: bool,
    /// Whether no ordered axis has entries on both sides of the cell.
    pub is_extrapolated: bool,
    /// The logarithm to base 4 of the distance to the nearest entry along an ordered axis, rounded
    /// up.
    distance: u8,
    /// The thinness of the cell's thinnest slice. See [`Pattern::compute_thinness`].
    thinness: u8,
}

impl Depth {
    /// Returns the number of levels by which two depths differ.
    pub fn compute_difference(self, other: Self) -> u32 {
        u32::from(self.distance.abs_diff(other.distance))
            + u32::from(self.thinness.abs_diff(other.thinness))
            + TUNING.extrapolation_levels * u32::from(self.is_extrapolated != other.is_extrapolated)
            + TUNING.fibre_levels * u32::from(self.is_in_empty_fibre != other.is_in_empty_fibre)
    }
}

/// What the depth of a cell is measured by.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct DepthClassifier {
    pub pattern: Pattern,
    pub ordered_axes: Vec<usize>,
    pub fibre_axis: Option<usize>,
}

impl DepthClassifier {
    /// Returns the depth of the cell at `index` among the entries of `mask`.
    pub fn classify(&self, mask: &Mask, index: &[u32]) -> Depth {
        let measure_axis = |&axis: &usize| {
            let distances = mask
                .find_neighbours(axis, index)
                .map(|entry| Some(entry?.coordinate.abs_diff(index[axis])));
            (
                distances.contains(&None),
                distances.into_iter().flatten().min().unwrap_or(mask.lengths[axis] as u32),
            )
        };
        let (is_extrapolated, distance) =
            self.ordered_axes.iter().map(measure_axis).min().unwrap_or((true, 1));
        let get_thinness = |axis: usize| {
            self.pattern.compute_thinness(axis, mask.slices[axis][index[axis] as usize].len())
        };
        Depth {
            is_in_empty_fibre: self
                .fibre_axis
                .is_some_and(|axis| mask.find_neighbours(axis, index) == [None; 2]),
            is_extrapolated,
            distance: distance.next_power_of_two().ilog2().div_ceil(2) as u8,
            thinness: (0..mask.order()).map(get_thinness).max().unwrap_or(0),
        }
    }
}
