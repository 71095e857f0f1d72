//! The function N of rules U3 and U4, from an approximate inverse whose error is enclosed.

use super::Magnitude;
use crate::interval::{Enclosure, PRECISION_BITS, Sum};

/// Bounds on Y, an approximate inverse of a square matrix B.
pub(super) struct Inverse {
    /// The absolute values of the entries of YᵀY, row after row.
    gram: Vec<Magnitude>,
    /// η = ‖Id − YB‖_F.
    pub residual: Magnitude,
}

/// Inverts the midpoints of `rows` by Gauss–Jordan elimination. The result is not trusted.
fn invert_midpoints(rows: &[&[Enclosure]]) -> Option<Vec<Vec<Enclosure>>> {
    let side = rows.len();
    let augment = |(index, row): (usize, &&[Enclosure])| {
        let midpoints = row.iter().map(|entry| Some(i128::from(entry.to_mid_radius()?.0)));
        let identity = (0..side).map(|k| Some(i128::from(k == index) << PRECISION_BITS));
        midpoints.chain(identity).collect::<Option<Vec<_>>>()
    };
    let mut work = rows.iter().enumerate().map(augment).collect::<Option<Vec<_>>>()?;
    for column in 0..side {
        let largest = (column..side).max_by_key(|&row| work[row][column].unsigned_abs())?;
        work.swap(column, largest);
        let pivot = work[column][column];
        let divide = |entry: &i128| entry.checked_mul(1 << PRECISION_BITS)?.checked_div(pivot);
        let pivot_row = work[column].iter().map(divide).collect::<Option<Vec<_>>>()?;
        for row in &mut work {
            let factor = row[column];
            for (entry, pivot_entry) in row.iter_mut().zip(&pivot_row).skip(column) {
                *entry = entry.checked_sub(factor.checked_mul(*pivot_entry)? >> PRECISION_BITS)?;
            }
        }
        work[column] = pivot_row;
    }
    let enclose = |row: &Vec<i128>| row[side..].iter().map(|&mid| Enclosure::new(mid, 0)).collect();
    Some(work.iter().map(enclose).collect())
}

impl Inverse {
    /// Inverts the square matrix with these `rows`, unless an entry of the result is too large.
    pub fn new(rows: &[&[Enclosure]]) -> Option<Self> {
        let inverse = invert_midpoints(rows)?;
        let side = rows.len();
        let (mut gram, mut squares) = (Vec::with_capacity(side * side), Magnitude::ZERO);
        for (s, t) in (0..side).flat_map(|s| (0..side).map(move |t| (s, t))) {
            let columns = inverse.iter().map(|row| (row[s], row[t]));
            gram.push(Sum::from_products(columns).bound_magnitude()?);
            let identity = if s == t { Enclosure::ONE } else { Enclosure::ZERO };
            let pairs = inverse[s].iter().zip(rows).map(|(&entry, row)| (entry, row[t]));
            let error = (Sum::from_products(pairs) + -Sum::from(identity)).bound_magnitude()?;
            squares = squares + error * error;
        }
        Some(Self { gram, residual: squares.sqrt() })
    }

    /// Bounds ‖Yv‖ over the vectors v whose entries are at most `bounds` in absolute value.
    pub fn bound_image(&self, bounds: &[Magnitude]) -> Magnitude {
        let weigh_row = |(row, &bound): (&[Magnitude], &Magnitude)| {
            bound * row.iter().zip(bounds).map(|(&entry, &other)| entry * other).sum()
        };
        self.gram.chunks(bounds.len()).zip(bounds).map(weigh_row).sum::<Magnitude>().sqrt()
    }
}
