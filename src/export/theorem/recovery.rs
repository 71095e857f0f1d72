//! `Theorem exact_recovery`: a certificate as data for the checker in formal/, and its claim in
//! plain terms.

use super::names::NAMESPACE_PREFIX;
use crate::complete::certify_by_margins;
use crate::model::Rational;
use crate::{Control, Error, Result};
use itertools::Itertools;
use soscert_verifier::format::{
    Certificate, Dual, Dyadic, Entry, KernelRecovery, Nothing, Number, Proof, Recovery, Role,
    Route, Statement, TensorStatement, Term,
};
use soscert_verifier::tensor::Problem;

/// The maximum side of a matrix that Coq factors, times the limit factor. A side of 900 takes it a
/// minute.
const MAX_SIDE: usize = 2500;
/// Coq's parser recurses along a list, so a longer one than this is written in parts.
const MAX_LIST_LENGTH: usize = 500;

/// The names of the theorems in coq/recovery_theorems.v.
const THEOREM_NAMES: [&str; 2] = ["least_is_attained", "exact_recovery"];

/// What precedes the first recovery in a file.
pub const PREAMBLE: &str = "
(* Exact recovery. This part needs soscert's Coq library, \
which `make -C formal install` installs. *)
Set Warnings \"-notation-overridden,-ambiguous-paths,-redundant-canonical-projection\".
From Coq Require Import NArith QArith_base Sint63.
From mathcomp Require Import all_ssreflect ssralg ssrnum ssrint ssrZ.
From Soscert Require Checker.
Delimit Scope N_scope with index.
Local Open Scope ring_scope.
";

fn format_list(items: impl Iterator<Item = String>, separator: &str) -> String {
    let parts = items
        .chunks(MAX_LIST_LENGTH)
        .into_iter()
        .map(|part| format!("[:: {}]", part.format(separator)))
        .collect_vec();
    match &parts[..] {
        [] => "[::]".into(),
        [only] => only.clone(),
        _ => format!("({})", parts.join(" ++\n  ")),
    }
}

fn format_fraction(value: &Rational) -> String {
    if value.is_integer() {
        value.to_string()
    } else {
        format!("{} # {}", value.numer(), value.denom())
    }
}

/// The terms in the order of the axes, with zeros in the slices that hold no entry.
fn format_factors(problem: &Problem, axes: [usize; 3], terms: &[Term]) -> String {
    let occupied = problem.find_occupied_indices();
    let vector = |term: &Term, axis: usize| {
        let mut values = vec!["0".to_string(); problem.statement.shape[axis]];
        let coordinates = axes
            .iter()
            .zip(&term.vectors)
            .filter(|(role, _)| **role == axis)
            .flat_map(|(_, vector)| &vector.0);
        occupied[axis]
            .iter()
            .zip(coordinates)
            .for_each(|(&index, value)| values[index] = value.to_string());
        format_list(values.into_iter(), "; ")
    };
    let term = |term: &Term| {
        format!(
            "\n  ({},\n   {})",
            format_fraction(&term.weight.0),
            (0..3).map(|axis| vector(term, axis)).join(",\n   ")
        )
    };
    format_list(terms.iter().map(term), ";")
}

/// The proof for data that are all zero. The certificate's proof has no dual solution, and its
/// margins are not checked.
fn build_zero_recovery(entries: usize) -> Recovery {
    let tensor = Dyadic { bits: 0, values: vec![0; entries] };
    let half = Number(Rational::new(1.into(), 2.into()));
    let dual = Dual {
        tensor,
        theta: Number(Rational::default()),
        squares: Vec::new(),
        repairs: Vec::new(),
        route: Route::Direct(Nothing {}),
    };
    let [factor_margin, jacobian_margin, spectral_margin] = [(); 3].map(|()| half.clone());
    Recovery {
        terms: Vec::new(),
        dual,
        factor_margin,
        jacobian_margin,
        spectral_margin,
        jacobian_route: None,
        empty_slices: None,
    }
}

fn format_certificate(axes: [usize; 3], row: usize, entries: usize, recovery: &Recovery) -> String {
    let recovery = if recovery.terms.is_empty() { &build_zero_recovery(entries) } else { recovery };
    let Recovery { dual, factor_margin, jacobian_margin, spectral_margin, .. } = recovery;
    let repairs = dual.repairs.iter().flat_map(|repair| [&repair.pairs, &repair.y, &repair.z]);
    let bits =
        repairs.chain(&dual.squares).fold(dual.tensor.bits, |bits, vector| bits.max(vector.bits));
    let format_integers = |vector: &Dyadic, values: &[i64]| {
        format_list(values.iter().map(|value| (value << (bits - vector.bits)).to_string()), "; ")
    };
    let rows = |vector: &Dyadic| {
        format_list(
            vector.values.chunks(row).map(|values| format_integers(vector, values)),
            ";\n    ",
        )
    };
    let repairs = dual.repairs.iter().map(|repair| {
        format!(
            "({}, {}, {})",
            rows(&repair.pairs),
            format_integers(&repair.y, &repair.y.values),
            format_integers(&repair.z, &repair.z.values)
        )
    });
    let [theta, margins @ ..] = [&dual.theta, factor_margin, jacobian_margin, spectral_margin]
        .map(|Number(value)| format_fraction(value));
    format!(
        "Definition certificate := {{|\n  Checker.role_x := {}; Checker.role_y := {};\n  \
         Checker.margins := ({})%Q;\n  \
         Checker.denominator := {}%Q; Checker.dual_theta := ({theta})%Q;\n  \
         Checker.dual_tensor := {}%sint63;\n  \
         Checker.dual_squares := {}%sint63;\n  Checker.dual_repairs := {}%sint63 |}}.\n",
        axes[0],
        axes[1],
        margins.join(", "),
        1u64 << bits,
        format_integers(&dual.tensor, &dual.tensor.values),
        format_list(dual.squares.iter().map(rows), ";\n   "),
        format_list(repairs, ";\n   "),
    )
}

fn format_definitions(
    statement: &TensorStatement,
    recovery: &Recovery,
    control: &Control,
) -> Result<Option<String>> {
    let problem = Problem::new(statement).map_err(Error::from_internal)?;
    let [n1, n2, n3] = problem.dims;
    // The formal proof is of Theorem 1, which does not cover a matrix.
    let ([Role::Axis(x), Role::Axis(y), Role::Axis(z)], true) =
        (&statement.roles, n3 > 1 || recovery.terms.is_empty())
    else {
        return Ok(None);
    };
    let side = (n2 * n3).max(recovery.terms.len() * (n1 + n2 + n3));
    control.check_limit(
        "the side of a matrix that Coq must factor",
        side.max(statement.shape.iter().sum()),
        MAX_SIDE,
    )?;
    let entry = |Entry { position, value }: &Entry| {
        format!("\n  ({}, ({})%Q)", position.iter().format(", "), format_fraction(value))
    };
    let lengths = statement
        .shape
        .iter()
        .zip(1..)
        .map(|(length, axis)| format!("Definition n{axis} : nat := {length}."))
        .join("\n");
    Ok(Some(format!(
        "\n(* The lengths of the three axes. *)\n{lengths}\n\n\
         (* The observed entries: three indices, which count from 0, and a value. *)\n\
         Definition entries : seq (N * N * N * Q) := {}%index.\n\n\
         (* The terms of the recovered tensor: a scale, and a vector along each axis. *)\n\
         Definition factors : seq (Q * seq Q * seq Q * seq Q) := {}%Q.\n\n\
         (* The proof. The theorems do not mention it. *)\n{}\
         Lemma checked : Checker.check n1 n2 n3 entries factors certificate = true.\n\
         Proof. vm_cast_no_check (erefl true). Qed.\n{}",
        format_list(statement.entries.iter().map(entry), ";"),
        format_factors(&problem, [*x, *y, *z], &recovery.terms),
        format_certificate([*x, *y, *z], n3, statement.entries.len(), recovery),
        include_str!("coq/recovery.v"),
    )))
}

/// Returns the definitions for a certificate of `exact`, unless the library's theorem does not
/// cover it.
pub fn generate_definitions(
    certificate: &Certificate,
    control: &Control,
) -> Result<Option<String>> {
    match (&certificate.statement, &certificate.proof) {
        (Statement::Tensor(statement), Proof::Exact(recovery)) => {
            format_definitions(statement, recovery, control)
        }
        (Statement::Tensor(statement), Proof::ExactGram(KernelRecovery { terms, .. })) => {
            let certified = certify_by_margins(statement, terms, control)?;
            certified.map_or(Ok(None), |certified| {
                generate_definitions(certified.verdict().certificate(), control)
            })
        }
        _ => Ok(None),
    }
}

/// Returns the names of the two theorems about the recovery `name`.
pub fn list_theorem_names(name: Option<&str>) -> [String; 2] {
    name.map_or(THEOREM_NAMES.map(Into::into), |name| [format!("{name}_attained"), name.into()])
}

/// Formats `definitions`, and the theorems about them. With a `name`, the definitions are in a
/// module of their own.
pub fn format_recovery(definitions: &str, name: Option<&str>) -> String {
    let mut theorems = include_str!("coq/recovery_theorems.v").to_string();
    let Some(name) = name else { return format!("{definitions}{theorems}") };
    // The last theorem is renamed first, so that no new name is taken for an old one.
    for (old, new) in THEOREM_NAMES.iter().zip(list_theorem_names(Some(name))).rev() {
        theorems = theorems.replacen(&format!("Theorem {old} "), &format!("Theorem {new} "), 1);
    }
    let module = format!("{NAMESPACE_PREFIX}Tensor_{name}");
    format!(
        "\nModule {module}.{definitions}End {module}.\n\n\
         Section Theorems.\nImport {module}.\n{theorems}End Theorems.\n"
    )
}
