//! Formulas and sentences as plain text or as LaTeX, in lines that fit a page.

use crate::model::Rational;
use crate::report::names::format_latex_names;
use crate::syntax::{Expression, Operation, build_empty_context};
use itertools::Itertools;
use num_traits::{One, Signed};
use soscert_verifier::format::{Sign, Written};

/// The most characters in a line of text, or of LaTeX source.
const TEXT_WIDTH: usize = 100;
/// The width of a displayed line of LaTeX in tenths of a letter, for the article class at 10 pt.
const LATEX_WIDTH: usize = 560;

/// The notation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wording {
    /// Plain text, with formulas as the .sos language has them.
    Text,
    /// A LaTeX fragment that needs only amsmath.
    Latex,
}

/// Returns about how wide LaTeX sets `source`, in tenths of a letter.
fn measure_latex(source: &str) -> usize {
    let (mut width, mut rest) = (0, source);
    while let Some(character) = rest.chars().next() {
        rest = &rest[character.len_utf8()..];
        width += match character {
            '\\' if let Some(arguments) = rest.strip_prefix("frac") => {
                let (above, others) = split_group(arguments);
                let (below, others) = split_group(others);
                rest = others;
                measure_latex(above).max(measure_latex(below)) + 4
            }
            '\\' => {
                rest = rest.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
                12
            }
            '+' | '-' | '=' | '>' | '<' => 24,
            '{' | '}' | ' ' => 0,
            '^' | '_' => continue,
            '(' | ')' => 8,
            _ => 10,
        };
    }
    width
}

/// Splits `source` after the braces that it begins with.
fn split_group(source: &str) -> (&str, &str) {
    let mut depth = 0;
    let is_last = |character: char| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0
    };
    source.split_at(source.find(is_last).map_or(source.len(), |index| index + 1))
}

pub struct Notation {
    wording: Wording,
    /// A statement with the names of the variables, which prints expressions as text.
    context: Written,
    latex_names: Vec<String>,
}

impl Notation {
    pub fn new(wording: Wording, names: &[String]) -> Self {
        let latex_names =
            if wording == Wording::Latex { format_latex_names(names) } else { Vec::new() };
        Self { wording, context: build_empty_context(names), latex_names }
    }

    pub fn select<T>(&self, text: T, latex: T) -> T {
        if self.wording == Wording::Text { text } else { latex }
    }

    fn format_latex_number(value: &Rational) -> String {
        let sign = if value.is_negative() { "-" } else { "" };
        match value.is_integer() {
            true => value.to_string(),
            false => format!("{sign}\\frac{{{}}}{{{}}}", value.numer().abs(), value.denom()),
        }
    }

    /// Formats `operand` of a product or, with `is_base`, of a power.
    fn format_latex_operand(&self, operand: &Expression, is_base: bool) -> String {
        let text = self.format_latex(operand);
        let needs_brackets = match &operand.operation {
            Operation::Sum | Operation::Negative => true,
            Operation::Number(value) => value.is_negative() || (is_base && !value.is_integer()),
            Operation::Quotient => is_base || !text.starts_with("\\frac"),
            Operation::Product | Operation::Power(_) => is_base || text.starts_with('-'),
            _ => false,
        };
        if needs_brackets { format!("({text})") } else { text }
    }

    fn format_latex_product(&self, operands: &[Expression]) -> String {
        let mut text = String::new();
        for factor in operands.iter().map(|operand| self.format_latex_operand(operand, false)) {
            // Two numbers in a row would read as one, or as a mixed fraction.
            let is_number = factor.starts_with(|first: char| first.is_ascii_digit())
                || factor.starts_with("\\frac");
            text += if text.is_empty() {
                ""
            } else if is_number {
                " \\cdot "
            } else {
                " "
            };
            text += &factor;
        }
        text
    }

