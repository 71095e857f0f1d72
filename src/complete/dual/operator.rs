//! S applied to sixteen vectors at once, in single precision, without being formed.
//!
//! A vector indexed by pairs is also an n₂×n₃ matrix X, and (mmᵀ)^Γ sends X to M Xᵀ M. That product
//! serves both the sparse slices of T and the dense vectors of B. Sums are never fused or
//! reordered, so every processor gives the same bits.

use crate::complete::fit::Samples;
use multiversion::multiversion;
use soscert_linalg::{Matrix, View};
use sprs::CsMatI;

/// The number of vectors in a panel.
pub const WIDTH: usize = 16;
/// The number of lanes that are summed together, which is as many as fit in registers.
const GROUP: usize = 6;

/// One entry of each vector of a panel. It fills one line of the cache, and would load slowly
/// across two.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lane(pub [f32; WIDTH]);

impl Lane {
    pub const ZERO: Self = Self([0.0; WIDTH]);

    #[inline(always)]
    pub fn from_fn(entry: impl FnMut(usize) -> f32) -> Self {
        Self(std::array::from_fn(entry))
    }
}

impl std::ops::Index<usize> for Lane {
    type Output = f32;
    #[inline(always)]
    fn index(&self, vector: usize) -> &f32 {
        &self.0[vector]
    }
}

/// Sixteen vectors.
pub type Panel = Vec<Lane>;

/// The columns of a matrix, padded with zeros to whole panels.
pub fn pack_panels(matrix: View) -> Vec<Panel> {
    let panel = |first: usize| {
        let entry = |row: usize, lane: usize| {
            if first + lane < matrix.ncols() { matrix[(row, first + lane)] as f32 } else { 0.0 }
        };
        (0..matrix.nrows()).map(|row| Lane::from_fn(|lane| entry(row, lane))).collect()
    };
    (0..matrix.ncols()).step_by(WIDTH).map(panel).collect()
}

/// The vectors of at least one panel, as columns.
pub fn unpack_panels(panels: &[Panel]) -> Matrix {
    Matrix::from_fn(panels[0].len(), panels.len() * WIDTH, |row, column| {
        panels[column / WIDTH][row][column % WIDTH].into()
    })
}

#[inline(always)]
pub fn add_lane(sum: &mut Lane, scale: f32, lane: &Lane) {
    *sum = Lane::from_fn(|k| sum[k] + scale * lane[k]);
}

/// A weight and an n₂×n₃ matrix M, stored both by rows and by columns.
pub struct Sheet {
    weight: f32,
    rows: CsMatI<f32, u32>,
    columns: CsMatI<f32, u32>,
}

impl Sheet {
    /// From the entries (b, c, value) in ascending order.
    fn new(
        [_, n2, n3]: [usize; 3],
        weight: f64,
        entries: impl Iterator<Item = (usize, usize, f64)>,
    ) -> Self {
        let mut starts = vec![0u32; n2 + 1];
        let mut indices = Vec::new();
        let mut values = Vec::new();
        for (b, c, value) in entries {
            starts[b + 1] += 1;
            indices.push(c as u32);
            values.push(value as f32);
        }
        (0..n2).for_each(|b| starts[b + 1] += starts[b]);
        let rows = CsMatI::new((n2, n3), starts, indices, values);
        Self { weight: weight as f32, columns: rows.to_csc(), rows }
    }

    /// A dense vector indexed by pairs.
    pub fn from_dense(dims: [usize; 3], weight: f64, vector: &[f64]) -> Self {
        let pairs = itertools::iproduct!(0..dims[1], 0..dims[2]);
        Self::new(dims, weight, pairs.zip(vector).map(|((b, c), &value)| (b, c, value)))
    }

    /// One for each slice of T, given its entries in the order of their pairs.
    pub fn from_slices(
        samples: &Samples,
        slices: &[Vec<u32>],
        weight: f64,
        tensor: &[f64],
    ) -> Vec<Self> {
        let entry = |&entry: &u32| {
            (
                samples.positions[entry as usize][1],
                samples.positions[entry as usize][2],
                tensor[entry as usize],
            )
        };
        slices
            .iter()
            .map(|entries| Self::new(samples.dims, weight, entries.iter().map(entry)))
            .collect()
    }
}

