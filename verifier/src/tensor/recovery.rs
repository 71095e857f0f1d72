//! Exact and stable recovery from a dual solution that is only nearly optimal (SPEC section 5.4).
//!
//! The certificate states three margins, each of which is tested. Every other quantity is computed
//! here.

use super::slack::{Slack, build_kernel_basis};
use super::terms::{Terms, Units};
use super::{Jacobian, Problem};
use crate::cost::Work;
use crate::definite::entries_are_definite;
use crate::exact::{Rational, Round, format_six_digits, is_at_most, sqrt_bound, whole};
use crate::format::{JacobianRoute, Number, Recovery};
use crate::interval::{Enclosure, Sum, norm_upper_bound};
use crate::{Budget, Checked};
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use rayon::prelude::*;

/// What rules E2 to E6 establish about X, whatever the observed values are.
#[derive(Clone, Debug)]
pub struct Conditioning {
    /// β: a tangent tensor is at most this many times as large as its observed part.
    tangent_ratio: Rational,
    /// t: how far T can move normally to the tangent space and stay a certificate.
    normal_margin: Rational,
    /// At least the Frobenius norm of the exact certificate T.
    dual_norm: Rational,
}

impl Conditioning {
    /// How far from X a minimiser can lie, among tensors that fit the data to within `delta`, as X
    /// does.
    pub fn compute_radius(&self, delta: &Rational) -> Rational {
        let beta = &self.tangent_ratio;
        whole(2) * delta * (beta + (beta + whole(1)) * &self.dual_norm / &self.normal_margin)
    }
}

fn check_positive<'a>(name: &str, Number(margin): &'a Number) -> Checked<&'a Rational> {
    require!("S3", margin.is_positive(), "the {name} should be positive, found {margin}");
    Ok(margin)
}

fn compute_inner_products(units: &[Units], role: usize) -> Vec<Vec<Enclosure>> {
    units
        .iter()
        .map(|left| {
            units.iter().map(|right| Sum::dot(&left[role], &right[role]).to_enclosure()).collect()
        })
        .collect()
}

/// Rule E2: VᵀV − s²I is positive definite.
fn check_factor_margin(units: &[Units], margin: &Rational, budget: &Budget) -> Checked {
    let shift =
        |i: usize, j: usize| if i == j { -Enclosure::from(margin) } else { Enclosure::ZERO };
    let entry = |i: usize, j: usize| Sum::dot(&units[i][1], &units[j][1]) + shift(i, j).into();
    let definite = entries_are_definite(units.len(), entry, budget)?;
    require!(
        "E2",
        definite,
        "the eigenvalues of VᵀV are not shown to exceed {}",
        format_six_digits(margin)
    );
    Ok(())
}

/// Rule E4: S + QQᵀ − γI is positive definite.
fn check_spectral_margin(
    slack: &Slack,
    units: &[Units],
    margin: &Rational,
    budget: &Budget,
) -> Checked {
    let definite =
        super::routes::exceeds_margin(slack, margin, &build_kernel_basis(units), budget)?;
    require!(
        "E4",
        definite,
        "the eigenvalues of S + QQᵀ are not shown to exceed {}",
        format_six_digits(margin)
    );
    Ok(())
}

/// An upper bound on ‖JᵀT − g‖.
fn bound_tangent_error(slack: &Slack, units: &[Units], modes: usize) -> Checked<Rational> {
    let errors = |unit: &Units| -> Vec<Enclosure> {
        let actual = slack.compute_contractions(unit);
        actual[..modes]
            .iter()
            .flatten()
            .zip(unit.iter().flatten())
            .map(|(&actual, &expected)| actual - expected)
            .collect()
    };
    norm_upper_bound(units.par_iter().flat_map_iter(errors).collect::<Vec<_>>())
}

/// Rule E5: the repair moves S by η < γ. Returns t.
fn check_repair_bound(
    slack: &Slack,
    units: &[Units],
    [s_squared, gamma, rho]: [&Rational; 3],
    budget: &Budget,
) -> Checked<Rational> {
    let gram = compute_inner_products(units, 2);
    let below_diagonal = gram.iter().enumerate().flat_map(|(i, row)| &row[..i]);
    let nu = below_diagonal
        .fold(Enclosure::ZERO, |largest, entry| largest.max(entry.abs()))
        .endpoint(Round::Up)?;
    require!(
        "E5",
        nu < Rational::one(),
        "two of the z vectors are not shown to differ in direction"
    );
    let mut residuals = Vec::new();
    for unit in units {
        residuals.extend(slack.compute_kernel_residual(unit, budget)?);
    }
    let epsilon = norm_upper_bound(residuals)?;
    let tau = norm_upper_bound(slack.tensor.iter().copied())?
        .min(sqrt_bound(&slack.row_sum_bound()?, Round::Up));
    let root_r = sqrt_bound(&whole(units.len()), Round::Up);
    let c = whole(2) * &root_r / (s_squared * sqrt_bound(&(whole(1) - nu), Round::Down));
    let eta = rho * (whole(2) * &tau + rho) + &c * (epsilon + rho * &root_r);
    require!(
        "E5",
        !is_at_most(gamma, &eta),
        "the repair bound η = {} should be below γ = {}",
        format_six_digits(&eta),
        format_six_digits(gamma)
    );
    Ok(((gamma - eta) / (whole(2) * (tau + rho) + whole(1) + c * root_r)).min(whole(1)))
}

