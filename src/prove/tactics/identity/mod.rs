//! One identity that contradicts the facts: shapes in order of cost, with a counterexample search
//! between them.

mod assemble;
mod constants;
mod faces;
pub mod single;
mod sparsity;
mod template;

use super::tactic::{Status, Tactic};
use crate::Result;
use crate::model::{Block, Polynomial, divide_monomial};
use crate::prove::facts::{Facts, ProofContext};
use crate::prove::frame::FramedFacts;
use crate::prove::linear_programming::shorten_contradiction;
use crate::prove::points::{PointSearch, Zeros};
use crate::prove::search::{Found, Search};
use crate::relaxation::facial::{FacialReduction, Outcome};
pub use assemble::Identity;
use constants::NumberField;
use itertools::Itertools;
use soscert_verifier::format::{Argument, Form, Relation, Step};
pub use template::{Multiplier, Shape, Sparsity, Template};

tuning! {
    /// Shapes are tried up to this many degrees above that of the facts. Higher ones are too
    /// ill-conditioned to round.
    max_extra_degree: usize = 10,
    /// Each failure in a family makes its next shape this many times less likely to succeed.
    penalty_per_failure: f64 = 1.5,
    /// A multiplier on the goal is needed less often, and leaves its zeros to be dealt with.
    multiplier_penalty: f64 = 2.0,
    /// A sparse identity may lose solutions, so it goes before the full one only if it is this many
    /// times cheaper.
    sparsity_penalty: f64 = 2.0,
    /// With more variables than this, a sparse identity can be far smaller than the full one.
    sparse_variables: usize = 4,
    /// A point search takes about this many seconds, so cheaper programs are solved before the
    /// first.
    first_point_search: f64 = 0.002,
    /// The next point search comes once the effort spent has grown this many times, which keeps
    /// point searches a small part of it.
    point_search_spacing: f64 = 20.0,
    /// The starts of the first point search, which finds nearly every counterexample.
    first_starts: usize = 12,
    /// The starts of each later point search, since the remaining counterexamples are harder to
    /// find.
    later_starts: usize = 48,
    /// The starts of the final point search for each second of effort, so that its cost is
    /// proportional.
    final_starts_per_second: f64 = 10.0,
    /// The upper limit on the starts of the final point search.
    max_final_starts: usize = 200,
    /// A shift of the variables fills in monomials, so a frame may cost at most this multiple of
    /// the first.
    max_frame_cost_ratio: f64 = 4.0,
    /// The seconds added to that limit, so that no cheap frame is skipped.
    frame_cost_allowance: f64 = 0.05,
    /// A template that presolve refutes still costs this fraction of a solve.
    presolve_fraction: f64 = 0.2,
    /// Facial reduction gets as many solves as fit in these seconds.
    facial_reduction_seconds: f64 = 0.1,
    /// The lower limit on those solves, so that an expensive program can still reduce its face.
    min_solves: f64 = 7.0,
    /// The upper limit on those solves, which bounds the cost of wrong guesses.
    max_solves: f64 = 14.0,
    /// The zeros of a multiplier are a small set, and get at most this many seconds.
    effort_for_zeros: f64 = 1.0,
}

/// Returns the template of `shape`, unless it is too large to consider.
fn build_template(search: &Search, shape: Shape, framed: &FramedFacts) -> Result<Option<Template>> {
    match NumberField::find(search, &framed.facts) {
        Some(field) => field.build_template(shape, framed, search),
        None => shape.build_template(
            framed,
            &|seconds| search.try_spend_effort(seconds),
            search.control,
        ),
    }
}

/// The next shape of one family, with its template.
struct Candidate {
    shape: Shape,
    template: Template,
    /// How many shapes of the family have failed.
    failures: i32,
}

impl Candidate {
    /// The lowest is tried next.
    fn compute_priority(&self) -> f64 {
        let multiplier_penalty = if self.shape.multiplier == Multiplier::Constant {
            1.0
        } else {
            TUNING.multiplier_penalty
        };
        let sparsity_penalty =
            if self.shape.sparsity == Sparsity::None { 1.0 } else { TUNING.sparsity_penalty };
        self.template.cost
            * TUNING.penalty_per_failure.powi(self.failures)
            * multiplier_penalty
            * sparsity_penalty
    }

    /// The first candidate from this shape on that is of any use and has not been tried.
    fn find_next(
        search: &Search,
        mut shape: Shape,
        failures: i32,
        framed: &FramedFacts,
        tried: &[Template],
    ) -> Result<Option<Self>> {
        let fact_degree =
            framed.facts.iter().map(|fact| fact.polynomial.degree()).max().unwrap_or(0);
        let max_degree = search.options.degree.unwrap_or(fact_degree + TUNING.max_extra_degree);
        while shape.degree
            <= if shape.is_plain(&framed.facts) { max_degree.min(fact_degree) } else { max_degree }
        {
            search.control.check()?;
            let Some(template) = build_template(search, shape, framed)? else {
                break;
            };
            let is_useful =
                template.weights.len() > 1 || !template.multiples.is_empty() || shape.degree == 0;
            if is_useful && !tried.iter().any(|other| template.is_same(other)) {
                return Ok(Some(Self { shape, template, failures }));
            }
            shape.degree += 1;
        }
        Ok(None)
    }
}

