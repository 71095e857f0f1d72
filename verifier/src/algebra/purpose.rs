//! The statements that a written one needs beside its main one, and what each is for.

use crate::format::Fact;

/// What an obligation shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// An operation of an objective, or of a single comparison of the goal, is defined.
    Goal,
    /// An operation in one of several alternatives is defined.
    Alternative,
    /// An operation in one of the terms is defined.
    Term,
    /// A list of the goal, other than the last, is true.
    Clause,
}

impl Purpose {
    /// Whether a counterexample to the obligation is one to the written statement.
    pub fn is_refutable(self) -> bool {
        matches!(self, Self::Goal | Self::Clause)
    }
}

/// A polynomial statement that is made of the first parts of the main one.
#[derive(Clone, Debug, PartialEq)]
pub struct Obligation {
    /// What it shows.
    pub purpose: Purpose,
    /// The number of its variables.
    pub variable_count: usize,
    /// The number of written hypotheses that it has.
    pub given_count: usize,
    /// The number of defining facts that follow those.
    pub defining_count: usize,
    /// Its remaining hypotheses, which deny the other alternatives of a list.
    pub negations: Vec<Fact>,
    /// Its goal.
    pub goal: Fact,
}
