//! Random statements, printed as people type them, are read as themselves or refused.

use crate::sos::read;
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use soscert::model::{Polynomial, Rational, whole};
use soscert::prove::{Fact, Goal, PolynomialStatement, Relation};

/// How tightly a text binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Sum,
    Product,
    Power,
    Atom,
}

struct Text(String, Level, Polynomial);

struct Typist {
    random: rand_chacha::ChaCha8Rng,
    /// The name of each variable, and the ways to type it.
    names: &'static [&'static [&'static str]],
}

/// Sets of variables whose letters also make keywords, exponents, Greek names and each other.
const ALPHABETS: [&[&[&str]]; 5] = [
    &[&["x"], &["y"], &["z"]],
    &[&["a"], &["b"], &["y"], &["n"], &["d"]],
    &[&["e"], &["d"], &["x"]],
    &[&["x_1", "x[1]", "x_{1}"], &["x_2", "x[2]"], &["y1"], &["e1"]],
    &[&["alpha"], &["β"], &["m"], &["t'"]],
];

impl Typist {
    fn pick<'a>(&mut self, spellings: &[&'a str]) -> &'a str {
        spellings.choose(&mut self.random).unwrap()
    }

    fn spaced(&mut self, spellings: &[&str]) -> String {
        let (sign, blank) = (self.pick(spellings), self.pick(&["", " "]));
        format!("{blank}{sign}{}", if sign.starts_with('\\') { " " } else { blank })
    }

    fn at(&mut self, level: Level, Text(text, text_level, _): &Text) -> String {
        let brackets = [("(", ")"), ("(", ")"), ("(", ")"), ("[", "]"), ("\\left(", "\\right)")];
        let (open, close) = brackets.choose(&mut self.random).unwrap();
        if *text_level >= level { text.clone() } else { format!("{open}{text}{close}") }
    }

    fn number(&mut self) -> Text {
        let numbers = [
            ("2", 2, 1),
            ("3", 3, 1),
            ("2.5", 5, 2),
            (".5", 1, 2),
            ("2.5e-1", 1, 4),
            ("1e3", 1000, 1),
            ("1_000", 1000, 1),
        ];
        let &(text, above, below) = numbers.choose(&mut self.random).unwrap();
        Text(text.into(), Level::Atom, Rational::new(above.into(), below.into()).into())
    }

    fn expression(&mut self, depth: usize) -> Text {
        let kind = self.random.random_range(0..if depth == 0 { 3 } else { 10 });
        if kind < 3 {
            let variable = self.random.random_range(0..self.names.len());
            let name = self.pick(self.names[variable]);
            return if kind == 0 {
                self.number()
            } else {
                Text(name.into(), Level::Atom, Polynomial::variable(variable))
            };
        }
        let (left, right) = (self.expression(depth - 1), self.expression(depth - 1));
        match kind {
            3 => Text(
                format!("{}{}{}", left.0, self.spaced(&["+"]), self.at(Level::Product, &right)),
                Level::Sum,
                &left.2 + &right.2,
            ),
            4 => Text(
                format!(
                    "{}{}{}",
                    left.0,
                    self.spaced(&["-", "−"]),
                    self.at(Level::Product, &right)
                ),
                Level::Sum,
                &left.2 - &right.2,
            ),
            5 | 6 => {
                let factors = [self.at(Level::Product, &left), self.at(Level::Power, &right)];
                // Nobody writes a number straight after another factor, and in square brackets it
                // is an index.
                let is_numeral = factors[1]
                    .starts_with(|first: char| first.is_ascii_digit() || first == '.')
                    || (factors[1].starts_with('[') && right.2.degree() == 0);
                let sign = self
                    .spaced(&["*", "·", "\\cdot", "", "", ""][..if is_numeral { 3 } else { 6 }]);
                Text(factors.join(&sign), Level::Product, &left.2 * &right.2)
            }
            7 => Text(
                format!("{}/4", self.at(Level::Product, &left)),
                Level::Product,
                &left.2 * Polynomial::from(whole(4).recip()),
            ),
            8 => Text(format!("-{}", self.at(Level::Product, &left)), Level::Sum, -&left.2),
            _ => {
                // Some leave out the brackets round a power that is raised again.
                let level = if self.random.random_bool(0.2) { Level::Power } else { Level::Atom };
                let (power, exponent) = *[("^2", 2), ("**2", 2), ("²", 2), ("^{3}", 3), ("^3", 3)]
                    .choose(&mut self.random)
                    .unwrap();
                let base = self.at(if power == "²" { Level::Atom } else { level }, &left);
                Text(
                    base + power,
                    Level::Power,
                    (0..exponent).fold(Polynomial::one(), |product, _| product * &left.2),
                )
            }
        }
    }

    fn comparison(&mut self, depth: usize) -> (String, Fact) {
        let (Text(left, _, high), Text(right, _, low)) =
            (self.expression(depth), self.expression(depth));
        let signs: [(Relation, &[&str], &[&str]); 3] = [
            (
                Relation::AtLeast,
                &[">=", "≥", "\\geq", "\\geqslant"],
                &["<=", "≤", "\\le", "\\leqslant"],
            ),
            (Relation::Above, &[">", "\\gt"], &["<"]),
            (Relation::Equal, &["=", "=="], &[]),
        ];
        let &(relation, forward, backward) = signs.choose(&mut self.random).unwrap();
        let text = match backward.is_empty() || self.random.random() {
            true => [left, right].join(&self.spaced(forward)),
            false => [right, left].join(&self.spaced(backward)),
        };
        (text, Fact::new(high - low, relation))
    }

    fn statement(&mut self) -> (String, PolynomialStatement) {
        // With no e or e1 anywhere else, 2e-1 and 2e1 are numbers to every reader. So such a
        // variable is introduced.
        let exponent = self.names.iter().position(|name| name[0].starts_with('e'));
        let introduction = exponent.map(|e| {
            (
                format!("{} > 0", self.names[e][0]),
                Fact::new(Polynomial::variable(e), Relation::Above),
            )
        });
        let others = (0..self.random.random_range(0..3)).map(|depth| self.comparison(depth));
        let (assumed, hypotheses): (Vec<_>, _) = introduction.into_iter().chain(others).unzip();
        let ((goal_text, goal), variables) =
            (self.comparison(3), self.names.iter().map(|name| name[0].to_string()).collect_vec());
        let declaration = if self.random.random_bool(0.3) {
            format!("vars {}\n", variables.join(" "))
        } else {
            String::new()
        };
        let body = match assumed.is_empty() || self.random.random() {
            true => {
                assumed.iter().map(|text| format!("assume {text}\n")).join("")
                    + "prove "
                    + &goal_text
            }
            false => {
                assumed.join(self.pick(&[", ", " and ", " && "]))
                    + self.pick(&[" |- ", " ==> "])
                    + &goal_text
            }
        };
        (
            declaration + &body,
            PolynomialStatement { variables, hypotheses, goal: Goal::Prove(goal) },
        )
    }
}

