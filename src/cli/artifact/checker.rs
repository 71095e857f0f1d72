//! The second checker as one file, which Python runs as it is.

use crate::{Error, Result};
use std::io::{Cursor, Write};

const ENTRY_POINT: &str = "import sys\nfrom soscheck.__main__ import main\nsys.exit(main())\n";

macro_rules! include_modules {
    ($($name:ident)*) => {
        &[$((
            concat!("soscheck/", stringify!($name), ".py"),
            include_str!(concat!("../../../certificates/soscheck/", stringify!($name), ".py")),
        )),*]
    };
}

/// The name and the source of each module.
const MODULES: &[(&str, &str)] = include_modules!(
    __init__ __main__ accelerator artifact bounds box checker crossed definite derivation
    description document dual elimination enclosure expression factors facts folding gram
    gram_proof grammar identifiability int64 int64_lanes inverse_norm jacobian_routes
    kernel_residual lanes limits linear_map lowering magnitude manifest model obstruction parsers
    passes polynomial probes program quoting rational recovery report routes sdp sdp_matrix
    slack_operator sparse sparse_rows summary tensor unfolding verdict written written_text
);

/// Returns the bytes of soscheck.pyz, which are the same at every call.
pub fn build_checker() -> Result<Vec<u8>> {
    let write = || {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, source) in [("__main__.py", ENTRY_POINT)].iter().chain(MODULES) {
            archive.start_file(name, zip::write::SimpleFileOptions::DEFAULT)?;
            archive.write_all(source.as_bytes())?;
        }
        Ok(archive.finish()?.into_inner())
    };
    write().map_err(|error: std::io::Error| Error::at("the checker", error))
}
