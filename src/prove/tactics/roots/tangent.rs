//! Bounding each root by a rational function that is exact where the goal is tight.
//!
//! For y, w ≥ 0, the inequality of the means gives k·y·wᵏ⁻¹ ≤ yᵏ + (k − 1)·wᵏ, which bounds y above
//! by a function of yᵏ. With y and w exchanged and then times y, it bounds y below. With a good
//! guess w these are the arguments by Cauchy–Schwarz, by Hölder and by a tangent line.

use super::guess::{Form, fit_guesses};
use super::{RadicalProblem, split_root_terms};
use crate::Result;
use crate::model::factors::{
    divide_exactly, extract_power, find_common_divisor, find_coprime_factors, power,
};
use crate::model::{Monomial, Polynomial, list_variables, scaled, whole};
use crate::prove::contradiction::ContradictionBuilder;
use crate::prove::definitions::Definition;
use crate::prove::facts::FactId;
use crate::prove::facts::compute_weight;
use crate::prove::reduction::Reduction;
use itertools::Itertools;
use num_integer::Integer;
use soscert_verifier::format::{Fact, Relation};

tuning! {
    /// The seconds of effort for the sign of a coefficient or of a guess.
    effort_for_sign: f64 = 0.06,
    /// The seconds of effort for a case in which a variable is 0.
    effort_for_face: f64 = 0.3,
    /// The seconds that a guess takes for each of its monomials.
    seconds: f64 = 4e-4,
    /// The maximum number of monomials of a guess, which bounds the least-squares fit.
    max_monomials: usize = 40,
    /// The highest index of a root, which bounds the degree of its bound.
    max_root_index: usize = 12,
}

/// How rich a guess is.
#[derive(Clone, Copy)]
pub struct Level {
    /// Its degrees beyond the least.
    pub extra_degree: usize,
    /// Whether it has the variables that its root lacks.
    pub is_wide: bool,
}

/// A root y of the goal, with the fact `denominator`·yᵏ − `numerator` = 0.
#[derive(Clone)]
struct Power {
    root: Polynomial,
    coefficient: Polynomial,
    index: usize,
    denominator: Polynomial,
    numerator: Polynomial,
    equation: FactId,
}

/// A negated goal as its roots times their coefficients, and the rest.
#[derive(Clone)]
pub struct SeparatedGoal<'a> {
    reduction: Reduction<'a>,
    powers: Vec<Power>,
    rest: Polynomial,
}

/// Finds the least power of a product of roots and reciprocals that is a rational function.
fn find_rational_power(
    reduction: &mut Reduction,
    root: &Monomial,
    coefficient: Polynomial,
) -> Option<Power> {
    let definitions = reduction.list_definitions();
    let reduce = |index: usize, reduction: &mut Reduction| {
        let raised = power(&root.clone().into(), index);
        let supposed = reduction.get_assumption_id();
        let mut equation = reduction.deduce_fact(
            Polynomial::zero(),
            Relation::Equal,
            ContradictionBuilder::new([supposed]),
        );
        let mut parts = [Polynomial::one(), raised.clone()];
        for definition in definitions.iter().rev() {
            // The denominator may have gained roots from a reciprocal, so both parts are reduced
            // alike.
            let times = parts.each_ref().map(|part| definition.count_replacements(part));
            let max_count = times[0].max(times[1]);
            if max_count > 0 {
                let (multipliers, cofactor) =
                    reduction.find_covering_units(&definition.leading, max_count)?;
                let lifted = |k: usize| {
                    Some(
                        definition.reduce_polynomial(&parts[k])?
                            * power(&definition.leading, max_count - times[k])
                            * &cofactor,
                    )
                };
                parts = [lifted(0)?, lifted(1)?];
                let divisors = reduction.cancel_units(&mut parts);
                equation = reduction.rewrite_fact(
                    equation,
                    &parts[0] * &raised - &parts[1],
                    [&multipliers, &divisors],
                    Some(definition.equation),
                )?;
            }
        }
        let [denominator, numerator] = parts;
        let is_rational = denominator.variable_count().max(numerator.variable_count())
            <= reduction.search.user_variable_count;
        is_rational.then(|| Power {
            root: root.clone().into(),
            coefficient: coefficient.clone(),
            index,
            denominator,
            numerator,
            equation,
        })
    };
    let common =
        definitions.iter().fold(1, |common: usize, definition| common.lcm(&definition.index));
    (2..=common.min(TUNING.max_root_index)).filter(|index| common % index == 0).find_map(|index| {
        let mut trial = reduction.clone();
        reduce(index, &mut trial).inspect(|_| *reduction = trial)
    })
}

