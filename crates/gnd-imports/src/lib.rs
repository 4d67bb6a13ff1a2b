//! Import graphs, straight from source. Internal to `gnd`: nothing here is a stable interface.
//!
//! Nothing is executed or built. A folder and a commit are read through the same [`Store`](gnd_sources::store::Store).

#![cfg_attr(
    not(all(
        feature = "python",
        feature = "javascript",
        feature = "rust",
        feature = "go",
        feature = "java"
    )),
    allow(dead_code, reason = "some of what the languages share serves only one")
)]

mod gaps;
#[cfg(feature = "go")]
mod go;
mod graph;
#[cfg(feature = "java")]
mod java;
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
#[cfg(any(feature = "go", feature = "java"))]
mod tokens;

pub use self::gaps::{Gaps, Unknown, Unread};
pub use self::graph::{Dependency, Edge, Graph, ImportKind, ModuleNode};
pub use self::languages::languages;
pub use self::scanner::Scanner;
pub use self::source::Imports;
