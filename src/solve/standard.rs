//! A program in the form that every solver likes: no free unknowns, and independent equations of
//! norm 1.

use super::sdp::{Point, Sdp};
use crate::{Error, Result};
use itertools::{EitherOrBoth, Itertools};
use soscert_linalg::{Matrix, Real, find_independent_subset, norm, scale};
use sprs::{CsMat, CsVec};

tuning! {
    /// A difference below this many units in the last place of its terms is taken for zero.
    cancellation_tolerance: f64 = 4500.0,
    /// An unknown whose relative size in every equation is well below this has no pivot: it would
    /// magnify their errors.
    min_pivot: f64 = 1e-10,
    /// A pivot may be this fraction of the best one, which trades a little stability for less
    /// fill-in.
    pivot_threshold: f64 = 0.3,
    /// An unknown that only one row has makes it independent if its coefficient is above this, and
    /// so no noise.
    min_singleton_coefficient: f64 = 1e-4,
    /// The tolerance on the rank of the other rows. It is loose, because their Gram matrix squares
    /// the condition.
    rank_tolerance: f64 = 1e-6,
    /// An empty equation whose right side is above this fraction of the target is more than
    /// rounding error.
    inconsistency_tolerance: f64 = 1e-9,
}

/// The unknowns and coefficients of an equation, in order, and its right-hand side.
#[derive(Clone, Default)]
struct Equation<T>(Vec<(usize, T)>, T);

impl<T: Real> Equation<T> {
    fn get_coefficient(&self, unknown: usize) -> T {
        self.0
            .binary_search_by_key(&unknown, |entry| entry.0)
            .map_or(T::ZERO, |found| self.0[found].1)
    }

    fn norm(&self) -> f64 {
        self.0.iter().map(|(_, value)| value.to_double().powi(2)).sum::<f64>().sqrt()
    }

    fn subtract(&mut self, multiple: T, other: &Self) {
        let difference = |a: T, b: T| {
            let tolerance = TUNING.cancellation_tolerance * T::PRECISION * a.to_double().abs();
            Some(a - multiple * b).filter(|rest| rest.to_double().abs() > tolerance)
        };
        let entries = self.0.iter().merge_join_by(&other.0, |a, b| a.0.cmp(&b.0)).filter_map(
            |pair| match pair {
                EitherOrBoth::Left(&entry) => Some(entry),
                EitherOrBoth::Right(&(unknown, b)) => Some((unknown, -multiple * b)),
                EitherOrBoth::Both(&(unknown, a), &(_, b)) => Some((unknown, difference(a, b)?)),
            },
        );
        *self = Self(entries.collect(), difference(self.1, other.1).unwrap_or_default());
    }
}

/// A free unknown, the equation that now defines it, and the multiples of that equation taken from
/// the others.
struct Elimination<T> {
    unknown: usize,
    row: usize,
    equation: Equation<T>,
    multiples: Vec<(usize, T)>,
}

/// Minimise `cost · g` subject to `rows · g = target`, over the Gram entries g. The target and the
/// cost have norm 1.
pub(super) struct Standard<'a, T = f64> {
    pub sdp: &'a Sdp<T>,
    pub rows: CsMat<T>,
    pub target: Vec<T>,
    pub cost: Vec<T>,
    /// The program's objective is `offset − unit · cost · g`.
    pub offset: f64,
    pub unit: f64,
    /// The program's Gram entries are g times this.
    size: T,
    /// The norm of its cost.
    cost_norm: T,
    /// For each equation, its row in the program and the number that it was divided by.
    origins: Vec<(usize, T)>,
    eliminations: Vec<Elimination<T>>,
}

