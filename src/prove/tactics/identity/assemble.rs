//! From an exact solution of a template to the steps of an argument.

use super::template::Template;
use crate::exact::number::reduce_fraction;
use crate::model::derivation::get_exponent;
use crate::model::{Monomial, Polynomial, Rational, scaled, whole};
use crate::prove::contradiction::normalise_products;
use crate::prove::facts::{FactId, Facts, build_square, compute_weight, from_indices, to_indices};
use crate::prove::frame::FramedFacts;
use crate::relaxation::facial::is_positive_definite;
use crate::relaxation::rounding::ExactSolution;
use crate::{Control, Error, Result};
use itertools::Itertools;
use num_bigint::BigInt;
use soscert_algebra::exact::gcd;
use soscert_verifier::format::{
    Contradiction, Deduction, Fact, Gram, Integer, Multiple, Number, Product, Relation,
};

tuning! {
    /// The fractions 2^-bits of a diagonal entry that are tried as the positive term. A large one
    /// is short to write.
    fraction_bits: [u64; 8] = [1, 3, 6, 12, 24, 48, 96, 400],
}

/// A Gram matrix times a positive number, in lowest terms.
fn scale_gram(gram: &Gram, factor: &Rational) -> Gram {
    let denominator = &gram.denominator.0 * factor.denom();
    let mut gram = gram.clone();
    let common = gram
        .rows
        .iter()
        .flat_map(|row| &row.0)
        .fold(denominator.clone(), |common, entry| gcd(&common, &(entry * factor.numer())));
    gram.rows
        .iter_mut()
        .flat_map(|row| &mut row.0)
        .for_each(|entry| *entry = &*entry * factor.numer() / &common);
    Gram { denominator: Integer(denominator / common), ..gram }
}

/// Takes a positive multiple of one basis element's square out of a definite Gram matrix. Returns
/// it and what is left.
fn split_off_square(gram: &Gram, element: usize, control: &Control) -> Option<(Rational, Gram)> {
    let diagonal = &gram.rows[element].0[element];
    if gram.basis.len() == 1 {
        return Some((
            reduce_fraction(diagonal.clone(), gram.denominator.0.clone()),
            Gram { basis: Vec::new(), rows: Vec::new(), ..gram.clone() },
        ));
    }
    TUNING.fraction_bits.into_iter().find_map(|bits| {
        // The matrix is scaled by a power of two if its numerators are too short to subtract the
        // fraction 2^-bits.
        let shift = (bits + 1).saturating_sub(diagonal.bits());
        let mut rest = gram.clone();
        let extracted = BigInt::from(1) << (diagonal.bits() + shift - 1 - bits);
        rest.rows
            .iter_mut()
            .flat_map(|row| &mut row.0)
            .chain([&mut rest.denominator.0])
            .for_each(|entry| *entry <<= shift);
        rest.rows[element].0[element] -= &extracted;
        is_positive_definite(&rest, control)
            .then(|| (reduce_fraction(extracted, rest.denominator.0.clone()), rest))
    })
}

/// An identity in the original variables and facts, in which each term is nonnegative or zero.
pub struct Identity<'a> {
    facts: &'a Facts,
    template: &'a Template,
    /// One for each block of the template.
    products: Vec<Product>,
    multiples: Vec<Multiple>,
}

impl<'a> Identity<'a> {
    pub fn new(
        facts: &'a Facts,
        framed: &FramedFacts,
        template: &'a Template,
        exact: ExactSolution,
        control: &Control,
    ) -> Result<Self> {
        let size = |id: FactId| framed.sizes[id.index()].pow(get_exponent(&facts[id]) as i32);
        let sizes = |set: &[FactId]| set.iter().map(|&id| size(id)).product::<Rational>();
        // Where the goal's multiplier is a number, the identity is scaled to make it 1.
        let direct = template.weights.iter().zip(&exact.grams).find(|(set, gram)| {
            **set == [facts.negation_id()] && gram.basis == [Polynomial::one()]
        });
        let unit = direct.map_or(whole(1), |(set, gram)| {
            sizes(set) * reduce_fraction(gram.denominator.0.clone(), gram.rows[0].0[0].clone())
        });
        let product = |(set, gram): (&Vec<FactId>, &Gram)| {
            let basis = gram
                .basis
                .iter()
                .map(|element| framed.frame.to_original_polynomial(element, control))
                .collect::<Result<_>>()?;
            Ok(Product {
                facts: to_indices(set),
                gram: Gram { basis, ..scale_gram(gram, &(&unit / sizes(set))) },
            })
        };
        let products =
            template.weights.iter().zip(&exact.grams).map(product).collect::<Result<_>>()?;
        let mut multiples = Vec::new();
        for (fact, terms) in
            &template.multiples.iter().zip(exact.multipliers).chunk_by(|((fact, _), _)| *fact)
        {
            let multiplier = framed.frame.to_original_polynomial(
                &Polynomial::from_terms(
                    terms.map(|((_, monomial), value)| (monomial.clone(), value)),
                ),
                control,
            )?;
            multiples.extend((!multiplier.is_zero()).then(|| Multiple {
                fact: fact.index(),
                multiplier: scaled(&multiplier, &(&unit / size(fact))),
            }));
        }
        Ok(Self { facts, template, products, multiples })
    }