impl<'a> SeparatedGoal<'a> {
    /// A root whose coefficient changes sign is taken twice, with the positive terms of that and
    /// with the negative ones.
    pub fn new(mut reduction: Reduction<'a>, rooted: &RadicalProblem) -> Option<Self> {
        let (roots, rest) =
            split_root_terms(&reduction, reduction.get_polynomial(reduction.negation));
        let signed = |(root, coefficient): (Monomial, Polynomial)| {
            let positive = coefficient
                .terms()
                .filter(|term| term.1 > whole(0))
                .map(|(monomial, value)| (monomial.clone(), value));
            let positive = Polynomial::from_terms(positive);
            let has_sign = rooted.samples.choose_nonnegative_sign(&coefficient).is_some();
            if has_sign {
                vec![(root, coefficient)]
            } else {
                vec![(root.clone(), coefficient - &positive), (root, positive)]
            }
        };
        let powers = roots
            .into_iter()
            .flat_map(signed)
            .map(|(root, coefficient)| find_rational_power(&mut reduction, &root, coefficient))
            .collect::<Option<_>>()?;
        Some(Self { reduction, powers, rest })
    }

    /// The form of a guess. Powers that come out of the root are kept as they are, and the rest is
    /// made a polynomial's root.
    fn build_form(
        &self,
        rooted: &RadicalProblem,
        root_power: &Power,
        Level { extra_degree: extra, is_wide }: Level,
    ) -> Option<Form> {
        let given = self.reduction.search.user_variable_count;
        let samples = &rooted.samples;
        let index = root_power.index;
        let extract_root = |part: &Polynomial| {
            let outside = samples
                .choose_nonnegative_sign(&extract_power(part, index).0)
                .unwrap_or_else(Polynomial::one);
            Some((divide_exactly(part, &power(&outside, index))?, outside))
        };
        let (top, numerator) = extract_root(&root_power.numerator)?;
        let (bottom, outside) = extract_root(&root_power.denominator)?;
        let inside = &top * power(&bottom, index - 1);
        let variables = if is_wide {
            (0..given).collect()
        } else {
            list_variables(&inside).into_iter().sorted().collect_vec()
        };
        let is_form = inside.monomials().map(Monomial::degree).all_equal()
            && inside.degree().is_multiple_of(index);
        let degree = inside.degree().div_ceil(index) + extra;
        // A linear equation makes every polynomial a form, and keeps the points bounded, so that a
        // guess needs no denominator.
        let is_plane = samples.equations == Some(true);
        let is_homogeneous =
            if is_plane { variables.len() == given } else { is_form && rooted.is_homogeneous };
        let sum = Polynomial::sum(
            &variables.iter().map(|&variable| Polynomial::variable(variable)).collect_vec(),
        );
        let size = if is_plane {
            Polynomial::one()
        } else if is_homogeneous {
            sum
        } else {
            sum + Polynomial::one()
        };
        if extra > 0 && (variables.is_empty() || !samples.is_nonnegative(&size)) {
            return None;
        }
        let of_degree = |degree| {
            variables.iter().copied().combinations_with_replacement(degree).map(Monomial::new)
        };
        let monomials = (if is_homogeneous { degree } else { 0 }..=degree)
            .flat_map(of_degree)
            .take(TUNING.max_monomials + 1)
            .collect_vec();
        let is_upper = samples.is_nonnegative(&root_power.coefficient);
        let has_sign = samples.is_nonnegative(&root_power.root)
            && (is_upper || samples.is_nonnegative(&-&root_power.coefficient));
        let denominator =
            outside * crate::model::factors::to_primitive(&bottom) * power(&size, extra);
        let root = root_power.root.clone();
        let coefficient = root_power.coefficient.clone();
        let denominator = samples.choose_nonnegative_sign(&denominator)?;
        (has_sign && monomials.len() <= TUNING.max_monomials).then_some(Form {
            root,
            index,
            coefficient,
            is_upper,
            numerator,
            denominator,
            monomials,
        })
    }

