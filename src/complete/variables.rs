//! The paper's two completion programs, stated symbolically. Each has twice the optimum that
//! soscert reports.

use crate::model::{Monomial, Polynomial, Program, Rational, SignSymmetry, whole};
use itertools::{Itertools, iproduct};
use std::ops::Range;

/// The variables x, y and z of a tensor with these dimensions.
#[derive(Clone, Debug)]
pub struct Variables {
    /// The indices of the variables x.
    pub x: Range<usize>,
    /// The indices of the variables y.
    pub y: Range<usize>,
    /// The indices of the variables z.
    pub z: Range<usize>,
}

impl Variables {
    /// Numbers x, then y, then z, as certificates do.
    pub fn new(dims: [usize; 3]) -> Self {
        let [x, y, z] = soscert_verifier::tensor::variable_ranges(dims);
        Self { x, y, z }
    }

    /// The monomial xₐ·y_b·z_c, whose pseudo-expectation is the entry at (a, b, c).
    pub fn get_entry_monomial(&self, [a, b, c]: [usize; 3]) -> Monomial {
        Monomial::new([a, self.y.start + b, self.z.start + c])
    }

    /// The monomials y_b·z_c.
    pub fn list_pair_monomials(&self) -> Vec<Monomial> {
        iproduct!(self.y.clone(), self.z.clone()).map(|(b, c)| Monomial::new([b, c])).collect()
    }

    /// The basis (x, y ⊗ z) of the degree-4 program.
    pub fn build_quartic_basis(&self) -> Vec<Monomial> {
        self.x.clone().map(|a| Monomial::new([a])).chain(self.list_pair_monomials()).collect()
    }

    /// ‖y‖² − 1.
    pub fn build_sphere_constraint(&self) -> Polynomial {
        &Polynomial::squared_norm(self.y.clone()) - &Polynomial::one()
    }

    /// Ẽ\[2·xₐ·y_b·z_c\] is twice the observed value, so that the multipliers are the entries of T.
    fn build_observed_program(
        &self,
        objective: Polynomial,
        observations: &[([usize; 3], Rational)],
    ) -> Program {
        let mut program = Program::minimise(objective);
        for (position, value) in observations {
            program.constrain(
                Polynomial::from_terms([(self.get_entry_monomial(*position), whole(2))]),
                value * whole(2),
            );
        }
        program
    }

    /// Minimise Ẽ\[‖x‖² + ‖y‖²‖z‖²\]. The first constraints are the observations.
    pub fn build_degree4_program(&self, observations: &[([usize; 3], Rational)]) -> Program {
        let [x, y, z] =
            [&self.x, &self.y, &self.z].map(|range| Polynomial::squared_norm(range.clone()));
        let mut program = self.build_observed_program(&x + &(&y * &z), observations);
        program.nonnegative_on_squares(Polynomial::one(), self.build_quartic_basis());
        program
    }

    /// Minimise ½‖X − data‖² + λ·N(X) over the observed positions, where X is Ẽ\[x ⊗ y ⊗ z\].
    ///
    /// Each observation has two more variables p and q, with Ẽ\[p²\] = 1 and the residual as
    /// Ẽ\[pq\], so that Ẽ\[q²\] is at least its square.
    pub fn build_penalised_program(
        &self,
        observations: &[([usize; 3], Rational)],
        penalty: &Rational,
    ) -> Program {
        let mut program = self.build_degree4_program(&[]);
        let first_variable = |entry: usize| self.z.end + 2 * entry;
        let squares = Polynomial::squared_norm(
            (0..observations.len()).map(|entry| first_variable(entry) + 1),
        );
        program.objective = crate::model::scaled(
            &(&crate::model::scaled(&program.objective, penalty) + &squares),
            &whole(2).recip(),
        );
        for (entry, (position, value)) in observations.iter().enumerate() {
            let [p, q] = [0, 1].map(|offset| Polynomial::variable(first_variable(entry) + offset));
            program.constrain(&p * &p, whole(1));
            program.constrain(
                &Polynomial::from(self.get_entry_monomial(*position)) + &(&p * &q),
                value.clone(),
            );
            program.nonnegative_on_squares(Polynomial::one(), [p, q]);
        }
        program
    }

