//! The names of a data file in the description of a certificate, and back.

use super::dataset::{list_kept_axes, select_observed_axes};
use super::listing::{Axis, Reading};
use super::{Dataset, DecimalMark, Layout, Order, ReadOptions, Unlisted};
use crate::complete::Observations;
use crate::{Certified, Control, Error, Result, Verdict};
use itertools::Itertools;
use soscert_verifier::format::{DataLabels, Statement};

/// Returns how the certificate's data name things, unless that does not fit its shape.
pub fn get_data_labels(verdict: &Verdict) -> Option<&DataLabels> {
    let certificate = verdict.certificate();
    let Statement::Tensor(statement) = &certificate.statement else { return None };
    let data = certificate.description.as_ref()?.data.as_ref()?;
    let lengths = list_kept_axes(&data.axes).into_iter().map(|axis| data.axes[axis].length);
    let has_all_labels =
        |axis: &Axis| axis.labels.as_ref().is_none_or(|labels| labels.len() == axis.length);
    let fits = lengths.pad_using(3, |_| 1).eq(statement.shape.iter().copied());
    (fits && data.base <= 1 && data.axes.iter().all(has_all_labels)).then_some(data)
}

/// Returns the named axes of the certificate's tensor and its index base, if it has them.
pub fn get_described_axes(verdict: &Verdict) -> Option<(Vec<Axis>, usize)> {
    get_data_labels(verdict).map(|data| (select_observed_axes(&data.axes), data.base))
}

/// Returns the options of `options` that are not the defaults. Files are not named.
fn list_read_options(options: &ReadOptions) -> Vec<String> {
    let layout = |layout| if layout == Layout::Long { "long" } else { "wide" };
    let order = |order| if order == Order::Rows { "rows" } else { "columns" };
    let decimal = |mark| if mark == DecimalMark::Point { "point" } else { "comma" };
    let values = [
        ("layout", options.layout.map(layout).map(Into::into)),
        ("value", options.value.clone()),
        ("axes", options.axes.as_ref().map(|axes| axes.join(","))),
        ("header", options.header.map(|is_set| if is_set { "yes" } else { "no" }.into())),
        ("shape", options.shape.as_ref().map(|shape| shape.iter().join(","))),
        ("unlisted", (options.unlisted == Unlisted::Zero).then(|| "zero".into())),
        ("decimal", options.decimal.map(decimal).map(Into::into)),
        ("array", options.array.clone()),
        ("mask-array", options.mask_array.clone()),
        ("order", options.order.map(order).map(Into::into)),
    ];
    let missing = options.missing.iter().map(|word| ("missing", Some(word.clone())));
    let flags = [
        ("labels", options.labels),
        ("mask", options.mask.is_some()),
        ("hidden", options.hidden.is_some()),
    ];
    crate::certified::format_options(values.into_iter().chain(missing), flags)
}

impl Dataset {
    /// Writes the names and labels of these data, and the `options` that they were read with, into
    /// the description of `certified`.
    pub fn describe_certificate(
        &self,
        certified: &mut Certified,
        options: &ReadOptions,
        control: &Control,
    ) -> Result<()> {
        let data =
            DataLabels { axes: self.axes.clone(), value: self.value_name.clone(), base: self.base };
        certified.update_description(control, |description| {
            description.options.extend(list_read_options(options));
            description.data = Some(data);
        })
    }

    /// Returns the entries of a certificate, with the names and labels of its description.
    pub fn from_verdict(verdict: &Verdict) -> Result<Self> {
        let Statement::Tensor(statement) = &verdict.certificate().statement else {
            return Err(Error::input("the certificate is not about a tensor"));
        };
        let observations = Observations::of(statement)?;
        let Some(DataLabels { axes, value, base }) = get_data_labels(verdict).cloned() else {
            return Ok(Self::from_observations(observations));
        };
        let (kept_axes, reading) = (list_kept_axes(&axes), Reading::default());
        Ok(Self { observations, axes, value_name: value, base, reading, kept_axes, layout: None })
    }
}