    /// The guesses of one level, as numerators and denominators, if they seem to keep the goal
    /// true.
    pub fn find_guesses(
        &self,
        rooted: &RadicalProblem,
        level: Level,
    ) -> Option<Vec<[Polynomial; 2]>> {
        let forms: Vec<Form> = self
            .powers
            .iter()
            .map(|root_power| self.build_form(rooted, root_power, level))
            .collect::<Option<_>>()?;
        self.reduction.search.spend_effort(
            TUNING.seconds * forms.iter().map(|form| form.monomials.len()).sum::<usize>() as f64,
        );
        let found = fit_guesses(
            &forms,
            self.reduction.get_polynomial(self.reduction.negation),
            &rooted.samples,
        )?;
        let reduce_fraction = |(form, found): (Form, Polynomial)| {
            let numerator = form.numerator * found;
            let common = rooted
                .samples
                .choose_nonnegative_sign(&find_common_divisor(&numerator, &form.denominator))
                .unwrap_or_else(Polynomial::one);
            Some([
                divide_exactly(&numerator, &common)?,
                divide_exactly(&form.denominator, &common)?,
            ])
        };
        forms.into_iter().zip(found).map(reduce_fraction).collect()
    }

    /// Deduces that a product of roots and reciprocals is nonnegative, if its denominators are
    /// products of units.
    fn deduce_root_sign(&mut self, root: &Polynomial) -> Option<FactId> {
        let reduction = &mut self.reduction;
        let active_count = reduction.active.len();
        for Definition { variable, index, leading, rest, equation } in reduction.list_definitions()
        {
            if index == 1
                && rest == Polynomial::one()
                && list_variables(root).contains(&variable)
                && let Some((units, cofactor)) = reduction.find_covering_units(&leading, 1)
                && cofactor.degree() == 0
                && cofactor.coefficient(&Monomial::default()) > whole(0)
            {
                // With U = c·D for the units: c + U·(−v) + c·(v·D − 1) = 0.
                let builder = ContradictionBuilder::with_margin(
                    cofactor.coefficient(&Monomial::default()),
                    [],
                )
                .add_product([units, vec![reduction.get_assumption_id()]].concat())
                .add_multiple(cofactor, equation);
                let sign =
                    reduction.deduce_fact(Polynomial::variable(variable), Relation::Above, builder);
                reduction.active.push(sign);
            }
        }
        let sign = reduction.deduce_from_signs(root);
        reduction.active.truncate(active_count);
        sign
    }

    fn prove_sign(
        &mut self,
        polynomial: &Polynomial,
        relation: Relation,
    ) -> Result<Option<FactId>> {
        if relation == Relation::AtLeast
            && polynomial.variable_count() > self.reduction.search.user_variable_count
            && let Some(sign) = self.deduce_root_sign(polynomial)
        {
            return Ok(Some(sign));
        }
        let reduction = &mut self.reduction;
        let is_early = |&&unit: &&FactId| {
            reduction.get_polynomial(unit).variable_count()
                <= polynomial.variable_count().max(reduction.search.user_variable_count)
        };
        let known = [
            reduction.list_relevant_facts(polynomial),
            reduction.units.iter().filter(is_early).copied().collect(),
        ]
        .concat();
        reduction.establish_fact(
            Fact::new(polynomial.clone(), relation),
            &known,
            TUNING.effort_for_sign,
        )
    }

    /// Makes a unit of a polynomial that seems positive. It may vanish where the variables do, so
    /// those cases are then excluded.
    fn make_unit(&mut self, polynomial: &Polynomial) -> Result<bool> {
        let signs = self.reduction.signs();
        let given = self.reduction.search.user_variable_count;
        let weak = (0..given)
            .filter(|&variable| signs.get_variable_sign(variable).is_some_and(|sign| !sign.1))
            .map(Polynomial::variable)
            .collect_vec();
        let all = (weak.len() == given).then(|| Polynomial::sum(&weak));
        let mut faces =
            all.into_iter().chain(weak.into_iter().sorted_by_key(|face| {
                !list_variables(polynomial).contains(&list_variables(face)[0])
            }));
        loop {
            if let Some(unit) = self.prove_sign(polynomial, Relation::Above)? {
                self.reduction.units.extend(
                    Some(unit)
                        .filter(|unit| !self.reduction.units.contains(unit))
                        .into_iter()
                        .collect_vec(),
                );
                return Ok(true);
            }
            let Some(face) =
                faces.find(|face| self.reduction.find_covering_units(face, 1).is_none())
            else {
                return Ok(false);
            };
            let Some(unit) = self
                .reduction
                .exclude_boundary(Fact::new(-&face, Relation::AtLeast), TUNING.effort_for_face)?
            else {
                return Ok(false);
            };
            self.reduction.units.push(unit);
        }
    }

