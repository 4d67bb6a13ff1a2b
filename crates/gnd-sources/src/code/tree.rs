//! The files of a project as git would see them: without the untracked ones that `.gitignore` names, and so the same
//! in a folder as in a commit.
//!
//! Paths here are from the *top*: the repository's, or else the highest folder that the scan names.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use crate::store::path::{ancestors, below, child, joined, relative, split};
use crate::store::{Entry, Store, Tracked};
use foldhash::HashMap;
use gnd_core::{locked, lossy_text};
use gnd_facts::SourceError;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

pub struct FileTree {
    store: Store,
    /// From the top down to the store's folder.
    prefix: Vec<String>,
    own_folder: String,
    /// What was asked for by name. It is seen even if it is ignored.
    pub roots: Vec<String>,
    /// Git is asked only once something is ignored.
    tracked: OnceLock<Tracked>,
    file_bytes: u64,
    is_digested: bool,
    has_inherited: bool,
    folders: Mutex<HashMap<String, Arc<Folder>>>,
    digests: Mutex<BTreeMap<String, String>>,
    /// The first by name of the folders that could not be listed, and the files that git could not give.
    failure: Mutex<Option<(String, SourceError)>>,
}

#[derive(Default)]
pub struct Folder {
    pub entries: BTreeMap<String, Entry>,
    /// Each `.gitignore` that applies, innermost last, with the length of its folder's path.
    ignores: Vec<Arc<(usize, Gitignore)>>,
    /// Whether it is ignored as a whole, and so holds only tracked files.
    is_ignored: bool,
}

/// What lies at or under a path, each in order.
#[derive(Default)]
pub struct Listing {
    pub files: Vec<String>,
    /// The links to folders, which were not followed.
    pub links: Vec<String>,
}

impl FileTree {
    pub fn new(store: &Store, roots: &[&str], file_bytes: u64, is_digested: bool) -> Self {
        let ups = roots.iter().map(|root| root.split('/').filter(|part| *part == "..").count()).max();
        let prefix = store.way_from_top(ups.unwrap_or(0));
        // No folder has a NUL in its name, so a root above the top holds nothing.
        let roots = roots.iter().map(|root| joined(&prefix.join("/"), root).unwrap_or("\0".into())).collect();
        let (folders, digests, failure) = Default::default();
        let own_folder = prefix.join("/");
        let store = store.clone();
        let tracked = OnceLock::new();
        Self {
            store,
            own_folder,
            prefix,
            roots,
            tracked,
            file_bytes,
            is_digested,
            has_inherited: false,
            folders,
            digests,
            failure,
        }
    }

    /// For a commit: takes over the listings of `head` that git shows to be its own too.
    pub fn inherit(&mut self, head: &Self) {
        let Store::Git(revision) = &self.store else { return };
        let Some(changes) =
            revision.changes().filter(|_| self.prefix == head.prefix && self.roots == head.roots)
        else {
            return;
        };
        let is_the_same = |(path, folder): &(&String, &Arc<Folder>)| {
            changes.is_unchanged(path)
                && folder.entries.keys().all(|name| changes.is_watched(&child(path, name)))
        };
        let folders = locked(&head.folders);
        locked(&self.folders)
            .extend(folders.iter().filter(is_the_same).map(|(path, folder)| (path.clone(), folder.clone())));
        self.has_inherited = true;
    }

    /// Takes the digest that a file has in the head, without asking git for the file, if it is the same in the commit.
    pub fn inherited_digest(&self, path: &str, of_head: &BTreeMap<String, String>) -> Option<String> {
        let Store::Git(revision) = &self.store else { return None };
        revision.changes().filter(|changes| self.has_inherited && changes.has_the_same_bytes(path))?;
        let (relative, digest) = of_head.get_key_value(&self.relative(path))?;
        locked(&self.digests).insert(relative.clone(), digest.clone());
        Some(digest.clone())
    }

