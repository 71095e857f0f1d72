//! The command-line names of the library's choices and settings.

use crate::generate::Kind;
use crate::{Claim, Message, Setting};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

/// Returns a case-insensitive parser for `choices`, each of which is a name, its value and its help
/// text.
pub fn build_choice_parser<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&'static str, T, &'static str)],
) -> impl TypedValueParser<Value = T> {
    let values = choices.iter().map(|&(name, _, help)| PossibleValue::new(name).help(help));
    PossibleValuesParser::new(values).try_map(|name| {
        let found = choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(&name));
        found.map(|choice| choice.1).ok_or("not one of the choices")
    })
}

pub fn build_kind_parser() -> impl TypedValueParser<Value = Kind> {
    build_choice_parser(&[
        ("signed", Kind::Signed, "Integers from ±1 to ±9"),
        ("positive", Kind::Positive, "Integers from 1 to 9, so that the terms are correlated"),
        ("gaussian", Kind::Gaussian, "Normal numbers, rounded to three decimal places"),
        (
            "orthonormal",
            Kind::Orthonormal,
            "The paper's case: rational orthonormal vectors, and weights 1, 2, …",
        ),
    ])
}

pub fn parse_claim(text: &str) -> Result<Claim, String> {
    text.to_lowercase().try_into()
}

/// A message with its settings as flags: `TimeLimit` is `--time-limit`.
pub fn format_with_flags(message: &Message) -> String {
    let to_kebab_case = |letter: char| {
        if letter.is_uppercase() { format!("-{}", letter.to_lowercase()) } else { letter.into() }
    };
    message.format_text(|setting: Setting| {
        format!("-{}", format!("{setting:?}").chars().map(to_kebab_case).collect::<String>())
    })
}
