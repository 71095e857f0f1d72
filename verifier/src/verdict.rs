//! An accepted certificate, and its description as text.

use crate::exact::{
    Round, format_decimal, format_with_decimal, is_at_most, round_to_digits, whole,
};
use crate::format::{
    Attained, Certificate, Claim, Contradiction, Derivation, Fact, Goal, Minimum, Number, PointBox,
    PolynomialStatement, Proof, Role, SdpStatement, Stability, Statement, TensorStatement, Written,
    WrittenGoal,
};
use crate::identifiability::ProvedIntervals;
use crate::probes::SECURITY_BITS;
use crate::tensor::Problem;
use crate::{Findings, Rational};
use num_bigint::BigInt;
use num_traits::Zero;
use std::fmt;
use std::sync::Arc;

/// Formats the zero-based `axis` as an ordinal, which needs no index base: 0 is the "1st".
pub fn format_ordinal(axis: usize) -> String {
    let suffix = ["st", "nd", "rd"].get(axis % 10).filter(|_| axis / 10 % 10 != 1);
    format!("{}{}", axis + 1, suffix.unwrap_or(&"th"))
}

/// How a certificate was checked. Either way the arithmetic is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    /// No random number was used.
    Deterministic,
    /// A false claim would have passed with probability at most 2⁻¹²⁸.
    RandomProbes,
}

/// The maximum number of runs of empty slices that are listed for one axis.
const MAX_LISTED_RUNS: usize = 8;

/// Formats the indices below `length` that are missing from the ascending list `occupied`, as in
/// "2nd, 5th–7th".
fn format_missing_indices(occupied: &[usize], length: usize) -> String {
    let starts = [0].into_iter().chain(occupied.iter().map(|index| index + 1));
    let runs =
        starts.zip(occupied.iter().copied().chain([length])).filter(|(start, end)| start < end);
    let name = |(run_index, (start, end)): (usize, (usize, usize))| match end - start {
        _ if run_index == MAX_LISTED_RUNS => format!("… ({} in all)", length - occupied.len()),
        1 => format_ordinal(start),
        _ => format!("{}–{}", format_ordinal(start), format_ordinal(end - 1)),
    };
    runs.take(MAX_LISTED_RUNS + 1).enumerate().map(name).collect::<Vec<_>>().join(", ")
}

/// Says what the degree of a `derivation` counts, unless it is one identity in which the goal has a
/// constant factor.
///
/// `negation` is the index of the negated goal among its facts.
fn explain_degree(
    Derivation { argument, .. }: &Derivation,
    negation: usize,
) -> Option<&'static str> {
    if !argument.steps.is_empty() {
        return Some("that of all its steps composed, with any multipliers");
    }
    let Contradiction { strict, products, multiples, .. } = &argument.conclusion;
    let is_multiplied = |facts: &[usize], degree: usize| {
        facts.contains(&negation) && (facts.len() > 1 || degree > 0)
    };
    let has_multiplier = is_multiplied(strict, 0)
        || products.iter().any(|product| {
            product.gram.basis.iter().any(|element| is_multiplied(&product.facts, element.degree()))
        })
        || multiples
            .iter()
            .any(|multiple| is_multiplied(&[multiple.fact], multiple.multiplier.degree()));
    has_multiplier.then_some("that of an identity in which the goal has a polynomial multiplier")
}

/// A certificate whose claim holds. Only [`crate::verify`] makes one.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub(crate) certificate: Certificate,
    pub(crate) findings: Findings,
    pub(crate) check: Check,
    pub(crate) intervals: Option<Arc<ProvedIntervals>>,
    /// The work that the check was charged.
    pub(crate) used_steps: usize,
}

impl Verdict {
    /// The certificate that was checked.
    pub fn certificate(&self) -> &Certificate {
        &self.certificate
    }

    /// The claim that holds.
    pub fn claim(&self) -> Claim {
        self.certificate.claim
    }

    /// The numbers that were established.
    pub fn findings(&self) -> &Findings {
        &self.findings
    }

    /// Whether the check rests on random probes.
    pub fn check(&self) -> Check {
        self.check
    }

    /// The intervals that hold under a bound on the rank, if the certificate has any.
    pub fn identifiability(&self) -> Option<&Arc<ProvedIntervals>> {
        self.intervals.as_ref()
    }

    /// Returns the text about the claim alone, without that about the intervals.
    pub fn describe_claim(&self) -> impl fmt::Display {
        fmt::from_fn(|f| match &self.certificate.statement {
            Statement::Tensor(statement) => self.describe_tensor(statement, f),
            Statement::Polynomial(statement) => self.describe_polynomials(statement, f),
            Statement::Sdp(statement) => self.describe_sdp(statement, f),
            Statement::Program(statement) => {
                statement.describe(&self.certificate.proof, &self.findings, f)
            }
        })
    }

