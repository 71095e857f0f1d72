//! The lemmas of a derivation as data for the checkers, each with the theorem that it is valid.
//!
//! The checkers hold each fact without its denominator, and number the facts from the latest.

use super::assistant::Assistant;
use super::gram::Face;
use super::polynomials::{format_fact, format_polynomial, format_relation};
use crate::model::derivation::Proved;
use crate::model::derivation::get_exponent as power;
use crate::model::{Polynomial, Rational, decompose_into_squares, whole};
use crate::{Error, Result};
use itertools::Itertools;
use num_bigint::BigInt;
use num_traits::{One, Zero};
use soscert_algebra::exact::{gcd, over_common_denominator, reduce_fraction};
use soscert_verifier::format::{Contradiction, Fact, Gram, Instance, Multiple, Relation, Step};

/// Lean multiplies this many pairs of terms in the time in which it proves the test of a Gram
/// matrix sound.
const PRODUCT_BUDGET: usize = 3000;

/// The name of a lemma or a final statement, by its number among those of all a file's walks.
pub fn format_lemma_name(number: usize) -> String {
    format!("claim{number}")
}

/// The list of the lemmas with these names, and the proof that all are valid.
pub fn format_citations(assistant: Assistant, names: &[String]) -> [String; 2] {
    [
        assistant.format_list(names),
        assistant.format_conjunction_proof(names.iter().map(|name| format!("{name}_valid"))),
    ]
}

/// A sum of terms with positive weights, and the number by which it must be multiplied. A term of
/// `None` is the constant 1.
fn format_weighted_sum(
    assistant: Assistant,
    terms: Vec<(Option<String>, Rational)>,
) -> (String, Rational) {
    let (terms, weights): (Vec<_>, Vec<_>) = terms.into_iter().unzip();
    let (weights, denominator) = over_common_denominator(&weights);
    let divisor = weights.iter().fold(BigInt::zero(), |divisor, weight| gcd(&divisor, weight));
    let times = |(term, weight): (Option<String>, BigInt)| {
        let constant =
            assistant.format_node("Const", &[&Assistant::format_integer(&(&weight / &divisor))]);
        match term {
            Some(term) if weight == divisor => term,
            Some(term) => assistant.format_node("Times", &[&constant, &term]),
            None => constant,
        }
    };
    (
        assistant.format_sum("Sum", terms.into_iter().zip(weights).map(times).collect()),
        reduce_fraction(divisor, denominator),
    )
}

/// Writes lemmas, one after another.
pub struct LemmaWriter {
    assistant: Assistant,
    /// The definitions, and the checks that are run on them.
    pub data: String,
    /// The theorems that follow from those checks.
    pub proofs: String,
    /// How many Gram matrices have been written as lemmas.
    pub gram_count: usize,
    /// How many more pairs of terms may be multiplied in squares, so as to do without such a lemma.
    remaining_products: usize,
    /// The names of the lemmas that the current one depends on.
    cited: Vec<String>,
    /// The number of lemmas in the walks before the current one.
    first_index: usize,
}

impl LemmaWriter {
    pub fn new(assistant: Assistant) -> Self {
        Self {
            assistant,
            data: String::new(),
            proofs: String::new(),
            gram_count: 0,
            remaining_products: assistant.select(0, PRODUCT_BUDGET),
            cited: Vec::new(),
            first_index: 0,
        }
    }

    fn cite_lemma(&mut self, name: String) -> usize {
        self.cited.iter().position(|cited| *cited == name).unwrap_or_else(|| {
            self.cited.push(name);
            self.cited.len() - 1
        })
    }

    /// Defines a lemma, and proves it valid by a theorem that needs only a check to be run.
    fn declare_lemma(
        &mut self,
        name: &str,
        [hypotheses, goal]: [&str; 2],
        check: &str,
        theorem: &str,
    ) {
        self.data += &self.assistant.format_definition(
            name,
            ["lemma", "Lemma"],
            &self.assistant.format_node("Claim", &[&hypotheses, &goal]),
        );
        self.data += &self.assistant.format_check(name, check);
        self.proofs += &self.assistant.select(
            format!(
                "Lemma {name}_valid : Valid {name}.\n\
                 Proof. exact ({theorem} {name}_checked). Qed.\n"
            ),
            format!("theorem {name}_valid : {name}.Valid (field R) := {theorem} {name}_checked\n"),
        );
    }

    /// The term for a Gram matrix, unless it is zero, and the positive number by which that term
    /// must be multiplied.
    fn format_squares(&mut self, gram: &Gram) -> Result<Option<(String, Rational)>> {
        let assistant = self.assistant;
        let failure = || Error::undecided("a Gram matrix could not be written as squares");
        let mut face = Face::from_gram(gram).ok_or_else(failure)?;
        let terms = face.basis.iter().flat_map(Polynomial::monomials).unique().count();
        // A square has fewer terms than the one before it.
        let products = face.basis.len() * terms * terms / 3;
        if face.basis.len() <= 1 || (self.gram_count == 0 && products <= self.remaining_products) {
            self.remaining_products = self.remaining_products.saturating_sub(products);
            let square = |(weight, root): (Rational, Polynomial)| {
                (
                    Some(assistant.format_node("Square", &[&format_polynomial(assistant, &root)])),
                    weight / whole(root.denominator().pow(2)),
                )
            };
            let squares =
                decompose_into_squares(&face.basis, |i, j| whole(face.rows[i][j].clone()))
                    .into_iter()
                    .map(square)
                    .collect_vec();
            return Ok(Some(squares)
                .filter(|squares| !squares.is_empty())
                .map(|squares| format_weighted_sum(assistant, squares))
                .map(|(sum, scale)| (sum, scale * face.scale)));
        }
        let [weight, bound, rows] = face.format_factorisation(assistant).ok_or_else(failure)?;
        let name = format!("gram{}", self.gram_count);
        self.gram_count += 1;
        self.data +=
            &assistant.format_definition(&format!("{name}_rows"), ["list row", "List Row"], &rows);
        let goal = assistant.format_node(
            "F",
            &[
                &format_relation(assistant, Relation::AtLeast),
                &format!("(form {weight} {name}_rows)"),
            ],
        );
        self.declare_lemma(
            &name,
            ["[]", &goal],
            &format!("dominant {bound} {name}_rows 0"),
            &format!("gram_valid {weight} {bound} {name}_rows"),
        );
        Ok(Some((assistant.format_node("Cite", &[&self.cite_lemma(name)]), face.scale)))
    }