    /// The identity as a contradiction, if it has a positive term.
    pub fn to_contradiction(&self, control: &Control) -> Option<Contradiction> {
        let (block, element) = self.template.find_positive_term(
            self.facts,
            self.products.iter().map(|product| &product.gram.basis),
        )?;
        let mut products = self.products.clone();
        let constant = self.products[block].gram.basis[element].coefficient(&Monomial::default());
        let (extracted, rest) = split_off_square(&products[block].gram, element, control)?;
        products[block].gram = rest;
        let strict = products[block].facts.clone();
        Some(Contradiction {
            margin: Number(extracted * &constant * &constant),
            strict,
            products: normalise_products(self.facts, products),
            multiples: self.multiples.clone(),
        })
    }

    /// For an identity μ·(negated goal) + rest = 0: steps that deduce −μ ≥ 0, and then that each
    /// term of μ vanishes.
    pub fn deduce_vanishing_multiplier(&self, control: &Control) -> Result<Option<Vec<Deduction>>> {
        let goal = self.facts.negation_id().index();
        let at_most_zero = self.facts.len();
        let numbered = self
            .products
            .iter()
            .cloned()
            .enumerate()
            .filter(|(_, product)| !product.gram.basis.is_empty());
        let (mut parts, rest): (Vec<_>, Vec<_>) =
            numbered.partition(|(block, _)| self.template.multiplies_goal(self.facts, *block));
        parts.iter_mut().for_each(|(_, part)| part.facts.retain(|&number| number != goal));
        let parts = normalise_products(self.facts, parts.into_iter().map(|(_, part)| part));
        let terms = parts
            .iter()
            .map(|part| {
                Ok(&part.gram.expand(&control.create_budget()).map_err(Error::from_internal)?
                    * &compute_weight(self.facts, &from_indices(&part.facts)))
            })
            .collect::<Result<Vec<_>>>()?;
        let products = normalise_products(self.facts, rest.into_iter().map(|(_, product)| product));
        let contradiction = Contradiction {
            margin: Number(whole(1)),
            strict: vec![goal, at_most_zero],
            products,
            multiples: self.multiples.clone(),
        };
        let mut steps = vec![Deduction {
            fact: Fact::new(-&Polynomial::sum(&terms), Relation::AtLeast),
            contradiction,
        }];

        let elements = parts.iter().enumerate().flat_map(|(part, product)| {
            (0..product.gram.basis.len()).map(move |element| (part, element))
        });
        let vanishing = elements.map(|(part, element)| {
            (
                &compute_weight(self.facts, &from_indices(&parts[part].facts))
                    * &parts[part].gram.basis[element],
                part,
                element,
            )
        });
        let mut roots: Vec<Monomial> = Vec::new();
        // Short polynomials come first, and one that earlier monomials already make zero is passed
        // over.
        for (polynomial, part, element) in vanishing.sorted_by_key(|(polynomial, ..)| {
            (
                polynomial.monomials().len(),
                polynomial.monomials().flat_map(Monomial::powers).count(),
            )
        }) {
            if polynomial.monomials().all(|monomial| {
                roots.iter().any(|root| crate::model::divide_monomial(monomial, root).is_some())
            }) {
                continue;
            }
            // With h the term's product and f the element: c·(hf)² + h·(μ − c·h·f²) + h·(−μ) = 0.
            let Some((margin, rest)) = split_off_square(&parts[part].gram, element, control) else {
                return Ok(None);
            };
            let mut products = parts.clone();
            products[part].gram = rest;
            products.push(build_square(
                vec![FactId::new(at_most_zero)],
                whole(1),
                Polynomial::one(),
            ));
            products.iter_mut().for_each(|product| product.facts.extend(&parts[part].facts));
            let number = at_most_zero + steps.len();
            let contradiction = Contradiction {
                margin: Number(margin),
                strict: vec![number],
                products: normalise_products(self.facts, products),
                multiples: Vec::new(),
            };
            steps.push(Deduction {
                fact: Fact::new(polynomial.clone(), Relation::Equal),
                contradiction,
            });
            if let Ok((monomial, coefficient)) = polynomial.terms().exactly_one() {
                roots.push(Monomial::new(monomial.powers().map(|(variable, _)| variable)));
                steps.extend(deduce_radical(
                    monomial,
                    &coefficient,
                    &roots[roots.len() - 1],
                    number,
                ));
            }
        }
        Ok(Some(steps))
    }
}

/// From fact `number`, that a multiple of a monomial vanishes, the step that the product of its
/// variables does.
fn deduce_radical(
    monomial: &Monomial,
    coefficient: &Rational,
    root: &Monomial,
    number: usize,
) -> Option<Deduction> {
    let times =
        monomial.powers().map(|(_, power)| power.div_ceil(2)).max().filter(|_| monomial != root)?;
    let quotient = crate::model::divide_monomial(
        &Monomial::new(root.variables().repeat(2 * times)),
        monomial,
    )?;
    let multiples = vec![Multiple {
        fact: number,
        multiplier: Polynomial::from_terms([(quotient, -coefficient.recip())]),
    }];
    let contradiction = Contradiction {
        margin: Number(whole(1)),
        strict: vec![number + 1; times],
        products: Vec::new(),
        multiples,
    };
    Some(Deduction { fact: Fact::new(root.clone().into(), Relation::Equal), contradiction })
}
