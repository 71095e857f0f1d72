//! Nothing is lost in writing: streams, permissions, signals, and files that two commands share.

#![cfg(unix)]

use crate::support::{TestDirectory, run_to_completion};
use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

/// Builds a command that runs the shell script `line` in `directory`. In it, `$0` is soscert.
fn build_shell_command(directory: &TestDirectory, line: &str) -> Command {
    let mut command = Command::new("sh");
    command
        .args(["-c", line, env!("CARGO_BIN_EXE_soscert")])
        .current_dir(directory.resolve_path(""));
    command
}

#[test]
fn a_stream_is_added_to_and_holds_nothing_but_the_file() {
    for output in ["- >>", "/dev/stdout >>", "log >>", "/dev/fd/3 3>>"] {
        let directory = TestDirectory::new();
        directory.write("log", "earlier\n");
        run_to_completion(&mut build_shell_command(
            &directory,
            &format!("$0 prove 'x^2 >= 0' -o {output} log"),
        ))
        .expect(0, "PROVED");
        directory
            .write("c.json", directory.read("log").strip_prefix("earlier\n").unwrap())
            .run("verify c.json")
            .expect(0, "PROVED");
        assert_eq!(directory.list_file_names(), ["c.json", "log"]);
    }
    let line = "$0 generate --shape 3,3,3 --rank 1 --entries 26 -o - | $0 complete - --fill - -o /dev/null";
    assert_eq!(
        run_to_completion(&mut build_shell_command(&TestDirectory::new(), line))
            .expect(0, "EXACT")
            .stdout
            .lines()
            .count(),
        28
    );
}

#[test]
fn a_redirection_does_not_get_round_the_guard_on_inputs() {
    let directory = TestDirectory::new();
    directory.write("d.tns", "1 1 2\n");
    for line in ["$0 complete - --fill d.tns < d.tns", "$0 complete d.tns --fill - >> d.tns"] {
        run_to_completion(&mut build_shell_command(&directory, line)).expect(2, "is an input");
    }
    assert_eq!(directory.read("d.tns"), "1 1 2\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_failed_write_is_an_error() {
    let directory = TestDirectory::new();
    for arguments in
        ["prove x^2>=0", "prove x^2>=0 --json", "prove x^2>=0 -o -", "print man", "--help"]
    {
        assert_eq!(
            run_to_completion(
                directory.build_command(arguments).stdout(File::create("/dev/full").unwrap())
            )
            .exit_code,
            2,
            "{arguments}"
        );
    }
    // The problem does not exist, so this is noticed before it is read.
    directory.run("prove absent.sos -o /proc/c.json").expect(2, "cannot be written to");
}

#[test]
fn a_file_keeps_its_permissions_and_a_link_its_target() {
    let directory = TestDirectory::new();
    std::fs::set_permissions(
        directory.write("c.json", "").resolve_path("c.json"),
        Permissions::from_mode(0o600),
    )
    .unwrap();
    std::os::unix::fs::symlink("new.json", directory.resolve_path("link.json")).unwrap();
    ["c.json", "link.json"]
        .iter()
        .for_each(|name| _ = directory.run(&format!("prove x^2>=0 -o {name}")).expect(0, ""));
    assert_eq!(
        directory.resolve_path("c.json").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert!(
        directory.resolve_path("link.json").is_symlink()
            && directory.read("new.json") == directory.read("c.json")
    );
}

#[test]
fn a_signal_leaves_no_file() {
    for (signal, code) in [("INT", 130), ("TERM", 143), ("HUP", 129)] {
        let directory = TestDirectory::new();
        // If the tests themselves run with this signal ignored, so does the command.
        if signal != "TERM"
            && build_shell_command(&directory, &format!("kill -{signal} $$"))
                .status()
                .unwrap()
                .success()
        {
            continue;
        }
        // The certificate is staged, and then the fill waits for a reader that never comes.
        run_to_completion(&mut build_shell_command(
            &directory,
            "mkfifo pipe.tns; echo 1 1 2 > d.tns",
        ));
        let mut child = directory
            .build_command("complete d.tns -o c.json --fill pipe.tns")
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let is_staged = |name: &String| {
            name.starts_with(".soscert")
                && directory.resolve_path(name).metadata().is_ok_and(|file| file.len() > 0)
        };
        while !directory.list_file_names().iter().any(is_staged) {
            assert_eq!(child.try_wait().unwrap(), None);
        }
        run_to_completion(&mut build_shell_command(
            &directory,
            &format!("kill -{signal} {}", child.id()),
        ));
        assert_eq!(
            (child.wait().unwrap().code(), directory.list_file_names()),
            (Some(code), vec!["d.tns".into(), "pipe.tns".into()])
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_ignored_hangup_stays_ignored() {
    let directory = TestDirectory::new();
    let mut command = build_shell_command(&directory, "trap '' HUP; exec $0 prove - > verdict");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    // This is more than a pipe holds, so once it is written the command is reading, and its
    // handlers are set.
    let mut input = child.stdin.take().unwrap();
    input.write_all(&vec![b'\n'; 1 << 20]).unwrap();
    run_to_completion(&mut build_shell_command(&directory, &format!("kill -HUP {}", child.id())));
    input.write_all(b"x^2 >= 0").unwrap();
    drop(input);
    assert!(child.wait().unwrap().success() && directory.read("verdict").starts_with("PROVED"));
}

#[test]
fn sweeps_that_share_a_file_keep_each_others_rows() {
    let directory = TestDirectory::new();
    let grid = "sweep --n 4,5 --rank 1 --density 2,3,5,7 --trials 1";
    let start = |shard| {
        directory
            .build_command(&format!("{grid} -o shared.csv --shard {shard}/3"))
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    assert!([1, 2, 3].map(start).iter_mut().all(|child| child.wait().unwrap().success()));
    directory.run(&format!("{grid} -o alone.csv")).expect(0, "24 rows");
    assert_eq!(directory.read("shared.csv"), directory.read("alone.csv"));
}

#[test]
fn an_exact_fill_can_be_had_in_doubles() {
    let directory = TestDirectory::new();
    directory
        .write("d.tns", "1 1 1/3\n2 1 1\n")
        .run("complete d.tns --fill f.tns -o c.json")
        .expect(0, "--doubles");
    assert_eq!(directory.read("f.tns"), "1 1 1/3\n2 1 1\n");
    directory.run("complete d.tns --fill f.tns --doubles").expect(0, "");
    assert_eq!(directory.read("f.tns"), "1 1 0.3333333333333333\n2 1 1.0\n");
    directory.run("export c.json --to fill -o f.tns --doubles").expect(0, "");
    assert_eq!(directory.read("f.tns"), "1 1 1 0.3333333333333333\n2 1 1 1.0\n");
}
