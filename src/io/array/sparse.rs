//! A sparse array of numbers, whatever file it came from.

use super::dense::Dense;

pub struct Sparse {
    pub shape: Vec<usize>,
    /// The position of each stored entry.
    pub positions: Vec<Vec<usize>>,
    /// At least one cell for each of those.
    pub values: Dense,
}

impl Sparse {
    /// Returns the array, unless a position lies outside `shape` or has no value.
    pub fn new(shape: Vec<usize>, positions: Vec<Vec<usize>>, values: Dense) -> Option<Self> {
        let is_inside = |position: &Vec<usize>| {
            position.len() == shape.len()
                && position.iter().zip(&shape).all(|(index, length)| index < length)
        };
        (positions.len() <= values.count_cells() && positions.iter().all(is_inside))
            .then_some(Self { shape, positions, values })
    }
}

/// Returns the positions of a matrix that is compressed by rows or by columns, if `starts` and
/// `indices` agree.
pub fn expand_positions(
    starts: &[usize],
    indices: &[usize],
    by_rows: bool,
) -> Option<Vec<Vec<usize>>> {
    let mut positions = Vec::new();
    for (line, ends) in starts.windows(2).enumerate() {
        let position = |&index: &usize| if by_rows { vec![line, index] } else { vec![index, line] };
        positions.extend(indices.get(ends[0]..ends[1])?.iter().map(position));
    }
    (starts.first() == Some(&0)).then_some(positions)
}