    /// Names the slices that a recovery says nothing about.
    fn describe_empty_slices(
        &self,
        statement: &TensorStatement,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let (Proof::Exact(recovery) | Proof::Stable(Stability { recovery, .. })) =
            &self.certificate.proof
        else {
            return Ok(());
        };
        let problem = recovery.empty_slices.as_ref().and_then(|_| Problem::new(statement).ok());
        for (axis, (occupied, &length)) in problem
            .iter()
            .flat_map(Problem::find_occupied_indices)
            .zip(&statement.shape)
            .enumerate()
        {
            if occupied.len() < length {
                let (axis, slices) =
                    (format_ordinal(axis), format_missing_indices(&occupied, length));
                write!(
                    f,
                    "\n  left out     the {slices} along the {axis} axis: nothing is observed or recovered there"
                )?;
            }
        }
        Ok(())
    }

    fn format_bounds(&self, name: &str, digits: u32) -> String {
        match self.findings.bounds() {
            [Some(lower), Some(upper)] if is_at_most(upper, lower) => format!("{name} = {lower}"),
            [lower, upper] => {
                let lower =
                    lower.map(|lower| format!("{} ≤ ", format_decimal(lower, digits, Round::Down)));
                let upper =
                    upper.map(|upper| format!(" ≤ {}", format_decimal(upper, digits, Round::Up)));
                format!("{}{name}{}", lower.unwrap_or_default(), upper.unwrap_or_default())
            }
        }
    }

    fn describe_polynomials(
        &self,
        statement: &PolynomialStatement,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let degree = self.findings.degree().unwrap_or(0);
        let written = self.certificate.written.as_ref();
        let names: Vec<String> = (0..written
            .map_or(statement.variables.len(), |written| written.variables.len()))
            .map(|variable| statement.format_variable(variable))
            .collect();
        let format_coordinates = |coordinates: Vec<String>| {
            let named = names
                .iter()
                .zip(coordinates)
                .map(|(name, coordinate)| format!("{name} {coordinate}"));
            if names.is_empty() {
                "the only point".into()
            } else {
                named.collect::<Vec<_>>().join(", ")
            }
        };
        let format_point = |point: &[Number]| {
            format_coordinates(
                point
                    .iter()
                    .map(|Number(value)| format!("= {}", format_with_decimal(value)))
                    .collect(),
            )
        };
        let format_box = |PointBox { ends, .. }: &PointBox| {
            let coordinate = |[Number(low), Number(high)]: &[Number; 2]| match low == high {
                true => format!("= {}", format_with_decimal(low)),
                false => format!(
                    "in [{}, {}]",
                    format_decimal(low, 10, Round::Down),
                    format_decimal(high, 10, Round::Up)
                ),
            };
            format!("some point with {}", format_coordinates(ends.iter().map(coordinate).collect()))
        };
        let refuted = match self.findings {
            Findings::Refuted { is_undefined: true } => "REFUTED  the goal is not defined at",
            _ => "REFUTED  the statement is false at",
        };
        let is_infeasibility_claim = written
            .map_or(statement.goal == Goal::Prove(Fact::falsehood()), |written| {
                written.goal == WrittenGoal::Prove(Vec::new())
            });
        match &self.certificate.proof {
            Proof::Refuted(point) => write!(f, "{refuted} {}", format_point(point))?,
            Proof::RefutedInBox(point_box) => write!(f, "{refuted} {}", format_box(point_box))?,
            Proof::NoProof(proof) => write!(
                f,
                "NO PROOF  of the {} form has degree {degree} or less\n  That form has no multiplier, and makes no use of strictness or of !=. The statement may still be true.",
                proof.form
            )?,
            Proof::Minimum(Minimum { point, enclosure, .. })
            | Proof::Attained(Attained { point, enclosure }) => {
                let (name, attained, proved) = match written {
                    Some(Written { goal: WrittenGoal::Maximize(_), .. }) => {
                        ("supremum", "lower", "upper")
                    }
                    _ => ("infimum", "upper", "lower"),
                };
                write!(f, "BOUNDS  {}", self.format_bounds(name, 10))?;
                match self.findings.degree() {
                    Some(degree) => write!(f, ", by a proof of degree {degree}")?,
                    None => write!(f, "\n  {proved} bound  none: the objective may be unbounded")?,
                }
                match point.as_deref().map(format_point).or(enclosure.as_ref().map(format_box)) {
                    Some(point) => write!(f, "\n  {attained} bound  at {point}")?,
                    None => write!(
                        f,
                        "\n  {attained} bound  none: no point is shown to meet the assumptions"
                    )?,
                }
            }
            _ if is_infeasibility_claim => write!(
                f,
                "PROVED  that no real values meet the assumptions, by a proof of degree {degree}"
            )?,
            _ => write!(
                f,
                "PROVED  for all real values that meet the assumptions, by a proof of degree {degree}"
            )?,
        }
        if let Proof::Proved(derivation) | Proof::Minimum(Minimum { derivation, .. }) =
            &self.certificate.proof
        {
            explain_degree(derivation, statement.hypotheses.len())
                .map_or(Ok(()), |text| write!(f, "\n  degree       {text}"))?;
        }
        write!(
            f,
            "\n  variables    {}",
            if names.is_empty() { "(none)".into() } else { names.join(", ") }
        )?;
        if let Some(written) = written {
            written.hypotheses.iter().try_for_each(|list| {
                write!(f, "\n  assume       {}", written.format_clause(list))
            })?;
            return match &written.goal {
                WrittenGoal::Prove(_) | WrittenGoal::ProveAll(_) => {
                    written.goal.clauses().iter().try_for_each(|list| {
                        write!(f, "\n  goal         {}", written.format_clause(list))
                    })
                }
                WrittenGoal::Minimize(objective) => {
                    write!(f, "\n  minimize     {}", written.format_expression(objective))
                }
                WrittenGoal::Maximize(objective) => {
                    write!(f, "\n  maximize     {}", written.format_expression(objective))
                }
            };
        }
        statement
            .hypotheses
            .iter()
            .try_for_each(|fact| write!(f, "\n  assume       {}", statement.format_fact(fact)))?;
        match &statement.goal {
            Goal::Prove(fact) => write!(f, "\n  goal         {}", statement.format_fact(fact)),
            Goal::Minimize(objective) => {
                write!(f, "\n  minimize     {}", statement.text(objective))
            }
        }
    }