    /// Makes a unit of (n²·denominator + d²·numerator)/`common` for a square root, from its second
    /// term. That is far easier than from the sum multiplied out.
    fn add_sum_unit(
        &mut self,
        root_power: &Power,
        [n, d]: [&Polynomial; 2],
        common: &Polynomial,
    ) -> Result<()> {
        let top = d * d * &root_power.numerator;
        for factor in find_coprime_factors([d, &root_power.numerator, common]) {
            if self.reduction.find_covering_units(&factor, 1).is_none()
                && !self.make_unit(&factor)?
            {
                return Ok(());
            }
        }
        let Some(sign) = self.prove_sign(&root_power.denominator, Relation::AtLeast)? else {
            return Ok(());
        };
        let reduction = &mut self.reduction;
        let cover = |polynomial| {
            let (units, cofactor) = reduction.find_covering_units(polynomial, 1)?;
            Some((units, cofactor.coefficient(&Monomial::default())))
                .filter(|(_, scale)| cofactor.degree() == 0 && *scale > whole(0))
        };
        let (Some((strict, scale)), Some((divisors, ratio))) = (cover(&top), cover(common)) else {
            return Ok(());
        };
        let Some(quotient) = divide_exactly(&(n * n * &root_power.denominator + &top), common)
        else {
            return Ok(());
        };
        let builder = ContradictionBuilder::with_margin(scale.recip(), strict)
            .add_square(whole(1), n.clone(), [sign])
            .add_square(
                ratio.recip(),
                Polynomial::one(),
                [divisors, vec![reduction.get_assumption_id()]].concat(),
            );
        let unit = reduction.deduce_fact(quotient, Relation::Above, builder);
        reduction.units.push(unit);
        Ok(())
    }

    /// Deduces L·y ≥ M, or for an upper bound L·y ≤ M, where L is a product of units. Returns L, M
    /// and the number of that fact.
    fn deduce_bound(
        &mut self,
        rooted: &RadicalProblem,
        root_power: &Power,
        [n, d]: &[Polynomial; 2],
    ) -> Result<Option<([Polynomial; 2], FactId)>> {
        let Power { root, index: k, denominator, numerator, equation, .. } = root_power;
        let u = &root_power.root * d;
        let is_upper = rooted.samples.is_nonnegative(&root_power.coefficient);
        let times = |count: usize, polynomial: Polynomial| scaled(&polynomial, &whole(count));
        let top = power(d, *k) * numerator;
        let bottom = power(n, *k) * denominator;
        let parts = match is_upper {
            true => [times(*k, power(n, k - 1) * d * denominator), top + times(k - 1, bottom)],
            false => [bottom + times(k - 1, top), times(*k, power(d, k - 1) * n * numerator)],
        };
        let Some(common) =
            rooted.samples.choose_nonnegative_sign(&find_common_divisor(&parts[0], &parts[1]))
        else {
            return Ok(None);
        };
        if !is_upper && *k == 2 && !self.reduction.has_nonnegative_terms(&parts[0]) {
            self.add_sum_unit(root_power, [n, d], &common)?;
        }
        for factor in find_coprime_factors([&parts[0], &common]) {
            let Some(signed) = rooted.samples.choose_nonnegative_sign(&factor) else {
                return Ok(None);
            };
            if self.reduction.find_covering_units(&signed, 1).is_none()
                && !self.make_unit(&signed)?
            {
                return Ok(None);
            }
        }
        let needed = [
            Some(denominator),
            (!is_upper).then_some(root),
            (*k > 2).then_some(&u),
            (*k > 2).then_some(n),
        ];
        let mut signs = Vec::new();
        for polynomial in needed {
            let id = polynomial
                .map(|polynomial| self.prove_sign(polynomial, Relation::AtLeast))
                .transpose()?;
            let Some(id) = id.map_or(Some(Vec::new()), |id| id.map(|id| vec![id])) else {
                return Ok(None);
            };
            signs.push(id);
        }
        // pᵏ − k·p·qᵏ⁻¹ + (k − 1)·qᵏ = (p − q)²·Σ (j + 1)·pᵏ⁻²⁻ʲ·qʲ.
        let reduction = &mut self.reduction;
        let [p, q] = if is_upper { [2, 3] } else { [3, 2] };
        let side = |[slope, limit]: &[Polynomial; 2]| {
            if is_upper { limit - slope * root } else { slope * root - limit }
        };
        let mut builder = ContradictionBuilder::new([reduction.get_assumption_id()]);
        let mut rest = side(&parts);
        let difference = &u - n;
        for j in 0..k - 1 {
            let facts = [
                signs[0].clone(),
                signs[1].clone(),
                signs[p].repeat(k - 2 - j),
                signs[q].repeat(j),
            ]
            .concat();
            rest = rest
                - times(
                    j + 1,
                    &difference * &difference * compute_weight(reduction.facts(), &facts),
                );
            builder = builder.add_square(whole(j + 1), difference.clone(), facts);
        }
        let Some(multiple) = divide_exactly(&rest, reduction.get_polynomial(*equation)) else {
            return Ok(None);
        };
        let id = reduction.deduce_fact(
            side(&parts),
            Relation::AtLeast,
            builder.add_multiple(multiple, *equation),
        );
        let mut parts = parts;
        let divisors = reduction.cancel_units(&mut parts);
        Ok(reduction.rewrite_fact(id, side(&parts), [&[], &divisors], None).map(|id| (parts, id)))
    }