/// The indices and values of each row of a CSR matrix, or of each column of a CSC one.
#[inline(always)]
fn iter_compressed_lines(matrix: &CsMatI<f32, u32>) -> impl Iterator<Item = (&[u32], &[f32])> {
    let ranges = matrix
        .indptr()
        .into_raw_storage()
        .windows(2)
        .map(|ends| ends[0] as usize..ends[1] as usize);
    ranges.map(|range| (&matrix.indices()[range.clone()], &matrix.data()[range]))
}

#[inline(always)]
fn add_line(
    sums: &mut [Lane; GROUP],
    (indices, values): (&[u32], &[f32]),
    groups: &[[Lane; GROUP]],
) {
    for (&index, &value) in indices.iter().zip(values) {
        let group = &groups[index as usize];
        for k in 0..GROUP {
            add_lane(&mut sums[k], value, &group[k]);
        }
    }
}

/// Adds Σ weight·M Xᵀ M.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn add_partial_transposes(image: &mut [Lane], sheets: &[Sheet], panel: &[Lane], n3: usize) {
    let n2 = panel.len() / n3;
    let groups = n2.div_ceil(GROUP);
    let zeros = |length: usize| vec![[Lane::ZERO; GROUP]; groups * length];
    // `input` is X and `output` the sum, by column for each group of rows; `middle` is (M Xᵀ) in
    // the same way.
    let mut input = zeros(n3);
    let mut middle = zeros(groups * GROUP);
    let mut output = zeros(n3);
    for (b, row) in panel.chunks(n3).enumerate() {
        row.iter().enumerate().for_each(|(c, lane)| input[b / GROUP * n3 + c][b % GROUP] = *lane);
    }
    for sheet in sheets {
        for (group, input) in input.chunks(n3).enumerate() {
            for (b, line) in iter_compressed_lines(&sheet.rows).enumerate() {
                let mut sums = [Lane::ZERO; GROUP];
                add_line(&mut sums, line, input);
                let target = &mut middle[(b / GROUP * groups + group) * GROUP..][..GROUP];
                for k in 0..GROUP {
                    target[k][b % GROUP] = Lane(sums[k].0.map(|sum| sum * sheet.weight));
                }
            }
        }
        for (output, middle) in output.chunks_mut(n3).zip(middle.chunks(groups * GROUP)) {
            for (output, line) in output.iter_mut().zip(iter_compressed_lines(&sheet.columns)) {
                let mut sums = *output;
                add_line(&mut sums, line, middle);
                *output = sums;
            }
        }
    }
    for (b, row) in image.chunks_mut(n3).enumerate() {
        row.iter_mut()
            .enumerate()
            .for_each(|(c, lane)| add_lane(lane, 1.0, &output[b / GROUP * n3 + c][b % GROUP]));
    }
}

/// Σ weight·(X Mᵀ X) over the vectors X of a panel, at the entries of the sheet M in their order.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn compute_transposed_gradient(sheet: &Sheet, panel: &[Lane], weights: &Lane) -> Vec<f64> {
    let (n2, n3) = sheet.rows.shape();
    let mut middle = vec![Lane::ZERO; n2];
    let mut values = Vec::with_capacity(sheet.rows.nnz());
    for (row, (column_indices, _)) in panel
        .chunks(n3)
        .zip(iter_compressed_lines(&sheet.rows))
        .filter(|(_, line)| !line.0.is_empty())
    {
        for (middle, line) in middle.iter_mut().zip(iter_compressed_lines(&sheet.rows)) {
            *middle = combine_lanes(line.0.iter().map(|&c| &row[c as usize]), line.1);
        }
        for &c in column_indices {
            let mut sum = Lane::ZERO;
            for (middle, other) in middle.iter().zip(panel[c as usize..].iter().step_by(n3)) {
                sum = Lane::from_fn(|k| sum[k] + middle[k] * other[k]);
            }
            values.push(
                sum.0.iter().zip(weights.0).map(|(sum, weight)| sum * weight).sum::<f32>().into(),
            );
        }
    }
    values
}

