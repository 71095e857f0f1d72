#![no_main]

use soscert::io::{Source, sos};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Source::new("input", bytes).and_then(|source| sos::read(&source));
});
