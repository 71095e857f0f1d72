//! Recording and reproducing artifacts, and what a certificate says about itself.

use crate::support::{TestDirectory, get_repository_root};
use itertools::Itertools;
use std::collections::BTreeSet;

const TABLE: &str = "gene,time,level\nA,t1,1\nA,t2,2\nB,t1,2\nB,t2,4\n<b>C,t1,3.5\n<b>C,t2,7\n";
const SDP: &str = "1\n1\n2\n1\n0 1 1 2 1\n1 1 1 1 1\n1 1 2 2 1\n";

fn read_manifest(directory: &TestDirectory) -> serde_json::Value {
    serde_json::from_str(&directory.read("a/manifest.json")).unwrap()
}

fn list_shipped_files(directory: &TestDirectory) -> Vec<String> {
    read_manifest(directory)["files"].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn an_artifact_reproduces_and_a_change_to_any_file_is_noticed() {
    let directory = TestDirectory::new();
    directory.write("d.csv", TABLE).write("s.dat-s", SDP).write("figure.svg", "<svg/>");
    for command in [
        "record a --title <i>T -- soscert complete d.csv --noise 0 --fill out/fill.csv",
        "record a --note <script> --attach figure.svg -- solve s.dat-s",
        "record a --seed 3 -- generate --shape 5,5,5 --rank 1 --entries 80 -o g.tns",
        "record a -- judge g.tns --unfold -o j.json",
        "record a -- export d.json.gz --to fill -o exported.csv",
    ] {
        directory.run(command).expect(0, "digest");
    }
    directory.run("record a -- prove x>=0").expect(1, "statement.json.gz");
    directory.run("reproduce a").expect(0, "7 passed");
    let page = directory.read("a/index.html");
    assert!(["<b>", "<i>", "<script", "http"].iter().all(|text| !page.contains(text)), "{page}");
    for text in ["&lt;b&gt;C", "does not say", "Proved intervals", "Factors", "./figure.svg"] {
        assert!(page.contains(text), "{text}");
    }
    for name in list_shipped_files(&directory).iter().chain([&"manifest.json".into()]) {
        let path = format!("a/{name}");
        let bytes = std::fs::read(directory.resolve_path(&path)).unwrap();
        directory.write(&path, [&bytes[..], b" "].concat());
        directory.run("reproduce a --verify-only").expect(1, "FAILED");
        directory.write(&path, bytes);
    }
}

#[test]
fn inputs_from_elsewhere_are_copied_with_their_imports_and_leave_no_path() {
    let (directory, elsewhere) = (TestDirectory::new(), TestDirectory::new());
    std::fs::create_dir(elsewhere.resolve_path("sub")).unwrap();
    elsewhere.write("l.sos", "lemma square; vars t; prove t^2 >= 0; end");
    elsewhere.write("sub/p.sos", "import \"../l.sos\"\nuse square(x); prove x^2 + 1 > 0");
    let [problem, output] = ["sub/p.sos", "c.json"].map(|name| elsewhere.resolve_path(name));
    let command = format!("record a -- prove {} -o {}", problem.display(), output.display());
    directory.run(&command).expect(0, "step 1");
    let expected = ["c.json", "index.html", "inputs/l.sos", "inputs/sub/p.sos", "soscheck.pyz"];
    assert_eq!(list_shipped_files(&directory), expected);
    let parent = output.parent().unwrap().file_name().unwrap().to_str().unwrap().to_owned();
    for name in ["manifest.json", "index.html", "c.json"] {
        assert!(!directory.read(&format!("a/{name}")).contains(&parent), "{name}");
    }
    drop(elsewhere);
    directory.run("reproduce a").expect(0, "2 passed");
}

#[test]
fn recording_replaces_a_step_and_loses_nothing_else() {
    let directory = TestDirectory::new();
    directory.run("record a -- complete absent.csv").expect(2, "none of this name");
    assert!(directory.list_file_names().is_empty());
    directory
        .write("d.csv", TABLE)
        .run("record a --note N -- complete d.csv -o c.json")
        .expect(0, "");
    directory.write("d.csv", TABLE.replace("3.5", "3").replace('7', "6"));
    directory.run("record a -- complete d.csv -o c.json").expect(0, "in place of the old one");
    assert_eq!(read_manifest(&directory)["steps"][0]["note"], "N");
    directory.write("d.csv", TABLE).write("a/mine.json", "kept");
    let manifest = read_manifest(&directory);
    for (command, code, cause) in [
        ("complete d.csv -o other.json", 2, "--remove c.json"),
        ("prove x^2>=0 -o c.json", 2, "--remove c.json"),
        ("prove x^2>=0 -o mine.json", 2, "not overwritten"),
        ("prove x^2>=0 -o manifest.json", 2, "a file of its own"),
        ("prove x^2>=0 -o -", 2, "plain name"),
        ("reproduce a", 2, "is not one of"),
        ("verify c.json --require proved", 1, "is required"),
    ] {
        directory.run(&format!("record a -- {command}")).expect(code, cause);
    }
    assert_eq!(
        (read_manifest(&directory), directory.read("a/mine.json")),
        (manifest, "kept".into())
    );
    directory.run("record a -- show c.json --html p.html").expect(0, "step 2");
    directory.run("record a --remove c.json").expect(2, "--remove p.html");
    directory.run("record a --remove p.html").expect(0, "deleted      p.html");
    directory.run("record a --remove c.json").expect(0, "d.csv: in the directory");
    assert!(!directory.resolve_path("a/c.json").exists());
    assert_eq!(list_shipped_files(&directory), ["index.html", "soscheck.pyz"]);
}

#[test]
fn a_rebuilt_certificate_must_have_the_shipped_statement() {
    let directory = TestDirectory::new();
    let commands =
        ["generate --shape 4,4 --rank 1 --entries 16 -o d.tns", "complete d.tns -o c.json"];
    let item = serde_json::json!({"file": "c.json", "claim": "exact", "commands": commands, "seed": 1, "version": "", "sha256": ""});
    directory.write("manifest.json", format!("[{item}]"));
    directory.run("reproduce . --publish").expect(0, "published");
    directory.write("manifest.json", directory.read("manifest.json").replace("d\": 1", "d\": 2"));
    directory.run("reproduce .").expect(1, "another statement");
}

#[test]
fn a_certificate_describes_itself_and_its_labels_are_compared() {
    let directory = TestDirectory::new();
    directory.write("d.csv", TABLE);
    directory
        .run("complete d.csv -o c.json --seed 4 --rank 1 --missing -9 --note mine")
        .expect(0, "");
    let description = &directory.run("verify c.json --json").parse_json()["description"];
    let version = env!("CARGO_PKG_VERSION");
    let expected = serde_json::json!({"version": version, "seed": 4, "options": ["rank=1", "missing=-9"], "note": "mine"});
    assert_eq!(*description, expected);
    for (table, code, text) in [
        ("gene,T2,T1\nb,4,2\n<b>c,7,3.5\na,2,1\n".into(), 0, "shape, labels and entries"),
        (TABLE.replace("A,", "AA,"), 1, "the label \"A\", which the data lack"),
        (format!("{TABLE}D,t1,1\n"), 1, "the label \"D\", which the certificate lacks"),
        (
            TABLE.replace("3.5", "3.25"),
            1,
            "(\"<b>C\", \"t1\") the data have 3.25, the certificate 3.5",
        ),
    ] {
        directory.write("e.csv", table).run("verify c.json --problem e.csv").expect(code, text);
    }
    directory.run("export c.json --to entries -o out.csv").expect(0, "with labels");
    let sort_lines = |text: &str| text.lines().map(String::from).sorted().collect_vec();
    assert_eq!(sort_lines(&directory.read("out.csv")), sort_lines(TABLE));
    // Labels that do not fit the shape change no verdict, and are not used.
    directory.write("c.json", directory.read("c.json").replace("\"t1\",", ""));
    directory.run("export c.json --to fill -o out.csv").expect(0, "with indices from 1");
    directory.run("show c.json --html page.html").expect(0, "not checked");
}

#[test]
fn the_shipped_checker_has_every_module() {
    let directory = TestDirectory::new();
    let bytes = directory.build_command("print checker").output().unwrap().stdout;
    let sources = get_repository_root().join("certificates/soscheck").read_dir().unwrap();
    let names = sources.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: BTreeSet<_> = names.filter(|name| name.ends_with(".py")).collect();
    let text = String::from_utf8_lossy(&bytes);
    assert!(names.len() > 50);
    for name in names {
        assert!(text.contains(&format!("soscheck/{name}")), "{name}");
    }
}
