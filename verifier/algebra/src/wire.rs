//! The serialisation of numbers and polynomials. Each value has exactly one representation.

use crate::exact::{Rational, gcd, is_identical};
use crate::{Monomial, Polynomial};
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

/// The maximum number of digits of an integer.
pub const MAX_DIGITS: usize = 10_000;

/// An integer of any length, written as a string.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(extend("pattern" = "^(0|-?[1-9][0-9]*)$")))]
pub struct Integer(pub BigInt);

/// A rational in lowest terms, written as a string: `"-3"` or `"22/7"`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(extend("pattern" = "^(0|-?[1-9][0-9]*(/[1-9][0-9]*)?)$")))]
pub struct Number(pub Rational);

impl PartialEq for Number {
    fn eq(&self, Self(other): &Self) -> bool {
        is_identical(&self.0, other)
    }
}

/// A list of integers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Integer>", into = "Vec<Integer>")]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Integers(pub Vec<BigInt>);

fn parse_integer(text: &str) -> Result<BigInt, String> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    if digits.len() > MAX_DIGITS {
        return Err(format!(
            "an integer should have at most {MAX_DIGITS} digits, found {}",
            digits.len()
        ));
    }
    let is_canonical = text == "0"
        || (!digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit()));
    let value = text.parse::<i64>().map(BigInt::from).or_else(|_| text.parse());
    value
        .ok()
        .filter(|_| is_canonical)
        .ok_or_else(|| format!("expected an integer in plain digits, found {text:?}"))
}

impl TryFrom<String> for Integer {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        parse_integer(&text).map(Self)
    }
}

impl TryFrom<String> for Number {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        let Some((numerator, denominator)) = text.split_once('/') else {
            return Ok(Self(parse_integer(&text)?.into()));
        };
        let (numerator, denominator) = (parse_integer(numerator)?, parse_integer(denominator)?);
        if denominator <= BigInt::one() || !gcd(&numerator, &denominator).is_one() {
            return Err(format!(
                "expected a fraction in lowest terms with a denominator above 1, found {text:?}"
            ));
        }
        Ok(Self(Rational::new_raw(numerator, denominator)))
    }
}

impl From<Integer> for String {
    fn from(Integer(value): Integer) -> Self {
        value.to_string()
    }
}

impl From<Number> for String {
    fn from(Number(value): Number) -> Self {
        value.to_string()
    }
}

impl From<Vec<Integer>> for Integers {
    fn from(list: Vec<Integer>) -> Self {
        Self(list.into_iter().map(|Integer(value)| value).collect())
    }
}

impl From<Integers> for Vec<Integer> {
    fn from(Integers(list): Integers) -> Self {
        list.into_iter().map(Integer).collect()
    }
}

/// A polynomial's terms in ascending order, each a nonzero numerator and a monomial, and then their
/// denominator.
type Terms = (Vec<(Integer, Vec<usize>)>, Integer);

impl Serialize for Polynomial {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let terms = self
            .numerators()
            .iter()
            .map(|(monomial, numerator)| (numerator.to_string(), monomial.variables()));
        (terms.collect::<Vec<_>>(), self.denominator().to_string()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Polynomial {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (raw_terms, Integer(denominator)) = Terms::deserialize(deserializer)?;
        let mut terms: Vec<(Monomial, BigInt)> = Vec::new();
        for (Integer(numerator), variables) in raw_terms {
            let monomial = Monomial::new(variables.iter().copied());
            if numerator.is_zero()
                || !variables.is_sorted()
                || terms.last().is_some_and(|(last, _)| *last >= monomial)
            {
                return Err(D::Error::custom(format!(
                    "the term {variables:?} is zero, repeated or out of order"
                )));
            }
            terms.push((monomial, numerator));
        }
        let polynomial =
            denominator.is_positive().then(|| Self::from_numerators(terms, denominator.clone()));
        let reduced = polynomial.filter(|polynomial| *polynomial.denominator() == denominator);
        reduced.ok_or_else(|| {
            D::Error::custom(format!(
                "{denominator} is not the least positive denominator of its polynomial"
            ))
        })
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for Polynomial {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Polynomial".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Terms::json_schema(generator)
    }
}
