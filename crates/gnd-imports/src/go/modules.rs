//! What `go.mod` and `go.work` say.

use gnd_facts::SourceError;
use gnd_sources::code::FileTree;
use gnd_sources::store::path::{ancestors, child, joined};

use crate::scan::unparsed;

pub(super) const MANIFEST: &str = "go.mod";

#[derive(Default)]
pub(super) struct GoModule {
    pub(super) path: String,
    pub(super) required: Vec<String>,
    /// The folders of the modules that its workspace uses.
    pub(super) used: Vec<String>,
    /// Each path that a folder stands in for, and that folder.
    pub(super) replaced: Vec<(String, String)>,
}

/// The words of each directive, with blocks spelt out.
fn directives(text: &str) -> Vec<Vec<&str>> {
    let mut block = None;
    let mut all = Vec::new();
    for line in text.lines() {
        let code = line.split("//").next().unwrap_or_default();
        let words =
            code.split(|c: char| c.is_whitespace() || "()\"`".contains(c)).filter(|word| !word.is_empty());
        let words = Vec::from_iter(block.into_iter().chain(words));
        if code.contains(['(', ')']) {
            block = words.first().copied().filter(|_| !code.contains(')'));
        }
        all.push(words);
    }
    all
}

impl GoModule {
    pub(super) fn read(tree: &FileTree, folder: &str) -> Result<Self, SourceError> {
        let mut module = Self::default();
        module.learn(&tree.text(&child(folder, MANIFEST))?, folder);
        if let Some(workspace) = ancestors(folder).find(|outer| tree.is_file(&child(outer, "go.work"))) {
            module.learn(&tree.text(&child(workspace, "go.work"))?, workspace);
        }
        if module.path.is_empty() { Err(unparsed(1, "it has no `module` line")) } else { Ok(module) }
    }

    fn learn(&mut self, text: &str, folder: &str) {
        for words in directives(text) {
            match words[..] {
                ["module", path] => self.path = path.into(),
                ["require", path, _] => self.required.push(path.into()),
                ["use", path] => self.used.extend(joined(folder, path)),
                ["replace", path, .., "=>", local] if local.starts_with('.') => {
                    self.replaced.extend(joined(folder, local).map(|local| (path.into(), local)))
                }
                _ => {}
            }
        }
    }
}
