//! The cost of each operation of a check. A rule names its [`Work`] and is charged before it
//! begins.
//!
//! Nothing here bears on soundness: a wrong weight can only make a check slow, or decline it.

use crate::Checked;
use crate::limits::Budget;

// The weights are in steps, each about a nanosecond.
/// A product of two enclosures that is added to a sum.
const ENCLOSURE_PRODUCT: usize = 20;
/// A product of two enclosures that is added to a sum, where one factor is shared by a whole row.
const ROW_PRODUCT: usize = 10;
/// The allocation overhead of any operation on a big integer.
const BIGINT_OPERATION: usize = 100;
/// A greatest common divisor, for each pair of words of its arguments.
const GCD: usize = 1000;
/// The vectorised Cholesky test makes this many multiplications in a step, counting the side cubed.
const VECTORISED_PRODUCTS_PER_STEP: usize = 256;
/// Sixteen probes times one enclosure.
const PROBE_PRODUCT: usize = 16;
/// Rounding and storing one row of sixteen probes.
const PROBE_ROW: usize = 128;
/// Sixteen probes times one short integer, which is vectorised.
const PROBE_INTEGER_PRODUCT: usize = 3;

/// An operation of a check, with the sizes that its cost depends on. `words` is the length of its
/// longest number.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    /// Bringing one more denominator into a common one, which has `before` words and then `after`.
    Denominator { before: usize, words: usize, after: usize },
    /// Comparing one statement with this many others.
    Comparisons { count: usize },
    /// Numerators over a common denominator.
    Numerators { count: usize, words: usize },
    /// The Cholesky test in machine integers, on a matrix of enclosures.
    NarrowCholesky { side: usize },
    /// Scaling a matrix of long integers for that test, and the test.
    ScaledCholesky { side: usize, words: usize },
    /// The Cholesky test in integers of this many bits.
    WideCholesky { side: usize, bits: u64 },
    /// Multiplying a matrix of long integers by some vectors, and adding their squares to it.
    Kernel { side: usize, vectors: usize, words: usize },
    /// The inner products of some vectors, which have `length` entries in all.
    InnerProducts { vectors: usize, length: usize, words: usize },
    /// The norms of terms, with their square roots and gcds.
    Norms { rank: usize, words: usize },
    /// Exact entries of a sum of terms.
    Entries { count: usize, rank: usize, words: usize },
    /// Every entry of a sum of terms, in lowest terms.
    FullTensor { shape: [usize; 3], rank: usize, words: usize },
    /// `count` times `each` products of enclosures.
    Products { count: usize, each: usize },
    /// The unit vectors of a recovery, their inner products and their products.
    UnitVectors { rank: usize, pairs: usize, entries: usize },
    /// Forming JᵀJ.
    Jacobian { side: usize, rank: usize, entries: usize },
    /// Eliminating slices outside a core: `blocks` of r×r numbers are stored, and `product_count`
    /// pairs of them multiplied.
    Elimination { rank: usize, blocks: usize, product_count: usize },
    /// (TᵀT)^Γ times a product of two vectors.
    SliceContractions { dims: [usize; 3] },
    /// Allocating probes of length `side`, and a sparse matrix with this many `entries` to multiply
    /// them by.
    Operator { side: usize, entries: usize },
    /// The steps of probes, each over the `rows` and `entries` of sparse matrices and
    /// `product_count` pairs of entries of T.
    Probes { steps: usize, rows: usize, entries: usize, product_count: usize },
    /// Forming S from `outer` outer products, and from `product_count` pairs of entries of T.
    Slack { side: usize, outer: usize, product_count: usize },
    /// Forming the compressed matrix, from G with `dense` dense columns and `product_count` pairs
    /// of entries of T in one row.
    Compressed { side: usize, rank: usize, pairs: usize, dense: usize, product_count: usize },
    /// A sum or a product of two intervals with rational endpoints, which have `words` words in
    /// total.
    Interval { words: usize },
    /// Updates of radii, each of which looks up `rank` errors in `pass_count` passes.
    Updates { count: usize, rank: usize, pass_count: usize },
    /// Products of long integers, each of which is added to an entry of a sparse matrix.
    SparseProducts { count: usize, words: usize },
    /// The Cholesky test with sums of 128 bits.
    MediumCholesky { side: usize },
    /// A list of monomials.
    Monomials { count: usize, degree: usize },
    /// Extending a list of `sets` sets of hypotheses from one of this size.
    Sets { sets: usize, size: usize, hypotheses: usize },
    /// The pseudo-expectation of a polynomial of this size times a monomial.
    Expectation { size: usize, degree: usize, words: usize },
    /// Allocating a moment matrix.
    MomentMatrix { side: usize, words: usize },
    /// Looking up every prefix of a monomial.
    Prefixes { degree: usize },
    /// A product of two polynomials, given the terms and the size of each and the words of their
    /// denominators.
    Product { terms: [usize; 2], sizes: [usize; 2], denominators: usize },
    /// A combination of polynomials, whose multiples and common denominator have `words` together.
    Sum { terms: usize, size: usize, words: usize },
}

