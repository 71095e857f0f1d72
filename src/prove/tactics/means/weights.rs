//! Which positive terms cover each negative one, and with what weights. All of it is numerical.

use crate::exact::number::{approximate_log2, find_convergent, power_of_two, to_exact_rational};
use crate::model::{Monomial, Polynomial, Rational, list_variables, to_float};
use crate::prove::facts::FactId;
use good_lp::{Expression, ProblemVariables, Solution, SolverModel, variable};
use itertools::{Itertools, izip};
use num_traits::{Signed, Zero};
use soscert_linalg::{Matrix, add_scaled, dot, least_squares, norm};

tuning! {
    /// A weight or a proportion is the simplest fraction within this of the solver's.
    tolerance: f64 = 1e-7,
    /// The most Newton steps towards the tightest point. With several negative terms they converge
    /// linearly.
    max_steps: usize = 200,
    /// A step shorter than this is the last.
    min_step: f64 = 1e-12,
    /// No step changes the logarithms of the variables by more than this, since the model is only
    /// local.
    max_step: f64 = 0.5,
    /// The ridge on the Hessian, which is singular if the polynomial is homogeneous.
    ridge: f64 = 1e-12,
}

/// A hypothesis that a monomial equals a positive number, or is at least that.
pub struct MonomialBound {
    pub fact: FactId,
    pub monomial: Monomial,
    pub value: Rational,
    pub is_equation: bool,
}

/// What one positive term gives to the mean for one negative term.
pub struct Part<'a> {
    pub monomial: &'a Monomial,
    /// Its weight in the mean. Those of one mean add up to 1.
    pub weight: Rational,
    /// The part of its coefficient, over the coefficient of the negative term.
    pub coefficient: Rational,
}

type Terms<'a> = Vec<(&'a Monomial, Rational)>;

/// A polynomial in positive variables, as a function of their logarithms.
pub struct Signomial<'a> {
    pub positive: Terms<'a>,
    /// The negative terms, negated.
    pub negative: Terms<'a>,
    bound: Option<&'a MonomialBound>,
    variables: Vec<usize>,
}

fn compute_logarithm(value: &Rational) -> f64 {
    let bits = approximate_log2(value);
    to_float(&(value * power_of_two(-bits))).ln() + bits as f64 * std::f64::consts::LN_2
}

impl<'a> Signomial<'a> {
    pub fn new(polynomial: &'a Polynomial, bound: Option<&'a MonomialBound>) -> Self {
        let (positive, negative): (Terms, Terms) =
            polynomial.terms().partition(|term| term.1.is_positive());
        let bounded =
            bound.into_iter().flat_map(|bound| bound.monomial.variables().iter().copied());
        Self {
            positive,
            negative: negative
                .into_iter()
                .map(|(monomial, coefficient)| (monomial, -coefficient))
                .collect(),
            bound,
            variables: list_variables(polynomial).into_iter().chain(bounded).unique().collect(),
        }
    }

    fn list_exponents(&self, monomial: &Monomial) -> Vec<f64> {
        self.variables
            .iter()
            .map(|variable| {
                monomial.variables().iter().filter(|&other| other == variable).count() as f64
            })
            .collect()
    }

    /// Returns the logarithm of each of `terms` at the `point` of logarithms.
    fn evaluate_terms(&self, terms: &Terms, point: &[f64]) -> Vec<f64> {
        terms
            .iter()
            .map(|(monomial, coefficient)| {
                compute_logarithm(coefficient) + dot(&self.list_exponents(monomial), point)
            })
            .collect()
    }

    /// Returns each of `terms` as a fraction of their sum at `point`.
    fn compute_fractions(&self, terms: &Terms, point: &[f64]) -> Vec<f64> {
        let logarithms = self.evaluate_terms(terms, point);
        let largest = logarithms.iter().copied().fold(f64::MIN, f64::max);
        let total: f64 = logarithms.iter().map(|logarithm| (logarithm - largest).exp()).sum();
        logarithms.iter().map(|logarithm| (logarithm - largest).exp() / total).collect()
    }

    /// Returns the exponents of the bounded monomial with length 1, and the shortest point at which
    /// it has its value.
    fn compute_bound_normal(&self) -> [Vec<f64>; 2] {
        let Some(bound) = self.bound else {
            return [(); 2].map(|()| vec![0.0; self.variables.len()]);
        };
        let exponents = self.list_exponents(&bound.monomial);
        let length = norm(&exponents);
        [1.0, compute_logarithm(&bound.value) / length]
            .map(|factor| exponents.iter().map(|exponent| factor * exponent / length).collect())
    }

