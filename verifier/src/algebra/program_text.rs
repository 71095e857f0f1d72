//! The verdict on a program with unknowns.

use super::fact::escape_homoglyphs;
use crate::exact::{Round, format_decimal, format_with_decimal};
use crate::format::{
    Feasibility, Goal, Number, Objective, PolynomialStatement, ProgramStatement, Proof, Unknown,
};
use crate::{Findings, Monomial, Polynomial};
use std::fmt;

/// A verdict shows at most this many characters of one polynomial.
const MAX_TEXT_LENGTH: usize = 300;

fn shorten(text: String) -> String {
    match text.char_indices().nth(MAX_TEXT_LENGTH) {
        Some((end, _)) => format!("{} …", &text[..text[..end].rfind(' ').unwrap_or(end)]),
        None => text,
    }
}

impl ProgramStatement {
    /// Returns a statement that only names the variables, and then the coefficients. Coefficient k
    /// of the unknown V is V_k, counted from 1, and that of a scalar has its name.
    pub fn name_variables(&self) -> PolynomialStatement {
        let name_coefficients = |Unknown { name, basis }: &Unknown| match &basis[..] {
            [only] if *only == Polynomial::one() => vec![name.clone()],
            _ => (1..=basis.len()).map(|index| format!("{name}_{index}")).collect(),
        };
        PolynomialStatement {
            variables: self
                .variables
                .iter()
                .cloned()
                .chain(self.unknowns.iter().flat_map(name_coefficients))
                .collect(),
            hypotheses: Vec::new(),
            goal: Goal::Minimize(Polynomial::zero()),
        }
    }

    /// Returns each unknown with the polynomial that it is for these `values` of the coefficients.
    pub fn evaluate_unknowns(&self, values: &[Number]) -> Vec<(&Unknown, Polynomial)> {
        let mut values = values.iter();
        let mut evaluate = |unknown: &Unknown| {
            let terms = unknown.basis.iter().zip(&mut values);
            Polynomial::sum(
                &terms
                    .map(|(element, Number(value))| element * &value.clone().into())
                    .collect::<Vec<_>>(),
            )
        };
        self.unknowns.iter().map(|unknown| (unknown, evaluate(unknown))).collect()
    }

    pub(crate) fn describe(
        &self,
        proof: &Proof,
        findings: &Findings,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let (degree, names) = (findings.degree().unwrap_or(0), self.name_variables());
        let mut constraints: Vec<_> =
            self.constraints.iter().map(|c| (&c.hypotheses, &c.goal)).collect();
        if let Proof::Feasible(Feasibility { values, lemmas }) = proof {
            write!(
                f,
                "FEASIBLE  these values meet every constraint, by proofs of degree {degree}"
            )?;
            for (unknown, value) in self.evaluate_unknowns(values) {
                let text = match value.degree() {
                    0 => format_with_decimal(&value.coefficient(&Monomial::default())),
                    _ => shorten(names.text(&value)),
                };
                write!(f, "\n  value        {} = {text}", escape_homoglyphs(&unknown.name))?;
            }
            for (constraint, lemma) in constraints.iter_mut().zip(lemmas) {
                if let Goal::Prove(goal) = &lemma.statement.goal {
                    *constraint = (&lemma.statement.hypotheses, goal);
                }
            }
        } else {
            write!(
                f,
                "NO PROOF  no values let every constraint have a proof of degree {degree} or less"
            )?;
            if let Proof::ProgramNoProof(proofs) = proof {
                let form =
                    proofs.iter().map(|proof| proof.form).min_by_key(|form| form.max_factors());
                form.map_or(Ok(()), |form| write!(f, ", of the {form} form"))?;
            }
            write!(
                f,
                "\n  That form has no multiplier on a goal, and makes no use of strictness. Other proofs are not ruled out."
            )?;
        }
        match (&self.objective, findings.bounds()) {
            (Some(Objective::Minimize(objective)), [_, Some(value)]) => {
                let value = format_decimal(value, 10, Round::Up);
                write!(
                    f,
                    "\n  objective    the least {} is at most {value}",
                    shorten(names.text(objective))
                )?;
            }
            (Some(Objective::Maximize(objective)), [Some(value), _]) => {
                let value = format_decimal(value, 10, Round::Down);
                write!(
                    f,
                    "\n  objective    the greatest {} is at least {value}",
                    shorten(names.text(objective))
                )?;
            }
            _ => {}
        }
        for (hypotheses, goal) in constraints {
            let assumed: Vec<_> = hypotheses.iter().map(|fact| names.format_fact(fact)).collect();
            let assumed = if assumed.is_empty() {
                String::new()
            } else {
                shorten(assumed.join(", ")) + " |- "
            };
            write!(
                f,
                "\n  constraint   {assumed}{} {} 0",
                shorten(names.text(&goal.polynomial)),
                goal.relation
            )?;
        }
        Ok(())
    }
}
