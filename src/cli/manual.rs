use super::Arguments;
use crate::{Error, Result};
use clap::CommandFactory;
use std::io::IsTerminal;

/// Print a manual page, shell completions, the JSON Schema of certificates, or the second checker
#[derive(clap::Args)]
pub struct Manual {
    /// man, schema, checker (the file soscheck.pyz), or a shell: bash, zsh, fish, elvish or powershell
    what: String,
}

/// One page that holds the options of every command.
fn render_man_page(out: &mut Vec<u8>) -> std::io::Result<()> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    let subcommands: Vec<clap::Command> = command.get_subcommands().cloned().collect();
    command.build();
    clap_mangen::Man::new(command).render(out)?;
    for subcommand in subcommands {
        out.extend(format!(".SH SOSCERT {}\n", subcommand.get_name().to_uppercase()).bytes());
        let page = clap_mangen::Man::new(subcommand);
        let mut sections = Vec::new();
        page.render_description_section(&mut sections)?;
        page.render_options_section(&mut sections)?;
        out.extend(String::from_utf8_lossy(&sections).replace(".SH ", ".SS ").bytes());
    }
    Ok(())
}

impl Manual {
    pub fn run(self) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        match (self.what.as_str(), self.what.parse::<clap_complete::Shell>()) {
            ("man", _) => {
                render_man_page(&mut text).map_err(|error| Error::at("the manual page", error))?
            }
            ("checker", _) if std::io::stdout().is_terminal() => {
                return Err(Error::input("the checker is a zip file; add > soscheck.pyz"));
            }
            ("checker", _) => return super::artifact::build_checker(),
            ("schema", _) => text = crate::export::schema().into(),
            (_, Ok(shell)) => {
                clap_complete::generate(shell, &mut Arguments::command(), "soscert", &mut text)
            }
            (other, _) => {
                return Err(Error::input(format!(
                    "expected man, schema, checker or the name of a shell, found {other:?}"
                )));
            }
        }
        Ok([text.trim_ascii_end(), b"\n"].concat())
    }
}
