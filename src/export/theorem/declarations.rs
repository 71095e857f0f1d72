//! The theorems at the end of a file, under their names.

use super::assistant::Assistant;
use super::checker::ORDERED_FIELD;
use super::names::{escape_theorem_name, quote_name};
use itertools::Itertools;

/// What a theorem is to its author.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A lemma, whose name is escaped if it is reserved or in use.
    Lemma,
    /// A result, which has exactly its name and stands under this comment.
    Result(&'static str),
}

pub struct Theorem {
    pub name: String,
    pub role: Role,
    pub proposition: String,
    pub proof: String,
}

impl Theorem {
    fn format(&self, assistant: Assistant, name: &str) -> String {
        let Self { proposition, proof, .. } = self;
        let name = quote_name(assistant, name);
        assistant.select(
            format!("Theorem {name} :\n  {proposition}.\nProof. exact ({proof}). Qed.\n"),
            format!("theorem {name} {ORDERED_FIELD} :\n  {proposition} :=\n  {proof}\n"),
        )
    }

    fn get_key(&self) -> (&str, &str) {
        (&self.name, &self.proposition)
    }
}

/// Formats `lemmas`, under names that are not among `result_names`.
///
/// Lean cannot import two declarations of one name. So there the lemmas are in `namespace`, and
/// each has an alias outside it, which may be overloaded.
fn format_lemmas(
    assistant: Assistant,
    namespace: &str,
    lemmas: &[&Theorem],
    result_names: &[String],
) -> String {
    let mut names = Vec::new();
    let mut text = String::new();
    for lemma in lemmas {
        // An escaped name must not be the name that a later lemma has by right.
        let others = lemmas.iter().map(|other| &other.name).filter(|&name| *name != lemma.name);
        let used_names = result_names.iter().chain(&names).chain(others).cloned().collect_vec();
        let name = escape_theorem_name(assistant, &lemma.name, &used_names);
        text += &format!("\n{}", lemma.format(assistant, &name));
        names.push(name);
    }
    if assistant == Assistant::Coq || lemmas.is_empty() {
        return text;
    }
    let namespace = quote_name(assistant, namespace);
    let aliases = names.iter().map(|name| quote_name(assistant, name)).join(" ");
    format!("\nnamespace {namespace}\n{text}\nend {namespace}\nexport {namespace} ({aliases})\n")
}

/// Formats the lemmas among `theorems`, and then the results. A lemma is left out if another
/// theorem has its name and its proposition.
pub fn format_theorems(
    assistant: Assistant,
    namespace: &str,
    theorems: &[Theorem],
    result_names: &[String],
) -> String {
    let (lemmas, results): (Vec<_>, Vec<_>) =
        theorems.iter().partition(|theorem| theorem.role == Role::Lemma);
    let distinct = results.iter().copied().chain(lemmas).unique_by(|theorem| theorem.get_key());
    let lemmas = distinct.filter(|theorem| theorem.role == Role::Lemma).collect_vec();
    let mut text = format_lemmas(assistant, namespace, &lemmas, result_names);
    for result in results {
        if let Role::Result(comment) = result.role {
            text += &format!("\n{}", assistant.format_comment(comment));
        }
        text += &result.format(assistant, &result.name);
    }
    text
}
