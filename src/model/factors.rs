//! Exact division, greatest common divisors, and the factors that those reveal.

use super::{Monomial, Polynomial, differentiate, divide_monomial, list_variables, scaled};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use soscert_algebra::exact::{gcd, reduce_fraction};
use std::collections::BTreeMap;

tuning! {
    /// A divisor is sought at this many evaluation points. The first nearly always finds it.
    points: usize = 3,
    /// No point has more bits than this. Beyond it the polynomials are taken to have no common
    /// factor.
    bits: u64 = 60_000,
    /// The points grow exponentially with the variables. Beyond this many, a line is tried first.
    few_variables: usize = 3,
}

/// The polynomials that multiply each power of a variable, from the 0th up.
pub fn collect_coefficients(polynomial: &Polynomial, variable: usize) -> Vec<Polynomial> {
    let mut parts = vec![Vec::new()];
    for (monomial, numerator) in polynomial.numerators() {
        let rest =
            Monomial::new(monomial.variables().iter().copied().filter(|&other| other != variable));
        let power = monomial.degree() - rest.degree();
        parts.resize(parts.len().max(power + 1), Vec::new());
        parts[power].push((rest, numerator.clone()));
    }
    parts
        .into_iter()
        .map(|terms| Polynomial::from_numerators(terms, polynomial.denominator().clone()))
        .collect()
}

pub fn power(base: &Polynomial, exponent: usize) -> Polynomial {
    (0..exponent).fold(Polynomial::one(), |power, _| &power * base)
}

fn compute_content(polynomial: &Polynomial) -> BigInt {
    polynomial
        .numerators()
        .values()
        .fold(BigInt::zero(), |common, numerator| gcd(&common, numerator))
}

/// The multiple with coprime integer coefficients, whose first of the highest degree is positive.
pub fn to_primitive(polynomial: &Polynomial) -> Polynomial {
    let first = polynomial
        .numerators()
        .iter()
        .find(|(monomial, _)| monomial.degree() == polynomial.degree());
    let divisor = compute_content(polynomial)
        * first.map_or(BigInt::one(), |(_, numerator)| numerator.signum());
    Polynomial::from_numerators(
        polynomial
            .numerators()
            .iter()
            .map(|(monomial, value)| (monomial.clone(), value / &divisor)),
        BigInt::one(),
    )
}

/// The quotient of two polynomials, if the second divides the first.
pub fn divide_exactly(dividend: &Polynomial, divisor: &Polynomial) -> Option<Polynomial> {
    // By Gauss's lemma, integer numerators have an integer quotient by a primitive divisor.
    let simple = to_primitive(divisor);
    let (leading, first) = simple.numerators().iter().next_back()?;
    let mut rest: BTreeMap<Monomial, BigInt> = dividend.numerators().clone();
    let mut terms = Vec::new();
    while let Some((monomial, numerator)) = rest.pop_last() {
        let factor = divide_monomial(&monomial, leading)?;
        let (multiple, remainder) = numerator.div_rem(first);
        if !remainder.is_zero() {
            return None;
        }
        for (other, coefficient) in simple.numerators().iter().rev().skip(1) {
            let product = &factor * other;
            let left = rest.remove(&product).unwrap_or_default() - &multiple * coefficient;
            rest.extend((!left.is_zero()).then_some((product, left)));
        }
        terms.push((factor, multiple));
    }
    let size =
        reduce_fraction(first * divisor.denominator(), divisor.numerators()[leading].clone());
    Some(scaled(&Polynomial::from_numerators(terms, dividend.denominator().clone()), &size))
}

