//! States a new sum-of-squares program: the max-cut relaxations of the 5-cycle. Then certifies the
//! better bound.

use soscert::model::{Monomial, Polynomial, Program, scaled, whole};
use soscert::prove::{Fact, Goal, Options, PolynomialStatement, Relation, prove};
use soscert::solve::Engine;
use soscert::{Control, Result};
// In your own program, the feature `lapack` does this.
use soscert_lapack as _;

const VERTICES: usize = 5;

fn main() -> Result<()> {
    let control = Control::default();
    let x: Vec<Polynomial> = (0..VERTICES).map(Polynomial::variable).collect();
    // With every x equal to ±1, an edge is cut when (1 − xᵢxⱼ)/2 is 1.
    let signs: Vec<Polynomial> = x.iter().map(|x| x * x - Polynomial::one()).collect();
    let edges: Vec<Polynomial> =
        (0..VERTICES).map(|i| Polynomial::one() - &x[i] * &x[(i + 1) % VERTICES]).collect();
    let cut = scaled(&Polynomial::sum(&edges), &whole(2).recip());

    let mut bound = f64::INFINITY;
    for degree in [2, 4] {
        let mut program = Program::minimise(-&cut);
        program.constrain(Polynomial::one(), whole(1));
        program.nonnegative_on_squares(Polynomial::one(), Monomial::up_to(VERTICES, degree / 2));
        for sign in &signs {
            program.assume_zero(sign);
        }
        bound = Engine::Auto.solve(&program, &control)?.expectation.of(&cut);
        println!("degree {degree}: no cut has more than about {bound:.4} edges");
    }

    // Floats propose, integers decide.
    let statement = PolynomialStatement {
        variables: (1..=VERTICES).map(|vertex| format!("x{vertex}")).collect(),
        hypotheses: signs.into_iter().map(|sign| Fact::new(sign, Relation::Equal)).collect(),
        goal: Goal::Prove(Fact::new(
            Polynomial::from(whole(bound.round() as i64)) - cut,
            Relation::AtLeast,
        )),
    };
    println!("{}", prove(&statement.into(), &Options::default(), &control)?.verdict());
    Ok(())
}