    fn describe_sdp(&self, statement: &SdpStatement, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A decimal digit is over three bits, so these digits show where the bounds differ.
        let count_bits = |gap: Rational| gap.denom().bits().saturating_sub(gap.numer().bits());
        let gap_digits = self.findings.gap().map_or(0, count_bits) * 3 / 10 + 3;
        let digits = u32::try_from(gap_digits.clamp(14, 80)).unwrap_or_default();
        match self.claim() {
            Claim::PrimalInfeasible => write!(f, "PRIMAL INFEASIBLE  no x has Σ xᵢFᵢ − F₀ ⪰ 0")?,
            Claim::DualInfeasible => write!(
                f,
                "DUAL INFEASIBLE  no Y ⪰ 0 has ⟨Fᵢ, Y⟩ = cᵢ, so the primal is unbounded or infeasible"
            )?,
            _ => write!(f, "BOUNDS  {}", self.format_bounds("optimum", digits))?,
        }
        if let Some(gap) = self.findings.gap() {
            write!(f, ", a relative gap of {}", format_decimal(&gap, 2, Round::Up))?;
        }
        match self.findings.bounds() {
            [None, Some(_)] => write!(f, "\n  lower bound  none: no Y is shown to be feasible")?,
            [Some(_), None] => write!(f, "\n  upper bound  none: no x is shown to be feasible")?,
            _ => {}
        }
        write!(
            f,
            "\n  primal       minimise cᵀx subject to Σ xᵢFᵢ − F₀ ⪰ 0, with {} variable(s) and matrices of side {}\
             \n  dual         maximise ⟨F₀, Y⟩ subject to ⟨Fᵢ, Y⟩ = cᵢ and Y ⪰ 0",
            statement.objective.len(),
            statement.side
        )
    }

