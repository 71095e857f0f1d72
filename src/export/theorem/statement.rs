//! The user's statement as a proposition, and the steps by which a checker lowers it (SPEC section
//! 6.5).
//!
//! Both assistants give 1/0 a value, so a hypothesis comes with the conditions under which it is
//! defined, and the conclusion says that the goal is defined. Coq has roots. In Lean a root is one
//! more variable, with its defining hypotheses.

use super::assistant::Assistant;
use super::checker::Layout;
use super::expression::{Expression, FormattedComparison};
use super::names::choose_identifiers;
use super::polynomials::format_relation;
use crate::model::{Monomial, Polynomial, Rational, whole};
use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::{One, Signed};
use soscert_verifier::Checked;
use soscert_verifier::algebra::{Lowered, Obligation, Purpose, evaluate_postfix};
use soscert_verifier::format::{Comparison, Node, Number, Operator, Sign, Written, WrittenGoal};

/// One step of the lowering.
#[derive(PartialEq)]
pub enum Item {
    /// A premise, which is one of these comparisons.
    Assume(Vec<FormattedComparison>),
    /// A new variable is the value of an operation at an operand, both as the checker's terms.
    Define { variable: usize, operation: String, operand: String },
    /// This new variable is a root that the proposition binds.
    Bind(usize),
    /// The next operation is defined where `condition` holds, which is the obligation `index`.
    Obligation { index: usize, condition: FormattedComparison },
    /// A conjunct of the conclusion: either a list of the goal with the index of its obligation, or
    /// a condition that is already known.
    Conclude { alternatives: Vec<FormattedComparison>, obligation: Option<usize> },
}

/// The part of a written statement that is being lowered.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Hypothesis { has_alternatives: bool },
    Goal,
    Terms,
}

/// A statement in the syntax of one assistant.
pub struct FormattedStatement<'a> {
    pub assistant: Assistant,
    /// The namespace of Lean's `absolute`, `least` and `greatest`.
    checker_namespace: &'a str,
    /// The name of each lowered variable, which is used if the proposition binds it.
    pub names: Vec<String>,
    /// The number of written variables.
    pub written_count: usize,
    pub items: Vec<Item>,
    /// The last list of the goal.
    pub goal: Vec<FormattedComparison>,
    /// Whether it has `abs`, `min`, `max`, or a hypothesis with `or`.
    pub has_cases: bool,
    obligations: &'a [Obligation],
    /// The operand and the value of each operation that is still to come.
    uses: std::slice::Iter<'a, [Polynomial; 2]>,
    /// The names that no root has taken yet.
    roots: std::vec::IntoIter<String>,
    variable_count: usize,
    stage: Stage,
}

impl Item {
    /// Returns the variable that it introduces, if any.
    fn get_variable(&self) -> Option<usize> {
        match self {
            Self::Define { variable, .. } | Self::Bind(variable) => Some(*variable),
            _ => None,
        }
    }
}

fn compare_sides(sides: &[(Expression, Sign, Expression)]) -> Vec<FormattedComparison> {
    sides.iter().map(|(left, sign, right)| left.compare(*sign, right)).collect()
}

/// Whether `operand` is a constant that has `sign`, which is either `!=` or `>=`.
fn is_constant_with_sign(operand: &Polynomial, sign: Sign) -> bool {
    let is_negative = || operand.coefficient(&Monomial::default()).is_negative();
    operand.degree() == 0 && if sign == Sign::Unequal { !operand.is_zero() } else { !is_negative() }
}

impl<'a> FormattedStatement<'a> {
    /// For a minimum, `lower` is the bound that is proved.
    pub fn new(
        layout: &'a Layout,
        written: &Written,
        lowered: &'a Lowered,
        lower: &Rational,
    ) -> Checked<Self> {
        let written_count = written.variables.len();
        let new_count = lowered.main.variables.len() - written_count;
        let root_names = (1..=new_count).map(|number| format!("root{number}"));
        let names = choose_identifiers(layout.assistant, &written.variables, root_names);
        let mut statement = Self {
            assistant: layout.assistant,
            checker_namespace: &layout.checker_namespace,
            roots: Vec::from(&names[written_count..]).into_iter(),
            names,
            written_count,
            items: Vec::new(),
            goal: Vec::new(),
            has_cases: written.hypotheses.iter().any(|list| list.len() > 1),
            obligations: &lowered.obligations,
            uses: lowered.uses.iter(),
            variable_count: written_count,
            stage: Stage::Goal,
        };
        written.hypotheses.iter().try_for_each(|list| statement.lower_hypothesis(list))?;
        let clauses = statement.lower_goal(&written.goal, lower)?;
        statement.stage = Stage::Terms;
        for term in written.terms.iter().flatten() {
            statement.lower_expression(&term.expression)?;
        }
        statement.conclude_clauses(clauses);
        Ok(statement)
    }

