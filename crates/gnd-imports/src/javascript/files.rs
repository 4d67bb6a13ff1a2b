//! The file system that the resolver sees. Nothing need be installed: the only packages in its `node_modules` are links to
//! those of the workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use gnd_sources::locked;
use gnd_sources::store::Entry;
use gnd_sources::store::path::{ancestors, below, child, joined, split};
use oxc_resolver::{FileMetadata, FileSystem, ResolveError};
use serde_json::Value as Json;

use super::workspace::with_sources;
use gnd_sources::code::Tree;

/// Empty only because the resolver's trait needs a constructor without arguments.
#[derive(Clone, Default)]
pub(super) struct Files(pub(super) Option<Arc<Project>>);

pub(super) struct Project {
    pub(super) tree: Arc<Tree>,
    /// The folder of each package, by its name.
    pub(super) packages: BTreeMap<String, String>,
    /// The folders of the tsconfigs that extend one which is not there, and so may have aliases that are not known.
    pub(super) incomplete: Mutex<BTreeSet<String>>,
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

impl Files {
    /// The path in the tree, with the link to a package followed.
    fn followed(&self, path: &str) -> Option<String> {
        let Some(within) = below("node_modules", path) else { return Some(path.into()) };
        let packages = &self.0.as_ref()?.packages;
        ancestors(within).find_map(|name| joined(packages.get(name)?, below(name, within)?))
    }

    fn entry(&self, path: &str) -> Option<Entry> {
        let Project { tree, packages, .. } = self.0.as_deref()?;
        match (self.followed(path), below("node_modules", path)) {
            (Some(followed), _) => tree.entry(&followed),
            (None, scope) => packages
                .keys()
                .any(|name| below(scope.unwrap_or_default(), name).is_some())
                .then_some(Entry::Folder),
        }
    }

    /// A tsconfig without the parents and references that are not there, such as those of installed packages.
    fn self_contained(&self, path: &str, mut config: Json) -> String {
        let exists = |target: &Json| {
            let target = target.as_str().unwrap_or_default();
            let path = joined(if target.starts_with('.') { split(path).0 } else { "node_modules" }, target)
                .unwrap_or_default();
            [format!("{path}.json"), child(&path, "tsconfig.json"), path]
                .iter()
                .any(|path| self.entry(path) == Some(Entry::File))
        };
        // A package of the workspace may export its configurations under other names.
        let is_exported = |target: &Json| {
            target.as_str().is_some_and(|name| {
                !name.starts_with('.') && self.followed(&child("node_modules", name)).is_some()
            })
        };
        if let Some(parents) = config.get_mut("extends") {
            let (found, absent): (Vec<Json>, _) = parents
                .as_array()
                .cloned()
                .unwrap_or_else(|| vec![parents.clone()])
                .into_iter()
                .partition(|it| exists(it) || is_exported(it));
            self.0
                .iter()
                .filter(|_| !absent.is_empty())
                .for_each(|project| _ = locked(&project.incomplete).insert(split(path).0.into()));
            *parents = found.into();
        }
        if let Some(references) = config.get_mut("references").and_then(Json::as_array_mut) {
            let is_there = |target: &str| exists(&format!("./{target}").into());
            references.retain(|reference| reference["path"].as_str().is_some_and(is_there));
        }
        config.to_string()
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
        let (tree, path) = self
            .0
            .as_ref()
            .map(|it| &it.tree)
            .zip(self.followed(&from_top(path)))
            .ok_or(ErrorKind::NotFound)?;
        if !tree.is_file(&path) {
            return Err(ErrorKind::NotFound.into());
        }
        let text = tree.text(&path).map_err(|flaw| io::Error::other(flaw.message))?;
        Ok(match (lenient_json(text.clone()), split(&path)) {
            (Err(_), _) => text,
            (Ok(manifest), (folder, "package.json")) => with_sources(manifest, folder, tree).to_string(),
            (Ok(config), _) => self.self_contained(&path, config),
        })
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let is_file = self.entry(&from_top(path)).ok_or(ErrorKind::NotFound)? == Entry::File;
        Ok(FileMetadata::new(is_file, !is_file, false))
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.read_link(path)
            .map_or_else(|_| self.metadata(path), |_| Ok(FileMetadata::new(false, false, true)))
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        let path = from_top(path);
        let folder = below("node_modules", &path)
            .zip(self.0.as_ref())
            .and_then(|(name, project)| project.packages.get(name));
        folder.map(|folder| absolute(folder)).ok_or_else(|| io::Error::from(ErrorKind::InvalidInput).into())
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(self.followed(&from_top(path)).map_or(path.into(), |followed| absolute(&followed)))
    }
}
