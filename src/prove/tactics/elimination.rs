//! An equation that is linear in one of the user's variables, with a coefficient of known sign,
//! takes that variable out.

use crate::model::list_variables;
use crate::prove::definitions::Definition;
use crate::prove::facts::FactId;
use crate::prove::reduction::Reduction;
use itertools::Itertools;

impl Reduction<'_> {
    /// Solves an equation for one of the user's variables, if it is linear in one and the
    /// coefficient is a positive monomial.
    pub fn solve_equation(&mut self, equation: FactId) -> Option<()> {
        let signs = self.signs();
        let given = self.search.user_variable_count;
        let variables = list_variables(self.get_polynomial(equation))
            .into_iter()
            .filter(|&variable| variable < given)
            .sorted()
            .rev();
        let solved = variables
            .filter_map(|variable| Definition::from_equation(self.facts(), equation, variable))
            .filter(|definition| definition.index == 1);
        let is_signed = |definition: &Definition| {
            let is_positive = |variable: usize| {
                signs
                    .get_variable_sign(variable)
                    .is_some_and(|sign| sign.1 || definition.rest.degree() == 0)
            };
            definition.leading.monomials().len() == 1
                && list_variables(&definition.leading).into_iter().all(is_positive)
        };
        let occurrences = |definition: &Definition| {
            self.list_active_facts()
                .into_iter()
                .map(|id| definition.count_replacements(self.get_polynomial(id)))
                .sum::<usize>()
        };
        let solved = solved.filter(is_signed).min_by_key(|definition| {
            (
                definition.leading.degree(),
                definition.rest.monomials().len() * occurrences(definition),
            )
        })?;
        // A product that is a number has no factor 0.
        self.sign_denominators(std::slice::from_ref(&solved)).ok()?;
        let signed = list_variables(&solved.leading)
            .into_iter()
            .filter_map(|variable| signs.get_variable_sign(variable).filter(|sign| sign.1));
        self.units.extend(signed.map(|sign| sign.0).filter(|_| solved.rest.degree() > 0));
        self.eliminate_variable(&solved)?;
        // Other units may have the variable, and would bring it back.
        self.units.clear();
        Some(())
    }
}

/// The problem with every such equation solved, if it has one.
pub fn solve_linear_equations(mut reduction: Reduction) -> Option<Reduction> {
    let mut has_solved = false;
    loop {
        let definitions = reduction.list_definitions();
        let equations = reduction
            .active
            .iter()
            .copied()
            .filter(|&id| definitions.iter().all(|definition| definition.equation != id));
        let solve = |equation: FactId| {
            let mut trial = reduction.clone();
            trial.solve_equation(equation).map(|()| trial)
        };
        let is_equation = |&id: &FactId| {
            reduction.facts()[id].relation == soscert_verifier::format::Relation::Equal
        };
        match equations.filter(is_equation).find_map(solve) {
            Some(next) => (reduction, has_solved) = (next, true),
            None => return has_solved.then_some(reduction),
        }
    }
}
