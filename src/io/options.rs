//! What a user can say about a data file that the file does not show.

pub use crate::exact::numeral::DecimalMark;
use std::path::PathBuf;

/// What a position means that a file does not list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unlisted {
    /// It is not observed.
    #[default]
    Missing,
    /// It is an observed zero.
    Zero,
}

/// How a table holds its entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// One row for each entry, with its position and its value.
    Long,
    /// One cell for each entry, as in a matrix or a pivot table.
    Wide,
}

/// The order of the values of a Tensor Toolbox `matrix` file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Row after row, as pyttb writes them.
    Rows,
    /// Column after column, as MATLAB writes them.
    Columns,
}

/// How to read a data file. By default, only what is evident from the file is read.
///
/// A column is given by its name, or else by its number counted from 1.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The lengths of the axes. In a table it also says that the positions are indices.
    pub shape: Option<Vec<usize>>,
    /// An array of the data's shape, with 1 for observed and 0 for missing.
    pub mask: Option<PathBuf>,
    /// An array of the data's shape, with 1 for missing, as `numpy.ma` has it.
    pub hidden: Option<PathBuf>,
    /// The array that is the mask, in an .npz or a .mat file. By default it is the one named
    /// `mask`, or the only one.
    pub mask_array: Option<String>,
    /// The array to take from an .npz or a .mat file.
    pub array: Option<String>,
    /// What a position means that the file does not list.
    pub unlisted: Unlisted,
    /// Whether integers in the position columns are labels, and not indices.
    pub labels: bool,
    /// The decimal mark.
    pub decimal: Option<DecimalMark>,
    /// The layout of a table.
    pub layout: Option<Layout>,
    /// Whether a table has a header.
    pub header: Option<bool>,
    /// The column of a long table that holds the values.
    pub value: Option<String>,
    /// The columns that hold the positions of a long table, or the row labels of a wide one.
    pub axes: Option<Vec<String>>,
    /// Further words or numbers that stand for a missing value.
    pub missing: Vec<String>,
    /// The order of a Tensor Toolbox `matrix` file.
    pub order: Option<Order>,
}
