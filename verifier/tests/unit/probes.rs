//! The error accounting of random probes, against values computed from SPEC section 3.
//!
//! No certificate can show a bound that is slightly too small, since that only raises a probability
//! of 2⁻¹²⁸.

#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

use super::*;
use crate::cost::Work;
use crate::exact::reduce_fraction;
use crate::interval::Enclosure;

fn make_ratio(numerator: i64, denominator: i64) -> Rational {
    reduce_fraction(numerator.into(), denominator.into())
}

/// An integer matrix, whose first entry has this `radius` in units of 2⁻⁴⁸.
fn build_matrix(rows: &[&[(usize, i128)]], mut radius: u128) -> Sparse {
    let mut enclosure = |&(column, value): &(usize, i128)| {
        (column, Enclosure::new(value << 48, std::mem::take(&mut radius)))
    };
    Sparse::new(rows.iter().map(|row| row.iter().map(&mut enclosure).collect::<Vec<_>>())).unwrap()
}

/// Its Frobenius norm is 13, and its largest row adds up to 15.
fn build_outer_matrix() -> Sparse {
    build_matrix(&[&[(0, 3), (1, -12)], &[(1, 4)], &[(0, 0)]], 5)
}

fn build_zero_operator(side: usize) -> Operator {
    Operator::new(whole(0), build_matrix(&vec![&[][..]; side], 0), build_matrix(&[], 0), None)
        .unwrap()
}

/// Two slices of x, of which the first rows hold three entries and two.
const POSITIONS: [[usize; 3]; 7] =
    [[0, 0, 0], [0, 0, 1], [0, 0, 2], [0, 1, 0], [1, 0, 0], [1, 0, 2], [1, 1, 1]];

fn build_partial_transpose(
    dims: [usize; 3],
    positions: &[[usize; 3]],
    value: Enclosure,
) -> Option<PartialTranspose> {
    PartialTranspose::new(dims, positions, &vec![value; positions.len()], &make_ratio(1, 4))
        .unwrap()
}

#[test]
fn the_norms_of_a_matrix_allow_for_its_radius() {
    let (matrix, widening) = (build_outer_matrix(), whole(10) * inverse_power_of_two(48));
    assert_eq!(matrix.deviation_bound(), widening);
    assert_eq!(matrix.row_sum_bound(), whole(15) + &widening);
    assert_eq!(matrix.norm_bound(), Some(whole(13) + widening));
}

#[test]
fn sums_that_could_overflow_are_refused() {
    let build_row = |last: i128| {
        (0..4096).map(move |k| (k, Enclosure::new(if k == 0 { last } else { 1 << 59 }, 0)))
    };
    for (last, fits) in [((1 << 59) - 1, true), (1 << 59, false)] {
        assert_eq!(Sparse::new([build_row(last)].into_iter()).is_some(), fits);
        let column = Sparse::new(build_row(last).map(|(_, enclosure)| [(0, enclosure)])).unwrap();
        assert_eq!(column.transpose(1).is_some(), fits);
    }
    for sign in [1, -1] {
        let image = |entry: i64| build_matrix(&[&[(0, 1)]], 0).multiply(&[[sign * entry]], 0);
        assert_eq!(
            [image((1 << 55) - 1), image(1 << 55)],
            [Some(vec![[sign * ((1 << 55) - 1)]]), None]
        );
    }
}

#[test]
fn an_operator_adds_up_the_errors_of_its_parts() {
    let inner = || build_matrix(&[&[(0, 3), (1, 0)], &[(0, 0), (1, 1)]], 7);
    let part = || {
        build_partial_transpose([1, 3, 1], &[[0, 0, 0], [0, 1, 0], [0, 2, 0]], Enclosure::ONE)
            .unwrap()
    };
    let operator = Operator::new(whole(1), build_outer_matrix(), inner(), Some(part())).unwrap();
    let (outer_error, inner_error) =
        (whole(10) * inverse_power_of_two(48), whole(14) * inverse_power_of_two(48));
    let (g, c) = (whole(13) + &outer_error, whole(3) + &inner_error);
    assert_eq!(
        operator.deviation,
        whole(2) * &g * &c * outer_error + &g * &g * inner_error + part().deviation
    );
    let [side, width] = [3, 2].map(|height| sqrt_bound(&whole(height), Round::Up));
    assert_eq!(operator.rounding * whole(1 << 16), (&g * c + g) * width + &side + side);
    let operator = Operator::new(whole(1), build_outer_matrix(), inner(), Some(part())).unwrap();
    assert!(matches!(
        operator.estimate_work(5),
        Work::Probes { steps: 5, rows: 7, entries: 12, product_count: 9 }
    ));
    // GCGᵀ has the columns (171, −48, 0) and (−48, 16, 0), and every entry of θK is 1/4.
    let image = operator.apply(&[[4], [8], [0]]).unwrap();
    assert_eq!(image, [[(300 - 3) << 16], [(-64 - 3) << 16], [-3 << 16]]);
}

