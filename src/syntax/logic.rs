//! Comparisons joined by `and` and `or`, as lists of alternatives that must each hold.

use super::parser::Parser;
use super::tokens::{INSTANCE_SEPARATOR, Kind, is_comparison};
use super::tree::{Clause, Comparison, Expression};
use crate::Result;
use itertools::Itertools;
use soscert_verifier::format::Sign;

/// The most comparisons that distributing `or` over `and` may give.
const MAX_COMPARISONS: usize = 4096;

pub fn convert_sign(kind: &Kind) -> Option<Sign> {
    let Kind::Sign(sign) = kind else { return None };
    sign.to_string().try_into().ok()
}

impl Parser<'_> {
    /// Parses an interval such as `[0, 1)` or a set such as `{0, 1}`, and returns the clauses by
    /// which each of `members` is in it.
    fn parse_domain(&mut self, members: Vec<Expression>) -> Result<Vec<Clause>> {
        let (start, opening) = (self.cursor, self.get_token(self.cursor).text);
        self.cursor += 1;
        let values = self.parse_list(Self::parse_sum)?;
        let closing = self.get_token(self.cursor).text;
        self.expect_closing_bracket()?;
        let compare = |left: &Expression, sign, right: &Expression| Comparison {
            left: left.clone(),
            sign,
            right: right.clone(),
        };
        let get_sign = |is_closed| if is_closed { Sign::AtMost } else { Sign::Below };
        let build_clauses = |member: &Expression| match &values[..] {
            _ if opening == "{" => {
                Ok(vec![values.iter().map(|value| compare(member, Sign::Equal, value)).collect()])
            }
            [low, high] => Ok(vec![
                vec![compare(low, get_sign(opening == "["), member)],
                vec![compare(member, get_sign(closing == "]"), high)],
            ]),
            _ => Err(self.build_error_at(start, "an interval has two ends, as in [0, 1]")),
        };
        members.iter().map(build_clauses).flatten_ok().collect()
    }

    /// If text like `a, b, c > 0` or `a, b in [0, 1]` comes next, returns its clauses for each
    /// variable.
    pub fn parse_common_bound(&mut self) -> Result<Option<Vec<Clause>>> {
        let is_listed = |&ahead: &usize| {
            matches!(self.peek(ahead), Kind::Name(_))
                && self.get_token(self.cursor + ahead + 1).text == ","
        };
        let comma_count = (0..).step_by(2).take_while(is_listed).count();
        let is_list = comma_count > 0
            && self.peek_keyword().is_none()
            && matches!(self.peek(2 * comma_count), Kind::Name(_));
        let relation = self.peek(2 * comma_count + 1).clone();
        if !is_list || !is_comparison(&relation) || matches!(relation, Kind::Sign("=" | "!=")) {
            return Ok(None);
        }
        let variables: Vec<_> = (0..=comma_count)
            .map(|_| self.parse_atom().inspect(|_| self.cursor += 1))
            .try_collect()?;
        let clauses = match convert_sign(&relation) {
            Some(sign) => {
                let bound = self.parse_sum()?;
                let compare = |left| vec![Comparison { left, sign, right: bound.clone() }];
                variables.into_iter().map(compare).collect()
            }
            None => self.parse_domain(variables)?,
        };
        if *self.peek(0) == Kind::Sign("or") {
            return Err(
                self.build_error("`or` may join the last bound or all of them; write the brackets")
            );
        }
        Ok(Some(clauses))
    }

    /// Parses a comparison, or a chain of them, as one clause for each link.
    fn parse_chain(&mut self) -> Result<Vec<Clause>> {
        if self.peek_keyword() == Some("false") {
            self.cursor += 1;
            return Ok(vec![Vec::new()]);
        }
        let mut left = self.parse_sum()?;
        if self.accept_sign("in") {
            return self.parse_domain(vec![left]);
        }
        let mut links: Vec<Clause> = Vec::new();
        while let Some(sign) = convert_sign(self.peek(0)) {
            if links.last().is_some_and(|last| [sign, last[0].sign].contains(&Sign::Unequal)) {
                return Err(self.build_error("!= cannot be part of a chain; write each pair"));
            }
            self.cursor += 1;
            let right = self.parse_sum()?;
            links.push(vec![Comparison { left, sign, right: right.clone() }]);
            left = right;
        }
        if links.is_empty() {
            return Err(self.build_error("expected an operator, or one of >=, >, <=, <, = and !=; each hypothesis needs its own"));
        }
        Ok(links)
    }

    /// Whether a bracket comes next that holds a comparison, and so is no part of an expression.
    fn is_bracketed_claim(&self) -> bool {
        let mut depth = 0;
        let is_inside = |kind: &&Kind| {
            depth += i32::from(**kind == Kind::Sign("(")) - i32::from(**kind == Kind::Sign(")"));
            depth > 0 && **kind != Kind::End
        };
        (0..).map(|ahead| self.peek(ahead)).take_while(is_inside).any(is_comparison)
    }

    fn parse_alternative(&mut self) -> Result<Vec<Clause>> {
        if !self.is_bracketed_claim() {
            return self.parse_chain();
        }
        self.parse_nested(|parser| {
            parser.cursor += 1;
            let mut clauses = parser.parse_alternatives()?;
            while parser.accept_sign(",") {
                clauses.extend(parser.parse_alternatives()?);
            }
            parser.expect_closing_bracket().map(|()| clauses)
        })
    }

    /// Parses chains or bracketed claims with `or` between them.
    pub fn parse_alternatives(&mut self) -> Result<Vec<Clause>> {
        let start = self.cursor;
        let mut clauses = self.parse_alternative()?;
        if *self.peek(0) != Kind::Sign("or") {
            return Ok(clauses);
        }
        while self.accept_sign("or") {
            let others = self.parse_alternative()?;
            let count = |clauses: &[Clause]| clauses.iter().map(Vec::len).sum::<usize>();
            if count(&clauses) * others.len() + count(&others) * clauses.len() > MAX_COMPARISONS {
                let cause = format!(
                    "multiplying out `or` is past the limit of {MAX_COMPARISONS} comparisons"
                );
                return Err(self.build_limit_error(start, &cause));
            }
            clauses = clauses
                .iter()
                .cartesian_product(&others)
                .map(|(left, right)| [&left[..], right].concat())
                .collect();
        }
        let is_and = |&index: &usize| {
            self.get_token(index).kind == Kind::Sign(",")
                && ![",", INSTANCE_SEPARATOR].contains(&self.get_token(index).text)
        };
        if let Some(index) = start.checked_sub(1).into_iter().chain([self.cursor]).find(is_and) {
            return Err(self.build_error_at(
                index,
                "`and` may bind before `or`, or after it; write the brackets",
            ));
        }
        Ok(clauses)
    }
}
