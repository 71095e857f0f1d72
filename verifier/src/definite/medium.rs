//! The definiteness test with a factor of 64-bit integers and sums of 128 bits.

use crate::{Budget, Checked};
use rayon::prelude::*;

/// The entries of a matrix are at most 2 to this power in absolute value.
pub const ENTRY_BITS: u32 = 120;
/// The rows that are eliminated together, so that each earlier row is read from the cache.
const PANEL_ROWS: usize = 32;

/// A row of the factor so far, and its diagonal entry less the margin and the squares of that row.
struct PartialRow<'a> {
    entries: &'a [i128],
    factor: Vec<i64>,
    pivot: i128,
}

impl PartialRow<'_> {
    /// Appends the entry in the column of the finished row `earlier`, unless the pivot would not
    /// stay positive. So every row has a norm of at most 2⁶⁰, and no sum overflows.
    fn eliminate(&mut self, earlier: &[i64]) -> Option<()> {
        let (&divisor, earlier) = earlier.split_last()?;
        let products = self.factor.iter().zip(earlier);
        let sum: i128 = products.map(|(&a, &b)| i128::from(a).wrapping_mul(i128::from(b))).sum();
        let quotient =
            i64::try_from((self.entries[earlier.len()] - sum) / i128::from(divisor)).ok()?;
        self.pivot -= i128::from(quotient).pow(2);
        self.factor.push(quotient);
        (self.pivot > 0).then_some(())
    }
}

/// Appends the rows of `panel`, less `margin` on the diagonal, to `factor`, unless a pivot fails.
fn factor_panel(factor: &mut Vec<Vec<i64>>, panel: &[Vec<i128>], margin: i128) -> Option<()> {
    let begin_row = |entries| {
        let entries: &Vec<i128> = entries;
        let mut row = PartialRow { entries, factor: Vec::new(), pivot: entries.last()? - margin };
        (row.pivot > 0).then_some(())?;
        factor.iter().try_for_each(|earlier| row.eliminate(earlier)).map(|()| row)
    };
    let partial_rows: Vec<_> = panel.par_iter().map(begin_row).collect::<Option<_>>()?;
    for mut row in partial_rows {
        factor[row.factor.len()..].iter().try_for_each(|earlier| row.eliminate(earlier))?;
        row.factor.push(i64::try_from(row.pivot.isqrt()).ok()?);
        factor.push(row.factor);
    }
    Some(())
}

/// Shows that every symmetric matrix within 1 of `rows` entrywise is positive definite. Row `i`
/// holds entries 0 to `i`, which have at most [`ENTRY_BITS`] bits.
pub fn is_definite(rows: &[Vec<i128>], budget: &Budget) -> Checked<bool> {
    let Ok(side) = i128::try_from(rows.len()) else { return Ok(false) };
    let (margin, mut factor) = (((1 << (ENTRY_BITS / 2)) + 2) * side, Vec::new());
    for panel in rows.chunks(PANEL_ROWS) {
        budget.poll_monitor(0)?;
        if factor_panel(&mut factor, panel, margin).is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    #[test]
    fn the_test_fails_at_a_singular_matrix_and_holds_just_beyond_its_margin() {
        // The Laplacian of a complete graph is singular, and has more rows than one panel.
        let (side, unit) = (40, 1i128 << (ENTRY_BITS - 6));
        let is_definite_with = |shift: i128| {
            let build_row = |i| [vec![-unit; i], vec![39 * unit + shift]].concat();
            let rows: Vec<_> = (0..side).map(build_row).collect();
            is_definite(&rows, &Budget::new(Limits::default(), 0)) == Ok(true)
        };
        assert!(!is_definite_with(0) && !is_definite_with(1 << 60));
        assert!(is_definite_with(100 << 60));
    }
}
