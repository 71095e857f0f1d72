//! Statements as their authors write them (SPEC section 6.5).

use super::{Number, Relation};

keywords! {
    /// How the two sides of a comparison are related.
    pub enum Sign {
        /// The left is at least the right.
        AtLeast = ">=",
        /// The left is greater.
        Above = ">",
        /// The left is at most the right.
        AtMost = "<=",
        /// The left is less.
        Below = "<",
        /// They are equal.
        Equal = "=",
        /// They are not.
        Unequal = "!=",
    }

    /// An operation on a fixed number of values.
    pub enum Operator {
        /// The negative of one.
        Negative = "negative",
        /// One divided by the next.
        Quotient = "quotient",
        /// The absolute value of one.
        Abs = "abs",
    }
}

impl Sign {
    /// The two sides, in the order in which their difference has a relation to 0, and that
    /// relation.
    pub fn orient_sides<Side>(self, left: Side, right: Side) -> (Side, Side, Relation) {
        match self {
            Self::AtLeast => (left, right, Relation::AtLeast),
            Self::Above => (left, right, Relation::Above),
            Self::AtMost => (right, left, Relation::AtLeast),
            Self::Below => (right, left, Relation::Above),
            Self::Equal => (left, right, Relation::Equal),
            Self::Unequal => (left, right, Relation::Unequal),
        }
    }
}

records! {
    /// Two expressions, each as its nodes in postfix order, and how they are related.
    pub struct Comparison {
        /// The left side.
        pub left: Vec<Node>,
        /// The relation.
        pub sign: Sign,
        /// The right side.
        pub right: Vec<Node>,
    }

    /// Hypotheses and a goal. A list of comparisons says that at least one of them is true.
    pub struct Written {
        /// The name of each variable.
        pub variables: Vec<String>,
        /// What is assumed.
        pub hypotheses: Vec<Vec<Comparison>>,
        /// What is asked.
        pub goal: WrittenGoal,
        /// The name of each hypothesis, which may be empty.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub labels: Option<Vec<String>>,
        /// Further expressions that the proof may use.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub terms: Option<Vec<WrittenTerm>>,
    }

    /// An expression that is no part of the claim.
    pub struct WrittenTerm {
        /// Its name, which may be empty.
        pub name: String,
        /// Its nodes in postfix order.
        pub expression: Vec<Node>,
    }
}

choices! {
    /// One step of an expression, on a stack of values.
    pub enum Node {
        /// A number.
        Number(Number),
        /// The variable with this number.
        Variable(usize),
        /// The sum of this many values.
        Sum(usize),
        /// The product of this many.
        Product(usize),
        /// The least of this many.
        Min(usize),
        /// The greatest of this many.
        Max(usize),
        /// The power m/k, which is the m-th power of the real k-th root.
        Power(Number),
        /// Another operation.
        Apply(Operator),
    }

    /// What is asked about the points at which the hypotheses hold.
    pub enum WrittenGoal {
        /// These comparisons are defined at all of them, and one is true.
        Prove(Vec<Comparison>),
        /// That holds of each of these lists.
        ProveAll(Vec<Vec<Comparison>>),
        /// The infimum of this expression over them.
        Minimize(Vec<Node>),
        /// Its supremum.
        Maximize(Vec<Node>),
    }
}

impl Written {
    /// A statement with no labels and no terms.
    pub fn new(
        variables: Vec<String>,
        hypotheses: Vec<Vec<Comparison>>,
        goal: WrittenGoal,
    ) -> Self {
        Self { variables, hypotheses, goal, labels: None, terms: None }
    }
}

impl WrittenGoal {
    /// The lists of comparisons that must each be true. An objective has none.
    pub fn clauses(&self) -> &[Vec<Comparison>] {
        match self {
            Self::Prove(clause) => std::slice::from_ref(clause),
            Self::ProveAll(clauses) => clauses,
            Self::Minimize(_) | Self::Maximize(_) => &[],
        }
    }
}

impl Node {
    /// The number of values that it takes from the stack.
    pub fn operand_count(&self) -> usize {
        match self {
            Self::Number(_) | Self::Variable(_) => 0,
            Self::Sum(count) | Self::Product(count) | Self::Min(count) | Self::Max(count) => *count,
            Self::Apply(Operator::Quotient) => 2,
            Self::Power(_) | Self::Apply(_) => 1,
        }
    }
}
