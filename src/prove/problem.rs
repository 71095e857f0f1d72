//! A problem in polynomials, with whatever proof its author has written.

use super::facts::{DefinedVariable, FactId};
use crate::error::Location;
use crate::model::{Polynomial, Rational, scaled};
use soscert_verifier::algebra::{Lowered, Obligation};
use soscert_verifier::format::{Fact, PolynomialStatement, Written};

/// One term of a proof that an author gives: `coefficient · root² · other · Π labels`.
#[derive(Clone, Debug, PartialEq)]
pub struct GivenTerm<Label = usize> {
    pub coefficient: Rational,
    pub root: Polynomial,
    /// The factors that are not written as squares.
    pub other: Polynomial,
    /// By default, the indices of written hypotheses, and of the author's steps counted on from
    /// them.
    pub labels: Vec<Label>,
}

impl GivenTerm {
    pub fn from_number(coefficient: Rational) -> Self {
        Self { coefficient, root: Polynomial::one(), other: Polynomial::one(), labels: Vec::new() }
    }

    pub fn with_labels<Label>(&self, labels: Vec<Label>) -> GivenTerm<Label> {
        let Self { coefficient, root, other, .. } = self.clone();
        GivenTerm { coefficient, root, other, labels }
    }
}

impl<Label> GivenTerm<Label> {
    /// Returns the term without its facts.
    pub fn compute_factor(&self) -> Polynomial {
        scaled(&(&self.root * &self.root * &self.other), &self.coefficient)
    }
}

/// Facts of which at least one is to be proved.
#[derive(Clone, Debug, PartialEq)]
pub struct Assertion {
    /// There is at least one.
    pub alternatives: Vec<Fact>,
    /// Terms that add up to the only one, if the author gives them.
    pub proof: Option<Vec<GivenTerm>>,
    /// The squares that the last is written as a sum of, apart from a number, if it is.
    pub squares: Option<Vec<GivenTerm>>,
    pub location: Location,
}

/// One of the author's lemmas, with polynomials for its variables.
#[derive(Clone, Debug, PartialEq)]
pub struct LemmaInstance {
    pub lemma: usize,
    /// It has 1 for each slack variable.
    pub substitution: Vec<Polynomial>,
    /// What each hypothesis with `or` becomes, with the slack variable of each alternative.
    pub alternatives: Vec<Vec<(Fact, Option<usize>)>>,
    /// What the alternatives of each clause of the goal become.
    pub clauses: Vec<Vec<Fact>>,
}

/// A way to establish one more clause.
#[derive(Clone, Debug, PartialEq)]
pub enum Hint {
    Have(Assertion),
    Use(LemmaInstance),
}

impl Hint {
    /// Returns one more than the highest variable in it.
    fn count_variables(&self) -> usize {
        let polynomials: Vec<&Polynomial> = match self {
            Self::Have(Assertion { alternatives, proof, .. }) => {
                let factors = proof.iter().flatten().flat_map(|term| [&term.root, &term.other]);
                alternatives.iter().map(|fact| &fact.polynomial).chain(factors).collect()
            }
            Self::Use(instance) => instance.substitution.iter().collect(),
        };
        polynomials.into_iter().map(Polynomial::variable_count).max().unwrap_or(0)
    }
}

/// A statement, and its author's steps towards it.
#[derive(Clone, Debug, PartialEq)]
pub struct Theorem {
    pub statement: PolynomialStatement,
    /// The number of variables that the author named. The rest are auxiliary.
    pub user_variable_count: usize,
    /// The number of hypotheses that the author wrote. The rest come from the lowering.
    pub written_hypothesis_count: usize,
    /// The number of hypotheses before those that deny other alternatives of the goal.
    pub assumption_count: usize,
    /// The auxiliary variables that stand for reciprocals, roots and absolute values.
    pub definitions: Vec<DefinedVariable>,
    pub hints: Vec<(Location, Hint)>,
    /// The clauses of the goal, of which the statement has the last. An objective counts as the
    /// assertion that it is nonnegative.
    pub assertions: Vec<Assertion>,
    /// The statement as it was written, and what that lowers to.
    pub written: Option<(Written, Lowered)>,
}