    /// A fraction cannot be broken across lines, so a long one is written with a slash.
    fn format_latex_quotient(&self, dividend: &Expression, divisor: &Expression) -> String {
        let [above, below] = [dividend, divisor].map(|part| self.format_latex(part));
        match [&above, &below].map(|part| measure_latex(part) + 60 <= LATEX_WIDTH) {
            [true, true] => format!("\\frac{{{above}}}{{{below}}}"),
            [false, true] => format!(
                "\\frac{{1}}{{{below}}} \\cdot {}",
                self.format_latex_operand(dividend, false)
            ),
            _ => format!(
                "{} / {}",
                self.format_latex_operand(dividend, false),
                self.format_latex_operand(divisor, true)
            ),
        }
    }

    fn format_latex(&self, expression: &Expression) -> String {
        let format_list =
            || expression.operands.iter().map(|operand| self.format_latex(operand)).join(", ");
        match (&expression.operation, &expression.operands[..]) {
            (Operation::Number(value), _) => Self::format_latex_number(value),
            (Operation::Variable(variable), _) => self.latex_names[*variable].clone(),
            (Operation::Sum, terms) => {
                let format_term =
                    |(index, term): (usize, &Expression)| match self.format_latex(term) {
                        text if index == 0 => text,
                        text if term.operation == Operation::Sum => format!("+ ({text})"),
                        text => text
                            .strip_prefix('-')
                            .map_or(format!("+ {text}"), |rest| format!("- {rest}")),
                    };
                terms.iter().enumerate().map(format_term).join(" ")
            }
            (Operation::Product, factors) => self.format_latex_product(factors),
            (Operation::Negative, [operand]) => {
                format!("-{}", self.format_latex_operand(operand, false))
            }
            (Operation::Quotient, [dividend, divisor]) => {
                self.format_latex_quotient(dividend, divisor)
            }
            (Operation::Power(exponent), _)
                if exponent.numer().is_one() && !exponent.is_integer() =>
            {
                let index = Some(exponent.denom()).filter(|&index| *index != 2.into());
                format!(
                    "\\sqrt{}{{{}}}",
                    index.map_or(String::new(), |index| format!("[{index}]")),
                    format_list()
                )
            }
            (Operation::Power(exponent), [base]) => {
                format!("{}^{{{exponent}}}", self.format_latex_operand(base, true))
            }
            (Operation::Abs, _) => format!("\\lvert {} \\rvert", format_list()),
            (operation, _) => {
                format!(
                    "\\{}({})",
                    if *operation == Operation::Min { "min" } else { "max" },
                    format_list()
                )
            }
        }
    }

    pub fn format_expression(&self, expression: &Expression) -> String {
        match self.wording {
            Wording::Text => self.context.format_expression(&expression.to_nodes()),
            Wording::Latex => self.format_latex(expression),
        }
    }

    pub fn format_sign(&self, sign: Sign) -> String {
        let latex = match sign {
            Sign::AtLeast => "\\ge",
            Sign::AtMost => "\\le",
            Sign::Unequal => "\\ne",
            Sign::Above | Sign::Below | Sign::Equal => return sign.to_string(),
        };
        self.select(sign.to_string(), latex.into())
    }

    /// Returns `formula` as part of a sentence.
    pub fn format_inline(&self, formula: &str) -> String {
        self.select(formula.into(), format!("${formula}$"))
    }

    /// Returns the name of a lemma or a label as part of a sentence.
    pub fn format_label(&self, name: &str) -> String {
        self.select(name.into(), crate::report::names::format_latex_label(name))
    }

    /// Returns `sentence` in lines at this `depth`.
    pub fn format_prose(&self, sentence: &str, depth: usize) -> Vec<String> {
        let indent = " ".repeat(2 * depth * self.select(1, 0));
        let mut lines = vec![indent.clone()];
        for (index, word) in sentence.split(' ').enumerate() {
            match lines.last_mut() {
                Some(line) if index == 0 => *line += word,
                Some(line) if line.chars().count() + word.chars().count() < TEXT_WIDTH => {
                    *line += &format!(" {word}")
                }
                _ => lines.push(format!("{indent}{}{word}", self.select("  ", ""))),
            }
        }
        lines
    }

