//! The folder of a run. The tests write into a new one inside it, which nothing left from an earlier run knows of.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use crate::manifest::Manifest;
use crate::record::is_a_record;

const FRESH: &str = ".verdict-running-";

pub(super) struct Folder {
    out: PathBuf,
    fresh: TempDir,
}

impl Folder {
    /// Removes what earlier runs wrote, and nothing else. Until the run ends, its manifest says that it stopped early.
    pub(super) fn prepare(out: &Path, manifest: &Manifest) -> io::Result<Self> {
        let out = std::path::absolute(out)?;
        manifest.save(&out, &[])?;
        for entry in out.read_dir()? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            // An empty file is ours only if it is named as a record is.
            let is_numbered = || {
                name.trim_end_matches(".tsv").rsplit_once('-').is_some_and(|it| it.1.parse::<u32>().is_ok())
            };
            if name.starts_with(FRESH) && entry.file_type()?.is_dir() {
                fs::remove_dir_all(entry.path())?;
            } else if is_a_record(&entry.path()) && (entry.metadata()?.len() > 0 || is_numbered()) {
                fs::remove_file(entry.path())?;
            }
        }
        let folder = Self { fresh: tempfile::Builder::new().prefix(FRESH).tempdir_in(&out)?, out };
        fs::create_dir(folder.records()).map(|()| folder)
    }

    pub(super) fn records(&self) -> PathBuf {
        self.fresh.path().join("records")
    }

    pub(super) fn reasons(&self) -> PathBuf {
        self.fresh.path().join("reasons")
    }

    /// Moves the records to their place, and returns their names in order.
    pub(super) fn collect(self) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in self.records().read_dir()?.collect::<io::Result<Vec<_>>>()? {
            fs::rename(entry.path(), self.out.join(entry.file_name()))?;
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
        names.sort_unstable();
        Ok(names)
    }
}
