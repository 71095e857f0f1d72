//! Reading data files and writing results. docs/data.md lists the formats.

mod alignment;
mod array;
mod compare;
mod dataset;
mod description;
mod factors;
mod grams;
mod header_formats;
mod limits;
mod listing;
pub mod number;
mod options;
mod output;
mod positions;
pub mod sdpa;
pub mod sos;
mod source;
mod table;
mod unsupported_format;
mod write;

pub use compare::{compare, require_data, require_problem};
pub use dataset::Dataset;
pub use description::{get_data_labels, get_described_axes};
pub use factors::read_factors;
pub use grams::GramArrays;
pub use limits::check_entry_count;
pub use listing::{Axis, Reading};
pub use options::{DecimalMark, Layout, Order, ReadOptions, Unlisted};
pub use output::{CERTIFICATE_EXTENSIONS, Outputs, is_stream, require_extension};
pub use source::Source;
pub use table::label_order::sort_labels;
pub use table::{find_surplus_column, is_evidently_wide};
pub use write::{
    FillFormat, list_undetermined, write_entries, write_factors, write_intervals,
    write_observations, write_proved_intervals,
};