    fn describe_tensor(
        &self,
        statement: &TensorStatement,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let TensorStatement { shape, roles, degree, penalty, entries } = statement;
        let (title, meaning) = match &self.findings {
            Findings::Exact { .. } if shape.len() > 3 => (
                "EXACT RECOVERY",
                format!(
                    "No other tensor with these entries has a {}-way nuclear norm this small.",
                    shape.len()
                ),
            ),
            Findings::Exact { .. } => (
                "EXACT RECOVERY",
                "No other tensor with these entries has a nuclear norm this small.".into(),
            ),
            Findings::Stable { delta, radius, .. } => (
                "STABLE RECOVERY",
                format!(
                    "This tensor fits the entries to within δ = {}. Every tensor of least norm N among those that do\n  \
                     lies within Frobenius distance {} of it.",
                    format_decimal(delta, 3, Round::Up),
                    format_decimal(radius, 3, Round::Up)
                ),
            ),
            Findings::NotRecovered { norm, .. } => (
                "NOT RECOVERED",
                format!(
                    "The given tensor matches the entries but is not an optimum: its N is at least {}.",
                    format_decimal(norm, 10, Round::Down)
                ),
            ),
            Findings::Bounds { .. } if self.intervals.is_some() => (
                "BOUNDS",
                "These are about the optimum of the program below, and assume no rank.".into(),
            ),
            Findings::Bounds { upper: None, .. } => (
                "LOWER BOUND",
                "Only a lower bound is proved. It says nothing about the hidden entries.".into(),
            ),
            _ => (
                "BOUNDS",
                "The optimum of this program lies between two numbers. No hidden entry is proved."
                    .into(),
            ),
        };
        let size: BigInt = shape.iter().map(|&length| BigInt::from(length)).product();
        let observed_percent =
            format_decimal(&(whole(entries.len() * 100) / whole(size)), 3, Round::Down);
        let rank = self.findings.rank().map(|rank| format!(" rank {rank},")).unwrap_or_default();
        let lengths = shape.iter().map(usize::to_string).collect::<Vec<_>>().join("×");
        write!(
            f,
            "{title}  {lengths},{rank} from {} entries ({observed_percent} %)\n  {meaning}",
            entries.len()
        )?;
        if matches!(self.certificate.proof, Proof::ExactGram(_)) {
            write!(
                f,
                "\n  The proof is the paper's own certificate: a rational Gram matrix with exactly the right kernel."
            )?;
        }
        self.describe_empty_slices(statement, f)?;
        let name = |role: &Role| {
            role.axes().iter().copied().map(format_ordinal).collect::<Vec<_>>().join("×")
        };
        let [x, y, z] = roles.each_ref().map(name);
        match penalty
            .as_ref()
            .map(|penalty| (&penalty.0, format_decimal(&penalty.0, 12, Round::Down)))
        {
            None => write!(
                f,
                "\n  program      minimise N(X) among the tensors X with these entries; the least N is the optimum"
            )?,
            Some((exact, rounded)) => {
                let qualifier = if is_at_most(exact, &round_to_digits(exact, 12, Round::Down)) {
                    ""
                } else {
                    "about "
                };
                write!(
                    f,
                    "\n  program      minimise ½‖X − entries‖² + λ·N(X), with λ = {qualifier}{rounded}"
                )?;
            }
        }
        write!(
            f,
            "\n  N            a measure of size that favours simple tensors (degree {degree}, taking the {x}, {y} and {z} axes in that order)"
        )?;
        if self.findings.bounds() != [None, None] {
            write!(f, "\n  value        {}", self.format_bounds("optimum", 10))?;
        }
        if let Some(gap) = self.findings.gap().filter(|_| self.claim() == Claim::Bounds) {
            write!(f, ", a gap of {} %", format_decimal(&(gap * whole(100)), 2, Round::Up))?;
        }
        if self.check == Check::RandomProbes {
            write!(
                f,
                "\n  check        by random probes: a false claim passes with probability at most 2^-{SECURITY_BITS}"
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for ProvedIntervals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rank, proved, hidden) = (self.rank(), self.proved_count(), self.hidden_count());
        let title = match proved {
            0 => "NONE DETERMINED BY RANK",
            _ if proved < hidden => "PARTLY DETERMINED BY RANK",
            _ => "DETERMINED BY RANK",
        };
        write!(
            f,
            "{title}  {proved} of the {hidden} hidden entries, if the rank is at most {rank}"
        )?;
        let Some(radius) = self.max_radius() else { return Ok(()) };
        // The sentence stays true with less noise and a greater radius.
        let describe = |bound: &Rational, round| match bound.is_zero() {
            true => "exactly".into(),
            false => format!("to within {}", format_decimal(bound, 3, round)),
        };
        write!(
            f,
            "\n  The certificate holds a tensor of rank at most {rank} that fits the observed entries.\
             \n  Every tensor of such a rank that matches them {} agrees with it in {} {}.",
            describe(self.noise(), Round::Down),
            if proved < hidden { "those hidden entries" } else { "every hidden entry" },
            describe(&radius, Round::Up)
        )
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.intervals.iter().try_for_each(|intervals| writeln!(f, "{intervals}"))?;
        write!(f, "{}", self.describe_claim())
    }
}
