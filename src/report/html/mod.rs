//! A verdict as one self-contained page, with no script and no outside resource.

#[cfg(feature = "cli")]
pub mod artifact;
mod picture;
mod slices;
mod tensor;

use super::fill::{describe_fill, describe_timeout, describe_unreached};
use super::{Names, Wording, format_caveat};
use crate::Verdict;
use crate::complete::{Completion, Fill};
use html_escape::encode_safe as escape;
use itertools::Itertools;
use slices::{Extent, Slices};
use soscert_verifier::format::{Statement, TensorStatement};

const STYLE: &str = "body{font:16px/1.5 system-ui,sans-serif;color:#1c2330;background:#fff;max-width:62rem;margin:2rem auto;padding:0 1rem}\
h1{font-size:1.45rem}h2{font-size:1.1rem;margin-top:2rem;border-bottom:1px solid #d5dae2}\
pre{background:#f3f5f8;padding:.8rem;white-space:pre-wrap;overflow-wrap:anywhere}\
.figures{display:flex;flex-wrap:wrap;gap:1.2rem;align-items:flex-start}figure{margin:0;width:19.5rem}\
figcaption{font-size:.85rem;color:#4a5568;overflow-wrap:anywhere}svg{width:100%;max-height:22rem}circle{fill:#111;stroke:#fff;stroke-width:.06;pointer-events:none}\
img{display:block;width:100%;image-rendering:pixelated}.bar{max-width:26rem}.bar div{height:1rem;border:1px solid #d5dae2}\
.bar p{display:flex;justify-content:space-between;margin:0 0 1rem;font-size:.85rem}\
h1,h2,p,li,td{overflow-wrap:anywhere}h3{font-size:1rem;margin:1.2rem 0 .3rem}section{margin-top:3rem}.claim{font-weight:600}\
figure{max-width:100%}figure.wide{width:44rem;margin:1rem 0}.wide img{image-rendering:auto}\
table{border-collapse:collapse;font-size:.85rem;margin-top:1rem}caption,th{text-align:left}td,th{padding:.1rem .8rem .1rem 0}\
@media(max-width:30rem){pre{font-size:.75rem}.figures{gap:.6rem}.figures figure{width:calc(50% - .3rem)}}";

/// Returns `word` as a POSIX shell takes it.
fn quote_word(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_./,=+@%".contains(letter);
    match word.chars().all(is_plain) && !word.is_empty() {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', "'\\''")),
    }
}

/// Renders a whole page. Its `title` and `body` are HTML.
fn render_document(title: &str, body: &str) -> String {
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\
         <title>{title}</title><style>{STYLE}</style></head><body><h1>{title}</h1>{body}</body></html>\n"
    )
}

/// Renders the fill of `completion`, or else the certificate's tensor.
fn render_tensor(
    verdict: &Verdict,
    statement: &TensorStatement,
    completion: Option<&Completion>,
    names: &Names,
    extent: Extent,
) -> String {
    let fill = completion.map(|completion| completion.fill.clone()).or_else(|| Fill::of(verdict));
    let is_blend = |completion: &Completion| {
        completion.factors_misfit.is_none()
            && completion.validation.iter().any(|validation| validation.kriging.is_some())
    };
    let factors = fill.as_ref().filter(|_| !completion.is_some_and(is_blend));
    // What is known of the entries is shown for a few slices only, since each needs exact work.
    let [slices, few] = [extent, Extent::BRIEF].map(|extent| Slices::new(statement, names, extent));
    [
        tensor::render_fill(statement, &slices, fill.as_ref()),
        factors.map_or_default(|fill| tensor::render_factors(fill, names, extent)),
        tensor::render_proved_intervals(verdict, &few, &statement.shape),
        completion.map_or_default(|completion| tensor::render_undetermined(completion, &few)),
    ]
    .concat()
}

/// Returns the headline of `verdict` and all that is said about it, as HTML. If `names` has no
/// axes, those of the certificate are taken.
fn render_claim(
    verdict: &Verdict,
    completion: Option<&Completion>,
    names: &Names,
    extent: Extent,
) -> (String, String) {
    let described = crate::io::get_described_axes(verdict).filter(|_| names.axes.is_empty());
    let names = &described.as_ref().map_or(*names, |(axes, base)| Names { axes, base: *base });
    let text = verdict.to_string();
    let has_intervals = verdict.identifiability().is_some();
    let measurements = completion.map_or_default(|completion| {
        // The completion may have been made again, with intervals that the certificate lacks.
        let is_same = std::ptr::eq(completion.certified.verdict(), verdict);
        let unreached = if is_same { describe_unreached(completion, names) } else { String::new() };
        format!("{}{}{unreached}", describe_timeout(completion), describe_fill(completion, names))
    });
    let lead = if has_intervals || measurements.is_empty() { &text } else { &measurements };
    let title = lead.lines().next().unwrap_or_default();
    let format_details = |text: &str| {
        let lines = text.lines().filter(|line| *line != title);
        escape(&lines.map(|line| line.strip_prefix("  ").unwrap_or(line)).join("\n")).into_owned()
    };
    let proved = format_details(&text);
    let measured = match measurements.as_str() {
        "" => String::new(),
        text => format!("<h2>What was measured</h2><pre>{}</pre>", format_details(text)),
    };
    let title = escape(title);
    let sections = match &verdict.certificate().statement {
        Statement::Tensor(statement) => {
            render_tensor(verdict, statement, completion, names, extent)
        }
        Statement::Sdp(_) => String::new(),
        Statement::Polynomial(_) | Statement::Program(_) => {
            format!(
                "<h2>The proof</h2><pre>{}</pre>",
                escape(&super::proof(verdict, Wording::Text))
            )
        }
    };
    let caveat = format_caveat(verdict);
    let body = format!(
        "{measured}<h2>What is proved</h2><pre>{proved}</pre>\
         <h2>What this does not say</h2><p>{caveat}</p>{sections}"
    );
    (title.into(), body)
}

/// Renders the page for the certificate stored as `file_name`. It shows the fill of `completion`,
/// or else the certificate's tensor.
pub fn html(
    verdict: &Verdict,
    completion: Option<&Completion>,
    file_name: &str,
    names: &Names,
) -> String {
    let (title, claim) = render_claim(verdict, completion, names, Extent::FULL);
    let body = format!(
        "{claim}<h2>How to check it</h2><p>This page is a picture, and the certificate is the proof. Each of these checks it in exact arithmetic. \
         The last also compares it with your own file.</p>\
         <pre>soscert-verify {name}\npython3 -m soscheck {name}\nsoscert verify {name} --problem FILE</pre>",
        name = escape(&quote_word(file_name)),
    );
    render_document(&title, &body)
}
