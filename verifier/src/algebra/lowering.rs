//! From a statement as it is written to polynomial ones (SPEC section 6.5).

use super::fact::check_names;
use super::purpose::{Obligation, Purpose};
use crate::exact::whole;
use crate::format::{
    Comparison, Fact, Goal, Node, Number, Operator, PolynomialStatement, Relation, Written,
    WrittenGoal,
};
use crate::limits::check_limit;
use crate::{Budget, Checked, Monomial, Polynomial, Rational};
use num_traits::{One, Signed, ToPrimitive};
use std::collections::HashMap;

/// The maximum nesting depth of an expression, and the maximum numerator or denominator of an
/// exponent.
const MAX_DEPTH: usize = 1 << 10;
const MAX_EXPONENT: usize = 1 << 15;

/// What a new variable stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// One over the operand.
    Reciprocal,
    /// Its real root of this index.
    Root(usize),
    /// Its absolute value.
    Abs,
}

/// A new variable, and what defines it.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// The number of the variable.
    pub variable: usize,
    /// What it stands for.
    pub operation: Operation,
    /// What that is applied to.
    pub operand: Polynomial,
    /// The number of the hypothesis that is its equation.
    pub equation: usize,
}

/// A written statement, as polynomial ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Lowered {
    /// The main statement.
    pub main: PolynomialStatement,
    /// The operand and the value of each reciprocal, root and absolute value, in order. No rule
    /// needs them.
    pub uses: Vec<[Polynomial; 2]>,
    /// The variables that stand for those, each once. No rule needs them.
    pub definitions: Vec<Definition>,
    /// The polynomial of each of the terms. No rule needs them.
    pub terms: Vec<Polynomial>,
    /// The number of written hypotheses, whose facts come first in the main statement.
    pub given_count: usize,
    /// The number of defining facts, which come next.
    pub defining_count: usize,
    /// What must be proved beside the main statement, in order.
    pub obligations: Vec<Obligation>,
}

struct Lowering<'a> {
    written: usize,
    variables: usize,
    given: Vec<Fact>,
    defining: Vec<Fact>,
    uses: Vec<[Polynomial; 2]>,
    /// The numbers of the variable and of the defining fact of each operation so far.
    cache: HashMap<(Operation, Polynomial), [usize; 2]>,
    obligations: Vec<Obligation>,
    /// Why the current expression must be shown to be defined, if it must.
    purpose: Option<Purpose>,
    budget: &'a Budget,
}

fn get_constant(polynomial: &Polynomial) -> Option<Rational> {
    (polynomial.degree() == 0).then(|| polynomial.coefficient(&Monomial::default()))
}

/// The value of an expression, where `apply` gives that of a node from those of its operands.
pub fn evaluate_postfix<T>(
    nodes: &[Node],
    mut apply: impl FnMut(&Node, Vec<T>) -> Checked<T>,
) -> Checked<T> {
    let mut stack: Vec<(T, usize)> = Vec::new();
    for node in nodes {
        let (count, is_leaf) =
            (node.operand_count(), matches!(node, Node::Number(_) | Node::Variable(_)));
        require!(
            "L1",
            count <= stack.len() && (count > 0 || is_leaf),
            "a node takes {count} of {} values",
            stack.len()
        );
        let (operands, depths): (Vec<T>, Vec<usize>) = stack.drain(stack.len() - count..).unzip();
        let depth = 1 + depths.into_iter().max().unwrap_or(0);
        check_limit("the nesting of an expression", depth, MAX_DEPTH)?;
        stack.push((apply(node, operands)?, depth));
    }
    let count = stack.len();
    let Some((value, _)) = stack.pop().filter(|_| count == 1) else {
        reject!("L1", "an expression should leave one value, found {count}")
    };
    Ok(value)
}

