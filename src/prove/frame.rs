//! Changes of variables that make a problem well scaled. Solvers see a problem in a frame; proofs
//! are mapped back.

use super::facts::{DefinedVariable, Facts};
use crate::exact::number::{approximate_log2, find_convergent, power_of_two, to_exact_rational};
use crate::model::{Monomial, Polynomial, Rational, list_variables, scaled, to_float, whole};
use crate::{Control, Error, Result};
use itertools::Itertools;
use num_traits::{One, Signed, Zero};
use soscert_linalg::{Cholesky, Matrix, add_product, view, view_mut};
use soscert_verifier::format::{Fact, Relation};

tuning! {
    /// A coefficient of at most this many bits may divide its polynomial, as it hardly lengthens a
    /// proof.
    short_size: u64 = 8,
    /// A box's centre is rounded within this fraction of its radius, since short fractions keep a
    /// proof short.
    centre_tolerance: f64 = 0.04,
    /// A box's radius is rounded within this relative tolerance, since only its magnitude matters.
    scale_tolerance: f64 = 0.1,
    /// The ridge on the exponents of the scales, which keeps at 0 those that the coefficients leave
    /// free.
    ridge: f64 = 0.01,
    /// A scale whose binary logarithm is smaller than this is left at 1, because it gains little
    /// accuracy.
    min_exponent: f64 = 1.5,
}

/// x = centre + scale·u, for each variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub centres: Vec<Rational>,
    pub scales: Vec<Rational>,
    /// Whether the hypotheses confine the variable to about [−1, 1] in this frame.
    pub boxed: Vec<bool>,
}

/// The polynomial divided by its largest coefficient in absolute value, and that number.
pub fn normalise_polynomial(polynomial: &Polynomial) -> (Polynomial, Rational) {
    let largest = polynomial.numerators().iter().max_by_key(|(_, numerator)| numerator.magnitude());
    let size = largest.map_or(whole(1), |(monomial, _)| polynomial.coefficient(monomial).abs());
    // A power of two keeps the numbers of a proof short, unless the size is short itself.
    let size = if size.numer().bits() + size.denom().bits() <= TUNING.short_size {
        size
    } else {
        power_of_two(approximate_log2(&size))
    };
    (scaled(polynomial, &size.recip()), size)
}

/// The intervals that a fact gives, if it is linear in one variable or a concave quadratic with no
/// mixed terms.
fn derive_intervals(fact: &Fact) -> Vec<(usize, f64, f64)> {
    let (polynomial, _) = normalise_polynomial(&fact.polynomial);
    let variables = list_variables(&polynomial);
    let coefficient = |monomial: &[usize]| {
        to_float(&polynomial.coefficient(&Monomial::new(monomial.iter().copied())))
    };
    if polynomial.degree() > 2
        || polynomial.monomials().any(|monomial| monomial.powers().count() > 1)
        || fact.relation == Relation::Unequal
    {
        return Vec::new();
    }
    if let (&[variable], 1) = (&variables[..], polynomial.degree()) {
        let end = -coefficient(&[]) / coefficient(&[variable]);
        return vec![if coefficient(&[variable]) > 0.0 {
            (variable, end, f64::INFINITY)
        } else {
            (variable, f64::NEG_INFINITY, end)
        }];
    }
    let sign = if fact.relation == Relation::Equal
        && variables.first().is_some_and(|&first| coefficient(&[first, first]) > 0.0)
    {
        -1.0
    } else {
        1.0
    };
    let parabolas = variables
        .iter()
        .map(|&v| (v, -sign * coefficient(&[v, v]), sign * coefficient(&[v])))
        .collect_vec();
    let height = sign * coefficient(&[])
        + parabolas
            .iter()
            .map(|(_, curvature, slope)| slope * slope / (4.0 * curvature))
            .sum::<f64>();
    let interval = |&(variable, curvature, slope): &(usize, f64, f64)| {
        let centre = slope / (2.0 * curvature);
        let radius = (height / curvature).sqrt();
        (variable, centre - radius, centre + radius)
    };
    if height > 0.0 && parabolas.iter().all(|parabola| parabola.1 > 0.0) {
        parabolas.iter().map(interval).collect()
    } else {
        Vec::new()
    }
}

