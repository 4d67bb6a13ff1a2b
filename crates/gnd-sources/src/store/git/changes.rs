//! How the working tree differs from a commit, so that what is the same in both is read once.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use gnd_facts::SourceError;
use sha2::Digest;

use super::program::{ask, git, unreadable};
use crate::store::path::{ancestors, split};

/// Its paths are from the top of the repository.
#[derive(Default)]
pub(crate) struct Changes {
    pub(super) renames: Vec<(String, String)>,
    top: PathBuf,
    /// The id of each ordinary file in the index.
    blobs: HashMap<String, String>,
    /// Those files, and the folders above them.
    watched: HashSet<String>,
    /// The files that differ or may, and of those that were not merely edited also each folder above.
    differing: HashSet<String>,
    /// Whether a file that decides how others are seen differs.
    is_unsettled: bool,
}

impl Changes {
    pub(super) fn since(top: &Path, commit: &str) -> Result<Self, SourceError> {
        let arguments = ["diff-index", "-z", "--name-status", "--find-renames", "-l10000", commit, "--"];
        let differences = ask(git(top), &arguments)?.map_err(unreadable)?;
        let tracked = ask(git(top), &["ls-files", "-z", "--stage", "-v"])?.map_err(unreadable)?;
        let mut changes = Self { top: top.into(), ..Self::default() };
        let mut fields = differences.split('\0');
        while let Some((status, path)) = fields.next().zip(fields.next()) {
            changes.note(path, status == "M");
            if status.starts_with('R') {
                let new = fields.next().unwrap_or_default();
                changes.note(new, false);
                changes.renames.push((path.into(), new.into()));
            }
        }
        for (about, path) in tracked.split('\0').filter_map(|entry| entry.split_once('\t')) {
            // Git does not look at what it is told to assume unchanged, nor behind a link, nor into a submodule.
            if !about.starts_with("H 100") {
                changes.note(path, false);
                continue;
            }
            changes.blobs.insert(path.into(), about.split(' ').nth(2).unwrap_or_default().into());
            _ = ancestors(path).try_for_each(|outer| changes.watched.insert(outer.into()).then_some(()));
        }
        Ok(changes)
    }

    fn note(&mut self, path: &str, is_an_edit: bool) {
        self.is_unsettled |= [".gitignore", ".gitattributes"].contains(&split(path).1);
        self.differing.extend(ancestors(path).take(if is_an_edit { 1 } else { usize::MAX }).map(Into::into));
    }

    /// Git goes by sizes and times, and looks through filters. An edit that it misses would pass as known, so this reads the file.
    pub(crate) fn has_the_same_bytes(&self, path: &str) -> bool {
        let Some(id) = self.blobs.get(path).filter(|_| self.is_unchanged(path)) else { return false };
        let file = self.top.join(path);
        let found =
            if id.len() == 40 { blob_id::<sha1::Sha1>(&file) } else { blob_id::<sha2::Sha256>(&file) };
        found.is_ok_and(|found| found == *id)
    }

    /// Whether git knows of no edit to a file, or of no change to the tracked names of a folder.
    pub(crate) fn is_unchanged(&self, path: &str) -> bool {
        !self.is_unsettled && self.is_watched(path) && !self.differing.contains(path)
    }

    pub(crate) fn is_watched(&self, path: &str) -> bool {
        self.watched.contains(path)
    }
}

fn blob_id<D: Digest>(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut digest = D::new_with_prefix(format!("blob {size}\0"));
    let mut reader = BufReader::with_capacity(size.min(1 << 16) as usize + 1, file);
    while let bytes @ [_, ..] = reader.fill_buf()? {
        digest.update(bytes);
        let count = bytes.len();
        reader.consume(count);
    }
    Ok(gnd_core::hex(&digest.finalize()))
}
