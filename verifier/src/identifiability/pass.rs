//! Rules U2 to U4: the radii of the rows and columns of one unfolding.

use super::inverse::Inverse;
use super::{LowRankTensor, Magnitude, Unfolding, cell_to_position};
use crate::cost::Work;
use crate::exact::{count_words, dot, format_six_digits};
use crate::failure::expect_length;
use crate::format::{Basis, Pass, Update};
use crate::interval::{Enclosure, Sum};
use crate::{Budget, Checked};
use num_bigint::BigInt;
use num_traits::Signed;
use rayon::prelude::*;

/// A level is below this in absolute value.
const LEVEL_LIMIT: u64 = 1 << 20;

/// What a pass has established. Each array has the rows first, and then the columns.
#[derive(Clone, Debug)]
pub(super) struct Radii {
    unfolding: Unfolding,
    norms: [Vec<Magnitude>; 2],
    radii: [Vec<Option<Magnitude>>; 2],
    /// λ.
    coupling: Magnitude,
}

/// Rule S3: `indices` are strictly ascending, and below `limit`.
fn check_indices(description: &str, indices: &[usize], limit: usize) -> Checked {
    let is_valid = indices.is_sorted_by(|a, b| a < b) && indices.iter().all(|&index| index < limit);
    require!("S3", is_valid, "{description} should ascend below {limit}, found {indices:?}");
    Ok(())
}

/// Rule S3, for a matrix of side `rank`. Returns the length of its longest number.
fn check_basis(Basis { denominator, rows }: &Basis, rank: usize) -> Checked<usize> {
    require!("S3", denominator.0.is_positive(), "the denominator of a basis should be positive");
    expect_length("a basis", rows.len(), rank)?;
    rows.iter().try_for_each(|row| expect_length("a row of a basis", row.0.len(), rank))?;
    let numbers = rows.iter().flat_map(|row| &row.0).chain([&denominator.0]);
    Ok(numbers.map(count_words).max().unwrap_or(0))
}

/// Bounds λ = ‖Q·W⁻¹·Pᵀ‖_F.
fn bound_coupling(tensor: &LowRankTensor, [p, q]: &[Basis; 2]) -> Magnitude {
    let (reciprocals, denominator) = &tensor.reciprocals;
    let mut squares = BigInt::ZERO;
    for row in &q.rows {
        let scaled: Vec<BigInt> = row.0.iter().zip(reciprocals).map(|(a, b)| a * b).collect();
        squares += p.rows.iter().map(|other| dot(&scaled, &other.0).pow(2)).sum::<BigInt>();
    }
    let denominator = denominator * &p.denominator.0 * &q.denominator.0;
    Magnitude::from_quotient(&squares, &denominator.pow(2)).sqrt()
}

