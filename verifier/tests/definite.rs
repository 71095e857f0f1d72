//! The integer definiteness tests against exact rational elimination.

use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use soscert_verifier::definite::{cholesky, enclosure_is_definite, is_definite};
use soscert_verifier::interval::{Enclosure, Sum};
use soscert_verifier::{Budget, Limits};

fn make_budget() -> Budget {
    Budget::new(Limits::default(), usize::MAX)
}

/// Sylvester's criterion, by fraction-free elimination.
fn is_exactly_definite(rows: &[Vec<BigInt>]) -> bool {
    let (mut rows, mut previous) = (rows.to_vec(), BigInt::from(1));
    for k in 0..rows.len() {
        let pivot = rows[k][k].clone();
        if !pivot.is_positive() {
            return false;
        }
        for i in k + 1..rows.len() {
            for j in k + 1..=i {
                rows[i][j] = (&rows[i][j] * &pivot - &rows[i][k] * &rows[j][k]) / &previous;
            }
        }
        previous = pivot;
    }
    true
}

/// FFᵀ + shift·I for an F with `columns` columns, which is singular before the shift if they are
/// few.
fn build_nearly_singular(
    side: usize,
    columns: usize,
    entries: &[i64],
    shift: i64,
) -> Vec<Vec<BigInt>> {
    let entry = |i: usize, j: usize| -> BigInt {
        (0..columns).map(|k| BigInt::from(entries[i * 8 + k]) * entries[j * 8 + k]).sum::<BigInt>()
            + if i == j { shift } else { 0 }
    };
    (0..side).map(|i| (0..=i).map(|j| entry(i, j)).collect()).collect()
}

fn is_definite_with_radius(rows: &[Vec<BigInt>], radius: u128) -> bool {
    let enclose = |entry: &BigInt| Enclosure::new(entry.try_into().unwrap(), radius);
    let ceiling =
        rows.iter().fold(Enclosure::ZERO, |largest, row| largest.max(enclose(row.last().unwrap())));
    let add_row = |i: usize, sums: &mut [Sum]| {
        sums.iter_mut().zip(&rows[i]).for_each(|(sum, entry)| *sum = enclose(entry).into())
    };
    enclosure_is_definite(rows.len(), ceiling, add_row, &make_budget()).unwrap()
}

/// Embeds `rows` at `offset` in a multiple of the identity that is too large for the big-integer
/// retry.
fn pad_matrix(rows: &[Vec<BigInt>], offset: usize) -> Vec<Vec<BigInt>> {
    let largest = rows.iter().map(|row| row.last().unwrap().abs()).max().unwrap();
    let row = |i: usize| match i.checked_sub(offset).and_then(|i| rows.get(i)) {
        Some(row) => [vec![BigInt::zero(); offset], row.clone()].concat(),
        None => [vec![BigInt::zero(); i], vec![largest.clone()]].concat(),
    };
    (0..260).map(row).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn verdicts_agree_at_the_boundary_of_the_cone(
        side in 1..36usize, columns in 1..=8usize, bits in 1..29u32, shift in -2..=2i64, scale in 0..45u32, offset in 0..200usize,
        entries in prop::collection::vec(any::<i64>(), 8 * 36),
    ) {
        let entries: Vec<i64> = entries.iter().map(|entry| entry >> (63 - bits)).collect();
        let rows = build_nearly_singular(side, columns, &entries, shift << scale);
        let expected = is_exactly_definite(&rows);
        prop_assert_eq!(is_definite(&rows, &make_budget()).unwrap(), expected);
        prop_assert!(expected || !is_definite_with_radius(&rows, 0));
        prop_assert!(expected || !is_definite_with_radius(&pad_matrix(&rows, offset), 0));
        // A margin of 2⁻¹⁸ of the diagonal is within the precision of machine integers.
        let largest = rows.iter().map(|row| row.last().unwrap().bits()).max().unwrap();
        prop_assert!(!(shift > 0 && u64::from(scale) + 18 > largest && (40..60).contains(&largest)) || is_definite_with_radius(&pad_matrix(&rows, offset), 0));
    }

    #[test]
    fn no_indefinite_matrix_passes_at_the_edge_of_the_integer_range(
        side in 2..20usize, offset in 0..200usize, entries in prop::collection::vec((any::<i64>(), 3..64u32), 400),
    ) {
        let entry = |i: usize, j: usize| BigInt::from(entries[i * 20 + j].0 >> entries[i * 20 + j].1);
        let rows: Vec<Vec<_>> = (0..side).map(|i| (0..=i).map(|j| if i == j { entry(i, j).abs() } else { entry(i, j) }).collect()).collect();
        let expected = is_exactly_definite(&rows);
        prop_assert_eq!(is_definite(&rows, &make_budget()).unwrap(), expected);
        prop_assert!(expected || !is_definite_with_radius(&pad_matrix(&rows, offset), 0));
    }

}

