//! Rule E3 (SPEC section 5.4): the observations determine the factors locally.

mod core;

use super::{Problem, Units};
use crate::cost::Work;
use crate::exact::{Rational, format_six_digits, whole};
use crate::format::JacobianRoute;
use crate::interval::Enclosure;
use crate::probes::{self, Operator, Sparse};
use crate::{Budget, Checked};

/// The matrices J and F at the unit vectors of some terms.
pub struct Jacobian<'a> {
    problem: &'a Problem<'a>,
    units: &'a [Units],
    /// The number of roles that J has columns for.
    modes: usize,
}

impl<'a> Jacobian<'a> {
    /// The vectors must have the problem's lengths.
    pub fn new(problem: &'a Problem, units: &'a [Units]) -> Self {
        Self { problem, units, modes: problem.mode_count() }
    }

    /// The entry of J for a position, in the column of its slice of one role and of one term.
    #[inline]
    fn derivative(&self, position: [usize; 3], role: usize, term: usize) -> Enclosure {
        let ([first, second], unit) = ([(role + 1) % 3, (role + 2) % 3], &self.units[term]);
        unit[first][position[first]] * unit[second][position[second]]
    }

    /// The vectors that F has on the rows of one role and term: the term's own, or for a matrix
    /// every vⱼ.
    fn gauge_vectors(&self, role: usize, term: usize) -> impl Iterator<Item = &'a [Enclosure]> {
        let units = if self.modes == 2 { self.units } else { &self.units[term..=term] };
        units.iter().filter(move |_| role > 0).map(move |unit| &unit[role][..])
    }

    /// JᵀJ + φFFᵀ − σ²I.
    pub fn build_operator(&self, margin: &Rational, budget: &Budget) -> Checked<Option<Operator>> {
        let (Self { problem, modes, .. }, rank) = (self, self.units.len());
        let (entries, slices) =
            (problem.positions.len(), problem.dims[..*modes].iter().sum::<usize>());
        let groups: Vec<_> = (0..*modes).map(|role| problem.group_by_slice(role)).collect();
        // Each term has r columns of F for a matrix, and else one for y and one for z.
        let gauges_per_term = if *modes == 2 { rank } else { 2 };
        budget.charge(Work::Operator {
            side: rank * slices,
            entries: rank * (modes * entries + gauges_per_term * slices),
        })?;
        let row = |(role, index, term): (usize, usize, usize)| {
            let observed = groups[role][index].iter();
            let gauges = self.gauge_vectors(role, term).enumerate();
            observed
                .map(move |&entry| (entry, self.derivative(problem.positions[entry], role, term)))
                .chain(gauges.map(move |(j, vector)| {
                    (entries + term * gauges_per_term + role - 1 + j, vector[index])
                }))
        };
        let slices =
            (0..*modes).flat_map(|role| (0..problem.dims[role]).map(move |index| (role, index)));
        let outer = Sparse::new(
            slices.flat_map(|(role, index)| (0..rank).map(move |i| (role, index, i))).map(row),
        );
        let phi = Enclosure::from(
            &(whole(entries) / problem.dims.map(whole).into_iter().product::<Rational>()),
        );
        let inner = Sparse::new(
            (0..entries + rank * gauges_per_term)
                .map(|k| [(k, if k < entries { Enclosure::ONE } else { phi })]),
        );
        Ok(outer.zip(inner).and_then(|(outer, inner)| Operator::new(-margin, outer, inner, None)))
    }

    /// Rule E3: JᵀJ has no more eigenvalues at or below σ² than F has columns.
    pub fn check_margin(
        &self,
        margin: &Rational,
        route: Option<&JacobianRoute>,
        budget: &Budget,
    ) -> Checked {
        let definite = match route {
            None => core::exceeds_margin(self, None, margin, budget)?,
            Some(JacobianRoute::Core(slices)) => {
                core::exceeds_margin(self, Some(slices), margin, budget)?
            }
            Some(JacobianRoute::Probes(parameters)) => {
                probes::is_definite(parameters, || self.build_operator(margin, budget), budget)?
            }
        };
        require!(
            "E3",
            definite,
            "the eigenvalues of JᵀJ + FFᵀ are not shown to exceed {}",
            format_six_digits(margin)
        );
        Ok(())
    }
}
