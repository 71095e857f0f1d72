//! The .sos language, which docs/prove.md describes. The parser gives a typed tree, and multiplies
//! nothing out.

mod ambiguity;
mod declarations;
mod expression;
mod imports;
mod indices;
mod logic;
mod parser;
mod program;
mod shared_bounds;
mod statement;
mod tokens;
mod tree;
mod written;

pub use imports::ImportedFile;
pub use parser::MAX_VARIABLES;
pub use program::parse_program;
pub use statement::{parse_document, parse_expression};
pub use tree::{
    Assertion, Clause, Comparison, Condition, Document, Expression, Goal, Operation, ProgramTree,
    Step, StepKind, Theorem,
};
pub use written::{build_empty_context, lower_expressions, lower_polynomials, lower_statement};
