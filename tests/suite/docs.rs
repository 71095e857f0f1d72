//! The commands that the docs show, and the files that are generated from the program.
//!
//! A `console` block holds `$ soscert …` lines, each followed by lines that its output must
//! contain, and which imply its exit code. A `sos` block whose first line is `# NAME` is saved
//! under that name. The blocks of one page run in order, in one directory. `.ci/run` runs the
//! others.

use crate::support::{CommandOutput, TestDirectory, get_repository_root, run_to_completion};

fn list_pages() -> Vec<std::path::PathBuf> {
    let docs =
        get_repository_root().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    docs.chain([get_repository_root().join("README.md")])
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .collect()
}

/// Returns the exit code that `expected_output` implies: that of the first line that begins with a
/// known prefix, or else 0.
fn infer_exit_code(expected_output: &str) -> i32 {
    const EXIT_CODES: [(&str, i32); 6] = [
        ("REFUTED", 1),
        ("REJECTED", 1),
        ("error:", 2),
        ("UNDECIDED", 3),
        ("NO PROOF", 3),
        ("DECLINED", 3),
    ];
    let find_code = |line: &str| {
        EXIT_CODES.iter().find(|(prefix, _)| line.starts_with(prefix)).map(|&(_, code)| code)
    };
    expected_output.lines().find_map(find_code).unwrap_or(0)
}

fn run_line(directory: &TestDirectory, line: &str) -> CommandOutput {
    let words = line.split('"').enumerate().flat_map(|(number, part)| {
        if number % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }
    });
    let in_repository = |word: &str| {
        if word.starts_with("fixtures/") || word.starts_with("certificates") {
            get_repository_root().join(word)
        } else {
            word.into()
        }
    };
    let output = run_to_completion(
        directory.build_command("").args(words.take_while(|word| *word != "#").map(in_repository)),
    );
    assert!(output.stderr.is_empty() || output.exit_code != 0, "{line}: {output:?}");
    output
}

#[test]
fn every_console_block_gives_the_output_shown() {
    let mut count = 0;
    for page in list_pages() {
        let directory = TestDirectory::new();
        let text = std::fs::read_to_string(&page).unwrap();
        for block in text.split("```").skip(1).step_by(2) {
            if let Some((name, _)) =
                block.strip_prefix("sos\n# ").and_then(|rest| rest.split_once('\n'))
            {
                directory.write(name, &block[4..]);
            }
            for session in block
                .strip_prefix("console")
                .iter()
                .flat_map(|block| block.split("\n$ soscert ").skip(1))
            {
                let (line, expected_output) = session.split_once('\n').unwrap_or((session, ""));
                let result = run_line(&directory, line);
                assert_eq!(
                    result.exit_code,
                    infer_exit_code(expected_output),
                    "{}: {line}: {result:?}",
                    page.display()
                );
                let output = if result.stderr.is_empty() { result.stdout } else { result.stderr };
                // An ellipsis stands for figures that differ between machines.
                expected_output.lines().flat_map(|line| line.split('…')).for_each(|part| {
                    assert!(
                        output.contains(part.trim()),
                        "{}: {line}: {part:?} is not in\n{output}",
                        page.display()
                    )
                });
                count += 1;
            }
        }
    }
    assert!(count > 20);
}

#[test]
fn every_link_leads_to_a_file() {
    for page in list_pages().into_iter().chain(
        ["certificates/README.md", "formal/README.md"].map(|page| get_repository_root().join(page)),
    ) {
        let text = std::fs::read_to_string(&page).unwrap();
        let targets = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|target| !target.contains(':'));
        targets.for_each(|target| {
            assert!(page.with_file_name("").join(target).exists(), "{}: {target}", page.display())
        });
    }
}

#[test]
fn the_schema_and_the_manual_come_from_the_program() {
    let directory = TestDirectory::new();
    assert_eq!(
        directory.run("print schema").stdout,
        std::fs::read_to_string(
            get_repository_root().join("certificates/schema/certificate.schema.json")
        )
        .unwrap()
    );
    directory.run("print man").expect(0, ".SH SOSCERT COMPLETE").expect(0, "\\-\\-noisy");
    directory.run("print bash").expect(0, "--limit-factor");
}
