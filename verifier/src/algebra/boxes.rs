//! Points that may be irrational, shown to lie in a box (SPEC section 6.3).

use crate::cost::Work;
use crate::exact::{count_words, format_six_digits, whole};
use crate::failure::expect_length;
use crate::format::{Fact, Number, PointBox, Relation};
use crate::{Budget, Checked, Polynomial, Rational};
use num_traits::{Signed, Zero};

/// The lower and the upper endpoint of an interval.
pub type Interval = [Rational; 2];

fn count_interval_words(interval: &Interval) -> usize {
    interval.iter().map(|end| count_words(end.numer()) + count_words(end.denom())).sum()
}

/// An interval that holds every value of a polynomial on a box, which has an interval for each of
/// its variables.
pub fn enclose_range(
    polynomial: &Polynomial,
    ends: &[Interval],
    budget: &Budget,
) -> Checked<Interval> {
    let size = count_interval_words;
    let mut sum = Interval::default();
    for (monomial, coefficient) in polynomial.terms() {
        let mut term = [coefficient.clone(), coefficient];
        for &variable in monomial.variables() {
            budget.charge(Work::Interval { words: size(&term) + size(&ends[variable]) })?;
            let mut products = [0, 1, 2, 3].map(|k| &term[k / 2] * &ends[variable][k % 2]);
            products.sort();
            let [lower, _, _, upper] = products;
            term = [lower, upper];
        }
        budget.charge(Work::Interval { words: size(&term) + size(&sum) })?;
        sum = [0, 1].map(|end| &sum[end] + &term[end]);
    }
    Ok(sum)
}

/// The ranges of `polynomial` on the lower and the upper face of a box along `variable`.
fn enclose_on_faces(
    polynomial: &Polynomial,
    ends: &mut [Interval],
    variable: usize,
    budget: &Budget,
) -> Checked<[Interval; 2]> {
    let original = ends[variable].clone();
    let mut enclose_at = |end: &Rational| {
        ends[variable] = [end.clone(), end.clone()];
        enclose_range(polynomial, ends, budget)
    };
    let ranges = [enclose_at(&original[0])?, enclose_at(&original[1])?];
    ends[variable] = original;
    Ok(ranges)
}

/// Rule R5: each row of `inverse`, times the solved equations, changes sign along its variable.
fn check_coupled_equations(
    facts: &[Fact],
    ends: &[Interval],
    solved: &[[usize; 2]],
    inverse: &[Vec<Number>],
    budget: &Budget,
) -> Checked {
    expect_length("the inverse", inverse.len(), solved.len())?;
    inverse.iter().try_for_each(|row| expect_length("a row", row.len(), solved.len()))?;
    let (mut shift, mut offsets) = (Vec::new(), Vec::new());
    for (variable, [low, high]) in ends.iter().enumerate() {
        budget.charge(Work::Interval { words: count_interval_words(&ends[variable]) })?;
        let radius = (high - low) / whole(2);
        // A fixed variable's offset is 0, so every term that has it adds nothing to a range.
        let offset = if low == high { Polynomial::zero() } else { Polynomial::variable(variable) };
        shift.push(Polynomial::from(low + &radius) + offset);
        offsets.push([-&radius, radius]);
    }
    let shifted =
        solved.iter().map(|&[fact, _]| budget.substitute(&facts[fact].polynomial, &shift));
    let shifted: Vec<Polynomial> = shifted.collect::<Checked<_>>()?;
    for (index, (row, &[_, variable])) in inverse.iter().zip(solved).enumerate() {
        let terms = row
            .iter()
            .zip(&shifted)
            .map(|(Number(entry), equation)| budget.multiply(&entry.clone().into(), equation));
        let combination = budget.sum(&terms.collect::<Checked<Vec<_>>>()?)?;
        let [[_, lower_face], [upper_face, _]] =
            enclose_on_faces(&combination, &mut offsets, variable, budget)?;
        require!(
            "R5",
            lower_face.is_negative() && upper_face.is_positive(),
            "row {index} should be negative on the lower face and positive on the upper, found {} and {}",
            format_six_digits(&lower_face),
            format_six_digits(&upper_face)
        );
    }
    Ok(())
}

/// Rules R3 and R5: the solved equations have a common zero in the box. Rule R4: the other facts
/// hold on the whole box, which is returned.
pub fn check_point_box(
    facts: &[Fact],
    variables: usize,
    PointBox { ends, solved, inverse }: &PointBox,
    budget: &Budget,
) -> Checked<Vec<Interval>> {
    expect_length("the box", ends.len(), variables)?;
    let mut ends: Vec<Interval> =
        ends.iter().map(|ends| ends.clone().map(|Number(end)| end)).collect();
    let (mut solve_order, mut is_solved) = (vec![None; variables], vec![false; facts.len()]);
    require!(
        "S3",
        ends.iter().all(|[low, high]| low <= high),
        "an interval of the box ends before it begins"
    );
    for (step, &[fact, variable]) in solved.iter().enumerate() {
        require!(
            "S3",
            fact < facts.len() && variable < variables,
            "there is no fact {fact}, or no variable {variable}"
        );
        require!(
            "R3",
            solve_order[variable].replace(step).is_none(),
            "variable {variable} is solved twice"
        );
        is_solved[fact] = true;
    }
    for (variable, [low, high]) in ends.iter().enumerate() {
        require!(
            "R3",
            solve_order[variable].is_some() || low == high,
            "variable {variable} is neither solved nor fixed"
        );
    }
    for (step, &[fact, variable]) in solved.iter().enumerate() {
        let Fact { polynomial, relation } = &facts[fact];
        require!("R3", *relation == Relation::Equal, "fact {fact} should be an equation");
        if inverse.is_some() {
            continue;
        }
        let has_no_later_variable = polynomial
            .monomials()
            .flat_map(|monomial| monomial.variables())
            .all(|&other| solve_order[other] <= Some(step));
        require!(
            "R3",
            has_no_later_variable,
            "fact {fact} should be an equation with no later variable"
        );
        let [first, second] = enclose_on_faces(polynomial, &mut ends, variable, budget)?;
        let crosses_zero =
            |from: &Interval, to: &Interval| !from[1].is_positive() && !to[0].is_negative();
        require!(
            "R3",
            crosses_zero(&first, &second) || crosses_zero(&second, &first),
            "fact {fact} is not shown to change sign"
        );
    }
    if let Some(inverse) = inverse {
        check_coupled_equations(facts, &ends, solved, inverse, budget)?;
    }
    for (index, Fact { polynomial, relation }) in
        facts.iter().enumerate().filter(|(index, _)| !is_solved[*index])
    {
        let [low, high] = enclose_range(polynomial, &ends, budget)?;
        let has_zero = low.is_negative() && high.is_positive();
        let is_satisfied = [&low, &high]
            .into_iter()
            .chain(has_zero.then_some(&Rational::zero()))
            .all(|value| relation.allows_sign(value.numer().sign()));
        require!(
            "R4",
            is_satisfied,
            "fact {index} should be {relation} 0 on the box, found {} to {}",
            format_six_digits(&low),
            format_six_digits(&high)
        );
    }
    Ok(ends)
}
