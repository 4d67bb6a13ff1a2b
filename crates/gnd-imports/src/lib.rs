//! Import graphs, straight from source. Internal to `gnd`: nothing here is a stable interface.
//!
//! Nothing is executed or built. A folder and a commit are read through the same [`Store`].

mod graph;
mod javascript;
mod python;
mod rust;
mod scan;

use std::sync::Arc;

use gnd_core::Limits;
use gnd_rules::rule_file::{Code, Language};
use gnd_sources::Flaw;
use gnd_sources::store::Store;

pub use self::graph::{Edge, Graph, Kind, Node};
use self::scan::{Cache, Scan};
use gnd_sources::code::{Tree, on_deep_stacks};

/// Remembers what it has parsed, so that a file which is the same in the head and the base is parsed once.
pub struct Scanner {
    limits: Limits,
    is_compared: bool,
    /// The name of the head's folder, which may be that of a Python package.
    folder_name: String,
    python: Cache<Vec<python::Import>>,
    javascript: Cache<Vec<javascript::Import>>,
    rust: Cache<rust::Module>,
}

impl Scanner {
    pub fn new(folder: &std::path::Path, limits: Limits) -> Self {
        let whole = std::path::Path::new(".").join(folder).canonicalize().unwrap_or_default();
        let (folder_name, (python, javascript, rust)) =
            (whole.file_name().unwrap_or_default().to_string_lossy().into(), Default::default());
        Self { limits, is_compared: false, folder_name, python, javascript, rust }
    }

    /// With a base, each file needs its digest. Without one, the digests of a graph are empty.
    pub fn compared(self, is_compared: bool) -> Self {
        Self { is_compared, ..self }
    }

    /// An error is a path from the store's folder, and its flaw.
    pub fn scan(&self, code: &Code, store: &Store) -> Result<Graph, (String, Flaw)> {
        let scanned = on_deep_stacks(|| {
            let roots: Vec<&str> = code.roots.iter().map(|(root, _)| root.as_str()).collect();
            let mut scan =
                Scan::new(Arc::new(Tree::new(store, &roots, self.limits.file_bytes, self.is_compared)), code);
            match code.language {
                Language::Python => python::scan(&mut scan, &self.python, &self.folder_name),
                Language::JavaScript => javascript::scan(&mut scan, &self.javascript),
                Language::Rust => rust::scan(&mut scan, &self.rust),
            }
            scan.finish()
        });
        scanned.map_err(|flaw| (String::new(), flaw))?
    }
}
