//! A completion as bytes, apart from its certificate.

use super::unfolding::Product;
use super::{Completion, Fill, Undetermined, Unreached, Validation};
use crate::{Certified, Error, Message, Result};
use std::sync::Arc;

/// The layout of the saved models. It must grow whenever one of them changes.
const LAYOUT_VERSION: u8 = 1;

#[derive(serde::Serialize, serde::Deserialize)]
struct Saved {
    fill: Fill,
    products: Option<Arc<Vec<Product>>>,
    reason: Option<Message>,
    validation: Option<Validation>,
    undetermined: Undetermined,
    factors_misfit: Option<f64>,
    cut_short: bool,
    intervals_failure: Option<Message>,
    unreached: Option<Unreached>,
}

impl Completion {
    /// Returns all that it holds beside its certificate, for [`Self::from_bytes`].
    pub fn to_bytes(&self) -> Vec<u8> {
        let saved = Saved {
            fill: self.fill.clone(),
            products: self.fill.get_known_products(),
            reason: self.reason.clone(),
            validation: self.validation.clone(),
            undetermined: self.undetermined.clone(),
            factors_misfit: self.factors_misfit,
            cut_short: self.cut_short,
            intervals_failure: self.intervals_failure.clone(),
            unreached: self.unreached.clone(),
        };
        let mut bytes = vec![LAYOUT_VERSION];
        rmp_serde::encode::write_named(&mut bytes, &saved).expect("it is written to memory");
        bytes
    }

    /// Returns the completion whose certificate is `certified`, and whose [`Self::to_bytes`] gave
    /// `bytes`. A certified fill is taken from the certificate. An estimate is taken on trust.
    pub fn from_bytes(certified: Certified, bytes: &[u8]) -> Result<Self> {
        let build_error = |cause: &dyn std::fmt::Display| Error::at("the saved completion", cause);
        let Some((&LAYOUT_VERSION, bytes)) = bytes.split_first() else {
            return Err(build_error(
                &"it is from another version, which only its certificate outlives",
            ));
        };
        let saved: Saved = rmp_serde::from_slice(bytes).map_err(|error| build_error(&error))?;
        let is_estimate = saved.validation.is_some();
        let fill =
            (saved.fill.attach_certificate(certified.verdict(), is_estimate, saved.products))
                .ok_or_else(|| build_error(&"it does not fit its certificate"))?;
        Ok(Self {
            certified,
            fill,
            reason: saved.reason,
            validation: saved.validation,
            undetermined: saved.undetermined,
            factors_misfit: saved.factors_misfit,
            cut_short: saved.cut_short,
            intervals_failure: saved.intervals_failure,
            unreached: saved.unreached,
        })
    }
}
