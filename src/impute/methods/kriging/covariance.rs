//! The covariance K₁ ⊗ … ⊗ K_d + σ²I of a dense tensor, held in the eigenbases of the K's, and how
//! it is learned.

use itertools::Itertools;
use rayon::prelude::*;
use soscert_linalg::{Matrix, Single, compute_spectrum, outer_square, product};

tuning! {
    /// The prior on a K weighs as much as this many draws for each of its rows.
    prior: f64 = 1.0,
    /// That on the variance of an independent slice weighs as much as this many entries.
    slice_prior: f64 = 4.0,
    /// No eigenvalue of a K is below this fraction of its greatest, nor the noise's variance, so
    /// that singles resolve them.
    floor: f64 = 1e-7,
    /// A smooth spectrum averages frequencies that differ by about this fraction.
    bandwidth: f64 = 0.15,
    /// A thread takes this many cells at a time.
    chunk: usize = 1 << 16,
}

/// What is learned of one K.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Form {
    /// Only the variance of each slice.
    Independent,
    /// A smooth spectrum in the cosine basis, so that covariance depends on distance.
    Smooth,
    /// Every entry, drawn toward the nearest K that is diagonal in the cosine basis.
    Free,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
struct Factor {
    form: Form,
    values: Vec<f64>,
    /// The eigenvectors as columns. They are left out if they are the identity.
    #[serde(with = "crate::impute::saving::optional_matrix")]
    basis: Option<Matrix>,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Covariance {
    factors: Vec<Factor>,
    pub noise: f64,
}

fn build_cosine_basis(length: usize) -> Matrix {
    let size = |k: usize| (if k == 0 { 1.0 } else { 2.0 } / length as f64).sqrt();
    let angle = std::f64::consts::PI / length as f64;
    Matrix::from_fn(length, length, |i, k| size(k) * (angle * (i as f64 + 0.5) * k as f64).cos())
}

fn compute_geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

fn compute_outer_product<'a>(vectors: impl Iterator<Item = &'a Vec<f64>>) -> Vec<f32> {
    let times = |left: Vec<f32>, right: &Vec<f64>| {
        let mut products = Vec::with_capacity(left.len() * right.len());
        left.iter()
            .for_each(|&left| products.extend(right.iter().map(|&right| left * right as f32)));
        products
    };
    vectors.fold(vec![1.0], times)
}

/// One matrix for each axis, to multiply a tensor along all of them.
pub struct Rotation(Vec<Single>);

impl Rotation {
    /// Multiplies `tensor`. The other buffer is overwritten.
    pub fn apply(&self, tensor: &mut Vec<f32>, buffer: &mut Vec<f32>) {
        for matrix in &self.0 {
            matrix.apply_mode_product(tensor, buffer);
            std::mem::swap(tensor, buffer);
        }
    }
}

impl Factor {
    /// The fixed-point step of the likelihood, which solves K·B·K = A in the present basis. Returns
    /// the change of basis.
    ///
    /// `scatter` is the Gram matrix of the whitened unfolding, or only its diagonal, and `counts`
    /// is the diagonal of B. A smooth spectrum, which has few parameters, takes a step that is
    /// `step_factor` times as long.
    fn update(&mut self, scatter: &Matrix, counts: &[f64], step_factor: f64) -> Option<Matrix> {
        let length = counts.len();
        let eigenvalues = self.values.clone();
        let mean = compute_geometric_mean(&self.values);
        let diagonal = |i: usize, target: f64, strength: f64| {
            ((eigenvalues[i] * eigenvalues[i] * scatter[(i, 0)] + strength * target)
                / (counts[i] + strength / eigenvalues[i]))
                .sqrt()
        };
        match self.form {
            Form::Independent => {
                self.values = (0..length).map(|i| diagonal(i, mean, TUNING.slice_prior)).collect()
            }
            Form::Smooth => {
                let stepped = |i: usize| {
                    eigenvalues[i]
                        * (diagonal(i, eigenvalues[i], 1.0) / eigenvalues[i]).powf(step_factor)
                };
                self.values = smooth_spectrum(&(0..length).map(stepped).collect_vec());
            }
            Form::Free => return self.update_free_form(scatter, counts),
        }
        None
    }

