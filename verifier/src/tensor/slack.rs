//! The matrix S = I + B − B^Γ − TᵀT of a dual solution, which is never stored.

use super::Problem;
use super::terms::Units;
use crate::cost::Work;
use crate::exact::{Round, is_at_most, whole};
use crate::format::{Dual, Number, Route};
use crate::interval::{Enclosure, Row, Sum};
use crate::{Budget, Checked, Rational};
use num_traits::{Signed, Zero};
use rayon::prelude::*;

/// A dual solution that is known to fit a problem.
pub(super) struct Slack<'a> {
    pub problem: &'a Problem<'a>,
    pub dual: &'a Dual,
    /// T, by entry.
    pub tensor: Vec<Enclosure>,
    squares: Vec<Vec<Enclosure>>,
    /// l, f and h of each repair.
    pub repairs: Vec<[Vec<Enclosure>; 3]>,
    /// f ⊗ h of each repair.
    products: Vec<Vec<Enclosure>>,
}

fn kronecker(y: &[Enclosure], z: &[Enclosure]) -> Vec<Enclosure> {
    y.iter().flat_map(|&y| z.iter().map(move |&z| y * z)).collect()
}

/// The columns of Q.
pub(super) fn build_kernel_basis(units: &[Units]) -> Vec<Vec<Enclosure>> {
    units.par_iter().map(|[_, v, w]| kronecker(v, w)).collect()
}

impl<'a> Slack<'a> {
    /// Rule S3, for a dual solution.
    pub fn new(problem: &'a Problem, dual: &'a Dual) -> Checked<Self> {
        let [_, n2, n3] = problem.dims;
        let tensor = dual.tensor.to_enclosures("T", problem.positions.len())?;
        let squares = dual
            .squares
            .iter()
            .map(|square| square.to_enclosures("a square", problem.pair_count()))
            .collect::<Checked<_>>()?;
        let mut repairs = Vec::new();
        for repair in &dual.repairs {
            let pairs = repair.pairs.to_enclosures("a repair's pairs", problem.pair_count())?;
            repairs.push([
                pairs,
                repair.y.to_enclosures("a repair's y", n2)?,
                repair.z.to_enclosures("a repair's z", n3)?,
            ]);
        }
        let only_repairs = dual.theta.0.is_zero() && dual.squares.is_empty();
        let is_theta_in_range = !dual.theta.0.is_negative() && is_at_most(&dual.theta.0, &whole(1));
        let allowed = match &dual.route {
            Route::Direct(_) => true,
            Route::Compressed(Number(ridge)) => only_repairs && *ridge > Rational::zero(),
            Route::RowSums(_) => only_repairs && repairs.is_empty(),
            Route::Probes(_) => is_theta_in_range && dual.squares.is_empty(),
        };
        require!(
            "S3",
            allowed,
            "the route cannot be taken with this B, or its ridge is not positive"
        );
        let products = repairs.iter().map(|[_, y, z]| kronecker(y, z)).collect();
        Ok(Self { problem, dual, tensor, squares, repairs, products })
    }

    /// B is θ·TᵀT plus `left · rightᵀ` for each of these.
    pub fn outer_products(&self) -> impl Iterator<Item = (&[Enclosure], &[Enclosure])> {
        let squares = self.squares.iter().map(|square| (&square[..], &square[..]));
        let repairs = self.repairs.iter().zip(&self.products);
        squares.chain(repairs.flat_map(|([pairs, ..], product)| {
            [(&pairs[..], &product[..]), (&product[..], &pairs[..])]
        }))
    }

    /// T(·, v, w), T(u, ·, w) and T(u, v, ·).
    pub fn compute_contractions(&self, [u, v, w]: &Units) -> Units {
        let mut sums = self.problem.dims.map(|length| vec![Sum::default(); length]);
        for (&[a, b, c], &value) in self.problem.positions.iter().zip(&self.tensor) {
            let with_u = value * u[a];
            sums[0][a].add_product(value * v[b], w[c]);
            sums[1][b].add_product(with_u, w[c]);
            sums[2][c].add_product(with_u, v[b]);
        }
        sums.map(|sums| sums.into_iter().map(Sum::to_enclosure).collect())
    }

