//! The choice of a point that is far enough inside the cone to be certified.

use itertools::{Itertools, izip};
use soscert_linalg::Real;

/// Returns what `attempt` gives for a point that is near the last of `path`, on its way to the
/// latest one for which it succeeds.
pub fn find_certifiable<T: Real, Witness>(
    path: &[Vec<T>],
    attempt: impl Fn(&[T]) -> Option<Witness>,
) -> Option<Witness> {
    let (best, earlier) = path.split_last()?;
    attempt(best).or_else(|| {
        let (anchor, mut witness) =
            earlier.iter().rev().find_map(|point| Some((point, attempt(point)?)))?;
        // The cone is convex, so the least fraction is found by bisection on its exponent.
        let (mut passing_bits, mut failing_bits) = (0, T::SIGNIFICAND_BITS as i32);
        while passing_bits + 1 < failing_bits {
            let bits = i32::midpoint(passing_bits, failing_bits);
            let fraction = T::from(0.5f64.powi(bits));
            let blend = izip!(best, anchor).map(|(&from, &to)| from + fraction * (to - from));
            match attempt(&blend.collect_vec()) {
                Some(found) => (witness, passing_bits) = (found, bits),
                None => failing_bits = bits,
            }
        }
        Some(witness)
    })
}
