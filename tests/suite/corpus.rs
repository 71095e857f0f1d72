//! The prover's regression gate: the statements of fixtures/corpus, and one that only each tactic
//! settles.

use crate::support::get_repository_root;
use itertools::Itertools;
use rayon::prelude::*;
use soscert::io::{Source, sos};
use soscert::prove::{Options, list_tactics, prove};
use soscert::{Claim, Control, Error};

/// The budget under which a tactic must be needed, in estimated seconds. Estimates do not depend on
/// the machine.
const TACTIC_EFFORT: f64 = 0.5;

fn read_lines(file_name: &str) -> Vec<String> {
    let text =
        std::fs::read_to_string(get_repository_root().join("fixtures/corpus").join(file_name))
            .unwrap();
    text.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(String::from)
        .collect()
}

/// Returns the claim about the statement in `text`, or `None` if it is undecided.
fn decide(text: &str, options: &Options) -> Option<Claim> {
    let problem = sos::read(&Source::new("corpus", text.as_bytes()).unwrap()).unwrap();
    match prove(&problem, options, &Control::default()) {
        Ok(certified) => Some(certified.verdict().claim()),
        Err(Error::Undecided(_)) => None,
        Err(error) => panic!("{text}: {error}"),
    }
}

/// Returns `statement` as written, with its variables scaled by 2, 3, 5 and 7, and with their order
/// reversed.
fn list_variants(statement: &str) -> [String; 3] {
    let runs = statement.chars().chunk_by(char::is_ascii_alphabetic);
    let tokens = runs.into_iter().map(|(_, run)| String::from_iter(run)).collect_vec();
    let is_variable = |token: &&String| token.len() == 1 && token.starts_with(char::is_alphabetic);
    let variables = tokens.iter().filter(is_variable).unique().collect_vec();
    let rescale = |token: &String| match variables.iter().position(|variable| *variable == token) {
        Some(index) => format!("({}*{token})", [2, 3, 5, 7][index % 4]),
        None => token.clone(),
    };
    let reversed = format!("vars {}; {statement}", variables.iter().rev().join(" "));
    [statement.into(), tokens.iter().map(rescale).collect(), reversed]
}

fn assert_all_have_claim(file_name: &str, expected: Claim) {
    let statements =
        read_lines(file_name).iter().flat_map(|line| list_variants(line)).collect_vec();
    let is_failure = |text: &&String| decide(text, &Options::default()) != Some(expected);
    let failures: Vec<_> = statements.par_iter().filter(is_failure).collect();
    assert!(!statements.is_empty() && failures.is_empty(), "not {expected}: {failures:#?}");
}

#[test]
fn variants_rescale_and_permute_the_variables() {
    let [_, rescaled, reversed] = list_variants("sqrt(x) <= y*x");
    assert_eq!(rescaled, "sqrt((2*x)) <= (3*y)*(2*x)");
    assert_eq!(reversed, "vars y x; sqrt(x) <= y*x");
}

#[test]
fn true_statements_are_proved_in_any_units_and_order() {
    assert_all_have_claim("proved.txt", Claim::Proved);
}

#[test]
fn false_statements_are_refuted_in_any_units_and_order() {
    assert_all_have_claim("refuted.txt", Claim::Refuted);
}

#[test]
fn each_tactic_settles_a_statement_that_the_others_do_not() {
    let lines = read_lines("tactics.txt");
    let cases = lines.iter().map(|line| {
        let (head, statement) = line.split_once(": ").unwrap();
        let (tactic, effort) = head.split_once(" at ").unzip();
        (
            tactic.unwrap_or(head),
            effort.map_or(TACTIC_EFFORT, |text| text.parse().unwrap()),
            statement,
        )
    });
    let cases = cases.collect_vec();
    assert_eq!(cases.iter().map(|(tactic, ..)| *tactic).collect_vec(), list_tactics());
    let is_failure = |(tactic, effort, statement): &&(&str, f64, &str)| {
        let all_tactics = Options { effort: Some(*effort), ..Options::default() };
        let other_tactics =
            Options { skipped_tactics: vec![tactic.to_string()], ..all_tactics.clone() };
        decide(statement, &all_tactics).is_none() || decide(statement, &other_tactics).is_some()
    };
    let failures: Vec<_> = cases.par_iter().filter(is_failure).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}