    /// Adds θ(TᵀT − (TᵀT)^Γ)q. The second part is Σₐ (Tₐw) ⊗ (Tₐᵀv), over the slices Tₐ of x.
    fn add_theta_part(&self, sums: &mut [Sum], units: &Units, budget: &Budget) -> Checked {
        let (problem, [_, v, w], theta) =
            (self.problem, units, Enclosure::from(&self.dual.theta.0));
        let [n1, n2, n3] = problem.dims;
        budget.charge(Work::SliceContractions { dims: [n1, n2, n3] })?;
        let [x_contraction, ..] = self.compute_contractions(units);
        for (entry, &value) in self.tensor.iter().enumerate() {
            sums[problem.pair_index(entry)]
                .add_product(theta * value, x_contraction[problem.positions[entry][0]]);
        }
        let contracted =
            |entries: &Vec<usize>, role: usize, vector: &[Enclosure], weight: Enclosure| -> Row {
                let mut sums = vec![Sum::default(); n1];
                for &entry in entries {
                    let position = problem.positions[entry];
                    sums[position[0]]
                        .add_product(weight * self.tensor[entry], vector[position[role]]);
                }
                sums.into_iter().map(Sum::to_enclosure).collect()
            };
        let by_z: Vec<Row> = problem
            .group_by_slice(2)
            .par_iter()
            .map(|entries| contracted(entries, 1, v, -theta))
            .collect();
        sums.par_chunks_mut(n3).zip(&problem.group_by_slice(1)).for_each(|(sums, entries)| {
            let by_y = contracted(entries, 2, w, Enclosure::ONE);
            sums.iter_mut().zip(&by_z).for_each(|(sum, by_z)| *sum = *sum + by_y.dot(by_z));
        });
        Ok(())
    }

    /// The column q + Zq − Tᵀu of R, where q = v ⊗ w. It uses (l rᵀ)^Γ q = (L w) ⊗ (Rᵀ v).
    pub fn compute_kernel_residual(
        &self,
        units: &Units,
        budget: &Budget,
    ) -> Checked<Vec<Enclosure>> {
        let (problem, [u, v, w]) = (self.problem, units);
        let n3 = problem.dims[2];
        budget.charge(Work::Products {
            count: problem.pair_count(),
            each: self.outer_products().count() + 1,
        })?;
        let q = kronecker(v, w);
        let mut sums: Vec<Sum> = q.iter().map(|&entry| entry.into()).collect();
        for (left, right) in self.outer_products() {
            let mut z = vec![Sum::default(); n3];
            for (row, &v) in right.chunks(n3).zip(v) {
                z.iter_mut().zip(row).for_each(|(sum, &entry)| sum.add_product(entry, v));
            }
            let (projection, z) = (
                Sum::dot(right, &q).to_enclosure(),
                z.into_iter().map(Sum::to_enclosure).collect::<Vec<_>>(),
            );
            for (sums, row) in sums.chunks_mut(n3).zip(left.chunks(n3)) {
                let y = -Sum::dot(row, w).to_enclosure();
                for ((sum, &left), &z) in sums.iter_mut().zip(row).zip(&z) {
                    *sum = *sum + Sum::from_products([(left, projection), (y, z)]);
                }
            }
        }
        if !self.dual.theta.0.is_zero() {
            self.add_theta_part(&mut sums, units, budget)?;
        }
        for (entry, &value) in self.tensor.iter().enumerate() {
            sums[problem.pair_index(entry)].add_product(-value, u[problem.positions[entry][0]]);
        }
        Ok(sums.into_iter().map(Sum::to_enclosure).collect())
    }

    /// The largest row sum of |T||T|ᵀ, which is at least ‖T‖².
    pub fn row_sum_bound(&self) -> Checked<Rational> {
        let positions = &self.problem.positions;
        let mut sums = vec![Sum::default(); self.problem.dims[0]];
        for column in self.problem.group_by_column() {
            let total = column
                .iter()
                .fold(Enclosure::ZERO, |total, &entry| total + self.tensor[entry].abs());
            column.iter().for_each(|&entry| {
                sums[positions[entry][0]].add_product(self.tensor[entry].abs(), total)
            });
        }
        sums.into_iter()
            .fold(Enclosure::ZERO, |largest, sum| largest.max(sum.to_enclosure()))
            .endpoint(Round::Up)
    }
}
