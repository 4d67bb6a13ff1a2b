//! The objects of one commit of one repository, and the commits of its submodules.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use gnd_core::{ErrorCode, locked};
use gnd_facts::SourceError;

use super::program::{CatFile, ask, git, unreadable};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ObjectKind {
    File,
    Folder,
    Link,
    Submodule,
}

/// The kind and the id of each name in a folder.
pub(super) type GitFolder = BTreeMap<String, (ObjectKind, String)>;

#[derive(Default)]
pub(super) struct Commit {
    pub(super) id: String,
    /// Where its working tree is, or would be.
    pub(super) top: PathBuf,
    /// For a submodule that is not checked out at `top`.
    git_folder: Option<PathBuf>,
    stored: Mutex<Option<CatFile>>,
    filtered: Mutex<Option<CatFile>>,
    listings: Mutex<HashMap<String, Arc<GitFolder>>>,
    submodules: Mutex<HashMap<String, Option<Arc<Self>>>>,
}

impl Commit {
    pub(super) fn new(top: PathBuf, id: String) -> Self {
        Self { id, top, ..Self::default() }
    }

    fn git(&self) -> Command {
        let mut git = git(self.git_folder.as_ref().unwrap_or(&self.top));
        if self.git_folder.is_some() {
            // Its configuration may name a working tree that is gone.
            git.args(["--git-dir=.", "--work-tree=."]);
        }
        // A checkout obeys the commit's own `.gitattributes`, and a hook's index is not that of a submodule.
        git.env("GIT_ATTR_SOURCE", &self.id).env_remove("GIT_INDEX_FILE");
        git
    }

    fn served(
        &self,
        server: &Mutex<Option<CatFile>>,
        options: &[&str],
        request: impl FnOnce(&mut CatFile) -> Result<Vec<u8>, SourceError>,
    ) -> Result<Vec<u8>, SourceError> {
        let mut server = locked(server);
        let mut batch = server.take().map_or_else(|| CatFile::start(self.git(), options), Ok)?;
        let bytes = request(&mut batch)?;
        *server = Some(batch);
        Ok(bytes)
    }

    pub(super) fn stored(&self, id: &str) -> Result<Vec<u8>, SourceError> {
        self.served(&self.stored, &[], |batch| batch.stored(id))
    }

    /// With the line ends, encoding and filters that `path` has.
    pub(super) fn checked_out(&self, id: &str, path: &str, limit: u64) -> Result<Vec<u8>, SourceError> {
        self.served(&self.filtered, &["--filters"], |batch| batch.filtered(id, path, limit))
    }

    /// The same, into a file. Git holds all that it filters in memory, so it filters only what has attributes.
    pub(super) fn check_out(&self, id: &str, path: &str, file: std::fs::File) -> Result<(), SourceError> {
        let has_attributes = ask(self.git(), &["check-attr", "--all", "--", path])? != Ok(String::new());
        let converts = ask(self.git(), &["config", "--bool", "core.autocrlf"])?.is_ok_and(|it| it == "true");
        let at_path = format!("--path={path}");
        let how = if has_attributes || converts { &["--filters", &at_path][..] } else { &["blob"] };
        let streaming = [
            "-c",
            "core.bigFileThreshold=1m",
            "-c",
            "core.packedGitLimit=32m",
            "-c",
            "core.packedGitWindowSize=8m",
        ];
        let mut git = self.git();
        git.stdout(file);
        ask(git, &[&streaming[..], &["cat-file"], how, &[id]].concat())?.map(drop).map_err(unreadable)
    }

    /// `id` is that of a tree, or of the commit for its top.
    pub(super) fn listing(&self, id: &str) -> Result<Arc<GitFolder>, SourceError> {
        if let Some(known) = locked(&self.listings).get(id) {
            return Ok(known.clone());
        }
        let tree = self.stored(&format!("{id}^{{tree}}"))?;
        let mut rest = &tree[..];
        let mut listing = GitFolder::new();
        // A tree is a run of `mode name`, a NUL and the bytes of an id.
        while let Some(end) = memchr::memchr(0, rest)
            && let Some((entry_id, after)) = rest[end + 1..].split_at_checked(id.len() / 2)
        {
            let head = String::from_utf8_lossy(&rest[..end]);
            let (mode, name) = head.split_once(' ').unwrap_or_default();
            let kind = match mode.trim_start_matches('0') {
                "40000" => ObjectKind::Folder,
                "120000" => ObjectKind::Link,
                "160000" => ObjectKind::Submodule,
                _ => ObjectKind::File,
            };
            listing.insert(name.into(), (kind, gnd_core::hex(entry_id)));
            rest = after;
        }
        Ok(locked(&self.listings).entry(id.into()).or_insert(listing.into()).clone())
    }

    /// `None` for one that this clone leaves empty, as it would in a checkout of any commit.
    pub(super) fn submodule(&self, path: &str, id: &str) -> Result<Option<Arc<Self>>, SourceError> {
        if let Some(known) = locked(&self.submodules).get(path) {
            return Ok(known.clone());
        }
        let top = self.top.join(path);
        let is_left_empty = top.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        let commit = if is_left_empty { None } else { Some(self.find_submodule(path, id)?.into()) };
        Ok(locked(&self.submodules).entry(path.into()).or_insert(commit).clone())
    }

    fn find_submodule(&self, path: &str, id: &str) -> Result<Self, SourceError> {
        let top = self.top.join(path);
        let checked_out = top.join(".git").exists().then_some(None);
        for git_folder in checked_out.into_iter().chain(self.kept_submodule(path)?.map(Some)) {
            let commit = Self { git_folder, ..Self::new(top.clone(), id.into()) };
            if ask(commit.git(), &["cat-file", "-e", id])?.is_ok() {
                return Ok(commit);
            }
        }
        let message = format!("the base has the submodule {path} at the commit {id}, which this clone lacks");
        let help = format!("run `git fetch origin {id}` in that submodule, or give --baseline a folder");
        Err(SourceError::new(ErrorCode::BaselineSubmodule, message, help))
    }

    /// Git keeps a submodule's repository under its name, even after the submodule is moved or removed.
    fn kept_submodule(&self, path: &str) -> Result<Option<PathBuf>, SourceError> {
        let blob = format!("{}:.gitmodules", self.id);
        let settings = ask(self.git(), &["config", "-z", "--list", "--blob", &blob])?.unwrap_or_default();
        let suffix = format!(".path\n{path}");
        let name = settings.split('\0').find_map(|it| it.strip_prefix("submodule.")?.strip_suffix(&suffix));
        let own = ask(self.git(), &["rev-parse", "--absolute-git-dir"])?.ok();
        let kept = own.zip(name).map(|(own, name)| PathBuf::from(own).join("modules").join(name));
        Ok(kept.filter(|folder| folder.is_dir()))
    }
}
