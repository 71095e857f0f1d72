//! A file under construction: the data of each statement, and the theorem that follows from it.

use super::argument::{LemmaWriter, format_citations, format_lemma_name};
use super::assistant::Assistant;
use super::checker::{Body, Layout, Part};
use super::declarations::{Role, Theorem, format_theorems};
use super::expression::FormattedComparison;
use super::proposition::{format_proof, format_proposition};
use super::statement::{FormattedStatement, Item};
use super::written::build_written_statement;
use crate::model::Rational;
use crate::model::derivation::Proved;
use crate::{Control, Error, Result};
use itertools::Itertools;
use soscert_verifier::algebra::Lowered;
use soscert_verifier::format::{Number, Written};

pub struct File<'a> {
    layout: &'a Layout,
    control: &'a Control,
    lemma_writer: LemmaWriter,
    body: Body,
    theorems: Vec<Theorem>,
}

/// A request to state one member of a walk as a theorem.
pub struct Request<'a> {
    /// Its index in the walk.
    pub index: usize,
    pub name: String,
    pub role: Role,
    /// The statement as it was written, if the certificate has that.
    pub written: Option<&'a Written>,
    /// For an objective, the lower bound that is proved.
    pub lower: Rational,
}

/// Formats a balanced tree that maps the indices from `first` on to `leaves`.
fn format_value_tree(assistant: Assistant, first: usize, leaves: &[String]) -> String {
    let (before, after) = leaves.split_at(leaves.len() / 2);
    match after {
        [] => assistant.format_node("Leaf", &[&0]),
        [only] if before.is_empty() => assistant.format_node("Leaf", &[only]),
        _ => {
            let split = first + before.len();
            assistant.format_node(
                "Branch",
                &[
                    &split,
                    &format_value_tree(assistant, first, before),
                    &format_value_tree(assistant, split, after),
                ],
            )
        }
    }
}

fn format_comparisons(assistant: Assistant, list: &[FormattedComparison]) -> String {
    assistant.format_list(list.iter().map(|comparison| &comparison.tree))
}

/// Formats `item` for the checker. The cited lemmas are the main one and then the obligations.
fn format_item(assistant: Assistant, item: &Item) -> Option<String> {
    Some(match item {
        Item::Assume(list) => {
            assistant.format_node("Assume", &[&format_comparisons(assistant, list)])
        }
        Item::Define { variable, .. } => assistant.format_node("Define", &[variable]),
        Item::Bind(_) => return None,
        Item::Obligation { index, .. } => assistant.format_node("Apply", &[&(index + 1)]),
        Item::Conclude { alternatives, obligation } => {
            let lemma = obligation.map_or(0, |index| index + 1);
            assistant
                .format_node("Conclude", &[&format_comparisons(assistant, alternatives), &lemma])
        }
    })
}

fn format_new_variable(item: &Item) -> Option<String> {
    let Item::Define { variable, operation, operand } = item else { return None };
    Some(format!("({variable}, {operation}, {operand})"))
}

/// Returns the index in `walk` of the proof of each obligation of `lowered`.
fn find_obligations(lowered: &Lowered, walk: &[Proved]) -> Result<Vec<usize>> {
    let find_obligation = |obligation| {
        walk.iter()
            .position(|lemma| lowered.is_obligation(obligation, lemma.statement))
            .ok_or_else(|| Error::undecided("no lemma proves an obligation of the statement"))
    };
    lowered.obligations.iter().map(find_obligation).collect()
}

impl<'a> File<'a> {
    pub fn new(layout: &'a Layout, control: &'a Control) -> Self {
        let lemma_writer = LemmaWriter::new(layout.assistant);
        Self { layout, control, lemma_writer, body: Body::default(), theorems: Vec::new() }
    }

    fn lower_statement(&self, written: &Written) -> Result<Lowered> {
        Lowered::new(written, &self.control.create_budget()).map_err(Error::from_internal)
    }

    fn add_definition(&mut self, name: &str, kind: [&str; 2], value: &str) {
        self.body.data += &self.layout.assistant.format_definition(name, kind, value);
    }

    /// Defines the items and the goal of the next theorem's `statement`. Returns the prefix of
    /// their names.
    fn define_statement(&mut self, statement: &FormattedStatement) -> String {
        let assistant = self.layout.assistant;
        let prefix = format!("statement{}", self.theorems.len());
        self.body.has_cases |= statement.has_cases;
        let items = statement.items.iter().filter_map(|item| format_item(assistant, item));
        let items = assistant.format_multiline_list(items);
        self.add_definition(&format!("{prefix}_items"), ["list item", "List Item"], &items);
        self.add_definition(
            &format!("{prefix}_goal"),
            ["list comparison", "List Comparison"],
            &format_comparisons(assistant, &statement.goal),
        );
        prefix
    }

