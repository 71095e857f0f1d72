//! A command line as words, of which some are the paths of inputs and outputs.

use crate::cli::{Arguments, Command};
use crate::{Error, Result};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, CommandFactory, Parser};
use itertools::Itertools;
use std::path::PathBuf;

/// The commands that an artifact may hold.
const ALLOWED_COMMANDS: [&str; 11] = [
    "generate",
    "complete",
    "prove",
    "solve",
    "export",
    "golf",
    "judge",
    "sweep",
    "conditions",
    "verify",
    "show",
];
/// The commands whose `-o` is a certificate.
const CERTIFYING_COMMANDS: [&str; 5] = ["complete", "prove", "solve", "golf", "judge"];
/// An option names an output if the help calls its value one of these.
const OUTPUT_VALUE_NAMES: [&str; 2] = ["OUT", "CERT"];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Setting,
    Input,
    Output,
}

/// A positional value, a flag, or an option with its value.
pub struct Argument {
    flag: Option<String>,
    pub value: Option<String>,
    pub role: Role,
}

pub struct Invocation {
    pub name: String,
    /// Its arguments, without those that every command takes.
    pub arguments: Vec<Argument>,
}

fn build_usage_error(error: clap::Error) -> Error {
    let text = error.to_string();
    Error::input(text.trim_start_matches("error: ").trim_end().to_string())
}

fn prepend_program(words: &[String]) -> impl Iterator<Item = &str> {
    ["soscert"].into_iter().chain(words.iter().map(String::as_str))
}

pub(in crate::cli) fn parse_arguments(words: &[String]) -> Result<Arguments> {
    Arguments::try_parse_from(prepend_program(words)).map_err(build_usage_error)
}

pub(in crate::cli) fn parse_command(words: &[String]) -> Result<Command> {
    parse_arguments(words).map(|arguments| arguments.command)
}

fn list_arguments(definition: &Arg, matches: &ArgMatches) -> Vec<Argument> {
    let id = definition.get_id().as_str();
    let short = definition.get_short().map(|letter| format!("-{letter}"));
    let flag = short.or(definition.get_long().map(|name| format!("--{name}")));
    if !definition.get_action().takes_values() {
        return vec![Argument { flag, value: None, role: Role::Setting }];
    }
    let value_names = definition.get_value_names().unwrap_or_default();
    let role = match matches.try_get_many::<PathBuf>(id) {
        Err(_) => Role::Setting,
        _ if value_names.iter().any(|name| OUTPUT_VALUE_NAMES.contains(&name.as_str())) => {
            Role::Output
        }
        _ => Role::Input,
    };
    let mut values = matches.get_raw(id).into_iter().flatten().map(|raw| raw.to_string_lossy());
    let values = match definition.get_value_delimiter() {
        Some(delimiter) => vec![values.join(&delimiter.to_string())],
        None => values.map(Into::into).collect(),
    };
    let build = |value| Argument { flag: flag.clone(), value: Some(value), role };
    values.into_iter().map(build).collect()
}

impl Invocation {
    pub fn parse(words: &[String]) -> Result<Self> {
        let root = Arguments::command();
        let matches = root.clone().try_get_matches_from(prepend_program(words));
        let matches = matches.map_err(build_usage_error)?;
        let allowed = matches.subcommand().filter(|(name, _)| ALLOWED_COMMANDS.contains(name));
        let (definition, matches) = allowed
            .and_then(|(name, matches)| Some((root.find_subcommand(name)?, matches)))
            .ok_or_else(|| {
                Error::input(format!("the command is not one of {}", ALLOWED_COMMANDS.join(", ")))
            })?;
        let given = definition.get_arguments().filter(|argument| {
            matches.value_source(argument.get_id().as_str()) == Some(ValueSource::CommandLine)
        });
        let ordered = given.sorted_by_key(|argument| matches.index_of(argument.get_id().as_str()));
        let arguments = ordered.flat_map(|argument| list_arguments(argument, matches)).collect();
        Ok(Self { name: definition.get_name().into(), arguments })
    }

    pub fn to_words(&self) -> Vec<String> {
        let format = |Argument { flag, value, .. }: &Argument| match (flag, value) {
            (Some(flag), Some(value)) if value.starts_with('-') => vec![format!("{flag}={value}")],
            _ => flag.iter().chain(value).cloned().collect(),
        };
        [self.name.clone()].into_iter().chain(self.arguments.iter().flat_map(format)).collect()
    }

    /// Returns its paths of this `role`. That of `-o` comes first.
    pub fn iter_paths(&mut self, role: Role) -> impl Iterator<Item = &mut String> {
        let arguments = self.arguments.iter_mut().filter(move |argument| argument.role == role);
        let ordered = arguments.sorted_by_key(|argument| argument.flag.as_deref() != Some("-o"));
        ordered.filter_map(|argument| argument.value.as_mut())
    }

    /// Whether it makes a certificate, and has no option that saves it.
    pub fn lacks_certificate_output(&self) -> bool {
        CERTIFYING_COMMANDS.contains(&self.name.as_str())
            && !self.arguments.iter().any(|argument| argument.flag.as_deref() == Some("-o"))
    }

    pub fn add_certificate_output(&mut self, name: String) {
        self.arguments.push(Argument {
            flag: Some("-o".into()),
            value: Some(name),
            role: Role::Output,
        });
    }
}
