//! One case for each order of the variables. Cases that a symmetry of the facts maps to each other
//! share one lemma.

use super::tactic::{Status, Tactic};
use crate::Result;
use crate::model::Polynomial;
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::facts::Facts;
use crate::prove::facts::{FactId, LemmaId};
use crate::prove::reduction::{Reduction, rename_variables};
use crate::prove::search::{Found, Search};
use itertools::Itertools;
use soscert_verifier::format::{Fact, Relation};

tuning! {
    /// The maximum number of variables that are ordered, since the orders grow factorially.
    max_variables: usize = 4,
    /// The maximum number of cases that are distinct under symmetry. Each is a separate search.
    max_cases: usize = 6,
    /// Most cases are easy, so each but the last may take this fraction of the effort that is left.
    case_fraction: f64 = 0.6,
}

/// A permutation of all variables under which the facts are the same, and the number that each fact
/// goes to.
struct Symmetry {
    variables: Vec<usize>,
    facts: Vec<FactId>,
}

/// Extends a permutation of the user's variables to the auxiliary ones, by their definitions.
fn extend_symmetry(reduction: &Reduction, mut variables: Vec<usize>) -> Option<Symmetry> {
    let definitions = reduction.list_definitions();
    let facts = reduction.facts();
    for definition in &definitions {
        let is_next = definition.variable == variables.len();
        let [leading, rest] = [&definition.leading, &definition.rest]
            .map(|part| is_next.then(|| rename_variables(part, &|variable| variables[variable])));
        let image = definitions.iter().find(|other| {
            other.index == definition.index
                && Some(&other.leading) == leading.as_ref()
                && Some(&other.rest) == rest.as_ref()
        })?;
        variables.push(image.variable);
    }
    let image = |fact: &Fact| {
        let permuted = Fact::new(
            rename_variables(&fact.polynomial, &|variable| variables[variable]),
            fact.relation,
        );
        facts.iter().position(|other| *other == permuted).map(FactId::new)
    };
    let facts = (variables.len() == reduction.search.variables.len())
        .then(|| facts.iter().map(image).collect::<Option<_>>())??;
    Some(Symmetry { variables, facts })
}

fn build_order_fact(greater: usize, less: usize) -> Fact {
    Fact::new(Polynomial::variable(greater) - Polynomial::variable(less), Relation::AtLeast)
}

/// The orders of some facts' variables, in classes that are alike.
pub struct Orderings {
    symmetries: Vec<Symmetry>,
    /// One order of each class, from the least variable up.
    orders: Vec<Vec<usize>>,
}

impl Orderings {
    /// There are none if the variables are too many, or have no signs and no symmetry, so that an
    /// order would gain nothing.
    pub fn from_facts(search: &Search, facts: &Facts) -> Option<Self> {
        let reduction = Reduction::new(search, facts);
        let count = search.user_variable_count;
        let all = (2..=TUNING.max_variables)
            .contains(&count)
            .then(|| (0..count).permutations(count).collect_vec())?;
        let mut symmetries =
            all.iter().filter_map(|order| extend_symmetry(&reduction, order.clone())).collect_vec();
        if symmetries.is_empty() {
            symmetries.push(Symmetry {
                variables: (0..search.variables.len()).collect(),
                facts: facts.ids().collect(),
            });
        }
        let find_representative = |order: &Vec<usize>| {
            symmetries
                .iter()
                .map(|permutation| {
                    order.iter().map(|&variable| permutation.variables[variable]).collect_vec()
                })
                .min()
        };
        let orders = all.iter().filter_map(find_representative).unique().collect_vec();
        let signs = reduction.signs();
        let is_useful = symmetries.len() > 1
            || (0..count).all(|variable| signs.get_variable_sign(variable).is_some());
        (is_useful && orders.len() <= TUNING.max_cases).then_some(Self { symmetries, orders })
    }

    /// Inserts the next variable into an order, with a case for each comparison. `lemmas` refute
    /// the whole orders.
    fn split_by_order(
        &self,
        mut reduction: Reduction,
        order: Vec<usize>,
        position: usize,
        lemmas: &[LemmaId],
    ) -> Result<Found> {
        let next = order.len();
        if next == reduction.search.user_variable_count {
            let is_image = |(permutation, known): &(&Symmetry, (&Vec<usize>, _))| {
                known
                    .0
                    .iter()
                    .map(|&variable| permutation.variables[variable])
                    .eq(order.iter().copied())
            };
            let Some((permutation, (_, &lemma))) = self
                .symmetries
                .iter()
                .cartesian_product(self.orders.iter().zip(lemmas).collect_vec())
                .find(is_image)
            else {
                return Ok(Found::Nothing);
            };
            let known = |(&less, &greater)| {
                reduction.list_active_facts().into_iter().find(|&id| {
                    *reduction.get_polynomial(id) == build_order_fact(greater, less).polynomial
                        && reduction.facts()[id].relation.is_inequality()
                })
            };
            let premises = permutation
                .facts
                .iter()
                .copied()
                .chain(order.iter().tuple_windows().filter_map(known))
                .collect_vec();
            let falsehood = reduction.apply_lemma(lemma.instantiate(
                permutation.variables.iter().copied().map(Polynomial::variable).collect(),
                premises,
            ));
            return Ok(reduction.conclude(ContradictionBuilder::new([]).add_product([falsehood])));
        }
        let inserted = [&order[..position], &[next], &order[position..]].concat();
        if position == next {
            return self.split_by_order(reduction, inserted, 0, lemmas);
        }
        match reduction.exclude_case_with(build_order_fact(order[position], next), |inner| {
            self.split_by_order(inner, inserted, 0, lemmas)
        })? {
            Ok(above) => reduction.active.push(above),
            Err(_) => return Ok(Found::Nothing),
        }
        self.split_by_order(reduction, order, position + 1, lemmas)
    }
}

impl Tactic for Orderings {
    fn resume(&mut self, search: &Search, facts: &Facts) -> Result<Status> {
        let mut lemmas = Vec::new();
        for (number, order) in self.orders.iter().enumerate() {
            let ordered = facts.iter().cloned().chain(
                order.array_windows().map(|&[less, greater]| build_order_fact(greater, less)),
            );
            let case = Facts::new(ordered, Fact::falsehood().negation())
                .with_definitions(&facts.definitions);
            let mut reduction = Reduction::new(
                &search.with_budget_fraction(if number + 1 < self.orders.len() {
                    TUNING.case_fraction
                } else {
                    1.0
                }),
                &case,
            );
            reduction.active.retain(|&number| number != facts.negation_id());
            reduction.negation = facts.negation_id();
            match reduction.finish()? {
                Found::Contradiction(argument) => lemmas.push(search.add_lemma(
                    case.hypotheses().to_vec(),
                    Fact::falsehood(),
                    argument,
                )),
                other => return Ok(other.into()),
            }
        }
        self.split_by_order(Reduction::new(search, facts), Vec::new(), 0, &lemmas).map(Status::from)
    }
}
