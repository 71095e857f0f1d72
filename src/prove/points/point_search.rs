//! The results of the point searches in all the frames of one problem.

use super::multi_start::MultiStartSearch;
use super::{EvaluationMeter, Point};
use crate::Result;
use crate::exact::number::{find_convergent, power_of_two, to_exact_rational};
use crate::model::to_float;
use crate::prove::facts::Facts;
use crate::prove::frame::{Frame, FramedFacts};
use crate::prove::search::Search;
use num_traits::Zero;
use std::cell::{OnceCell, RefCell};

tuning! {
    /// The starts of a search for zeros. It serves one guess at a face, so it must be brief.
    starts: usize = 12,
    /// The seconds of one start, for each term of the facts and each entry of a Hessian.
    seconds: f64 = 1.5e-5,
    /// Beyond this many of those, a point search makes fewer starts.
    max_terms: usize = 4000,
    /// A minimum below this fraction of its terms is lost in their cancellation, unless it is at
    /// the origin.
    small_value: f64 = 1e-3,
    /// A lower minimum is taken to be this, because floats cannot locate its point more closely.
    min_value: f64 = 1e-24,
    /// The centre is this many bits finer than the root of the minimum, so that the goal is about
    /// as low there.
    guard_bits: i64 = 6,
    /// A minimum below this fraction of its terms is rounding error, and so a zero.
    zero_tolerance: f64 = 1e-12,
    /// A minimiser this near to a rational zero is taken for it, since a descent to a zero of high
    /// order is inexact.
    zero_distance: f64 = 1e-2,
}

/// Points that meet the hypotheses, and at which the goal is tight.
#[derive(Default)]
pub struct Zeros {
    pub exact: Vec<Point>,
    /// Those that seem to be irrational.
    pub approximate: Vec<Vec<f64>>,
}

/// One multi-start search for each frame. They run only on demand.
pub struct PointSearch<'a> {
    facts: &'a Facts,
    frames: &'a [FramedFacts],
    frame_searches: RefCell<Vec<MultiStartSearch<'a>>>,
    centred: OnceCell<Option<FramedFacts>>,
    search: &'a Search<'a>,
}

impl<'a> PointSearch<'a> {
    pub fn new(facts: &'a Facts, frames: &'a [FramedFacts], search: &'a Search<'a>) -> Self {
        let frame_searches = RefCell::new(
            frames
                .iter()
                .map(|framed| MultiStartSearch::new(framed, false, search.control))
                .collect(),
        );
        Self { facts, frames, frame_searches, centred: OnceCell::new(), search }
    }

    pub fn run_starts(&self, starts: usize) -> Result<()> {
        let terms = self.facts.iter().map(|fact| fact.polynomial.monomials().len()).sum::<usize>();
        let size = (terms + self.search.variables.len().pow(2)).min(TUNING.max_terms);
        let expected = (starts * size) as f64 * TUNING.seconds;
        for frame_search in self.frame_searches.borrow_mut().iter_mut() {
            let meter = EvaluationMeter::start();
            frame_search.run_starts_within(starts, expected.max(self.search.effort))?;
            self.search.spend_effort(expected.max(meter.get_seconds()));
        }
        Ok(())
    }

    pub fn has_run(&self) -> bool {
        self.frame_searches.borrow()[0].has_run()
    }

    /// A point of the original variables at which all the facts hold.
    pub fn get_counterexample(&self) -> Option<Point> {
        let frame_searches = self.frame_searches.borrow();
        let mut pairs = frame_searches.iter().zip(self.frames);
        pairs.find_map(|(frame_search, framed)| {
            Some(framed.frame.to_original_point(frame_search.counterexample.as_ref()?))
        })
    }

    /// Zeros of the goal, in the coordinates of a frame.
    pub fn find_zeros(&self, framed: &FramedFacts) -> Result<Zeros> {
        if !self.has_run() {
            self.run_starts(TUNING.starts)?;
        }
        let moved = |zero: &Point| {
            framed.frame.to_frame_point(&self.frames[0].frame.to_original_point(zero))
        };
        let MultiStartSearch { zeros, minimisers, .. } = &self.frame_searches.borrow()[0];
        let is_near = |point: &[f64], zero: &Point| {
            point.iter().zip(zero).all(|(x, y)| (x - to_float(y)).abs() < TUNING.zero_distance)
        };
        let irrational = minimisers.iter().filter(|minimiser| {
            minimiser.value.abs() < TUNING.zero_tolerance * minimiser.size
                && !zeros.iter().any(|zero| is_near(&minimiser.point, zero))
        });
        let approximate = irrational.map(|minimiser| {
            moved(&super::to_exact_point(&minimiser.point)).iter().map(to_float).collect()
        });
        Ok(Zeros { exact: zeros.iter().map(moved).collect(), approximate: approximate.collect() })
    }

    /// The given frames, and then the one whose origin is the lowest minimiser, if the goal is
    /// small there.
    pub fn iter_frames(&self) -> impl Iterator<Item = &FramedFacts> {
        self.frames.iter().chain(
            std::iter::once_with(|| self.centred.get_or_init(|| self.build_centred_frame()))
                .flatten(),
        )
    }

    fn build_centred_frame(&self) -> Option<FramedFacts> {
        let framed = &self.frames[0];
        let frame_search = &self.frame_searches.borrow()[0];
        let lowest = frame_search.minimisers.first().filter(|lowest| {
            lowest.value < TUNING.small_value * lowest.size.max(1.0) && !framed.is_homogeneous()
        })?;
        let bits =
            (-0.5 * lowest.value.max(TUNING.min_value).log2()).max(0.0) as i64 + TUNING.guard_bits;
        let near: Point = lowest
            .point
            .iter()
            .map(|&x| find_convergent(&to_exact_rational(x), &power_of_two(-bits)))
            .collect();
        // At a zero of high order, the monomials of low degree then drop out of the bases.
        let centre =
            frame_search.zeros.iter().find(|zero| !zero.iter().all(Zero::is_zero)).unwrap_or(&near);
        let frame =
            Frame { centres: framed.frame.to_original_point(centre), ..framed.frame.clone() };
        FramedFacts::new(frame, self.facts, self.search.control)
            .ok()
            .filter(|centred| centred.frame != framed.frame)
    }
}