    /// Defines the function that proves `statement` for any values of its bound variables, and
    /// returns a reference to it. `lemmas` prove its main statement and then its obligations.
    fn define_proof(&mut self, statement: &FormattedStatement, lemmas: &[String]) -> String {
        let Layout { assistant, data_namespace, .. } = self.layout;
        let prefix = self.define_statement(statement);
        let [new, items, goal] = ["new", "items", "goal"].map(|part| format!("{prefix}_{part}"));
        let definitions = statement.items.iter().filter_map(format_new_variable);
        let definitions = assistant.format_multiline_list(definitions);
        self.add_definition(&new, ["definitions", "Definitions"], &definitions);
        let [cited, valid] = format_citations(*assistant, lemmas);
        let check = format!("concludes {cited} {new} (old {new}) {goal} {items} [] []");
        self.body.data += &assistant.format_check(&prefix, &check);

        let bound = statement.list_bound_variables();
        let mut leaves = vec!["0".to_string(); statement.names.len()];
        bound.iter().for_each(|&index| leaves[index] = format!("v{index}"));
        let binders = bound.iter().map(|index| format!(" (v{index} : R)")).join("");
        let values = format_value_tree(*assistant, 0, &leaves);
        let arguments = format!("{cited} {new} {items} {goal} {valid} {prefix}_checked");
        self.body.proofs += &assistant.select(
            format!("Definition {prefix}_proof{binders} := proved {values} {arguments}.\n"),
            format!(
                "noncomputable def {prefix}_proof{binders} := \
                 proved (k := field R) ({values} : Values R) {arguments}\n"
            ),
        );
        format!("{data_namespace}.{prefix}_proof{}", assistant.select("", " (R := R)"))
    }

    /// Adds the proofs of the members of `walk`, and a theorem for each of `requests`.
    pub fn add_walk(&mut self, walk: &[Proved], requests: Vec<Request>) -> Result<()> {
        self.body.parts.insert(Part::Arguments);
        let first_index = self.lemma_writer.add_walk(walk)?;
        self.body.data += &std::mem::take(&mut self.lemma_writer.data);
        self.body.proofs += &std::mem::take(&mut self.lemma_writer.proofs);
        self.body.parts.extend((self.lemma_writer.gram_count > 0).then_some(Part::Gram));
        for Request { index, name, role, written, lower } in requests {
            let Proved { statement, goal, .. } = &walk[index];
            let written =
                written.cloned().unwrap_or_else(|| build_written_statement(statement, goal));
            let lowered = self.lower_statement(&written)?;
            let lemmas = [index].into_iter().chain(find_obligations(&lowered, walk)?);
            let lemmas = lemmas.map(|index| format_lemma_name(first_index + index)).collect_vec();
            let statement = FormattedStatement::new(self.layout, &written, &lowered, &lower)
                .map_err(Error::from_internal)?;
            let proof = format_proof(&statement, &self.define_proof(&statement, &lemmas));
            let proposition = format_proposition(&statement);
            self.theorems.push(Theorem { name, role, proposition, proof });
        }
        Ok(())
    }

    /// Defines the check that `statement` is false at `point`, and returns the proof of its
    /// negation.
    fn define_refutation(&mut self, statement: &FormattedStatement, point: &[Number]) -> String {
        let Layout { assistant, checker_namespace: checker, data_namespace, .. } = self.layout;
        let prefix = self.define_statement(statement);
        let coordinates = point.iter().map(|Number(value)| {
            let [numerator, denominator] =
                [value.numer(), value.denom()].map(Assistant::format_integer);
            format!("({numerator}, {denominator})")
        });
        self.add_definition(
            &format!("{prefix}_point"),
            ["list (Z * Z)", "List (Int × Nat)"],
            &assistant.format_list(coordinates),
        );
        let check = format!("refutes {prefix}_point {prefix}_goal {prefix}_items");
        self.body.data += &assistant.format_check(&prefix, &check);
        let field = assistant.select(String::new(), format!(" (k := {checker}.field R)"));
        let data = format!("{data_namespace}.{prefix}");
        let format_value = |index| format!(" ({checker}.position{field} {data}_point {index})");
        let values = statement.list_bound_variables().into_iter().map(format_value).join("");
        format!("fun claimed => {checker}.refuted{field} _ _ _ {data}_checked (claimed{values})")
    }

    /// Adds the theorem `name`, which denies `written`. With `is_undefined`, it denies that the
    /// goal is always defined.
    pub fn add_refutation(
        &mut self,
        name: &str,
        written: Written,
        point: &[Number],
        is_undefined: bool,
    ) -> Result<()> {
        self.body.parts.insert(Part::Counterexample);
        // The variables of the terms come last, so the others keep their indices without them.
        let written = Written { terms: None, ..written };
        let lowered = self.lower_statement(&written)?;
        let mut statement =
            FormattedStatement::new(self.layout, &written, &lowered, &Rational::default())
                .map_err(Error::from_internal)?;
        statement.remove_conditions();
        let mut comment = "The statement is false.";
        if is_undefined {
            statement.truncate_at_variable(point.len());
            comment = "The goal is not defined everywhere.";
        }
        let negation = self.layout.assistant.select("~", "¬");
        let theorem = Theorem {
            name: name.into(),
            role: Role::Result(comment),
            proposition: format!("{negation} ({})", format_proposition(&statement)),
            proof: self.define_refutation(&statement, point),
        };
        self.theorems.push(theorem);
        Ok(())
    }

    /// Returns the names of the theorems other than lemmas.
    pub fn list_result_names(&self) -> Vec<String> {
        let results = self.theorems.iter().filter(|theorem| theorem.role != Role::Lemma);
        results.map(|theorem| theorem.name.clone()).collect()
    }

    /// Returns the text of the file. Its lemmas are in `namespace`, and avoid `result_names`.
    pub fn format_text(&self, namespace: &str, result_names: &[String]) -> String {
        self.layout.format_body(&self.body)
            + &format_theorems(self.layout.assistant, namespace, &self.theorems, result_names)
    }
}
