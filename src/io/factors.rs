//! An .npz file of weights and factors, in the layout that `write_factors` writes.

use super::array::{Archive, is_npz};
use super::{Dataset, Source};
use crate::Result;
use crate::complete::Decomposition;
use itertools::{Itertools, izip};

/// Reads the arrays `factor_0`, `factor_1`, …, one for each axis of `data`, and `weights`, which
/// are 1 if that array is absent.
pub fn read_factors(source: &Source, data: &Dataset) -> Result<Decomposition> {
    if !is_npz(source) {
        return Err(source.build_error("expected an .npz file of weights and factors"));
    }
    let mut archive = Archive::new(source)?;
    let expected_names = (0..data.axes.len()).map(|axis| format!("factor_{axis}")).collect_vec();
    let (weight_names, names): (Vec<_>, Vec<_>) =
        archive.names().into_iter().partition(|name| name == "weights");
    if names.iter().ne(expected_names.iter().sorted()) {
        return Err(source.build_error(format!(
            "expected the arrays weights, {}; found {}",
            expected_names.join(", "),
            archive.names().join(", ").escape_debug()
        )));
    }
    let rank = archive.read_array(&expected_names[0])?.shape.last().copied().unwrap_or(0);
    let mut read_numbers = |name: &str, shape: &[usize]| {
        let array = archive.read_array(name)?;
        if array.shape != shape {
            let cause = format!("{name} should have the shape {shape:?}, found {:?}", array.shape);
            return Err(source.build_error(cause));
        }
        array
            .decode_numbers()
            .ok_or_else(|| source.build_error(format!("{name} has a number that is not finite")))
    };
    let mut factors: Vec<_> = izip!(&expected_names, &data.axes)
        .map(|(name, axis)| read_numbers(name, &[axis.length, rank]))
        .try_collect()?;
    let mut weights =
        weight_names.first().map_or(Ok(vec![1.0; rank]), |name| read_numbers(name, &[rank]))?;
    // An axis of length 1 that the observations lack goes into the weights.
    for axis in (0..factors.len()).filter(|axis| !data.kept_axes.contains(axis)) {
        izip!(&mut weights, &factors[axis]).for_each(|(weight, entry)| *weight *= entry);
    }
    let kept = data.kept_axes.iter().map(|&axis| std::mem::take(&mut factors[axis]));
    Ok(Decomposition { weights, factors: kept.pad_using(3, |_| vec![1.0; rank]).collect() })
}