#[test]
fn the_partial_transpose_errs_by_two_ulps_for_each_product_in_a_row() {
    let expected =
        |products: i64| (whole(2 * products) + inverse_power_of_two(16)) * inverse_power_of_two(24);
    let by_rows = build_partial_transpose([2, 2, 3], &POSITIONS, Enclosure::ONE).unwrap();
    assert_eq!((by_rows.count_products(), by_rows.deviation), (16 + 9, expected(9 + 4)));
    let by_columns =
        build_partial_transpose([2, 3, 2], &POSITIONS.map(|[a, b, c]| [a, c, b]), Enclosure::ONE)
            .unwrap();
    assert_eq!(by_columns.deviation, expected(9 + 4));
}

#[test]
fn a_tensor_must_be_exact_and_small() {
    let is_accepted = |mid: i128, radius: u128| {
        build_partial_transpose([2, 2, 3], &POSITIONS, Enclosure::new(mid, radius)).is_some()
    };
    assert!(
        is_accepted((2 << 48) - 1, 0)
            && !is_accepted(2 << 48, 0)
            && !is_accepted(-2 << 48, 0)
            && !is_accepted(1, 1)
    );
    // A row of n entries that add up to 2³² − k, in units of 2⁻²⁸, bounds a row of K̃ by 2³² − 2k +
    // n².
    let fits = |n: usize, k: i128| {
        let (total, count) = ((1 << 32) - k, i128::try_from(n).unwrap());
        let tensor: Vec<_> =
            (0..count).map(|entry| Enclosure::new(((total + entry) / count) << 20, 0)).collect();
        PartialTranspose::new(
            [1, 1, n],
            &(0..n).map(|c| [0, 0, c]).collect::<Vec<_>>(),
            &tensor,
            &whole(1),
        )
        .is_ok()
    };
    assert!(fits(8, 33) && !fits(9, 41));
}

#[test]
fn the_growth_bound_is_the_chebyshev_polynomial_rounded_down() {
    let operator = build_zero_operator(8);
    let growth = |steps, mu: i64| {
        Recurrence { operator: &operator, alpha: 0, beta: 0, steps }
            .compute_growth_bound(&(mu << 31).into())
    };
    assert_eq!([growth(1, 4), growth(4, 4), growth(5, 3)], [2, 97, 61].map(BigInt::from));
}

#[test]
fn probes_are_decisive_up_to_the_stated_probability_and_no_further() {
    let is_decisive = |shift: Rational, rounding: &Rational| {
        let mut operator = build_zero_operator(16);
        (operator.shift, operator.deviation, operator.rounding) =
            (shift, make_ratio(1, 3), rounding.clone());
        Recurrence { operator: &operator, alpha: 1 << 31, beta: 3 << 32, steps: 6 }.is_decisive()
    };
    // Here R is 5·2ᵇ, μ is 5/2 and T₆(μ) is 6049. Each of 16 probes may pass wrongly with
    // probability 2⁻⁸.
    let window = (sqrt_bound(&whole(2), Round::Up) * whole(256)).recip();
    let delta = ((window - make_ratio(5, 6049)) / inverse_power_of_two(BITS) - make_ratio(5, 2))
        * make_ratio(3, 2);
    let max_rounding = (delta - whole(5)) / whole(6);
    assert!(
        is_decisive(whole(1), &max_rounding)
            && !is_decisive(whole(1), &(max_rounding + inverse_power_of_two(200)))
    );
    assert!(!is_decisive(make_ratio(1, 2), &whole(0)));
}

#[test]
fn every_probe_must_end_within_the_norm_bound() {
    let operator = build_zero_operator(9);
    let passes = |alpha: i64, probe: usize, excess: i32| {
        let mut probes = vec![[0; PROBE_COUNT]; 9];
        (probes[0][probe], probes[8][probe]) = (-4 << BITS, excess);
        Recurrence { operator: &operator, alpha: alpha << 32, beta: 0, steps: 3 }
            .run_probes(probes, &crate::Budget::new(crate::Limits::default(), 0))
            .unwrap()
    };
    assert!((0..PROBE_COUNT).all(|probe| passes(1, probe, 0) && !passes(1, probe, 1)));
    // The first step gives a multiple of 2³², which would wrap to zero.
    assert!(!passes(8, 0, 0));
}

#[test]
fn probes_are_resampled_and_fill_their_range() {
    let probes = sample_probes(200).unwrap();
    assert!(probes.len() == 200 && probes != sample_probes(200).unwrap());
    for probe in 0..PROBE_COUNT {
        let quarters: std::collections::BTreeSet<_> =
            probes.iter().map(|lane| lane[probe] >> (BITS - 1)).collect();
        assert!(quarters.into_iter().eq(-2..2));
    }
}