/// The heuristic method of Char, Geddes and Gonnet, for integer coefficients: the gcd at a large
/// point, read as digits.
fn compute_integer_gcd(left: &Polynomial, right: &Polynomial) -> Option<Polynomial> {
    let common = Polynomial::from_numerators(
        [(Monomial::default(), gcd(&compute_content(left), &compute_content(right)))],
        BigInt::one(),
    );
    if left.is_zero() || right.is_zero() {
        return Some(left + right);
    }
    if left.degree() == 0 || right.degree() == 0 {
        return Some(common);
    }
    let both = [to_primitive(left), to_primitive(right)];
    let variable = left.variable_count().max(right.variable_count()) - 1;
    let height = both
        .iter()
        .filter_map(|operand| operand.numerators().values().map(BigInt::abs).max())
        .min()?;
    let mut point: BigInt = 2 * height + 29;
    for _ in 0..TUNING.points {
        if point.bits() > TUNING.bits {
            break;
        }
        let at = |operand: &Polynomial| {
            let parts = collect_coefficients(operand, variable);
            Polynomial::linear_combination(
                std::iter::successors(Some(BigInt::one()), |power| Some(power * &point))
                    .zip(&parts),
            )
        };
        let mut digits = Vec::new();
        for (monomial, value) in compute_integer_gcd(&at(&both[0]), &at(&both[1]))?.numerators() {
            let mut monomial = monomial.clone();
            let mut value = value.clone();
            while !value.is_zero() {
                let next = (&value + (&point >> 1u8)).div_floor(&point);
                digits.push((monomial.clone(), value - &next * &point));
                monomial = &monomial * &Monomial::new([variable]);
                value = next;
            }
        }
        let found = to_primitive(&Polynomial::from_numerators(digits, BigInt::one()));
        if both.iter().all(|operand| divide_exactly(operand, &found).is_some()) {
            return Some(found * common);
        }
        point = &point * 3 + 2;
    }
    None
}

/// A multiple of a polynomial on a fixed line that lies in no simple subspace, as one in the first
/// variable.
pub fn restrict_to_line(polynomial: &Polynomial) -> Polynomial {
    let mut sums = vec![BigInt::zero(); polynomial.degree() + 1];
    for (monomial, numerator) in polynomial.numerators() {
        let mut image = vec![numerator.clone()];
        for &k in monomial.variables() {
            // Variable k is (k² + 5) + (k³ + 3)·t.
            let mut carried = BigInt::zero();
            for coefficient in &mut image {
                (*coefficient, carried) =
                    (&*coefficient * (k * k + 5) + carried, &*coefficient * (k * k * k + 3));
            }
            image.push(carried);
        }
        sums.iter_mut().zip(image).for_each(|(sum, coefficient)| *sum += coefficient);
    }
    let terms =
        sums.into_iter().enumerate().map(|(power, sum)| (Monomial::new(vec![0; power]), sum));
    Polynomial::from_numerators(terms, BigInt::one())
}

/// A primitive common divisor, which is the greatest unless the polynomials are very long.
pub fn find_common_divisor(left: &Polynomial, right: &Polynomial) -> Polynomial {
    if left.variable_count() > TUNING.few_variables {
        // Every factor keeps its degree on a line where the whole does, so a common one would show
        // there.
        let restriction = restrict_to_line(left);
        if restriction.degree() == left.degree()
            && compute_integer_gcd(&restriction, &restrict_to_line(right))
                .is_some_and(|gcd| gcd.degree() == 0)
        {
            return Polynomial::one();
        }
    }
    compute_integer_gcd(&to_primitive(left), &to_primitive(right))
        .map_or_else(Polynomial::one, |found| to_primitive(&found))
}

