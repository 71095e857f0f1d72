//! Text that a mathematician could read in another way than the parser would. Each refusal shows
//! the fix.
//!
//! These are the ambiguities that can be seen in the tokens, or in the names. The parser has those
//! that depend on a value.

use super::tokens::{Kind, SyntaxError, Token, is_keyword, is_membership};
use crate::model::names::{normalise_confusables, split_first_letter};
use itertools::Itertools;
use num_traits::One;
use std::collections::HashSet;

fn check_brackets(tokens: &[Token]) -> Result<(), SyntaxError> {
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let is_interval = index > 0 && is_membership(tokens, index - 1);
        match (token.text, open.last()) {
            // An interval may be open at one end.
            ("(" | "[", _) if is_interval => open.push("interval"),
            (")" | "]", Some(&"interval")) => _ = open.pop(),
            ("(" | "[" | "{", _) => open.push(token.text),
            (")", Some(&"(")) | ("]", Some(&"[")) | ("}", Some(&"{")) => _ = open.pop(),
            (")" | "]" | "}", Some(other)) => {
                return Err((
                    token.position,
                    format!("this bracket does not match the {other} that it closes"),
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

/// The variable that a numeral such as 2e-1 or 2e1 could be taken to multiply. Nobody writes 1e for
/// e.
fn find_exponent_variable(numeral: &str, names: &HashSet<&str>) -> Option<String> {
    let (mantissa, exponent) = numeral.split_at(numeral.find(['e', 'E'])?);
    let name = exponent.split(['+', '-']).next()?;
    let is_sibling = |other: &&str| {
        name.len() > 1
            && other.strip_prefix(&name[..1]).is_some_and(|index| index.parse::<u32>().is_ok())
    };
    (mantissa != "1" && (names.contains(name) || names.iter().any(is_sibling))).then(|| name.into())
}

/// Whether a number in brackets stands apart at the start or the end of a statement, as the (3) of
/// a formula does.
fn is_label(before: Option<&Token>, tokens: &[Token], next: &Kind) -> bool {
    let follows_factor = before.is_some_and(|before| {
        matches!(before.kind, Kind::Name(_) | Kind::Number(_) | Kind::Sign(")"))
    });
    let begins = before.is_none_or(|before| before.kind == Kind::End || is_keyword(before.text));
    match begins {
        true => !tokens[3].is_joined && matches!(next, Kind::Name(_) | Kind::Sign("(")),
        false => {
            follows_factor
                && !tokens[0].is_joined
                && matches!(next, Kind::End | Kind::Sign("," | "|-"))
        }
    }
}

/// Whether an exponent that begins with `tokens` is 1 or has a sign, and is divided by a number.
/// Nobody writes x^1 for x.
fn may_begin_root(tokens: &[Token]) -> bool {
    let sign_count =
        tokens.iter().take_while(|token| matches!(token.kind, Kind::Sign("+" | "-"))).count();
    let kinds = tokens[sign_count..].iter().take(5).map(|token| &token.kind).collect_vec();
    let [Kind::Number(numerator), Kind::Sign("/"), divisor @ ..] = &kinds[..] else { return false };
    let is_number = matches!(
        divisor,
        [Kind::Number(_), ..] | [Kind::Sign("("), Kind::Number(_), Kind::Sign(")")]
    );
    is_number && (sign_count > 0 || (numerator.is_one() && tokens[0].text.is_ascii()))
}

/// The ambiguity in the tokens from `tokens[0]` on, which follows `before`.
fn find_ambiguity_at(
    before: Option<&Token>,
    tokens: &[Token],
    [names, lemmas]: &[HashSet<&str>; 2],
) -> Option<String> {
    let token = tokens.first()?;
    let kinds = tokens.iter().take(4).map(|token| &token.kind).collect_vec();
    let follows =
        |test: fn(&Token) -> bool| before.is_some_and(|before| token.is_joined && test(before));
    let is_by = token.text.eq_ignore_ascii_case("by");
    Some(match (token.text, &kinds[..]) {
        (_, [Kind::Name(name), ..])
            if name.starts_with('_') && follows(|before| matches!(before.kind, Kind::Number(_))) =>
        {
            "write a number with no _ in it, or put * before the name".into()
        }
        _ if is_by && follows(|_| true) => {
            "`by` begins a proof; put a blank before it, or write b*y for the product".into()
        }
        (_, [_, Kind::Sign("+" | "-"), ..]) if is_by && names.contains("b") && names.contains("y") => {
            "`by` begins a proof; put another term first, or write b*y for the product".into()
        }
        _ if before.is_some_and(|before| token.is_index_bracket(before) && before.text != "]") => {
            return None;
        }
        ("(", [_, Kind::Number(_), Kind::Sign(")"), ..])
            if follows(|before| {
                matches!(before.kind, Kind::Name(_))
                    && split_first_letter(before.text).is_some_and(|(_, rest)| rest.is_empty())
            }) && !lemmas.contains(before?.text) =>
        {
            "this may be an index or a factor; write x[1] for a variable, or put * before the bracket".into()
        }
        ("(", [_, Kind::Number(_), Kind::Sign(")"), next]) if is_label(before, tokens, next) => {
            "this may be the number of a formula, or a factor; remove it, or write *".into()
        }
        (numeral, [Kind::Number(_), Kind::Name(_) | Kind::Sign("("), ..])
            if numeral.ends_with('.') && !tokens[1].is_joined =>
        {
            "this may be the number of an item, or a factor; remove it, or write *".into()
        }
        ("[" | "{", [_, Kind::Name(name), Kind::Sign(")"), ..])
            if before.is_none_or(|before| before.kind != Kind::Sign("^") && !token.is_index_bracket(before)) =>
        {
            format!(
                "this may be the whole or the fractional part of {name}, which the language does not have; leave out the brackets if it is not"
            )
        }
        ("0", [_, Kind::Sign("*"), Kind::Number(_), ..]) if tokens[1].text == "·" => {
            "write a decimal with a full stop, or a product with *".into()
        }
        (_, [Kind::Sign("^"), ..]) if may_begin_root(&tokens[1..]) => {
            "this may be a root or a quotient; write ^(1/2) or ^(-1/2) for a root, or put the power in brackets".into()
        }
        (numeral, [Kind::Number(_), ..]) => {
            let name = find_exponent_variable(numeral, names)?;
            format!("this may be a power of ten or a multiple of the variable {name}; write *10^ or *{name}")
        }
        _ => return None,
    })
}

/// Fails at the first ambiguity in `tokens`.
pub fn check_tokens(tokens: &[Token]) -> Result<(), SyntaxError> {
    check_brackets(tokens)?;
    reject_types(tokens)?;
    let names = tokens
        .iter()
        .filter_map(
            |token| if let Kind::Name(name) = &token.kind { Some(name.as_str()) } else { None },
        )
        .collect();
    let headings =
        tokens.array_windows().filter(|[keyword, _]| keyword.text.eq_ignore_ascii_case("lemma"));
    let names = [names, headings.map(|[_, name]| name.text).collect()];
    let find_ambiguity = |index: usize| {
        Some((
            tokens[index].position,
            find_ambiguity_at(tokens[..index].last(), &tokens[index..], &names)?,
        ))
    };
    (0..tokens.len()).find_map(find_ambiguity).map_or(Ok(()), Err)
}

/// Words by which other languages give variables a type or a domain.
const TYPE_WORDS: &str = "in int ints integer integers nat natural naturals real reals complex rational rationals bool boolean binary float double \
    positive negative nonnegative nonpositive nonzero are is be as of such that with where";

/// Fails at a word of a `vars` line that stands nowhere else and reads as a type, as in
/// `vars int n` or `vars n in Z`.
fn reject_types(tokens: &[Token]) -> Result<(), SyntaxError> {
    let statements = || tokens.split(|token| token.kind == Kind::End);
    let is_declaration = |statement: &&[Token]| {
        statement.first().is_some_and(|first| first.text.eq_ignore_ascii_case("vars"))
    };
    let used: HashSet<&str> = statements()
        .filter(|statement| !is_declaration(statement))
        .flat_map(|statement| {
            statement.iter().enumerate().filter(|&(index, _)| !is_membership(statement, index))
        })
        .map(|(_, token)| token.text)
        .collect();
    let is_type = |token: &&Token| {
        !used.contains(token.text)
            && TYPE_WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(token.text))
    };
    let declared = statements().filter(is_declaration).flatten();
    declared.take_while(|token| !token.text.eq_ignore_ascii_case("for")).find(is_type).map_or(Ok(()), |token| {
        let cause = format!("`{}` would be a variable: `vars` lists only names, and each ranges over all real numbers; state a domain with `assume`", token.text);
        Err((token.position, cause))
    })
}

/// Whether a name is one letter with an index or primes, as `x`, `x1`, `x_max`, `alpha_2` and `x'`
/// are.
fn is_one_letter(name: &str) -> bool {
    let Some((_, rest)) = split_first_letter(name.trim_end_matches('\'')) else { return false };
    let is_number =
        |text: &str| text.chars().all(|character| character.is_numeric() || character == '\'');
    match rest.split_once('_') {
        None => is_number(rest),
        Some((before, index)) => {
            let is_numbered = index.split('_').all(|part| !part.is_empty() && is_number(part));
            // Two letters may be an index and a factor, as in a_nx. Three or more are a word, as in
            // x_max.
            let letters = index.chars().take_while(|letter| letter.is_alphabetic()).count();
            let is_word = (letters == 1 || letters > 2)
                && is_number(index.trim_start_matches(char::is_alphabetic));
            is_number(before) && (is_numbered || is_word)
        }
    }
}

/// Whether a name is several of the other names in a row.
fn is_product(name: &str, variables: &[String]) -> bool {
    // These are the lengths of the prefixes that are.
    let mut ends = vec![0];
    for end in 1..=name.len() {
        let is_other = |&start: &usize| {
            name.get(start..end)
                .is_some_and(|part| part != name && variables.iter().any(|other| other == part))
        };
        ends.extend(ends.iter().any(is_other).then_some(end));
    }
    ends.contains(&name.len())
}

/// The ambiguity of a variable that no `vars` line lists, among the variables of its statement.
pub fn find_name_ambiguity(name: &str, variables: &[String]) -> Option<String> {
    let declare =
        format!("list the variables first, as in `vars {}`", variables.iter().take(12).join(" "));
    if !is_one_letter(name) || is_product(name, variables) {
        let star = |(before, letter): (char, char)| {
            format!(
                "{}{letter}",
                if letter.is_alphabetic() && !"_ ".contains(before) { "*" } else { "" }
            )
        };
        let product = std::iter::once(' ').chain(name.chars()).tuple_windows().map(star).join("");
        return Some(format!(
            "{name} may be a product or a variable of its own; write {product}, or {declare}"
        ));
    }
    let normalised = normalise_confusables(name);
    if let Some(other) =
        variables.iter().find(|other| *other != name && normalise_confusables(other) == normalised)
    {
        let [name, other] = [name, other].map(str::escape_default);
        return Some(format!(
            "{name} and {other} may be one variable; spell them alike, or {declare}"
        ));
    }
    // A power that has lost its superscript, as in text pasted from a page.
    let base = name
        .strip_suffix(|digit| ('2'..='9').contains(&digit))
        .filter(|base| variables.iter().any(|other| other == base))?;
    let is_numbered =
        variables.iter().any(|other| matches!(other.strip_prefix(base), Some("0" | "1")));
    (!is_numbered).then(|| {
        format!(
            "{name} may be a power of {base} or a variable of its own; write {base}^{}, or {declare}",
            &name[base.len()..]
        )
    })
}