/// Eliminates the free unknowns. The last equation is the objective, and is never a pivot.
fn eliminate_free_unknowns<T: Real>(
    equations: &mut [Equation<T>],
    free: usize,
) -> Vec<Elimination<T>> {
    let objective = equations.len() - 1;
    let mut rows_by_unknown: Vec<Vec<usize>> = vec![Vec::new(); free];
    let record_row = |rows_by_unknown: &mut [Vec<usize>], equation: &Equation<T>, row: usize| {
        equation
            .0
            .iter()
            .take_while(|entry| entry.0 < free)
            .for_each(|entry| rows_by_unknown[entry.0].push(row));
    };
    equations
        .iter()
        .enumerate()
        .for_each(|(row, equation)| record_row(&mut rows_by_unknown, equation, row));
    let mut eliminations = Vec::new();
    for unknown in (0..free).rev() {
        let rows = std::mem::take(&mut rows_by_unknown[unknown])
            .into_iter()
            .sorted()
            .dedup()
            .filter(|&row| equations[row].get_coefficient(unknown) != T::ZERO)
            .collect_vec();
        let relative_sizes = rows
            .iter()
            .filter(|&&row| row != objective)
            .map(|&row| {
                (
                    row,
                    equations[row].get_coefficient(unknown).to_double().abs()
                        / equations[row].norm(),
                )
            })
            .collect_vec();
        // The shortest equation, among those in which the unknown is large enough for the step to
        // be stable.
        let best = relative_sizes
            .iter()
            .fold(TUNING.min_pivot, |best, (_, relative_size)| relative_size.max(best));
        let Some(&(row, _)) = relative_sizes
            .iter()
            .filter(|(_, relative_size)| *relative_size >= TUNING.pivot_threshold * best)
            .min_by_key(|(row, _)| equations[*row].0.len())
        else {
            continue;
        };
        let equation = std::mem::take(&mut equations[row]);
        let mut multiples = Vec::new();
        for other in rows.into_iter().filter(|&other| other != row) {
            let multiple =
                equations[other].get_coefficient(unknown) / equation.get_coefficient(unknown);
            equations[other].subtract(multiple, &equation);
            record_row(&mut rows_by_unknown, &equation, other);
            multiples.push((other, multiple));
        }
        eliminations.push(Elimination { unknown, row, equation, multiples });
    }
    eliminations
}

/// The rows that are independent. One that has an unknown to itself is, and only the others need
/// arithmetic.
fn find_independent_rows(rows: &CsMat<f64>) -> Vec<usize> {
    let columns = rows.to_csc();
    let has_singleton = |row: &usize| {
        rows.outer_view(*row).is_some_and(|row| {
            row.iter().any(|(column, value)| {
                value.abs() > TUNING.min_singleton_coefficient
                    && columns.indptr().nnz_in_outer_sz(column) == 1
            })
        })
    };
    let (mut kept, remaining): (Vec<usize>, Vec<usize>) = (0..rows.rows()).partition(has_singleton);
    let mut gram = Matrix::zeros(remaining.len(), remaining.len());
    for column in columns.outer_iterator() {
        let entries = column
            .iter()
            .filter_map(|(row, &value)| Some((remaining.binary_search(&row).ok()?, value)))
            .collect_vec();
        for (k, &(j, right)) in entries.iter().enumerate() {
            let column = gram.col_as_slice_mut(j);
            entries[k..].iter().for_each(|&(i, left)| column[i] += left * right);
        }
    }
    kept.extend(
        find_independent_subset(gram, TUNING.rank_tolerance).into_iter().map(|k| remaining[k]),
    );
    kept.sort_unstable();
    kept
}