/// Primitive polynomials with no repeated or common factor, of whose powers each of these is a
/// multiple by a number.
///
/// They need not be irreducible: a product is split only where it has a repeated factor, one that
/// lacks some variable, or one that it shares with another of the polynomials.
pub fn find_coprime_factors<'a>(
    polynomials: impl IntoIterator<Item = &'a Polynomial>,
) -> Vec<Polynomial> {
    let mut pending: Vec<Polynomial> = polynomials.into_iter().map(to_primitive).collect();
    let mut found: Vec<Polynomial> = Vec::new();
    while let Some(next) = pending.pop() {
        if next.degree() == 0 || found.contains(&next) {
            continue;
        }
        let shared = |other: &Polynomial| {
            Some(find_common_divisor(&next, other)).filter(|common| common.degree() > 0)
        };
        let repeated = list_variables(&next)
            .into_iter()
            .filter(|_| next.degree() > 1)
            .find_map(|variable| shared(&differentiate(&next, variable)));
        let (common, other) = match repeated {
            Some(common) => (common, None),
            None => match found
                .iter()
                .enumerate()
                .find_map(|(index, other)| Some((shared(other)?, index)))
            {
                Some((common, index)) => (common, Some(found.remove(index))),
                None => {
                    found.push(next);
                    continue;
                }
            },
        };
        pending.extend(
            other
                .iter()
                .chain([&next])
                .filter_map(|polynomial| divide_exactly(polynomial, &common))
                .map(|rest| to_primitive(&rest)),
        );
        pending.push(common);
    }
    found
}

/// How often a factor that is no number divides a nonzero polynomial, and what is left.
pub fn compute_multiplicity(polynomial: &Polynomial, factor: &Polynomial) -> (usize, Polynomial) {
    let mut count = 0;
    let mut rest = polynomial.clone();
    while let Some(next) =
        divide_exactly(&rest, factor).filter(|next| !next.is_zero() && factor.degree() > 0)
    {
        count += 1;
        rest = next;
    }
    (count, rest)
}

/// The primitive f of highest degree whose k-th power divides a polynomial, and the quotient by
/// that power.
pub fn extract_power(polynomial: &Polynomial, index: usize) -> (Polynomial, Polynomial) {
    let part =
        |factor: &Polynomial| power(factor, compute_multiplicity(polynomial, factor).0 / index);
    let root = find_coprime_factors([polynomial])
        .iter()
        .map(part)
        .fold(Polynomial::one(), |product, part| product * part);
    let rest = divide_exactly(polynomial, &power(&root, index)).unwrap_or_else(Polynomial::zero);
    (root, rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_polynomial(text: &str) -> Polynomial {
        crate::io::sos::polynomial(text, &["a", "b", "c", "d", "e"]).unwrap()
    }

    #[test]
    fn quotients_are_exact_or_absent() {
        assert_eq!(
            divide_exactly(
                &parse_polynomial("(a - 2*b/3)*(c^2 + a)/5"),
                &parse_polynomial("4*b - 6*a")
            ),
            Some(parse_polynomial("-(c^2 + a)/30"))
        );
        assert_eq!(
            divide_exactly(&parse_polynomial("a^2 + b^2"), &parse_polynomial("a + b")),
            None
        );
    }

    #[test]
    fn a_line_shows_that_there_is_no_common_factor_and_hides_none() {
        assert_eq!(
            find_common_divisor(&parse_polynomial("a*e + b*d + c"), &parse_polynomial("a*d - e^2")),
            Polynomial::one()
        );
        // The second factor is constant on the line.
        for factor in [parse_polynomial("a*e + d"), parse_polynomial("4*a - 3*b")] {
            assert_eq!(
                find_common_divisor(
                    &(&factor * &parse_polynomial("e + c")),
                    &(&factor * &parse_polynomial("d*e - 1"))
                ),
                factor
            );
        }
    }

    #[test]
    fn repeated_shared_and_partial_factors_are_found() {
        let found = find_coprime_factors(&[
            parse_polynomial("-3*(a + b + c)^2*(a^2 + b*c)*b"),
            parse_polynomial("(a^2 + b*c)*(a - 7*b*c + c)"),
        ]);
        let expected = ["a + b + c", "a^2 + b*c", "b", "7*b*c - a - c"].map(parse_polynomial);
        assert!(
            found.len() == 4 && expected.iter().all(|factor| found.contains(factor)),
            "{found:?}"
        );
        assert_eq!(
            extract_power(&parse_polynomial("12*(a - b)^5*c"), 2),
            (parse_polynomial("(a - b)^2"), parse_polynomial("12*(a - b)*c"))
        );
    }
}
