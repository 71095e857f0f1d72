use super::{Outcome, Reading, Session, check_extension};
use crate::complete::{Completion, Objective, Observations, Options, complete};
use crate::io::Dataset;
use crate::report::{Names, Wording, format_caveat, html, proof};
use crate::verifier::format::Statement;
use crate::{Claim, Control, Error, Result, Verdict};
use std::path::PathBuf;

/// Verify a certificate, and say in words what it proves and what it does not
#[derive(clap::Args)]
pub struct Show {
    /// The certificate (.json or .json.gz)
    certificate: PathBuf,
    /// Also write one self-contained page
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
    /// Print a polynomial proof as LaTeX
    #[arg(long)]
    latex: bool,
    /// The data file that the certificate is about, which gives the page its labels if the
    /// certificate has none
    #[arg(long, value_name = "FILE")]
    pub(super) problem: Option<PathBuf>,
    #[command(flatten)]
    pub(super) read: Reading,
}

/// A certificate of bounds does not hold the fill that went with it, but its entries and the seed
/// determine that.
pub fn recompute_fill(verdict: &Verdict, control: &Control) -> Result<Option<Completion>> {
    let (Statement::Tensor(statement), Claim::Bounds) =
        (&verdict.certificate().statement, verdict.claim())
    else {
        return Ok(None);
    };
    let objective = statement
        .penalty
        .as_ref()
        .map_or(Objective::Degree4, |penalty| Objective::Noisy(Some(penalty.0.clone())));
    let completion = complete(
        &Observations::of(statement)?,
        &Options { objective, ..Options::default() },
        control,
    )?;
    Ok(Some(completion).filter(|completion| completion.validation.is_some()))
}

impl Show {
    pub fn run(self, control: &Session) -> Result<Outcome> {
        let mut outputs = control.plan_outputs(
            [&self.certificate]
                .into_iter()
                .chain(&self.problem)
                .chain(self.read.list_input_paths()),
            check_extension(&self.html, &["html", "htm"])?,
        )?;
        let verdict = super::verify::verify_file(&self.certificate, control)?;
        let mut outcome = Outcome::from_verdict(&verdict);
        let data: Option<Dataset> = self
            .problem
            .as_deref()
            .map(|path| {
                super::verify::compare_with_problem(&verdict, path, &self.read, &mut outcome)
            })
            .transpose()?
            .flatten();
        if self.latex && !matches!(verdict.certificate().statement, Statement::Polynomial(_)) {
            return Err(Error::input(
                "--latex is for polynomial proofs; `export --to gram` writes out a tensor's identity",
            ));
        }
        outcome.note_description(&verdict);
        outcome.note_certificate(Some(&self.certificate));
        if let Some(path) = &self.html {
            let name = self.certificate.file_name().unwrap_or_default().to_string_lossy();
            let (axes, base) =
                data.map_or((Vec::new(), 1), |data| (data.get_observed_axes(), data.base));
            let page = html(
                &verdict,
                recompute_fill(&verdict, control)?.as_ref(),
                &name,
                &Names { axes: &axes, base },
            );
            outputs.write_bytes(path, page.as_bytes())?;
            outcome.add_note("page", path.display());
        }
        outputs.commit()?;
        let format_text = || {
            format!(
                "{}\n\n{}\n\n{}",
                outcome.text,
                format_caveat(&verdict),
                proof(&verdict, Wording::Text)
            )
        };
        Ok(Outcome {
            text: if self.latex {
                proof(&verdict, Wording::Latex)
            } else {
                format_text().trim_end().into()
            },
            ..outcome
        })
    }
}
