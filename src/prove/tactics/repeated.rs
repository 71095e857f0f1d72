//! A goal f²·g has the sign of g wherever f is not 0, and g has a far shorter proof.

use crate::Result;
use crate::model::factors::{extract_power, find_common_divisor, restrict_to_line};
use crate::model::{Polynomial, differentiate, whole};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::facts::{Facts, ProofContext};
use crate::prove::search::{Found, Search};
use soscert_verifier::format::{Fact, Relation};

tuning! {
    /// Below this degree the whole goal has a short proof anyway.
    min_degree: usize = 6,
    /// The fraction of the effort for g, which may be negative where f is 0.
    effort_fraction: f64 = 0.3,
    /// Restricting a polynomial to a line costs this many seconds, times its terms and the square of
    /// its degree.
    seconds_per_product: f64 = 1e-7,
}

/// Whether a polynomial has a repeated root on one line, as it must if it has a repeated factor.
/// That is quick to see.
fn may_have_repeated_factor(polynomial: &Polynomial) -> bool {
    let restriction = restrict_to_line(polynomial);
    !restriction.is_zero()
        && find_common_divisor(&restriction, &differentiate(&restriction, 0)).degree() > 0
}

pub fn attempt(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    let Fact { polynomial, relation } = facts.negation();
    let id = facts.negation_id();
    let product_count = polynomial.monomials().len() * polynomial.degree().pow(2);
    let cost = TUNING.seconds_per_product * product_count as f64;
    if !relation.is_inequality()
        || polynomial.degree() < TUNING.min_degree
        || cost > TUNING.effort_fraction * search.get_remaining_effort()
    {
        return Ok(None);
    }
    search.spend_effort(cost);
    if !may_have_repeated_factor(polynomial) {
        return Ok(None);
    }
    let (root, rest) = extract_power(polynomial, 2);
    // The search for an identity leaves out a monomial's square by itself.
    if root.monomials().len() < 2 {
        return Ok(None);
    }
    let search = search.with_budget_fraction(TUNING.effort_fraction);
    let mut context = ProofContext::from(facts.clone());
    let Ok(sign) = search.establish_fact(&mut context, Fact::new(rest, *relation).negation())?
    else {
        return Ok(None);
    };
    let builder = if *relation == Relation::Above {
        ContradictionBuilder::new([id]).add_square(whole(1), root, [sign])
    } else {
        let Ok(nonzero) =
            search.establish_fact(&mut context, Fact::new(root, Relation::Unequal))?
        else {
            return Ok(None);
        };
        ContradictionBuilder::new([sign, nonzero]).add_product([id])
    };
    let conclusion = builder.build(context.facts());
    Ok(Some(Found::Contradiction(context.conclude(conclusion))))
}
