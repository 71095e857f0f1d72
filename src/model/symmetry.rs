//! Sign symmetry, which splits a Gram matrix into blocks at no loss.

use super::Monomial;
use std::collections::{BTreeMap, BTreeSet};

/// The sign changes of variables that leave some monomials unchanged.
///
/// Averaging a solution over them keeps it feasible and optimal, and makes Ẽ vanish on every
/// monomial that one of them negates. A monomial survives just when its exponents lie, modulo 2, in
/// the span of the given ones.
#[derive(Clone, Debug, Default)]
pub struct SignSymmetry {
    /// An echelon basis of that span. A vector is its set of odd variables, keyed by the highest.
    echelon: BTreeMap<usize, BTreeSet<usize>>,
}

impl SignSymmetry {
    /// The symmetry of a program in which just these monomials occur.
    pub fn from_invariant_monomials<'a>(monomials: impl IntoIterator<Item = &'a Monomial>) -> Self {
        let mut symmetry = Self::default();
        for monomial in monomials {
            let class = symmetry.compute_class(monomial);
            if let Some(&highest) = class.last() {
                symmetry.echelon.insert(highest, class);
            }
        }
        symmetry
    }

    /// A label that two monomials share just when their product survives.
    fn compute_class(&self, monomial: &Monomial) -> BTreeSet<usize> {
        let odd = monomial
            .powers()
            .filter(|(_, power)| power % 2 == 1)
            .map(|(variable, _)| variable)
            .collect();
        self.echelon.iter().rev().fold(
            odd,
            |odd, (highest, vector)| if odd.contains(highest) { &odd ^ vector } else { odd },
        )
    }

    /// Whether no sign change negates the monomial.
    pub fn is_invariant(&self, monomial: &Monomial) -> bool {
        self.compute_class(monomial).is_empty()
    }

    /// Splits a basis into blocks, each in the order given.
    pub fn split_basis(&self, basis: impl IntoIterator<Item = Monomial>) -> Vec<Vec<Monomial>> {
        let mut blocks: BTreeMap<_, Vec<Monomial>> = BTreeMap::new();
        basis.into_iter().for_each(|monomial| {
            blocks.entry(self.compute_class(&monomial)).or_default().push(monomial)
        });
        blocks.into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use itertools::Itertools;

    #[test]
    fn sign_symmetry_splits_by_parity() {
        let blocks =
            SignSymmetry::from_invariant_monomials(&[Monomial::new([0, 1]), Monomial::new([2, 2])])
                .split_basis(Monomial::up_to(3, 1));
        assert_eq!(
            blocks
                .iter()
                .map(|block| block.iter().flat_map(Monomial::variables).copied().collect_vec())
                .collect_vec(),
            [vec![], vec![0, 1], vec![2]]
        );
    }
}
