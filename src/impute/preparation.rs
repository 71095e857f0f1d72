//! From observations to the entries on which the methods compete: in common units, and without
//! outliers.

use super::entries::{AxisMap, Entries};
use super::holdout::{DepthClassifier, Pattern};
use super::outliers::find_outliers;
use super::range::InferredRanges;
use super::standardisation::Standardisation;
use super::units::Units;
use crate::Control;
use itertools::Itertools;

tuning! {
    /// An axis is ordered if consecutive entries have at least this correlation. Below it,
    /// interpolation gains nothing.
    min_correlation: f64 = 0.15,
    /// Its empty slices are filled if the correlation is this many standard errors of that of
    /// independent slices.
    significance: f64 = 2.5,
    /// They are filled only up to this many slices for each nonempty one, so that memory stays
    /// linear in the entries.
    max_sparsity: usize = 50,
}

/// Values at some positions of a tensor.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub shape: &'a [usize],
    /// The positions, in ascending order.
    pub positions: &'a [&'a [usize]],
    pub values: &'a [f64],
}

impl Data<'_> {
    /// Returns the map that omits every empty slice.
    pub fn map_occupied_slices(&self) -> AxisMap {
        let find_occupied = |axis: usize| {
            let coordinates = self.positions.iter().map(|position| position[axis]).dedup();
            coordinates.sorted_unstable().dedup().collect()
        };
        AxisMap { coordinates: (0..self.shape.len()).map(find_occupied).collect() }
    }

    /// Returns for each of `fold_count` folds whether it holds out each entry, in the pattern of
    /// the holes.
    pub fn draw_folds(&self, fold_count: usize, control: &Control) -> Vec<Vec<bool>> {
        let entries = self.map_occupied_slices().build_entries(self.positions, self.values);
        let mut random = control.create_rng(4);
        let splits =
            Pattern::new(&entries, &mut random).draw_splits(&entries, fold_count, &mut random);
        splits.iter().map(|split| split.iter().map(Option::is_some).collect()).collect()
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Prepared {
    pub axes: AxisMap,
    /// The observations other than the outliers, with a mean square of 1.
    pub entries: Entries,
    pub units: Units,
    /// The numbers of the outliers among the observations.
    pub outliers: Vec<usize>,
    /// For a matrix, the axis whose slices are its variables.
    pub variable_axis: Option<usize>,
    /// The units in which errors are compared.
    pub standardisation: Standardisation,
    pub ranges: InferredRanges,
    pub classifier: DepthClassifier,
    /// The serial correlation along each axis.
    correlations: Vec<f64>,
}

impl Prepared {
    fn with_axes(data: Data, axes: AxisMap, control: &Control) -> Self {
        let observed = axes.build_entries(data.positions, data.values);
        let (mut units, mut entries) = Units::fit(&observed);
        let outliers = find_outliers(&entries);
        let mut original = observed;
        if !outliers.is_empty() {
            original = original.select(|entry| outliers.binary_search(&entry).is_err());
            (units, entries) = Units::fit(&original);
        }
        units.normalise(&mut entries);
        let mut rescaled = original.clone();
        Units::default().normalise(&mut rescaled);
        let variable_axis = Standardisation::find_variable_axis(&rescaled);
        let standardisation = Standardisation::fit(&entries, variable_axis);
        let scores = standardisation.standardise(&entries);
        let correlations =
            (0..entries.order()).map(|axis| scores.compute_serial_correlation(axis)).collect_vec();
        let pattern = Pattern::new(&entries, &mut control.create_rng(4));
        let classifier = DepthClassifier {
            fibre_axis: pattern.find_fibre_axis(&entries),
            ordered_axes: correlations
                .iter()
                .positions(|&correlation| correlation >= TUNING.min_correlation)
                .collect(),
            pattern,
        };
        let ranges = InferredRanges::new(&original, variable_axis);
        Self {
            axes,
            entries,
            units,
            outliers,
            variable_axis,
            standardisation,
            ranges,
            classifier,
            correlations,
        }
    }

    /// Prepares `data`, which have at least two entries.
    ///
    /// Empty slices are kept along the axis of a vector, and along an axis of a matrix or of a long
    /// series if it is ordered.
    pub fn new(data: Data, control: &Control) -> Self {
        let occupied = data.map_occupied_slices();
        let kept_axes = occupied.kept_axes().collect_vec();
        let cell_count: f64 = kept_axes.iter().map(|&axis| data.shape[axis] as f64).product();
        let may_expand = |&axis: &usize| {
            let length = data.shape[axis];
            let occupied_count = occupied.coordinates[axis].len();
            let is_series = kept_axes.len() <= 2 || (length as f64).powi(2) >= cell_count;
            is_series && occupied_count < length && length <= TUNING.max_sparsity * occupied_count
        };
        let mut expanded = kept_axes.iter().copied().filter(may_expand).collect_vec();
        loop {
            let mut axes = occupied.clone();
            expanded
                .iter()
                .for_each(|&axis| axes.coordinates[axis] = (0..data.shape[axis]).collect());
            let prepared = Self::with_axes(data, axes, control);
            let is_unordered = |&mut axis: &mut usize| {
                let correlation =
                    prepared.correlations[kept_axes.partition_point(|&kept| kept < axis)];
                let threshold =
                    TUNING.significance / (occupied.coordinates[axis].len() as f64).sqrt();
                kept_axes.len() > 1 && correlation < threshold.max(TUNING.min_correlation)
            };
            if expanded.extract_if(.., is_unordered).count() == 0 {
                return prepared;
            }
        }
    }
}