/// The first shape of each family that the options allow.
fn list_families(search: &Search, facts: &Facts) -> Vec<Shape> {
    let form = search.options.form;
    let goal = &facts.negation().polynomial;
    let degree = NumberField::find(search, facts)
        .map_or(goal.degree(), |field| field.erase_roots(goal).degree());
    let strict_factors = form.map_or(usize::MAX, Form::max_factors);
    let shape = |factors: usize, multiplier: Multiplier| Shape {
        factors,
        strict_factors,
        multiplier,
        degree,
        sparsity: Sparsity::None,
    };
    if form.is_some() {
        return vec![shape(strict_factors, Multiplier::Constant)];
    }
    let mut shapes =
        Vec::from([1, 2, usize::MAX].map(|factors| shape(factors, Multiplier::Constant)));
    let sparse =
        [Sparsity::Terms, Sparsity::Variables].map(|sparsity| Shape { sparsity, ..shapes[0] });
    let count = search.variables.len();
    if count > crate::prove::DENSE_VARIABLES {
        return sparse.to_vec();
    }
    shapes.extend(sparse.into_iter().filter(|_| count > TUNING.sparse_variables));
    if search.remaining_splits > 0 {
        shapes.extend([
            shape(1, Multiplier::Squares(0)),
            shape(usize::MAX, Multiplier::Squares(usize::MAX)),
        ]);
    }
    shapes
}

/// The templates that have failed on some facts, so that a search with more effort goes on from
/// them.
#[derive(Default)]
pub struct IdentitySearch {
    turn_fraction: f64,
    tried: Vec<Template>,
    /// The families whose first template no turn could yet afford, once the search has begun.
    postponed: Option<Vec<Shape>>,
    /// The next shape of each other family.
    candidates: Vec<Candidate>,
    /// The effort so far, and that at which the next point search is due.
    spent: f64,
    next_point_search: f64,
}

impl Tactic for IdentitySearch {
    fn resume(&mut self, search: &Search, facts: &Facts) -> Result<Status> {
        Ok(self.try_candidates(search, facts)?.map_or(Status::Paused, Status::Finished))
    }

    fn get_turn_fraction(&self) -> Option<f64> {
        Some(self.turn_fraction)
    }
}

impl IdentitySearch {
    pub fn new(turn_fraction: f64) -> Self {
        Self { turn_fraction, ..Self::default() }
    }

    fn try_candidates(&mut self, search: &Search, facts: &Facts) -> Result<Option<Found>> {
        let frames = FramedFacts::list_candidates(search.variables.len(), facts, search.control)?;
        let point_search = PointSearch::new(facts, &frames, search);
        let Self { tried, postponed, candidates, spent, next_point_search, .. } = self;
        let is_affordable = |shape: &mut Shape| {
            shape.estimate_building_cost(&frames[0]) <= search.get_remaining_effort().max(0.0)
        };
        let postponed = postponed.get_or_insert_with(|| list_families(search, facts));
        for shape in postponed.extract_if(.., is_affordable) {
            candidates.extend(Candidate::find_next(search, shape, 0, &frames[0], &[])?);
        }
        let find_affordable = |candidates: &[Candidate]| {
            let within = candidates
                .iter()
                .enumerate()
                .filter(|(_, candidate)| candidate.template.cost <= search.get_remaining_effort());
            within
                .min_by(|first, second| {
                    first.1.compute_priority().total_cmp(&second.1.compute_priority())
                })
                .map(|(index, _)| index)
        };
        while let Some(next) = find_affordable(candidates) {
            let Candidate { shape, template, failures } = candidates.remove(next);
            let initial_effort = search.get_spent_effort();
            if *spent + template.cost > next_point_search.max(TUNING.first_point_search) {
                point_search.run_starts(if *next_point_search > 0.0 {
                    TUNING.later_starts
                } else {
                    TUNING.first_starts
                })?;
                *next_point_search = TUNING.point_search_spacing * (*spent + template.cost);
            }
            if let Some(point) = point_search.get_counterexample() {
                return Ok(Some(Found::Point(point)));
            }
            if !tried.iter().any(|other| template.is_same(other)) {
                if let Some(argument) =
                    solve_in_each_frame(search, facts, &point_search, shape, &template)?
                {
                    return Ok(Some(Found::Contradiction(argument)));
                }
                tried.push(template);
            }
            candidates.extend(Candidate::find_next(
                search,
                Shape { degree: shape.degree + 1, ..shape },
                failures + 1,
                &frames[0],
                tried,
            )?);
            *spent += search.get_spent_effort() - initial_effort;
        }
        let starts = ((search.effort * TUNING.final_starts_per_second) as usize)
            .min(TUNING.max_final_starts)
            .max(if point_search.has_run() || *next_point_search > 0.0 {
                0
            } else {
                TUNING.first_starts
            });
        if starts > 0 {
            point_search.run_starts(starts)?;
            *next_point_search = next_point_search.max(TUNING.first_point_search);
        }
        Ok(point_search.get_counterexample().map(Found::Point))
    }
}

