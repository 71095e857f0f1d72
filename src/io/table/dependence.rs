//! Whether a column of a long table can be an axis, or only follows from the others.

use rustc_hash::FxHashMap;

/// In fewer rows than this, the other positions often determine a column by chance.
pub const MIN_DEPENDENCE_ROWS: usize = 8;

/// Whether these column `names` say that the columns hold indices.
pub fn are_index_names<'a>(mut names: impl ExactSizeIterator<Item = &'a str>) -> bool {
    let is_index_name = |name: &str| {
        ["i", "j", "k", "l", "row", "col", "column", "axis", "mode"]
            .contains(&name.to_lowercase().trim_end_matches(char::is_numeric))
    };
    names.len() > 1 && names.all(is_index_name)
}

/// Returns for each of `row_count` rows a number that stands for its codes in these `columns`.
pub fn compute_row_keys(columns: Vec<&[u32]>, row_count: usize) -> impl Iterator<Item = u128> {
    let radices: Vec<u128> = columns
        .iter()
        .map(|codes| (u128::from(codes.iter().copied().max().unwrap_or(0)) + 1) | 1)
        .collect();
    (0..row_count).map(move |row| {
        let digits = columns.iter().zip(&radices);
        digits.fold(0, |tuple: u128, (codes, &radix)| {
            tuple.wrapping_mul(radix).wrapping_add(codes[row].into())
        })
    })
}

/// Whether the column with these `codes` varies, and the `others` determine it.
pub fn is_determined(codes: &[u32], others: Vec<&[u32]>) -> bool {
    let mut seen = FxHashMap::default();
    codes.iter().any(|code| *code != codes[0])
        && compute_row_keys(others, codes.len())
            .zip(codes)
            .all(|(tuple, code)| *seen.entry(tuple).or_insert(code) == code)
}

/// Returns the last of the named `columns` of label codes that may be a measurement or a remark,
/// and not an axis.
pub fn find_surplus_column(columns: &[(&str, &[u32])]) -> Option<usize> {
    let is_surplus = |&index: &usize| {
        let others = columns
            .iter()
            .enumerate()
            .filter(|(other, _)| *other != index)
            .map(|(_, column)| column.1);
        columns[index].1.len() >= MIN_DEPENDENCE_ROWS
            && is_determined(columns[index].1, others.collect())
    };
    (0..columns.len())
        .rev()
        .filter(|_| !are_index_names(columns.iter().map(|column| column.0)))
        .find(is_surplus)
}
