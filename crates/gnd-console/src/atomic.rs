//! Writes a file beside its place, so that it can take that place whole.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use gnd_interrupt::Cleanup;
use tempfile::{NamedTempFile, PersistError};

/// A file that is whole and synced. It is removed if the process is interrupted before it is persisted.
pub struct Draft {
    file: NamedTempFile,
    removal: Cleanup,
}

/// The file to persist at `path`. It has the permissions of the one that is there, or else those of any new file.
pub fn draft(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Draft> {
    let mut builder = tempfile::Builder::new();
    builder.disable_cleanup(true);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let (file, removal) = Cleanup::after(|| {
        let file = builder.tempfile_in(folder.unwrap_or(Path::new(".")))?;
        let name = file.path().to_owned();
        io::Result::Ok((file, move || _ = std::fs::remove_file(name)))
    })?;
    if let Ok(earlier) = path.metadata() {
        file.as_file().set_permissions(earlier.permissions())?;
    }
    let mut out = BufWriter::with_capacity(1 << 16, file.as_file());
    write(&mut out)?;
    // After a crash, the rename could otherwise be on the disk without the content.
    out.into_inner()?.sync_all()?;
    Ok(Draft { file, removal })
}

impl Draft {
    pub fn persist(self, path: &Path) -> Result<File, PersistError> {
        self.file.persist(path).inspect(|_| self.removal.dismiss())
    }

    /// Fails if `path` is taken.
    pub fn persist_noclobber(self, path: &Path) -> Result<File, PersistError> {
        self.file.persist_noclobber(path).inspect(|_| self.removal.dismiss())
    }
}
