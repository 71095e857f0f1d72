//! Statements and proofs about polynomials.

use super::{Gram, Integers, Number, Written};
use crate::Polynomial;

keywords! {
    /// How a polynomial compares with 0.
    pub enum Relation {
        /// It is nonnegative.
        AtLeast = ">=",
        /// It is positive.
        Above = ">",
        /// It is zero.
        Equal = "=",
        /// It is not zero.
        Unequal = "!=",
    }

    /// Which products of the inequality hypotheses an identity may multiply by sums of squares.
    pub enum Form {
        /// None.
        Plain = "plain",
        /// Single hypotheses.
        Putinar = "putinar",
        /// Products of any distinct hypotheses.
        Products = "products",
    }
}

records! {
    /// A polynomial compared with 0.
    pub struct Fact {
        /// The polynomial.
        pub polynomial: Polynomial,
        /// The comparison.
        pub relation: Relation,
    }

    /// Hypotheses on real variables, and a goal.
    pub struct PolynomialStatement {
        /// The name of each variable.
        pub variables: Vec<String>,
        /// What is assumed.
        pub hypotheses: Vec<Fact>,
        /// What is asked.
        pub goal: Goal,
    }

    /// A sum of squares times a product of inequalities.
    pub struct Product {
        /// The numbers of the facts that are multiplied.
        pub facts: Vec<usize>,
        /// The sum of squares.
        pub gram: Gram,
    }

    /// Any polynomial times an equation.
    pub struct Multiple {
        /// The number of the equation.
        pub fact: usize,
        /// The polynomial.
        pub multiplier: Polynomial,
    }

    /// A positive term, nonnegative terms and vanishing terms that add up to the zero polynomial.
    pub struct Contradiction {
        /// The positive coefficient of the positive term.
        pub margin: Number,
        /// The numbers of the strict facts whose product is the rest of that term.
        pub strict: Vec<usize>,
        /// The nonnegative terms.
        pub products: Vec<Product>,
        /// The vanishing terms.
        pub multiples: Vec<Multiple>,
    }

    /// A new fact, which holds because its negation leads to a contradiction.
    pub struct Deduction {
        /// The fact.
        pub fact: Fact,
        /// The contradiction, in which the negation has the number that the fact will have.
        pub contradiction: Contradiction,
    }

    /// An earlier lemma, with polynomials for its variables.
    pub struct Instance {
        /// The number of the lemma.
        pub lemma: usize,
        /// One polynomial for each of its variables.
        pub substitution: Vec<Polynomial>,
        /// For each of its hypotheses, the number of the fact that it becomes.
        pub premises: Vec<usize>,
    }

    /// A proof by contradiction. The facts are numbered: the hypotheses, the negated goal, then one
    /// for each step.
    pub struct Argument {
        /// The steps.
        pub steps: Vec<Step>,
        /// The contradiction that they reach.
        pub conclusion: Contradiction,
    }

    /// A named statement with its proof.
    pub struct Lemma {
        /// Its name.
        pub name: String,
        /// Its statement.
        pub statement: PolynomialStatement,
        /// The statement as its author wrote it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub written: Option<Written>,
        /// Its proof, which may use earlier lemmas.
        pub argument: Argument,
    }

    /// Lemmas, and then the proof of the statement.
    pub struct Derivation {
        /// The lemmas, in order.
        pub lemmas: Vec<Lemma>,
        /// The proof of the statement.
        pub argument: Argument,
    }

    /// Bounds on the infimum of a polynomial under the hypotheses.
    pub struct Minimum {
        /// The lower bound.
        pub lower: Number,
        /// The proof that the polynomial less that bound is nonnegative.
        pub derivation: Derivation,
        /// A point that meets the hypotheses, whose value is the upper bound.
        pub point: Option<Vec<Number>>,
        /// In its place, a box that holds such a point.
        #[serde(rename = "box", default, skip_serializing_if = "Option::is_none")]
        pub enclosure: Option<PointBox>,
    }

    /// An upper bound on an infimum, with no lower one. It has a point or a box.
    pub struct Attained {
        /// A point that meets the hypotheses, whose value is the bound.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub point: Option<Vec<Number>>,
        /// In its place, a box that holds such a point.
        #[serde(rename = "box", default, skip_serializing_if = "Option::is_none")]
        pub enclosure: Option<PointBox>,
    }

    /// A box that holds a point at which some facts are true.
    pub struct PointBox {
        /// The interval of each variable.
        pub ends: Vec<[Number; 2]>,
        /// The number of an equation and that of the variable for which it is solved, in the order
        /// of solving.
        pub solved: Vec<[usize; 2]>,
        /// If the equations are solved together, a matrix near the inverse of their Jacobian.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub inverse: Option<Vec<Vec<Number>>>,
    }

    /// A pseudo-distribution that meets the hypotheses and violates the goal.
    pub struct Obstruction {
        /// The form of the identities that are ruled out.
        pub form: Form,
        /// Their greatest degree.
        pub degree: usize,
        /// The pseudo-expectation of every monomial, in order, times a positive number.
        pub moments: Integers,
        /// For each product of hypotheses, vectors that span the kernel of its moment matrix.
        pub kernels: Vec<Vec<Integers>>,
    }
}

choices! {
    /// What is asked about the points that meet the hypotheses.
    pub enum Goal {
        /// This fact holds at all of them. The fact −1 ≥ 0 says that there are none.
        Prove(Fact),
        /// The infimum of this polynomial over them.
        Minimize(Polynomial),
    }

    /// One way to add a fact.
    pub enum Step {
        /// By an identity.
        Deduce(Deduction),
        /// By a lemma.
        Use(Instance),
    }
}