    fn update_free_form(&mut self, scatter: &Matrix, counts: &[f64]) -> Option<Matrix> {
        let length = counts.len();
        let eigenvalues = self.values.clone();
        let mean = compute_geometric_mean(&self.values);
        let cosine_basis =
            product(self.basis.as_ref()?.transpose(), build_cosine_basis(length).as_ref());
        let variance = |k: usize| {
            (0..length).map(|i| cosine_basis[(i, k)].powi(2) / eigenvalues[i]).sum::<f64>().recip()
        };
        let variances = (0..length).map(variance).collect_vec();
        let strength = TUNING.prior * length as f64 + 1.0;
        let level = mean / compute_geometric_mean(&variances);
        let target = outer_square(
            Matrix::from_fn(length, length, |i, k| {
                cosine_basis[(i, k)] * (level * variances[k]).sqrt()
            })
            .as_ref(),
        );
        let roots =
            (0..length).map(|i| (counts[i] + strength / eigenvalues[i]).sqrt()).collect_vec();
        let a = |i: usize, j: usize| {
            eigenvalues[i] * scatter[(i, j)] * eigenvalues[j] + strength * target[(i, j)]
        };
        let scaled = compute_spectrum(
            Matrix::from_fn(length, length, |i, j| roots[i] * a(i, j) * roots[j]).as_ref(),
        )?;
        let fourth_roots =
            scaled.values.iter().map(|value| value.max(0.0).powf(0.25)).collect_vec();
        let half = Matrix::from_fn(length, length, |i, k| {
            scaled.vectors[(i, k)] * fourth_roots[k] / roots[i]
        });
        let next = compute_spectrum(outer_square(half.as_ref()).as_ref())?;
        (self.values, self.basis) =
            (next.values, Some(product(self.basis.as_ref()?.as_ref(), next.vectors.as_ref())));
        Some(next.vectors)
    }
}

/// The geometric means of a spectrum over nearby frequencies. The constant's variance stands alone.
fn smooth_spectrum(values: &[f64]) -> Vec<f64> {
    let logs = values.iter().map(|value| value.ln()).collect_vec();
    let log_frequencies = (0..values.len()).map(|k| (k as f64).ln()).collect_vec();
    let mean = |k: usize| {
        let near = (k.div_ceil(2)..values.len().min(2 * k)).map(|other| {
            (
                other,
                (-((log_frequencies[other] - log_frequencies[k]) / TUNING.bandwidth).powi(2)).exp(),
            )
        });
        let [sum, total] = near.fold([0.0; 2], |[sum, total], (other, weight)| {
            [sum + weight * logs[other], total + weight]
        });
        (sum / total).exp()
    };
    (0..values.len()).map(|k| if k == 0 { values[0] } else { mean(k) }).collect()
}

impl Covariance {
    /// The identity, with this much noise.
    pub fn new(lengths: &[usize], forms: &[Form], noise: f64) -> Self {
        let factor = |(&length, &form): (&usize, &Form)| Factor {
            form,
            values: vec![1.0; length],
            basis: (form != Form::Independent).then(|| build_cosine_basis(length)),
        };
        Self { factors: lengths.iter().zip(forms).map(factor).collect(), noise }
    }

    /// Goes on to learn every entry of the K's of the axes with that form.
    pub fn release_forms(&mut self, forms: &[Form]) {
        let freed = self
            .factors
            .iter_mut()
            .zip(forms)
            .filter(|(factor, form)| factor.basis.is_some() && **form == Form::Free);
        freed.for_each(|(factor, _)| factor.form = Form::Free);
    }

    pub fn lengths(&self) -> Vec<usize> {
        self.factors.iter().map(|factor| factor.values.len()).collect()
    }

    fn build_axis_matrix(
        &self,
        axis: usize,
        entry: impl Fn(&Matrix, usize, usize) -> f64,
    ) -> Single {
        let Factor { values, basis, .. } = &self.factors[axis];
        basis.as_ref().map_or(Single::identity(values.len()), |basis| {
            Single::from_fn(values.len(), |i, j| entry(basis, i, j))
        })
    }

