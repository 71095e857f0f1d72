//! The symbolic layer, the solvers, and the degree-6 program.

use crate::completion::{get_bounds, get_claim};
use crate::support::plant_instance;
use soscert::complete::{Objective, Options, complete};
use soscert::generate::Kind;
use soscert::model::{Monomial, Polynomial, Program, whole};
use soscert::solve::Engine;
use soscert::verifier::format::Proof;
use soscert::{Claim, Control, Error};

#[test]
fn a_program_with_no_optimum_is_an_error() {
    let (x, one) = (Polynomial::variable(0), Polynomial::one());
    let square = &x * &x;
    let program = |objective: &Polynomial, constraints: &[(&Polynomial, i32)]| {
        let mut program = Program::minimise(objective.clone());
        constraints
            .iter()
            .for_each(|&(polynomial, value)| program.constrain(polynomial.clone(), whole(value)));
        program.nonnegative_on_squares(Polynomial::one(), Monomial::up_to(1, 1));
        program
    };
    for engine in [Engine::Clarabel, Engine::Schur] {
        let solve = |program: Program| engine.solve(&program, &Control::default());
        let feasible = solve(program(&square, &[(&one, 1), (&x, 2)])).unwrap();
        assert!(
            (feasible.value - 4.0).abs() < 1e-5 && (feasible.grams[0][(1, 1)] - 1.0).abs() < 1e-5
        );
        for (case, program) in [
            ("a negative square", program(&x, &[(&one, 1), (&square, -1)])),
            ("a negative variance", program(&square, &[(&one, 1), (&x, 2), (&square, 1)])),
            ("two values", program(&square, &[(&one, 1), (&x, 1), (&x, 2)])),
            ("unbounded", program(&-&square, &[(&one, 1)])),
        ] {
            std::assert_matches!(solve(program), Err(Error::Undecided(_)), "{engine:?}: {case}");
        }
    }
}

#[test]
fn degree_6_gives_each_of_its_claims() {
    let run = |shape, rank, entries, kind| {
        complete(
            &plant_instance(shape, rank, entries, kind, 2).observations,
            &Options { objective: Objective::Degree6, ..Options::default() },
            &Control::default(),
        )
    };
    let rational = run([3; 3], 2, 26, Kind::Orthonormal).unwrap();
    assert!(
        matches!(&rational.certified.verdict().certificate().proof, Proof::ExactGram(proof) if proof.gram.blocks.len() == 2)
    );
    assert!(matches!(
        run([3; 3], 1, 25, Kind::Signed).unwrap().certified.verdict().certificate().proof,
        Proof::Exact(_)
    ));
    let bounded = run([3; 3], 9, 20, Kind::Signed).unwrap();
    assert!(
        get_claim(&bounded) == Claim::Bounds
            && get_bounds(&bounded)[0] > 0.999 * get_bounds(&bounded)[1]
    );
    // Beyond Clarabel's memory the claims come from degree 4.
    assert_eq!(get_claim(&run([40; 3], 1, 9000, Kind::Signed).unwrap()), Claim::Exact);
    assert_eq!(get_claim(&run([9; 3], 9, 100, Kind::Signed).unwrap()), Claim::Bounds);
}
