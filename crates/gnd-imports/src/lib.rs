//! Import graphs, straight from source. Internal to `gnd`: nothing here is a stable interface.
//!
//! Nothing is executed or built. A folder and a commit are read through the same [`Store`](gnd_sources::store::Store).

#![cfg_attr(
    not(all(feature = "python", feature = "javascript", feature = "rust")),
    allow(dead_code, reason = "some of what the languages share serves only one")
)]

mod gaps;
mod graph;
#[cfg(feature = "javascript")]
mod javascript;
mod languages;
mod moved_roots;
#[cfg(feature = "python")]
mod python;
mod renaming;
mod roots;
#[cfg(feature = "rust")]
mod rust;
mod scan;
mod scanner;
mod source;

pub use self::gaps::{Gaps, Unknown, Unread};
pub use self::graph::{Edge, Graph, ImportKind, ModuleNode};
pub use self::languages::languages;
pub use self::scanner::Scanner;
pub use self::source::Imports;
