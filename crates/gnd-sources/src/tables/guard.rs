//! The decoders of binary formats trust some of what a file says, and panic if it is wrong. That is the file's
//! fault, and is reported as such.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use gnd_core::ErrorCode;
use gnd_facts::SourceError;

pub(super) fn unless_it_panics<T>(decode: impl FnOnce() -> T) -> Result<T, SourceError> {
    thread_local!(static IS_DECODING: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !IS_DECODING.get() {
                usual(panic)
            }
        }));
    });
    let was_decoding = IS_DECODING.replace(true);
    let decoded = catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(was_decoding);
    let message = "the file is damaged: its parts contradict each other";
    decoded.map_err(|_| SourceError::new(ErrorCode::FactsDamaged, message, "copy or export it again"))
}
