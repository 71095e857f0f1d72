//! For nonnegative p and q, the difference pᵏ − qᵏ has the sign of p − q.

use super::contradiction::ContradictionBuilder;
use super::definitions::Definition;
use super::facts::FactId;
use super::reduction::Reduction;
use crate::exact::number::{compute_binomial, exact_nth_root};
use crate::model::factors::divide_exactly;
use crate::model::{Monomial, Polynomial, Rational, whole};
use itertools::Itertools;
use num_integer::Integer;
use num_traits::Signed;
use soscert_verifier::format::Relation;

/// A polynomial as `scale`·(pᵏ − qᵏ), with p and q for `bases` and k for `exponent`.
struct Binomial {
    scale: Rational,
    bases: [Polynomial; 2],
    exponent: usize,
}

impl Binomial {
    /// Returns the form with the highest exponent above 1, if `polynomial` has two terms of
    /// opposite signs.
    fn new(polynomial: &Polynomial) -> Option<Self> {
        let terms =
            polynomial.terms().collect_array::<2>().filter(|[a, b]| (&a.1 * &b.1).is_negative())?;
        let ((first, scale), (second, other)) =
            terms.into_iter().sorted_by_key(|term| term.1.is_negative()).collect_tuple()?;
        let common =
            first.powers().chain(second.powers()).fold(0, |gcd, (_, power)| power.gcd(&gcd));
        let take_root = |monomial: &Monomial, index| {
            Monomial::new(monomial.variables().iter().copied().step_by(index))
        };
        (2..=common).rev().filter(|index| common % index == 0).find_map(|exponent| {
            let ratio = exact_nth_root(&(-&other / &scale), exponent as u32)?;
            let bases =
                [(take_root(first, exponent), whole(1)), (take_root(second, exponent), ratio)];
            Some(Self {
                scale: scale.clone(),
                bases: bases.map(|term| Polynomial::from_terms([term])),
                exponent,
            })
        })
    }
}

