//! A statement as its author wrote it.

use super::page::{Formula, Page, Span, join_spans};
use super::symbols::build_variable;
use crate::model::Rational;
use crate::syntax::{Comparison, Expression, Operation};
use crate::{Error, Result};
use itertools::Itertools;
use soscert_verifier::format::{self, Fact, PolynomialStatement, Sign, Written, WrittenGoal};

/// Returns the written form of `statement`, with `goal`, which lowers to just that.
pub fn build_written_form(statement: &PolynomialStatement, goal: &Fact) -> Written {
    let symbols = super::symbols::Symbols::from_names(statement.variables.clone());
    let convert = |fact: &Fact| {
        let comparison = symbols.convert_fact(fact).to_written();
        Vec::from_iter((*fact != Fact::falsehood()).then_some(comparison))
    };
    let hypotheses = statement.hypotheses.iter().map(convert).collect();
    Written::new(statement.variables.clone(), hypotheses, WrittenGoal::Prove(convert(goal)))
}

/// Returns `written` with its objective replaced by the inequality that `lower` gives.
pub fn bound_objective(written: &Written, lower: &Rational) -> Written {
    let compare = |objective: &Vec<_>, sign, bound| {
        let right = Expression::from_number(bound).to_nodes();
        WrittenGoal::Prove(vec![format::Comparison { left: objective.clone(), sign, right }])
    };
    let goal = match &written.goal {
        WrittenGoal::Minimize(objective) => compare(objective, Sign::AtLeast, lower.clone()),
        WrittenGoal::Maximize(objective) => compare(objective, Sign::AtMost, -lower),
        goal => goal.clone(),
    };
    Written { goal, ..written.clone() }
}

fn state_clause(clause: &[format::Comparison]) -> Result<Vec<Span>> {
    let alternatives: Vec<_> = clause
        .iter()
        .map(|one| Ok::<_, Error>(vec![Comparison::from_written(one)?.into()]))
        .try_collect()?;
    Ok(match alternatives.len() {
        0 => vec!["false".into()],
        1 => alternatives.concat(),
        _ => [vec!["(".into()], join_spans(alternatives, " or "), vec![")".into()]].concat(),
    })
}

/// Turns `a > 0, b > 0` among `hypotheses` into `a, b > 0`.
fn merge_common_bounds(hypotheses: &mut [Vec<Span>]) {
    let get_bound = |spans: &[Span]| match spans {
        [Span::Formula(Formula(left, links))]
            if matches!(left.operation, Operation::Variable(_)) =>
        {
            let is_number = matches!(&links[..], [(Sign::AtLeast | Sign::Above, bound)] if bound.evaluate_constant().is_some());
            is_number.then(|| (left.clone(), links.clone()))
        }
        _ => None,
    };
    for index in 1..hypotheses.len() {
        if let Some(((variable, bound), (_, next))) =
            get_bound(&hypotheses[index - 1]).zip(get_bound(&hypotheses[index]))
            && bound == next
        {
            hypotheses[index - 1] = vec![variable.into()];
        }
    }
}

/// Adds the statement `written` to `page`, after its `heading`.
pub fn write_statement(page: &mut Page, heading: Vec<Span>, written: &Written) -> Result<()> {
    let state_hypothesis = |(index, clause): (usize, &Vec<_>)| {
        let label =
            written.labels.as_ref().map(|labels| &labels[index]).filter(|label| !label.is_empty());
        let label = label.map(|label| vec!["(".into(), Span::Name(label.clone()), ") ".into()]);
        Ok::<_, Error>([label.unwrap_or_default(), state_clause(clause)?].concat())
    };
    let mut hypotheses: Vec<_> =
        written.hypotheses.iter().enumerate().map(state_hypothesis).try_collect()?;
    merge_common_bounds(&mut hypotheses);
    let variables =
        (0..written.variables.len()).map(|variable| vec![build_variable(variable).into()]);
    let is_infeasibility = matches!(written.goal.clauses(), [clause] if clause.is_empty());
    let mut spans = vec![Span::Bold(heading)];
    spans.push(match (is_infeasibility, written.variables.is_empty()) {
        (true, _) => " There are no real numbers ".into(),
        (false, false) => " For all real ".into(),
        (false, true) => " For real numbers".into(),
    });
    spans.extend(join_spans(variables, ", "));
    spans.extend((!hypotheses.is_empty()).then(|| " with ".into()));
    spans.extend(join_spans(hypotheses, ", "));
    match written.goal.clauses() {
        [clause] if clause.is_empty() => page.add_prose([spans, vec![".".into()]].concat()),
        [clause] if let [only] = &clause[..] => {
            page.add_prose([spans, vec![":".into()]].concat());
            page.add_display(Formula::from(Comparison::from_written(only)?), None);
        }
        clauses => {
            let clauses: Vec<_> =
                clauses.iter().map(|clause| state_clause(clause)).try_collect()?;
            page.add_prose(
                [spans, vec![": ".into()], join_spans(clauses, " and "), vec![".".into()]].concat(),
            );
        }
    }
    Ok(())
}
