//! Parsing statements, lemmas and steps.

use super::ambiguity;
use super::imports::{Library, Loader, MAX_IMPORTS};
use super::parser::{Parser, Scope};
use super::tokens::Kind;
use super::tree::{
    Assertion, Clause, Document, Expression, Goal, Operation, Step, StepKind, Theorem,
};
use crate::Result;
use crate::error::Location;

/// The parts of a theorem that have been parsed.
#[derive(Default)]
struct Draft {
    hypotheses: Vec<Clause>,
    steps: Vec<Step>,
    goal: Option<(Goal, Location)>,
    /// The number of hypotheses at the end whose alternatives may be undefined.
    deferred_count: usize,
}

struct DocumentParser<'a, 'l, 'f> {
    parser: Parser<'a>,
    library: &'l mut Library<'f>,
    is_imported: bool,
    draft: Draft,
    /// The name of the lemma that is open, with the draft and the scope that it has suspended.
    open_lemma: Option<(String, Draft, Scope)>,
}

impl DocumentParser<'_, '_, '_> {
    /// Parses `by` and its sum, if they come next.
    fn parse_proof(&mut self) -> Result<Option<Expression>> {
        let parser = &mut self.parser;
        if parser.peek_keyword() != Some("by") {
            return Ok(None);
        }
        parser.cursor += 1;
        parser.allows_labels = true;
        parser.parse_sum().map(Some).inspect(|_| parser.allows_labels = false)
    }

    /// Parses the `by` of the last of `clauses`, and then any further clauses with theirs.
    fn parse_assertions(
        &mut self,
        mut clauses: Vec<(String, Clause)>,
        mut accept: impl FnMut(&mut Self, String, Assertion),
    ) -> Result<()> {
        loop {
            let start = self.parser.cursor;
            let mut proof = self.parse_proof()?;
            if proof.is_some() && clauses.last().is_some_and(|(_, clause)| clause.len() > 1) {
                let cause = "`by` proves one comparison, and not alternatives";
                return Err(self.parser.build_error_at(start, cause));
            }
            let last_index = clauses.len() - 1;
            for (index, (label, clause)) in clauses.into_iter().enumerate() {
                accept(
                    self,
                    label,
                    Assertion { clause, proof: proof.take_if(|_| index == last_index) },
                );
            }
            if !self.parser.accept_sign(",") {
                return Ok(());
            }
            clauses = self.parser.parse_clauses(&self.draft.hypotheses)?;
        }
    }

    fn add_hypotheses(&mut self, start: usize, clauses: Vec<(String, Clause)>) -> Result<()> {
        if !self.draft.steps.is_empty() {
            let cause = "hypotheses must come before `have` and `use`";
            return Err(self.parser.build_error_at(start, cause));
        }
        for (label, clause) in clauses {
            // Alternatives must be defined by the hypotheses before them, so these go last.
            let is_deferred = clause.len() > 1
                && clause.iter().any(|comparison| {
                    comparison.left.may_be_undefined() || comparison.right.may_be_undefined()
                });
            let draft = &mut self.draft;
            let index = draft.hypotheses.len() - if is_deferred { 0 } else { draft.deferred_count };
            draft.deferred_count += usize::from(is_deferred);
            draft.hypotheses.insert(index, clause);
            self.parser.scope.labels.insert(index, label);
        }
        Ok(())
    }

    fn add_step(&mut self, location: Location, label: String, kind: StepKind) {
        self.parser.scope.labels.push(label);
        self.draft.steps.push(Step { location, kind });
    }

    fn set_goal(&mut self, start: usize, location: Location, goal: Goal) -> Result<()> {
        if self.draft.goal.replace((goal, location)).is_some() {
            let cause =
                "there is a goal already; a hypothesis begins with `assume`, and `and` joins goals";
            return Err(self.parser.build_error_at(start, cause));
        }
        Ok(())
    }

    /// Parses `goal`, or `hypotheses |- goal`.
    fn parse_goal(&mut self, location: Location) -> Result<()> {
        loop {
            let start = self.parser.cursor;
            let clauses = self.parser.parse_clauses(&self.draft.hypotheses)?;
            if !self.parser.accept_sign("|-") {
                self.check_goal_list(start)?;
                let mut assertions = Vec::new();
                self.parse_assertions(clauses, |_, _, assertion| assertions.push(assertion))?;
                return self.set_goal(start, location, Goal::Prove(assertions));
            }
            self.add_hypotheses(start, clauses)?;
        }
    }

    /// Fails if the goal from the token `start` on has a comma between comparisons. In
    /// `x^2 >= 0, x > 1` that may introduce a hypothesis, and after `|-` it may mean `or`.
    fn check_goal_list(&self, start: usize) -> Result<()> {
        let (mut depth, mut has_comparison) = (0, false);
        for index in start..self.parser.cursor {
            let token = self.parser.get_token(index);
            depth += token.get_depth_change();
            if depth == 0 && token.kind == Kind::Sign(",") {
                if has_comparison && token.text == "," {
                    let cause = "a comma in a goal may add a goal or a condition; write `and` for the first, or `condition |- goal`";
                    return Err(self.parser.build_error_at(index, cause));
                }
                has_comparison = false;
            }
            has_comparison |= super::tokens::is_comparison(&token.kind);
        }
        Ok(())
    }

    fn parse_have(&mut self, location: Location) -> Result<()> {
        let clauses = self.parser.parse_clauses(&self.draft.hypotheses)?;
        self.parse_assertions(clauses, |state, label, assertion| {
            state.add_step(location.clone(), label, StepKind::Have(assertion));
        })
    }

    fn parse_use(&mut self, location: &Location) -> Result<()> {
        let label = self.parser.parse_label()?;
        let (parser, lemmas) = (&mut self.parser, &self.library.lemmas);
        let start = parser.cursor;
        let name = parser.accept_name();
        let lemma = lemmas.iter().position(|(other, _)| Some(other) == name.as_ref());
        let lemma = lemma
            .ok_or_else(|| parser.build_error_at(start, "expected the name of an earlier lemma"))?;
        let mut arguments = Vec::new();
        if parser.accept_sign("(") && !parser.accept_sign(")") {
            arguments = parser.parse_list(Parser::parse_sum)?;
            parser.expect_sign(")", "a comma or a closing bracket")?;
        }
        let variables = &lemmas[lemma].1.variables;
        if arguments.len() != variables.len() {
            let cause = format!(
                "expected an expression for each variable of the lemma: ({})",
                variables.join(", ")
            );
            return Err(parser.build_error_at(start, &cause));
        }
        self.add_step(location.clone(), label, StepKind::Use { lemma, arguments });
        Ok(())
    }

    fn open_lemma(&mut self) -> Result<()> {
        let start = self.parser.cursor;
        let is_new = |name: &String| {
            !name.starts_with('_') && self.library.lemmas.iter().all(|(other, _)| other != name)
        };
        let name = self.parser.accept_name().filter(is_new).ok_or_else(|| {
            let cause = "expected a new name for the lemma, which does not begin with _";
            self.parser.build_error_at(start, cause)
        })?;
        let inner = self.parser.scope.inherit_constants();
        let outer = std::mem::replace(&mut self.parser.scope, inner);
        self.open_lemma = Some((name, std::mem::take(&mut self.draft), outer));
        Ok(())
    }

    fn close_lemma(&mut self) -> Result<()> {
        let (name, draft, scope) = self.open_lemma.take().unwrap_or_default();
        let lemma = self.finish_theorem(draft, scope)?;
        self.library.lemmas.push((name, lemma));
        self.library.is_imported.push(self.is_imported);
        Ok(())
    }

    /// Adds the lemmas of the file at `path`, unless they have been added.
    fn import_file(&mut self, path: &str) -> Result<()> {
        let (parser, files) = (&self.parser, &mut self.library.files);
        let file = (self.library.load)(&parser.get_location().name, path)
            .map_err(|error| parser.build_error(&format!("cannot import {error}")))?;
        match files.iter().find(|(identity, _)| *identity == file.identity) {
            Some((_, true)) => return Ok(()),
            Some((_, false)) => return Err(parser.build_error("this import is circular")),
            None if files.len() >= MAX_IMPORTS => {
                let cause = format!("this is past the limit of {MAX_IMPORTS} imported files");
                return Err(parser.build_limit_error(parser.cursor, &cause));
            }
            None => files.push((file.identity, false)),
        }
        let index = files.len() - 1;
        DocumentParser::parse_text(&file.name, &file.text, self.library, true)?;
        self.library.files[index].1 = true;
        Ok(())
    }

    /// Returns the theorem that has been parsed, and goes on with this `draft` and `scope`.
    fn finish_theorem(&mut self, draft: Draft, scope: Scope) -> Result<Theorem> {
        let Draft { hypotheses, steps, goal, .. } = std::mem::replace(&mut self.draft, draft);
        let Scope { variables, unlisted, labels, .. } =
            std::mem::replace(&mut self.parser.scope, scope);
        let cause =
            "there is no goal; expected a line that begins with `prove`, `minimize` or `maximize`";
        let (goal, location) = goal.ok_or_else(|| self.parser.build_error(cause))?;
        match unlisted.iter().find_map(|(name, index)| {
            Some((*index, ambiguity::find_name_ambiguity(name, &variables)?))
        }) {
            Some((index, cause)) => Err(self.parser.build_error_at(index, &cause)),
            None => Ok(Theorem { variables, hypotheses, labels, steps, goal, location }),
        }
    }

    /// Returns the theorem that restates the last lemma, if the text has only lemmas.
    fn restate_last_lemma(&self) -> Option<Theorem> {
        let Draft { hypotheses, steps, goal, .. } = &self.draft;
        let has_statement = goal.is_some() || !hypotheses.is_empty() || !steps.is_empty();
        let index = self.library.lemmas.len().checked_sub(1).filter(|_| !has_statement)?;
        let mut theorem = self.library.lemmas[index].1.clone();
        let build_variable = |variable| Expression::new(Operation::Variable(variable), Vec::new());
        let arguments = (0..theorem.variables.len()).map(build_variable).collect();
        let kind = StepKind::Use { lemma: index, arguments };
        theorem.steps = vec![Step { location: theorem.location.clone(), kind }];
        theorem.labels.truncate(theorem.hypotheses.len());
        theorem.labels.push(String::new());
        if let Goal::Prove(assertions) = &mut theorem.goal {
            assertions.iter_mut().for_each(|assertion| assertion.proof = None);
        }
        (!self.library.is_imported[index]).then_some(theorem)
    }

    fn parse_objective(&mut self, location: Location, build: fn(Expression) -> Goal) -> Result<()> {
        let start = self.parser.cursor;
        let objective = self.parser.parse_sum()?;
        self.set_goal(start, location, build(objective))
    }

    fn parse_statement(&mut self) -> Result<()> {
        let start = self.parser.cursor;
        let location = self.parser.get_location();
        let keyword = self.parser.peek_keyword().filter(|&keyword| keyword != "false");
        if keyword.is_some() {
            self.parser.cursor += 1;
            self.parser.accept_sign(":");
        }
        let is_in_lemma = self.open_lemma.is_some();
        match (keyword, [self.parser.peek(0), self.parser.peek(1)]) {
            (Some("vars"), _) => self.parser.parse_variables(),
            (Some("assume"), _) => {
                let clauses = self.parser.parse_clauses(&self.draft.hypotheses)?;
                self.add_hypotheses(start, clauses)
            }
            (Some("minimize" | "minimise"), _) if !is_in_lemma => {
                self.parse_objective(location, Goal::Minimize)
            }
            (Some("use"), _) => loop {
                self.parse_use(&location)?;
                if !self.parser.accept_sign(",") {
                    return Ok(());
                }
            },
            (Some("have"), _) => self.parse_have(location),
            (Some("lemma"), _) if !is_in_lemma => self.open_lemma(),
            (Some("end"), _) if is_in_lemma => self.close_lemma(),
            (None, [_, Kind::Path(path)]) if !is_in_lemma => {
                let path = path.clone();
                self.parser.cursor += 1;
                self.import_file(&path).inspect(|()| self.parser.cursor += 1)
            }
            (None, [Kind::Name(name), _])
                if ["maximize", "maximise"].contains(&name.to_lowercase().as_str())
                    && !is_in_lemma =>
            {
                self.parser.cursor += 1;
                self.parser.accept_sign(":");
                self.parse_objective(location, Goal::Maximize)
            }
            (None, [Kind::Name(word), Kind::Name(_)]) if word.eq_ignore_ascii_case("let") => {
                self.parser.cursor += 1;
                self.parser.parse_definitions()
            }
            (None, [Kind::Name(word), Kind::Name(_) | Kind::Number(_) | Kind::Path(_)]) => {
                Err(self.parser.build_error(match word.to_lowercase().as_str() {
                    "unknown" | "require" => "this belongs to a program with unknowns, which is for `solve`",
                    "import" => "`import` takes the path of a .sos file, and stands outside lemmas",
                    _ => "expected vars, assume, prove, minimize, maximize, let, have, use, lemma or import; a comment begins with #",
                }))
            }
            (Some("prove") | None, _) => self.parse_goal(location),
            (Some(other), _) => {
                Err(self.parser.build_error_at(start, &format!("`{other}` cannot stand here")))
            }
        }
    }
}