    fn format_contradiction(
        &mut self,
        Contradiction { margin, strict, products, multiples }: &Contradiction,
        facts: &[Fact],
    ) -> Result<String> {
        let assistant = self.assistant;
        let last_index = facts.len() - 1;
        let times_facts = |start: (Option<String>, Rational), numbers: &[usize]| {
            numbers.iter().fold(start, |(term, weight), &number| {
                let power = power(&facts[number]);
                let factor = assistant.format_node(
                    if power == 2 { "Twice" } else { "Use" },
                    &[&(last_index - number)],
                );
                let term = term.map_or(factor.clone(), |term| {
                    assistant.format_node("Times", &[&factor, &term])
                });
                (
                    Some(term),
                    weight / whole(facts[number].polynomial.denominator().pow(power as u32)),
                )
            })
        };
        let mut terms = vec![times_facts((None, margin.0.clone()), strict)];
        for product in products {
            terms.extend(
                self.format_squares(&product.gram)?
                    .map(|(term, weight)| times_facts((Some(term), weight), &product.facts)),
            );
        }
        for Multiple { fact, multiplier } in multiples {
            let weight = reduce_fraction(
                BigInt::one(),
                multiplier.denominator() * facts[*fact].polynomial.denominator(),
            );
            terms.push((
                Some(assistant.format_node(
                    "Multiple",
                    &[&format_polynomial(assistant, multiplier), &(last_index - fact)],
                )),
                weight,
            ));
        }
        Ok(format_weighted_sum(assistant, terms).0)
    }

    fn format_instance(
        &mut self,
        Instance { lemma, substitution, premises }: &Instance,
        derived_fact: &str,
        last_index: usize,
    ) -> String {
        let assistant = self.assistant;
        let is_identity = substitution
            .iter()
            .enumerate()
            .all(|(number, value)| *value == Polynomial::variable(number));
        let value = |value: &Polynomial| {
            assistant.format_node(
                "Q",
                &[
                    &format_polynomial(assistant, value),
                    &Assistant::format_integer(value.denominator()),
                ],
            )
        };
        let values = assistant.format_list(substitution.iter().filter(|_| !is_identity).map(value));
        assistant.format_node(
            "Instance",
            &[
                &derived_fact,
                &self.cite_lemma(format_lemma_name(self.first_index + lemma)),
                &values,
                &assistant.format_list(premises.iter().map(|number| last_index - number)),
            ],
        )
    }

    /// Writes the members of `walk`, and returns the number of the first.
    pub fn add_walk(&mut self, walk: &[Proved]) -> Result<usize> {
        let first_index = self.first_index;
        for (number, proved) in (first_index..).zip(walk) {
            self.add_lemma(number, proved)?;
        }
        self.first_index += walk.len();
        Ok(first_index)
    }

    fn add_lemma(&mut self, number: usize, proved: &Proved) -> Result<()> {
        let assistant = self.assistant;
        let name = format_lemma_name(number);
        let facts = &proved.facts;
        let mut steps = Vec::new();
        for (number, step) in proved.steps() {
            let derived_fact = format_fact(assistant, &facts[number]);
            steps.push(match step {
                Step::Deduce(deduction) => assistant.format_node(
                    "Deduce",
                    &[
                        &derived_fact,
                        &self.format_contradiction(
                            &deduction.contradiction,
                            &proved.list_deduction_facts(number),
                        )?,
                    ],
                ),
                Step::Use(instance) => self.format_instance(instance, &derived_fact, number - 1),
            });
        }
        let conclusion = self.format_contradiction(proved.conclusion, facts)?;
        self.data += &assistant.format_definition(
            &format!("{name}_steps"),
            ["list step", "List Step"],
            &assistant.format_multiline_list(steps),
        );
        self.data += &assistant.format_definition(
            &format!("{name}_conclusion"),
            ["term", "Term"],
            &conclusion,
        );
        let [cited, valid] = format_citations(assistant, &std::mem::take(&mut self.cited));
        let hypotheses = assistant.format_list(
            proved.statement.hypotheses.iter().map(|hypothesis| format_fact(assistant, hypothesis)),
        );
        let operands = format!("{cited} {name} {name}_steps {name}_conclusion");
        let [check, theorem] =
            [format!("proves {operands}"), format!("proves_valid {operands} {valid}")];
        self.declare_lemma(
            &name,
            [&hypotheses, &format_fact(assistant, &proved.goal)],
            &check,
            &theorem,
        );
        Ok(())
    }
}
