//! What one folder on disk holds, without the links that lead nowhere.

use std::io;
use std::path::Path;

use super::Entry;

/// For what the listing itself does not show to be a file or a folder.
fn looked_up(path: &Path) -> Option<Entry> {
    match path.metadata().ok()? {
        found if found.is_dir() => Some(if path.is_symlink() { Entry::LinkedFolder } else { Entry::Folder }),
        found => found.is_file().then_some(Entry::File),
    }
}

/// Listing takes a third of the scan of a project with many folders, and this way spares a call and a buffer for each.
#[cfg(target_os = "linux")]
pub(super) fn entries(folder: &Path) -> io::Result<Vec<(String, Entry)>> {
    use std::os::unix::ffi::OsStrExt;

    use rustix::fs::{FileType, Mode, OFlags, RawDir};

    let opened =
        rustix::fs::open(folder, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
    let (mut buffer, mut entries) = ([std::mem::MaybeUninit::uninit(); 8192], Vec::new());
    let mut listing = RawDir::new(opened, &mut buffer);
    while let Some(found) = listing.next().transpose()? {
        let name = std::ffi::OsStr::from_bytes(found.file_name().to_bytes());
        let entry = match found.file_type() {
            _ if name == "." || name == ".." => None,
            FileType::RegularFile => Some(Entry::File),
            FileType::Directory => Some(Entry::Folder),
            _ => looked_up(&folder.join(name)),
        };
        entries.extend(entry.map(|entry| (name.to_string_lossy().into_owned(), entry)));
    }
    Ok(entries)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn entries(folder: &Path) -> io::Result<Vec<(String, Entry)>> {
    let entry = |found: std::fs::DirEntry| {
        let entry = if found.file_type().ok()?.is_file() { Entry::File } else { looked_up(&found.path())? };
        Some((found.file_name().to_string_lossy().into_owned(), entry))
    };
    Ok(folder.read_dir()?.collect::<io::Result<Vec<_>>>()?.into_iter().filter_map(entry).collect())
}