impl Frame {
    /// The frame that changes nothing.
    pub fn identity(variables: usize) -> Self {
        Self {
            centres: vec![whole(0); variables],
            scales: vec![whole(1); variables],
            boxed: vec![false; variables],
        }
    }

    /// The frame in which the variables that the hypotheses bound run over about [−1, 1].
    pub fn from_bounds(variables: usize, hypotheses: &[Fact]) -> Self {
        let mut ends = vec![(f64::NEG_INFINITY, f64::INFINITY); variables];
        for (variable, low, high) in hypotheses.iter().flat_map(derive_intervals) {
            ends[variable] = (ends[variable].0.max(low), ends[variable].1.min(high));
        }
        let mut frame = Self::identity(variables);
        for (variable, (low, high)) in ends.into_iter().enumerate() {
            let radius = (high - low) / 2.0;
            let near = |value: f64, tolerance: f64| {
                find_convergent(&to_exact_rational(value), &to_exact_rational(tolerance))
            };
            if radius.is_finite() && radius > 0.0 {
                let unit = power_of_two(radius.log2().round() as i64);
                frame.centres[variable] =
                    near((low + radius) / to_float(&unit), TUNING.centre_tolerance) * &unit;
                frame.scales[variable] =
                    near(radius / to_float(&unit), TUNING.scale_tolerance) * unit;
                frame.boxed[variable] = true;
            }
        }
        frame
    }

    /// This frame with its unbounded variables scaled so that each polynomial's coefficients are as
    /// level as they can be.
    pub fn balance_scales(&self, polynomials: &[Polynomial]) -> Self {
        let count = self.scales.len();
        let mut normal =
            Matrix::from_fn(count, count, |i, j| if i == j { TUNING.ridge } else { 0.0 });
        let mut exponents = vec![0.0; count];
        for polynomial in polynomials.iter().filter(|polynomial| polynomial.degree() > 0) {
            let row = |(monomial, numerator): (&Monomial, &num_bigint::BigInt)| {
                let mut row = vec![0.0; count + 1];
                monomial
                    .powers()
                    .filter(|&(variable, _)| !self.boxed[variable])
                    .for_each(|(variable, power)| row[variable] = power as f64);
                row[count] = -(numerator.bits() as f64);
                row
            };
            let rows = polynomial.numerators().iter().flat_map(row).collect_vec();
            let rows = view(&rows, count + 1);
            let means = (0..=count).map(|k| rows.row(k).sum() / rows.ncols() as f64).collect_vec();
            let centred =
                Matrix::from_fn(count + 1, rows.ncols(), |k, term| rows[(k, term)] - means[k]);
            add_product(
                normal.as_mut(),
                1.0,
                centred.subrows(0, count),
                centred.subrows(0, count).transpose(),
            );
            add_product(
                view_mut(&mut exponents, count),
                1.0,
                centred.subrows(0, count),
                centred.subrows(count, 1).transpose(),
            );
        }
        if let Some(normal) = Cholesky::new(normal).filter(|_| count > 0) {
            normal.solve(view_mut(&mut exponents, count));
        }
        let scale = |(scale, exponent): (&Rational, f64)| {
            scale
                * power_of_two(if exponent.abs() < TUNING.min_exponent {
                    0
                } else {
                    exponent.round() as i64
                })
        };
        Self { scales: self.scales.iter().zip(exponents).map(scale).collect(), ..self.clone() }
    }

    /// The point of the original variables with these coordinates in the frame.
    pub fn to_original_point(&self, point: &[Rational]) -> Vec<Rational> {
        itertools::izip!(point, &self.centres, &self.scales)
            .map(|(u, centre, scale)| centre + scale * u)
            .collect()
    }

    /// The coordinates in the frame of a point of the original variables.
    pub fn to_frame_point(&self, point: &[Rational]) -> Vec<Rational> {
        itertools::izip!(point, &self.centres, &self.scales)
            .map(|(x, centre, scale)| (x - centre) / scale)
            .collect()
    }

