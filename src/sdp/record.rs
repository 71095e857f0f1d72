//! The best bounds so far, and their certificate.

use super::lower::INITIAL_SAFETY;
use crate::certified::About;
use crate::model::{Rational, to_float};
use crate::{Certified, Control, Error, Result};
use soscert_verifier::Failure;
use soscert_verifier::format::{Proof, SdpBounds, SdpLower, SdpStatement, SdpUpper};
use soscert_verifier::sdp::Program;

tuning! {
    /// The room for rounding errors is multiplied by this each time that the verifier rejects a
    /// witness.
    safety_growth: f64 = 16.0,
    /// Beyond this the rejection is not due to rounding, and the witness is dropped.
    max_safety: f64 = 1e4,
}

/// A function that makes a witness with room for this many times its rounding errors.
pub type Rounding<'a, Witness> = &'a dyn Fn(f64) -> Result<Option<Witness>>;

/// The [`Rounding`] that has no witness.
pub fn omit_witness<Witness>(_: f64) -> Result<Option<Witness>> {
    Ok(None)
}

pub struct Record<'a> {
    pub statement: &'a SdpStatement,
    pub program: &'a Program,
    pub control: &'a Control,
    pub best: Option<Certified>,
}

impl Record<'_> {
    /// Returns the lower and the upper bound.
    pub fn get_bounds(&self) -> [Option<&Rational>; 2] {
        self.best.as_ref().map_or([None; 2], |best| best.verdict().findings().bounds())
    }

    /// Returns the relative gap, which is infinite unless there are both bounds.
    pub fn compute_gap(&self) -> f64 {
        let gap = self.best.as_ref().and_then(|best| best.verdict().findings().gap());
        gap.as_ref().map_or(f64::INFINITY, to_float)
    }

    /// Certifies the proof that `build_proof` makes of the witnesses, with more room for rounding
    /// in each that the verifier rejects.
    pub fn certify(
        &self,
        round_lower: Rounding<SdpLower>,
        round_upper: Rounding<SdpUpper>,
        build_proof: impl Fn(Option<SdpLower>, Option<SdpUpper>) -> Option<Proof>,
    ) -> Result<Option<Certified>> {
        let mut safeties = [INITIAL_SAFETY; 2];
        loop {
            let [lower_safety, upper_safety] =
                safeties.map(|s| Some(s).filter(|&s| s <= TUNING.max_safety));
            let lower = lower_safety.map_or(Ok(None), round_lower)?;
            let upper = upper_safety.map_or(Ok(None), round_upper)?;
            let Some(proof) = build_proof(lower, upper) else { return Ok(None) };
            match Certified::new(About::Sdp(self.statement), &proof, self.control) {
                Err(Error::Faulty(Failure::Rejected { rule: "M1", .. })) => {
                    safeties[1] *= TUNING.safety_growth
                }
                Err(Error::Faulty(Failure::Rejected { rule: "M5" | "M6", .. })) => {
                    safeties[0] *= TUNING.safety_growth
                }
                Err(Error::Faulty(Failure::Rejected { rule: "M3" | "M4", .. })) => {
                    safeties[0] = f64::INFINITY
                }
                result => return result.map(Some),
            }
        }
    }

    /// Certifies those of the witnesses that are better than the best.
    pub fn improve(
        &mut self,
        round_lower: Rounding<SdpLower>,
        round_upper: Rounding<SdpUpper>,
    ) -> Result<()> {
        let [best_lower, best_upper] = self.get_bounds();
        let build_proof = |lower: Option<SdpLower>, upper: Option<SdpUpper>| {
            let mut lower =
                lower.filter(|lower| best_lower.is_none_or(|best| lower.value.0 > *best));
            let mut upper =
                upper.filter(|upper| best_upper.is_none_or(|best| upper.value.0 < *best));
            (lower.is_some() || upper.is_some()).then_some(())?;
            if let Some(Proof::SdpBounds(best)) =
                self.best.as_ref().map(|best| &best.verdict().certificate().proof)
            {
                lower = lower.or_else(|| best.lower.clone());
                upper = upper.or_else(|| best.upper.clone());
            }
            Some(Proof::SdpBounds(SdpBounds { lower, upper }))
        };
        let (certified, outcome) = match self.certify(round_lower, round_upper, build_proof) {
            // A lower bound needs far more of the verifier, and must not cost the upper one.
            Err(error @ Error::Limit(_)) if !error.is_timeout() => {
                (self.certify(&omit_witness, round_upper, build_proof)?, Err(error))
            }
            result => (result?, Ok(())),
        };
        self.best = certified.or(self.best.take());
        outcome
    }
}
