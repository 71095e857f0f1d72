//! The names of variables, as a reader sees them.

use soscert_verifier::algebra::HOMOGLYPHS;

/// The names of α to ω.
#[rustfmt::skip]
const GREEK: [&str; 25] = [
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu", "nu", "xi",
    "omicron", "pi", "rho", "varsigma", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega",
];

/// The name of a Greek letter, with a capital for a capital.
pub fn get_greek_name(letter: char) -> Option<String> {
    let small = GREEK.get((letter.to_lowercase().next()? as usize).checked_sub('α' as usize)?)?;
    Some(if letter.is_uppercase() {
        small[..1].to_uppercase() + &small[1..]
    } else {
        small.to_string()
    })
}

/// A name's first letter, which may be a Greek one spelled out, and the rest of it.
pub fn split_first_letter(name: &str) -> Option<(char, &str)> {
    let letters =
        name.find(|character: char| !character.is_ascii_alphabetic()).unwrap_or(name.len());
    let spelled = ('Α'..='ω')
        .find(|&letter| letters > 1 && get_greek_name(letter).as_deref() == Some(&name[..letters]));
    let written = name.chars().next().filter(|letter| letter.is_alphabetic());
    spelled
        .map(|letter| (letter, &name[letters..]))
        .or(written.map(|letter| (letter, &name[letter.len_utf8()..])))
}

/// What two names have in common if a reader could take one for the other, as `x1`, `x_1` and `x₁`,
/// or `alpha` and `α`.
pub fn normalise_confusables(name: &str) -> String {
    let (first, rest) =
        split_first_letter(name).map_or((None, name), |(first, rest)| (Some(first), rest));
    let plain = |character: char| match character {
        '₀'..='₉' => char::from_digit(u32::from(character) - u32::from('₀'), 10),
        '_' => None,
        _ => Some(
            HOMOGLYPHS
                .iter()
                .find(|(greek, _)| *greek == character)
                .map_or(character, |&(_, latin)| latin),
        ),
    };
    first.into_iter().chain(rest.chars()).filter_map(plain).collect()
}
