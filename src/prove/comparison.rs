//! Whether a certificate is about a problem, up to the order of their variables and hypotheses.

use super::problem::Problem;
use crate::model::{Monomial, Polynomial};
use crate::{Claim, Limits};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use soscert_verifier::Budget;
use soscert_verifier::algebra::Lowered;
use soscert_verifier::format::{
    Comparison, Fact, Goal, Node, PolynomialStatement, Written, WrittenGoal,
};

/// Returns for each of `names` its number among `others`, if the two lists have the same names.
fn match_names(names: &[String], others: &[String]) -> Option<Vec<usize>> {
    let indices: FxHashMap<&String, usize> = others.iter().zip(0..).collect();
    names
        .iter()
        .map(|name| indices.get(name).copied())
        .collect::<Option<_>>()
        .filter(|_| names.len() == others.len())
}

/// Returns `items` sorted so that their keys are in the order of `keys`. Those without a partner
/// come last.
fn align_items<Item>(
    items: Vec<Item>,
    keys: impl Iterator<Item = String>,
    compute_key: impl Fn(&Item) -> String,
) -> Vec<Item> {
    let mut partners = keys.zip(0..).collect_vec().into_iter().rev().into_group_map();
    let find_partner = |item: Item| {
        (partners.get_mut(&compute_key(&item)).and_then(Vec::pop).unwrap_or(usize::MAX), item)
    };
    items.into_iter().map(find_partner).sorted_by_key(|pair| pair.0).map(|pair| pair.1).collect()
}

/// Lowers `written` without its terms, which belong to the proof.
fn lower(written: &Written) -> Option<Lowered> {
    Lowered::new(&Written { terms: None, ..written.clone() }, &Budget::new(Limits::default(), 0))
        .ok()
}

/// Returns `written` with its variables and hypotheses in the order of those of `other`, if it has
/// the same variables.
fn reorder_written(written: &Written, other: &Written) -> Option<Written> {
    let indices = match_names(&written.variables, &other.variables)?;
    let rename = |nodes: &Vec<Node>| {
        nodes
            .iter()
            .map(|node| {
                if let Node::Variable(index) = node {
                    Node::Variable(indices[*index])
                } else {
                    node.clone()
                }
            })
            .collect()
    };
    let rename_clause = |clause: &Vec<Comparison>| {
        clause
            .iter()
            .map(|Comparison { left, sign, right }| Comparison {
                left: rename(left),
                sign: *sign,
                right: rename(right),
            })
            .collect_vec()
    };
    // Two spellings of one hypothesis, such as `x > 0` and `0 < x`, have one lowering. It needs
    // only the variables that it uses.
    let compute_key = |clause: &Vec<Comparison>| {
        let nodes =
            clause.iter().flat_map(|comparison| comparison.left.iter().chain(&comparison.right));
        let count = nodes
            .filter_map(
                |node| if let Node::Variable(index) = node { Some(index + 1) } else { None },
            )
            .max();
        let variables = other.variables[..count.unwrap_or(0)].into();
        let alone =
            lower(&Written::new(variables, vec![clause.clone()], WrittenGoal::Prove(Vec::new())));
        alone.map_or(String::new(), |Lowered { main, .. }| {
            main.hypotheses.iter().map(|fact| main.format_fact(fact)).join(", ")
        })
    };
    let hypotheses = align_items(
        written.hypotheses.iter().map(rename_clause).collect(),
        other.hypotheses.iter().map(compute_key),
        compute_key,
    );
    let goal = match &written.goal {
        WrittenGoal::Prove(clause) => WrittenGoal::Prove(rename_clause(clause)),
        WrittenGoal::ProveAll(clauses) => {
            WrittenGoal::ProveAll(clauses.iter().map(rename_clause).collect())
        }
        WrittenGoal::Minimize(objective) => WrittenGoal::Minimize(rename(objective)),
        WrittenGoal::Maximize(objective) => WrittenGoal::Maximize(rename(objective)),
    };
    Some(Written::new(other.variables.clone(), hypotheses, goal))
}

/// Returns `statement` with its variables and hypotheses in the order of those of `other`, if it
/// has the same variables.
fn reorder_statement(
    statement: &PolynomialStatement,
    other: &PolynomialStatement,
) -> Option<PolynomialStatement> {
    let indices = match_names(&statement.variables, &other.variables)?;
    let rename = |polynomial: &Polynomial| {
        let rename_monomial = |monomial: &Monomial| {
            Monomial::new(monomial.variables().iter().map(|&index| indices[index]))
        };
        Polynomial::from_terms(
            polynomial
                .terms()
                .map(|(monomial, coefficient)| (rename_monomial(monomial), coefficient)),
        )
    };
    let rename_fact = |fact: &Fact| Fact::new(rename(&fact.polynomial), fact.relation);
    let compute_key = |fact: &Fact| other.format_fact(fact);
    let hypotheses = align_items(
        statement.hypotheses.iter().map(rename_fact).collect(),
        other.hypotheses.iter().map(compute_key),
        compute_key,
    );
    let goal = match &statement.goal {
        Goal::Prove(fact) => Goal::Prove(rename_fact(fact)),
        Goal::Minimize(objective) => Goal::Minimize(rename(objective)),
    };
    Some(PolynomialStatement { variables: other.variables.clone(), hypotheses, goal })
}

