//! From a problem to a verified certificate: the lemmas in order, and then the statement.

use super::extension::add_variable_roots;
use super::facts::Facts;
use super::minimum::{self, Bounds};
use super::points::{Point, Witness, find_witness};
use super::problem::{Problem, Theorem};
use super::prover::{Counterexample, Decision, Library, Prover};
use super::script::describe_failure;
use super::search::{Options, compute_min_even_degree};
use super::tactics::{identity::single, list_tactics};
use super::{pseudo_distribution, unknowns};
use crate::certified::{About, catch_undecided};
use crate::model::Polynomial;
use crate::model::derivation::get_goal;
use crate::syntax::MAX_VARIABLES;
use crate::{Certified, Control, Error, Result, Setting};
use itertools::Itertools;
use soscert_verifier::format::{
    Argument, Attained, Fact, Form, Goal, Minimum, Number, PolynomialStatement, Proof, Relation,
    Written, WrittenGoal,
};

tuning! {
    /// With a form and no degree, the pseudo-distribution is of the least degree, so the search
    /// gets only this fraction.
    form_effort_fraction: f64 = 0.1,
    /// The fraction of the effort for a statement as it stands, before roots are added to it. They
    /// would show in its Lean theorem.
    fraction_before_extension: f64 = 0.002,
    /// The fraction for the statement with those roots.
    extension_fraction: f64 = 0.02,
}

fn to_numbers(point: Point) -> Vec<Number> {
    point.into_iter().map(Number).collect()
}

