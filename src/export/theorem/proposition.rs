//! A statement as the proposition that a reader sees, and the term that proves it.
//!
//! The checkers prove a statement for fixed values of all its variables. A proposition in Lean
//! binds a root only after the conjunct that says that it is defined, so its proof takes each
//! conjunct from an instance in which the later roots are 0.

use super::assistant::Assistant;
use super::expression::FormattedComparison;
use super::statement::{FormattedStatement, Item};
use itertools::Itertools;

/// One conjunct of the conclusion, with what is bound and assumed between the previous one and it.
#[derive(Default)]
struct Conjunct {
    variables: Vec<usize>,
    premises: Vec<String>,
    conclusion: String,
}

fn format_disjunction(assistant: Assistant, alternatives: &[FormattedComparison]) -> String {
    let mut texts = alternatives.iter().map(|comparison| &comparison.text);
    match alternatives {
        [] => "False".into(),
        [only] => only.text.clone(),
        _ => format!("({})", texts.join(assistant.select(" \\/ ", " ∨ "))),
    }
}

fn list_conjuncts(statement: &FormattedStatement) -> Vec<Conjunct> {
    let format = |alternatives| format_disjunction(statement.assistant, alternatives);
    let mut conjuncts = Vec::new();
    let mut current =
        Conjunct { variables: (0..statement.written_count).collect(), ..Conjunct::default() };
    for item in &statement.items {
        match item {
            Item::Assume(alternatives) => current.premises.push(format(alternatives)),
            Item::Bind(variable) => current.variables.push(*variable),
            Item::Conclude { alternatives, .. } => {
                current.conclusion = format(alternatives);
                conjuncts.push(std::mem::take(&mut current));
            }
            Item::Define { .. } | Item::Obligation { .. } => {}
        }
    }
    conjuncts.push(Conjunct { conclusion: format(&statement.goal), ..current });
    conjuncts
}

/// Formats the proposition that the premises of `statement` imply its conclusion, for all values.
pub fn format_proposition(statement: &FormattedStatement) -> String {
    let assistant = statement.assistant;
    let format_conjunct = |Conjunct { variables, premises, conclusion }| {
        let names = variables.iter().map(|&index| &statement.names[index]).join(" ");
        let binders = if names.is_empty() {
            names
        } else {
            format!("{} {names} : R,\n  ", assistant.select("forall", "∀"))
        };
        let arrow = assistant.select(" ->\n  ", " →\n  ");
        binders + &premises.into_iter().chain([conclusion]).join(arrow)
    };
    let mut conjuncts = list_conjuncts(statement).into_iter().map(format_conjunct);
    conjuncts.join(assistant.select(" /\\\n  ", " ∧\n  "))
}

fn format_premise_names(index: usize, conjunct: &Conjunct) -> String {
    (0..conjunct.premises.len()).map(|premise| format!(" h{index}_{premise}")).join("")
}

/// Formats the proof of the conjuncts from number `last` on, in the scope of all before them.
fn format_instance(function: &str, conjuncts: &[Conjunct], last: usize) -> String {
    let values = conjuncts.iter().enumerate().flat_map(|(index, conjunct)| {
        let format_value =
            move |variable| if index <= last { format!("v{variable}") } else { "0".into() };
        conjunct.variables.iter().map(format_value)
    });
    let instance = format!("{function} {}", values.format(" "));
    conjuncts[..=last].iter().enumerate().fold(instance, |proof, (index, conjunct)| {
        let proof = if index == 0 { proof } else { format!("(And.right {proof})") };
        format!("({proof}{})", format_premise_names(index, conjunct))
    })
}

/// Formats the proof of the proposition of `statement`, from the `function` that proves it for any
/// values of its bound variables.
pub fn format_proof(statement: &FormattedStatement, function: &str) -> String {
    let conjuncts = list_conjuncts(statement);
    let last_binder = conjuncts.iter().rposition(|conjunct| !conjunct.variables.is_empty());
    let Some(last_binder @ 1..) = last_binder else { return function.into() };
    let format_step = |(index, conjunct): (usize, &Conjunct)| {
        let variables = conjunct.variables.iter().map(|variable| format!(" v{variable}")).join("");
        let binders = variables + &format_premise_names(index, conjunct);
        let lambda = if binders.is_empty() { binders } else { format!("fun{binders} => ") };
        let instance = format_instance(function, &conjuncts, index);
        if index == last_binder {
            lambda + &instance
        } else {
            format!("{lambda}And.intro (And.left {instance}) <|\n  ")
        }
    };
    conjuncts[..=last_binder].iter().enumerate().map(format_step).collect()
}
