//! Certificates and programs in forms that other tools read.

mod gram;
mod sdpa;
mod theorem;

pub use gram::gram;
pub use sdpa::{completion_sdpa, format_program_sdpa, format_sdp, proof_sdpa};
pub use theorem::{coq, coq_with_name, lean, lean_with_name};

#[cfg(feature = "cli")]
pub(crate) use theorem::{
    Assistant, DEFAULT_NAME, check_module_name, check_theorem_name, escape_theorem_name,
    generate_checker, generate_theorems,
};

/// The JSON Schema of a certificate. It gives the shape of rule F1; SPEC.md has the rest.
pub fn schema() -> String {
    format!("{:#}\n", schemars::schema_for!(soscert_verifier::format::Certificate).as_value())
}
