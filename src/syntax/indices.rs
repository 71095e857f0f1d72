//! Expanding indices, ranges and `for` in the tokens of one statement, before it is parsed.
//!
//! The result has only names, numbers and lists with commas, so every rule of the parser applies
//! to each instance.

use super::logic::convert_sign;
use super::parser::Parser;
use super::tokens::{INSTANCE_SEPARATOR, Kind, Token, is_comparison, is_keyword, is_membership};
use crate::Result;
use crate::model::{Rational, whole};
use itertools::Itertools;
use num_traits::ToPrimitive;
use std::ops::RangeInclusive;

/// The most tokens that the expansion of one text may visit, which takes about a second.
const MAX_EXPANDED_TOKENS: usize = 3_000_000;
/// The words that begin a statement without being reserved.
const CONTEXTUAL_KEYWORDS: [&str; 6] =
    ["let", "require", "unknown", "unknowns", "maximize", "maximise"];

fn is_word(token: &Token, word: &str) -> bool {
    matches!(&token.kind, Kind::Name(name) if name.eq_ignore_ascii_case(word))
}

/// Whether `tokens` begin with `name in`, and no interval follows.
fn is_binder(tokens: &[Token]) -> bool {
    let is_range = |rest: &[Token]| {
        let end = find_outer(rest, |rest| rest[0].kind == Kind::Sign(",")).unwrap_or(rest.len());
        find_outer(&rest[..end], |rest| rest[0].kind == Kind::Sign("..")).is_some()
    };
    matches!(tokens, [Token { kind: Kind::Name(_), .. }, word, rest @ ..] if is_word(word, "in") && is_range(rest))
}

/// Returns the first index outside all brackets whose suffix passes `test`. An opening bracket is
/// outside its pair.
fn find_outer(tokens: &[Token], test: impl Fn(&[Token]) -> bool) -> Option<usize> {
    let mut depth = 0;
    (0..tokens.len()).find(|&index| {
        let is_found = depth == 0 && test(&tokens[index..]);
        depth += tokens[index].get_depth_change();
        is_found
    })
}

/// Splits `tokens` at the first `sign` outside all brackets, which is left out.
fn split_outer<'t, 'a>(
    tokens: &'t [Token<'a>],
    sign: &'static str,
) -> Option<(&'t [Token<'a>], &'t [Token<'a>])> {
    let index = find_outer(tokens, |rest| rest[0].kind == Kind::Sign(sign))?;
    Some((&tokens[..index], &tokens[index + 1..]))
}

/// Returns the length of the bracketed group that `tokens` begin with, if it is closed.
fn measure_group(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    let is_last = |token: &Token| {
        depth += token.get_depth_change();
        depth == 0
    };
    tokens.iter().position(is_last).map(|index| index + 1)
}

/// Whether `tokens` have a range that is theirs, as `i in 1..n` or `x[1..n]`, and not that of an
/// inner call.
fn has_outer_range(tokens: &[Token]) -> bool {
    let is_range = |rest: &[Token]| rest[0].kind == Kind::Sign("..");
    let is_spread = matches!(tokens, [_, bracket, indices @ .., _] if bracket.text == "[" && find_outer(indices, is_range).is_some());
    is_spread || find_outer(tokens, is_range).is_some()
}

fn has_comparison(tokens: &[Token]) -> bool {
    tokens.iter().any(|token| is_comparison(&token.kind) || is_word(token, "in"))
}

/// Returns the length of the binders that `tokens` begin with, as in `i in 1..n, j in 1..i`.
fn measure_binders(tokens: &[Token]) -> usize {
    let is_end = |rest: &[Token]| match rest[0].kind {
        Kind::Sign(",") => !is_binder(&rest[1..]),
        _ => is_word(&rest[0], "by"),
    };
    find_outer(tokens, is_end).unwrap_or(tokens.len())
}

