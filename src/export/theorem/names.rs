//! Identifiers for the user's variables, lemmas and theorems.

use super::assistant::Assistant;
use crate::{Error, Result};
use rustc_hash::FxHashSet;
use soscert_verifier::algebra::is_name_character;

/// The name of a theorem if the user gives none.
pub const DEFAULT_NAME: &str = "main";
/// The prefix of every generated namespace. No identifier of the user's may begin with it.
pub const NAMESPACE_PREFIX: &str = "Soscert";

/// Words that Coq does not take as an identifier, or that a statement needs.
const COQ_RESERVED: &str = "_ as at by cofix else end exists exists2 fix for forall fun if IF in \
    is lazymatch let match mod multimatch of return then using where with Axiom CoFixpoint \
    Definition Eval False Fixpoint Hypothesis Inline Parameter Prop R Set SProp Theorem Type \
    Variable sqrt root Rabs Rmin Rmax";
/// Lean takes any word between « and », so these are only the ones that a statement needs.
const LEAN_RESERVED: &str = "_ R False Nat";
/// The words in the token table of Lean 4.33, and the keywords of Mathlib.
const LEAN_KEYWORDS: &str = include_str!("lean/keywords.txt");
/// The declarations of Lean 4.33's `Init` outside any namespace, except generated ones.
const LEAN_DECLARATIONS: &str = include_str!("lean/declarations.txt");

fn contains_word(words: &str, name: &str) -> bool {
    words.split_whitespace().any(|word| word == name)
}

/// Whether `name` consists of ASCII letters, digits, `_` and `'`, and begins with a letter or `_`.
fn is_ascii_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_ascii() && is_name_character(character))
}

fn is_reserved(assistant: Assistant, name: &str) -> bool {
    contains_word(assistant.select(COQ_RESERVED, LEAN_RESERVED), name)
}

/// Returns `name` with `_` for each character that no identifier has, and with a leading `_` if it
/// begins as no identifier of the user's may.
fn sanitize_name(name: &str) -> String {
    // U+03A2 lies between the Greek letters, and is unassigned.
    let is_invalid = |character| !is_name_character(character) || character == '\u{3a2}';
    let name = name.replace(is_invalid, "_");
    let has_valid_start = name.starts_with(|first: char| first.is_alphabetic() || first == '_');
    if has_valid_start && !name.starts_with(NAMESPACE_PREFIX) { name } else { format!("_{name}") }
}

/// Returns `name` as the name of a theorem. It is changed only if it is malformed, reserved, or one
/// of `used_names`.
pub fn escape_theorem_name(assistant: Assistant, name: &str, used_names: &[String]) -> String {
    let mut name = sanitize_name(name);
    while is_reserved(assistant, &name)
        || (assistant == Assistant::Lean && contains_word(LEAN_DECLARATIONS, &name))
        || used_names.contains(&name)
    {
        name.push('_');
    }
    name
}

/// Fails unless a theorem can have exactly this `name`.
pub fn check_theorem_name(assistant: Assistant, name: &str) -> Result<()> {
    let cause = if sanitize_name(name) != name {
        format!(
            "a name has letters, digits, _ and ', and begins with a letter or _ \
             but not with {NAMESPACE_PREFIX}"
        )
    } else if escape_theorem_name(assistant, name, &[]) != name {
        format!("it is reserved in {}", assistant.select("Coq", "Lean"))
    } else {
        return Ok(());
    };
    Err(Error::input(format!("{name:?} cannot be the name of a theorem: {cause}")))
}

/// Fails unless `name` is a list of ASCII identifiers with dots between them.
pub fn check_module_name(assistant: Assistant, name: &str) -> Result<()> {
    let is_valid = |part: &str| {
        is_ascii_identifier(part)
            && !contains_word(assistant.select(COQ_RESERVED, LEAN_KEYWORDS), part)
    };
    if name.split('.').all(is_valid) {
        return Ok(());
    }
    Err(Error::input(format!(
        "{name:?} cannot be the name of a module: each part begins with a letter, has only \
         letters, digits and _, and is no keyword"
    )))
}

/// Returns the well-formed `name` of a theorem or a namespace as it is written in a file.
pub fn quote_name(assistant: Assistant, name: &str) -> String {
    let is_plain = is_ascii_identifier(name) && !contains_word(LEAN_KEYWORDS, name);
    if assistant == Assistant::Coq || is_plain { name.into() } else { format!("«{name}»") }
}

fn quote_variable(assistant: Assistant, name: String) -> String {
    // No keyword of Lean or Mathlib is one letter, or the word `root`, with an index.
    let stem = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '_');
    let is_plain = stem == "root" || (stem.len() == 1 && stem.starts_with(char::is_alphabetic));
    if assistant == Assistant::Coq || is_plain { name } else { format!("«{name}»") }
}

/// Returns distinct, valid identifiers for the variables `names`, changed only where necessary, and
/// then for `extra_names`.
pub fn choose_identifiers(
    assistant: Assistant,
    names: &[String],
    extra_names: impl Iterator<Item = String>,
) -> Vec<String> {
    let mut used_names: FxHashSet<String> = names.iter().cloned().collect();
    let choose_identifier = |(index, name): (usize, String)| {
        let is_allowed =
            assistant.select(is_ascii_identifier(&name), !name.starts_with(NAMESPACE_PREFIX));
        let mut identifier = if is_allowed { name } else { format!("x{index}") };
        while is_reserved(assistant, &identifier)
            || (names.get(index) != Some(&identifier) && used_names.contains(&identifier))
        {
            identifier.push('_');
        }
        used_names.insert(identifier.clone());
        quote_variable(assistant, identifier)
    };
    names.iter().cloned().chain(extra_names).enumerate().map(choose_identifier).collect()
}