#[inline(always)]
fn combine_lanes<'a>(lanes: impl Iterator<Item = &'a Lane>, coefficients: &[f32]) -> Lane {
    let mut sum = Lane::ZERO;
    lanes.zip(coefficients).for_each(|(lane, &coefficient)| add_lane(&mut sum, coefficient, lane));
    sum
}

/// The matrix I + `tensor_weight`·TᵀT + Σ left·rightᵀ + Σ weight·(mmᵀ)^Γ − Σ (l (v ⊗ w)ᵀ + (v ⊗ w)
/// lᵀ)^Γ.
pub struct Operator {
    pub dims: [usize; 3],
    pub tensor_weight: f32,
    /// The x index, the pair and the value of each entry of T.
    pub tensor: Vec<(u32, u32, f32)>,
    /// The vectors left and right, four of each at a time.
    pub outer: Vec<[Vec<[f32; 4]>; 2]>,
    pub sheets: Vec<Sheet>,
    /// The vectors l, v and w.
    pub repairs: Vec<[Vec<f32>; 3]>,
}

impl Operator {
    /// Adds `weight · left · rightᵀ`.
    pub fn add_outer(&mut self, weight: f64, left: View, right: View) {
        for first in (0..left.ncols()).step_by(4) {
            let pack_columns = |matrix: View, weight: f64| {
                let entry = |row: usize, k: usize| {
                    if k < matrix.ncols() { (weight * matrix[(row, k)]) as f32 } else { 0.0 }
                };
                (0..matrix.nrows())
                    .map(|row| std::array::from_fn(|k| entry(row, first + k)))
                    .collect()
            };
            self.outer.push([pack_columns(left, weight), pack_columns(right, 1.0)]);
        }
    }

    pub fn apply(&self, panel: &[Lane]) -> Panel {
        let mut image = panel.to_vec();
        add_low_rank(&mut image, self, panel);
        if !self.sheets.is_empty() {
            add_partial_transposes(&mut image, &self.sheets, panel, self.dims[2]);
        }
        image
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn add_low_rank(image: &mut [Lane], operator: &Operator, panel: &[Lane]) {
    let [n1, _, n3] = operator.dims;
    let mut by_x = vec![Lane::ZERO; n1];
    for &(a, pair, value) in &operator.tensor {
        add_lane(&mut by_x[a as usize], value * operator.tensor_weight, &panel[pair as usize]);
    }
    for &(a, pair, value) in &operator.tensor {
        add_lane(&mut image[pair as usize], value, &by_x[a as usize]);
    }
    for [left, right] in &operator.outer {
        let mut sums = [Lane::ZERO; 4];
        for (lane, right) in panel.iter().zip(right) {
            (0..4).for_each(|k| add_lane(&mut sums[k], right[k], lane));
        }
        for (lane, left) in image.iter_mut().zip(left) {
            (0..4).for_each(|k| add_lane(lane, left[k], &sums[k]));
        }
    }
    // The two halves are (L Xᵀ v) ⊗ w and v ⊗ (Lᵀ X w).
    for [l, v, w] in &operator.repairs {
        let mut with_v = vec![Lane::ZERO; n3];
        let mut along_z = vec![Lane::ZERO; n3];
        for ((row, l), &v) in panel.chunks(n3).zip(l.chunks(n3)).zip(v) {
            let with_w = combine_lanes(row.iter(), w);
            for c in 0..n3 {
                add_lane(&mut with_v[c], v, &row[c]);
                add_lane(&mut along_z[c], l[c], &with_w);
            }
        }
        for ((row, l), &v) in image.chunks_mut(n3).zip(l.chunks(n3)).zip(v) {
            let along_y = combine_lanes(with_v.iter(), l);
            for c in 0..n3 {
                add_lane(&mut row[c], -w[c], &along_y);
                add_lane(&mut row[c], -v, &along_z[c]);
            }
        }
    }
}