/// Returns how many of `tokens`, which precede a `for`, are whole items that have none of the
/// names in `binders`. The last item is always repeated, and so is all that follows a repeated one.
fn measure_fixed_items(tokens: &[Token], binders: &[Token]) -> usize {
    let names = binders.array_windows().filter(|[_, word]| is_word(word, "in"));
    let names = names.map(|[name, _]| &name.kind).collect_vec();
    let (mut length, mut scanned) = (0, 0);
    let is_list_of_comparisons = has_comparison(tokens);
    while let Some((item, _)) = split_outer(&tokens[scanned..], ",") {
        if item.iter().any(|token| names.contains(&&token.kind)) {
            break;
        }
        scanned += item.len() + 1;
        // In `a, b > x[i]` the first comma does not end an item.
        if has_comparison(item) || !is_list_of_comparisons {
            length = scanned;
        }
    }
    length
}

struct Expander<'p, 'a> {
    parser: &'p mut Parser<'a>,
    /// The value of each index that is bound.
    bindings: Vec<(String, i64)>,
    /// Whether the statement lists names, which need no comma between them.
    is_declaration: bool,
}

type Tokens<'a> = Vec<Token<'a>>;

impl<'a> Expander<'_, 'a> {
    fn count_tokens(&mut self, count: usize, token: &Token) -> Result<()> {
        self.parser.expanded_token_count = self.parser.expanded_token_count.saturating_add(count);
        if self.parser.expanded_token_count > MAX_EXPANDED_TOKENS {
            let cause =
                format!("the indices expand past the limit of {MAX_EXPANDED_TOKENS} symbols");
            return Err(crate::Error::Limit(self.parser.build_message(token.position, &cause)));
        }
        Ok(())
    }

    fn build_error(&self, token: &Token, cause: &str) -> crate::Error {
        crate::Error::Input(self.parser.build_message(token.position, cause))
    }

    fn get_binding(&self, name: &str) -> Option<i64> {
        self.bindings.iter().find(|(bound, _)| bound == name).map(|&(_, value)| value)
    }

    /// Returns the value of the constant expression `tokens`, which stands at or after `anchor`.
    fn evaluate_number(&mut self, tokens: &[Token<'a>], anchor: &Token<'a>) -> Result<Rational> {
        match tokens {
            [Token { kind: Kind::Name(name), .. }] if let Some(value) = self.get_binding(name) => {
                return Ok(whole(value));
            }
            [Token { kind: Kind::Number(value), .. }] => return Ok(value.clone()),
            _ => {}
        }
        let mut expanded = Vec::new();
        self.expand_plain(tokens, &mut expanded)?;
        expanded.push(Token { kind: Kind::End, ..anchor.clone() });
        let scope = &self.parser.scope;
        let is_free = |[token, next]: &&[Token; 2]| {
            matches!(&token.kind, Kind::Name(name) if !scope.definitions.contains_key(name))
                && next.kind != Kind::Sign("(")
        };
        if let Some([token, _]) = expanded.array_windows().find(is_free) {
            let name = token.text;
            let cause = format!(
                "{name} has no value, so this is no index; bind it with `for {name} in 1..n` or `let`, or put * before the bracket for a product"
            );
            return Err(self.build_error(token, &cause));
        }
        let value = self.parser.parse_detached(expanded)?.evaluate_constant();
        value.ok_or_else(|| self.build_error(anchor, "an index must be a number"))
    }

    fn evaluate_integer(&mut self, tokens: &[Token<'a>], anchor: &Token<'a>) -> Result<i64> {
        let value = self.evaluate_number(tokens, anchor)?;
        value.to_i64().filter(|_| value.is_integer()).ok_or_else(|| {
            self.build_error(anchor, &format!("an index must be a 64-bit integer, not {value}"))
        })
    }

    /// Returns the integers of `low..high`, or the one of an expression.
    fn evaluate_range(
        &mut self,
        tokens: &[Token<'a>],
        anchor: &Token<'a>,
    ) -> Result<RangeInclusive<i64>> {
        let Some((low, high)) = split_outer(tokens, "..") else {
            return self.evaluate_integer(tokens, anchor).map(|value| value..=value);
        };
        let range = self.evaluate_integer(low, anchor)?..=self.evaluate_integer(high, anchor)?;
        self.count_tokens(range.size_hint().0, anchor)?;
        Ok(range)
    }

    /// Returns whether the comparisons of numbers after `if` hold.
    fn evaluate_condition(&mut self, mut tokens: &[Token<'a>], anchor: &Token<'a>) -> Result<bool> {
        let find_sign = |tokens: &[Token]| find_outer(tokens, |rest| is_comparison(&rest[0].kind));
        let mut index = find_sign(tokens)
            .ok_or_else(|| self.build_error(anchor, "expected a comparison after `if`"))?;
        let (mut left, mut holds) = (self.evaluate_number(&tokens[..index], anchor)?, true);
        while let Some(sign) = tokens.get(index).and_then(|token| convert_sign(&token.kind)) {
            tokens = &tokens[index + 1..];
            index = find_sign(tokens).unwrap_or(tokens.len());
            let right = self.evaluate_number(&tokens[..index], anchor)?;
            let (greater, less, relation) = sign.orient_sides(&left, &right);
            holds &= relation.allows_sign((greater - less).numer().sign());
            left = right;
        }
        Ok(holds)
    }

    /// Appends to the list `output` one instance of `body` for each value of the `binders`.
    fn repeat_body(
        &mut self,
        binders: &[Token<'a>],
        body: &[Token<'a>],
        output: &mut Tokens<'a>,
    ) -> Result<()> {
        let (binder, others) = split_outer(binders, ",").unwrap_or((binders, &[]));
        let [anchor @ Token { kind: Kind::Name(name), .. }, _, range @ ..] = binder else {
            return self.expand_list(body, output);
        };
        if self.get_binding(name).is_some() {
            let cause =
                "this is already the index of a `for`, `sum` or `prod` around it; rename one";
            return Err(self.build_error(anchor, cause));
        }
        if self.parser.scope.has_name(name) {
            return Err(self.build_error(anchor, "this name is taken, and cannot be an index"));
        }
        let filter = find_outer(range, |rest| is_word(&rest[0], "if"));
        for value in self.evaluate_range(&range[..filter.unwrap_or(range.len())], anchor)? {
            self.bindings.push((name.clone(), value));
            let mut instance = Vec::new();
            let condition = filter.map(|index| (&range[index + 1..], &range[index]));
            if condition.map_or(Ok(true), |(tokens, word)| self.evaluate_condition(tokens, word))? {
                self.parser.enter_nesting(anchor.position)?;
                self.repeat_body(others, body, &mut instance)?;
                self.parser.leave_nesting();
            }
            let comma = Token { kind: Kind::Sign(","), text: INSTANCE_SEPARATOR, ..anchor.clone() };
            append_item(output, comma, instance);
            self.bindings.pop();
        }
        Ok(())
    }

    /// Expands a list, in which `for` may follow items and binders may precede one.
    fn expand_list(&mut self, mut tokens: &[Token<'a>], output: &mut Tokens<'a>) -> Result<()> {
        let is_boundary = |rest: &[Token]| matches!(rest[0].kind, Kind::Sign("|-") | Kind::End);
        while let Some(index) = find_outer(tokens, is_boundary) {
            self.expand_list(&tokens[..index], output)?;
            output.push(tokens[index].clone());
            tokens = &tokens[index + 1..];
        }
        let is_loop = |rest: &[Token]| {
            is_word(&rest[0], "for") && rest.get(2).is_some_and(|word| is_word(word, "in"))
        };
        let (mut items, mut comma) = (Vec::new(), None);
        while let Some(index) = find_outer(tokens, is_loop) {
            let (before, word, after) = (&tokens[..index], &tokens[index], &tokens[index + 1..]);
            if !is_binder(after) || before.is_empty() {
                let cause = "`for` follows what it repeats, and takes a range, as in `x[i] >= 0 for i in 1..n`";
                return Err(self.build_error(word, cause));
            }
            let (binders, after) = after.split_at(measure_binders(after));
            let (proof, rest) = split_outer(after, ",").unwrap_or((after, &[]));
            let (fixed, repeated) = before.split_at(measure_fixed_items(before, binders));
            if let [fixed @ .., separator] = fixed {
                let mut expanded = Vec::new();
                self.expand_plain(fixed, &mut expanded)?;
                append_item(&mut items, comma.unwrap_or_else(|| separator.clone()), expanded);
                comma = Some(separator.clone());
            }
            let mut instances = Vec::new();
            self.repeat_body(binders, &[repeated, proof].concat(), &mut instances)?;
            append_item(&mut items, comma.unwrap_or_else(|| word.clone()), instances);
            comma = after.get(proof.len()).cloned();
            tokens = rest;
        }
        let mut last = Vec::new();
        self.expand_plain(tokens, &mut last)?;
        match comma {
            Some(comma) => append_item(&mut items, comma, last),
            None => items.extend(last),
        }
        output.extend(items);
        Ok(())
    }

    /// Expands what stands between two brackets.
    fn expand_group(&mut self, tokens: &[Token<'a>], output: &mut Tokens<'a>) -> Result<()> {
        if !is_binder(tokens) {
            return self.expand_list(tokens, output);
        }
        let (binders, rest) = tokens.split_at(measure_binders(tokens));
        let body =
            rest.get(1..).filter(|body| !body.is_empty() && split_outer(body, ",").is_none());
        let cause = "expected a range, a comma and one expression, as in sum(i in 1..n, x[i])";
        let body = body.ok_or_else(|| self.build_error(&tokens[0], cause))?;
        let mut instances = Vec::new();
        self.repeat_body(binders, body, &mut instances)?;
        output.extend(instances);
        Ok(())
    }

    /// Fails if `name` is spelt as `x_i` or `xi` for a bound index i, and is not declared so.
    fn check_spelling(&self, name: &str, token: &Token) -> Result<()> {
        let mut suffixes = name.split('_').skip(1).chain(name.get(1..));
        match suffixes.find(|suffix| self.get_binding(suffix).is_some()) {
            Some(index) if !self.parser.scope.has_name(name) => {
                let stem = name.chars().next().unwrap_or('x');
                let cause = format!(
                    "{name} is one name, whatever the index {index} is; write {stem}[{index}]"
                );
                Err(self.build_error(token, &cause))
            }
            _ => Ok(()),
        }
    }

    /// Returns each of `names` with each of the indices and ranges in `tokens`.
    fn append_indices(
        &mut self,
        mut names: Vec<String>,
        mut tokens: &[Token<'a>],
        anchor: &Token<'a>,
    ) -> Result<Vec<String>> {
        loop {
            let (index, rest) =
                split_outer(tokens, ",").map_or((tokens, None), |(a, b)| (a, Some(b)));
            let range = self.evaluate_range(index, anchor)?;
            if range.is_empty() || *range.start() < 0 {
                let cause = format!(
                    "expected an index of at least 0, or a range of them that ascends, found {}",
                    [range.start(), range.end()].into_iter().dedup().join("..")
                );
                return Err(self.build_error(anchor, &cause));
            }
            self.count_tokens(names.len().saturating_mul(range.size_hint().0), anchor)?;
            let pairs = names.iter().cartesian_product(range);
            names = pairs
                .map(|(name, index)| format!("{}_{index}", name.trim_end_matches('_')))
                .collect();
            let Some(rest) = rest else { return Ok(names) };
            tokens = rest;
        }
    }

    /// Expands the name at `tokens[start]` with its indices, and returns the index after them.
    fn expand_name(
        &mut self,
        name: &str,
        tokens: &[Token<'a>],
        start: usize,
        output: &mut Tokens<'a>,
    ) -> Result<usize> {
        let token = &tokens[start];
        self.check_spelling(name, token)?;
        let (mut names, mut end, mut has_range) = (vec![name.to_string()], start + 1, false);
        while tokens.get(end).is_some_and(|bracket| bracket.is_index_bracket(&tokens[end - 1]))
            && let Some(length) = measure_group(&tokens[end..])
        {
            if self.parser.scope.has_name(name) || self.get_binding(name).is_some() {
                let cause =
                    "this may be an index or a factor; put * before the bracket for a product";
                return Err(self.build_error(&tokens[end], cause));
            }
            let indices = &tokens[end + 1..end + length - 1];
            has_range |= split_outer(indices, "..").is_some();
            self.parser.enter_nesting(token.position)?;
            names = self.append_indices(names, indices, &tokens[end])?;
            self.parser.leave_nesting();
            end += length;
        }
        if end > start + 1 {
            self.parser.scope.indexed_names.insert(name.into());
        } else if self.parser.scope.indexed_names.contains(name) {
            let cause = format!(
                "{name} stands alone here, so the bracket after an earlier {name} may be an index \
                 or a factor; rename one, or put * before the bracket for a product"
            );
            return Err(self.build_error(token, &cause));
        }
        let is_after_comma = start == 0 || tokens[start - 1].kind == Kind::Sign(",");
        let is_item = is_after_comma
            && tokens.get(end).is_none_or(|next| {
                next.kind == Kind::Sign(",") || has_comparison(std::slice::from_ref(next))
            });
        if has_range && !is_item && !self.is_declaration {
            let cause = "a range of variables is a list, and no part of an expression; use sum(i in 1..n, …) or `for`";
            return Err(self.build_error(token, cause));
        }
        let comma = Token { kind: Kind::Sign(","), text: ",", ..token.clone() };
        let names = names.into_iter().map(|name| Token { kind: Kind::Name(name), ..token.clone() });
        output.extend(Itertools::intersperse(names, comma));
        Ok(end)
    }

    /// Expands tokens that have no `for` outside brackets.
    fn expand_plain(&mut self, tokens: &[Token<'a>], output: &mut Tokens<'a>) -> Result<()> {
        let mut index = 0;
        while let Some(token) = tokens.get(index) {
            self.count_tokens(1, token)?;
            let replace = |kind: Kind| Token { kind, ..token.clone() };
            let is_before_bracket =
                tokens.get(index + 1).is_some_and(|next| next.kind == Kind::Sign("("));
            index = match &token.kind {
                Kind::Name(_) if is_membership(tokens, index) && is_before_bracket => {
                    output.push(replace(Kind::Sign("in")));
                    index + 1
                }
                Kind::Name(name)
                    if let Some(value) = self.get_binding(name)
                        && !tokens
                            .get(index + 1)
                            .is_some_and(|next| next.is_index_bracket(token)) =>
                {
                    let kinds = [Kind::Sign("("), Kind::Number(whole(value)), Kind::Sign(")")];
                    output.extend(kinds.map(replace));
                    index + 1
                }
                Kind::Name(name) if !is_keyword(name) => {
                    self.expand_name(name, tokens, index, output)?
                }
                Kind::Sign("(") if let Some(length) = measure_group(&tokens[index..]) => {
                    output.push(token.clone());
                    self.parser.enter_nesting(token.position)?;
                    let (inner, closing) =
                        (&tokens[index + 1..index + length - 1], &tokens[index + length - 1]);
                    self.expand_group(inner, output)?;
                    self.parser.leave_nesting();
                    let is_call =
                        token.text == "(" && index > 0 && !is_word(&tokens[index - 1], "in");
                    let is_repeated = is_call && has_outer_range(inner);
                    let text = if is_repeated { INSTANCE_SEPARATOR } else { closing.text };
                    output.push(Token { text, ..closing.clone() });
                    index + length
                }
                _ => {
                    output.push(token.clone());
                    index + 1
                }
            };
        }
        Ok(())
    }
}

/// Appends `item` to `list`, with `comma` between them if neither is empty.
fn append_item<'a>(list: &mut Tokens<'a>, comma: Token<'a>, item: Tokens<'a>) {
    list.extend((!list.is_empty() && !item.is_empty()).then_some(comma));
    list.extend(item);
}

impl<'a> Parser<'a> {
    /// Returns the tokens of one `statement` with its indices expanded. A statement that is no goal,
    /// and is repeated for an empty range, has none.
    pub fn expand_indices(&mut self, statement: Tokens<'a>) -> Result<Tokens<'a>> {
        let has_index =
            |[before, token]: &[Token; 2]| is_word(token, "in") || token.is_index_bracket(before);
        if !statement.array_windows().any(has_index) {
            return Ok(statement);
        }
        let is_one_of = |words: &[&str]| words.iter().any(|word| is_word(&statement[0], word));
        let has_keyword = is_keyword(statement[0].text) || is_one_of(&CONTEXTUAL_KEYWORDS);
        let start = usize::from(has_keyword)
            + usize::from(has_keyword && statement[1].kind == Kind::Sign(":"));
        let mut expander = Expander {
            is_declaration: is_one_of(&["vars", "unknown", "unknowns"]),
            parser: self,
            bindings: Vec::new(),
        };
        let mut output = statement[..start].to_vec();
        expander.expand_list(&statement[start..], &mut output)?;
        if output.len() == start && (start == 0 || is_one_of(&["prove"])) {
            return Err(
                expander.build_error(&statement[0], "the range is empty, so there is no goal")
            );
        }
        Ok(if output.len() == start { Vec::new() } else { output })
    }
}
