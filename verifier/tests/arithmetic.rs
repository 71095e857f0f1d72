//! Enclosures, roots, decimals and polynomials against exact arithmetic.

use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use soscert_verifier::exact::{Round, format_decimal, reduce_fraction, sqrt_bound, whole};
use soscert_verifier::format::{Entry, Number, Role, TensorStatement};
use soscert_verifier::interval::{Enclosure, Parts, Row, Sum};
use soscert_verifier::tensor::{Problem, Terms, recovery::bound_residual_norm};
use soscert_verifier::{Budget, Limits, Monomial, Rational};

fn contains_value(enclosure: Enclosure, value: &Rational) -> bool {
    enclosure.to_mid_radius().is_none()
        || (enclosure.endpoint(Round::Down).unwrap() <= *value
            && *value <= enclosure.endpoint(Round::Up).unwrap())
}

fn any_enclosure() -> impl Strategy<Value = (Enclosure, Rational)> {
    (any::<i64>(), 0..64u32, any::<u64>(), 2..64u32, any::<bool>()).prop_map(
        |(mid, mid_shift, radius, radius_shift, is_upper_end)| {
            let (mid, radius) = (i128::from(mid >> mid_shift), i128::from(radius >> radius_shift));
            (
                Enclosure::new(mid, radius.unsigned_abs()),
                whole(if is_upper_end { mid + radius } else { mid - radius }) / whole(1u64 << 48),
            )
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn enclosures_contain_the_true_result((a, x) in any_enclosure(), (b, y) in any_enclosure(), (c, z) in any_enclosure()) {
        prop_assert!(contains_value(a + b, &(&x + &y)) && contains_value(a - b, &(&x - &y)) && contains_value(a * b, &(&x * &y)));
        prop_assert!(contains_value(a.abs(), &x.abs()) && contains_value(a.max(b), (&x).max(&y)) && contains_value(Enclosure::from(&x), &x));
        prop_assert!(y.is_zero() || contains_value(Enclosure::from_ratio(&x, &y), &(&x / &y)));
        let dot = &x * &y + &y * &z;
        let (left, right): (Row, Row) = ([a, b].into_iter().collect(), [b, c].into_iter().collect());
        prop_assert!(contains_value(Sum::dot(&[a, b], &[b, c]).to_enclosure(), &dot) && contains_value(left.dot(&right).to_enclosure(), &dot));
        let parts = Parts::new(&[a, b, b, c], 2);
        prop_assert!(contains_value(parts.dot(0, &parts, 1).to_enclosure(), &dot));
        if let Some(inverse) = a.inverse_sqrt().filter(|inverse| inverse.to_mid_radius().is_some()) {
            let [low, high] = [Round::Down, Round::Up].map(|round| inverse.endpoint(round).unwrap().max(whole(0)).pow(2) * &x);
            prop_assert!(x.is_positive() && low <= whole(1) && whole(1) <= high);
        }
        let upper_bound = Sum::dot(&[a, b], &[a, b]).sqrt_upper_bound();
        prop_assert!(upper_bound.to_mid_radius().is_none() || upper_bound.endpoint(Round::Down).unwrap().pow(2) >= &x * &x + &y * &y);
    }

    #[test]
    fn roots_and_unit_vectors_round_outward(vector in prop::collection::vec(1..i64::MAX, 1..5), denominator in 1..u64::MAX) {
        let vector: Vec<BigInt> = vector.into_iter().map(BigInt::from).collect();
        let square = whole(soscert_verifier::exact::dot(&vector, &vector));
        let value = &square / whole(denominator);
        prop_assert!(sqrt_bound(&value, Round::Down).pow(2) <= value && value <= sqrt_bound(&value, Round::Up).pow(2));
        prop_assert_eq!(sqrt_bound(&value.pow(2), Round::Up), value);
        for (enclosure, entry) in Enclosure::unit_vector(&vector).into_iter().zip(vector) {
            prop_assert!(enclosure.to_mid_radius().unwrap().1 <= 2 && contains_value(enclosure, &(whole(entry) / sqrt_bound(&square, Round::Up))));
        }
    }

    #[test]
    fn fractions_are_in_lowest_terms(numerator in any::<i128>(), denominator in any::<i128>(), common in any::<i64>(), shift in 0..120u32) {
        let (numerator, denominator) = (BigInt::from(numerator >> shift) * (common | 1), BigInt::from(denominator | 1) * (common | 1));
        prop_assert_eq!(reduce_fraction(numerator.clone(), denominator.clone()).into_raw(), Rational::new(numerator, denominator).into_raw());
    }

    #[test]
    fn a_misfit_is_rounded_up_by_less_than_40_bits(numerator in 1..u64::MAX, denominator in 1..u64::MAX, power in -50..50i32) {
        let value = whole(numerator) / whole(denominator) * whole(10).pow(power);
        let entries = vec![Entry { position: vec![0; 3], value: value.clone() }];
        let statement = TensorStatement { shape: vec![1; 3], roles: [0, 1, 2].map(Role::Axis), degree: 4, penalty: None, entries };
        let budget = Budget::new(Limits::default(), 0);
        let actual = bound_residual_norm(&Problem::new(&statement).unwrap(), &Terms::new(&[], [1; 3], &budget).unwrap(), &budget).unwrap();
        prop_assert!(actual >= value && (actual - &value) * whole(1u64 << 40) < value);
    }
}

#[test]
fn overflow_gives_an_unknown_enclosure() {
    let (limit, row) = (1 << 60, |enclosure: Enclosure, length: usize| {
        vec![enclosure; length].into_iter().collect::<Row>()
    });
    let is_known = |sum: Sum| sum.endpoint(Round::Up).is_ok();
    assert!(
        [Enclosure::new(limit, 0), Enclosure::new(-limit, 0), Enclosure::new(0, 1 << 60)]
            .iter()
            .all(|enclosure| enclosure.to_mid_radius().is_none())
    );
    assert!(
        !is_known(Sum::product(Enclosure::UNKNOWN, Enclosure::ZERO))
            && !is_known(row(Enclosure::UNKNOWN, 1).dot(&row(Enclosure::ZERO, 1)))
    );
    // The sum of 128 such products would pass 2¹²⁷.
    let large = Enclosure::new(limit - 1, 0);
    assert_eq!(
        [64, 65, 200].map(|length| is_known(row(large, length).dot(&row(large, length)))),
        [true, false, false]
    );
    assert!(!is_known(Sum::dot(&[large; 200], &[large; 200])));
}

#[test]
fn a_unit_vector_allows_for_both_roundings() {
    assert_eq!(Enclosure::unit_vector(&[BigInt::from(-7)])[0].to_mid_radius(), Some((-1 << 48, 2)));
}

#[test]
fn an_inverse_root_allows_for_each_rounding() {
    assert_eq!(Enclosure::new(4 << 48, 0).inverse_sqrt(), Some(Enclosure::new(1 << 47, 2)));
    assert_eq!(
        Enclosure::new(1 << 28, 0).inverse_sqrt(),
        Some(Enclosure::new((1 << 58) - (1 << 19), (1 << 19) + 1))
    );
    assert_eq!(
        Enclosure::new(5 << 47, 3 << 47).inverse_sqrt(),
        Some(Enclosure::new(3 << 46, (1 << 46) + 2))
    );
    assert_eq!(Enclosure::new(5, 5).inverse_sqrt(), None);
}

#[test]
fn parts_share_the_largest_size_and_radius() {
    let parts = Parts::new(
        &[Enclosure::new(-7, 2), Enclosure::new(10, 1), Enclosure::new(1, 3), Enclosure::ZERO],
        2,
    );
    assert_eq!(
        parts.error_bound().endpoint(Round::Up).unwrap(),
        whole(2 * 20 * 3) / whole(1u128 << 96)
    );
}

#[test]
fn monomials_are_listed_in_order() {
    let expected = [&[][..], &[0], &[1], &[0, 0], &[0, 1], &[1, 1]];
    assert_eq!(Monomial::up_to(2, 2).iter().map(Monomial::variables).collect::<Vec<_>>(), expected);
}

#[test]
fn numbers_are_equal_only_in_both_parts() {
    let number = |text: &str| Number::try_from(text.to_string()).unwrap();
    assert_eq!(
        ["2/3", "2/5", "1/3"].map(|text| number(text) == number("2/3")),
        [true, false, false]
    );
}

#[test]
fn decimals_round_outward() {
    let cases = [
        (1, 3, "0.333", "0.334"),
        (-2000, 3, "-667", "-666"),
        (5, 1, "5", "5"),
        (0, 1, "0", "0"),
        (123_456, 1, "123000", "124000"),
    ];
    for (numerator, denominator, down, up) in cases
        .into_iter()
        .chain([(1, 7_000_000i64, "1.42e-7", "1.43e-7"), (9999, 10_000_000, "0.000999", "0.001")])
    {
        let value = whole(numerator) / whole(denominator);
        assert_eq!(
            [Round::Down, Round::Up].map(|round| format_decimal(&value, 3, round)),
            [down, up]
        );
    }
    assert_eq!(format_decimal(&whole(10).pow(20), 3, Round::Up), "1e20");
    for power in [-9000, -40, 40, 9000] {
        assert_eq!(
            format_decimal(&(whole(10).pow(power) * whole(7) / whole(3)), 5, Round::Down),
            format!("2.3333e{power}")
        );
    }
}
