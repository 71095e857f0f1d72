//! Imports run one way: between layers in the order that docs/architecture.md gives, and never in a
//! cycle.

use crate::support::get_repository_root;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Every path in a text that begins with `start`, with the groups in braces written out.
fn list_paths(text: &str, start: &str) -> Vec<Vec<String>> {
    fn parse_use_tree(rest: &mut &str, mut path: Vec<String>, found: &mut Vec<Vec<String>>) {
        *rest = rest.trim_start();
        if rest.starts_with('{') {
            while !rest.starts_with('}') {
                *rest = &rest[1..];
                parse_use_tree(rest, path.clone(), found);
                *rest = &rest[rest.find([',', '}']).unwrap()..];
            }
            return *rest = &rest[1..];
        }
        let name =
            rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap();
        path.push(name.into());
        *rest = &rest[name.len()..];
        match rest.strip_prefix("::") {
            Some(more) => (*rest = more, parse_use_tree(rest, path, found)).1,
            None => found.extend((!name.is_empty()).then_some(path)),
        }
    }
    let mut found = Vec::new();
    text.match_indices(start)
        .for_each(|(at, _)| parse_use_tree(&mut &text[at + start.len()..], Vec::new(), &mut found));
    found
}

/// The code of a file, without its comments and its unit tests.
fn read_code(path: &Path) -> String {
    let text = std::fs::read_to_string(path).unwrap();
    text.split("#[cfg(test)]")
        .next()
        .unwrap()
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .join("\n")
}

fn list_entries(directory: &Path) -> Vec<PathBuf> {
    let paths = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.is_dir() || path.extension().is_some_and(|extension| extension == "rs"))
        .collect()
}

fn get_stem(path: &Path) -> String {
    path.file_stem().unwrap().to_str().unwrap().into()
}

/// The paths from the crate's root that the files at or under `entry_path` name, where `module` is
/// the path of that entry.
fn list_imports(entry_path: &Path, module: &[String]) -> Vec<Vec<String>> {
    if entry_path.is_dir() {
        let get_module = |entry: &PathBuf| {
            [module, &[get_stem(entry)][..usize::from(get_stem(entry) != "mod")]].concat()
        };
        return list_entries(entry_path)
            .iter()
            .flat_map(|entry| list_imports(entry, &get_module(entry)))
            .collect();
    }
    let (text, parent) = (read_code(entry_path), &module[..module.len() - 1]);
    list_paths(&text, "crate::")
        .into_iter()
        .chain(list_paths(&text, "super::").into_iter().map(|path| [parent, &path].concat()))
        .collect()
}

/// For each module of a directory, the others there that it imports, directly or through a name
/// that their parent passes on.
fn build_import_graph(directory: &Path, module: &[String]) -> BTreeMap<String, BTreeSet<String>> {
    let (parents, children): (Vec<_>, Vec<_>) = list_entries(directory)
        .into_iter()
        .partition(|path| ["mod", "lib", "main"].contains(&&*get_stem(path)));
    let reexports =
        parents.iter().flat_map(|parent| list_paths(&read_code(parent), "use ")).collect_vec();
    let owner = |item: &String| {
        reexports
            .iter()
            .find(|path| path.last() == Some(item))
            .map_or(item.clone(), |path| path[0].clone())
    };
    let edges = |child: &PathBuf| {
        let found = list_imports(child, &[module, &[get_stem(child)]].concat());
        let named = found.iter().filter_map(|path| path.strip_prefix(module)?.first()).map(owner);
        named
            .filter(|other| {
                *other != get_stem(child)
                    && children.iter().any(|sibling| get_stem(sibling) == *other)
            })
            .collect()
    };
    children.iter().map(|child| (get_stem(child), edges(child))).collect()
}

#[test]
fn grouped_imports_are_seen() {
    let found =
        list_paths("use crate::{A, b::{c, d::E as F,}};\nlet x = crate::g::h(1, 2);", "crate::");
    assert_eq!(
        found.iter().map(|path| path.join("::")).collect_vec(),
        ["A", "b::c", "b::d::E", "g::h"]
    );
    assert!(
        build_import_graph(&get_repository_root().join("src"), &[])["complete"]
            .contains("certified")
    );
}

#[test]
fn a_layer_imports_only_those_above_it() {
    let page = std::fs::read_to_string(get_repository_root().join("docs/architecture.md")).unwrap();
    let cells = page.lines().filter_map(|line| line.strip_prefix("| `src/")?.split(" | ").next());
    let layers = cells
        .flat_map(|cell| cell.split("`, `src/"))
        .map(|entry_path| get_stem(Path::new(entry_path.trim_end_matches('`'))))
        .collect_vec();
    let graph = build_import_graph(&get_repository_root().join("src"), &[]);
    assert_eq!(layers.iter().sorted().collect_vec(), graph.keys().collect_vec());
    for (number, layer) in layers.iter().enumerate() {
        assert_eq!(
            graph[layer].iter().find(|other| !layers[..number].contains(other)),
            None,
            "imported by {layer}"
        );
    }
}

#[test]
fn no_modules_import_each_other_in_a_cycle() {
    let mut directories = vec![
        (get_repository_root().join("src"), Vec::new()),
        (get_repository_root().join("verifier/src"), Vec::new()),
    ];
    while let Some((directory, module)) = directories.pop() {
        let mut left = build_import_graph(&directory, &module);
        while let Some(free) = left
            .keys()
            .find(|module| left[*module].iter().all(|other| !left.contains_key(other)))
            .cloned()
        {
            left.remove(&free);
        }
        assert!(left.is_empty(), "{}: {left:?}", directory.display());
        let inner = list_entries(&directory).into_iter().filter(|entry| entry.is_dir());
        directories.extend(
            inner.map(|entry| (entry.clone(), [&module[..], &[get_stem(&entry)]].concat())),
        );
    }
}

#[test]
fn only_the_command_line_knows_of_a_terminal() {
    let mut pending = list_entries(&get_repository_root().join("src"));
    while let Some(entry_path) = pending.pop() {
        if entry_path.is_dir() {
            pending.extend(
                list_entries(&entry_path).into_iter().filter(|_| get_stem(&entry_path) != "cli"),
            );
            continue;
        }
        // The page tells its reader which commands to run.
        let text = read_code(&entry_path).replace("soscert verify {name} --problem", "");
        let text = text.replace("soscert reproduce . --verify-only", "");
        let has_flag =
            text.match_indices("--").any(|(at, _)| text[at + 2..].starts_with(char::is_lowercase));
        let words = ["clap", "indicatif", "process::exit", "println!"];
        assert!(
            !has_flag && !words.iter().any(|word| text.contains(word)),
            "{}",
            entry_path.display()
        );
    }
}
