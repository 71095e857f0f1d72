//! The words and signs of the .sos language.

use crate::exact::numeral::{DecimalMark, parse};
use crate::model::Rational;
use soscert_verifier::algebra::is_name_character;

/// The text of a comma between two instances, and of the bracket that closes a list of them.
pub const INSTANCE_SEPARATOR: &str = "for";

pub const KEYWORDS: [&str; 11] = [
    "vars", "assume", "prove", "minimize", "minimise", "lemma", "end", "have", "use", "by", "false",
];

pub fn is_keyword(word: &str) -> bool {
    KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Number(Rational),
    Name(String),
    /// A sign, in its plain spelling.
    Sign(&'static str),
    /// The path that follows `import`.
    Path(String),
    /// The end of a statement.
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Its line and column, counted from 1.
    pub position: [usize; 2],
    /// How it is written.
    pub text: &'a str,
    /// Whether it follows the token before it with no blank between them.
    pub is_joined: bool,
}

impl Token<'_> {
    /// Returns 1 for an opening bracket, −1 for a closing one, and otherwise 0.
    pub fn get_depth_change(&self) -> i64 {
        i64::from(self.kind == Kind::Sign("(")) - i64::from(self.kind == Kind::Sign(")"))
    }

    /// Whether it opens an index of the token `before` it, as in `x[i]`, `x[i][j]` and `x_{i}`.
    pub fn is_index_bracket(&self, before: &Token) -> bool {
        let is_indexable = match &before.kind {
            Kind::Name(name) => !is_keyword(name) && !name.eq_ignore_ascii_case("in"),
            _ => before.text == "]",
        };
        self.is_joined
            && is_indexable
            && self.text == if before.text.ends_with('_') { "{" } else { "[" }
    }
}

/// Whether `tokens[index]` is the word `in` after an operand, and so no variable.
pub fn is_membership(tokens: &[Token], index: usize) -> bool {
    let is_operand = |before: &Token| match &before.kind {
        Kind::Name(name) => !is_keyword(name),
        kind => matches!(kind, Kind::Number(_) | Kind::Sign(")")),
    };
    matches!(&tokens[index].kind, Kind::Name(name) if name.eq_ignore_ascii_case("in"))
        && tokens[..index].last().is_some_and(is_operand)
}

/// The line and column of an error, and its cause.
pub type SyntaxError = ([usize; 2], String);

/// Each spelling of a sign, longest first, with the plain one.
#[rustfmt::skip]
const SIGNS: [(&str, &str); 49] = [
    ("..", ".."), ("==>", "|-"), ("**", "^"), (">=", ">="), ("<=", "<="), ("==", "="), ("!=", "!="), ("<>", "!="), ("|-", "|-"),
    ("->", "|-"), ("&&", ","), ("||", "or"), ("\\/", "or"), ("∨", "or"), ("√", "√"), ("/\\", ","), ("≥", ">="), ("⩾", ">="), ("≤", "<="), ("⩽", "<="), ("≠", "!="), ("⊢", "|-"),
    ("→", "|-"), ("⇒", "|-"), ("∧", ","), ("−", "-"), ("–", "-"), ("·", "*"), ("⋅", "*"), ("×", "*"), ("÷", "/"), (">", ">"),
    ("<", "<"), ("=", "="), ("+", "+"), ("-", "-"), ("*", "*"), ("/", "/"), ("^", "^"), ("(", "("), ("[", "("), ("{", "("),
    (")", ")"), ("]", ")"), ("}", ")"), (",", ","), (":", ":"), ("&", ","), (";", ";"),
];
/// The LaTeX commands that are signs. Those that only size a bracket have none.
#[rustfmt::skip]
const COMMANDS: [(&str, &str); 17] = [
    ("ge", ">="), ("geq", ">="), ("geqslant", ">="), ("le", "<="), ("leq", "<="), ("leqslant", "<="), ("gt", ">"),
    ("lt", "<"), ("ne", "!="), ("neq", "!="), ("cdot", "*"), ("times", "*"), ("implies", "|-"), ("land", ","), ("lor", "or"),
    ("left", ""), ("right", ""),
];
const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";

