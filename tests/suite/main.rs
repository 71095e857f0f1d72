//! The integration tests, in one binary because each binary takes seconds to link.

use soscert_lapack as _;

mod artifact;
mod boundary;
mod cli;
mod completion;
mod corpus;
mod docs;
mod estimate;
mod fills;
mod identifiability;
mod language;
mod layers;
mod measured;
mod outputs;
mod paper;
mod programs;
mod prove;
mod readers;
mod robustness;
mod scale;
mod sdp;
mod sos;
mod support;
mod sweep;
mod tables;
mod typing;
mod unknowns;
mod written;