fn list_lines(
    variables: &[String],
    hypotheses: impl Iterator<Item = String>,
    goal: String,
) -> Vec<String> {
    let hypotheses = hypotheses.map(|text| format!("assume {text}"));
    [format!("vars {}", variables.join(" "))].into_iter().chain(hypotheses).chain([goal]).collect()
}

fn list_written_lines(written: &Written) -> Vec<String> {
    let goal = match &written.goal {
        WrittenGoal::Prove(_) | WrittenGoal::ProveAll(_) => {
            let clauses = written.goal.clauses().iter().map(|clause| written.format_clause(clause));
            format!("prove {}", clauses.format("; "))
        }
        WrittenGoal::Maximize(objective) => {
            format!("maximize {}", written.format_expression(objective))
        }
        WrittenGoal::Minimize(objective) => {
            format!("minimize {}", written.format_expression(objective))
        }
    };
    list_lines(
        &written.variables,
        written.hypotheses.iter().map(|clause| written.format_clause(clause)),
        goal,
    )
}

fn list_statement_lines(statement: &PolynomialStatement) -> Vec<String> {
    let goal = match &statement.goal {
        Goal::Prove(fact) => format!("prove {}", statement.format_fact(fact)),
        Goal::Minimize(objective) => format!("minimize {}", statement.text(objective)),
    };
    list_lines(
        &statement.variables,
        statement.hypotheses.iter().map(|fact| statement.format_fact(fact)),
        goal,
    )
}

fn find_first_difference(problem: Vec<String>, certificate: Vec<String>) -> Option<String> {
    let (problem, certificate) = problem
        .into_iter()
        .zip(certificate)
        .find(|(problem, certificate)| problem != certificate)?;
    Some(format!("the problem has `{problem}`, the certificate `{certificate}`"))
}

fn compare_written(problem: &Written, certificate: &Written, claim: Claim) -> Option<String> {
    let mut problem = reorder_written(problem, certificate).unwrap_or_else(|| problem.clone());
    // A proof that nothing meets the hypotheses answers the question of a minimum. A refutation of
    // that does not.
    let is_infeasibility_proof =
        claim == Claim::Proved && certificate.goal == WrittenGoal::Prove(Vec::new());
    if is_infeasibility_proof && problem.goal.clauses().is_empty() {
        problem.goal = certificate.goal.clone();
    }
    let is_same = |(first, second): (Lowered, Lowered)| {
        first.main == second.main && first.obligations == second.obligations
    };
    // A maximum lowers as the minimum of the negative does, but its bounds are reported otherwise.
    if problem.variables == certificate.variables
        && std::mem::discriminant(&problem.goal) == std::mem::discriminant(&certificate.goal)
        && lower(&problem).zip(lower(certificate)).is_some_and(is_same)
    {
        return None;
    }
    find_first_difference(list_written_lines(&problem), list_written_lines(certificate))
        .or(Some("they lower to different statements".into()))
}

impl Problem {
    /// Returns the first way in which a certificate of this `statement`, `written` form and `claim`
    /// is about another problem, if it is.
    pub(crate) fn find_difference(
        &self,
        statement: &PolynomialStatement,
        written: Option<&Written>,
        claim: Claim,
    ) -> Option<String> {
        if let Some((problem, certificate)) = self.written().zip(written) {
            return compare_written(problem, certificate, claim);
        }
        let is_maximum = |written: &Written| matches!(written.goal, WrittenGoal::Maximize(_));
        if self.written().or(written).is_some_and(is_maximum) {
            return Some("only one of them asks for a maximum".into());
        }
        // The main statement alone does not say that the goal is defined.
        if !self.is_polynomial() {
            return Some("the certificate is about polynomials alone".into());
        }
        if written.is_some_and(|written| {
            lower(written).is_none_or(|lowered| {
                lowered.main != *statement || written.goal.clauses().len() > 1
            })
        }) {
            return Some("the certificate is about more than that polynomial statement".into());
        }
        let mut problem = reorder_statement(self.statement(), statement)
            .unwrap_or_else(|| self.statement().clone());
        let is_infeasibility_proof =
            claim == Claim::Proved && statement.goal == Goal::Prove(Fact::falsehood());
        if is_infeasibility_proof && matches!(problem.goal, Goal::Minimize(_)) {
            problem.goal = statement.goal.clone();
        }
        find_first_difference(list_statement_lines(&problem), list_statement_lines(statement))
    }
}