    /// The path from the store's folder.
    pub fn relative(&self, path: &str) -> String {
        match below(&self.own_folder, path) {
            Some(rest) if !rest.ends_with('/') => rest.into(),
            _ => relative(&self.prefix, path),
        }
    }

    /// The path from the top for one from the store's folder.
    pub fn rooted(&self, relative: &str) -> Option<String> {
        joined(&self.own_folder, relative)
    }

    /// Where a folder really is, without links.
    pub fn real_folder(&self, path: &str) -> Option<PathBuf> {
        self.store.real_folder(&self.relative(path)).ok()?
    }

    /// Whether a `.gitignore` names such a file, or a folder above it. It need not exist.
    pub fn would_ignore(&self, path: &str) -> bool {
        ancestors(path).filter(|outer| !outer.is_empty() && self.entry(outer).is_none()).any(|outer| {
            let folder = self.folder(split(outer).0);
            folder.is_ignored || is_ignored(&folder.ignores, outer, outer != path)
        })
    }

    pub fn is_own_folder(&self, path: &str) -> bool {
        path == self.own_folder
    }

    pub fn entry(&self, path: &str) -> Option<Entry> {
        let (folder, name) = split(path);
        if path.is_empty() { Some(Entry::Folder) } else { self.folder(folder).entries.get(name).copied() }
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.entry(path) == Some(Entry::File)
    }

    /// Empty if there is none.
    pub fn folder(&self, path: &str) -> Arc<Folder> {
        if let Some(known) = locked(&self.folders).get(path) {
            return known.clone();
        }
        let (above, name) = split(path);
        let parent = (!path.is_empty()).then(|| self.folder(above));
        let folder = match parent {
            Some(parent) if matches!(parent.entries.get(name), None | Some(Entry::File)) => {
                return Arc::default();
            }
            Some(parent) if !parent.is_ignored && !is_ignored(&parent.ignores, path, true) => {
                self.list(path, parent.ignores.clone(), false)
            }
            // What was asked for by name is not hidden by the rules that ignore all of it.
            Some(_) => self.list(path, Vec::new(), !self.is_asked_for(path)),
            None => self.list(path, Vec::new(), false),
        };
        locked(&self.folders).entry(path.into()).or_insert(Arc::new(folder)).clone()
    }

    fn is_asked_for(&self, path: &str) -> bool {
        self.roots.iter().any(|root| below(path, root).is_some())
    }

    fn is_tracked(&self, path: &str) -> bool {
        self.tracked.get_or_init(|| self.store.tracked(&self.relative(""))).holds(path)
    }

    fn list(&self, path: &str, mut ignores: Vec<Arc<(usize, Gitignore)>>, is_all_ignored: bool) -> Folder {
        let relative = self.relative(path);
        let listed = self.store.entries(&relative).unwrap_or_else(|error| {
            self.fail(&relative, error);
            Vec::new()
        });
        if listed.iter().any(|(name, entry)| name == ".gitignore" && *entry == Entry::File) {
            let mut builder = GitignoreBuilder::new("");
            let text = self.bytes(&child(&relative, ".gitignore")).unwrap_or_default();
            lossy_text(&text).lines().for_each(|line| _ = builder.add_line(None, line));
            ignores.extend(
                builder.build().map(|rules| Arc::new((path.len() + usize::from(!path.is_empty()), rules))),
            );
        }
        let is_seen = |(name, entry): &(String, Entry)| {
            let path = || child(path, name);
            let is_named =
                is_all_ignored || !ignores.is_empty() && is_ignored(&ignores, &path(), *entry != Entry::File);
            let is_hidden = name == "node_modules" || name == ".git" || is_named && !self.is_tracked(&path());
            !is_hidden || self.is_asked_for(&path())
        };
        Folder { entries: listed.into_iter().filter(is_seen).collect(), ignores, is_ignored: is_all_ignored }
    }