impl<'a, T: Real> Standard<'a, T> {
    pub fn new(sdp: &'a Sdp<T>) -> Result<Self> {
        let free = sdp.values.len();
        let unknowns = sdp.matrix.cols() - sdp.values.len();
        let unusable = |cause: &str| Error::undecided(format!("the program {cause}"));
        if ![sdp.matrix.data(), &sdp.target, &sdp.values]
            .iter()
            .all(|values| values.iter().all(|value| value.to_double().is_finite()))
        {
            return Err(unusable("has numbers beyond the range of doubles"));
        }
        let nonzero = |entries: &mut dyn Iterator<Item = (usize, &T)>| {
            entries
                .map(|(unknown, &value)| (unknown, value))
                .filter(|entry| entry.1 != T::ZERO)
                .collect()
        };
        let by_rows = sdp.matrix.to_csr();
        let mut equations = by_rows
            .outer_iterator()
            .zip(&sdp.target)
            .map(|(row, &target)| Equation(nonzero(&mut row.iter()), target))
            .collect_vec();
        equations.push(Equation(nonzero(&mut sdp.values.iter().enumerate()), T::ZERO));
        let eliminations = eliminate_free_unknowns(&mut equations, free);
        equations.iter_mut().for_each(|equation| equation.0.retain(|entry| entry.0 >= free));
        let objective = equations.pop().unwrap_or_default();
        if unknowns == 0
            || equations.iter().any(|equation| {
                equation.0.is_empty()
                    && equation.1.to_double().abs()
                        > TUNING.inconsistency_tolerance * norm(&sdp.target)
            })
        {
            return Err(unusable("has no solution, or no block"));
        }

        let stack = |origins: &[(usize, T)]| {
            origins.iter().fold(CsMat::empty(sprs::CSR, unknowns), |rows, &(row, norm)| {
                let (indices, values) = equations[row]
                    .0
                    .iter()
                    .map(|&(unknown, value)| (unknown - free, value / norm))
                    .unzip();
                rows.append_outer_csvec(CsVec::new(unknowns, indices, values).view())
            })
        };
        let origins = equations
            .iter()
            .map(Equation::norm)
            .enumerate()
            .filter(|&(_, norm)| norm > 0.0)
            .map(|(row, norm)| (row, T::from(norm)))
            .collect_vec();
        let origins = find_independent_rows(&stack(&origins).map(|value| value.to_double()))
            .into_iter()
            .map(|row| origins[row])
            .collect_vec();
        let mut target = origins.iter().map(|&(row, norm)| equations[row].1 / norm).collect_vec();
        let mut cost = vec![T::ZERO; unknowns];
        objective.0.iter().for_each(|&(unknown, value)| cost[unknown - free] = -value);
        // Solvers report false statuses unless these are of order one.
        let [size, cost_norm] = [&mut target, &mut cost].map(|vector| {
            let length = T::from(Some(norm(vector)).filter(|&norm| norm > 0.0).unwrap_or(1.0));
            scale(vector, T::from(1.0) / length);
            length
        });
        Ok(Self {
            sdp,
            rows: stack(&origins),
            target,
            cost,
            offset: -objective.1.to_double(),
            unit: (size * cost_norm).to_double(),
            size,
            cost_norm,
            origins,
            eliminations,
        })
    }

    /// Converts a point of the program to one of this form.
    pub fn convert_point(&self, Point { unknowns, duals }: &Point<T>) -> Point<T> {
        let convert_dual = |&(row, norm): &(usize, T)| -duals[row] * norm / self.cost_norm;
        Point {
            unknowns: unknowns[self.sdp.values.len()..].iter().map(|&x| x / self.size).collect(),
            duals: self.origins.iter().map(convert_dual).collect(),
        }
    }

    /// Converts a `point` of this form to one of the program.
    pub fn recover_point(&self, point: &Point<T>) -> Point<T> {
        let mut unknowns = [&vec![T::ZERO; self.sdp.values.len()], &point.unknowns[..]].concat();
        scale(&mut unknowns, self.size);
        // The last is that of the objective.
        let mut duals = vec![T::ZERO; self.sdp.matrix.rows()];
        duals.push(T::from(-1.0));
        for (&(row, norm), &dual) in self.origins.iter().zip(&point.duals) {
            duals[row] = -dual * self.cost_norm / norm;
        }
        let combine = |terms: &[(usize, T)], values: &[T]| {
            T::add_all(terms.iter().map(|&(index, coefficient)| coefficient * values[index]))
        };
        for Elimination { unknown, row, equation, multiples } in self.eliminations.iter().rev() {
            unknowns[*unknown] =
                (equation.1 - combine(&equation.0, &unknowns)) / equation.get_coefficient(*unknown);
            duals[*row] = -combine(multiples, &duals);
        }
        duals.pop();
        Point { unknowns, duals }
    }
}