    /// Returns the lists of comparisons that `goal` says are true.
    fn lower_goal(
        &mut self,
        goal: &WrittenGoal,
        lower: &Rational,
    ) -> Checked<Vec<Vec<FormattedComparison>>> {
        self.stage = Stage::Goal;
        let (objective, sign, bound) = match goal {
            WrittenGoal::Minimize(objective) => (objective, Sign::AtLeast, lower.clone()),
            // The bound is that of the negated objective.
            WrittenGoal::Maximize(objective) => (objective, Sign::AtMost, -lower),
            WrittenGoal::Prove(_) | WrittenGoal::ProveAll(_) => {
                let lower_clause =
                    |list: &Vec<_>| Ok(compare_sides(&self.lower_comparisons(list)?));
                return goal.clauses().iter().map(lower_clause).collect();
            }
        };
        let bound = Expression::from_number(self.assistant, &bound);
        Ok(vec![vec![self.lower_expression(objective)?.compare(sign, &bound)]])
    }

    /// Makes the last of `clauses` the goal, and the others conjuncts before it.
    fn conclude_clauses(&mut self, mut clauses: Vec<Vec<FormattedComparison>>) {
        self.goal = clauses.pop().unwrap_or_default();
        let indices =
            self.obligations.iter().positions(|obligation| obligation.purpose == Purpose::Clause);
        for (alternatives, index) in clauses.into_iter().zip(indices) {
            self.items.push(Item::Conclude { alternatives, obligation: Some(index) });
        }
    }

    fn define_variable(&mut self, operation: String, operand: &Expression) {
        let operand = operand.tree.clone();
        self.items.push(Item::Define { variable: self.variable_count, operation, operand });
        self.variable_count += 1;
    }

    fn add_unique_item(&mut self, item: Item) {
        if !self.items.contains(&item) {
            self.items.push(item);
        }
    }

    /// Assumes or concludes the `condition` under which the next operation is defined. `is_new`
    /// says that the operation gets a new variable, and `is_bound` that the proposition binds that.
    fn add_condition(&mut self, condition: FormattedComparison, is_new: bool, is_bound: bool) {
        let alternatives = vec![condition.clone()];
        if let Stage::Hypothesis { has_alternatives } = self.stage {
            // The defining hypotheses of a bound root imply its condition.
            match (is_new && !is_bound, has_alternatives) {
                (true, true) => self.add_unique_item(Item::Assume(alternatives)),
                (true, false) => self.items.push(Item::Assume(alternatives)),
                (false, _) => {}
            }
            return;
        }
        if is_new {
            let is_next =
                |obligation: &Obligation| obligation.variable_count == self.variable_count;
            let index = self.obligations.iter().position(is_next);
            self.items.extend(index.map(|index| Item::Obligation { index, condition }));
        }
        // Without its condition, a bound root would make all that follows it vacuous where it is
        // undefined. That holds of a root in a term too.
        let is_stated = if is_bound { is_new } else { self.stage == Stage::Goal };
        if is_stated {
            self.add_unique_item(Item::Conclude { alternatives, obligation: None });
        }
    }

    /// Takes the lowering's next operation, whose operand must have this sign. Returns its
    /// variable, and whether that is new.
    fn consume_operation(&mut self, operand: &Expression, sign: Option<Sign>) -> (usize, bool) {
        let Some([argument, value]) = self.uses.next() else { return (0, false) };
        let is_new = value.variable_count() > self.variable_count;
        if let Some(sign) = sign.filter(|&sign| !is_constant_with_sign(argument, sign)) {
            let zero = Expression::from_number(self.assistant, &whole(0));
            let is_bound = self.assistant == Assistant::Lean && sign == Sign::AtLeast;
            self.add_condition(operand.compare(sign, &zero), is_new, is_bound);
        }
        (value.variable_count().saturating_sub(1), is_new)
    }

    /// Returns the name of a function in Coq's library, or of its counterpart in Lean's checker.
    fn select_function(&self, coq: &str, lean: &str) -> String {
        self.assistant.select(coq.into(), format!("{}.{lean}", self.checker_namespace))
    }

    fn lower_quotient(&mut self, dividend: &Expression, divisor: &Expression) -> Expression {
        if self.consume_operation(divisor, Some(Sign::Unequal)).1 {
            self.define_variable(self.assistant.format_node("Reciprocal", &[]), divisor);
        }
        dividend.divide_by(divisor)
    }

    fn lower_absolute(&mut self, operand: &Expression) {
        self.has_cases = true;
        if self.consume_operation(operand, None).1 {
            self.define_variable(self.assistant.format_node("Absolute", &[]), operand);
        }
    }

