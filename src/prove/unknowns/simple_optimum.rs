//! An objective that is a simple fraction exactly, in place of one that is very near it.

use super::linear::LinearProgram;
use super::search::{Found, LinearSearch};
use crate::exact::number::{find_convergent, to_exact_rational};
use crate::model::{Rational, evaluate_at, to_float, whole};
use crate::{Control, Error, Result};
use itertools::Itertools;
use soscert_verifier::format::{Fact, Objective, ProgramStatement, Relation, Requirement};

tuning! {
    /// The relative distance within which a fraction is sought, which is that of the solver.
    tolerance: f64 = 1e-7,
    /// It is believed if its squared denominator times that distance is below this. Chance gives
    /// about 1.
    coincidence: f64 = 0.005,
    /// The most seconds that a solve for it may cost, since it gains so little.
    max_cost: f64 = 0.2,
}

/// Returns values of `statement` whose objective is a simple fraction just beyond that of `found`,
/// if there is one and it can be reached, and otherwise `found`.
pub fn simplify_optimum(
    statement: &ProgramStatement,
    first_vector_variable: usize,
    found: Found,
    control: &Control,
) -> Result<Found> {
    let gain = match &statement.objective {
        Some(Objective::Minimize(objective)) if found.is_optimised => -objective,
        Some(Objective::Maximize(objective)) if found.is_optimised => objective.clone(),
        _ => return Ok(found),
    };
    let values = found.proof.values.iter().map(|value| value.0.clone());
    let value = evaluate_at(
        &gain,
        &statement.variables.iter().map(|_| whole(0)).chain(values).collect_vec(),
    );
    let distance = TUNING.tolerance * to_float(&value).abs().max(1.0);
    let fraction = find_convergent(&value, &to_exact_rational(distance));
    if fraction <= value
        || distance * to_float(&Rational::from(fraction.denom().pow(2))) > TUNING.coincidence
    {
        return Ok(found);
    }
    let mut fixed = ProgramStatement { objective: None, ..statement.clone() };
    let goal = Fact::new(&gain - &fraction.into(), Relation::Equal);
    fixed.constraints.push(Requirement { hypotheses: Vec::new(), goal });
    let linear = &LinearProgram::new(&fixed, first_vector_variable);
    match (LinearSearch { statement: &fixed, linear, fixed: None, control })
        .attempt_level(&found.level, TUNING.max_cost)
    {
        Ok(Some(mut exact)) => {
            exact.proof.lemmas.pop();
            Ok(exact)
        }
        Ok(None) | Err(Error::Limit(_)) => Ok(found),
        Err(error) => Err(error),
    }
}
