//! The parser's position among the tokens, its names, and its errors.

use super::tokens::{KEYWORDS, Kind, Token};
use super::tree::Expression;
use crate::error::Location;
use crate::{Error, Message, Result};
use std::collections::{HashMap, HashSet, VecDeque};

/// The most variables of a statement.
pub const MAX_VARIABLES: usize = 10_000;
/// The longest text, whose tokens and trees then take up to a gigabyte. The longest public problem
/// has a tenth of it.
const MAX_BYTES: usize = 6 << 20;
/// The deepest nesting of brackets and signs.
const MAX_NESTING: usize = 200;
/// An error shows at most this many characters before its column, and then this many in all.
const EXCERPT_LEAD: usize = 60;
const EXCERPT_LENGTH: usize = 100;

/// The names that one statement has.
#[derive(Default)]
pub struct Scope {
    pub variables: Vec<String>,
    /// The index of each of those.
    pub indices: HashMap<String, usize>,
    /// Whether a `vars` line has fixed the variables.
    pub is_declared: bool,
    /// The variables that were used before any `vars` line listed them, each with the index of its
    /// first token.
    pub unlisted: Vec<(String, usize)>,
    /// The label of each hypothesis and then of each step, which may be empty.
    pub labels: Vec<String>,
    /// Every label that has been parsed.
    pub label_names: HashSet<String>,
    /// What each name of a `let` or of an unknown polynomial stands for.
    pub definitions: HashMap<String, Expression>,
    /// The variables that are coefficients of unknowns.
    pub coefficients: HashSet<usize>,
    /// The names of the lists of a `let`.
    pub lists: HashSet<String>,
    /// The names that have been written with an index.
    pub indexed_names: HashSet<String>,
    /// The definitions that come from outside a lemma, which it may redefine.
    inherited: HashSet<String>,
}

impl Scope {
    /// Whether `name` is that of a variable, a definition or a label.
    pub fn has_name(&self, name: &str) -> bool {
        self.indices.contains_key(name)
            || self.definitions.contains_key(name)
            || self.label_names.contains(name)
    }

    /// Returns the scope of a lemma, which has only the definitions of numbers.
    pub fn inherit_constants(&self) -> Self {
        let mut definitions = self.definitions.clone();
        definitions.retain(|_, value| value.evaluate_constant().is_some());
        let inherited = definitions.keys().cloned().collect();
        Self { definitions, inherited, lists: self.lists.clone(), ..Self::default() }
    }

    /// Frees `name` for a declaration, if it is inherited.
    pub fn remove_inherited(&mut self, name: &str) {
        if self.inherited.remove(name) {
            self.definitions.remove(name);
        }
    }
}

pub struct Parser<'a> {
    name: &'a str,
    text: &'a str,
    /// The tokens of the statements that are still to be loaded.
    pending: VecDeque<Token<'a>>,
    /// Those of the statements so far, with their indices expanded.
    pub tokens: Vec<Token<'a>>,
    /// The index of the next token.
    pub cursor: usize,
    nesting: usize,
    pub scope: Scope,
    /// Whether a label may stand as a factor, as it may after `by`.
    pub allows_labels: bool,
    /// The number of nodes that have been copied from definitions.
    pub copied_node_count: usize,
    /// The number of tokens that the expansion of indices has visited.
    pub expanded_token_count: usize,
}

