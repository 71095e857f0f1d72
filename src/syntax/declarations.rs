//! Parsing what statements and programs share: variables, definitions and lists of comparisons.

use super::parser::Parser;
use super::tokens::Kind;
use super::tree::Clause;
use crate::Result;

impl Parser<'_> {
    pub fn expect_end(&self) -> Result<()> {
        let cause =
            "expected an operator or the end of the line; a product of two variables needs a *";
        if *self.peek(0) == Kind::End { Ok(()) } else { Err(self.build_error(cause)) }
    }

    /// Parses a name that nothing has yet.
    pub fn parse_new_name(&mut self) -> Result<String> {
        let start = self.cursor;
        let name = self.accept_name().ok_or_else(|| self.build_error("expected a name"))?;
        self.scope.remove_inherited(&name);
        if self.scope.has_name(&name) {
            return Err(self.build_error_at(start, "this name is taken"));
        }
        Ok(name)
    }

    /// Whether the token `start` opens a list in square brackets, or a list of one such list.
    fn is_list_at(&self, start: usize) -> bool {
        let (mut depth, mut is_square) = (0, Vec::new());
        for token in &self.tokens[start..] {
            depth += token.get_depth_change();
            is_square.resize(depth.max(0) as usize, token.text == "[");
            if depth <= 0 || (token.kind == Kind::Sign(",") && !is_square.contains(&false)) {
                return depth > 0;
            }
        }
        false
    }

    /// Parses the value of `name`, at the token `start`. A list defines `name[1]`, `name[2]`, ….
    fn parse_value(&mut self, start: usize, name: String) -> Result<()> {
        if self.is_list_at(self.cursor) {
            self.cursor += 1;
            for index in 1.. {
                self.parse_nested(|parser| parser.parse_value(start, format!("{name}_{index}")))?;
                if !self.accept_sign(",") {
                    break;
                }
            }
            self.scope.lists.insert(name);
            return self.expect_closing_bracket();
        }
        let expression = self.parse_sum()?;
        self.scope.remove_inherited(&name);
        if self.scope.has_name(&name) {
            let cause = format!("a definition cannot use its own name, and {name} is taken");
            return Err(self.build_error_at(start, &cause));
        }
        self.scope.definitions.insert(name, expression);
        Ok(())
    }

    /// Parses `name = value, …`, after `let`.
    pub fn parse_definitions(&mut self) -> Result<()> {
        let parse_definition = |parser: &mut Self| {
            let start = parser.cursor;
            let name = parser.parse_new_name()?;
            parser.expect_sign("=", "= and an expression")?;
            parser.parse_value(start, name)
        };
        self.parse_list(parse_definition).map(drop)
    }

    /// Parses the name before a colon. It is empty if there is none.
    pub fn parse_label(&mut self) -> Result<String> {
        let is_label = matches!(self.peek(0), Kind::Name(_))
            && self.peek_keyword().is_none()
            && *self.peek(1) == Kind::Sign(":");
        if !is_label {
            return Ok(String::new());
        }
        let label = self.parse_new_name()?;
        self.cursor += 1;
        self.scope.label_names.insert(label.clone());
        Ok(label)
    }

    pub fn parse_variables(&mut self) -> Result<()> {
        while let Some(name) = self.accept_name() {
            self.scope.remove_inherited(&name);
            if self.scope.definitions.contains_key(&name)
                || self
                    .scope
                    .indices
                    .get(&name)
                    .is_some_and(|index| self.scope.coefficients.contains(index))
            {
                return Err(self.build_error_at(self.cursor - 1, "this name is taken"));
            }
            self.scope.unlisted.retain(|(other, _)| *other != name);
            self.declare_variable(self.cursor - 1, name)?;
            self.accept_sign(",");
        }
        self.scope.is_declared = true;
        Ok(())
    }

    /// Parses clauses with commas between them, each with its label. A label goes to the first link
    /// of a chain. `earlier` are the hypotheses so far.
    pub fn parse_clauses(&mut self, earlier: &[Clause]) -> Result<Vec<(String, Clause)>> {
        let mut clauses: Vec<(String, Clause)> = Vec::new();
        let mut shared_bounds = Vec::new();
        while clauses.is_empty() || self.accept_sign(",") {
            let comma = self.cursor.saturating_sub(1);
            let mut label = self.parse_label()?;
            if let Some(bounds) = self.parse_common_bound()? {
                clauses.extend(bounds.into_iter().map(|bound| (std::mem::take(&mut label), bound)));
                continue;
            }
            let links = self.parse_alternatives()?;
            shared_bounds.extend(clauses.last().and_then(|(_, before)| {
                Some((comma, self.find_shared_bounds(comma, before.last()?, links[0].first()?)?))
            }));
            clauses.extend(links.into_iter().map(|clause| (std::mem::take(&mut label), clause)));
        }
        let stated = clauses.iter().map(|(_, clause)| clause).chain(earlier);
        self.check_shared_bounds(&shared_bounds, stated)?;
        Ok(clauses)
    }
}
