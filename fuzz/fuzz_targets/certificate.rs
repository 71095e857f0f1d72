#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = soscert::verifier::verify(bytes, Default::default()).map(|verdict| verdict.to_string());
});