impl Lowering<'_> {
    fn subtract(&self, left: &Polynomial, right: &Polynomial) -> Checked<Polynomial> {
        self.budget.sum(&[left.clone(), -right])
    }

    fn multiply_all(&self, factors: &[Polynomial]) -> Checked<Polynomial> {
        factors
            .iter()
            .try_fold(Polynomial::one(), |product, factor| self.budget.multiply(&product, factor))
    }

    fn power(&self, base: &Polynomial, exponent: usize) -> Checked<Polynomial> {
        (0..exponent).try_fold(Polynomial::one(), |power, _| self.budget.multiply(&power, base))
    }

    /// Adds the obligation to prove `goal` from everything so far and from `negations`.
    fn add_obligation(&mut self, purpose: Purpose, negations: Vec<Fact>, goal: Fact) {
        self.obligations.push(Obligation {
            purpose,
            variable_count: self.variables,
            given_count: self.given.len(),
            defining_count: self.defining.len(),
            negations,
            goal,
        });
    }

    fn new_variable(&mut self) -> Polynomial {
        self.variables += 1;
        Polynomial::variable(self.variables - 1)
    }

    fn apply_operation(
        &mut self,
        operation: Operation,
        operand: Polynomial,
    ) -> Checked<Polynomial> {
        let value = self.define_operation(operation, operand.clone())?;
        self.uses.push([operand, value.clone()]);
        Ok(value)
    }

    /// The value of an operation, which is a new variable unless it has been applied before or is
    /// that of a constant.
    fn define_operation(
        &mut self,
        operation: Operation,
        operand: Polynomial,
    ) -> Checked<Polynomial> {
        let (condition, value) = match (operation, get_constant(&operand)) {
            (Operation::Reciprocal, Some(value)) if !operand.is_zero() => {
                return Ok(value.recip().into());
            }
            (Operation::Abs, Some(value)) => return Ok(value.abs().into()),
            (Operation::Reciprocal, value) => (Some(Relation::Unequal), value),
            (Operation::Root(index), value) if index % 2 == 0 => (Some(Relation::AtLeast), value),
            _ => (None, None),
        };
        let unproved_condition = condition.filter(|relation| {
            !value.is_some_and(|value| relation.allows_sign(value.numer().sign()))
        });
        if let Some(&[variable, _]) = self.cache.get(&(operation, operand.clone())) {
            return Ok(Polynomial::variable(variable));
        }
        let counts = [self.variables, self.defining.len()];
        if let Some((relation, purpose)) = unproved_condition.zip(self.purpose) {
            self.add_obligation(purpose, Vec::new(), Fact::new(operand.clone(), relation));
        }
        self.cache.insert((operation, operand.clone()), counts);
        let variable = self.new_variable();
        let (left, right, is_signed) = match operation {
            Operation::Reciprocal => {
                (self.budget.multiply(&variable, &operand)?, Polynomial::one(), false)
            }
            Operation::Root(index) => (self.power(&variable, index)?, operand, index % 2 == 0),
            Operation::Abs => (self.power(&variable, 2)?, self.power(&operand, 2)?, true),
        };
        self.defining.push(Fact::new(self.subtract(&left, &right)?, Relation::Equal));
        self.defining.extend(is_signed.then(|| Fact::new(variable.clone(), Relation::AtLeast)));
        Ok(variable)
    }

    /// The maximum of `values`, or with `is_minimum` their minimum.
    fn lower_extremum(&mut self, values: Vec<Polynomial>, is_minimum: bool) -> Checked<Polynomial> {
        let mut values = values.into_iter();
        let first = values.next().unwrap_or_else(Polynomial::zero);
        values.try_fold(first, |left, right| {
            let distance = self.apply_operation(Operation::Abs, self.subtract(&left, &right)?)?;
            let doubled =
                self.budget.sum(&[left, right, if is_minimum { -&distance } else { distance }])?;
            self.budget.multiply(&doubled, &whole(2).recip().into())
        })
    }

    fn lower_power(&mut self, mut base: Polynomial, exponent: &Rational) -> Checked<Polynomial> {
        let [power, index] = [exponent.numer(), exponent.denom()]
            .map(|part| part.magnitude().to_usize().unwrap_or(usize::MAX));
        check_limit("a part of an exponent", power.max(index), MAX_EXPONENT)?;
        if !exponent.denom().is_one() {
            base = self.apply_operation(Operation::Root(index), base)?;
        }
        if exponent.is_negative() {
            base = self.apply_operation(Operation::Reciprocal, base)?;
        }
        self.power(&base, power)
    }

    fn lower_expression(&mut self, nodes: &[Node]) -> Checked<Polynomial> {
        evaluate_postfix(nodes, |node, mut values: Vec<Polynomial>| {
            let mut last = || values.pop().unwrap_or_else(Polynomial::zero);
            match node {
                Node::Number(Number(value)) => Ok(value.clone().into()),
                Node::Variable(index) => {
                    require!(
                        "L1",
                        *index < self.written,
                        "there is no variable {index}, only {}",
                        self.written
                    );
                    Ok(Polynomial::variable(*index))
                }
                Node::Sum(_) => self.budget.sum(&values),
                Node::Product(_) => self.multiply_all(&values),
                Node::Min(_) | Node::Max(_) => {
                    self.lower_extremum(values, matches!(node, Node::Min(_)))
                }
                Node::Power(Number(exponent)) => self.lower_power(last(), exponent),
                Node::Apply(Operator::Negative) => self.subtract(&Polynomial::zero(), &last()),
                Node::Apply(Operator::Abs) => self.apply_operation(Operation::Abs, last()),
                Node::Apply(Operator::Quotient) => {
                    let reciprocal = self.apply_operation(Operation::Reciprocal, last())?;
                    self.budget.multiply(&last(), &reciprocal)
                }
            }
        })
    }

    /// The fact of each comparison.
    fn lower_comparisons(&mut self, list: &[Comparison]) -> Checked<Vec<Fact>> {
        let fact = |Comparison { left, sign, right }: &Comparison| {
            let (greater, less, relation) =
                sign.orient_sides(self.lower_expression(left)?, self.lower_expression(right)?);
            Ok(Fact::new(self.subtract(&greater, &less)?, relation))
        };
        list.iter().map(fact).collect()
    }

    fn lower_hypothesis(&mut self, list: &[Comparison]) -> Checked<Fact> {
        let mut facts = self.lower_comparisons(list)?;
        if facts.len() < 2 {
            return Ok(facts.pop().unwrap_or_else(Fact::falsehood));
        }
        let factor = |Fact { polynomial, relation }: Fact| {
            let slack = if relation == Relation::Equal {
                return Ok(polynomial);
            } else {
                self.new_variable()
            };
            self.defining.push(Fact::new(slack.clone(), relation));
            self.subtract(&polynomial, &slack)
        };
        let factors: Vec<Polynomial> = facts.into_iter().map(factor).collect::<Checked<_>>()?;
        Ok(Fact::new(self.multiply_all(&factors)?, Relation::Equal))
    }
}

