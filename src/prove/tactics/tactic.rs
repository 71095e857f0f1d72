//! What a tactic is, and the two common kinds.

use crate::Result;
use crate::prove::facts::Facts;
use crate::prove::reduction::Reduction;
use crate::prove::search::{Found, Search};

/// How one turn of a tactic ended.
pub enum Status {
    /// It does not apply, or more effort would not help.
    Dropped,
    /// It may succeed with more effort.
    Paused,
    /// No other tactic need be tried. If nothing was found, it has searched an equivalent problem.
    Finished(Found),
}

impl From<Found> for Status {
    fn from(found: Found) -> Self {
        found.into_answer().map_or(Self::Paused, Self::Finished)
    }
}

/// One way to contradict some facts. One that needs other facts proved, or contradicted, calls back
/// into the search.
pub trait Tactic {
    /// Goes on for as long as `search` has effort left.
    fn resume(&mut self, search: &Search, facts: &Facts) -> Result<Status>;

    /// Returns the fraction of a turn that it gets, or `None` if it runs once with all the effort
    /// that is left.
    fn get_turn_fraction(&self) -> Option<f64> {
        Some(1.0)
    }
}

/// A tactic that runs once. Its function returns `None` to pass the facts on to the next.
pub struct SingleAttempt(pub fn(&Search, &Facts) -> Result<Option<Found>>);

impl Tactic for SingleAttempt {
    fn resume(&mut self, search: &Search, facts: &Facts) -> Result<Status> {
        Ok(self.0(search, facts)?.map_or(Status::Dropped, Status::Finished))
    }

    fn get_turn_fraction(&self) -> Option<f64> {
        None
    }
}

/// A reduction takes its turn by searching on from its facts.
impl Tactic for Reduction<'_> {
    fn resume(&mut self, search: &Search, _: &Facts) -> Result<Status> {
        self.clone().finish_within(*search).map(Status::from)
    }
}
