//! What to try after a solution whose margin is about zero: smaller bases, or rescaled ones.

use super::kernel::{recognise_by_fractions, recognise_by_lattice};
use super::refine::{MAX_RANK, refine_face};
use crate::exact::number::power_of_two;
use crate::model::combine_polynomials;
use crate::model::{Block, Program, Rational, Solution, scaled};
use crate::relaxation::lowering::Relaxation;
use itertools::{Itertools, chain};
use soscert_linalg::{Spectrum, View, compute_spectrum};

tuning! {
    /// Eigenvalues are raised to this, since gaps between rounding errors mean nothing.
    min_eigenvalue: f64 = 1e-14,
    /// An eigenvalue above this fraction of the largest is too large to be a zero that the solver
    /// has missed.
    kernel_threshold: f64 = 1e-3,
    /// A kernel may end where an eigenvalue is this many times the one before. Smaller gaps are
    /// common anywhere.
    min_gap: f64 = 15.0,
    /// At the rank of a cut Newton's method starts close, so a step that leaves this fraction is
    /// slow.
    stall_ratio_at_cutoff: f64 = 0.01,
    /// At a lower rank it starts far away, and only a step that leaves this fraction is.
    stall_ratio_at_low_rank: f64 = 0.9,
    /// A diagonal entry is rescaled as if it were at least this fraction of the largest, as less
    /// may be noise.
    min_diagonal: f64 = 1e-8,
    /// A rescaling that changes no element by more bits than this is not worth a solve.
    level_bits: i64 = 3,
}

/// One way to guess.
#[derive(PartialEq)]
pub enum Kind {
    /// The face that the caller knows.
    Known,
    /// The eigenvectors below this cut, as short fractions.
    Fractions(f64),
    /// The eigenvectors below this cut, as short fractions or else by lattice reduction.
    Lattice(f64),
    /// Newton's method on factors of these ranks. A step is slow if it leaves more than this
    /// fraction of the residual.
    Refined(Vec<usize>, f64),
    /// The current bases, scaled to level the diagonal.
    Rescaled,
}

/// A solution with its spectra.
pub struct FaceCandidates<'a> {
    program: &'a Program,
    relaxation: &'a Relaxation,
    solution: &'a Solution,
    spectra: Vec<Spectrum>,
}

impl<'a> FaceCandidates<'a> {
    pub fn new(
        program: &'a Program,
        relaxation: &'a Relaxation,
        solution: &'a Solution,
    ) -> Option<Self> {
        let spectra = solution
            .grams
            .iter()
            .map(|gram| compute_spectrum(gram.0.as_ref()))
            .collect::<Option<_>>()?;
        Some(Self { program, relaxation, solution, spectra })
    }

    /// The ways to guess, likeliest first. `is_first` says that the program is not itself a guess.
    pub fn list_kinds(&self, is_first: bool) -> Vec<Kind> {
        let cut = find_eigenvalue_cutoff(&self.spectra, self.solution.value);
        let ranks = |cut: f64, max_rank: usize| {
            let rank = |spectrum: &Spectrum| {
                spectrum.values.iter().filter(|&&value| value >= cut).count().min(max_rank)
            };
            self.spectra.iter().map(rank).collect()
        };
        // A sum of a few squares may have irrational zeros and so an irrational face, inside which
        // its own is rational.
        let is_one_sum = is_first
            && self.relaxation.sdp.block_sizes.iter().filter(|&&size| size > 1).count() == 1;
        let low_ranks = (1..=MAX_RANK)
            .filter(|_| is_one_sum)
            .map(|max_rank| ranks(cut.unwrap_or(0.0), max_rank));
        let kinds = chain!(
            cut.map(Kind::Fractions),
            [Kind::Known],
            cut.map(|cut| Kind::Refined(ranks(cut, usize::MAX), TUNING.stall_ratio_at_cutoff)),
            low_ranks.map(|ranks| Kind::Refined(ranks, TUNING.stall_ratio_at_low_rank)),
            [Kind::Rescaled],
            cut.map(Kind::Lattice),
        );
        kinds.dedup().collect()
    }