#[test]
fn a_quotient_too_large_for_32_bits_is_not_truncated() {
    let rows =
        [vec![BigInt::from(1u64 << 41)], vec![BigInt::from(1u64 << 59), BigInt::from(1u64 << 59)]];
    assert!(!is_definite_with_radius(&pad_matrix(&rows, 0), 0));
}

#[test]
fn an_enclosure_that_holds_a_singular_matrix_is_not_definite() {
    let rows = build_nearly_singular(3, 1, &[1 << 22; 24], 1 << 30);
    assert!(
        is_definite_with_radius(&rows, 1 << 20)
            && is_definite_with_radius(&pad_matrix(&rows, 7), 0)
    );
    assert!(
        !is_definite_with_radius(&rows, 1 << 29)
            && !is_definite_with_radius(&pad_matrix(&rows, 7), 1 << 29)
    );
    assert!(
        cholesky(&rows, &BigInt::from(1 << 20)).is_some()
            && cholesky(&rows, &BigInt::from(1 << 29)).is_none()
    );
}

#[test]
fn the_verdict_does_not_depend_on_the_number_of_threads() {
    // The second difference matrix of side 300 has least eigenvalue 1.09e-4, and the margin needed
    // is about 5.6e-7.
    let matrix = |millionths: i64| -> Vec<Vec<BigInt>> {
        let entry = |distance: usize| {
            BigInt::from([2_000_000 - millionths, -1_000_000, 0][distance.min(2)]) << 28
        };
        (0..300).map(|i| (0..=i).map(|j| entry(i - j)).collect()).collect()
    };
    for threads in [1, 2, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(
            pool.install(|| [108, 109].map(|shift| is_definite_with_radius(&matrix(shift), 0))),
            [true, false]
        );
    }
}

#[test]
fn long_integers_are_tried_up_to_side_256() {
    let rows = pad_matrix(
        &[vec![BigInt::from(1u64 << 48)], vec![BigInt::zero(), BigInt::from(1 << 12)]],
        0,
    );
    assert!(is_definite_with_radius(&rows[..256], 0) && !is_definite_with_radius(&rows[..257], 0));
}

#[test]
fn the_margins_are_those_of_the_spec() {
    // With long integers it is n·(⌊√(largest diagonal entry)⌋ + e + 1), here 3·(100 + 5 + 1).
    let diagonal = |entries: [i64; 3]| -> Vec<Vec<BigInt>> {
        (0..3).map(|i| [vec![BigInt::zero(); i], vec![entries[i].into()]].concat()).collect()
    };
    let passes = |min_entry: i64| {
        cholesky(&diagonal([10_000, min_entry, 10_000]), &BigInt::from(5)).is_some()
    };
    assert_eq!([318, 319].map(passes), [false, true]);
    // With machine integers it is n·2³⁰, and a matrix this large is not scaled.
    let passes = |min_entry: i64| {
        is_definite_with_radius(&pad_matrix(&diagonal([min_entry, 1 << 59, 1 << 59]), 0), 0)
    };
    assert_eq!([260 << 30, (260 << 30) + 1].map(passes), [false, true]);
}

#[test]
fn the_scale_has_headroom_for_the_largest_entry() {
    assert!((46..60).all(|bits| is_definite_with_radius(
        &pad_matrix(&[vec![BigInt::from(1u64 << bits)]], 0),
        0
    )));
    let add_row = |i: usize, sums: &mut [Sum]| sums[i] = Enclosure::new(3 << 48, 0).into();
    assert!(
        enclosure_is_definite(260, Enclosure::new(2 << 48, 1 << 48), add_row, &make_budget())
            .unwrap()
    );
}
