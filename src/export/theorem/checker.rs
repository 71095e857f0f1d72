//! The checker's source, either embedded around a file's data or as a module that files import.

use super::assistant::Assistant;
use super::names::{DEFAULT_NAME, NAMESPACE_PREFIX, check_module_name, quote_name};
use crate::Result;
use std::collections::BTreeSet;

/// The namespace of the shared module.
const SHARED_NAMESPACE: &str = "SoscertChecker";

/// The binders by which a declaration of Lean is about every ordered field.
pub const ORDERED_FIELD: &str = "{R : Type _} [Lean.Grind.Field R] [LE R] [LT R] \
    [Std.LawfulOrderLT R]\n    [Std.IsLinearOrder R] [Lean.Grind.OrderedRing R]";

/// A part of the checker, in the order of dependency. A file holds one only if it needs it: Lean
/// takes a second to check the larger ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Polynomials,
    Expressions,
    Arguments,
    Counterexample,
    /// That an ordered field meets the laws which the parts before it assume. Coq's are about the
    /// reals from the start.
    Field,
    Gram,
}

/// What a file defines in its namespace, and what it needs of the checker for that.
#[derive(Default)]
pub struct Body {
    /// The definitions, and the checks that are run on them.
    pub data: String,
    /// What follows from those checks and the checker's soundness.
    pub proofs: String,
    /// The parts that are needed, beside those that every file needs.
    pub parts: BTreeSet<Part>,
    /// Whether a statement has `abs`, `min`, `max`, or a hypothesis with `or`.
    pub has_cases: bool,
}

/// Where a file's checker and data are declared.
pub struct Layout {
    pub assistant: Assistant,
    /// The module from which the checker is imported, unless it is embedded.
    module: Option<String>,
    pub checker_namespace: String,
    pub data_namespace: String,
}

macro_rules! select_source {
    ($assistant:expr, $name:literal) => {
        $assistant.select(
            include_str!(concat!("coq/", $name, ".v")),
            include_str!(concat!("lean/", $name, ".lean")),
        )
    };
}

/// Returns the text of `part`, before and after its line `/- proofs -/`. Lean checks the data in
/// between while it reads on.
///
/// Lines between `/- if cases -/` and `/- else -/` or `/- end -/` are kept only with `has_cases`.
fn load_source(assistant: Assistant, part: Part, has_cases: bool) -> (String, String) {
    let source = match part {
        Part::Polynomials => select_source!(assistant, "polynomials"),
        Part::Expressions => select_source!(assistant, "expressions"),
        Part::Arguments => select_source!(assistant, "arguments"),
        Part::Counterexample => select_source!(assistant, "counterexample"),
        Part::Field => assistant.select("", include_str!("lean/field.lean")),
        Part::Gram => select_source!(assistant, "gram"),
    };
    let mut is_kept = true;
    let filter_line = |line: &&str| {
        is_kept = match line.trim_end() {
            "/- if cases -/" => has_cases,
            "/- else -/" => !has_cases,
            "/- end -/" => true,
            _ => return is_kept,
        };
        false
    };
    let kept: String = source.split_inclusive('\n').filter(filter_line).collect();
    let (definitions, soundness) = kept.split_once("/- proofs -/").unwrap_or((&kept, ""));
    (definitions.into(), soundness.into())
}

/// Formats the checker as the `namespace`, with `body` in it.
fn embed_checker(assistant: Assistant, namespace: &str, body: &Body) -> String {
    let Body { data, proofs, parts, has_cases } = body;
    let parts = parts | &BTreeSet::from([Part::Polynomials, Part::Expressions, Part::Field]);
    let (definitions, soundness): (String, String) =
        parts.into_iter().map(|part| load_source(assistant, part, *has_cases)).unzip();
    let [definitions, soundness] = [definitions, soundness]
        .map(|source| source.replace(&format!("{NAMESPACE_PREFIX}."), &format!("{namespace}.")));
    let comment = assistant.format_comment(
        "A small checker for the rules of SPEC.md section 6, with its proof of soundness.",
    );
    let checker = match assistant {
        Assistant::Coq => format!(
            "Module {namespace}.\n{definitions}\nLocal Open Scope Z_scope.\n\
             {data}{proofs}End {namespace}.\n"
        ),
        Assistant::Lean => format!(
            "namespace {namespace}\n{definitions}\n{data}{soundness}\n\
             attribute [irreducible] Lemma.Valid\n{proofs}end\nend {namespace}\n"
        ),
    };
    format!("{}\n{comment}{checker}", select_source!(assistant, "header"))
}

/// Returns the module that holds the whole checker, for files to import.
#[cfg(feature = "cli")]
pub fn generate_checker(assistant: Assistant) -> String {
    let parts = [Part::Arguments, Part::Counterexample, Part::Gram].into();
    let body = Body { parts, has_cases: true, ..Body::default() };
    assistant.format_comment("Written by soscert. Exported theorems import this checker.")
        + &embed_checker(assistant, SHARED_NAMESPACE, &body)
}

impl Layout {
    /// Returns the layout of the file whose first theorem is `name`. It imports the checker from
    /// `module`, if there is one.
    pub fn new(assistant: Assistant, name: &str, module: Option<&str>) -> Result<Self> {
        module.map_or(Ok(()), |module| check_module_name(assistant, module))?;
        let namespace = match name {
            DEFAULT_NAME => NAMESPACE_PREFIX.into(),
            _ => quote_name(assistant, &format!("{NAMESPACE_PREFIX}_{name}")),
        };
        let checker_namespace = module.map_or(namespace.as_str(), |_| SHARED_NAMESPACE).into();
        // In a nested namespace the checker's names take priority over Lean's own, such as `Sum`.
        let is_nested = module.is_some() && assistant == Assistant::Lean;
        let data_namespace =
            if is_nested { format!("{SHARED_NAMESPACE}.{namespace}") } else { namespace };
        Ok(Self { assistant, module: module.map(Into::into), checker_namespace, data_namespace })
    }

    fn import_checker(&self, module: &str, Body { data, proofs, .. }: &Body) -> String {
        let namespace = &self.data_namespace;
        let header = select_source!(self.assistant, "header");
        match self.assistant {
            Assistant::Coq => format!(
                "{header}Require Import {module}.\n\nModule {namespace}.\n\
                 Import {SHARED_NAMESPACE}.\nLocal Open Scope Z_scope.\n\
                 {data}{proofs}End {namespace}.\n"
            ),
            Assistant::Lean => format!(
                "import {module}\n{header}\nnamespace {namespace}\nopen Poly Fact Fraction\n\
                 {data}section\nvariable {ORDERED_FIELD}\n{proofs}end\nend {namespace}\n"
            ),
        }
    }

    /// Formats all that precedes a file's theorems: the checker or its import, and `body`.
    pub fn format_body(&self, body: &Body) -> String {
        let Self { assistant, module, checker_namespace, .. } = self;
        let comment = assistant
            .format_comment("Written by soscert. The results are the theorems at the end.");
        let text = match module {
            Some(module) => self.import_checker(module, body),
            None => embed_checker(*assistant, checker_namespace, body),
        };
        let notations =
            format!("\nNotation root := {checker_namespace}.root.\nLocal Open Scope R_scope.\n");
        comment + &text + assistant.select(&notations, "")
    }
}
