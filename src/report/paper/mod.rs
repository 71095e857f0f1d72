//! Proofs as a paper would print them: the theorem, and then identities whose signs can be seen.
//!
//! Everything is read from a verified derivation. `graph` expands the lemmas of the search, `chain`
//! turns contradictions into direct identities, `value` writes those out, and `writer` orders them.

mod chain;
mod degree;
mod evident;
mod graph;
mod notation;
mod page;
mod statement;
mod symbols;
mod value;
mod witness;
mod writer;

pub use degree::{IdentityDegree, find_identity_degree};
pub use notation::Wording;

use crate::model::derivation::{Proved, list_proved_statements};
use crate::prove::simplify_proof;
use crate::syntax::lower_statement;
use crate::{Control, Error, Limits, Result, Verdict};
use graph::{Graph, Outline};
use itertools::Itertools;
use page::{Page, Span};
use soscert_verifier::Budget;
use soscert_verifier::algebra::Lowered;
use soscert_verifier::format::{Lemma, Proof, Step, Written};
use std::cell::RefCell;
use std::collections::BTreeSet;
use symbols::Symbols;
use writer::Writer;

/// The statements of a verified derivation.
struct Derivation<'a> {
    verdict: &'a Verdict,
    walk: Vec<Proved<'a>>,
    /// How often each lemma is used.
    use_counts: Vec<usize>,
}

impl<'a> Derivation<'a> {
    fn new(verdict: &'a Verdict) -> Self {
        let walk = list_proved_statements(verdict);
        let mut use_counts = vec![0; walk.len()];
        for (_, step) in walk.iter().flat_map(Proved::steps) {
            if let Step::Use(instance) = step {
                use_counts[instance.lemma] += 1;
            }
        }
        Self { verdict, walk, use_counts }
    }

    /// Returns the statement with this `index` as it is written, its graph, and its nodes.
    fn build_graph(&'a self, index: usize) -> Result<(Written, Graph<'a>, Outline)> {
        let (proved, certificate) = (&self.walk[index], self.verdict.certificate());
        let written = match (proved.lemma, &certificate.proof) {
            (Some(lemma), _) => proved.lemmas[lemma].written.clone(),
            (None, Proof::Minimum(minimum)) => certificate
                .written
                .as_ref()
                .map(|written| statement::bound_objective(written, &minimum.lower.0)),
            (None, _) => certificate.written.clone(),
        };
        let written = written
            .unwrap_or_else(|| statement::build_written_form(proved.statement, &proved.goal));
        // The verifier has done as much.
        let budget = Budget::new(Limits { factor: usize::MAX }, usize::MAX);
        let lowered = Lowered::new(&written, &budget).map_err(Error::from_internal)?;
        let mut graph = Graph::new(
            &self.walk,
            &self.use_counts,
            Symbols::new(&lowered, written.variables.len()),
        );
        let outline = graph.add_statement(proved, &written, &lowered);
        Ok((written, graph, outline))
    }

    /// Returns the name by which a lemma is printed, which is a number unless its author chose it.
    fn name_lemma(&self, lemma: usize) -> String {
        let name = &self.walk[lemma].lemmas[lemma].name;
        if name.starts_with('_') { (lemma + 1).to_string() } else { name.clone() }
    }

    /// Returns the statement with this `index` and its proof. Adds the lemmas that it cites to
    /// `cited`.
    fn format_statement(
        &'a self,
        index: usize,
        cited: &RefCell<BTreeSet<usize>>,
        wording: Wording,
    ) -> Result<String> {
        let (written, mut graph, outline) = self.build_graph(index)?;
        let heading = match self.walk[index].lemma {
            Some(lemma) => vec!["Lemma ".into(), Span::Name(self.name_lemma(lemma)), ".".into()],
            None => vec!["Theorem.".into()],
        };
        let mut page = Page::default();
        statement::write_statement(&mut page, heading, &written)?;
        let cite_lemma = |lemma| {
            let owner = self.find_owner(lemma);
            cited.borrow_mut().insert(owner);
            let Lemma { written, statement, .. } = &self.walk[owner].lemmas[owner];
            let variables =
                written.as_ref().map_or(&statement.variables, |written| &written.variables);
            (self.name_lemma(owner), variables.len())
        };
        let mut writer = Writer::new(&mut graph, page, &cite_lemma);
        writer.write_proof(&outline);
        let page = writer.page;
        Ok(page.render(&graph.symbols, wording))
    }

    /// Returns the written lemma of which `lemma` is one clause, or else `lemma` itself.
    fn find_owner(&self, lemma: usize) -> usize {
        let (lemmas, statement) = (self.walk[lemma].lemmas, self.walk[lemma].statement);
        let has_clause = |written: &Written| {
            lower_statement(written).is_ok_and(|lowered| {
                lowered
                    .obligations
                    .iter()
                    .any(|obligation| lowered.is_obligation(obligation, statement))
            })
        };
        let is_part = lemmas[lemma].name.starts_with("_part");
        let owner = (lemma..lemmas.len())
            .find(|&other| is_part && lemmas[other].written.as_ref().is_some_and(has_clause));
        owner.unwrap_or(lemma)
    }

    /// Returns the author's lemmas, the others that they need, and the theorem.
    fn format(&'a self, wording: Wording) -> Result<String> {
        let is_stated = |&index: &usize| {
            self.walk[index]
                .lemma
                .is_none_or(|lemma| !self.walk[index].lemmas[lemma].name.starts_with('_'))
        };
        let pending = RefCell::new((0..self.walk.len()).filter(is_stated).collect::<BTreeSet<_>>());
        let mut texts = Vec::new();
        while let Some(index) = { pending.borrow_mut().pop_last() } {
            texts.push(self.format_statement(index, &pending, wording)?);
        }
        Ok(texts.into_iter().rev().join("\n\n"))
    }
}

fn format_proof(verdict: &Verdict, wording: Wording) -> Result<String> {
    let derivation = Derivation::new(verdict);
    if derivation.walk.is_empty() {
        return witness::format_witness(verdict, wording);
    }
    match simplify_proof(verdict, &Control::default()) {
        Ok(Some(simplified)) => Derivation::new(simplified.verdict()).format(wording),
        _ => derivation.format(wording),
    }
}

/// The statement and the proof of a verdict about polynomials. For a tensor it is empty.
///
/// Its squares may be fewer than the certificate's. They are then those of a second certificate of
/// the same claim, which has been verified too.
pub fn proof(verdict: &Verdict, notation: Wording) -> String {
    format_proof(verdict, notation)
        .unwrap_or_else(|error| format!("The proof cannot be printed: {error}"))
}