    fn substitute(
        &self,
        polynomial: &Polynomial,
        line: impl Fn(&Rational, &Rational) -> [Rational; 2],
        control: &Control,
    ) -> Result<Polynomial> {
        if self.centres.iter().all(Zero::is_zero) && self.scales.iter().all(One::is_one) {
            return Ok(polynomial.clone());
        }
        let used = list_variables(polynomial);
        let image = |variable: usize| match used.contains(&variable) {
            true => Polynomial::from_terms(
                [Monomial::default(), Monomial::new([variable])]
                    .into_iter()
                    .zip(line(&self.centres[variable], &self.scales[variable])),
            ),
            false => Polynomial::zero(),
        };
        control
            .create_budget()
            .substitute(polynomial, &(0..self.scales.len()).map(image).collect_vec())
            .map_err(Error::from_internal)
    }

    /// A polynomial in x as one in u.
    pub fn to_frame_polynomial(
        &self,
        polynomial: &Polynomial,
        control: &Control,
    ) -> Result<Polynomial> {
        self.substitute(polynomial, |centre, scale| [centre.clone(), scale.clone()], control)
    }

    /// A polynomial in u as one in x.
    pub fn to_original_polynomial(
        &self,
        polynomial: &Polynomial,
        control: &Control,
    ) -> Result<Polynomial> {
        self.substitute(polynomial, |centre, scale| [-centre / scale, scale.recip()], control)
    }
}

/// Facts in a frame, each divided by a positive number.
#[derive(Clone, Debug)]
pub struct FramedFacts {
    pub frame: Frame,
    pub facts: Facts,
    pub sizes: Vec<Rational>,
}

impl FramedFacts {
    pub fn new(frame: Frame, facts: &Facts, control: &Control) -> Result<Self> {
        let mut sizes = Vec::new();
        let facts = facts.try_map(|fact| {
            let (polynomial, size) =
                normalise_polynomial(&frame.to_frame_polynomial(&fact.polynomial, control)?);
            sizes.push(size);
            Ok(Fact::new(polynomial, fact.relation))
        })?;
        Ok(Self { frame, facts, sizes })
    }

    /// The facts in the balanced frame, and then in that of their bounds if it differs.
    pub fn list_candidates(
        variables: usize,
        facts: &Facts,
        control: &Control,
    ) -> Result<Vec<Self>> {
        let bounded = Self::new(Frame::from_bounds(variables, facts.hypotheses()), facts, control)?;
        if variables > super::DENSE_VARIABLES {
            return Ok(vec![bounded]);
        }
        let balanced = bounded.frame.balance_scales(
            &bounded.facts.iter().map(|fact| fact.polynomial.clone()).collect_vec(),
        );
        Ok(if balanced == bounded.frame {
            vec![bounded]
        } else {
            vec![Self::new(balanced, facts, control)?, bounded]
        })
    }

    /// The number of variables.
    pub fn variable_count(&self) -> usize {
        self.frame.scales.len()
    }

    /// The negated goal.
    pub fn negation(&self) -> &Fact {
        self.facts.negation()
    }

    /// Returns the number of the first variables, if every fact is homogeneous in them and the rest
    /// are roots of numbers.
    pub fn count_scalable_variables(&self) -> Option<usize> {
        let is_defined =
            |variable: &usize| self.facts.definitions.iter().any(|root| root.variable == *variable);
        let count = (0..self.variable_count())
            .position(|variable| is_defined(&variable))
            .unwrap_or(self.variable_count());
        let compute_degree =
            |monomial: &Monomial| monomial.variables().partition_point(|&k| k < count);
        let is_form = |fact: &Fact| fact.polynomial.monomials().map(compute_degree).all_equal();
        let is_number = |root: &DefinedVariable| {
            self.facts[root.equation].polynomial.monomials().all(|term| compute_degree(term) == 0)
        };
        let has_numbers = (count..self.variable_count()).all(|variable| is_defined(&variable))
            && self.facts.definitions.iter().all(is_number);
        match self.is_homogeneous() {
            true => Some(self.variable_count()),
            false => (has_numbers && self.facts.iter().all(is_form)).then_some(count),
        }
    }

    /// Whether every fact is homogeneous.
    pub fn is_homogeneous(&self) -> bool {
        self.facts.iter().all(|fact| fact.polynomial.monomials().map(Monomial::degree).all_equal())
    }
}