impl Theorem {
    /// Returns the theorem of `statement`, which has the first `given_count` hypotheses and
    /// `defining_count` defining facts of `lowered`.
    pub fn from_lowered(
        statement: PolynomialStatement,
        (written, lowered): (&Written, &Lowered),
        [given_count, defining_count]: [usize; 2],
    ) -> Self {
        let definitions = lowered.definitions.iter().filter_map(|definition| {
            let index = Some(definition.equation - lowered.given_count);
            let equation =
                FactId::new(given_count + index.filter(|&index| index < defining_count)?);
            Some(DefinedVariable { variable: definition.variable, equation })
        });
        Self {
            user_variable_count: written.variables.len(),
            written_hypothesis_count: given_count,
            assumption_count: given_count + defining_count,
            definitions: definitions.collect(),
            ..statement.into()
        }
    }

    /// Returns the theorem that an operation is defined, with the first steps that do not have it.
    pub fn restrict(&self, parts: (&Written, &Lowered), obligation: &Obligation) -> Self {
        let Obligation { variable_count, given_count, defining_count, .. } = *obligation;
        let is_available = |(_, hint): &&(Location, Hint)| {
            given_count == self.written_hypothesis_count && hint.count_variables() <= variable_count
        };
        let statement = parts.1.build_statement(obligation);
        Self {
            hints: self.hints.iter().take_while(is_available).cloned().collect(),
            ..Self::from_lowered(statement, parts, [given_count, defining_count])
        }
    }

    pub fn get_location(&self) -> Location {
        let last = self.assertions.last();
        last.map_or(Location::from_name("the goal"), |assertion| assertion.location.clone())
    }

    /// Returns the last clause of the goal, with `goal` for its last alternative.
    pub fn build_assertion(&self, goal: &Fact) -> Assertion {
        let others = self.statement.hypotheses[self.assumption_count..].iter().map(Fact::negation);
        let last = self.assertions.last();
        Assertion {
            alternatives: others.chain([goal.clone()]).collect(),
            proof: last.and_then(|last| last.proof.clone()),
            squares: last.and_then(|last| last.squares.clone()),
            location: self.get_location(),
        }
    }
}

impl From<PolynomialStatement> for Theorem {
    fn from(statement: PolynomialStatement) -> Self {
        Self {
            user_variable_count: statement.variables.len(),
            written_hypothesis_count: statement.hypotheses.len(),
            assumption_count: statement.hypotheses.len(),
            statement,
            definitions: Vec::new(),
            hints: Vec::new(),
            assertions: Vec::new(),
            written: None,
        }
    }
}

/// Named lemmas, each of which may use those before it, and a final statement.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub(super) lemmas: Vec<(String, Theorem)>,
    pub(super) theorem: Theorem,
}

impl From<PolynomialStatement> for Problem {
    fn from(statement: PolynomialStatement) -> Self {
        Self { lemmas: Vec::new(), theorem: statement.into() }
    }
}

impl Problem {
    /// What is to be decided, with a variable and its defining facts for each quotient, root and
    /// absolute value. Of a goal with `and`, it has the last part.
    pub fn statement(&self) -> &PolynomialStatement {
        &self.theorem.statement
    }

    /// The statement as it was written, if it was not given as polynomials.
    pub fn written(&self) -> Option<&Written> {
        self.theorem.written.as_ref().map(|(written, _)| written)
    }

    /// Whether [`Self::statement`] is all of it: there is no `and` in the goal, and no variable that
    /// its author did not name.
    pub(crate) fn is_polynomial(&self) -> bool {
        self.theorem.user_variable_count == self.statement().variables.len()
            && self.theorem.assertions.len() <= 1
    }
}
