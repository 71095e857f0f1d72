//! From floating point and numerals to rationals, and exact linear algebra.

pub mod echelon;
pub mod linear;
pub mod number;
pub mod numeral;
