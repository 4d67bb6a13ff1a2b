//! The file system that the resolver sees. Nothing need be installed: the only packages in its `node_modules` are links to
//! those of the workspace.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use gnd_core::{Limits, locked, lossy_text};
use gnd_sources::code::FileTree;
use gnd_sources::store::path::{ancestors, below, child, joined, split};
use gnd_sources::store::{Entry, Store};
use oxc_resolver::{FileMetadata, FileSystem, ResolveError, ResolveOptions};
use serde_json::Value as Json;

use super::workspace::with_sources;

/// Empty only because the resolver's trait needs a constructor without arguments.
#[derive(Clone, Default)]
pub(super) struct Files(pub(super) Option<Arc<Project>>);

pub(super) struct Project {
    pub(super) tree: Arc<FileTree>,
    /// The folder of each package, by its name.
    pub(super) packages: BTreeMap<String, String>,
    /// Where the top is on disk today.
    top_on_disk: PathBuf,
    /// The tsconfigs that are installed or generated, and so in no tree, each with its place on disk.
    untracked: Mutex<BTreeMap<String, PathBuf>>,
}

pub(super) fn absolute(path: &str) -> PathBuf {
    Path::new("/").join(path)
}

pub(super) fn from_top(path: &Path) -> String {
    let names = path.components().filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir));
    joined("", &names.map(|name| name.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/"))
        .unwrap_or_default()
}

/// JSON with comments and trailing commas.
pub(super) fn lenient_json(mut text: String) -> Result<Json, serde_json::Error> {
    _ = json_strip_comments::strip(&mut text);
    serde_json::from_str(if text.trim().is_empty() { "{}" } else { &text })
}

impl Project {
    pub(super) fn new(tree: &Arc<FileTree>, packages: BTreeMap<String, String>, head_folder: &Path) -> Self {
        let top_on_disk = head_folder.join(tree.relative("")).canonicalize().unwrap_or_default();
        Self { tree: tree.clone(), packages, top_on_disk, untracked: Mutex::default() }
    }

    /// The path in the tree, with the link to a package followed.
    fn followed(&self, path: &str) -> Option<String> {
        let Some(within) = below("node_modules", path) else { return Some(path.into()) };
        ancestors(within).find_map(|name| joined(self.packages.get(name)?, below(name, within)?))
    }

    fn entry(&self, path: &str) -> Option<Entry> {
        let in_tree = match (self.followed(path), below("node_modules", path)) {
            (Some(followed), _) => self.tree.entry(&followed),
            (None, scope) => {
                let is_in_scope = |name: &String| below(scope.unwrap_or_default(), name).is_some();
                self.packages.keys().any(is_in_scope).then_some(Entry::Folder)
            }
        };
        let is_untracked = || path.ends_with(".json") && locked(&self.untracked).contains_key(path);
        in_tree.or_else(|| is_untracked().then_some(Entry::File))
    }

    /// Looks on disk for what the tsconfig at `config` extends or refers to, unless the tree has it. Returns its new name.
    fn admit(&self, config: &str, name: &str) -> Option<String> {
        let start = if name.starts_with('.') { split(config).0 } else { "node_modules" };
        let is_in_the_tree = joined(start, name).and_then(|path| self.followed(&path)).is_some_and(|path| {
            !name.starts_with('.')
                || [format!("{path}.json"), child(&path, "tsconfig.json"), path]
                    .iter()
                    .any(|it| self.tree.is_file(it))
        });
        if is_in_the_tree {
            return None;
        }
        let texts = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect();
        let options = ResolveOptions {
            extensions: texts(&[".json"]),
            main_fields: texts(&["tsconfig"]),
            main_files: texts(&["tsconfig"]),
            condition_names: texts(&["node", "require", "import"]),
            node_path: false,
            ..ResolveOptions::default()
        };
        let own_place = locked(&self.untracked).get(config).cloned().unwrap_or(self.top_on_disk.join(config));
        let found =
            oxc_resolver::Resolver::new(options).resolve(own_place.parent()?, name).ok()?.into_path_buf();
        let path = match found.strip_prefix(&self.top_on_disk) {
            Ok(within) => from_top(within),
            Err(_) => child("node_modules/.outside", &from_top(&found)),
        };
        locked(&self.untracked).insert(path.clone(), found);
        Some(format!("/{path}"))
    }

    /// A tsconfig whose parents and references can all be read, as far as they are on disk.
    fn with_untracked(&self, path: &str, mut config: Json) -> Json {
        let admit = |name: &mut Json, prefix: &str| {
            let found = name.as_str().and_then(|name| self.admit(path, &format!("{prefix}{name}")));
            found.into_iter().for_each(|found| *name = found.into());
        };
        match config.get_mut("extends") {
            Some(Json::Array(parents)) => parents.iter_mut().for_each(|parent| admit(parent, "")),
            parent => parent.into_iter().for_each(|parent| admit(parent, "")),
        }
        let references = config.get_mut("references").and_then(Json::as_array_mut).into_iter().flatten();
        references.filter_map(|reference| reference.get_mut("path")).for_each(|name| admit(name, "./"));
        config
    }

    fn text(&self, path: &str) -> io::Result<(String, String)> {
        let failure = |error: gnd_facts::SourceError| io::Error::other(error.message);
        if let Some(followed) = self.followed(path).filter(|followed| self.tree.is_file(followed)) {
            return Ok((self.tree.text(&followed).map_err(failure)?, followed));
        }
        let place = locked(&self.untracked).get(path).cloned().ok_or(ErrorKind::NotFound)?;
        let opened = Store::Folder(PathBuf::new()).open(&place.to_string_lossy(), Limits::DEFAULT.file_bytes);
        let bytes = opened.and_then(|content| content.into_bytes()).map_err(failure)?;
        Ok((lossy_text(&bytes).into(), path.into()))
    }
}

impl Files {
    fn project(&self) -> io::Result<&Project> {
        self.0.as_deref().ok_or(ErrorKind::NotFound.into())
    }
}

impl FileSystem for Files {
    fn new() -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        let project = self.project()?;
        let (text, path) = project.text(&from_top(path))?;
        Ok(match (lenient_json(text.clone()), split(&path)) {
            (Err(_), _) => text,
            (Ok(manifest), (folder, "package.json")) => {
                with_sources(manifest, folder, &project.tree).to_string()
            }
            (Ok(config), _) => project.with_untracked(&path, config).to_string(),
        })
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let is_file = self.project()?.entry(&from_top(path)).ok_or(ErrorKind::NotFound)? == Entry::File;
        Ok(FileMetadata::new(is_file, !is_file, false))
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.read_link(path)
            .map_or_else(|_| self.metadata(path), |_| Ok(FileMetadata::new(false, false, true)))
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        let packages = &self.project()?.packages;
        let folder = below("node_modules", &from_top(path)).and_then(|name| packages.get(name));
        folder.map(|folder| absolute(folder)).ok_or_else(|| io::Error::from(ErrorKind::InvalidInput).into())
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(self.project()?.followed(&from_top(path)).map_or(path.into(), |followed| absolute(&followed)))
    }
}
