//! The rank-one terms that describe a fill.

use super::Fill;
use crate::complete::fit::Factors;
use crate::complete::unfolding::Product;
use crate::exact::number::scale_by_power_of_two;
use crate::impute::Terms;
use itertools::Itertools;
use soscert_linalg::normalise;
use std::sync::Arc;

tuning! {
    /// The maximum count of numbers in factors that have one term for each fibre, which are then 64
    /// MB.
    max_fibre_numbers: f64 = 8e6,
}

/// Returns `terms` along the axes of the data, whose slices have these `coordinates`. An axis with
/// one slice has no factor.
///
/// The terms of a matrix become its singular value decomposition, since any rotation of them fits
/// as well.
pub fn convert_terms(terms: &Terms, coordinates: &[Vec<usize>]) -> Vec<Product> {
    let get_vectors = |term: usize| {
        (0..terms.factors.len()).map(|axis| terms.column(axis, term).collect_vec()).collect_vec()
    };
    let mut weighted = (0..terms.rank).map(|term| (1.0, get_vectors(term))).collect_vec();
    if let [rows, columns] = &terms.factors[..] {
        let dims = [rows.len() / terms.rank, columns.len() / terms.rank, 1];
        let padded = weighted
            .iter()
            .map(|(_, vectors)| (1.0, [vectors[0].clone(), vectors[1].clone(), vec![1.0]]));
        let decomposition = Factors::from_vectors(dims, padded).to_canonical();
        weighted.iter_mut().for_each(|term| term.0 = 0.0);
        weighted
            .iter_mut()
            .zip(decomposition.terms())
            .for_each(|(term, (weight, vectors))| *term = (weight, vectors.into()));
    }
    let build_product = |(mut weight, vectors): (f64, Vec<Vec<f64>>)| {
        let mut vectors = vectors.into_iter();
        let build_vector = |(axis, coordinates): (usize, &Vec<usize>)| {
            let mut values =
                if coordinates.len() > 1 { vectors.next() } else { None }.unwrap_or(vec![1.0]);
            weight *= normalise(&mut values);
            (axis, coordinates.iter().copied().zip(values).collect())
        };
        let vectors = coordinates.iter().enumerate().map(build_vector).collect();
        Product { weight, vectors }
    };
    weighted.into_iter().map(build_product).collect()
}

impl Fill {
    /// Returns this fill with `products` as its factors.
    pub(crate) fn with_factors(self, products: Vec<Product>) -> Self {
        Self { products: Arc::new(Product::canonicalise(products)).into(), ..self }
    }

    /// Returns this fill with one term for each fibre of the slices at `coordinates`, if those are
    /// few enough.
    pub(super) fn with_fibre_factors(self, coordinates: &[Vec<usize>]) -> Self {
        if !self.has_few_fibres(coordinates) {
            return self;
        }
        let fibres = self.split_into_fibres(coordinates);
        self.with_factors(fibres)
    }

    fn has_few_fibres(&self, coordinates: &[Vec<usize>]) -> bool {
        let count: f64 = coordinates
            .iter()
            .map(Vec::len)
            .sorted()
            .rev()
            .skip(1)
            .map(|length| length as f64)
            .product();
        count * self.shape.iter().sum::<usize>() as f64 <= TUNING.max_fibre_numbers
    }

    /// Returns one term for each fibre along the longest axis.
    fn split_into_fibres(&self, coordinates: &[Vec<usize>]) -> Vec<Product> {
        let longest = coordinates.iter().position_max_by_key(|slices| slices.len()).unwrap_or(0);
        let build_fibre = |mut position: Vec<usize>| {
            let mut vectors =
                position.iter().map(|&index| vec![(index, 1.0)]).enumerate().collect_vec();
            let get_entry = |&index: &usize| {
                position[longest] = index;
                scale_by_power_of_two(self.entry(&position).unwrap_or(0.0), -self.exponent)
            };
            let mut values = coordinates[longest].iter().map(get_entry).collect_vec();
            let weight = normalise(&mut values);
            vectors[longest].1 = coordinates[longest].iter().copied().zip(values).collect();
            Product { weight, vectors }
        };
        let starts = coordinates.iter().enumerate().map(|(axis, slices)| {
            slices[..if axis == longest { 1 } else { slices.len() }].iter().copied()
        });
        starts.multi_cartesian_product().map(build_fibre).filter(|term| term.weight > 0.0).collect()
    }

    fn compute_products(&self) -> Vec<Product> {
        let low_rank = self.low_rank.as_ref().map(|(folded, _)| folded);
        let Some(estimate) = &self.estimate else {
            return low_rank.map_or(Vec::new(), |folded| folded.to_products());
        };
        let coordinates = estimate.coordinates();
        let approximate = || estimate.draw_terms().map(|terms| convert_terms(&terms, coordinates));
        let approximation = (!self.has_few_fibres(coordinates)).then(approximate).flatten();
        approximation.unwrap_or_else(|| self.split_into_fibres(coordinates))
    }

    pub(crate) fn products(&self) -> &[Product] {
        self.products.get_or_init(|| Arc::new(Product::canonicalise(self.compute_products())))
    }

    /// The weights of the rank-one terms, in descending order.
    pub fn weights(&self) -> Vec<f64> {
        self.products()
            .iter()
            .map(|term| scale_by_power_of_two(term.weight, self.exponent))
            .collect()
    }

    /// The unit vectors along one axis, as one row of r numbers for each slice. A slice never
    /// observed has NaN.
    pub fn factor(&self, axis: usize) -> Vec<f64> {
        let rank = self.products().len();
        let mut rows = vec![f64::NAN; self.shape[axis] * rank];
        for (i, term) in self.products().iter().enumerate() {
            for &(index, value) in
                term.vectors.iter().filter(|vector| vector.0 == axis).flat_map(|vector| &vector.1)
            {
                let row = &mut rows[index * rank..][..rank];
                if row[i].is_nan() {
                    row.fill(0.0);
                }
                row[i] = value;
            }
        }
        rows
    }
}
