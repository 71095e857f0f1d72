//! Kernels that every Gram matrix of an identity must have, because of where the goal vanishes.

use crate::model::combine_polynomials;
use crate::model::{Block, Polynomial, differentiate, evaluate_at};
use crate::prove::facts::Facts;
use crate::prove::frame::{Frame, FramedFacts};
use crate::prove::points::{FloatPolynomial, MultiStartSearch, Point};
use crate::relaxation::facial::recognise_by_lattice;
use crate::{Control, Result};
use itertools::Itertools;
use num_traits::{Signed, Zero};
use soscert_linalg::{Matrix, normalise};
use soscert_verifier::format::{Fact, Relation};

tuning! {
    /// A block uses this many zeros for each basis element. One would do if their values were
    /// independent.
    zeros_per_element: usize = 2,
    /// The starts of the search for directions. It serves one guess at a face, so it must be brief.
    starts: usize = 12,
    /// With more variables than this no direction is sought, since each costs a derivative in every
    /// variable.
    max_variables: usize = 16,
    /// The most directions. A curve has any number, and each costs an exact elimination in every
    /// block.
    max_directions: usize = 24,
    /// The most irrational zeros for one block. More lie on a curve, which a few determine.
    max_irrational_zeros: usize = 6,
    /// The most conjugates that such a zero is supposed to have.
    max_field_degree: usize = 4,
    /// A weight or a basis below this at such a zero vanishes there, within a descent's accuracy.
    min_value: f64 = 1e-6,
}

/// The blocks with each zero's values in their kernel. At a zero every term vanishes, since none is
/// negative there.
pub fn restrict_at_zeros(blocks: &[Block], zeros: &[Point]) -> Vec<Block> {
    let reduce = |block: &Block| {
        let inside = zeros.iter().filter(|zero| {
            !block.basis.is_empty() && evaluate_at(&block.weight, zero).is_positive()
        });
        let kernel = inside
            .map(|zero| block.basis.iter().map(|element| evaluate_at(element, zero)).collect_vec())
            .unique();
        block.restrict_to_face(kernel.take(TUNING.zeros_per_element * block.basis.len()).collect())
    };
    blocks.iter().map(reduce).collect()
}

/// The blocks cut down to the rational polynomials that vanish at these irrational `zeros`, where
/// they are so many that they cannot be chance.
pub fn restrict_at_irrational_zeros(blocks: Vec<Block>, zeros: &[Vec<f64>]) -> Vec<Block> {
    let restrict = |block: &Block| {
        let weight = FloatPolynomial::new(&block.weight);
        let basis = block.basis.iter().map(FloatPolynomial::new).collect_vec();
        let evaluate = |zero: &Vec<f64>| {
            let (value, size) = weight.evaluate(zero);
            let mut values = basis.iter().map(|element| element.evaluate(zero).0).collect_vec();
            (value > TUNING.min_value * size.max(TUNING.min_value)
                && normalise(&mut values) > TUNING.min_value)
                .then_some(values)
        };
        let columns =
            zeros.iter().filter_map(evaluate).take(TUNING.max_irrational_zeros).collect_vec();
        let kernel = Matrix::from_fn(basis.len(), columns.len(), |i, j| columns[j][i]);
        let relations = (!columns.is_empty()).then(|| recognise_by_lattice(kernel.as_ref()))??;
        let basis =
            relations.iter().map(|relation| combine_polynomials(relation, &block.basis)).collect();
        let is_plausible =
            relations.len() + TUNING.max_field_degree * columns.len() >= block.basis.len();
        is_plausible.then(|| Block { weight: block.weight.clone(), basis })
    };
    if zeros.is_empty() {
        return blocks;
    }
    blocks.into_iter().map(|block| restrict(&block).unwrap_or(block)).collect()
}

fn differentiate_along(polynomial: &Polynomial, direction: &Point) -> Polynomial {
    combine_polynomials(
        direction,
        &(0..direction.len()).map(|variable| differentiate(polynomial, variable)).collect_vec(),
    )
}

/// The blocks cut down by the zeros of the goal's highest terms, for an identity of this degree
/// with no hypotheses.
///
/// In such a direction the goal grows more slowly than its degree, and each square can grow only as
/// fast.
pub fn restrict_at_infinity(
    mut blocks: Vec<Block>,
    framed: &FramedFacts,
    degree: usize,
    control: &Control,
) -> Result<Vec<Block>> {
    let [Fact { polynomial: goal, relation: Relation::Above }] = &framed.facts[..] else {
        return Ok(blocks);
    };
    if framed.is_homogeneous() || framed.variable_count() > TUNING.max_variables {
        return Ok(blocks);
    }
    let highest = Polynomial::from_terms(
        goal.terms()
            .filter(|(monomial, _)| monomial.degree() == goal.degree())
            .map(|(monomial, value)| (monomial.clone(), value)),
    );
    let leading_form = FramedFacts::new(
        Frame::identity(framed.variable_count()),
        &Facts::new([], Fact::new(highest, Relation::Above)),
        control,
    )?;
    let mut point_search = MultiStartSearch::new(&leading_form, false, control);
    point_search.run_starts(TUNING.starts)?;
    // The Newton polytope has dealt with the axes.
    let off_axes =
        point_search.zeros.iter().filter(|zero| zero.iter().filter(|x| !x.is_zero()).count() > 1);
    for direction in off_axes.take(TUNING.max_directions) {
        let growth = std::iter::successors(Some(goal.clone()), |goal| {
            Some(differentiate_along(goal, direction)).filter(|next| !next.is_zero())
        })
        .count()
            - 1;
        for block in blocks.iter_mut().filter(|block| block.weight.degree() == 0) {
            let order = (growth + degree.saturating_sub(goal.degree())) / 2 + 1;
            let excess = block
                .basis
                .iter()
                .map(|element| {
                    (0..order).fold(element.clone(), |element, _| {
                        differentiate_along(&element, direction)
                    })
                })
                .collect_vec();
            let monomials = excess.iter().flat_map(Polynomial::monomials).unique();
            *block = block.restrict_to_face(
                monomials
                    .map(|monomial| {
                        excess.iter().map(|polynomial| polynomial.coefficient(monomial)).collect()
                    })
                    .collect(),
            );
        }
    }
    Ok(blocks)
}
