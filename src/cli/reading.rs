//! The options that say how to read a data file.

use super::choice::build_choice_parser;
use crate::io::{DecimalMark, Layout, Order, ReadOptions, Unlisted};
use std::path::PathBuf;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Reading data")]
pub struct Reading {
    /// How a table holds its entries, where that is not evident
    #[arg(long, value_parser = build_choice_parser(&[
        ("long", Layout::Long, "One row for each entry, with its position and its value"),
        ("wide", Layout::Wide, "One cell for each entry, as in a matrix or a pivot table"),
    ]))]
    layout: Option<Layout>,
    /// The column of a long table that holds the values, by name or by number from 1
    #[arg(long, value_name = "COLUMN")]
    value: Option<String>,
    /// The columns of a long table's positions, or of a wide table's row labels, or `none`
    #[arg(long, value_delimiter = ',', value_name = "COLUMN,…")]
    axes: Option<Vec<String>>,
    /// Whether a table has a header, where that is not evident
    #[arg(long, value_parser = clap::builder::BoolishValueParser::new(), value_name = "yes|no", hide_possible_values = true)]
    header: Option<bool>,
    /// A further word or number that stands for a missing value, such as -999; it may be given
    /// again
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// Take whole numbers in the position columns as labels, such as years, and not as indices
    #[arg(long)]
    labels: bool,
    /// The lengths of the axes [default: from the file, or its largest indices]
    #[arg(long, value_delimiter = ',', value_name = "A,B,C")]
    shape: Option<Vec<usize>>,
    /// What a position means that the file does not list
    #[arg(long, default_value = "missing", value_parser = build_choice_parser(&[
        ("missing", Unlisted::Missing, "It is not observed"),
        ("zero", Unlisted::Zero, "It is an observed zero"),
    ]))]
    unlisted: Unlisted,
    /// The decimal mark, where the values do not show it
    #[arg(long, value_name = "MARK", value_parser = build_choice_parser(&[
        ("point", DecimalMark::Point, "1,234.5"),
        ("comma", DecimalMark::Comma, "1.234,5"),
    ]))]
    decimal: Option<DecimalMark>,
    /// The array to take from an .npz or a .mat file
    #[arg(long, value_name = "NAME")]
    array: Option<String>,
    /// An array of the data's shape: 1 = observed, 0 = missing
    #[arg(long, value_name = "FILE")]
    mask: Option<PathBuf>,
    /// An array of the data's shape: 1 = missing, 0 = observed, as in numpy.ma
    #[arg(long, value_name = "FILE", conflicts_with = "mask")]
    hidden: Option<PathBuf>,
    /// The array that is the mask, in an .npz or a .mat file [default: the one named mask, or the
    /// only one]
    #[arg(long, value_name = "NAME")]
    mask_array: Option<String>,
    /// The order of the values of a Tensor Toolbox `matrix` file
    #[arg(long, value_parser = build_choice_parser(&[
        ("rows", Order::Rows, "As pyttb writes them"),
        ("columns", Order::Columns, "As MATLAB writes them"),
    ]))]
    order: Option<Order>,
}

impl Reading {
    /// The files that are read beside the data.
    pub fn list_input_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.mask.iter().chain(&self.hidden)
    }

    pub fn to_read_options(&self) -> ReadOptions {
        let Self {
            layout,
            value,
            axes,
            header,
            missing,
            labels,
            shape,
            unlisted,
            decimal,
            array,
            mask,
            hidden,
            mask_array,
            order,
        } = self.clone();
        let axes = axes.map(|axes| if axes == ["none"] { Vec::new() } else { axes });
        ReadOptions {
            layout,
            value,
            axes,
            header,
            missing,
            labels,
            shape,
            unlisted,
            decimal,
            array,
            mask,
            hidden,
            mask_array,
            order,
        }
    }
}
