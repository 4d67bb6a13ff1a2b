//! Runs the parser of a language over some paths.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use gnd_core::{ErrorCode, Limits, TableId, locked};
use gnd_facts::{Code, Found, SourceError};
use gnd_sources::code::{FileTree, on_deep_stacks};
use gnd_sources::store::Store;

use crate::Graph;
use crate::languages::LANGUAGES;
use crate::moved_roots::MovedRoots;
use crate::scan::{Cache, CodeScan};

/// Remembers what it has parsed, so that a file which is the same in the head and the base is parsed once.
pub struct Scanner {
    limits: Limits,
    /// With a base, each file needs its digest. Without one, the digests of a graph are empty.
    is_compared: bool,
    /// The head's folder. What is installed or generated there serves the base too, which cannot hold it.
    folder: PathBuf,
    cache: Cache,
    /// The files of the head, by the paths that were scanned.
    trees: Mutex<HashMap<Vec<String>, Arc<FileTree>>>,
    /// The graphs of the head, for the base.
    pub(crate) heads: Mutex<HashMap<TableId, Graph>>,
}

impl Scanner {
    pub fn new(folder: &Path, limits: Limits, is_compared: bool) -> Self {
        let folder = Path::new(".").join(folder).canonicalize().unwrap_or_default();
        Self {
            limits,
            is_compared,
            folder,
            cache: Cache::default(),
            trees: Mutex::default(),
            heads: Mutex::default(),
        }
    }

    /// For a base, `head` is today's graph, whose scanned paths may have been elsewhere then.
    /// The place of an error is a path from the store's folder.
    pub fn scan(&self, code: &Code, store: &Store, head: Option<&Graph>) -> Result<Graph, Found> {
        let key = code.language.key;
        let Some((_, Some(parser))) = LANGUAGES.iter().find(|(language, _)| language.key == key) else {
            let message = format!("this gnd was built without the feature `{key}`");
            let error = SourceError::new(ErrorCode::FactsFormat, message, "install one that has it");
            return Err((code.roots.first().map(|root| root.0.clone()).unwrap_or_default(), error));
        };
        let scanned = on_deep_stacks(|| {
            let written: Vec<&str> = code.roots.iter().map(|(root, _)| root.as_str()).collect();
            let mut tree = FileTree::new(store, &written, self.limits.file_bytes, self.is_compared);
            if let Some(of_head) = head.and_then(|_| locked(&self.trees).remove(&tree.roots)) {
                tree.inherit(&of_head);
                rayon::spawn(move || drop(of_head));
            }
            let tree = Arc::new(tree);
            if self.is_compared && matches!(store, Store::Folder(_)) && head.is_none() {
                locked(&self.trees).insert(tree.roots.clone(), tree.clone());
            }
            let moved = head.map(|head| MovedRoots::find(&tree, head, &self.folder)).unwrap_or_default();
            let mut scan = CodeScan::new(tree, code, moved, &self.folder, &self.cache);
            scan.head = head;
            parser(&mut scan);
            scan.finish()
        });
        scanned.map_err(|error| (String::new(), error))?
    }
}
