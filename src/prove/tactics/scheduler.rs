//! The one scheduler. It tries the tactics in order, and gives those that pause further turns of
//! growing effort.

use super::table::{Subgoal, TACTICS};
use super::tactic::Status;
use crate::Result;
use crate::prove::facts::Facts;
use crate::prove::search::{Found, Search};

tuning! {
    /// The seconds of effort in the first turn, which settle most problems.
    first_turn: f64 = 0.04,
    /// Each later turn has this many times more, so that the repeated work of the earlier ones is a
    /// small part.
    turn_growth: f64 = 5.0,
    /// The seconds that a search costs before any program is solved.
    seconds_per_search: f64 = 2e-4,
    /// Each term of its facts adds this many.
    seconds_per_term: f64 = 1.5e-5,
    /// Searches are nested at most this deep, which bounds the stack.
    max_depth: usize = 60,
}

/// The tactic that is tried even when no effort is left, since it only reads the facts.
const FREE_TACTIC: &str = "signs";

pub fn run_tactics(search: &Search, facts: &Facts) -> Result<Found> {
    search.control.check()?;
    if search.depth > TUNING.max_depth {
        return Ok(Found::Nothing);
    }
    let has_effort = search.get_remaining_effort() > 0.0;
    let term_count: usize = facts.iter().map(|fact| fact.polynomial.monomials().len()).sum();
    search.spend_effort(TUNING.seconds_per_search + TUNING.seconds_per_term * term_count as f64);
    let search = &Search { depth: search.depth + 1, ..*search };
    let is_enabled = |name: &'static str| {
        (has_effort || name == FREE_TACTIC)
            && search.allowed_tactics.is_none_or(|allowed| allowed.contains(&name))
            && !search.options.skipped_tactics.iter().any(|skipped| skipped == name)
    };
    let subgoal = Subgoal::new(*search, facts);
    // A tactic is prepared only when its first turn comes, since an earlier one usually settles the
    // facts.
    let prepare_entries = |round: usize| {
        let entries = TACTICS.iter().filter(move |entry| entry.delay == round);
        let affordable = entries.filter(|entry| is_enabled(entry.name)).take_while(|entry| {
            entry.name == FREE_TACTIC
                || search.get_remaining_effort() > 0.0
                || entry.is_single_attempt()
        });
        affordable.filter_map(|entry| entry.prepare(&subgoal).transpose())
    };
    let (mut paused, mut turn) = (Vec::new(), TUNING.first_turn);
    for round in 0.. {
        let queue = std::mem::take(&mut paused).into_iter().map(Ok).chain(prepare_entries(round));
        let mut is_last_round = None;
        for tactic in queue {
            let mut tactic = tactic?;
            let turn_search = match tactic.get_turn_fraction() {
                None => *search,
                Some(_) if search.get_remaining_effort() <= 0.0 => break,
                Some(fraction) => {
                    is_last_round.get_or_insert(turn >= search.get_remaining_effort());
                    search.with_max_effort(turn * fraction)
                }
            };
            match tactic.resume(&turn_search, facts)? {
                Status::Finished(found) => return Ok(found),
                Status::Paused => paused.push(tactic),
                Status::Dropped => {}
            }
        }
        if is_last_round != Some(false) {
            break;
        }
        turn *= TUNING.turn_growth;
    }
    Ok(Found::Nothing)
}
