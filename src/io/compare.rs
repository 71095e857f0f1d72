//! Rule S5: whether a certificate is about the user's problem.

use super::number::format_exact;
use super::{Axis, Dataset, ReadOptions, Source, get_described_axes, sdpa, sos};
use crate::model::{Rational, to_float};
use crate::prove::Problem;
use crate::{Error, Result, Verdict};
use itertools::{EitherOrBoth, Itertools};
use soscert_verifier::Failure;
use soscert_verifier::format::{ProgramStatement, SdpStatement, Statement, TensorStatement};

const ABOUT_SDP: &str = "the certificate is about a semidefinite program";
const ABOUT_PROGRAM: &str = "the certificate is about a program with unknowns";

/// Returns the first part in which two programs differ.
fn find_sdp_difference(stated: &SdpStatement, given: &SdpStatement) -> Option<String> {
    let matrix = stated.matrices.iter().zip(&given.matrices).position(|(a, b)| a != b);
    match matrix {
        _ if stated.side != given.side => {
            Some(format!("the sides are {} and {}", stated.side, given.side))
        }
        _ if stated.objective != given.objective => Some("the objectives differ".into()),
        matrix => matrix.map(|index| format!("the entries of matrix {index} differ")),
    }
}

/// Returns the first part in which two programs with unknowns differ.
fn find_program_difference(stated: &ProgramStatement, given: &ProgramStatement) -> Option<String> {
    let constraint = stated.constraints.iter().zip(&given.constraints).position(|(a, b)| a != b);
    match constraint {
        _ if stated.variables != given.variables => Some("the variables differ".into()),
        _ if stated.unknowns != given.unknowns => Some("the unknowns differ".into()),
        _ if stated.objective != given.objective => Some("the objectives differ".into()),
        Some(index) => Some(format!("constraint {} differs", index + 1)),
        None => (stated != given).then(|| "the numbers of constraints differ".into()),
    }
}

fn require_same(name: &str, difference: Option<String>) -> Result<()> {
    let detail =
        difference.map(|difference| format!("the certificate is not about {name}: {difference}"));
    detail.map_or(Ok(()), |detail| Err(Error::Unverified(Failure::Rejected { rule: "S5", detail })))
}

/// Formats `value` as a decimal, which is rounded if the exact one is endless or very long.
fn format_value(value: &Rational) -> String {
    let exact = format_exact(value);
    if exact.contains('/') { format!("{:?} (exactly {exact})", to_float(value)) } else { exact }
}

/// Describes the first difference between `data` and the entries of `statement`.
fn find_data_difference(data: &Dataset, statement: &TensorStatement) -> Option<String> {
    let (shape, entries) = (data.observations.shape(), data.observations.entries());
    if shape != statement.shape {
        return Some(format!(
            "the data have shape {shape:?}, the certificate {:?}",
            statement.shape
        ));
    }
    let pairs =
        entries.iter().merge_join_by(&statement.entries, |a, b| a.position.cmp(&b.position));
    let pair = { pairs }.find(|pair| !matches!(pair, EitherOrBoth::Both(a, b) if a == b))?;
    let position = data.restore_position(&pair.into_left().position);
    let format_index = |(axis, index): (&Axis, usize)| {
        let labels = axis.labels.as_ref();
        labels.map_or((index + data.base).to_string(), |labels| format!("{:?}", labels[index]))
    };
    let position = data.axes.iter().zip(position).map(format_index).join(", ");
    let [given, stated] = [pair.left(), pair.right()]
        .map(|entry| entry.map_or("no value".into(), |entry| format_value(&entry.value)));
    let difference = format!("at ({position}) the data have {given}, the certificate {stated}");
    Some(match [entries.len(), statement.entries.len()] {
        [given, stated] if given == stated => difference,
        [given, stated] => format!(
            "the data have {given} observed entries, the certificate {stated}, and {difference}; \
             read the data as they were read for it"
        ),
    })
}

/// Requires `verdict` to be about `data`. Returns those data in the certificate's order of labels,
/// if they have another.
fn match_data(verdict: &Verdict, data: &Dataset, name: &str) -> Result<Option<Dataset>> {
    let reject = |difference: String| require_same(name, Some(difference)).map(|()| None);
    let statement = match &verdict.certificate().statement {
        Statement::Tensor(statement) => statement,
        Statement::Polynomial(_) => return reject("the certificate is about polynomials".into()),
        Statement::Sdp(_) => return reject(ABOUT_SDP.into()),
        Statement::Program(_) => return reject(ABOUT_PROGRAM.into()),
    };
    let axes = get_described_axes(verdict).map_or_default(|(axes, _)| axes);
    let aligned = match data.align_labels(&axes) {
        Ok(aligned) => aligned,
        Err(difference) => return reject(difference),
    };
    let Some(difference) = find_data_difference(aligned.as_ref().unwrap_or(data), statement) else {
        return Ok(aligned);
    };
    let has_labels = axes.iter().any(|axis| axis.labels.is_some());
    let sorted = (!has_labels).then(|| data.sort_labels_as_text()).flatten();
    let sorted = sorted.filter(|data| find_data_difference(data, statement).is_none());
    sorted.map_or_else(|| reject(difference), |data| Ok(Some(data)))
}

/// Fails with [`Error::Unverified`] unless the certificate is about the data of this name. Where
/// both label an axis, they must have the same labels, in any order.
pub fn require_data(verdict: &Verdict, data: &Dataset, name: &str) -> Result<()> {
    match_data(verdict, data, name).map(drop)
}

/// Fails with [`Error::Unverified`] unless `verdict` is about `problem`, whose lemmas and steps are
/// ignored.
pub fn require_problem(verdict: &Verdict, problem: &Problem, name: &str) -> Result<()> {
    require_same(
        name,
        match &verdict.certificate().statement {
            Statement::Tensor(_) => Some("the certificate is about a tensor".into()),
            Statement::Sdp(_) => Some(ABOUT_SDP.into()),
            Statement::Program(_) => Some(ABOUT_PROGRAM.into()),
            Statement::Polynomial(statement) => problem.find_difference(
                statement,
                verdict.certificate().written.as_ref(),
                verdict.claim(),
            ),
        },
    )
}

/// Requires `verdict` to be about `source`, a data file, a .sos file or an SDPA file. Returns the
/// data, if it is a tensor.
pub fn compare(
    verdict: &Verdict,
    source: &Source,
    options: &ReadOptions,
) -> Result<Option<Dataset>> {
    let as_data = || {
        Dataset::read(source, options)
            .map(|data| Ok(Some(match_data(verdict, &data, &source.name)?.unwrap_or(data))))
    };
    let as_problem = || {
        sos::read(source)
            .map(|problem| require_problem(verdict, &problem, &source.name).map(|()| None))
    };
    // A problem of the other kind is another problem, not bad input.
    match &verdict.certificate().statement {
        Statement::Sdp(statement) => {
            let difference = find_sdp_difference(statement, &sdpa::read(source)?.statement);
            require_same(&source.name, difference).map(|()| None)
        }
        Statement::Program(statement) => {
            let difference =
                find_program_difference(statement, &sos::read_program(source)?.to_statement());
            require_same(&source.name, difference).map(|()| None)
        }
        Statement::Tensor(_) => as_data().or_else(|error| as_problem().or(Err(error)))?,
        Statement::Polynomial(_) => as_problem().or_else(|error| as_data().or(Err(error)))?,
    }
}
