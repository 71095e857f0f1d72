//! An equation that is a product, as those of `or` and of absolute values are, gives one case for
//! each factor.

use super::tactic::{Status, Tactic};
use crate::Result;
use crate::exact::number::exact_nth_root;
use crate::model::factors::{
    collect_coefficients, compute_multiplicity, divide_exactly, extract_power, find_coprime_factors,
};
use crate::model::{Monomial, Polynomial, list_variables, scaled, whole};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::definitions::Definition;
use crate::prove::facts::FactId;
use crate::prove::facts::Facts;
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};
use itertools::Itertools;
use num_traits::Signed;
use soscert_verifier::format::{Fact, Relation};

tuning! {
    /// Most cases are easy, so each but the last may take this fraction of the effort that is left.
    effort_fraction: f64 = 0.6,
    /// No case is split further once its effort is below this many seconds, which bounds the number
    /// of cases.
    min_effort: f64 = 1e-3,
    /// The most equations for a split on all variables with two values, each of which doubles the
    /// cases.
    max_equations: usize = 10,
}

/// The polynomial p, if the definition is v² = p².
pub fn find_absolute_value_operand(definition: &Definition) -> Option<Polynomial> {
    let (part, rest) = (definition.index == 2 && definition.leading == Polynomial::one())
        .then(|| extract_power(&definition.rest, 2))?;
    Some(scaled(
        &part,
        &exact_nth_root(&rest.coefficient(&Monomial::default()), 2)
            .filter(|_| rest.degree() == 0)?,
    ))
}

/// An equation, and the factors of its polynomial with their repeats.
fn find_factored_equation(reduction: &Reduction) -> Option<(FactId, Vec<Polynomial>)> {
    let definitions = reduction.list_definitions();
    let absolute = definitions.iter().find_map(|definition| {
        let value = find_absolute_value_operand(definition)?;
        Some((
            definition.equation,
            vec![
                Polynomial::variable(definition.variable) - &value,
                Polynomial::variable(definition.variable) + value,
            ],
        ))
    });
    let has_slack = |&&id: &&FactId| {
        let is_slack = |variable: &usize| *variable >= reduction.search.user_variable_count;
        let is_definition = definitions.iter().any(|definition| {
            definition.equation == id && (definition.index > 1 || definition.rest.degree() == 0)
        });
        reduction.facts()[id].relation == Relation::Equal
            && !is_definition
            && list_variables(reduction.get_polynomial(id)).iter().any(is_slack)
    };
    let factored = |&id: &FactId| {
        let polynomial = reduction.get_polynomial(id);
        let factors = find_coprime_factors([reduction.get_polynomial(id)]);
        let repeated =
            |factor: &Polynomial| vec![factor.clone(); compute_multiplicity(polynomial, factor).0];
        (factors.len() > 1).then(|| (id, factors.iter().flat_map(repeated).collect()))
    };
    reduction.active.iter().filter(has_slack).find_map(factored).or(absolute)
}

pub fn attempt(search: &Search, facts: &Facts) -> Result<Option<Found>> {
    if search.user_variable_count == search.variables.len()
        || search.get_remaining_effort() < TUNING.min_effort
    {
        return Ok(None);
    }
    let reduction = Reduction::new(search, facts);
    let Some((equation, factors)) = find_factored_equation(&reduction) else { return Ok(None) };
    split_equation(reduction, equation, &factors, &|mut case, factor| {
        case.redefine(factor);
        case.finish()
    })
}

/// Returns an active quadratic equation in one variable that has two rational roots, such as x² = x,
/// and its factors.
fn find_two_values(reduction: &Reduction) -> Option<(FactId, Vec<Polynomial>)> {
    let factorise = |&id: &FactId| {
        let Fact { polynomial, relation: Relation::Equal } = &reduction.facts()[id] else {
            return None;
        };
        let variable = list_variables(polynomial).into_iter().exactly_one().ok()?;
        let parts = collect_coefficients(polynomial, variable);
        let [c, b, a] =
            parts.iter().map(|part| part.coefficient(&Monomial::default())).collect_array()?;
        let discriminant = Some(&b * &b - whole(4) * &a * c).filter(Signed::is_positive)?;
        let width = exact_nth_root(&discriminant, 2)?;
        let roots = [&width - &b, -width - b].map(|top| Polynomial::from(top / (whole(2) * &a)));
        Some((id, roots.map(|root| Polynomial::variable(variable) - root).into()))
    };
    reduction.active.iter().find_map(factorise)
}

/// One case for each choice of values for the variables that have only two.
pub struct FiniteValues;

impl FiniteValues {
    pub fn from_facts(search: &Search, facts: &Facts) -> Option<Self> {
        let equation_count = facts.iter().filter(|fact| fact.relation == Relation::Equal).count();
        let is_small = (1..=TUNING.max_equations).contains(&equation_count);
        is_small.then(|| find_two_values(&Reduction::new(search, facts)))?.map(|_| Self)
    }

    /// Splits on every such variable, and searches on from the cases.
    fn split_all(reduction: Reduction) -> Result<Found> {
        let Some((equation, factors)) = find_two_values(&reduction) else {
            return reduction.finish();
        };
        let search_case = |case: Reduction, value: FactId| {
            let mut solved = case.clone();
            Self::split_all(if solved.solve_equation(value).is_some() { solved } else { case })
        };
        Ok(split_equation(reduction, equation, &factors, &search_case)?.unwrap_or(Found::Nothing))
    }
}

impl Tactic for FiniteValues {
    fn resume(&mut self, search: &Search, facts: &Facts) -> Result<Status> {
        Self::split_all(Reduction::new(search, facts)).map(Status::from)
    }
}

/// Calls `refute` for each of the `factors` of `equation`, with the fact that it vanishes.
fn split_equation(
    mut reduction: Reduction,
    equation: FactId,
    factors: &[Polynomial],
    refute: &dyn Fn(Reduction, FactId) -> Result<Found>,
) -> Result<Option<Found>> {
    let search = reduction.search;
    reduction.active.retain(|&id| id != equation);
    let mut excluded = Vec::new();
    let mut has_unresolved_case = false;
    for (count, factor) in factors.iter().dedup_with_count() {
        // Once a case is open, the others are only searched for a counterexample.
        let effort_fraction = if has_unresolved_case {
            TUNING.min_effort
        } else if excluded.len() + count < factors.len() {
            TUNING.effort_fraction
        } else {
            1.0
        };
        if has_unresolved_case && search.get_remaining_effort() <= 0.0 {
            break;
        }
        let search_case = |mut case: Reduction| {
            let Search { effort, end, .. } = search.with_budget_fraction(effort_fraction);
            case.search = Search { effort, end, ..case.search };
            case.active.last().copied().map_or(Ok(Found::Nothing), |factor| refute(case, factor))
        };
        match reduction
            .exclude_case_with(Fact::new(factor.clone(), Relation::Equal), search_case)?
        {
            Ok(id) => excluded.extend(vec![id; count]),
            Err(Some(point)) => {
                return Ok(Some(reduction.find_point_near(point.into_iter().map(Some).collect())));
            }
            Err(None) => has_unresolved_case = true,
        }
    }
    let full_product = factors.iter().fold(Polynomial::one(), |product, factor| product * factor);
    let multiplier =
        divide_exactly(&(&full_product * &full_product), reduction.get_polynomial(equation))
            .filter(|_| !has_unresolved_case);
    Ok(multiplier.map(|multiplier| {
        reduction.conclude(ContradictionBuilder::new(excluded).add_multiple(-&multiplier, equation))
    }))
}