impl Reduction<'_> {
    /// Deduces `polynomial` ≥ 0 from the signs of its variables.
    pub fn deduce_from_signs(&mut self, polynomial: &Polynomial) -> Option<FactId> {
        let start = ContradictionBuilder::new([self.get_assumption_id()]);
        let builder = self.signs().add_terms(start, polynomial, &[])?;
        Some(self.deduce_fact(polynomial.clone(), Relation::AtLeast, builder))
    }

    /// Adds the sign of each odd root whose radicand has only nonnegative terms.
    pub fn sign_odd_roots(&mut self) {
        for Definition { variable, index, leading, rest, equation } in self.list_definitions() {
            let signs = self.signs();
            let is_odd_root = index > 1 && index % 2 == 1 && leading == Polynomial::one();
            if !is_odd_root || signs.get_variable_sign(variable).is_some() {
                continue;
            }
            // (−v)ᵏ + (vᵏ − rest) + rest = 0.
            let highest = Monomial::new(vec![variable; index]);
            let scale = self.get_polynomial(equation).coefficient(&highest);
            let start = ContradictionBuilder::new(vec![self.get_assumption_id(); index])
                .add_multiple(scale.recip().into(), equation);
            if let Some(builder) = signs.add_terms(start, &rest, &[]) {
                let root = Polynomial::variable(variable);
                let sign = self.deduce_fact(root, Relation::AtLeast, builder);
                self.active.push(sign);
            }
        }
    }

    /// Deduces p − q ≥ 0, or > 0, from the fact `id`, whose polynomial is `scale`·(pᵏ − qᵏ).
    fn deduce_order(&mut self, id: FactId, binomial: &Binomial) -> Option<FactId> {
        let Binomial { scale, bases: [p, q], exponent } = binomial;
        let (base, relation) = (self.deduce_from_signs(p)?, self.facts()[id].relation);
        // With d = q − p: pᵏ − qᵏ + Σ (k choose j)·dʲ·pᵏ⁻ʲ = 0, for j from 1 to k.
        let supposed = self.get_assumption_id();
        let highest = vec![supposed; *exponent];
        let start = match relation {
            Relation::Above => {
                ContradictionBuilder::with_margin(scale.recip(), [id]).add_product(highest)
            }
            Relation::Equal => {
                ContradictionBuilder::new(highest).add_multiple(scale.recip().into(), id)
            }
            _ => ContradictionBuilder::new(highest).add_square(
                scale.recip(),
                Polynomial::one(),
                [id],
            ),
        };
        let builder = (1..*exponent).fold(start, |builder, j| {
            let facts = [vec![supposed; j], vec![base; exponent - j]].concat();
            builder.add_square(compute_binomial(*exponent, j), Polynomial::one(), facts)
        });
        let relation = if relation == Relation::Above { relation } else { Relation::AtLeast };
        Some(self.deduce_fact(p - q, relation, builder))
    }

    /// Returns the fact about p − q that the fact `id` about pᵏ − qᵏ amounts to, if it is one.
    fn take_binomial_root(&mut self, id: FactId) -> Option<FactId> {
        let relation =
            Some(self.facts()[id].relation).filter(|&other| other != Relation::Unequal)?;
        let binomial = Binomial::new(self.get_polynomial(id))?;
        binomial.bases.iter().all(|base| self.has_nonnegative_terms(base)).then_some(())?;
        let first = self.deduce_order(id, &binomial)?;
        if relation != Relation::Equal {
            return Some(first);
        }
        let Binomial { scale, bases: [p, q], exponent } = binomial;
        let second = self.deduce_order(id, &Binomial { scale: -scale, bases: [q, p], exponent })?;
        let builder =
            ContradictionBuilder::new([self.get_assumption_id()]).add_product([first, second]);
        Some(self.deduce_fact(self.get_polynomial(first).clone(), Relation::Equal, builder))
    }

    /// Returns the fact x > 0, if the fact `id` says that of a power of x, and x ≥ 0 is known.
    fn take_power_root(&mut self, id: FactId) -> Option<FactId> {
        let (monomial, scale) = self.get_polynomial(id).terms().exactly_one().ok()?;
        let (variable, power) = monomial.powers().exactly_one().ok()?;
        let lower = Polynomial::from(Monomial::new(vec![variable; power - 1]));
        let is_power =
            power > 1 && scale.is_positive() && self.facts()[id].relation == Relation::Above;
        self.signs().get_variable_sign(variable).filter(|_| is_power)?;
        let start = ContradictionBuilder::with_margin(scale.recip(), [id]);
        let builder = self.signs().add_terms(start, &lower, &[self.get_assumption_id()])?;
        Some(self.deduce_fact(Polynomial::variable(variable), Relation::Above, builder))
    }

    /// Returns the fact x = 0, if the fact `id` says that of a power of x.
    fn take_zero_root(&mut self, id: FactId) -> Option<FactId> {
        let (monomial, scale) = self.get_polynomial(id).terms().exactly_one().ok()?;
        let (variable, power) = monomial.powers().exactly_one().ok()?;
        (power > 1 && self.facts()[id].relation == Relation::Equal).then_some(())?;
        let multiplier = Polynomial::from_terms([(monomial.clone(), -scale.recip())]);
        let builder = ContradictionBuilder::new(vec![self.get_assumption_id(); power])
            .add_multiple(multiplier, id);
        Some(self.deduce_fact(Polynomial::variable(variable), Relation::Equal, builder))
    }

    /// Redefines each root whose radicand is a multiple of an earlier one's as a power of that root.
    fn merge_roots(&mut self) {
        let is_root = |root: &Definition| {
            root.index > 1 && root.leading == Polynomial::one() && !root.is_constant()
        };
        let roots = self.list_definitions().into_iter().filter(is_root).collect_vec();
        for (position, root) in roots.iter().enumerate() {
            let find_ratio = |earlier: &Definition| {
                let ratio = divide_exactly(&root.rest, &earlier.rest)
                    .filter(|ratio| ratio.degree() == 0)?;
                let raised = Polynomial::from(Monomial::new(vec![earlier.variable; earlier.index]));
                let equation = Polynomial::from(Monomial::new(vec![root.variable; root.index]))
                    - ratio * raised;
                Binomial::new(&equation).filter(|binomial| {
                    binomial.exponent == root.index && earlier.index == root.index
                })?;
                Some((equation, earlier.equation))
            };
            if let Some((equation, earlier)) = roots[..position].iter().find_map(find_ratio)
                && let Some(new) =
                    self.rewrite_fact(root.equation, equation, [&[], &[]], Some(earlier))
            {
                self.replace_fact(root.equation, new);
            }
        }
    }

    /// Replaces each hypothesis that compares two powers of monomials by its root.
    pub fn simplify_binomials(&mut self) {
        self.merge_roots();
        for id in self.active.clone() {
            let rules = [Self::take_binomial_root, Self::take_power_root, Self::take_zero_root];
            if let Some(new) = rules.into_iter().find_map(|rule| rule(self, id)) {
                self.replace_fact(id, new);
            }
        }
    }
}
