//! Writing names so that no two look alike.

use crate::model::names::{get_greek_name, normalise_confusables};
use itertools::Itertools;
use soscert_verifier::algebra::HOMOGLYPHS;

/// The stem of the names `p0`, `p1`, …: the letter, or `#` and the letter if a variable is
/// confusable with one of them.
pub fn choose_unused_prefix(letter: char, variables: &[String]) -> String {
    let is_numbered = |name: &String| {
        normalise_confusables(name)
            .strip_prefix(letter)
            .is_some_and(|rest| rest.parse::<usize>().is_ok())
    };
    format!("{}{letter}", if variables.iter().any(is_numbered) { "#" } else { "" })
}

fn format_latex_letter(letter: char) -> String {
    match (letter, get_greek_name(letter)) {
        ('_' | '#', _) => format!("\\{letter}"),
        ('₀'..='₉', _) => format!("{{}}_{{{}}}", u32::from(letter) - u32::from('₀')),
        (_, Some(name)) if HOMOGLYPHS.iter().any(|&(greek, _)| greek == letter) => {
            format!("\\text{{[{name}]}}")
        }
        (_, Some(name)) => format!("{{\\{name}}}"),
        _ if letter.is_ascii() => letter.into(),
        _ => format!("\\text{{[U+{:04X}]}}", u32::from(letter)),
    }
}

/// The name of a lemma or a label in LaTeX's text mode.
pub fn format_latex_label(name: &str) -> String {
    let format_letter = |letter: char| match format_latex_letter(letter) {
        text if letter.is_ascii() => text,
        text => format!("${text}$"),
    };
    name.chars().map(format_letter).join("")
}

/// The names in LaTeX. One letter with numbers gets a subscript, unless two names would then be
/// the same.
pub fn format_latex_names(names: &[String]) -> Vec<String> {
    let with_subscript = |name: &String| {
        let letter = name.chars().next().filter(|letter| letter.is_alphabetic())?;
        let rest = &name[letter.len_utf8()..];
        let indices =
            rest.trim_start_matches('_').split('_').map(normalise_confusables).collect_vec();
        let is_index = |digits: &String| digits.chars().all(|digit| digit.is_ascii_digit());
        let digits = indices.iter().all(is_index).then(|| indices.join(","))?;
        match (rest, digits.as_str()) {
            ("", _) => Some(format_latex_letter(letter)),
            (_, "") => None,
            _ => Some(format!("{}_{{{digits}}}", format_latex_letter(letter))),
        }
    };
    let occurrence_counts = names.iter().map(with_subscript).counts();
    let as_typed = |name: &String| {
        format!("{{\\mathtt{{{}}}}}", name.chars().map(format_latex_letter).join(""))
    };
    names
        .iter()
        .map(|name| {
            with_subscript(name)
                .filter(|text| occurrence_counts[&Some(text.clone())] == 1)
                .unwrap_or_else(|| as_typed(name))
        })
        .collect()
}