impl<'a, 'l, 'f> DocumentParser<'a, 'l, 'f> {
    /// Parses every statement of `text`, and adds its lemmas to `library`.
    fn parse_text(
        name: &'a str,
        text: &'a str,
        library: &'l mut Library<'f>,
        is_imported: bool,
    ) -> Result<Self> {
        let parser = Parser::new(name, text)?;
        let mut state =
            Self { parser, library, is_imported, draft: Draft::default(), open_lemma: None };
        while state.parser.load_statement()? {
            state.parse_statement()?;
            state.parser.expect_end()?;
        }
        match &state.open_lemma {
            Some((name, ..)) => {
                Err(state.parser.build_error(&format!("lemma {name} has no `end`")))
            }
            None => Ok(state),
        }
    }
}

/// Parses one expression in these `variables`. `name` is what errors call the `text`.
pub fn parse_expression(name: &str, text: &str, variables: &[&str]) -> Result<Expression> {
    let mut parser = Parser::new(name, text)?;
    variables
        .iter()
        .try_for_each(|&variable| parser.declare_variable(0, variable.into()).map(drop))?;
    parser.scope.is_declared = true;
    parser.load_statement()?;
    let expression = parser.parse_sum()?;
    if *parser.peek(0) != Kind::End || parser.load_statement()? {
        return Err(parser.build_error("expected an operator or the end"));
    }
    Ok(expression)
}

/// Parses a whole problem. `name` is what errors call the `text`, and `load` reads its imports.
pub fn parse_document(name: &str, text: &str, load: Loader) -> Result<Document> {
    let mut library =
        Library { load, lemmas: Vec::new(), is_imported: Vec::new(), files: Vec::new() };
    let mut state = DocumentParser::parse_text(name, text, &mut library, false)?;
    let theorem = match state.restate_last_lemma() {
        Some(theorem) => theorem,
        None => state.finish_theorem(Draft::default(), Scope::default())?,
    };
    Ok(library.into_document(theorem))
}