    /// Returns a point at which the bound is tight, and the ratio of the positive terms to the
    /// negative ones is locally least.
    fn find_tightest_point(&self) -> Option<Vec<f64>> {
        let [normal, mut point] = self.compute_bound_normal();
        let project = |term: &(&Monomial, Rational)| {
            let mut exponents = self.list_exponents(term.0);
            let along = dot(&exponents, &normal);
            add_scaled(&mut exponents, -along, &normal);
            exponents
        };
        let [positive, negative] =
            [&self.positive, &self.negative].map(|terms| terms.iter().map(project).collect_vec());
        let count = point.len();
        let average = |exponents: &[Vec<f64>], fractions: &[f64]| {
            (0..count)
                .map(|k| {
                    izip!(exponents, fractions)
                        .map(|(exponents, fraction)| fraction * exponents[k])
                        .sum()
                })
                .collect::<Vec<f64>>()
        };
        for _ in 0..TUNING.max_steps {
            let fractions = self.compute_fractions(&self.positive, &point);
            let mean = average(&positive, &fractions);
            let mut descent = average(&negative, &self.compute_fractions(&self.negative, &point));
            add_scaled(&mut descent, -1.0, &mean);
            let hessian = Matrix::from_fn(count, count, |i, j| {
                izip!(&positive, &fractions)
                    .map(|(exponents, fraction)| {
                        fraction * (exponents[i] - mean[i]) * (exponents[j] - mean[j])
                    })
                    .sum()
            });
            let step = least_squares(
                hessian.as_ref(),
                &descent,
                TUNING.ridge * (1.0 + hessian.squared_norm_l2()),
            )?;
            add_scaled(&mut point, (TUNING.max_step / norm(&step)).min(1.0), &step);
            if norm(&step) < TUNING.min_step {
                break;
            }
        }
        Some(point).filter(|point| point.iter().all(|coordinate| coordinate.is_finite()))
    }

    /// Returns for each negative term the weight of each positive one, in means that are tight at
    /// `point` and leave most room.
    fn solve_for_weights(&self, point: &[f64]) -> Option<Vec<Vec<f64>>> {
        let [capacities, demands] =
            [&self.positive, &self.negative].map(|terms| self.compute_fractions(terms, point));
        let mut unknowns = ProblemVariables::new();
        let weights = demands
            .iter()
            .map(|_| unknowns.add_vector(variable().min(0), capacities.len()))
            .collect_vec();
        let is_equation = self.bound.is_some_and(|bound| bound.is_equation);
        let shifts = unknowns
            .add_vector(if is_equation { variable() } else { variable().min(0) }, demands.len());
        let load = unknowns.add(variable().min(0));
        let mut program = unknowns.minimise(load).using(good_lp::microlp);
        let exponents = self.positive.iter().map(|term| self.list_exponents(term.0)).collect_vec();
        let bounded =
            self.list_exponents(self.bound.map_or(&Monomial::default(), |bound| &bound.monomial));
        for ((monomial, _), weights, &shift) in izip!(&self.negative, &weights, &shifts) {
            program.add_constraint(weights.iter().sum::<Expression>().eq(1));
            for (k, target) in self.list_exponents(monomial).into_iter().enumerate() {
                let mean: Expression = izip!(weights, &exponents)
                    .map(|(&weight, exponents)| weight * exponents[k])
                    .sum();
                program.add_constraint((mean - shift * bounded[k]).eq(target));
            }
        }
        for (index, &capacity) in capacities.iter().enumerate() {
            let used: Expression =
                izip!(&weights, &demands).map(|(weights, &demand)| weights[index] * demand).sum();
            program.add_constraint(used.leq(load * capacity));
        }
        let solution = program.solve().ok()?;
        Some(
            weights
                .iter()
                .map(|weights| weights.iter().map(|&weight| solution.value(weight)).collect())
                .collect(),
        )
    }

    /// Returns the parts of the mean for each negative term. Each coefficient is divided in
    /// proportion to its use at `point`.
    fn find_cover(&self, point: &[f64]) -> Option<Vec<Vec<Part<'a>>>> {
        let round = |value: f64| {
            find_convergent(&to_exact_rational(value), &to_exact_rational(TUNING.tolerance))
        };
        let weights = self
            .solve_for_weights(point)?
            .into_iter()
            .map(|row| row.into_iter().map(round).collect_vec())
            .collect_vec();
        let demands = self.compute_fractions(&self.negative, point);
        let mut cover = demands.iter().map(|_| Vec::new()).collect_vec();
        for (index, (monomial, coefficient)) in self.positive.iter().enumerate() {
            let uses = izip!(&weights, &demands)
                .map(|(weights, demand)| to_float(&weights[index]) * demand)
                .collect_vec();
            let total = uses.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            let proportions = uses.iter().map(|used| round(used / total)).collect_vec();
            let total: Rational = proportions.iter().sum();
            for (parts, weights, proportion, (_, size)) in
                izip!(&mut cover, &weights, proportions, &self.negative)
            {
                if weights[index].is_positive() && !total.is_zero() {
                    parts.push(Part {
                        monomial,
                        weight: weights[index].clone(),
                        coefficient: coefficient * proportion / &total / size,
                    });
                }
            }
        }
        Some(cover)
    }

    /// Returns the covers to try: that for the point where all variables are alike, which is exact,
    /// and that for the tightest one.
    pub fn list_covers(&self) -> impl Iterator<Item = Vec<Vec<Part<'a>>>> {
        let [_, start] = self.compute_bound_normal();
        let points = [start]
            .into_iter()
            .chain(std::iter::once_with(|| self.find_tightest_point()).flatten());
        points.filter_map(|point| self.find_cover(&point))
    }
}