fn take_digits(text: &str) -> &str {
    text.split(|character: char| !character.is_ascii_digit()).next().unwrap_or("")
}

/// The length in bytes of the numeral that the text begins with.
fn measure_numeral(text: &str) -> usize {
    let digits = |text: &str| take_digits(text).len();
    let mantissa = text.len()
        - text
            .trim_start_matches(|character: char| character.is_ascii_digit() || character == '.')
            .len();
    // In 1..4 the points are a sign.
    let mantissa = text[..mantissa].find("..").unwrap_or(mantissa);
    let exponent = text[mantissa..]
        .strip_prefix(['e', 'E'])
        .map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
    exponent
        .filter(|rest| digits(rest) > 0 && mantissa > 0)
        .map_or(mantissa, |rest| text.len() - rest.len() + digits(rest))
}

/// The tokens that the text begins with, and their length in bytes.
fn scan_token(text: &str) -> Result<(Vec<Kind>, usize), String> {
    let run =
        |test: &dyn Fn(char) -> bool| &text[..text.len() - text.trim_start_matches(test).len()];
    let number = |digits: &str| parse(digits, DecimalMark::Point).map(Kind::Number);
    if let Some((spelling, sign)) = SIGNS.iter().find(|(spelling, _)| text.starts_with(spelling)) {
        return Ok((vec![if *sign == ";" { Kind::End } else { Kind::Sign(sign) }], spelling.len()));
    }
    let is_membership = |spelling: &&str| {
        text.strip_prefix(spelling)
            .is_some_and(|rest| *spelling == "∈" || !rest.starts_with(is_name_character))
    };
    if let Some(spelling) = ["∈", "\\in"].into_iter().find(is_membership) {
        return Ok((vec![Kind::Name("in".into())], spelling.len()));
    }
    if let Some(rest) = text.strip_prefix('\\') {
        let word =
            rest.split(|character: char| !character.is_ascii_alphabetic()).next().unwrap_or("");
        let (_, sign) = COMMANDS.iter().find(|(command, _)| *command == word).ok_or_else(|| {
            format!(
                "\\{word} is not part of the language; write a Greek letter with no backslash, and a fraction with /"
            )
        })?;
        return Ok((
            Vec::from_iter((!sign.is_empty()).then_some(Kind::Sign(sign))),
            1 + word.len(),
        ));
    }
    match (
        measure_numeral(text),
        run(&is_name_character),
        run(&|character| SUPERSCRIPTS.contains(character)),
    ) {
        (0, "", "") if text.starts_with('|') => {
            Err("bars can pair up in several ways; write abs(x) for an absolute value".into())
        }
        (0, "", "") => Err(format!(
            "the character {:?} has no meaning here",
            text.chars().next().unwrap_or(' ')
        )),
        (0, "", raised) => {
            let digits: String = raised
                .chars()
                .filter_map(|digit| {
                    char::from_digit(
                        SUPERSCRIPTS.chars().position(|other| other == digit)? as u32,
                        10,
                    )
                })
                .collect();
            Ok((vec![Kind::Sign("^"), number(&digits)?], raised.len()))
        }
        (0, name, _) if name.eq_ignore_ascii_case("and") => Ok((vec![Kind::Sign(",")], name.len())),
        (0, name, _) if name.eq_ignore_ascii_case("or") => Ok((vec![Kind::Sign("or")], name.len())),
        (0, name, _) => {
            // x[1] and x_{1} are the variable x_1, and not products.
            let [open, close] = if name.ends_with('_') { ['{', '}'] } else { ['[', ']'] };
            let index = text[name.len()..].strip_prefix(open).and_then(|rest| {
                rest.strip_prefix(take_digits(rest))?.starts_with(close).then(|| take_digits(rest))
            });
            Ok(match index.filter(|index| !index.is_empty()) {
                Some(index) => (
                    vec![Kind::Name(format!("{}_{index}", name.trim_end_matches('_')))],
                    name.len() + index.len() + 2,
                ),
                None => (vec![Kind::Name(name.into())], name.len()),
            })
        }
        (length, ..) => Ok((vec![number(&text[..length])?], length)),
    }
}

