//! Variables that no fact has, and definitions that no fact needs, are dropped.

use crate::Result;
use crate::model::list_variables;
use crate::prove::facts::Facts;
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use itertools::Itertools;

pub fn attempt(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    let has_unused_variable =
        facts.iter().flat_map(|fact| list_variables(&fact.polynomial)).unique().count()
            < search.variables.len();
    if !has_unused_variable && search.user_variable_count == search.variables.len() {
        return Ok(None);
    }
    let mut reduction = Reduction::new(search, facts);
    let has_dropped = !has_unused_variable && reduction.drop_unused()?;
    if !(has_unused_variable || has_dropped) {
        return Ok(None);
    }
    // A dropped definition may have said that its denominator is not 0, so a failure without it
    // settles nothing.
    Ok(Some(reduction.finish()?)
        .filter(|found| has_unused_variable || !matches!(found, Found::Nothing)))
}