    /// The matrices into one axis's eigenbasis and out of it.
    pub fn build_basis_changes(&self, axis: usize) -> [Single; 2] {
        [
            self.build_axis_matrix(axis, |basis, i, j| basis[(j, i)]),
            self.build_axis_matrix(axis, |basis, i, j| basis[(i, j)]),
        ]
    }

    /// The rotation into the eigenbases.
    pub fn build_rotation_to_eigenbasis(&self) -> Rotation {
        Rotation(
            (0..self.factors.len())
                .map(|axis| self.build_axis_matrix(axis, |basis, i, j| basis[(j, i)]))
                .collect(),
        )
    }

    /// Returns the rotation out of the eigenbases.
    pub fn build_rotation_from_eigenbasis(&self) -> Rotation {
        Rotation(
            (0..self.factors.len())
                .map(|axis| self.build_axis_matrix(axis, |basis, i, j| basis[(i, j)]))
                .collect(),
        )
    }

    /// Returns the map from the eigenvalues of a matrix to its diagonal. `skipped_axis`, if given,
    /// stays in its eigenbasis.
    pub fn build_diagonal_map(&self, skipped_axis: Option<usize>) -> Rotation {
        let build_matrix = |(axis, length)| match skipped_axis == Some(axis) {
            true => Single::identity(length),
            false => self.build_axis_matrix(axis, |basis, i, j| basis[(i, j)].powi(2)),
        };
        Rotation(self.lengths().into_iter().enumerate().map(build_matrix).collect())
    }

    /// The eigenvalues of the inverse.
    pub fn compute_precisions(&self) -> Vec<f32> {
        let mut values = compute_outer_product(self.factors.iter().map(|factor| &factor.values));
        values.iter_mut().for_each(|value| *value = (*value + self.noise as f32).recip());
        values
    }

    /// Raises the likelihood of a whole tensor, which is given in the eigenbases and follows them
    /// as they change.
    pub fn update_parameters(
        &mut self,
        rotated: &mut Vec<f32>,
        buffer: &mut Vec<f32>,
        step_factor: f64,
    ) {
        for axis in 0..self.factors.len() {
            // The tensor is stored with this axis first, and the others in cyclic order.
            let (before, after) = self.factors.split_at(axis);
            let others =
                compute_outer_product(after[1..].iter().chain(before).map(|factor| &factor.values));
            let factor = &mut self.factors[axis];
            let noise = self.noise as f32;
            let whiten = |((whitened, row), &eigenvalue): ((&mut [f32], &[f32]), &f64)| {
                let mut sums = [0.0; 2];
                for (whitened, entry, other) in itertools::izip!(whitened, row, &others) {
                    let precision = (eigenvalue as f32 * other + noise).recip();
                    *whitened = entry * precision * other.sqrt();
                    sums = [
                        sums[0] + f64::from(other * precision),
                        sums[1] + f64::from(*whitened).powi(2),
                    ];
                }
                (sums[0], sums[1])
            };
            let rows = buffer
                .par_chunks_mut(others.len())
                .zip(rotated.par_chunks(others.len()))
                .zip(&factor.values);
            let (counts, squares): (Vec<f64>, Vec<f64>) =
                rows.with_min_len(TUNING.chunk / others.len()).map(whiten).unzip();
            let scatter = match factor.form {
                Form::Free => Single::compute_gram(buffer, counts.len()),
                _ => Matrix::from_fn(counts.len(), 1, |i, _| squares[i]),
            };
            let basis_change = factor.update(&scatter, &counts, step_factor);
            let min_eigenvalue =
                TUNING.floor * factor.values.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
            factor.values.iter_mut().for_each(|value| *value = value.max(min_eigenvalue));
            let length = counts.len();
            basis_change
                .map_or_else(
                    || Single::identity(length),
                    |basis_change| Single::from_fn(length, |i, j| basis_change[(j, i)]),
                )
                .apply_mode_product(rotated, buffer);
            std::mem::swap(rotated, buffer);
        }
        let terms = rotated
            .iter()
            .zip(self.compute_precisions())
            .map(|(&entry, precision)| [(entry * precision).powi(2), precision]);
        let [found, expected] =
            terms.fold([0.0; 2], |sums, terms| [0, 1].map(|k| sums[k] + f64::from(terms[k])));
        self.noise = (self.noise * found / expected).max(TUNING.floor);
    }
}