    fn lower_root(&mut self, index: &BigInt, operand: &Expression) -> Expression {
        let (variable, is_new) =
            self.consume_operation(operand, (!index.bit(0)).then_some(Sign::AtLeast));
        if self.assistant == Assistant::Coq {
            is_new.then(|| self.define_variable(format!("(Radical {index})"), operand));
            let function = if *index == 2.into() { "sqrt".into() } else { format!("root {index}") };
            return Expression::apply_function([&function, &format!("Root {index}")], &[operand]);
        }
        if is_new {
            self.names[variable] = self.roots.next().unwrap_or_default();
        }
        let root = Expression::from_variable(self.assistant, variable, &self.names[variable]);
        if is_new {
            let sign = (!index.bit(0)).then(|| {
                root.compare(Sign::AtLeast, &Expression::from_number(self.assistant, &whole(0)))
            });
            let facts = sign.into_iter().chain([root.pow(index).compare(Sign::Equal, operand)]);
            self.items.push(Item::Bind(variable));
            self.items.extend(facts.map(|fact| Item::Assume(vec![fact])));
            self.variable_count += 1;
        }
        root
    }

    fn lower_power(&mut self, mut base: Expression, exponent: &Rational) -> Expression {
        if !exponent.is_integer() {
            base = self.lower_root(exponent.denom(), &base);
        }
        if exponent.is_negative() {
            base = self.lower_quotient(&Expression::from_number(self.assistant, &whole(1)), &base);
        }
        if exponent.numer().magnitude().is_one() { base } else { base.pow(&exponent.numer().abs()) }
    }

    /// An expression, whose operations are taken in the order in which the lowering meets them.
    fn lower_expression(&mut self, nodes: &[Node]) -> Checked<Expression> {
        let assistant = self.assistant;
        evaluate_postfix(nodes, |node, mut operands: Vec<Expression>| {
            Ok(match node {
                Node::Number(Number(value)) => Expression::from_number(assistant, value),
                Node::Variable(number) => {
                    Expression::from_variable(assistant, *number, &self.names[*number])
                }
                Node::Sum(_) | Node::Product(_) => {
                    Expression::combine_operands(operands, matches!(node, Node::Sum(_)))
                }
                Node::Power(Number(exponent)) => self.lower_power(operands.remove(0), exponent),
                Node::Apply(Operator::Negative) => operands.remove(0).negate(),
                Node::Apply(Operator::Quotient) => self.lower_quotient(&operands[0], &operands[1]),
                Node::Apply(Operator::Abs) => {
                    self.lower_absolute(&operands[0]);
                    let function = self.select_function("Rabs", "absolute");
                    Expression::apply_function([&function, "Abs"], &[&operands[0]])
                }
                Node::Min(_) | Node::Max(_) => {
                    let (function, constructor) = match node {
                        Node::Min(_) => (self.select_function("Rmin", "least"), "Min"),
                        _ => (self.select_function("Rmax", "greatest"), "Max"),
                    };
                    operands[1..].iter().fold(operands[0].clone(), |left, right| {
                        self.lower_absolute(&left.subtract_term(right));
                        Expression::apply_function([&function, constructor], &[&left, right])
                    })
                }
            })
        })
    }

    fn lower_comparisons(
        &mut self,
        list: &[Comparison],
    ) -> Checked<Vec<(Expression, Sign, Expression)>> {
        list.iter()
            .map(|comparison| {
                Ok((
                    self.lower_expression(&comparison.left)?,
                    comparison.sign,
                    self.lower_expression(&comparison.right)?,
                ))
            })
            .collect()
    }

    fn lower_hypothesis(&mut self, list: &[Comparison]) -> Checked {
        self.stage = Stage::Hypothesis { has_alternatives: list.len() > 1 };
        let sides = self.lower_comparisons(list)?;
        for (left, sign, right) in
            sides.iter().filter(|comparison| list.len() > 1 && comparison.1 != Sign::Equal)
        {
            let (greater, less, oriented_relation) = sign.orient_sides(left, right);
            self.define_variable(
                self.assistant
                    .format_node("Slack", &[&format_relation(self.assistant, oriented_relation)]),
                &greater.subtract_term(less),
            );
        }
        self.items.push(Item::Assume(compare_sides(&sides)));
        Ok(())
    }

    /// Returns the indices of the variables that the proposition binds.
    pub fn list_bound_variables(&self) -> Vec<usize> {
        let roots = self.items.iter().filter(|item| matches!(item, Item::Bind(_)));
        (0..self.written_count).chain(roots.filter_map(Item::get_variable)).collect()
    }

    /// Removes the conjuncts which say that the goal is defined.
    pub fn remove_conditions(&mut self) {
        self.items.retain(|item| !matches!(item, Item::Conclude { obligation: None, .. }));
    }

    /// Makes the goal the condition of the operation that would have been `variable`. The
    /// conditions must have been removed.
    pub fn truncate_at_variable(&mut self, variable: usize) {
        let index = self.items.iter().position(|item| item.get_variable() == Some(variable));
        self.items.truncate(index.unwrap_or(self.items.len()));
        if let Some(Item::Obligation { condition, .. }) = self.items.pop() {
            self.goal = vec![condition];
        }
    }
}
