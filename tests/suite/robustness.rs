//! The quick, seeded version of fuzzing: damaged copies of good files get an answer and never a
//! panic.

use crate::support::{build_proptest_config, get_repository_root};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use soscert::io::{Dataset, ReadOptions, Source, sos};
use soscert::verifier::verify;
use soscert::{Error, Limits};

/// A small file from `directory`, with some bytes replaced, dropped or repeated.
fn generate_corrupted_file(directory: &str) -> impl Strategy<Value = Vec<u8>> + use<> {
    let paths = itertools::sorted(
        get_repository_root()
            .join(directory)
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path()),
    );
    let files: Vec<Vec<u8>> =
        paths.map(|path| std::fs::read(path).unwrap()).filter(|bytes| bytes.len() < 6000).collect();
    let edit = (
        any::<Index>(),
        0..4usize,
        prop_oneof![select(&b"0123456789-+/^.,;\"[]{}() \n"[..]), any::<u8>()],
    );
    (select(files), prop::collection::vec(edit, 1..4)).prop_map(|(mut bytes, edits)| {
        for (index, kind, byte) in edits {
            let offset = index.index(bytes.len());
            let replacement = [
                vec![byte],
                vec![],
                vec![byte, bytes[offset]],
                bytes[offset..bytes.len().min(offset + 12)].to_vec(),
            ][kind]
                .clone();
            bytes.splice(offset..=offset, replacement);
        }
        bytes
    })
}

fn is_ok_or_names_file<T>(result: soscert::Result<T>) -> bool {
    result
        .err()
        .is_none_or(|error| matches!(error, Error::Input(text) | Error::Limit(text) if text.starts_with("damaged")))
}

proptest! {
    #![proptest_config(build_proptest_config(3000))]

    #[test]
    fn a_damaged_certificate_is_judged_the_same_way_twice(bytes in generate_corrupted_file("fixtures/accept")) {
        if let Ok(verdict) = verify(&bytes, Limits::default()) {
            let again = verify(&serde_json::to_vec(verdict.certificate()).unwrap(), Limits::default());
            prop_assert_eq!(again.map(|again| again.to_string()), Ok(verdict.to_string()));
        }
    }

    #[test]
    fn a_damaged_problem_is_read_or_refused_by_name(bytes in generate_corrupted_file("certificates/problems")) {
        prop_assert!(is_ok_or_names_file(Source::new("damaged", &bytes[..]).and_then(|source| sos::read(&source))));
    }

    #[test]
    fn damaged_data_are_read_or_refused_by_name(bytes in generate_corrupted_file("fixtures/data")) {
        prop_assert!(is_ok_or_names_file(Source::new("damaged", &bytes[..]).and_then(|source| Dataset::read(&source, &ReadOptions::default()))));
    }
}