    /// The problem with each root replaced by its bound, and the denominators of those cleared.
    pub fn substitute_bounds(
        mut self,
        rooted: &RadicalProblem,
        guesses: &[[Polynomial; 2]],
    ) -> Result<Option<Reduction<'a>>> {
        let mut bounds = Vec::new();
        let mut common = Vec::<FactId>::new();
        for (root_power, guess) in self.powers.clone().iter().zip(guesses) {
            let size = rooted
                .samples
                .choose_nonnegative_sign(&root_power.coefficient)
                .unwrap_or_else(Polynomial::zero);
            let (Some(sign), Some(([slope, limit], id))) = (
                self.prove_sign(&size, Relation::AtLeast)?,
                self.deduce_bound(rooted, root_power, guess)?,
            ) else {
                return Ok(None);
            };
            let Some((units, cofactor)) = self.reduction.find_covering_units(&slope, 1) else {
                return Ok(None);
            };
            let missing = subtract_multiset(&units, &common);
            common.extend(missing);
            bounds.push((&root_power.coefficient * limit * &cofactor, [sign, id], units, cofactor));
        }
        let Self { mut reduction, rest, .. } = self;
        let mut builder = ContradictionBuilder::new([&common[..], &[reduction.negation]].concat())
            .add_product([reduction.get_assumption_id()]);
        let mut negation = rest * compute_weight(reduction.facts(), &common);
        for (term, facts, units, cofactor) in bounds {
            let others = subtract_multiset(&common, &units);
            if cofactor.degree() > 0 {
                return Ok(None);
            }
            negation = negation + term * compute_weight(reduction.facts(), &others);
            builder = builder.add_square(
                cofactor.coefficient(&Monomial::default()),
                Polynomial::one(),
                [&others[..], &facts].concat(),
            );
        }
        let id = reduction.deduce_fact(negation.clone(), Relation::Above, builder);
        let mut cancelled = [negation];
        let divisors = reduction.cancel_units(&mut cancelled);
        let [negation] = cancelled;
        let Some(id) = reduction.rewrite_fact(id, negation, [&[], &divisors], None) else {
            return Ok(None);
        };
        reduction.negation = id;
        Ok(Some(reduction))
    }
}

/// Returns the multiset difference of `ids` and `others`.
fn subtract_multiset(ids: &[FactId], others: &[FactId]) -> Vec<FactId> {
    let mut remaining = ids.to_vec();
    for other in others {
        remaining.iter().position(|id| id == other).map(|index| remaining.remove(index));
    }
    remaining
}
