//! Each operation on magnitudes is an upper bound, and a close one.
#![allow(clippy::unwrap_used)]

use super::Magnitude;
use crate::exact::{Rational, whole};
use num_bigint::BigInt;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn is_close_above(bound: &Rational, exact: &Rational) -> bool {
    exact <= bound && bound - exact <= exact / whole(1 << 28)
}

fn any_quotient() -> impl Strategy<Value = (BigInt, BigInt)> {
    let integer = |min: u128| {
        (prop_oneof![min..4, min..u128::MAX, Just(u128::MAX)], 0..200u32)
            .prop_map(|(mantissa, shift)| (BigInt::from(mantissa) << shift) >> shift.min(3))
    };
    (integer(0), integer(1))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn operations_round_up((a, b) in any_quotient(), (c, d) in any_quotient()) {
        let (left, right) = (Magnitude::from_quotient(&-&a, &b), Magnitude::from_quotient(&c, &d));
        let (x, y) = (left.to_rational(), right.to_rational());
        prop_assert!(is_close_above(&x, &Rational::new(a, b)));
        prop_assert!(is_close_above(&(left + right).to_rational(), &(&x + &y)));
        prop_assert!(is_close_above(&(left * right).to_rational(), &(&x * &y)));
        prop_assert!(is_close_above(&left.sqrt().to_rational().pow(2), &x));
        prop_assert_eq!(left.cmp(&right), x.cmp(&y));
    }
}

#[test]
fn levels_are_exact() {
    assert_eq!(Magnitude::from_level(-160), Magnitude::ONE);
    assert_eq!(Magnitude::from_level(-1).to_rational(), whole(63) / whole(2));
    assert_eq!(Magnitude::from_level(33).to_rational(), whole(66));
}