/// Tries a shape in one frame after another, for as long as the outcome is unclear. `first` is its
/// template in the first.
fn solve_in_each_frame(
    search: &Search,
    facts: &Facts,
    point_search: &PointSearch,
    shape: Shape,
    first: &Template,
) -> Result<Option<Argument>> {
    search.control.begin_stage(&format!("searching at degree {}", shape.degree), 30);
    for (index, framed) in point_search.iter_frames().enumerate() {
        let frame_template = if index == 0 { None } else { build_template(search, shape, framed)? };
        let frame_template = frame_template.filter(|frame_template| {
            frame_template.cost
                < TUNING.max_frame_cost_ratio * first.cost + TUNING.frame_cost_allowance
        });
        let Some(template) = frame_template.as_ref().or((index == 0).then_some(first)) else {
            continue;
        };
        let (outcome, solves) =
            solve_template(search, facts, framed, template, &|| point_search.find_zeros(framed))?;
        search.spend_effort(template.cost * (solves as f64).max(TUNING.presolve_fraction));
        match outcome {
            Ok(argument) => return Ok(Some(argument)),
            Err(Outcome::Inconclusive) if point_search.get_counterexample().is_none() => {}
            Err(_) => break,
        }
    }
    Ok(None)
}

/// Tries one template. Returns the argument or how it failed, and the number of programs solved.
fn solve_template(
    search: &Search,
    facts: &Facts,
    framed: &FramedFacts,
    template: &Template,
    zeros: &dyn Fn() -> Result<Zeros>,
) -> Result<(Result<Argument, Outcome>, usize)> {
    let program = template.build_program(&framed.facts);
    let control = search.control;
    let solver = search.options.get_solver();
    let known_face = |blocks: &[Block]| {
        let Zeros { exact, approximate } = zeros()?;
        faces::restrict_at_infinity(
            faces::restrict_at_irrational_zeros(
                faces::restrict_at_zeros(blocks, &exact),
                &approximate,
            ),
            framed,
            template.degree,
            control,
        )
    };
    let max_solves = (TUNING.facial_reduction_seconds / template.cost)
        .clamp(TUNING.min_solves, TUNING.max_solves) as usize;
    let is_useful = |blocks: &[Block]| template.is_useful(facts, blocks);
    let mut interior = FacialReduction {
        solver,
        is_useful: &is_useful,
        known_face: &known_face,
        remaining_solves: max_solves,
        control,
    };
    let outcome = match interior.find_solution(program)? {
        Outcome::Found(exact) => {
            build_argument(search, facts, &Identity::new(facts, framed, template, exact, control)?)?
                .ok_or(Outcome::Infeasible)
        }
        failure => Err(failure),
    };
    Ok((outcome, max_solves - interior.remaining_solves))
}

fn build_argument(search: &Search, facts: &Facts, identity: &Identity) -> Result<Option<Argument>> {
    let mut context = ProofContext::from(facts.clone());
    if let Some(conclusion) = identity.to_contradiction(search.control) {
        return Ok(Some(context.conclude(shorten_contradiction(
            conclusion,
            facts,
            search.control,
        )?)));
    }
    // The goal holds wherever its multiplier is positive. What is left is the set on which the
    // multiplier vanishes.
    let Some(steps) = identity
        .deduce_vanishing_multiplier(search.control)?
        .filter(|_| search.remaining_splits > 0)
    else {
        return Ok(None);
    };
    let added = steps.into_iter().map(|step| context.push(Step::Deduce(step), &[])).collect_vec();
    let is_implied = |polynomial: &Polynomial| {
        let equations = context.facts().iter().filter(|other| {
            other.relation == Relation::Equal && other.polynomial.degree() < polynomial.degree()
        });
        let mut roots =
            equations.filter_map(|other| other.polynomial.monomials().exactly_one().ok());
        roots.any(|root| {
            polynomial.monomials().all(|monomial| divide_monomial(monomial, root).is_some())
        })
    };
    // The first step only says that the multiplier is not positive, which the equations after it
    // say better.
    let needed =
        added.into_iter().skip(1).filter(|&id| !is_implied(&context.facts()[id].polynomial));
    let selected = facts.hypothesis_ids().chain(needed).collect_vec();
    let rest = Search {
        remaining_splits: search.remaining_splits - 1,
        ..search.for_side_condition(TUNING.effort_for_zeros)
    };
    Ok(
        if let Found::Contradiction(argument) =
            rest.finish_argument(context, &selected, facts.negation_id())?
        {
            Some(argument)
        } else {
            None
        },
    )
}