pub fn is_comparison(kind: &Kind) -> bool {
    matches!(kind, Kind::Sign(">=" | ">" | "<=" | "<" | "=" | "!=" | "in"))
}

/// The path of a .sos file that `text` begins with, in quotes or not, and its length in bytes.
fn scan_path(text: &str) -> Option<(Vec<Kind>, usize)> {
    let (path, length) = match text.strip_prefix('"') {
        Some(rest) => rest.split_once('"').map(|(path, _)| (path, path.len() + 2))?,
        None => text.split([' ', '\t', ';']).next().map(|path| (path, path.len()))?,
    };
    path.to_lowercase().ends_with(".sos").then(|| (vec![Kind::Path(path.into())], length))
}

fn tokenise_line(line: usize, content: &str) -> Result<Vec<Token<'_>>, SyntaxError> {
    let mut is_joined = false;
    let mut rest = content.split('#').next().unwrap_or("");
    let mut column = 1;
    let mut tokens = Vec::new();
    while let Some(character) = rest.chars().next() {
        let (kinds, length) = if character.is_whitespace() {
            (Vec::new(), character.len_utf8())
        } else if tokens.last().is_some_and(|last: &Token| last.text.eq_ignore_ascii_case("import"))
        {
            let cause = "`import` takes the path of a .sos file";
            scan_path(rest).ok_or(([line, column], cause.into()))?
        } else {
            scan_token(rest).map_err(|cause| ([line, column], cause))?
        };
        let text = &rest[..length];
        tokens.extend(kinds.into_iter().map(|kind| Token {
            kind,
            position: [line, column],
            text,
            is_joined,
        }));
        is_joined = !character.is_whitespace();
        column += rest[..length].chars().count();
        rest = &rest[length..];
    }
    Ok(tokens)
}

/// All tokens. A line break ends a statement unless a bracket is open, or an operator stands on
/// either side of it.
pub fn tokenise(text: &str) -> Result<Vec<Token<'_>>, SyntaxError> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut depth: i64 = 0;
    let mut compared: bool = false;
    let mut end = Token { kind: Kind::End, position: [1, 1], text: "", is_joined: false };
    for (line, content) in (1..).zip(text.lines()) {
        let current_tokens = tokenise_line(line, content)?;
        let Some(first) = current_tokens.first() else { continue };
        let mut line_depth = depth;
        let mut is_outer_comparison = |token: &Token| {
            line_depth += token.get_depth_change();
            line_depth <= 0 && is_comparison(&token.kind)
        };
        let compares = current_tokens.iter().any(&mut is_outer_comparison);
        // A line that begins with a sign and has a comparison of its own is not the rest of an
        // earlier comparison.
        let continues = matches!(first.kind, Kind::Sign(sign) if !(["(", "√"].contains(&sign) || compared && compares && ["+", "-"].contains(&sign)));
        let is_loop = first.text.eq_ignore_ascii_case("for");
        if depth <= 0
            && !continues
            && !is_loop
            && tokens.last().is_some_and(|last| {
                matches!(
                    last.kind,
                    Kind::Number(_) | Kind::Name(_) | Kind::Path(_) | Kind::Sign(")")
                )
            })
        {
            compared = false;
            tokens.push(end.clone());
        }
        depth += current_tokens.iter().map(Token::get_depth_change).sum::<i64>();
        compared = current_tokens.iter().fold(compared, |compared, token| {
            token.kind != Kind::End && (compared || is_comparison(&token.kind))
        });
        end.position =
            [line, content.split('#').next().unwrap_or("").trim_end().chars().count() + 1];
        tokens.extend(current_tokens);
    }
    tokens.push(end);
    Ok(tokens)
}