impl<'a> Parser<'a> {
    /// Begins to parse `text`. `name` is what errors call it.
    pub fn new(name: &'a str, text: &'a str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::limit(format!(
                "{name}: a statement must be smaller than {} MB",
                MAX_BYTES >> 20
            )));
        }
        let mut parser = Self {
            name,
            text,
            pending: VecDeque::new(),
            tokens: vec![Token { kind: Kind::End, position: [1, 1], text: "", is_joined: false }],
            cursor: 0,
            nesting: 0,
            scope: Scope::default(),
            allows_labels: false,
            copied_node_count: 0,
            expanded_token_count: 0,
        };
        parser.pending = super::tokens::tokenise(text)
            .and_then(|tokens| super::ambiguity::check_tokens(&tokens).map(|()| tokens.into()))
            .map_err(|(position, cause)| Error::Input(parser.build_message(position, &cause)))?;
        Ok(parser)
    }

    /// Returns the location and the `cause`, above the text there with a mark under the column.
    pub fn build_message(&self, [line, column]: [usize; 2], cause: &str) -> Message {
        let skipped = column.saturating_sub(EXCERPT_LEAD);
        let characters = self
            .text
            .lines()
            .nth(line - 1)
            .unwrap_or("")
            .chars()
            .skip(skipped)
            .take(EXCERPT_LENGTH);
        let excerpt: String = characters
            .map(|character| if character.is_control() { ' ' } else { character })
            .collect();
        let location = Location { name: self.name.into(), line: Some(line), column: Some(column) };
        Message::at(
            location,
            format!("{cause}\n  {excerpt}\n  {:>width$}", "^", width = column - skipped),
        )
    }

    pub fn get_token(&self, index: usize) -> &Token<'a> {
        &self.tokens[index.min(self.tokens.len() - 1)]
    }

    pub fn peek(&self, ahead: usize) -> &Kind {
        &self.get_token(self.cursor + ahead).kind
    }

    /// Expands the next statement that is not empty, and moves to it. Returns whether there is one.
    pub fn load_statement(&mut self) -> Result<bool> {
        let (mut statement, mut depth) = (Vec::new(), 0);
        while let Some(token) = self.pending.pop_front() {
            depth += token.get_depth_change();
            let next = self.pending.front();
            if token.kind != Kind::End || (depth > 0 && next.is_some()) {
                statement.push(token);
            } else if next.is_none_or(|next| !next.text.eq_ignore_ascii_case("by")) {
                let expanded = self.expand_indices(std::mem::take(&mut statement))?;
                let is_empty = expanded.is_empty();
                self.cursor = self.tokens.len();
                self.tokens.extend(expanded.into_iter().chain([token]));
                if !is_empty {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Parses `tokens`, which end with the end of a statement, as one expression.
    pub fn parse_detached(&mut self, tokens: Vec<Token<'a>>) -> Result<Expression> {
        let (cursor, length) = (self.cursor, self.tokens.len());
        self.tokens.extend(tokens);
        self.cursor = length;
        let expression = self.parse_sum()?;
        self.expect_end()?;
        self.tokens.truncate(length);
        self.cursor = cursor;
        Ok(expression)
    }

    /// Returns the file and the line of the next token.
    pub fn get_location(&self) -> Location {
        Location {
            name: self.name.into(),
            line: Some(self.get_token(self.cursor).position[0]),
            column: None,
        }
    }

    pub fn build_error_at(&self, index: usize, cause: &str) -> Error {
        Error::Input(self.build_message(self.get_token(index).position, cause))
    }

    pub fn build_error(&self, cause: &str) -> Error {
        self.build_error_at(self.cursor, cause)
    }

    pub fn build_limit_error(&self, index: usize, cause: &str) -> Error {
        Error::Limit(self.build_message(self.get_token(index).position, cause))
    }

    /// Passes over `sign` if it comes next, and returns whether it did.
    pub fn accept_sign(&mut self, sign: &'static str) -> bool {
        let is_found = *self.peek(0) == Kind::Sign(sign);
        self.cursor += usize::from(is_found);
        is_found
    }

    pub fn expect_sign(&mut self, sign: &'static str, expected: &str) -> Result<()> {
        if self.accept_sign(sign) {
            Ok(())
        } else {
            Err(self.build_error(&format!("expected {expected}")))
        }
    }

    /// Parses what `parse_item` does, several times with commas between.
    pub fn parse_list<T>(&mut self, parse_item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![parse_item(self)?];
        while self.accept_sign(",") {
            items.push(parse_item(self)?);
        }
        Ok(items)
    }

    pub fn expect_closing_bracket(&mut self) -> Result<()> {
        self.expect_sign(")", "an operator or a closing bracket")
    }

    /// Returns the keyword that comes next, in lower case.
    pub fn peek_keyword(&self) -> Option<&'static str> {
        let Kind::Name(name) = self.peek(0) else { return None };
        KEYWORDS.into_iter().find(|keyword| name.eq_ignore_ascii_case(keyword))
    }

    /// Passes over a name that is no keyword, if one comes next.
    pub fn accept_name(&mut self) -> Option<String> {
        let (Kind::Name(name), None) = (self.peek(0).clone(), self.peek_keyword()) else {
            return None;
        };
        self.cursor += 1;
        Some(name)
    }

    /// Returns the index of the variable `name`, at the token `start`. It is added to the scope if
    /// it is new.
    pub fn declare_variable(&mut self, start: usize, name: String) -> Result<usize> {
        if let Some(&index) = self.scope.indices.get(&name) {
            return Ok(index);
        }
        if name.chars().count() > 64 || self.scope.variables.len() >= MAX_VARIABLES {
            let cause = format!(
                "this is past the limit of {MAX_VARIABLES} variables, or of 64 characters in a name"
            );
            return Err(self.build_limit_error(start, &cause));
        }
        self.scope.indices.insert(name.clone(), self.scope.variables.len());
        self.scope.variables.push(name);
        Ok(self.scope.variables.len() - 1)
    }

    /// Counts one more level of nesting, which begins at `position`.
    pub fn enter_nesting(&mut self, position: [usize; 2]) -> Result<()> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            let cause = format!("brackets and signs are nested past the limit of {MAX_NESTING}");
            return Err(Error::Limit(self.build_message(position, &cause)));
        }
        Ok(())
    }

    pub fn leave_nesting(&mut self) {
        self.nesting -= 1;
    }

    /// Runs `parse` one level of nesting further in.
    pub fn parse_nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.enter_nesting(self.get_token(self.cursor).position)?;
        parse(self).inspect(|_| self.leave_nesting())
    }
}
