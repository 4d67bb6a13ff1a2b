//! Import graphs, straight from source. Internal to `gnd`: nothing here is a stable interface.
//!
//! Nothing is executed or built. A folder and a commit are read through the same [`Store`].

mod gaps;
mod graph;
mod javascript;
mod moved_roots;
mod python;
mod renaming;
mod roots;
mod rust;
mod scan;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gnd_core::Limits;
use gnd_rules::rule_file::{Code, Language};
use gnd_sources::SourceError;
use gnd_sources::code::{Tree, on_deep_stacks};
use gnd_sources::store::Store;

pub use self::gaps::{Gaps, Unknown, Unread};
pub use self::graph::{Edge, Graph, Kind, Node};
use self::moved_roots::MovedRoots;
pub use self::renaming::Renaming;
use self::scan::{Cache, Scan};

/// Remembers what it has parsed, so that a file which is the same in the head and the base is parsed once.
pub struct Scanner {
    limits: Limits,
    is_compared: bool,
    /// The head's folder. What is installed or generated there serves the base too, which cannot hold it.
    folder: PathBuf,
    python: Cache<python::Source>,
    javascript: Cache<Vec<javascript::Import>>,
    rust: Cache<rust::Module>,
}

impl Scanner {
    pub fn new(folder: &Path, limits: Limits) -> Self {
        Self {
            limits,
            is_compared: false,
            folder: Path::new(".").join(folder).canonicalize().unwrap_or_default(),
            python: Cache::default(),
            javascript: Cache::default(),
            rust: Cache::default(),
        }
    }

    /// With a base, each file needs its digest. Without one, the digests of a graph are empty.
    pub fn compared(self, is_compared: bool) -> Self {
        Self { is_compared, ..self }
    }

    /// For a base, `head` is today's graph, whose scanned paths may have been elsewhere then.
    /// An error is a path from the store's folder, and its error.
    pub fn scan(
        &self,
        code: &Code,
        store: &Store,
        head: Option<&Graph>,
    ) -> Result<Graph, (String, SourceError)> {
        let scanned = on_deep_stacks(|| {
            let written: Vec<&str> = code.roots.iter().map(|(root, _)| root.as_str()).collect();
            let tree = Arc::new(Tree::new(store, &written, self.limits.file_bytes, self.is_compared));
            let moved = head.map(|head| MovedRoots::find(&tree, head, &self.folder)).unwrap_or_default();
            let mut scan = Scan::new(tree, code, moved, &self.folder);
            match code.language {
                Language::Python => python::scan(&mut scan, &self.python),
                Language::JavaScript => javascript::scan(&mut scan, &self.javascript),
                Language::Rust => rust::scan(&mut scan, &self.rust),
            }
            scan.finish()
        });
        scanned.map_err(|error| (String::new(), error))?
    }
}
