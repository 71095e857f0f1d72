//! The choice of the r rows that a pass begins from.

use itertools::{Itertools, izip};
use soscert_linalg::{add_scaled, dot, normalise};

tuning! {
    /// The number of partial seeds that a narrow search keeps.
    beam_width: usize = 40,
    /// The operations on words that a wide search may take, which are a few milliseconds.
    wide_search_work: usize = 1 << 23,
    /// The maximum number of partial seeds that it keeps.
    max_beam_width: usize = 2000,
    /// The number of ways in which each is extended, so that the beam stays diverse.
    branch_count: usize = 4,
    /// The weight of a seed's shared columns against its volume, in logarithms. A column can be
    /// used only if every row of the seed knows it.
    column_weight: f64 = 3.0,
    /// That weight in a wide search, where the shared columns are what is lacking.
    wide_column_weight: f64 = 30.0,
}

/// The parameters of a beam search.
#[derive(Clone, Copy)]
pub struct Beam {
    width: usize,
    column_weight: f64,
    min_shared_count: usize,
}

impl Beam {
    /// Returns the searches to try in turn for seeds of `rank` rows that share `min_shared_count`
    /// columns: a narrow one, and a wide one if `known` is small enough.
    pub fn list(known: &[Vec<u64>], rank: usize, min_shared_count: usize) -> Vec<Self> {
        let narrow = Self {
            width: TUNING.beam_width,
            column_weight: TUNING.column_weight,
            min_shared_count,
        };
        let work = known.len() * rank * (known[0].len() + rank * rank);
        let width = (TUNING.wide_search_work / work).min(TUNING.max_beam_width);
        let wide = Self { width, column_weight: TUNING.wide_column_weight, min_shared_count };
        [narrow, wide].into_iter().filter(|beam| beam.width >= TUNING.beam_width).collect()
    }
}

#[derive(Clone)]
struct PartialSeed {
    rows: Vec<usize>,
    /// A bit for each column that is known in all of `rows`.
    shared: Vec<u64>,
    /// An orthonormal basis of the vectors of `rows`, and the logarithm of their volume.
    directions: Vec<Vec<f64>>,
    log_volume: f64,
    score: f64,
}

impl PartialSeed {
    /// Returns the score with one more row, or `None` if no seed can hold both.
    fn score_row(&self, vector: &[f64], known: &[u64], beam: Beam) -> Option<f64> {
        let count: u32 = izip!(&self.shared, known).map(|(a, b)| (a & b).count_ones()).sum();
        let spanned: f64 = self.directions.iter().map(|other| dot(vector, other).powi(2)).sum();
        let height = (dot(vector, vector) - spanned).sqrt();
        (count as usize >= beam.min_shared_count && height > 0.0)
            .then(|| self.log_volume + height.ln() + beam.column_weight * f64::from(count).ln_1p())
    }

    fn with_row(&self, row: usize, vector: &[f64], known: &[u64], score: f64) -> Self {
        let mut seed = Self { score, ..self.clone() };
        let mut direction = vector.to_vec();
        for other in &self.directions {
            add_scaled(&mut direction, -dot(vector, other), other);
        }
        seed.log_volume += normalise(&mut direction).ln();
        seed.directions.push(direction);
        seed.rows.insert(seed.rows.partition_point(|&other| other < row), row);
        izip!(&mut seed.shared, known).for_each(|(shared, known)| *shared &= known);
        seed
    }
}

/// Returns sets of rows, best first, that have independent `vectors` and share enough columns.
/// `known` has a bit for each column of each row.
pub fn find_seeds(vectors: &[Vec<f64>], known: &[Vec<u64>], beam: Beam) -> Vec<Vec<usize>> {
    let mut seeds = vec![PartialSeed {
        rows: Vec::new(),
        shared: vec![u64::MAX; known[0].len()],
        directions: Vec::new(),
        log_volume: 0.0,
        score: 0.0,
    }];
    for size in 0..vectors[0].len() {
        let branch_count = if size == 0 { beam.width } else { TUNING.branch_count };
        let extend = |seed: &PartialSeed| {
            (0..vectors.len())
                .filter(|row| !seed.rows.contains(row))
                .filter_map(|row| Some((row, seed.score_row(&vectors[row], &known[row], beam)?)))
                .k_largest_by(branch_count, |a, b| a.1.total_cmp(&b.1))
                .map(|(row, score)| seed.with_row(row, &vectors[row], &known[row], score))
                .collect_vec()
        };
        seeds = (seeds.iter().flat_map(extend))
            .unique_by(|seed| seed.rows.clone())
            .k_largest_by(beam.width, |a, b| a.score.total_cmp(&b.score))
            .collect();
    }
    seeds.into_iter().map(|seed| seed.rows).collect()
}
