//! What can go wrong, and what the user can do about it.

use soscert_verifier::Failure;
use std::fmt::{self, Display};

/// Why a command or a library call gave no result.
///
/// A [`Failure`] of the verifier does not convert by itself, since only the caller knows whose
/// certificate it was.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input or the request is at fault. The text gives the location and the cause.
    #[error("{0}")]
    Input(Message),
    /// The job needs more time or memory than the limit that the text names.
    #[error("{0}")]
    Limit(Message),
    /// The search ended with nothing that it could prove.
    #[error("{0}")]
    Undecided(Message),
    /// The caller set [`Control::cancel`](crate::Control::cancel).
    #[error("the search was cancelled")]
    Cancelled,
    /// The search wrote a certificate that the verifier rejects. No claim is made, and the fault is
    /// ours.
    #[error(
        "the verifier did not accept the search's own certificate ({0}); this is a bug in soscert"
    )]
    Faulty(Failure),
    /// The verifier did not accept a certificate that was given to it.
    #[error(transparent)]
    Unverified(Failure),
}

/// The result of a fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error in the input at `location`, such as a file and a line.
    pub fn at(location: impl Display, cause: impl Display) -> Self {
        Location::from_name(location).build_error(cause)
    }

    /// An [`Error::Input`].
    pub fn input(cause: impl Into<Message>) -> Self {
        Self::Input(cause.into())
    }

    pub(crate) fn limit(cause: impl Into<Message>) -> Self {
        Self::Limit(cause.into())
    }

    /// An [`Error::Limit`] for a limit that grows with the limit factor.
    pub(crate) fn limit_exceeded(cause: impl Into<Message>) -> Self {
        Self::limit(cause).with_remedy("to raise it N times", &[(Setting::LimitFactor, "N")])
    }

    /// An [`Error::Undecided`].
    pub fn undecided(cause: impl Into<Message>) -> Self {
        Self::Undecided(cause.into())
    }

    /// Returns the error for the verifier's `failure` on something that a search has made.
    pub(crate) fn from_internal(failure: Failure) -> Self {
        match failure {
            Failure::Declined(_) => Self::limit_exceeded(failure.to_string()),
            Failure::Unprobed(_) => Self::limit(failure.to_string()),
            Failure::Rejected { .. } => Self::Faulty(failure),
        }
    }

    /// Whether this says that the time limit was reached, or would be.
    pub(crate) fn is_timeout(&self) -> bool {
        let is_time_limit = |(_, settings): &(String, Vec<(Setting, String)>)| {
            settings.iter().any(|setting| setting.0 == Setting::TimeLimit)
        };
        matches!(self, Self::Limit(message) if message.remedies.iter().any(is_time_limit))
    }

    /// Adds a remedy. See [`Message::with_remedy`].
    pub(crate) fn with_remedy(mut self, purpose: &str, settings: &[(Setting, &str)]) -> Self {
        if let Self::Input(message) | Self::Limit(message) | Self::Undecided(message) = &mut self {
            *message = std::mem::take(message).with_remedy(purpose, settings);
        }
        self
    }
}

/// Something that a user can set. Each front end has its own way to spell it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the option of that name")]
pub enum Setting {
    Array,
    Axes,
    Decimal,
    Degree,
    Factors,
    Header,
    Hidden,
    Labels,
    Layout,
    LimitFactor,
    Mask,
    MaskArray,
    Missing,
    Noise,
    Order,
    Predict,
    Shape,
    TimeLimit,
    Value,
}

/// Where in the input an error lies.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Location {
    /// The name of the file, or of whatever else is at fault.
    pub name: String,
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// The column in that line, counted from 1.
    pub column: Option<usize>,
}

impl Location {
    pub(crate) fn from_name(name: impl Display) -> Self {
        Self { name: name.to_string(), line: None, column: None }
    }

    /// Returns an [`Error::Input`] here.
    pub(crate) fn build_error(&self, cause: impl Display) -> Error {
        Error::Input(Message::at(self.clone(), cause))
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        [("line", self.line), ("column", self.column)].into_iter().try_for_each(|(unit, number)| {
            number.map_or(Ok(()), |number| write!(f, ", {unit} {number}"))
        })
    }
}

/// A cause, its location, and the settings that would remove it. It dereferences to the cause.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Message {
    cause: String,
    location: Option<Box<Location>>,
    /// For each remedy, the case or purpose that it serves, and its settings with their values.
    remedies: Vec<(String, Vec<(Setting, String)>)>,
}

impl Message {
    pub(crate) fn at(location: Location, cause: impl Display) -> Self {
        Self {
            cause: format!("{location}: {cause}"),
            location: Some(location.into()),
            remedies: Vec::new(),
        }
    }

    /// Where the cause lies, if that is known. The text begins with it.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_deref()
    }

    /// Returns the message with `words` after its cause.
    pub(crate) fn with_suffix(self, words: &str) -> Self {
        Self { cause: self.cause + words, ..self }
    }

    /// Adds a remedy, which reads "`purpose`, give `settings`". A setting that is a switch has an
    /// empty value.
    pub(crate) fn with_remedy(mut self, purpose: &str, settings: &[(Setting, &str)]) -> Self {
        let settings = settings.iter().map(|&(setting, value)| (setting, value.into())).collect();
        self.remedies.push((purpose.into(), settings));
        self
    }

    /// Returns the message with only the remedies whose settings all satisfy `is_available`.
    pub fn retain_remedies(mut self, is_available: impl Fn(Setting) -> bool) -> Self {
        self.remedies
            .retain(|(_, settings)| settings.iter().all(|setting| is_available(setting.0)));
        self
    }

    /// Returns the message with `words` before its cause.
    pub(crate) fn with_prefix(self, words: &str) -> Self {
        Self { cause: format!("{words}{}", self.cause), ..self }
    }

    /// The whole text, with each setting as `spell` writes it.
    pub fn format_text(&self, spell: impl Fn(Setting) -> String) -> String {
        let mut text = self.cause.clone();
        for (purpose, settings) in &self.remedies {
            text += &format!("; {purpose}, give");
            for (setting, value) in settings {
                text += format!(" {} {value}", spell(*setting)).trim_end();
            }
        }
        text
    }
}

impl<Cause: Into<String>> From<Cause> for Message {
    fn from(cause: Cause) -> Self {
        Self { cause: cause.into(), ..Self::default() }
    }
}

impl std::ops::Deref for Message {
    type Target = str;
    fn deref(&self) -> &str {
        &self.cause
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format_text(|setting| format!("`{setting:?}`")))
    }
}
