//! The page of an artifact, which has one section for each of its steps.

use super::slices::Extent;
use super::{quote_word, render_claim, render_document};
use crate::Verdict;
use crate::complete::Completion;
use crate::report::Names;
use html_escape::encode_safe as escape;
use itertools::Itertools;

/// These enclose what the page says about one step. Users' text cannot hold them, as it is escaped.
const SECTION_START: &str = "<!-- step -->";
const SECTION_END: &str = "<!-- end -->";
/// The extensions of the files that a browser shows as pictures.
const PICTURE_EXTENSIONS: [&str; 6] = ["svg", "png", "jpg", "jpeg", "gif", "webp"];

const INSTRUCTIONS: &str = "<p>This page is a picture, and the certificates are the proofs. \
    The first command needs only Python, and checks the hash of every file and the proof of every \
    claim. The second also compares each certificate with its data, and the third runs every \
    command again.</p><pre>python3 soscheck.pyz\nsoscert reproduce . --verify-only\n\
    soscert reproduce .</pre>";

/// What the page says about one step, apart from its claims.
pub struct StepText<'a> {
    pub heading: String,
    /// The arguments of its command.
    pub command: &'a [String],
    /// Its files, in groups that each have a name.
    pub files: [(&'static str, &'a [String]); 3],
}

/// Returns the relative URL of the file `name`.
fn format_url(name: &str) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_./".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    format!("./{}", name.bytes().map(encode).join(""))
}

fn render_link(name: &String) -> String {
    format!("<a href=\"{}\">{}</a>", format_url(name), escape(name))
}

fn render_picture(name: &String) -> Option<String> {
    let extension = name.rsplit_once('.')?.1.to_lowercase();
    let (url, name) = (format_url(name), escape(name));
    PICTURE_EXTENSIONS.contains(&extension.as_str()).then(|| {
        format!(
            "<figure class=\"wide\"><img alt=\"{name}\" src=\"{url}\">\
             <figcaption>{name}</figcaption></figure>"
        )
    })
}

/// Renders the claim of `verdict` for the section of its step.
pub fn render_step_claim(verdict: &Verdict, completion: Option<&Completion>) -> String {
    let (title, body) =
        render_claim(verdict, completion, &Names { axes: &[], base: 1 }, Extent::BRIEF);
    let body = body.replace("<h2>", "<h3>").replace("</h2>", "</h3>");
    format!("<p class=\"claim\">{title}</p>{body}")
}

/// Returns the rendered claims of each step of a `page` that [`render_artifact`] wrote.
pub fn split_step_claims(page: &str) -> Vec<String> {
    let sections = page.split(SECTION_START).skip(1);
    sections.filter_map(|section| Some(section.split_once(SECTION_END)?.0.into())).collect()
}

fn render_step(number: usize, step: &StepText, claims: &str) -> String {
    let words = step.command.iter().map(|word| quote_word(word)).join(" ");
    let command = match step.command {
        [] => String::new(),
        _ => format!("<pre>soscert {}</pre>", escape(&words)),
    };
    let groups = step.files.iter().filter(|(_, names)| !names.is_empty());
    let links = groups
        .map(|(group, names)| format!("{group}: {}", names.iter().map(render_link).join(", ")));
    let pictures = step.files.iter().flat_map(|group| group.1).filter_map(render_picture).join("");
    format!(
        "<section id=\"step-{number}\"><h2>{number}. {}</h2>{command}<p>{}</p>\
         {SECTION_START}{claims}{SECTION_END}{pictures}</section>\n",
        escape(&step.heading),
        links.format("<br>")
    )
}

/// Renders the page of the artifact `title`. Each of `steps` comes with its rendered claims.
pub fn render_artifact(title: &str, steps: &[(StepText, &str)]) -> String {
    let title = escape(if title.is_empty() { "A soscert artifact" } else { title });
    let numbered = || (1..).zip(steps);
    let contents = numbered().map(|(number, (step, _))| {
        format!("<li><a href=\"#step-{number}\">{}</a></li>", escape(&step.heading))
    });
    let sections = numbered().map(|(number, (step, claims))| render_step(number, step, claims));
    let body = format!("{INSTRUCTIONS}<ol>{}</ol>\n{}", contents.format(""), sections.format(""));
    render_document(&title, &body)
}