impl Radii {
    /// Checks `pass`. `get_error` gives the error of a cell, from `pass_count` earlier passes whose
    /// vectors have `entry_count` entries in all, to which those of this pass are added.
    pub fn check(
        pass: &Pass,
        (tensor, shape): (&LowRankTensor, &[usize]),
        get_error: impl Fn(usize) -> Option<Magnitude> + Sync,
        (pass_count, entry_count): (usize, &mut usize),
        budget: &Budget,
    ) -> Checked<Self> {
        let rank = tensor.rank();
        check_indices("the axes", &pass.axes, shape.len())?;
        let is_proper = (1..shape.len()).contains(&pass.axes.len());
        require!("S3", is_proper, "the rows should have at least one axis, and not all");
        let unfolding = Unfolding::new(shape, &pass.axes);
        let line_counts = [0, 1].map(|side| unfolding.count_lines(side));
        expect_length("the seed", pass.seed.len(), rank)?;
        check_indices("the seed", &pass.seed, line_counts[0])?;
        let words =
            tensor.words + check_basis(&pass.bases[0], rank)? + check_basis(&pass.bases[1], rank)?;
        let line_count = line_counts[0] + line_counts[1];
        *entry_count = entry_count.saturating_add(line_count.saturating_mul(rank));
        budget.check_cell_count("the vectors of the passes", &[*entry_count])?;
        let count = (line_count + rank).saturating_mul(rank + shape.len());
        budget.charge(Work::Entries { count, rank, words })?;

        let vectors = [0, 1].map(|side| -> Vec<Vec<Enclosure>> {
            let Basis { denominator, rows } = &pass.bases[side];
            let compute_vector = |line| {
                let position = cell_to_position(shape, unfolding.get_offset(side, line));
                let products =
                    tensor.multiply_factors(&position, unfolding.axes[side].iter().copied());
                let entries = rows.iter().map(|row| dot(&row.0, &products));
                entries.map(|entry| Enclosure::from_quotient(&entry, &denominator.0)).collect()
            };
            (0..line_counts[side]).into_par_iter().map(compute_vector).collect()
        });
        let bound_norm = |vector: &Vec<_>| Some(Sum::dot(vector, vector).bound_magnitude()?.sqrt());
        let [Some(row_norms), Some(column_norms)] =
            vectors.each_ref().map(|side| side.iter().map(bound_norm).collect())
        else {
            reject!("S4", "the vector of a line is too large to enclose")
        };
        let mut state = Self {
            norms: [row_norms, column_norms],
            radii: line_counts.map(|line_count| vec![None; line_count]),
            coupling: bound_coupling(tensor, &pass.bases),
            unfolding,
        };
        pass.seed.iter().for_each(|&row| state.radii[0][row] = Some(Magnitude::ZERO));

        for (round_index, round) in pass.rounds.iter().enumerate() {
            let side = 1 - round_index % 2;
            budget.charge(Work::Updates { count: round.len(), rank, pass_count })?;
            let check_update = |update: &Update| {
                state.check_update(side, update, &vectors[1 - side], &get_error).map_err(
                    |failure| {
                        failure
                            .with_location(format_args!("round {round_index}, line {}", update.0))
                    },
                )
            };
            // An update reads only the radii of the other side, so those of a round are independent.
            let radii: Vec<_> = round.par_iter().map(check_update).collect();
            for (Update(line, ..), radius) in round.iter().zip(radii) {
                let radius = radius?;
                state.radii[side][*line] = Some(radius);
            }
        }
        Ok(state)
    }

    /// Checks an update of a line of `side`, given the `vectors` of the other. Returns its radius.
    fn check_update(
        &self,
        side: usize,
        Update(line, level, support): &Update,
        vectors: &[Vec<Enclosure>],
        get_error: &impl Fn(usize) -> Option<Magnitude>,
    ) -> Checked<Magnitude> {
        let Some(&norm) = self.norms[side].get(*line) else {
            reject!("S3", "the line should be below {}", self.norms[side].len())
        };
        let is_in_range = level.is_none_or(|level| level.unsigned_abs() < LEVEL_LIMIT);
        require!("S3", is_in_range, "the level should be below {LEVEL_LIMIT} in absolute value");
        expect_length("the support", support.len(), vectors[0].len())?;
        check_indices("the support", support, vectors.len())?;
        let offset = self.unfolding.get_offset(side, *line);
        let (mut radii, mut errors) = (Vec::new(), Vec::new());
        for &other in support {
            let Some(radius) = self.radii[1 - side][other] else {
                reject!("U2", "line {other} of the support should have a radius")
            };
            let Some(error) = get_error(offset + self.unfolding.get_offset(1 - side, other)) else {
                reject!("U2", "the entry in line {other} of the support should have a finite error")
            };
            radii.push(radius);
            errors.push(error + norm * radius);
        }
        let rows: Vec<&[Enclosure]> = support.iter().map(|&other| &vectors[other][..]).collect();
        let Some(inverse) = Inverse::new(&rows).filter(|inverse| inverse.residual < Magnitude::ONE)
        else {
            reject!("U3", "the vectors of the support should be independent")
        };
        let format = |value: Magnitude| format_six_digits(&value.to_rational());
        // Both rules are multiplied by 1 − η.
        let contraction = self.coupling * inverse.bound_image(&radii) + inverse.residual;
        require!(
            "U3",
            contraction < Magnitude::ONE,
            "λ·N(ρ) should be below 1, found {}",
            format(contraction)
        );
        let radius = level.map_or(Magnitude::ZERO, Magnitude::from_level);
        let required = inverse.bound_image(&errors) + radius * contraction;
        require!(
            "U4",
            required <= radius,
            "the radius should be at least {}, found {}",
            format(required),
            format(radius)
        );
        Ok(radius)
    }

    /// Returns the error that this pass gives `cell`, if its row and its column have radii.
    pub fn bound_error(&self, cell: usize) -> Option<Magnitude> {
        let [row, column] = self.unfolding.locate_cell(cell);
        let (rho, kappa) = (self.radii[0][row]?, self.radii[1][column]?);
        Some(rho * self.norms[1][column] + kappa * (self.norms[0][row] + self.coupling * rho))
    }
}
