//! Polynomials with rational coefficients, kept over one denominator so that arithmetic needs few
//! gcds.

use crate::exact::{Rational, count_words, gcd, lcm, whole};
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use std::borrow::Borrow;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

/// A product of variables, as their indices in ascending order: x₀²x₂ is `[0, 0, 2]`.
///
/// Monomials are ordered by degree, then as lists.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Monomial(Vec<usize>);

impl Monomial {
    /// The product of these variables, given in any order.
    pub fn new(variables: impl IntoIterator<Item = usize>) -> Self {
        let mut variables: Vec<usize> = variables.into_iter().collect();
        variables.sort_unstable();
        Self(variables)
    }

    /// The variables, each as often as its exponent.
    pub fn variables(&self) -> &[usize] {
        &self.0
    }

    /// The total degree.
    pub fn degree(&self) -> usize {
        self.0.len()
    }

    /// Each variable that occurs, with its exponent.
    pub fn powers(&self) -> impl Iterator<Item = (usize, usize)> {
        self.0.chunk_by(|a, b| a == b).map(|run| (run[0], run.len()))
    }

    /// Every monomial of degree at most `degree` in the variables below `count`, in order.
    pub fn up_to(count: usize, degree: usize) -> Vec<Self> {
        let mut monomials = vec![Self::default()];
        let mut next_index = 0;
        while let Some(base) =
            monomials.get(next_index).filter(|base| base.degree() < degree).cloned()
        {
            monomials.extend(
                (base.0.last().copied().unwrap_or(0)..count)
                    .map(|variable| &base * &Self(vec![variable])),
            );
            next_index += 1;
        }
        monomials
    }
}

impl Ord for Monomial {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.degree(), &self.0).cmp(&(other.degree(), &other.0))
    }
}

impl PartialOrd for Monomial {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Mul for &Monomial {
    type Output = Monomial;
    fn mul(self, other: Self) -> Monomial {
        Monomial::new(self.0.iter().chain(&other.0).copied())
    }
}

/// A polynomial over the rationals. Equal polynomials have equal representations.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Polynomial {
    numerators: BTreeMap<Monomial, BigInt>,
    denominator: BigInt,
}

impl Polynomial {
    /// The sum of the terms, divided by a positive denominator.
    pub fn from_numerators(
        terms: impl IntoIterator<Item = (Monomial, BigInt)>,
        denominator: BigInt,
    ) -> Self {
        let mut numerators: BTreeMap<Monomial, BigInt> = BTreeMap::new();
        for (monomial, numerator) in terms {
            *numerators.entry(monomial).or_default() += numerator;
        }
        numerators.retain(|_, numerator| !numerator.is_zero());
        let common = numerators
            .values()
            .fold(denominator.clone(), |common, numerator| gcd(&common, numerator));
        if !common.is_one() {
            numerators.values_mut().for_each(|numerator| *numerator /= &common);
        }
        Self { numerators, denominator: denominator / common }
    }

    /// The sum of the terms.
    pub fn from_terms(terms: impl IntoIterator<Item = (Monomial, Rational)>) -> Self {
        let (monomials, coefficients): (Vec<_>, Vec<_>) = terms.into_iter().unzip();
        let (numerators, denominator) = crate::exact::over_common_denominator(&coefficients);
        Self::from_numerators(monomials.into_iter().zip(numerators), denominator)
    }

    /// The polynomial 0.
    pub fn zero() -> Self {
        Self::from_terms([])
    }

    /// The polynomial 1.
    pub fn one() -> Self {
        Self::from(Monomial::default())
    }

    /// The variable with this `index`.
    pub fn variable(index: usize) -> Self {
        Self::from(Monomial::new([index]))
    }

    /// The sum of the squares of these variables.
    pub fn squared_norm(variables: impl IntoIterator<Item = usize>) -> Self {
        Self::from_terms(
            variables.into_iter().map(|variable| (Monomial::new([variable, variable]), whole(1))),
        )
    }

