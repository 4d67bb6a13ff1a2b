//! What `gnd` and `cargo verdict` share: the flags of a report, and how a command ends. Internal to both: nothing
//! here is a stable interface.

pub mod atomic;
mod ending;
mod output;
mod progress;
mod refusal;
mod repository;

pub use self::ending::{guarded, main};
pub use self::output::{Outputs, formats, is_printing, print, save};
pub use self::progress::Progress;
pub use self::refusal::{INTERNAL, Refusal};
pub use self::repository::resolved;
