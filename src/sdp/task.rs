//! What the user gives and gets.

use crate::{Certified, Message};
use soscert_verifier::format::SdpStatement;

/// A program, and the blocks that its file divides it into.
#[derive(Clone, Debug)]
pub struct SdpProblem {
    /// The program, whose matrices have the blocks along their diagonal.
    pub statement: SdpStatement,
    /// The side of each block, which is negative if the block is diagonal.
    pub blocks: Vec<isize>,
}

/// An approximate solution from another solver.
#[derive(Clone, Debug)]
pub struct SdpStart {
    /// x.
    pub point: Vec<f64>,
    /// The row, the column and the value of the entries of the lower triangle of Y.
    pub matrix: Vec<(usize, usize, f64)>,
}

/// The options of [`solve_sdp`](super::solve_sdp).
#[derive(Clone, Debug, Default)]
pub struct SdpOptions {
    /// A solution whose bounds are certified. If either cannot be, or they do not meet `gap`, the
    /// solver starts from it.
    pub start: Option<SdpStart>,
    /// The relative gap to reach, in octuple precision if need be. It lies between 0 and 1.
    pub gap: Option<f64>,
}

/// What [`solve_sdp`](super::solve_sdp) has proved.
#[derive(Clone, Debug)]
pub struct SdpResult {
    /// The certificate.
    pub certified: Certified,
    /// The limit that ended the search while the bounds could still gain, if one did.
    pub cut_short: Option<Message>,
    /// Whether double precision came nowhere near an answer, so that octuple precision was used.
    /// The claim may then depend on the last digits of the data.
    pub is_ill_conditioned: bool,
}
