//! Rational points in order of height. The height of p/q in lowest terms is |p|·q.
//!
//! This height reaches integers sooner than max(|p|, q) does, and a curve may have no rational
//! points but a few integer ones.

use itertools::Itertools;
use num_integer::Integer;

/// A numerator and a positive denominator, in lowest terms.
pub type Fraction = (i32, i32);

/// Every rational number once: 0, 1, −1, 2, −2, 1/2, −1/2, 3, −3, 1/3, …
pub fn iter_by_height() -> impl Iterator<Item = Fraction> {
    let of_height = |height: i32| {
        let factors = (1..=height).filter(move |q| height % q == 0).map(move |q| (height / q, q));
        factors.filter(|(p, q)| p.gcd(q) == 1).flat_map(|(p, q)| [(p, q), (-p, q)])
    };
    std::iter::once((0, 1)).chain((1..).flat_map(of_height))
}

/// The most values on each axis of a grid with at most `count` points.
pub fn compute_grid_width(variables: usize, count: usize) -> usize {
    let fits =
        |width: &usize| width.checked_pow(variables as u32).is_some_and(|points| points <= count);
    (1..=count).take_while(fits).last().unwrap_or(0)
}

/// The points whose coordinates are among the first `width` rationals, in order of total height.
pub fn build_grid(variables: usize, width: usize) -> Vec<Vec<Fraction>> {
    let axes = (0..variables).map(|_| iter_by_height().take(width).collect_vec());
    let mut points = axes.multi_cartesian_product().collect_vec();
    points.sort_by_cached_key(|point| point.iter().map(|(p, q)| p.abs() * q).sum::<i32>());
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rational_comes_once_and_in_order_of_height() {
        let listed = iter_by_height().take_while(|(p, q)| p.abs() * q <= 36).collect_vec();
        assert!(listed.iter().all_unique() && listed.is_sorted_by_key(|(p, q)| p.abs() * q));
        for (p, q) in (-6..=6).cartesian_product(1..=6) {
            assert_eq!(listed.contains(&(p, q)), p.gcd(&q) == 1, "{p}/{q}");
        }
    }

    #[test]
    fn a_grid_is_the_widest_that_the_count_allows() {
        assert_eq!(
            [(1, 9), (3, 26), (3, 27), (200, 720), (2, 0)]
                .map(|(n, count)| compute_grid_width(n, count)),
            [9, 2, 3, 1, 0]
        );
        assert_eq!(build_grid(3, 3).len(), 27);
        assert_eq!(build_grid(0, compute_grid_width(0, 9)), [[]]);
    }
}