    /// The sum of integer multiples of polynomials.
    pub fn linear_combination<'a>(parts: impl IntoIterator<Item = (BigInt, &'a Self)>) -> Self {
        let parts: Vec<_> = parts.into_iter().filter(|(multiple, _)| !multiple.is_zero()).collect();
        let denominator = lcm(parts.iter().map(|(_, part)| &part.denominator));
        let terms = parts.iter().flat_map(|(multiple, part)| {
            let multiple = &denominator / &part.denominator * multiple;
            part.numerators
                .iter()
                .map(move |(monomial, numerator)| (monomial.clone(), numerator * &multiple))
        });
        Self::from_numerators(terms, denominator.clone())
    }

    /// The sum of polynomials.
    pub fn sum<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::linear_combination(parts.into_iter().map(|part| (BigInt::one(), part)))
    }

    fn multiply(&self, other: &Self) -> Self {
        let pairs = self
            .numerators
            .iter()
            .flat_map(|left| other.numerators.iter().map(move |right| (left, right)));
        Self::from_numerators(
            pairs.map(|((left, a), (right, b))| (left * right, a * b)),
            &self.denominator * &other.denominator,
        )
    }

    /// The nonzero coefficients times [`Self::denominator`].
    pub fn numerators(&self) -> &BTreeMap<Monomial, BigInt> {
        &self.numerators
    }

    /// The least common denominator of the coefficients.
    pub fn denominator(&self) -> &BigInt {
        &self.denominator
    }

    /// The monomials that occur, in order.
    pub fn monomials(
        &self,
    ) -> impl DoubleEndedIterator<Item = &Monomial> + ExactSizeIterator + Clone {
        self.numerators.keys()
    }

    /// The nonzero terms, in order.
    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (&Monomial, Rational)> {
        self.monomials().map(|monomial| (monomial, self.coefficient(monomial)))
    }

    /// The coefficient of a monomial.
    pub fn coefficient(&self, monomial: &Monomial) -> Rational {
        crate::exact::reduce_fraction(
            self.numerators.get(monomial).cloned().unwrap_or_default(),
            self.denominator.clone(),
        )
    }

    /// Whether this is the polynomial 0.
    pub fn is_zero(&self) -> bool {
        self.numerators.is_empty()
    }

    /// The total degree, which is 0 for the polynomial 0.
    pub fn degree(&self) -> usize {
        self.monomials().next_back().map_or(0, Monomial::degree)
    }

    /// One more than the highest variable that occurs.
    pub fn variable_count(&self) -> usize {
        self.monomials()
            .filter_map(|monomial| monomial.0.last())
            .max()
            .map_or(0, |last| last.saturating_add(1))
    }

    /// The polynomial written with the given names for its variables, highest terms first.
    pub fn text(&self, name: &dyn Fn(usize) -> String) -> String {
        let mut terms: Vec<_> = self.terms().collect();
        terms.sort_by_key(|(monomial, _)| std::cmp::Reverse(monomial.degree()));
        let mut text = String::new();
        for (monomial, coefficient) in terms {
            let power = |(variable, power)| {
                if power > 1 { format!("{}^{power}", name(variable)) } else { name(variable) }
            };
            let magnitude = Some(coefficient.abs())
                .filter(|magnitude| !magnitude.is_one() || monomial.degree() == 0);
            let factors: Vec<_> = magnitude
                .iter()
                .map(Rational::to_string)
                .chain(monomial.powers().map(power))
                .collect();
            text += [["", "-"], [" + ", " - "]][usize::from(!text.is_empty())]
                [usize::from(coefficient.is_negative())];
            text += &factors.join("*");
        }
        if text.is_empty() { "0".into() } else { text }
    }

    /// The cost of reading the polynomial, in words.
    pub fn size_in_words(&self) -> usize {
        let term = |(monomial, numerator): (&Monomial, &BigInt)| {
            12 + monomial.degree() / 2 + count_words(numerator)
        };
        self.numerators.iter().map(term).sum::<usize>() + 4 * count_words(&self.denominator)
    }
}

impl From<Monomial> for Polynomial {
    fn from(monomial: Monomial) -> Self {
        Self::from_numerators([(monomial, BigInt::one())], BigInt::one())
    }
}

impl From<Rational> for Polynomial {
    fn from(constant: Rational) -> Self {
        Self::from_terms([(Monomial::default(), constant)])
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;
    fn neg(self) -> Polynomial {
        Polynomial::linear_combination([(-BigInt::one(), self)])
    }
}

/// Implements an operator for every combination of `Polynomial` and `&Polynomial`.
macro_rules! operator {
    ($name:ident, $method:ident, $operation:expr) => {
        operator!($name, $method, $operation, Polynomial, &Polynomial);
    };
    ($name:ident, $method:ident, $operation:expr, $($left:ty),*) => {$(
        impl<Right: Borrow<Polynomial>> $name<Right> for $left {
            type Output = Polynomial;
            fn $method(self, right: Right) -> Polynomial {
                $operation(self.borrow(), right.borrow())
            }
        }
    )*};
}

operator!(Add, add, |left, right| Polynomial::sum([left, right]));
operator!(Sub, sub, |left, right| Polynomial::linear_combination([
    (BigInt::one(), left),
    (-BigInt::one(), right)
]));
operator!(Mul, mul, Polynomial::multiply);
