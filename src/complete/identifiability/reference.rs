//! The low-rank tensor X at the centres of the intervals: exact, and as scaled doubles.

use crate::complete::Task;
use crate::complete::fit::Factors;
use crate::complete::recovery::rational::find_rational_terms;
use crate::complete::unfolding::unfold_factors;
use crate::exact::number::{power_of_two, to_exact_rational, to_fixed_point};
use crate::model::{Rational, to_float, whole};
use crate::{Result, Verdict};
use itertools::{Itertools, izip};
use num_bigint::BigInt;
use num_traits::Zero;
use soscert_verifier::format::{
    Certificate, Integers, KernelRecovery, Number, Proof, Recovery, Statement, Term,
};

/// The fractional bits of a rounded unit vector, with which a double of any usual size is exact.
const VECTOR_BITS: i64 = 58;

/// A weight, and one vector for each axis.
type AxisTerm = (Rational, Vec<Vec<BigInt>>);

pub struct Reference {
    terms: Vec<AxisTerm>,
    /// For each term and axis, the bit length of the vector, and the vector over 2 to that power.
    scaled_vectors: Vec<Vec<(i64, Vec<f64>)>>,
    scaled_weights: Vec<f64>,
    /// Whether a certificate has shown that it matches every observation exactly.
    pub(super) is_verified: bool,
}

impl Reference {
    fn new(task: &Task, terms: Vec<AxisTerm>) -> Option<Self> {
        let scale_vector = |vector: &Vec<BigInt>| {
            let bits = vector.iter().map(BigInt::bits).max().unwrap_or(0);
            let scale = |entry: &BigInt| Rational::new_raw(entry.clone(), BigInt::from(1) << bits);
            (bits as i64, vector.iter().map(|entry| to_float(&scale(entry))).collect())
        };
        let scaled_vectors =
            terms.iter().map(|term| term.1.iter().map(scale_vector).collect_vec()).collect_vec();
        let scale_weight = |(term, vectors): (&AxisTerm, &Vec<(i64, _)>)| {
            let bits: i64 = vectors.iter().map(|(bits, _)| bits).sum();
            to_float(&(&term.0 * power_of_two(bits - task.samples.exponent)))
        };
        let scaled_weights = izip!(&terms, &scaled_vectors).map(scale_weight).collect_vec();
        (!terms.is_empty() && scaled_weights.iter().all(|weight| weight.is_normal()))
            .then_some(Self { terms, scaled_vectors, scaled_weights, is_verified: false })
    }

    /// Rounds a `fit` of the folded tensor. Each term keeps its largest part of rank one.
    pub fn from_fit(task: &Task, fit: &Factors) -> Option<Self> {
        let statement = task.problem.statement;
        let round_term = |term| {
            let single = Factors::from_vectors(fit.dims, [term]);
            let products =
                unfold_factors(&single, &statement.shape, &statement.roles, &task.problem.slices);
            let product = products.first()?;
            let mut vectors = statement.shape.iter().map(|&n| vec![BigInt::ZERO; n]).collect_vec();
            for (axis, entries) in &product.vectors {
                for &(index, value) in entries {
                    vectors[*axis][index] = to_fixed_point(value, VECTOR_BITS);
                }
            }
            let exponent = task.samples.exponent - VECTOR_BITS * vectors.len() as i64;
            Some((to_exact_rational(product.weight) * power_of_two(exponent), vectors))
        };
        Self::new(task, fit.terms().map(round_term).collect::<Option<_>>()?)
    }

    /// Splits exact `terms` of the folded tensor. The result equals their sum if each of their
    /// vectors is an outer product along the axes of its role.
    pub fn from_terms(task: &Task, terms: &[Term]) -> Option<Self> {
        let statement = task.problem.statement;
        let shape = &statement.shape;
        let split_term = |term: &Term| {
            let (mut weight, mut vectors) = (term.weight.0.clone(), vec![Vec::new(); shape.len()]);
            for (role, slices, Integers(values)) in
                izip!(&statement.roles, &task.problem.slices, &term.vectors)
            {
                // An outer product is determined by its fibres through one nonzero entry.
                let (&slice, pivot) = izip!(slices, values).find(|(_, value)| !value.is_zero())?;
                weight /= whole(pivot.clone()).pow(role.axes().len() as i32 - 1);
                let mut stride = 1;
                for (axis, index) in role.unravel_index(shape, slice) {
                    let fibre = (0..shape[axis]).map(|k| slice - index * stride + k * stride);
                    let find = |slice| slices.binary_search(&slice).map(|k| values[k].clone());
                    vectors[axis] = fibre.map(|slice| find(slice).unwrap_or_default()).collect();
                    stride *= shape[axis];
                }
            }
            Some((weight, vectors))
        };
        Self::new(task, terms.iter().map(split_term).collect::<Option<_>>()?)
    }

    /// Returns the tensor of an exact recovery in `verdict`, which is about the data of `task`.
    pub fn from_recovery(task: &Task, verdict: &Verdict) -> Option<Self> {
        let Certificate {
            statement: Statement::Tensor(statement),
            proof:
                Proof::Exact(Recovery { terms, .. }) | Proof::ExactGram(KernelRecovery { terms, .. }),
            ..
        } = verdict.certificate()
        else {
            return None;
        };
        // The recovery may have exchanged y and z.
        let mut terms = terms.clone();
        if statement.roles != task.problem.statement.roles {
            terms.iter_mut().for_each(|term| term.vectors.swap(1, 2));
        }
        Some(Self { is_verified: true, ..Self::from_terms(task, &terms)? })
    }

    /// Returns rational terms near `fit` that match the data exactly, or else `fit` rounded.
    pub fn from_exact_or_rounded_fit(task: &Task, fit: &Factors) -> Result<Option<Self>> {
        let Task { problem, samples, control, .. } = task;
        let find_terms =
            || find_rational_terms(problem, samples, fit, fit.compute_misfit(samples), control);
        let terms = (fit.rank() > 0).then(find_terms).transpose()?.flatten();
        Ok(terms.map_or_else(|| Self::from_fit(task, fit), |terms| Self::from_terms(task, &terms)))
    }

    pub fn rank(&self) -> usize {
        self.terms.len()
    }

    /// The weights of the scaled vectors, in the units of the scaled observations.
    pub fn scaled_weights(&self) -> &[f64] {
        &self.scaled_weights
    }

    /// Returns the product of the scaled entries of `term` at `position`, along `axes`.
    pub fn multiply_factors(&self, position: &[usize], axes: &[usize], term: usize) -> f64 {
        axes.iter().map(|&axis| self.scaled_vectors[term][axis].1[position[axis]]).product()
    }

    /// Returns the power of 2 by which that product is scaled.
    pub fn count_bits(&self, axes: &[usize], term: usize) -> i64 {
        axes.iter().map(|&axis| self.scaled_vectors[term][axis].0).sum()
    }

    /// Returns the `weights` and the `factors` of a certificate.
    pub fn to_format(&self, shape: &[usize]) -> (Vec<Number>, Vec<Vec<Integers>>) {
        let gather = |axis: usize, index: usize| {
            Integers(self.terms.iter().map(|term| term.1[axis][index].clone()).collect())
        };
        let factors = izip!(0.., shape).map(|(axis, &n)| (0..n).map(|k| gather(axis, k)).collect());
        (self.terms.iter().map(|term| Number(term.0.clone())).collect(), factors.collect())
    }
}
