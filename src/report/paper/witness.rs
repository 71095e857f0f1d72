//! Counterexamples and pseudo-distributions, written out.

use super::notation::Wording;
use super::page::{Page, Span, equate_symbol};
use super::statement::{build_written_form, write_statement};
use super::symbols::{Symbols, build_variable};
use crate::model::derivation::get_goal;
use crate::model::{Monomial, Rational};
use crate::syntax::Expression;
use crate::{Result, Verdict};
use num_traits::{Signed, Zero};
use soscert_algebra::exact::{Round, format_decimal, reduce_fraction};
use soscert_verifier::Findings;
use soscert_verifier::format::{
    Number, Obstruction, PointBox, PolynomialStatement, Proof, Statement,
};

/// The ends of a box are rounded outwards to this many digits.
const BOX_DIGITS: u32 = 16;

fn convert_number(Number(value): &Number) -> Expression {
    Expression::from_number(value.clone())
}

fn write_box(page: &mut Page, PointBox { ends, inverse, .. }: &PointBox, variable_count: usize) {
    for (variable, [low, high]) in ends.iter().enumerate().take(variable_count) {
        let bounds = [(low, Round::Down), (high, Round::Up)]
            .map(|(end, round)| format_decimal(&end.0, BOX_DIGITS, round));
        page.add_prose(match low == high {
            true => vec![equate_symbol(variable, convert_number(low))],
            false => vec![
                build_variable(variable).into(),
                Span::Words(format!(" is between {}", bounds.join(" and "))),
            ],
        });
    }
    let reason = match inverse {
        Some(_) => {
            "The equations hold at one of its points, since combinations of them change sign between opposite faces."
        }
        None => {
            "The equations hold at one of its points, since each in turn changes sign along one variable."
        }
    };
    page.add_prose(vec![reason.into()]);
}

fn write_moments(
    page: &mut Page,
    statement: &PolynomialStatement,
    obstruction: &Obstruction,
    symbols: &Symbols,
) {
    let Obstruction { degree, moments, .. } = obstruction;
    let monomials = Monomial::up_to(
        statement.variables.len(),
        statement.goal_polynomial().degree().max(*degree),
    );
    let unit = moments.0.first().filter(|first| first.is_positive()).cloned().unwrap_or(1.into());
    for (monomial, moment) in monomials.into_iter().zip(&moments.0).filter(|pair| !pair.1.is_zero())
    {
        let value: Rational = reduce_fraction(moment.clone(), unit.clone());
        let monomial = symbols.convert_polynomial(&monomial.into());
        page.add_prose(vec![
            monomial.into(),
            " goes to ".into(),
            Expression::from_number(value).into(),
        ]);
    }
}

/// Returns the statement of `verdict` with its point, box or pseudo-distribution, if it has one.
pub fn format_witness(verdict: &Verdict, wording: Wording) -> Result<String> {
    let certificate = verdict.certificate();
    let (
        Statement::Polynomial(statement),
        Proof::Refuted(_) | Proof::RefutedInBox(_) | Proof::NoProof(_),
    ) = (&certificate.statement, &certificate.proof)
    else {
        return Ok(String::new());
    };
    let written = certificate
        .written
        .clone()
        .unwrap_or_else(|| build_written_form(statement, &get_goal(statement)));
    let (mut page, symbols) = (Page::default(), Symbols::from_names(written.variables.clone()));
    let is_undefined = *verdict.findings() == Findings::Refuted { is_undefined: true };
    let failure = if is_undefined { "is not defined" } else { "is false" };
    let is_refuted = !matches!(certificate.proof, Proof::NoProof(_));
    if !written.goal.clauses().is_empty() {
        write_statement(
            &mut page,
            vec![if is_refuted { "False statement." } else { "Statement." }.into()],
            &written,
        )?;
    }
    let introduction = match &certificate.proof {
        Proof::Refuted(_) => format!("At this point the hypotheses hold, and the goal {failure}:"),
        Proof::RefutedInBox(_) => format!("At a point of this box the hypotheses hold, and the goal {failure}:"),
        _ => "This linear map is nonnegative on every term that such a proof may have, and violates the goal. Other monomials go to 0:".into(),
    };
    page.add_prose(vec![Span::Words(introduction)]);
    page.depth = 1;
    match &certificate.proof {
        Proof::Refuted(point) => {
            let coordinates = point.iter().enumerate().take(written.variables.len());
            coordinates.for_each(|(variable, value)| {
                page.add_prose(vec![equate_symbol(variable, convert_number(value))])
            });
        }
        Proof::RefutedInBox(point_box) => write_box(&mut page, point_box, written.variables.len()),
        Proof::NoProof(obstruction) => write_moments(&mut page, statement, obstruction, &symbols),
        _ => {}
    }
    Ok(page.render(&symbols, wording))
}
