//! The numbering of the rows and columns of an unfolding.

/// A tensor as a matrix. Side 0 is the rows and side 1 the columns. A *cell* is the number of a
/// position in lexicographic order.
#[derive(Clone, Debug)]
pub struct Unfolding {
    /// For each side, its axes in ascending order.
    pub axes: [Vec<usize>; 2],
    /// For each side, the stride and the length of each axis that is longer than 1.
    extents: [Vec<(usize, usize)>; 2],
}

impl Unfolding {
    /// Unfolds `shape`, whose cell count must fit a `usize`, by the ascending list `row_axes`.
    pub fn new(shape: &[usize], row_axes: &[usize]) -> Self {
        let (mut axes, mut extents) = <([Vec<_>; 2], [Vec<_>; 2])>::default();
        let mut stride: usize = shape.iter().product();
        for (axis, &length) in shape.iter().enumerate() {
            let side = usize::from(row_axes.binary_search(&axis).is_err());
            stride /= length;
            axes[side].push(axis);
            extents[side].extend((length > 1).then_some((stride, length)));
        }
        Self { axes, extents }
    }

    /// Returns the number of lines of `side`.
    pub fn count_lines(&self, side: usize) -> usize {
        self.extents[side].iter().map(|(_, length)| length).product()
    }

    /// Returns the row and the column of `cell`.
    pub fn locate_cell(&self, cell: usize) -> [usize; 2] {
        self.extents.each_ref().map(|extents| {
            extents.iter().fold(0, |line, (stride, length)| line * length + cell / stride % length)
        })
    }

    /// Returns the first cell of `line`. The offsets of a row and a column add up to their cell.
    pub fn get_offset(&self, side: usize, mut line: usize) -> usize {
        let mut offset = 0;
        for (stride, length) in self.extents[side].iter().rev() {
            offset += line % length * stride;
            line /= length;
        }
        offset
    }
}

/// Returns the cell of a `position` inside `shape`.
pub fn position_to_cell(shape: &[usize], position: &[usize]) -> usize {
    shape.iter().zip(position).fold(0, |cell, (length, index)| cell * length + index)
}

/// Returns the position of `cell` inside `shape`.
pub fn cell_to_position(shape: &[usize], mut cell: usize) -> Vec<usize> {
    let mut position = vec![0; shape.len()];
    for (index, length) in position.iter_mut().zip(shape).rev() {
        (*index, cell) = (cell % length, cell / length);
    }
    position
}