impl Budget {
    /// Charges `work` to the budget, or declines if a limit is exceeded.
    pub(crate) fn charge(&self, work: Work) -> Checked {
        let square = |words: usize| words.saturating_mul(words);
        match work {
            Work::Denominator { before, words, after } => {
                self.charge_steps(&[before, words, 2 * BIGINT_OPERATION])?;
                self.charge_steps(&[after - before, after, GCD])
            }
            Work::Comparisons { count } => self.charge_steps(&[count, BIGINT_OPERATION]),
            Work::Numerators { count, words } => {
                self.check_cell_count("a list of numerators", &[count, words])
            }
            Work::NarrowCholesky { side } => self.check_side(side).and_then(|()| {
                self.charge_steps(&[side, side, side / VECTORISED_PRODUCTS_PER_STEP + 4])
            }),
            Work::ScaledCholesky { side, words } => self.check_side(side).and_then(|()| {
                self.charge_steps(&[
                    side,
                    side,
                    side / VECTORISED_PRODUCTS_PER_STEP + BIGINT_OPERATION * words,
                ])
            }),
            // A sixth of the side cubed are products, and each takes about 40 steps beside its
            // arithmetic.
            Work::WideCholesky { side, bits } => self.charge_steps(&[
                side,
                side,
                side / 6 + 2,
                40 + square(usize::try_from(bits / 128).unwrap_or(usize::MAX)),
            ]),
            Work::Kernel { side, vectors, words } => {
                self.charge_steps(&[side, side, vectors, BIGINT_OPERATION + square(words)])
            }
            Work::InnerProducts { vectors, length, words } => {
                self.charge_steps(&[vectors, length, BIGINT_OPERATION / 2 + square(words)])
            }
            Work::Norms { rank, words } => self.charge_steps(&[rank, words, words, 4 * GCD]),
            // A product of three numbers and a weight has six times the work of one of two.
            Work::Entries { count, rank, words } => {
                self.charge_steps(&[count, rank + 1, BIGINT_OPERATION + 6 * square(words)])
            }
            // Lowest terms take about twenty times as long as the entry itself.
            Work::FullTensor { shape: [n1, n2, n3], rank, words } => {
                self.check_cell_count("the full tensor", &[n1, n2, n3, 2 * words])?;
                self.charge(Work::Entries { count: n1 * n2 * n3 * 20, rank, words })
            }
            Work::Products { count, each } => self.charge_steps(&[count, each, ENCLOSURE_PRODUCT]),
            Work::Updates { count, rank, pass_count } => self.charge_steps(&[
                count,
                rank,
                square(rank).saturating_add(pass_count + 1),
                4 * ENCLOSURE_PRODUCT,
            ]),
            Work::UnitVectors { rank, pairs, entries } => {
                self.check_cell_count("Q, in fours", &[pairs.div_ceil(4), rank])?;
                self.check_cell_count("VᵀV", &[rank, rank])?;
                self.charge_steps(&[rank, rank, entries, ENCLOSURE_PRODUCT])
            }
            Work::Jacobian { side, rank, entries } => self
                .check_side(side)
                .and_then(|()| self.charge_steps(&[entries, rank, rank, 3 * ENCLOSURE_PRODUCT])),
            Work::Elimination { rank, blocks, product_count } => {
                self.check_cell_count(
                    "the eliminated columns, in fours",
                    &[blocks.div_ceil(4), rank, rank],
                )?;
                self.charge_steps(&[product_count, rank, rank, rank + 1, 2])
            }
            Work::SliceContractions { dims: [n1, n2, n3] } => {
                self.check_cell_count("the contracted slices, in fours", &[n1.div_ceil(4), n3])?;
                self.charge_steps(&[n1, n2, n3 + ENCLOSURE_PRODUCT])
            }
            Work::Operator { side, entries } => {
                self.check_cell_count("a probe", &[side])?;
                self.check_cell_count("a sparse matrix, in sixteens", &[entries.div_ceil(16)])?;
                self.charge_steps(&[side + entries, BIGINT_OPERATION])
            }
            Work::Probes { steps, rows, entries, product_count } => {
                self.check_probe_steps(steps)?;
                self.charge_steps(&[steps, steps, ENCLOSURE_PRODUCT])?;
                self.charge_steps(&[
                    steps,
                    rows * PROBE_ROW
                        + entries * PROBE_PRODUCT
                        + product_count * PROBE_INTEGER_PRODUCT,
                ])
            }
            Work::Slack { side, outer, product_count } => {
                self.check_side(side)?;
                self.charge_steps(&[side, side, outer + 1])?;
                self.charge_steps(&[product_count, ROW_PRODUCT])
            }
            Work::Compressed { side, rank, pairs, dense, product_count } => {
                self.check_cell_count("the compressed matrix", &[side, side + rank])?;
                self.check_cell_count("the list of pairs", &[pairs])?;
                self.charge_steps(&[product_count + pairs * square(dense + rank), ROW_PRODUCT])?;
                self.charge_steps(&[side, side, side + rank])
            }
            Work::SparseProducts { count, words } => {
                self.charge_steps(&[count, BIGINT_OPERATION + square(words)])
            }
            Work::MediumCholesky { side } => {
                self.charge_steps(&[side, side, side / 6 + BIGINT_OPERATION])
            }
            Work::Interval { words } => self.charge_steps(&[words, words + GCD / 16, 16]),
            // A cell holds four variables of a monomial, and a list has an overhead of sixteen
            // cells.
            Work::Monomials { count, degree } => {
                self.check_cell_count("the list of monomials", &[count, degree / 4 + 1])
            }
            Work::Sets { sets, size, hypotheses } => {
                self.check_cell_count("the list of products", &[sets, size + 16])?;
                self.charge_steps(&[hypotheses, BIGINT_OPERATION / 2])
            }
            Work::Expectation { size, degree, words } => {
                self.charge_steps(&[size + 1, ENCLOSURE_PRODUCT + degree + words])
            }
            Work::MomentMatrix { side, words } => {
                self.check_cell_count("a moment matrix", &[side, side, words])
            }
            Work::Prefixes { degree } => self.charge_steps(&[degree, degree, 4]),
            // A cell is sixteen words of a polynomial. Lowest terms take a few gcds of the
            // denominators.
            Work::Product { terms, sizes, denominators } => {
                self.check_cell_count(
                    "a product of polynomials",
                    &[terms[0], sizes[1].div_ceil(16)],
                )?;
                self.check_cell_count(
                    "a product of polynomials",
                    &[terms[1], sizes[0].div_ceil(16)],
                )?;
                self.charge_steps(&[sizes[0], sizes[1], 2])?;
                self.charge_steps(&[square(denominators), BIGINT_OPERATION])
            }
            Work::Sum { terms, size, words } => {
                self.check_cell_count("a sum of polynomials", &[terms, words.div_ceil(8)])?;
                self.charge_steps(&[size, 8 + words])
            }
        }
    }
}
