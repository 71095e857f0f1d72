//! How an algorithm states the numbers that steer it.

/// Declares a module's tuning: one struct, each field with its reason and its value, and the
/// constant `TUNING`.
macro_rules! tuning {
    ($($(#[doc = $reason:literal])+ $name:ident: $kind:ty = $value:expr,)*) => {
        struct Tuning {
            $($(#[doc = $reason])+ $name: $kind,)*
        }

        const TUNING: Tuning = Tuning { $($name: $value,)* };
    };
}
