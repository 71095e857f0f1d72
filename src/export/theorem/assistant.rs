//! The syntax of terms and declarations in Coq and Lean. Their two checkers have the same
//! constructors, so the rest is shared.

use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::{One, Signed};
use std::fmt::Display;

/// A list of more items than this is written as a list of lists, which keeps parsers and kernels
/// from deep recursion.
pub const BRANCHING: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Assistant {
    Coq,
    Lean,
}

impl Assistant {
    pub fn select<T>(self, coq: T, lean: T) -> T {
        if self == Self::Coq { coq } else { lean }
    }

    pub fn format_comment(self, text: &str) -> String {
        self.select(format!("(* {text} *)\n"), format!("/- {text} -/\n"))
    }

    /// A constructor with its arguments.
    pub fn format_node(self, name: &str, arguments: &[&dyn Display]) -> String {
        let name = format!("{}{name}", self.select("", "."));
        if arguments.is_empty() {
            name
        } else {
            format!("({name} {})", arguments.iter().format(" "))
        }
    }

    pub fn format_list(self, items: impl IntoIterator<Item: Display>) -> String {
        format!("[{}]", items.into_iter().format(self.select("; ", ", ")))
    }

    /// A list with each item on a line of its own.
    pub fn format_multiline_list(self, items: impl IntoIterator<Item: Display>) -> String {
        format!("[\n  {}]", items.into_iter().format(self.select(";\n  ", ",\n  ")))
    }

    /// A function that adds up a list, applied to these items, or to the sums of their parts.
    pub fn format_sum(self, function: &str, mut items: Vec<String>) -> String {
        while items.len() != 1 {
            let part = |items: &[String]| format!("({function} {})", self.format_list(items));
            items = if items.is_empty() {
                vec![part(&[])]
            } else {
                items.chunks(BRANCHING).map(part).collect()
            };
        }
        items.remove(0)
    }

    /// An integer. Both read a long one far more quickly in hexadecimal.
    pub fn format_integer(value: &BigInt) -> String {
        let digits = if value.bits() < 32 {
            value.magnitude().to_string()
        } else {
            format!("{:#x}", value.magnitude())
        };
        if value.is_negative() { format!("(-{digits})") } else { digits }
    }

    /// A list of integers. Lean's kernel unpacks one long number more quickly than its parser reads
    /// many.
    pub fn format_integers(self, values: &[BigInt]) -> String {
        if self == Self::Coq {
            return self.format_list(values.iter().map(Self::format_integer));
        }
        let bits = values.iter().map(BigInt::bits).max().unwrap_or(0);
        let offset = BigInt::one() << bits;
        let packed = values
            .iter()
            .rev()
            .fold(BigInt::one(), |packed, value| (packed << (bits + 1)) + value + &offset);
        format!("(D (nat_lit {offset:#x}) (nat_lit {packed:#x}))")
    }

    pub fn format_definition(self, name: &str, kind: [&str; 2], value: &str) -> String {
        self.select(
            format!("Definition {name} : {} := {value}.\n", kind[0]),
            format!("noncomputable def {name} : {} := {value}\n", kind[1]),
        )
    }

    /// The theorem `name_checked`, that a closed term is `true`. The kernel runs that.
    pub fn format_check(self, name: &str, term: &str) -> String {
        self.select(
            format!(
                "Lemma {name}_checked : {term} = true.\n\
                 Proof. vm_cast_no_check (eq_refl true). Qed.\n"
            ),
            format!("theorem {name}_checked : {term} = true := by decide +kernel\n"),
        )
    }

    /// The proof of a conjunction that ends in `True`.
    pub fn format_conjunction_proof(self, proofs: impl IntoIterator<Item: Display>) -> String {
        let proofs = proofs.into_iter().collect_vec();
        let (open, close) = self.select(("(conj ", ")"), ("(And.intro ", ")"));
        let opened = proofs.iter().map(|proof| format!("{open}{proof} ")).join("");
        format!("{opened}{}{}", self.select("I", "True.intro"), close.repeat(proofs.len()))
    }
}
