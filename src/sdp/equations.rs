//! The equations ⟨Fᵢ, Y⟩ = cᵢ: which are independent, by what margin, and projection onto them.

use super::program::{FloatProgram, add_matrix, compute_inner_product, compute_norm};
use crate::Control;
use crate::control::sample_gaussian;
use crate::exact::number::{recognise_fraction, to_exact_rational};
use itertools::{Itertools, izip};
use num_traits::Zero;
use soscert_linalg::{Cholesky, Matrix, Real, find_independent_subset, normalise, view_mut};
use soscert_verifier::format::Number;
use soscert_verifier::sdp::find_components;

tuning! {
    /// An equation is dependent if the sine of its angle to the others is below this.
    rank_tolerance: f64 = 1e-6,
    /// The bits to which the coefficients of a dependent equation are trusted.
    coefficient_bits: i64 = 30,
    /// The steps of inverse iteration for the least eigenvalue of the cosines.
    eigenvalue_steps: usize = 20,
    /// γ is this fraction of that estimate, which is too high.
    margin_fraction: f64 = 0.4,
    /// A projection gains at least this many bits, and is repeated until the precision is reached.
    bits_per_projection: u32 = 18,
}

/// Independent equations that share positions, with the factor of their cosines.
struct Group {
    equations: Vec<usize>,
    factor: Cholesky,
}

/// Equations are numbered from 1, as their matrices are.
pub struct Equations {
    groups: Vec<Group>,
    pub norms: Vec<f64>,
    pub dependent: Vec<(usize, Vec<(usize, Number)>)>,
    /// γ.
    pub margin: f64,
}

fn estimate_least_eigenvalue(factor: &Cholesky, control: &Control) -> f64 {
    let side = factor.factor().nrows();
    let mut vector = sample_gaussian(&mut control.create_rng(1), side);
    let iterate = |_| {
        factor.solve(view_mut(&mut vector, side));
        normalise(&mut vector).recip()
    };
    (0..TUNING.eigenvalue_steps).map(iterate).reduce(|_, next| next).unwrap_or(1.0)
}

impl Equations {
    /// Analyses the equations of `program`. It fails if a dependent one is not a combination of
    /// others with short fractions.
    pub fn new<T: Real>(program: &FloatProgram<T>, control: &Control) -> Option<Self> {
        let norms = program.matrices.iter().map(|matrix| compute_norm(matrix)).collect_vec();
        let entries = izip!(1.., &program.matrices[1..]).flat_map(|(equation, matrix)| {
            matrix.iter().map(move |e| ((e.index, e.is_diagonal()), equation, e.value.to_double()))
        });
        let entries = entries.sorted_by_key(|entry| entry.0).collect_vec();
        let neighbours = entries.array_windows().filter(|[a, b]| a.0 == b.0);
        let components = find_components(norms.len(), neighbours.map(|[a, b]| (a.1, b.1)));
        let mut locations = vec![(0, 0); norms.len()];
        for (component, equations) in components.iter().enumerate() {
            izip!(0.., equations).for_each(|(index, &i)| locations[i] = (component, index));
        }
        let mut grams = components.iter().map(|c| Matrix::zeros(c.len(), c.len())).collect_vec();
        for column in entries.chunk_by(|a, b| a.0 == b.0) {
            let (_, is_diagonal) = column[0].0;
            let weight = if is_diagonal { 1.0 } else { 2.0 };
            let gram = &mut grams[locations[column[0].1].0];
            let units = column
                .iter()
                .map(|&(_, i, value)| (locations[i].1, value / norms[i]))
                .collect_vec();
            for (k, &(s, left)) in units.iter().enumerate() {
                units[k..].iter().for_each(|&(t, right)| gram[(t, s)] += weight * left * right);
            }
        }
        let mut found = Self {
            groups: Vec::new(),
            norms,
            dependent: Vec::new(),
            margin: TUNING.margin_fraction,
        };
        // The first component is that of F₀, which is no equation.
        for (equations, gram) in izip!(components, grams).skip(1) {
            found.add_component(&equations, &gram, control)?;
        }
        found.dependent.sort_by_key(|item| item.0);
        Some(found)
    }

    /// Adds `equations`, whose cosines are the lower triangle of `gram`.
    fn add_component(
        &mut self,
        equations: &[usize],
        gram: &Matrix,
        control: &Control,
    ) -> Option<()> {
        let kept = find_independent_subset(gram.clone(), TUNING.rank_tolerance);
        let get_cosine = |s: usize, t: usize| gram[(s.max(t), s.min(t))];
        let factor = Cholesky::new(Matrix::from_fn(kept.len(), kept.len(), |s, t| {
            get_cosine(kept[s], kept[t])
        }))?;
        for index in (0..equations.len()).filter(|index| kept.binary_search(index).is_err()) {
            let mut coefficients = kept.iter().map(|&other| get_cosine(other, index)).collect_vec();
            factor.solve(view_mut(&mut coefficients, kept.len()));
            let mut combination = Vec::new();
            for (&other, coefficient) in izip!(&kept, coefficients) {
                let value =
                    coefficient * self.norms[equations[index]] / self.norms[equations[other]];
                let exact = value.is_finite().then(|| to_exact_rational(value))?;
                let fraction = recognise_fraction(&exact, TUNING.coefficient_bits)?;
                combination
                    .extend((!fraction.is_zero()).then(|| (equations[other], Number(fraction))));
            }
            self.dependent.push((equations[index], combination));
        }
        if kept.len() > 1 {
            self.margin = self
                .margin
                .min(TUNING.margin_fraction * estimate_least_eigenvalue(&factor, control));
        }
        self.groups.push(Group { equations: kept.iter().map(|&k| equations[k]).collect(), factor });
        Some(())
    }

    pub fn iter_independent(&self) -> impl Iterator<Item = usize> {
        self.groups.iter().flat_map(|group| group.equations.iter().copied())
    }

    /// Returns the residual of an `equation` at `dual`, over the norm of its matrix.
    pub fn compute_residual<T: Real>(
        &self,
        program: &FloatProgram<T>,
        equation: usize,
        dual: &[T],
    ) -> f64 {
        let product = compute_inner_product(&program.matrices[equation], dual);
        (program.objective[equation - 1] - product).to_double() / self.norms[equation]
    }

    /// Moves `dual` to the nearest point that meets the equations.
    pub fn project<T: Real>(&self, program: &FloatProgram<T>, dual: &mut [T]) {
        let passes = 0..T::SIGNIFICAND_BITS.div_ceil(TUNING.bits_per_projection);
        for (_, Group { equations, factor }) in itertools::iproduct!(passes, &self.groups) {
            let mut steps =
                equations.iter().map(|&i| self.compute_residual(program, i, dual)).collect_vec();
            factor.solve(view_mut(&mut steps, equations.len()));
            for (&equation, step) in izip!(equations, steps) {
                add_matrix(dual, T::from(step / self.norms[equation]), &program.matrices[equation]);
            }
        }
    }
}