    /// Returns the offsets in `formula` before which a line may break, each with how many brackets
    /// are open there. A break inside a product counts as deeper.
    fn list_breaks(&self, formula: &str) -> Vec<(usize, usize)> {
        let (mut breaks, mut depth, mut brace_depth) = (Vec::new(), 0, 0);
        for (offset, character) in formula.char_indices() {
            depth = depth + usize::from(character == '(') - usize::from(character == ')');
            brace_depth =
                brace_depth + usize::from(character == '{') - usize::from(character == '}');
            let rest = &formula[offset..];
            let starts_with = |signs: &[&str]| signs.iter().any(|sign| rest.starts_with(sign));
            let is_relation =
                starts_with(&[" = ", " >", " <", " != ", " \\ge ", " \\le ", " \\ne "]);
            let level = match () {
                () if brace_depth > 0 => continue,
                () if is_relation => 0,
                () if starts_with(&[" + ", " - "]) => 2 * depth + 1,
                () if starts_with(self.select(&["*(", "/("], &[" (", " / ", " \\cdot "])) => {
                    2 * depth + 2
                }
                () => continue,
            };
            breaks.push((offset, level));
        }
        breaks
    }

    /// Splits `formula` into pieces of at most `width`. Each ends at the outermost break in the
    /// second half of its line, or at a relation after its first fifth.
    fn break_formula<'f>(&self, formula: &'f str, width: usize) -> Vec<&'f str> {
        let measure = |text: &str| {
            self.select(text.chars().count(), 0).max(self.select(0, measure_latex(text)))
        };
        let (mut pieces, mut start, mut used) = (Vec::new(), 0, 0);
        let mut candidates: Vec<(usize, usize, usize)> = Vec::new();
        let mut previous = 0;
        for (offset, level) in self.list_breaks(formula).into_iter().chain([(formula.len(), 0)]) {
            used += measure(&formula[std::mem::replace(&mut previous, offset)..offset]);
            let rank = |&&(_, level, before): &&(usize, usize, usize)| {
                (if level == 0 { 5 } else { 2 } * before < width, level, usize::MAX - before)
            };
            while used > width
                && let Some(&(end, _, before)) = candidates.iter().min_by_key(rank)
            {
                pieces.push(formula[std::mem::replace(&mut start, end)..end].trim_start());
                used -= before;
                candidates.retain(|candidate| candidate.0 > end);
                candidates.iter_mut().for_each(|candidate| candidate.2 -= before);
            }
            candidates.push((offset, level, used));
        }
        pieces.push(formula[start..].trim_start());
        pieces
    }

    /// Returns `formula` set apart, in lines at this `depth`, with the number `tag` if there is one.
    pub fn format_display(&self, formula: &str, tag: Option<&str>, depth: usize) -> Vec<String> {
        let indent = 2 * depth + 4;
        let tagged =
            |tag| self.select(format!("({tag}) {formula}"), format!("{formula} \\tag{{{tag}}}"));
        let formula = &tag.map_or(formula.into(), tagged);
        let pieces = self.break_formula(
            formula,
            self.select(TEXT_WIDTH.saturating_sub(indent + 2).max(TEXT_WIDTH / 2), LATEX_WIDTH),
        );
        match (self.wording, &pieces[..]) {
            (Wording::Text, _) => {
                let format_line = |(index, piece)| {
                    format!("{:1$}{piece}", "", indent + 2 * usize::from(index > 0))
                };
                pieces.iter().enumerate().map(format_line).collect()
            }
            (Wording::Latex, [only]) => vec![format!("\\[ {only} \\]")],
            (Wording::Latex, _) => {
                let body = pieces.iter().map(|piece| {
                    piece
                        .strip_prefix('(')
                        .map_or(piece.to_string(), |rest| format!("\\cdot ({rest}"))
                });
                let rows = [pieces[0].to_string()]
                    .into_iter()
                    .chain(body.skip(1))
                    .join(" \\\\\n&\\quad {}");
                format!("{{\\allowdisplaybreaks\\begin{{align*}} &{rows} \\end{{align*}}}}")
                    .lines()
                    .map(String::from)
                    .collect()
            }
        }
    }
}