    fn bytes(&self, relative: &str) -> Result<Vec<u8>, SourceError> {
        let opened = self.store.open(relative, self.file_bytes);
        // A scan goes on without a file that it cannot read, but a base must not lack what git could not give.
        if let Some(error) = opened.as_ref().err().filter(|error| error.code.name().starts_with("baseline:"))
        {
            self.fail(relative, error.clone());
        }
        opened?.into_bytes()
    }

    fn fail(&self, relative: &str, error: SourceError) {
        let mut failure = locked(&self.failure);
        if failure.as_ref().is_none_or(|(known, _)| relative < known.as_str()) {
            *failure = Some((relative.into(), error));
        }
    }

    /// The bytes of a file, and their digest, which is empty if none is wanted.
    pub fn read(&self, path: &str) -> Result<(Vec<u8>, String), SourceError> {
        let relative = self.relative(path);
        let bytes = self.bytes(&relative)?;
        let digest = if self.is_digested { crate::digest::of_bytes(&bytes) } else { String::new() };
        locked(&self.digests).insert(relative, digest.clone());
        Ok((bytes, digest))
    }

    pub fn text(&self, path: &str) -> Result<String, SourceError> {
        self.read(path).map(|(bytes, _)| lossy_text(&bytes).into())
    }

    pub fn undigested_text(&self, path: &str) -> Result<String, SourceError> {
        self.bytes(&self.relative(path)).map(|bytes| lossy_text(&bytes).into())
    }

    /// At most its start, and empty if the file cannot be read.
    pub fn first_line(&self, path: &str) -> String {
        let mut start = Vec::new();
        if let Ok(content) = self.store.open(&self.relative(path), self.file_bytes) {
            _ = content.reader().map(|reader| reader.take(256).read_to_end(&mut start));
        }
        String::from_utf8_lossy(&start).lines().next().unwrap_or_default().into()
    }

    /// What is at or under `root`, in the folders that are `is_entered`.
    pub fn under(&self, root: &str, is_entered: impl Fn(&str) -> bool + Sync) -> Listing {
        let files = Vec::from_iter(self.is_file(root).then(|| root.to_owned()));
        let listing = Mutex::new(Listing { files, links: Vec::new() });
        rayon::scope(|scope| self.walk(root, &is_entered, &listing, scope));
        let mut listing = std::mem::take(&mut *locked(&listing));
        listing.files.par_sort_unstable();
        listing.links.sort_unstable();
        listing
    }

    /// The files [`under`](Self::under) `root`, without hidden ones.
    pub fn files_under(&self, root: &str, is_entered: impl Fn(&str) -> bool + Sync) -> Vec<String> {
        let is_shown = |path: &str| path == root || !split(path).1.starts_with('.');
        let mut files = self.under(root, |folder| is_shown(folder) && is_entered(folder)).files;
        files.retain(|path| is_shown(path));
        files
    }

    /// Each folder is a task of its own, so no stack grows with their depth.
    fn walk<'s>(
        &'s self,
        folder: &str,
        is_entered: &'s (impl Fn(&str) -> bool + Sync),
        listing: &'s Mutex<Listing>,
        scope: &rayon::Scope<'s>,
    ) {
        for (name, entry) in &self.folder(folder).entries {
            let path = child(folder, name);
            match entry {
                Entry::File => locked(listing).files.push(path),
                Entry::LinkedFolder => locked(listing).links.push(path),
                Entry::Folder => scope.spawn(move |scope| {
                    is_entered(&path).then(|| self.walk(&path, is_entered, listing, scope));
                }),
            }
        }
    }

    pub fn digests(&self) -> Result<BTreeMap<String, String>, (String, SourceError)> {
        locked(&self.failure).take().map_or_else(|| Ok(std::mem::take(&mut *locked(&self.digests))), Err)
    }
}

fn is_ignored(ignores: &[Arc<(usize, Gitignore)>], path: &str, is_folder: bool) -> bool {
    let mut verdicts = ignores.iter().rev().map(|rules| rules.1.matched(&path[rules.0..], is_folder));
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}