    /// The blocks that one way gives, if it gives any.
    pub fn build_blocks(&self, kind: &Kind) -> Option<Vec<Block>> {
        let Self { program, relaxation, solution, spectra } = self;
        match kind {
            Kind::Known => None,
            Kind::Fractions(cut) => {
                Some(restrict_to_face(&program.blocks, spectra, *cut, &[recognise_by_fractions]))
            }
            Kind::Lattice(cut) => Some(restrict_to_face(
                &program.blocks,
                spectra,
                *cut,
                &[recognise_by_fractions, recognise_by_lattice],
            )),
            Kind::Refined(ranks, stall_ratio) => refine_face(
                program,
                relaxation,
                &solution.multipliers,
                spectra,
                ranks,
                *stall_ratio,
            ),
            Kind::Rescaled => rescale_blocks(&program.blocks, solution),
        }
    }
}

/// The level below which the kernel is likeliest to end: the middle of the widest gap in all the
/// spectra.
fn find_eigenvalue_cutoff(spectra: &[Spectrum], margin: f64) -> Option<f64> {
    let values = spectra
        .iter()
        .flat_map(|spectrum| &spectrum.values)
        .map(|value| value.max(margin.abs()).max(TUNING.min_eigenvalue))
        .sorted_by(f64::total_cmp)
        .collect_vec();
    let largest = values.last().copied().unwrap_or(0.0);
    let gaps = values.iter().tuple_windows().filter(|(below, above)| {
        **below < TUNING.kernel_threshold * largest && **above > TUNING.min_gap * **below
    });
    gaps.max_by(|first, second| (first.1 / first.0).total_cmp(&(second.1 / second.0)))
        .map(|(below, above)| (below * above).sqrt())
}

type Recogniser = fn(View) -> Option<Vec<Vec<Rational>>>;

/// The blocks without the eigenvectors below `cut`, for those blocks in which they can be
/// recognised.
fn restrict_to_face(
    blocks: &[Block],
    spectra: &[Spectrum],
    cut: f64,
    recognisers: &[Recogniser],
) -> Vec<Block> {
    let reduce = |(block, spectrum): (&Block, &Spectrum)| {
        let count = spectrum.values.iter().take_while(|&&value| value < cut).count();
        let vectors = match count {
            0 => None,
            _ if count == block.basis.len() => Some(Vec::new()),
            _ => recognisers
                .iter()
                .find_map(|recognise| recognise(spectrum.vectors.subcols(0, count))),
        };
        let basis = vectors.map_or_else(
            || block.basis.clone(),
            |vectors| {
                vectors.iter().map(|vector| combine_polynomials(vector, &block.basis)).collect()
            },
        );
        Block { weight: block.weight.clone(), basis }
    };
    blocks.iter().zip(spectra).map(reduce).collect()
}

/// The blocks with bases scaled so that this solution's diagonal is level, unless it nearly is.
fn rescale_blocks(blocks: &[Block], solution: &Solution) -> Option<Vec<Block>> {
    let diagonals = solution
        .grams
        .iter()
        .map(|gram| (0..gram.nrows()).map(|i| gram[(i, i)].abs()).collect_vec())
        .collect_vec();
    let largest = diagonals.iter().flatten().copied().fold(0.0, f64::max);
    let exponent =
        |entry: &f64| (0.5 * (entry / largest).max(TUNING.min_diagonal).log2()).round() as i64;
    let rescale = |(block, diagonal): (&Block, &Vec<f64>)| {
        let basis = block
            .basis
            .iter()
            .zip(diagonal)
            .map(|(element, entry)| scaled(element, &power_of_two(exponent(entry))))
            .collect();
        Block { weight: block.weight.clone(), basis }
    };
    diagonals
        .iter()
        .flatten()
        .any(|entry| exponent(entry) < -TUNING.level_bits)
        .then(|| blocks.iter().zip(&diagonals).map(rescale).collect())
}