/// The names of `count` new variables, which differ from all written ones.
fn name_new_variables(written: &[String], count: usize) -> impl Iterator<Item = String> {
    let underscores = written.iter().map(|name| name.len() - name.trim_start_matches('_').len());
    let prefix = "_".repeat(underscores.max().unwrap_or(0) + 1);
    (1..=count).map(move |index| format!("{prefix}{index}"))
}

/// Rule L1, for everything but the expressions.
fn check_outline(Written { variables, hypotheses, goal, labels, terms }: &Written) -> Checked {
    let names = labels.iter().flatten().chain(terms.iter().flatten().map(|term| &term.name));
    let checked =
        check_names(variables).and_then(|()| check_names(names.filter(|name| !name.is_empty())));
    if let Err(failure) = checked {
        reject!("L1", "{failure}");
    }
    let (expected, found) = (hypotheses.len(), labels.as_ref().map(Vec::len));
    require!("L1", found.unwrap_or(expected) == expected, "there should be {expected} labels");
    require!(
        "L1",
        !matches!(goal, WrittenGoal::ProveAll(clauses) if clauses.len() < 2),
        "`prove-all` should have at least two lists"
    );
    Ok(())
}

/// The negations of all of `facts` but the last, and the last.
fn split_clause(mut facts: Vec<Fact>) -> (Vec<Fact>, Fact) {
    let goal = facts.pop().unwrap_or_else(Fact::falsehood);
    (facts.iter().map(Fact::negation).collect(), goal)
}

impl Lowered {
    /// Rule L1: the statement is well formed. Lowers it.
    pub fn new(written: &Written, budget: &Budget) -> Checked<Self> {
        check_outline(written)?;
        let Written { variables, hypotheses, goal, terms, .. } = written;
        let mut lowering = Lowering {
            written: variables.len(),
            variables: variables.len(),
            given: Vec::new(),
            defining: Vec::new(),
            uses: Vec::new(),
            cache: HashMap::new(),
            obligations: Vec::new(),
            purpose: None,
            budget,
        };
        for list in hypotheses {
            // A single comparison holds only where it is defined, so its conditions need no proof.
            lowering.purpose = (list.len() > 1).then_some(Purpose::Alternative);
            let fact = lowering.lower_hypothesis(list)?;
            lowering.given.push(fact);
        }
        let mut clauses = Vec::new();
        for list in goal.clauses() {
            lowering.purpose =
                Some(if list.len() > 1 { Purpose::Alternative } else { Purpose::Goal });
            clauses.push(split_clause(lowering.lower_comparisons(list)?));
        }
        lowering.purpose = Some(Purpose::Goal);
        let (negations, goal) = match goal {
            WrittenGoal::Minimize(objective) => {
                (Vec::new(), Goal::Minimize(lowering.lower_expression(objective)?))
            }
            WrittenGoal::Maximize(objective) => {
                (Vec::new(), Goal::Minimize(-&lowering.lower_expression(objective)?))
            }
            WrittenGoal::Prove(_) | WrittenGoal::ProveAll(_) => {
                let (negations, goal) = clauses.pop().unwrap_or_else(|| split_clause(Vec::new()));
                (negations, Goal::Prove(goal))
            }
        };
        lowering.purpose = Some(Purpose::Term);
        let terms = terms.iter().flatten().map(|term| lowering.lower_expression(&term.expression));
        let terms = terms.collect::<Checked<_>>()?;
        for (negations, goal) in clauses {
            lowering.add_obligation(Purpose::Clause, negations, goal);
        }
        let given_count = lowering.given.len();
        let define = |((operation, operand), [variable, fact]): (_, [usize; 2])| Definition {
            variable,
            operation,
            operand,
            equation: given_count + fact,
        };
        let mut definitions: Vec<Definition> = lowering.cache.into_iter().map(define).collect();
        definitions.sort_by_key(|definition| definition.variable);
        let new_names = name_new_variables(variables, lowering.variables - variables.len());
        Ok(Self {
            given_count,
            defining_count: lowering.defining.len(),
            main: PolynomialStatement {
                variables: variables.iter().cloned().chain(new_names).collect(),
                hypotheses: lowering
                    .given
                    .into_iter()
                    .chain(lowering.defining)
                    .chain(negations)
                    .collect(),
                goal,
            },
            uses: lowering.uses,
            definitions,
            terms,
            obligations: lowering.obligations,
        })
    }
}
