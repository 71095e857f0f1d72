//! Running the command in a temporary directory, and planting instances.

use soscert::generate::{Kind, Plan, Planted};
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn get_repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn plant_instance(
    shape: [usize; 3],
    rank: usize,
    entries: usize,
    kind: Kind,
    seed: u64,
) -> Planted {
    Plan { shape, rank, entries, kind, seed }.generate_instance().unwrap()
}

pub fn build_proptest_config(cases: u32) -> proptest::test_runner::Config {
    let seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed: seed,
        failure_persistence: None,
        ..Default::default()
    }
}

pub struct TestDirectory(tempfile::TempDir);

#[derive(Debug)]
pub struct CommandOutput {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    pub fn parse_json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    pub fn expect(self, code: i32, text: &str) -> Self {
        assert!(
            self.exit_code == code && (self.stdout.contains(text) || self.stderr.contains(text)),
            "expected {code} and {text:?}: {self:?}"
        );
        self
    }
}

impl TestDirectory {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn resolve_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.resolve_path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.resolve_path(name)).unwrap()
    }

    pub fn list_file_names(&self) -> Vec<String> {
        let names = self
            .0
            .path()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        itertools::sorted(names).collect()
    }

    /// Builds a soscert command with `arguments`, in which `@` stands for the root of the
    /// repository.
    pub fn build_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_soscert"));
        let expand = |word: &str| {
            word.strip_prefix("@/").map_or(word.into(), |rest| get_repository_root().join(rest))
        };
        command.args(arguments.split_whitespace().map(expand)).current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &str) -> CommandOutput {
        run_to_completion(&mut self.build_command(arguments))
    }
}

pub fn run_to_completion(command: &mut Command) -> CommandOutput {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    CommandOutput {
        exit_code: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}