/// The facts of a statement, with their variables numbered as `names` has them, if it has them all.
fn facts(statement: &PolynomialStatement, names: &[String]) -> Option<Vec<Fact>> {
    let places: Vec<usize> = statement
        .variables
        .iter()
        .map(|name| names.iter().position(|other| other == name))
        .collect::<Option<_>>()?;
    let Goal::Prove(goal) = &statement.goal else { return None };
    let renumber = |fact: &Fact| {
        let terms = fact.polynomial.terms().map(|(monomial, value)| {
            (
                soscert::model::Monomial::new(
                    monomial.variables().iter().map(|&variable| places[variable]),
                ),
                value,
            )
        });
        Fact::new(Polynomial::from_terms(terms), fact.relation)
    };
    Some(statement.hypotheses.iter().chain([goal]).map(renumber).collect())
}

#[test]
fn a_typed_statement_is_read_as_itself_or_refused() {
    let (mut accepted, cases) = (0, 20_000);
    for seed in 0..cases {
        let random = rand_chacha::ChaCha8Rng::seed_from_u64(seed as u64);
        let (text, meant) = Typist { random, names: ALPHABETS[seed % ALPHABETS.len()] }.statement();
        if let Ok(found) = read(&text) {
            assert!(
                facts(&found, &meant.variables) == facts(&meant, &meant.variables),
                "{text}\nis read as {found:?}"
            );
            accepted += 1;
        }
    }
    assert!((cases / 3..cases).contains(&accepted), "{accepted}");
}