    /// Minimise Ẽ\[‖x‖² + ‖z‖²\] given ‖y‖² = 1, with positivity on the span of each of `bases`.
    ///
    /// The first constraints are the observations. The others are the multiples of ‖y‖² − 1 by the
    /// monomials returned.
    pub fn build_degree6_program(
        &self,
        observations: &[([usize; 3], Rational)],
        bases: Vec<Vec<Monomial>>,
    ) -> (Program, Vec<Monomial>) {
        let mut program = self.build_observed_program(
            Polynomial::squared_norm(self.x.clone().chain(self.z.clone())),
            observations,
        );
        bases
            .into_iter()
            .for_each(|basis| program.nonnegative_on_squares(Polynomial::one(), basis));
        let quotients = program.assume_zero(&self.build_sphere_constraint());
        (program, quotients)
    }

    /// The bases to which the degree-6 program reduces. The one that holds y ⊗ z comes first.
    ///
    /// The objective and the constraints are quadratic in (x, z), so only monomials linear in (x,
    /// z) matter. Of those, one without y equals its multiple by ‖y‖². Sign symmetry splits the
    /// rest.
    pub fn build_sextic_bases(&self) -> Vec<Vec<Monomial>> {
        let in_y = (1..=2)
            .flat_map(|degree| self.y.clone().combinations_with_replacement(degree))
            .collect_vec();
        let linear = iproduct!(self.x.clone().chain(self.z.clone()), &in_y);
        let basis = linear
            .map(|(variable, rest)| Monomial::new(rest.iter().copied().chain([variable])))
            .sorted();
        let entries = iproduct!(0..self.x.len(), 0..self.y.len(), 0..self.z.len())
            .map(|(a, b, c)| self.get_entry_monomial([a, b, c]));
        let mut bases =
            SignSymmetry::from_invariant_monomials(&entries.collect_vec()).split_basis(basis);
        let pair = Monomial::new([self.y.start, self.z.start]);
        bases.sort_by_key(|basis| !basis.contains(&pair));
        bases
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Control;
    use crate::complete::paper::generate::{Kind, Plan};
    use crate::solve::Engine;

    fn generate_observations(shape: [usize; 3], entries: usize) -> Vec<([usize; 3], Rational)> {
        let planted = Plan { shape, rank: 4, entries, kind: Kind::Signed, seed: 2 }
            .generate_instance()
            .unwrap();
        planted
            .observations
            .entries()
            .iter()
            .map(|entry| ([0, 1, 2].map(|axis| entry.position[axis]), &entry.value / whole(500)))
            .collect()
    }

    #[test]
    fn the_two_solvers_agree_and_their_two_sides_meet() {
        let variables = Variables::new([4, 3, 3]);
        let observations = generate_observations([4, 3, 3], 25);
        for program in [
            variables.build_degree4_program(&observations),
            variables.build_penalised_program(&observations, &(whole(1) / whole(5))),
        ] {
            let [first, second] = [Engine::Clarabel, Engine::Schur]
                .map(|engine| engine.solve(&program, &Control::default()).unwrap());
            for solution in [&first, &second] {
                assert!(
                    (solution.value - first.value).abs() < 1e-6
                        && (solution.expectation.of(&program.objective) - first.value).abs() < 1e-6
                );
            }
        }
    }

    #[test]
    fn the_reduced_degree_6_program_has_the_optimum_of_the_unreduced_one() {
        let variables = Variables::new([2, 2, 2]);
        let observations = generate_observations([2, 2, 2], 7);
        let (reduced, _) =
            variables.build_degree6_program(&observations, variables.build_sextic_bases());
        let (mut unreduced, _) =
            variables.build_degree6_program(&observations, vec![Monomial::up_to(6, 3)]);
        unreduced.constrain(Polynomial::one(), whole(1));
        assert_eq!((reduced.block_sizes(), unreduced.block_sizes()), (vec![10, 10], vec![84]));
        let [small, large] = [reduced, unreduced]
            .map(|program| Engine::Schur.solve(&program, &Control::default()).unwrap().value);
        assert!((small - large).abs() < 1e-5 * small, "{small} {large}");
        assert_eq!(
            Variables::new([4; 3]).build_sextic_bases().iter().map(Vec::len).collect_vec(),
            [56, 56]
        );
    }
}
