//! Writes a file beside its place, so that it can take that place whole.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// The file to persist at `path`. It has the permissions of the one that is there, or else those of any new file.
pub fn draft(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let draft = builder.tempfile_in(folder.unwrap_or(Path::new(".")))?;
    if let Ok(earlier) = path.metadata() {
        draft.as_file().set_permissions(earlier.permissions())?;
    }
    let mut out = BufWriter::with_capacity(1 << 16, draft.as_file());
    write(&mut out).and_then(|()| out.flush())?;
    drop(out);
    Ok(draft)
}
