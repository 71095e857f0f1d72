//! The inequality that a tensor certificate's Gram matrices prove.

use super::declarations::Role;
use super::file::{File, Request};
use crate::complete::make_sphere_constraint;
use crate::model::derivation::Proved;
use crate::model::{Polynomial, Rational, whole};
use crate::{Control, Error, Result, Verdict};
use soscert_verifier::format::{
    Argument, Bounds, Contradiction, Fact, Goal, KernelRecovery, Lower, LowerWitness, Multiple,
    Number, PolynomialStatement, Product, Proof, Relation,
};

/// The maximum side of the Gram matrix, times the limit factor. At this side Coq takes a minute or
/// two, and Lean longer.
const MAX_SIDE: usize = 160;

/// Adds to `file` the theorem `name`: the dual inequality of a program on a tensor of the lengths
/// `dims`.
pub fn add_inequality(
    file: &mut File,
    name: &str,
    verdict: &Verdict,
    dims: [usize; 3],
    control: &Control,
) -> Result<()> {
    control.check_limit(
        "the side of the Gram matrix for a proof assistant",
        dims[0] + dims[1] * dims[2],
        MAX_SIDE,
    )?;
    let explicit = crate::export::gram(verdict, control)?;
    let (Proof::ExactGram(KernelRecovery { gram, .. })
    | Proof::Bounds(Bounds { lower: Lower { witness: LowerWitness::Gram(gram), .. }, .. })) =
        &explicit.verdict().certificate().proof
    else {
        return Err(Error::undecided("the certificate has no explicit Gram matrix"));
    };
    let sphere = make_sphere_constraint(dims);
    let mut parts = gram
        .blocks
        .iter()
        .map(|block| block.expand(&control.create_budget()).map_err(Error::from_internal))
        .collect::<Result<Vec<_>>>()?;
    parts.push(&gram.sphere * &sphere);
    let goal = Fact::new(Polynomial::sum(&parts), Relation::AtLeast);
    let hypotheses =
        Vec::from_iter((!gram.sphere.is_zero()).then(|| Fact::new(sphere, Relation::Equal)));
    let conclusion = Contradiction {
        margin: Number(whole(1)),
        strict: vec![hypotheses.len()],
        products: gram
            .blocks
            .iter()
            .map(|block| Product { facts: Vec::new(), gram: block.clone() })
            .collect(),
        multiples: hypotheses
            .iter()
            .map(|_| Multiple { fact: 0, multiplier: gram.sphere.clone() })
            .collect(),
    };
    let variables = ["x", "y", "z"]
        .iter()
        .zip(dims)
        .flat_map(|(letter, length)| (1..=length).map(move |index| format!("{letter}{index}")))
        .collect();
    let statement = PolynomialStatement { variables, hypotheses, goal: Goal::Prove(goal.clone()) };
    let argument = Argument { steps: Vec::new(), conclusion };
    let role = Role::Result(
        "The dual inequality, times a common denominator: \
         the program's objective is at least 2 T(x, y, z).",
    );
    let request =
        Request { index: 0, name: name.into(), role, written: None, lower: Rational::default() };
    file.add_walk(&[Proved::new(&statement, goal, &argument, &[])], vec![request])
}