impl Prover<'_> {
    /// Verifies `proof`. Fails if it has a higher degree than was asked for, as one can whose steps
    /// each have at most that.
    fn certify(
        &self,
        statement: &PolynomialStatement,
        written: Option<&Written>,
        proof: Proof,
    ) -> Result<Certified> {
        let about = About::Polynomial(statement);
        let certified = Certified::with_written_statement(about, written, &proof, self.control)?;
        let degrees = certified.verdict().findings().degree().zip(self.options.degree);
        let Some((degree, max_degree)) = degrees.filter(|(degree, max_degree)| degree > max_degree)
        else {
            return Ok(certified);
        };
        let cause = format!(
            "no proof of degree {max_degree} was found: the steps of the one that was found compose to degree {degree}"
        );
        Err(Error::undecided(cause)
            .with_remedy("to accept it", &[(Setting::Degree, &degree.to_string())]))
    }

    fn certify_argument(
        &self,
        statement: &PolynomialStatement,
        written: Option<&Written>,
        argument: Argument,
    ) -> Result<Certified> {
        let derivation = self.library.build_derivation(statement, argument);
        self.certify(statement, written, Proof::Proved(derivation))
    }

    fn find_witness(&self, facts: &[Fact], point: Point) -> Result<Witness> {
        let found = find_witness(facts, &point.into_iter().map(Some).collect_vec(), self.control);
        found.ok_or_else(|| {
            Error::undecided("a point was found in floating point, but not in exact arithmetic")
        })
    }

    fn certify_refutation(&self, problem: &Problem, found: Counterexample) -> Result<Certified> {
        let Counterexample { statement, point } = found;
        let witness =
            self.find_witness(&Facts::from_negated_goal(&statement, &get_goal(&statement)), point)?;
        let proof = match witness.is_rational() {
            true => Proof::Refuted(to_numbers(witness.compute_centre())),
            false => Proof::RefutedInBox(witness.0),
        };
        self.certify(&statement, problem.written(), proof)
    }

    /// Decides the goal of `theorem` with this fraction of the effort, if it can, and leaves the
    /// library as it is. With `is_extended`, its operations are first shown to be defined.
    fn try_goal(
        &self,
        theorem: &Theorem,
        effort_fraction: f64,
        is_extended: bool,
    ) -> Result<Option<Certified>> {
        let prover = Prover { library: &self.library.clone(), ..*self };
        if is_extended && !matches!(catch_undecided(prover.prove_defined(theorem))?, Ok(None)) {
            return Ok(None);
        }
        let written = theorem.written.as_ref().map(|(written, _)| written);
        match prover.decide_clauses(theorem, effort_fraction)? {
            Decision::Proved(argument, _) => {
                prover.certify_argument(&theorem.statement, written, argument).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Tries to prove the goal with roots of single variables added, unless it is easy without.
    fn try_extension(&self, theorem: &Theorem) -> Result<Option<Certified>> {
        let Some(extended) = add_variable_roots(theorem).filter(|_| !self.options.is_restricted())
        else {
            return Ok(None);
        };
        match self.try_goal(theorem, TUNING.fraction_before_extension, false)? {
            None => self.try_goal(&extended, TUNING.extension_fraction, true),
            found => Ok(found),
        }
    }

    fn decide_goal(&self, problem: &Problem, goal: &Fact) -> Result<Certified> {
        let &Options { degree, form, engine, .. } = self.options;
        let (statement, written) = (problem.statement(), problem.written());
        if let Some(certified) = self.try_extension(&problem.theorem)? {
            return Ok(certified);
        }
        let has_only_form = degree.is_none() && form.is_some();
        let effort_fraction = if has_only_form { TUNING.form_effort_fraction } else { 1.0 };
        match self.decide_clauses(&problem.theorem, effort_fraction)? {
            Decision::Proved(argument, _) => {
                return self.certify_argument(statement, written, argument);
            }
            Decision::Refuted(found) => return self.certify_refutation(problem, found),
            Decision::Undecided(index)
                if let assertions @ [_, _, ..] = &problem.theorem.assertions[..] =>
            {
                let location =
                    format!("{}, part {} of the goal", assertions[index].location, index + 1);
                return Err(describe_failure(
                    statement,
                    location,
                    &assertions[index].alternatives,
                    None,
                ));
            }
            Decision::Undecided(_) => {}
        }
        let is_refutable = self.options.is_restricted()
            && goal.relation != Relation::Unequal
            && problem.is_polynomial();
        let halves = [goal.polynomial.clone()]
            .into_iter()
            .chain((goal.relation == Relation::Equal).then(|| -&goal.polynomial));
        for polynomial in halves.filter(|_| is_refutable) {
            let form = form.unwrap_or(Form::Products);
            let degree = degree.unwrap_or(compute_min_even_degree(statement));
            if let Some(found) = pseudo_distribution::find_pseudo_distribution(
                statement,
                &polynomial,
                form,
                degree,
                engine,
                self.control,
            )? {
                // It is about the main statement, in which other alternatives are hypotheses.
                let written = written
                    .filter(|written| written.hypotheses.len() == statement.hypotheses.len());
                return self.certify(statement, written, Proof::NoProof(found));
            }
        }
        Err(Error::undecided(
            "neither a proof nor a counterexample was found; docs/prove.md says what to try next",
        ))
    }

    /// Certifies that no point meets the hypotheses of a minimum, from an `argument` for that.
    fn certify_infeasibility(&self, problem: &Problem, argument: Argument) -> Result<Certified> {
        let goal = WrittenGoal::Prove(Vec::new());
        match problem.written().map(|written| Written { goal, ..written.clone() }) {
            // The objective's variables are no part of this claim.
            Some(written) if !problem.is_polynomial() => {
                prove(&written.try_into()?, self.options, self.control)
            }
            written => {
                let goal = Goal::Prove(Fact::falsehood());
                let statement = PolynomialStatement { goal, ..problem.statement().clone() };
                self.certify_argument(&statement, written.as_ref(), argument)
            }
        }
    }

    fn bound_minimum(&self, problem: &Problem, objective: &Polynomial) -> Result<Certified> {
        let (Self { options, control, .. }, statement) = (*self, problem.statement());
        let follow =
            |theorem: &Theorem, goal: &Fact, fraction| self.prove_goal(theorem, goal, fraction);
        let relax =
            |extra_degree| unknowns::bound_by_relaxation(statement, extra_degree, options, control);
        let bounds =
            minimum::find_bounds(&problem.theorem, objective, &follow, &relax, options, control)?;
        let (lower, point) = match bounds {
            Bounds::Found { lower, point } => (lower, point),
            Bounds::Infeasible(argument) => return self.certify_infeasibility(problem, argument),
        };
        let found = point.and_then(|point| self.find_witness(&statement.hypotheses, point).ok());
        let point = found
            .as_ref()
            .filter(|found| found.is_rational())
            .map(|found| to_numbers(found.compute_centre()));
        let enclosure = found.filter(|_| point.is_none()).map(|found| found.0);
        let proof = match lower {
            Some((lower, argument)) => {
                let derivation = self.library.build_derivation(statement, argument);
                Proof::Minimum(Minimum { lower: Number(lower), derivation, point, enclosure })
            }
            None if point.is_some() || enclosure.is_some() => {
                Proof::Attained(Attained { point, enclosure })
            }
            None => {
                return Err(Error::undecided(
                    "no bound was found within the allowance of work, and no point that meets the assumptions",
                ));
            }
        };
        self.certify(statement, problem.written(), proof)
    }
}

fn check_input(Problem { lemmas, theorem }: &Problem, options: &Options) -> Result<()> {
    if let Some(unknown) =
        options.skipped_tactics.iter().find(|name| !list_tactics().contains(&name.as_str()))
    {
        let tactics = list_tactics().join(", ");
        return Err(Error::input(format!("there is no tactic {unknown:?}, only {tactics}")));
    }
    if options.solution.is_some() && theorem.assertions.len() > 1 {
        return Err(Error::input(
            "a solution is that of one identity, so the goal may have no `and`",
        ));
    }
    for Theorem { statement, .. } in lemmas.iter().map(|(_, lemma)| lemma).chain([theorem]) {
        statement.check_well_formed().map_err(|failure| Error::input(failure.to_string()))?;
        if statement.variables.len() > MAX_VARIABLES {
            let cause = format!("a statement may have at most {MAX_VARIABLES} variables");
            return Err(Error::limit(cause));
        }
    }
    Ok(())
}

/// Proves or refutes a statement, or bounds a minimum. The error is [`Error::Undecided`] if nothing
/// was found.
///
/// If no point meets the hypotheses of a minimum, the result is a proof of that: its goal is
/// "false".
pub fn prove(problem: &Problem, options: &Options, control: &Control) -> Result<Certified> {
    check_input(problem, options)?;
    let mut certified = decide_problem(problem, options, control)?;
    certified.add_options(options.list_changes(), control)?;
    Ok(certified)
}

fn decide_problem(problem: &Problem, options: &Options, control: &Control) -> Result<Certified> {
    let prover = Prover { options, control, library: &Library::default() };
    // A given solution is that of one identity, which uses no step.
    let theorem = match options.solution {
        Some(_) => &Theorem { hints: Vec::new(), ..problem.theorem.clone() },
        None => {
            problem.lemmas.iter().try_for_each(|(name, lemma)| prover.add_lemma(name, lemma))?;
            &problem.theorem
        }
    };
    if let Some(counterexample) = prover.prove_defined(theorem)? {
        return prover.certify_refutation(problem, counterexample);
    }
    let statement = problem.statement();
    match &statement.goal {
        _ if options.solution.is_some() => {
            let argument = single::from_solution(statement, options, control)?;
            prover.certify_argument(statement, problem.written(), argument)
        }
        Goal::Prove(goal) => prover.decide_goal(problem, goal),
        Goal::Minimize(objective) => prover.bound_minimum(problem, objective),
    }
}