/// An upper bound on d = ‖UᵀU − I‖ + ‖VᵀV − I‖, in the Frobenius norm.
pub(super) fn bound_orthogonality_defect(units: &[Units]) -> Checked<Rational> {
    let defect = |role: usize| {
        let mut gram = compute_inner_products(units, role);
        gram.iter_mut().enumerate().for_each(|(i, row)| row[i] = Enclosure::ZERO);
        norm_upper_bound(gram.concat())
    };
    Ok(defect(0)? + defect(1)?)
}

/// Rule E6, for a matrix: d ≤ 1/2 and √(1 − γ) + ρ < 1. Returns t.
fn check_normal_part(defect: &Rational, gamma: &Rational, rho: &Rational) -> Checked<Rational> {
    require!(
        "E6",
        whole(2) * defect <= whole(1),
        "the factors are {} from orthogonal, above 1/2",
        format_six_digits(defect)
    );
    let norm = sqrt_bound(&(whole(1) - gamma), Round::Up) + rho;
    require!(
        "E6",
        norm < whole(1),
        "√(1 − γ) + ρ = {} should be below 1",
        format_six_digits(&norm)
    );
    Ok(whole(1) - norm)
}

/// A recovery proof of at least one term that is known to fit its problem.
pub struct Evidence<'a> {
    slack: Slack<'a>,
    units: Vec<Units>,
    jacobian_route: Option<&'a JacobianRoute>,
    s_squared: &'a Rational,
    sigma_squared: &'a Rational,
    gamma: &'a Rational,
}

impl<'a> Evidence<'a> {
    /// Rule S3, for a recovery proof.
    pub fn new(problem: &'a Problem, proof: &'a Recovery, budget: &Budget) -> Checked<Self> {
        let rank = proof.terms.len();
        require!("S3", rank > 0, "there should be at least one term");
        budget.charge(Work::UnitVectors {
            rank,
            pairs: problem.pair_count(),
            entries: problem.positions.len(),
        })?;
        Ok(Self {
            units: Terms::new(&proof.terms, problem.dims, budget)?.compute_unit_vectors(),
            slack: Slack::new(problem, &proof.dual)?,
            jacobian_route: proof.jacobian_route.as_ref(),
            s_squared: check_positive("factor margin", &proof.factor_margin)?,
            sigma_squared: check_positive("Jacobian margin", &proof.jacobian_margin)?,
            gamma: check_positive("spectral margin", &proof.spectral_margin)?,
        })
    }

    /// Rule E5 or E6, and what follows if the three margins are true.
    pub fn compute_conditioning(&self, budget: &Budget) -> Checked<Conditioning> {
        let Self { slack, units, s_squared, sigma_squared, gamma, .. } = self;
        let modes = slack.problem.mode_count();
        let sigma = sqrt_bound(sigma_squared, Round::Down);
        let defect = if modes == 2 { bound_orthogonality_defect(units)? } else { Rational::zero() };
        let rho = (bound_tangent_error(slack, units, modes)? + whole(5) * &defect) / &sigma;
        let normal_margin = if modes == 2 {
            check_normal_part(&defect, gamma, &rho)?
        } else {
            check_repair_bound(slack, units, [s_squared, gamma, &rho], budget)?
        };
        let tangent_ratio = sqrt_bound(&whole(3 * units.len()), Round::Up) / sigma;
        Ok(Conditioning {
            tangent_ratio,
            normal_margin,
            dual_norm: norm_upper_bound(slack.tensor.iter().copied())? + rho,
        })
    }

    /// Rules E2 to E6. The cheap ones come first.
    pub(super) fn check_margins(&self, budget: &Budget) -> Checked<Conditioning> {
        check_factor_margin(&self.units, self.s_squared, budget)?;
        Jacobian::new(self.slack.problem, &self.units).check_margin(
            self.sigma_squared,
            self.jacobian_route,
            budget,
        )?;
        let conditioning = self.compute_conditioning(budget)?;
        check_spectral_margin(&self.slack, &self.units, self.gamma, budget)?;
        Ok(conditioning)
    }
}

/// An upper bound on ‖X_Ω − y‖, accurate to 40 bits.
pub fn bound_residual_norm(problem: &Problem, terms: &Terms, budget: &Budget) -> Checked<Rational> {
    budget.charge(terms.estimate_entry_work(problem.positions.len()))?;
    let residuals: Vec<Rational> = terms
        .compute_residuals(&problem.positions, &problem.statement.entries)
        .filter(|residual| !residual.is_zero())
        .collect();
    let leading_zero_bits =
        |residual: &Rational| residual.denom().bits().saturating_sub(residual.numer().bits());
    let bits = residuals.iter().map(leading_zero_bits).min().unwrap_or(0) + 64;
    let square =
        |residual: &Rational| ((residual.numer().abs() << bits) / residual.denom() + 1u8).pow(2);
    let total: BigInt = residuals.par_iter().map(square).sum();
    Ok(sqrt_bound(&whole(total), Round::Up) / whole(BigInt::one() << bits))
}
