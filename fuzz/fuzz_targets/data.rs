#![no_main]

use soscert::io::{Dataset, Source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ =
        Source::new("input", bytes).and_then(|source| Dataset::read(&source, &Default::default()));
});
