//! The lines of a printed proof, before they are put in a notation.

use super::notation::{Notation, Wording};
use super::symbols::{Meaning, Symbols, build_variable};
use crate::syntax::{Comparison, Expression};
use itertools::Itertools;
use soscert_verifier::format::Sign;
use std::collections::BTreeSet;

/// An expression, and further ones that each stand in a relation to the one before.
#[derive(Clone, PartialEq)]
pub struct Formula(pub Expression, pub Vec<(Sign, Expression)>);

impl From<Comparison> for Formula {
    fn from(Comparison { left, sign, right }: Comparison) -> Self {
        Self(left, vec![(sign, right)])
    }
}

#[derive(Clone, PartialEq)]
pub enum Span {
    Words(String),
    /// The name of a lemma, or a label.
    Name(String),
    Bold(Vec<Span>),
    Formula(Formula),
}

impl From<&str> for Span {
    fn from(words: &str) -> Self {
        Self::Words(words.into())
    }
}

impl From<Comparison> for Span {
    fn from(comparison: Comparison) -> Self {
        Self::Formula(comparison.into())
    }
}

impl From<Expression> for Span {
    fn from(expression: Expression) -> Self {
        Self::Formula(Formula(expression, Vec::new()))
    }
}

/// Returns `items` with `separator` between them.
pub fn join_spans(items: impl IntoIterator<Item = Vec<Span>>, separator: &str) -> Vec<Span> {
    Itertools::intersperse(items.into_iter(), vec![separator.into()]).flatten().collect()
}

/// Returns that the variable `symbol` equals `value`.
pub fn equate_symbol(symbol: usize, value: Expression) -> Span {
    Span::Formula(Formula(build_variable(symbol), vec![(Sign::Equal, value)]))
}

enum Content {
    Prose(Vec<Span>),
    /// A formula that is set apart, and its number if it has one.
    Display(Formula, Option<String>),
    /// The word "Proof", and the meaning of each symbol that the page uses.
    Opening,
}

#[derive(Default)]
pub struct Page {
    lines: Vec<(usize, Content)>,
    /// The number of suppositions that the next line stands within.
    pub depth: usize,
}

fn format_formula(Formula(first, rest): &Formula, notation: &Notation) -> String {
    let format_link = |(sign, next): &(Sign, Expression)| {
        format!(" {} {}", notation.format_sign(*sign), notation.format_expression(next))
    };
    notation.format_expression(first) + &rest.iter().map(format_link).join("")
}

fn format_spans(spans: &[Span], notation: &Notation) -> String {
    let format_span = |span: &Span| match span {
        Span::Words(words) => words.clone(),
        Span::Name(name) => notation.format_label(name),
        Span::Bold(inner) => {
            let text = format_spans(inner, notation);
            notation.select(text.clone(), format!("\\textbf{{{text}}}"))
        }
        Span::Formula(formula) => notation.format_inline(&format_formula(formula, notation)),
    };
    spans.iter().map(format_span).join("")
}

impl Page {
    pub fn add_prose(&mut self, spans: Vec<Span>) {
        self.lines.push((self.depth, Content::Prose(spans)));
    }

    /// Adds `spans` to the last line, if that is a sentence at this depth.
    pub fn continue_prose(&mut self, spans: Vec<Span>) {
        match self.lines.last_mut() {
            Some((depth, Content::Prose(last))) if *depth == self.depth => {
                last.extend([" ".into()].into_iter().chain(spans))
            }
            _ => self.add_prose(spans),
        }
    }

    pub fn add_display(&mut self, formula: Formula, tag: Option<String>) {
        self.lines.push((self.depth, Content::Display(formula, tag)));
    }

    pub fn add_opening(&mut self) {
        self.lines.push((self.depth, Content::Opening));
    }

    /// Returns the opening, which defines the symbols in the order in which they were made.
    fn build_opening(&self, symbols: &Symbols) -> Vec<Span> {
        let mut used = BTreeSet::new();
        let formulas = self.lines.iter().flat_map(|(_, content)| match content {
            Content::Prose(spans) => spans
                .iter()
                .filter_map(
                    |span| if let Span::Formula(formula) = span { Some(formula) } else { None },
                )
                .collect(),
            Content::Display(formula, _) => vec![formula],
            Content::Opening => Vec::new(),
        });
        for Formula(first, rest) in formulas {
            let expressions = rest.iter().map(|link| &link.1).chain([first]);
            used.extend(expressions.flat_map(Expression::list_variables));
        }
        let mut definitions = Vec::new();
        while let Some(symbol) = used.pop_last() {
            if let Meaning::Named(value) = &symbols.meanings[symbol] {
                used.extend(value.list_variables());
                definitions.push(vec![equate_symbol(symbol, value.clone())]);
            }
        }
        let mut spans = vec![Span::Bold(vec!["Proof.".into()])];
        if !definitions.is_empty() {
            spans.extend(
                [
                    vec![" Let ".into()],
                    join_spans(definitions.into_iter().rev(), ", "),
                    vec![".".into()],
                ]
                .concat(),
            );
        }
        spans
    }

    /// Returns the page in `wording`. A sentence after the opening continues its line.
    pub fn render(&self, symbols: &Symbols, wording: Wording) -> String {
        let notation = Notation::new(wording, &symbols.names);
        let mut text = Vec::new();
        let (mut lines, mut is_after_prose) = (self.lines.iter().peekable(), false);
        while let Some((depth, content)) = lines.next() {
            let mut sentence = match content {
                Content::Display(formula, tag) => {
                    text.extend(notation.format_display(
                        &(format_formula(formula, &notation) + "."),
                        tag.as_deref(),
                        *depth,
                    ));
                    is_after_prose = false;
                    continue;
                }
                Content::Prose(spans) => format_spans(spans, &notation),
                Content::Opening => format_spans(&self.build_opening(symbols), &notation),
            };
            let is_opening = matches!(content, Content::Opening);
            if let Some((_, Content::Prose(next))) = lines.next_if(|next| {
                is_opening && matches!(&next.1, Content::Prose(spans) if spans[0] != "(".into())
            }) {
                sentence += &format!(" {}", format_spans(next, &notation));
            }
            let starts_paragraph =
                is_after_prose || is_opening || text.is_empty() || sentence.starts_with('(');
            if wording == Wording::Latex && starts_paragraph {
                let skip = if *depth > 0 {
                    format!("\\hspace*{{{}em}}", depth.min(&8))
                } else {
                    String::new()
                };
                sentence = format!("\\par\\noindent{skip} {sentence}");
            }
            text.extend(notation.format_prose(&sentence, *depth));
            is_after_prose = true;
        }
        text.join("\n")
    }
}
