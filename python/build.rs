//! Prepares the wheel: how its extension is linked, and its copy of the second checker.

use std::path::{Path, PathBuf};

/// Copies the second checker to where maturin takes it from.
fn copy_checker() -> std::io::Result<()> {
    let destination = PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default());
    for entry in Path::new("../certificates/soscheck").read_dir()? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "py") {
            println!("cargo::rerun-if-changed={}", entry.path().display());
            std::fs::copy(entry.path(), destination.join(entry.file_name()))?;
        }
    }
    Ok(())
}

fn main() -> std::io::Result<()> {
    // The BLAS symbols that Clarabel is given stay inside the extension, so that they and NumPy's
    // cannot replace each other. On macOS and Windows a symbol is already bound to its library.
    if std::env::var("CARGO_CFG_TARGET_OS")
        .is_ok_and(|system| system == "linux" || system.ends_with("bsd"))
    {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic,--exclude-libs,ALL");
    }
    copy_checker()
}
