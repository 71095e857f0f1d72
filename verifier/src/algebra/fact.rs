//! Facts, and statements made of them.

use crate::exact::whole;
use crate::format::{Fact, Goal, PolynomialStatement, Relation};
use crate::{Checked, Polynomial};
use num_bigint::Sign;
use std::collections::BTreeSet;

impl Relation {
    /// Whether a number of this sign is so related to 0.
    pub fn allows_sign(self, sign: Sign) -> bool {
        match self {
            Self::AtLeast => sign != Sign::Minus,
            Self::Above => sign == Sign::Plus,
            Self::Equal => sign == Sign::NoSign,
            Self::Unequal => sign != Sign::NoSign,
        }
    }

    /// Whether every number that is so related to 0 is also related by `other`.
    pub fn implies(self, other: Self) -> bool {
        [Sign::Minus, Sign::NoSign, Sign::Plus]
            .into_iter()
            .all(|sign| !self.allows_sign(sign) || other.allows_sign(sign))
    }

    /// Whether this is ≥ or >.
    pub fn is_inequality(self) -> bool {
        matches!(self, Self::AtLeast | Self::Above)
    }
}

impl Fact {
    /// The fact that a polynomial is so related to 0.
    pub fn new(polynomial: Polynomial, relation: Relation) -> Self {
        Self { polynomial, relation }
    }

    /// −1 ≥ 0.
    pub fn falsehood() -> Self {
        Self::new(whole(-1).into(), Relation::AtLeast)
    }

    /// The fact that holds just where this one does not.
    pub fn negation(&self) -> Self {
        match self.relation {
            Relation::AtLeast => Self::new(-&self.polynomial, Relation::Above),
            Relation::Above => Self::new(-&self.polynomial, Relation::AtLeast),
            Relation::Equal => Self::new(self.polynomial.clone(), Relation::Unequal),
            Relation::Unequal => Self::new(self.polynomial.clone(), Relation::Equal),
        }
    }
}

/// The Greek letters that have the shape of a Latin one, each with that letter.
#[rustfmt::skip]
pub const HOMOGLYPHS: [(char, char); 15] = [
    ('Α', 'A'), ('Β', 'B'), ('Ε', 'E'), ('Ζ', 'Z'), ('Η', 'H'), ('Ι', 'I'), ('Κ', 'K'), ('Μ', 'M'),
    ('Ν', 'N'), ('Ο', 'O'), ('Ρ', 'P'), ('Τ', 'T'), ('Υ', 'Y'), ('Χ', 'X'), ('ο', 'o'),
];

/// Whether `character` is allowed in a name: ASCII letters and digits, `_`, `'`, Greek letters and
/// subscript digits.
pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '\'' | 'Α'..='ω' | '₀'..='₉')
}

/// Escapes each Greek letter of `name` that is a homoglyph of a Latin one as its code point.
pub(super) fn escape_homoglyphs(name: &str) -> String {
    let letter = |letter: char| match HOMOGLYPHS.iter().any(|&(greek, _)| greek == letter) {
        true => letter.escape_unicode().to_string(),
        false => letter.to_string(),
    };
    name.chars().map(letter).collect()
}

/// Rule S1, for a list of names.
pub(super) fn check_names<'a>(names: impl IntoIterator<Item = &'a String>) -> Checked {
    let mut seen = BTreeSet::new();
    for name in names {
        let has_valid_start = name.chars().next().is_some_and(|first| !first.is_ascii_digit());
        require!(
            "S1",
            has_valid_start
                && name.chars().count() <= 64
                && name.chars().all(is_name_character)
                && seen.insert(name),
            "the name {name:?} is malformed or repeated"
        );
    }
    Ok(())
}

impl PolynomialStatement {
    /// The polynomial of the goal.
    pub fn goal_polynomial(&self) -> &Polynomial {
        match &self.goal {
            Goal::Prove(Fact { polynomial, .. }) | Goal::Minimize(polynomial) => polynomial,
        }
    }

    /// The name of a variable as it is printed.
    pub fn format_variable(&self, variable: usize) -> String {
        self.variables
            .get(variable)
            .map_or_else(|| format!("#{variable}"), |name| escape_homoglyphs(name))
    }

    /// A polynomial, written with the statement's names.
    pub fn text(&self, polynomial: &Polynomial) -> String {
        polynomial.text(&|variable| self.format_variable(variable))
    }

    /// A fact, written with the statement's names.
    pub fn format_fact(&self, fact: &Fact) -> String {
        if *fact == Fact::falsehood() {
            "false".into()
        } else {
            format!("{} {} 0", self.text(&fact.polynomial), fact.relation)
        }
    }

    /// Rule S1: the names are well formed, and the polynomials use no other variable.
    pub fn check_well_formed(&self) -> Checked {
        check_names(&self.variables)?;
        let polynomials =
            self.hypotheses.iter().map(|fact| &fact.polynomial).chain([self.goal_polynomial()]);
        let (used_count, declared_count) =
            (polynomials.map(Polynomial::variable_count).max().unwrap_or(0), self.variables.len());
        require!(
            "S1",
            used_count <= declared_count,
            "the statement names {declared_count} variables and uses {used_count}"
        );
        Ok(())
    }
}
